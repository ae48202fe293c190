use std::fmt;

use serde::{Deserialize, Serialize};

use crate::proof::canonical::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub confidence: f64,
    /// Relative to the skill. A member of an archive is `tools.zip!start.sh`.
    pub file: String,
    /// From 1.
    pub line: usize,
    pub message: String,
    /// The text at fault. Left empty, it is filled with the line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub excerpt: String,
    /// The path from source to sink.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Step>,
    /// Why it counts for less than its rule's severity.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mitigations: Vec<Mitigation>,
    /// Stands for this finding in these exact files. The scanner fills it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub file: String,
    pub line: usize,
    pub note: String,
}

impl Finding {
    /// Severity picks a band and confidence the place in it. The `High` band starts at the threshold.
    pub fn risk(&self) -> f64 {
        let (floor, width) = match self.severity {
            Severity::Info => (0.0, 0.0),
            Severity::Low => (0.1, 0.2),
            Severity::Medium => (0.4, 0.2),
            Severity::High => (0.7, 0.19),
            Severity::Critical => (0.9, 0.09),
        };
        ((floor + width * self.confidence.clamp(0.0, 1.0)) * 100.0).round() / 100.0
    }

    /// Its own file, then that of each step.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.file).chain(self.trace.iter().map(|step| &*step.file))
    }
}

/// How much a finding weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Adds no risk.
    Info,
    /// Minor, or only quoted or warned against.
    Low,
    /// Worth a look, and common in ordinary skills.
    Medium,
    /// Makes a skill suspicious.
    High,
    /// Makes a skill suspicious, with a risk of 0.9 or more.
    Critical,
}

impl Severity {
    /// As in JSON, such as `high`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

/// A named reason for which a finding was lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mitigation {
    WarnedAgainst,
    SecurityLesson,
    ShownInManual,
    PlaceholderHost,
    VendorInstaller,
    ChecksumChecked,
    DeclaredRelease,
    DeclaredInstaller,
    DeclaredService,
    OwnRemote,
    UnusedText,
}

/// Its name as in JSON, and what it means.
impl fmt::Display for Mitigation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, meaning) = match self {
            Self::WarnedAgainst => (
                "warned-against",
                "the text around the code forbids it or calls it an attack, and nothing says to run it",
            ),
            Self::SecurityLesson => ("security-lesson", "a page about attacks shows it as one"),
            Self::ShownInManual => ("shown-in-manual", "a document shows the step; no script takes it unasked"),
            Self::PlaceholderHost => ("placeholder-host", "the host stands for one of the reader's own"),
            Self::VendorInstaller => ("vendor-installer", "it comes from a well-known vendor's own address"),
            Self::ChecksumChecked => {
                ("checksum-checked", "the file is checked against a fixed checksum or a signature before it is run")
            }
            Self::DeclaredRelease => (
                "declared-release",
                "it is a built release, on a public forge, of the project that the skill says it is about",
            ),
            Self::DeclaredInstaller => (
                "declared-installer",
                "a document installs the tool that the skill says it is about, from a site of that name",
            ),
            Self::DeclaredService => (
                "declared-service",
                "the key signs in to a firm's own copy of the product that the skill says it is about",
            ),
            Self::OwnRemote => ("own-remote", "it is pushed to the Git remote that the user set up"),
            Self::UnusedText => {
                ("unused-text", "it is test data or a dependency's text, and nothing points the agent to it")
            }
        };
        write!(out, "{name}: {meaning}")
    }
}
