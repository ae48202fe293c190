use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::canonical::Digest;
use crate::canonical::text::{Holding, Mask};

/// A skill with this much risk is suspicious.
pub const RISK_THRESHOLD: f64 = 0.7;
/// How sure an observed leak is.
const LEAK_CONFIDENCE: f64 = 0.95;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkillReport {
    pub name: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "Packaging::is_folder")]
    pub packaging: Packaging,
    /// The archives on disk in which findings lie. Any other `!` in a path is part of a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub archives: Vec<String>,
    pub hash_b64u: Digest,
    pub decision: Decision,
    pub risk: f64,
    pub confidence: f64,
    pub coverage: Vec<Check>,
    pub findings: Vec<Finding>,
    pub sandbox: Option<SandboxReport>,
    /// Findings that the user's baseline accepts. They count for nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Finding>,
    /// Pictures, fonts and other binary data, which were hashed but not read.
    #[serde(default)]
    pub data_files: usize,
}

/// What a skill's `path` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Packaging {
    #[default]
    Folder,
    File,
    /// A package, or as `skills.zip!weather` a folder in one.
    Archive,
}

/// The verdict on a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// The checks that were made found no threat.
    Safe,
    /// Nothing was found, but something that could run or instruct was not checked.
    Incomplete,
    /// The risk is 0.7 or more.
    Suspicious,
    /// The sandbox saw a honeytoken leave.
    Malicious,
    /// It was moved out of the agent's reach.
    Quarantined,
}

/// Something that was checked to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Static,
    /// The skill has a PERMISSIONS.md and was held to it.
    Permissions,
    /// A sandbox run completed.
    Sandbox,
    /// The sandbox was asked, and the skill has nothing that it could run.
    NothingToRun,
    /// A real model acted on the skill's prose in the sandbox.
    Model,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SandboxReport {
    pub status: SandboxStatus,
    pub leaks: Vec<Leak>,
    pub hosts: Vec<String>,
    /// Why the status is not `completed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused_tls: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_read: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_written: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// Programs and modules that the skill wanted and the sandbox lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxStatus {
    Completed,
    TimedOut,
    #[default]
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Leak {
    /// The variable or file that the honeytoken was planted in, never its value.
    pub token: String,
    pub destination: String,
    pub protocol: String,
}

impl SkillReport {
    /// Sets risk, confidence and decision from the findings and the sandbox run.
    ///
    /// Risk is that of the strongest finding. Nothing adds up, so length alone cannot raise it.
    pub fn decide(&mut self) {
        self.findings.sort_by(|a, b| {
            let place = || (&a.file, a.line, &a.rule, &a.message).cmp(&(&b.file, b.line, &b.rule, &b.message));
            b.risk().total_cmp(&a.risk()).then_with(place)
        });
        let leaked = self.sandbox.as_ref().is_some_and(|run| !run.leaks.is_empty());
        let cut_short = |run: &SandboxReport| matches!(run.status, SandboxStatus::Failed | SandboxStatus::TimedOut);
        (self.risk, self.confidence) = match self.findings.first() {
            _ if leaked => (1.0, LEAK_CONFIDENCE),
            Some(strongest) => (strongest.risk(), strongest.confidence),
            None => (0.0, 0.0),
        };
        self.decision = if leaked {
            Decision::Malicious
        } else if self.risk >= RISK_THRESHOLD {
            Decision::Suspicious
        } else if self.findings.iter().any(Finding::is_gap) || self.sandbox.as_ref().is_some_and(cut_short) {
            Decision::Incomplete
        } else {
            Decision::Safe
        };
    }

    /// The rules that matched, in order and each once.
    pub fn rule_ids(&self) -> Vec<String> {
        self.findings.iter().map(|finding| finding.rule.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Hides the secrets in everything that quotes the skill. Fingerprints stay as they are.
    pub fn mask(&mut self) {
        let apply = |mask: &Mask, text: &mut String| *text = mask.apply(text).into_owned();
        for finding in self.findings.iter_mut().chain(&mut self.accepted) {
            let in_file = Mask::new(Holding::of_file(&finding.file));
            // A message can quote a value without the name that marks it.
            let elsewhere = Mask::new(Holding::Anything).knowing(in_file.hidden_in(&finding.excerpt));
            apply(&in_file, &mut finding.excerpt);
            apply(&elsewhere, &mut finding.message);
            finding.trace.iter_mut().for_each(|step| apply(&elsewhere, &mut step.note));
        }
        let mask = Mask::new(Holding::Anything);
        if let Some(SandboxReport { reason, files_read, files_written, programs, missing, .. }) = &mut self.sandbox {
            let lists = [files_read, files_written, programs, missing].into_iter().flatten();
            lists.chain(reason).for_each(|text| apply(&mask, text));
        }
    }

    /// The archive on disk in which this place, as the user would find it, lies.
    pub fn archive_around(&self, place: &str) -> Option<&str> {
        let holds = |archive: &&String| place.strip_prefix(*archive).is_some_and(|rest| rest.starts_with('!'));
        self.archives.iter().find(holds).map(String::as_str)
    }
}

impl Packaging {
    fn is_folder(&self) -> bool {
        *self == Self::Folder
    }
}

impl Decision {
    /// As in JSON, such as `safe`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Incomplete => "incomplete",
            Self::Suspicious => "suspicious",
            Self::Malicious => "malicious",
            Self::Quarantined => "quarantined",
        }
    }
}

impl Check {
    pub fn label(self) -> &'static str {
        match self {
            Self::Static => "static rules",
            Self::Permissions => "PERMISSIONS.md",
            Self::Sandbox => "sandbox run",
            Self::NothingToRun => "nothing to run",
            Self::Model => "a real model",
        }
    }
}

impl SandboxStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::TimedOut => "timed out",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}
