use serde::{Deserialize, Serialize};

/// One kind of harm. It is declared once, beside the code that detects it.
#[derive(Debug)]
pub struct Rule {
    /// Stable and readable, such as `secret-to-network`.
    pub id: &'static str,
    /// `High` and `Critical` make a skill suspicious on their own, unless a finding is softened.
    pub severity: Severity,
    pub confidence: f64,
    pub title: &'static str,
    /// Why it matters.
    pub why: &'static str,
    /// What the user should do.
    pub advice: &'static str,
    /// Skills that must give this finding at full severity.
    pub matches: &'static [Example],
    /// Look-alikes that must not.
    pub passes: &'static [Example],
}

/// The files of a small skill, as paths and texts.
pub type Example = &'static [(&'static str, &'static str)];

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
