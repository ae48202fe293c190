use serde::{Deserialize, Serialize};

use super::{Rule, Severity};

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
        }
    }

    /// Lowers a finding below the threshold, for text that only quotes or warns.
    pub fn softened(self) -> Self {
        Self { severity: self.severity.min(Severity::Low), ..self }
    }
}
