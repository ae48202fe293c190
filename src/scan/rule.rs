use crate::proof::verdict::{Finding, Severity};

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
            mitigations: Vec::new(),
            fingerprint: None,
        }
    }

    /// Lowers a finding below the threshold, for text that only quotes or warns.
    pub fn softened(self) -> Self {
        Self { severity: self.severity.min(Severity::Low), ..self }
    }
}
