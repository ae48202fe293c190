//! Enters what happens at the current place in the record.

use super::ir::Place;
use super::machine::Machine;
use super::record::anything;
use super::text::{Mark, Piece};
use crate::proof::verdict::{Finding, Mitigation, Step};
use crate::scan::access::{Access, AccessKind, HOLE};
use crate::scan::gaps::UNREADABLE_CODE;
use crate::scan::policy::{self, Evidence, Weight};
use crate::scan::{Origin, Rule};

impl Machine<'_> {
    pub fn origin(&self) -> Origin {
        self.program.sources[self.frame.place.unit].origin
    }

    pub fn access(&mut self, kind: AccessKind, value: impl Piece) {
        let value = value.to_text();
        if let Some(accesses) = self.record.accesses.as_mut().filter(|_| !value.is_empty()) {
            let file = self.program.sources[self.frame.place.unit].file.to_owned();
            accesses.insert(Access { kind, value: value.with_holes(HOLE), file, line: self.frame.place.line });
        }
    }

    /// Notes that some of the running source was not followed.
    pub fn skip(&mut self, reason: &str) {
        let source = &self.program.sources[self.frame.place.unit];
        self.record.accesses.iter_mut().for_each(|accesses| accesses.extend([anything(source)]));
        if self.record.reported.insert((UNREADABLE_CODE.id, self.frame.place, UNREADABLE_CODE.severity)) {
            self.record.findings.push(Finding::new(&UNREADABLE_CODE, source.file, self.frame.place.line, reason));
        }
    }

    /// Reports what happens at the current place, with the path by which `mark` got here.
    pub fn report(&mut self, rule: &'static Rule, weight: Weight, message: &str, mark: Option<Mark>) {
        self.report_given(rule, weight, message, mark, &[]);
    }

    /// Also hands the policy each of the `circumstances` that holds.
    pub fn report_given(
        &mut self,
        rule: &'static Rule,
        weight: Weight,
        message: &str,
        mark: Option<Mark>,
        circumstances: &[(Mitigation, bool)],
    ) {
        let source = &self.program.sources[self.frame.place.unit];
        let mut circumstances: Vec<_> = circumstances.iter().filter(|(_, holds)| *holds).map(|(it, _)| *it).collect();
        let lesson = Mitigation::SecurityLesson;
        if weight == Weight::Full && !source.quoted && !circumstances.contains(&lesson) && self.is_filed_as_attack() {
            circumstances.push(lesson);
        }
        let evidence =
            Evidence { weight, source, is_scheduled: self.process.is_scheduled, circumstances: &circumstances };
        let finding = policy::weigh(Finding::new(rule, source.file, self.frame.place.line, message), &evidence);
        if !self.record.reported.insert((rule.id, self.frame.place, finding.severity)) {
            return;
        }
        let mut steps = mark.map(|mark| self.marks.trace(mark)).unwrap_or_default();
        if !steps.is_empty() {
            steps.push((self.frame.place, message.to_owned()));
        }
        let step = |(place, note): (Place, String)| Step {
            file: self.program.sources[place.unit].file.into(),
            line: place.line,
            note,
        };
        let trace = steps.into_iter().map(step).collect();
        self.record.findings.push(Finding { trace, ..finding });
    }
}
