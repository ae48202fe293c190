//! Compares what a skill does with what it declares.

use std::collections::HashSet;

use serde::Serialize;

use super::evidence::{Evidence, Need, Standing};
use super::grant::{EXEC, Grant, Scope, kind_name};
use super::{Declaration, FILE};
use crate::scan::access::AccessKind;

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub undeclared: Vec<Mention>,
    /// Entries that nothing was found to need.
    pub unused: Vec<Mention>,
    /// Accesses whose target is only known at run time, so that they may or may not be declared.
    pub unresolved: Vec<Mention>,
    /// Undeclared, but only in code that a document quotes.
    pub in_examples: Vec<Mention>,
}

/// An access or an entry, at the first place where it stands.
#[derive(Debug, Serialize)]
pub struct Mention {
    #[serde(serialize_with = "by_name")]
    pub kind: AccessKind,
    pub value: String,
    /// `None` for what only the sandbox saw.
    pub file: Option<String>,
    pub line: Option<usize>,
    #[serde(skip)]
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Declared,
    Unknown,
    Undeclared,
}

pub fn compare(declaration: &Declaration, evidence: &Evidence) -> Comparison {
    let grants = &declaration.grants;
    let mut comparison = Comparison::default();
    let mut used = vec![false; grants.len()];
    let mut seen = HashSet::new();
    let required_first = evidence.needs.iter().filter(|need| need.standing == Standing::Required);
    for need in required_first.chain(evidence.needs.iter().filter(|need| need.standing != Standing::Required)) {
        // Wholly unknown targets have nothing but their place to tell them apart.
        let place = need.place.as_ref().filter(|_| need.scope.is_none());
        if !seen.insert((need.kind, &need.value, place)) {
            continue;
        }
        let mut best = Fit::Undeclared;
        for (grant, used) in grants.iter().zip(&mut used) {
            let fit = fit(grant, need);
            *used |= fit != Fit::Undeclared;
            if fit == Fit::Declared || best == Fit::Undeclared {
                best = fit;
            }
        }
        let list = match (need.standing, best) {
            (_, Fit::Declared) | (Standing::Implied | Standing::Announced, _) => continue,
            (Standing::Example, Fit::Undeclared) if need.scope.is_some() => &mut comparison.in_examples,
            (Standing::Example, _) => continue,
            (Standing::Required, Fit::Unknown) => &mut comparison.unresolved,
            // A file or name that the caller supplies is the caller's choice. But a skill that lists
            // no host at all says that it is offline, whatever the address turns out to be.
            (Standing::Required, _) if need.scope.is_none() && need.kind != AccessKind::Network => {
                &mut comparison.unresolved
            }
            (Standing::Required, _) if is_already_listed(need, &comparison.undeclared) => continue,
            (Standing::Required, _) => &mut comparison.undeclared,
        };
        list.push(Mention::of_need(need));
    }
    comparison.undeclared.sort_by_key(|found| (found.file.is_none(), found.file.clone(), found.line));
    let runs_programs = evidence.needs.iter().any(|need| need.kind == AccessKind::Shell);
    let is_fair = |grant: &Grant| runs_programs && grant.scope == Scope::Dangerous(EXEC.into());
    let unused = grants.iter().zip(used).filter(|(grant, used)| !used && !is_fair(grant));
    comparison.unused = unused.map(|(grant, _)| Mention::of_grant(grant)).collect();
    comparison
}

fn fit(grant: &Grant, need: &Need) -> Fit {
    match &need.scope {
        _ if grant.scope.kind() != need.kind => Fit::Undeclared,
        Some(scope) if grant.scope.permits(scope) => Fit::Declared,
        Some(scope) if need.is_partial && grant.scope.may_cover(scope) => Fit::Unknown,
        Some(_) => Fit::Undeclared,
        None if grant.scope.is_unlimited() => Fit::Declared,
        None => Fit::Unknown,
    }
}

/// Whether the sandbox only confirmed a host that the code already showed.
fn is_already_listed(need: &Need, listed: &[Mention]) -> bool {
    let Some(host @ Scope::Host { .. }) = &need.scope else { return false };
    listed.iter().filter_map(|mention| mention.scope.as_ref()).any(|scope| scope.covers(host))
}

impl Mention {
    pub(super) fn of_need(need: &Need) -> Self {
        let (file, line) = need.place.clone().unzip();
        Self { kind: need.kind, value: need.value.clone(), file, line, scope: need.scope.clone() }
    }

    fn of_grant(grant: &Grant) -> Self {
        let Grant { text, line, scope } = grant.clone();
        Self { kind: scope.kind(), value: text, file: Some(FILE.into()), line: Some(line), scope: Some(scope) }
    }
}

fn by_name<S: serde::Serializer>(kind: &AccessKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind_name(*kind))
}
