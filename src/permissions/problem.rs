use serde::Serialize;

/// A mistake in a PERMISSIONS.md, or something in it that deserves a second look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub level: Level,
    /// From 1.
    pub line: usize,
    pub message: String,
    /// What to write instead.
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

impl Problem {
    pub fn error(line: usize, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Error, line, message: message.into(), fix: fix.into() }
    }

    pub fn warning(line: usize, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(line, message, fix) }
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}
