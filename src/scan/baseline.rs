//! Findings that the user has read and accepted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::proof::canonical::Digest;
use crate::proof::schema::{Schema, SchemaError};
use crate::proof::verdict::{Finding, Severity, SkillReport};

const VERSION: u64 = 1;
static SCHEMA: Schema = Schema::new("baseline", include_str!("../../schemas/baseline.v1.json"));

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    accepted: BTreeMap<Digest, Accepted>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    accepted: Vec<Accepted>,
}

/// Only the fingerprint is compared. The rest is for whoever reviews the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Accepted {
    skill: String,
    file: String,
    line: usize,
    rule: String,
    fingerprint: Digest,
}

impl Baseline {
    pub fn read(document: &Value) -> Result<Self, SchemaError> {
        SCHEMA.refuse_newer(&document["version"], VERSION)?;
        let stored: Stored = SCHEMA.read(document)?;
        Ok(Self { accepted: stored.accepted.into_iter().map(|entry| (entry.fingerprint, entry)).collect() })
    }

    pub fn document(&self) -> impl Serialize {
        let mut accepted: Vec<Accepted> = self.accepted.values().cloned().collect();
        accepted.sort();
        Stored { version: VERSION, accepted }
    }

    /// Adds a report's findings of medium severity or more, and says how many were new.
    pub fn accept(&mut self, report: &SkillReport) -> usize {
        let before = self.accepted.len();
        for finding in report.findings.iter().filter(|finding| finding.severity >= Severity::Medium) {
            if let Finding { fingerprint: Some(fingerprint), file, line, rule, .. } = finding.clone() {
                self.accepted
                    .insert(fingerprint, Accepted { skill: report.name.clone(), file, line, rule, fingerprint });
            }
        }
        self.accepted.len() - before
    }

    /// Sets accepted findings aside and decides again. A leak is no finding, so it always stands.
    pub fn apply(&self, report: &mut SkillReport) {
        let is_accepted =
            |finding: &mut Finding| finding.fingerprint.is_some_and(|own| self.accepted.contains_key(&own));
        report.accepted.extend(report.findings.extract_if(.., is_accepted));
        report.decide();
    }
}
