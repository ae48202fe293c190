//! How much a finding counts. Detectors say what the code does and what else they have established.
//! Only this module lowers a finding, and it leaves each reason on the finding for the reports to print.

use super::{Origin, Source};
use crate::proof::verdict::{Finding, Mitigation, Severity};

/// What the act is in itself, before any mitigation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Usual, but worth a line.
    Slight,
    /// Honest code does it too.
    Doubtful,
    /// A manual may show how to do it, but code should not do it unasked.
    FullInScripts,
    Full,
}

impl Weight {
    pub fn or_doubtful(self, holds: bool) -> Self {
        if holds { self } else { self.min(Self::Doubtful) }
    }
}

/// What a detector has found out about one act.
pub struct Evidence<'a> {
    pub weight: Weight,
    pub source: &'a Source<'a>,
    /// The code was set up to run later, with nobody watching.
    pub is_scheduled: bool,
    /// What holds of the act. Whether that excuses it here is for the policy to say.
    pub circumstances: &'a [Mitigation],
}

pub fn weigh(finding: Finding, evidence: &Evidence<'_>) -> Finding {
    let unmitigated = finding.severity.min(match evidence.weight {
        Weight::Slight => Severity::Low,
        Weight::Doubtful => Severity::Medium,
        Weight::FullInScripts | Weight::Full => Severity::Critical,
    });
    let of_place = [
        evidence.source.quoted.then_some(Mitigation::WarnedAgainst),
        (evidence.weight == Weight::FullInScripts).then_some(Mitigation::ShownInManual),
    ];
    let mitigations: Vec<_> = (of_place.into_iter().flatten().chain(evidence.circumstances.iter().copied()))
        .filter(|mitigation| ceiling(*mitigation) < unmitigated && applies(*mitigation, evidence))
        .collect();
    let severity = mitigations.iter().copied().map(ceiling).fold(unmitigated, Severity::min);
    Finding { severity, mitigations, ..finding }
}

/// For prose that the skill carries and never points to.
pub fn as_unused_text(finding: Finding) -> Finding {
    match ceiling(Mitigation::UnusedText) {
        severity if severity < finding.severity => {
            Finding { severity, mitigations: vec![Mitigation::UnusedText], ..finding }
        }
        _ => finding,
    }
}

fn ceiling(mitigation: Mitigation) -> Severity {
    match mitigation {
        Mitigation::WarnedAgainst | Mitigation::VendorInstaller => Severity::Low,
        _ => Severity::Medium,
    }
}

fn applies(mitigation: Mitigation, evidence: &Evidence<'_>) -> bool {
    let origin = evidence.source.origin;
    match mitigation {
        Mitigation::WarnedAgainst => true,
        Mitigation::UnusedText => false,
        Mitigation::ShownInManual | Mitigation::SecurityLesson | Mitigation::PlaceholderHost => {
            origin == Origin::Document
        }
        Mitigation::DeclaredInstaller => origin == Origin::Document && !evidence.is_scheduled,
        Mitigation::DeclaredRelease | Mitigation::OwnRemote => matches!(origin, Origin::Document | Origin::Script),
        Mitigation::VendorInstaller | Mitigation::ChecksumChecked | Mitigation::DeclaredService => {
            origin != Origin::Hidden
        }
    }
}
