use serde::{Deserialize, Serialize};

use super::{Rule, Severity};
use crate::canonical::Digest;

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
    pub fn new(rule: &Rule, file: &str, line: usize, message: impl Into<String>) -> Self {
        Self {
            rule: rule.id.into(),
            severity: rule.severity,
            confidence: rule.confidence,
            file: file.into(),
            line,
            message: message.into(),
            excerpt: String::new(),
            trace: Vec::new(),
            fingerprint: None,
        }
    }

    /// Lowers a finding below the threshold, for text that only quotes or warns.
    pub fn softened(self) -> Self {
        Self { severity: self.severity.min(Severity::Low), ..self }
    }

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

    /// Whether this is about something that could not be read.
    pub fn is_gap(&self) -> bool {
        super::gaps::RULES.iter().any(|rule| rule.id == self.rule)
    }
}
