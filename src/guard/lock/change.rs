//! One difference from a lock, and what kind of difference it is.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::manifest::diff::Change as Kind;
use crate::snapshot::RelPath;

/// The name under which everything that came with a new OpenClaw is approved at once.
pub const UPGRADE: &str = "openclaw";

#[derive(Debug, Serialize)]
pub struct Change {
    pub component: String,
    pub change: Kind,
    pub cause: Cause,
    pub files: Vec<FileChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<SettingChange>,
}

/// A value is absent where it could be a secret.
#[derive(Debug, Serialize)]
pub struct SettingChange {
    pub path: String,
    pub change: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: RelPath,
    pub change: Kind,
    pub cause: Cause,
    /// Unified, where both sides are text.
    pub diff: Option<String>,
}

/// Least serious first. All but `Expected` are drift: they change the root, or what the agent reads or runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Expected,
    /// The agent was read with another `--tools` or `--mode` than when it was pinned.
    Flags,
    LineEndings,
    /// Python runs it in place of the source and nobody can read it, so it cannot be waved through.
    Bytecode,
    Upgrade,
    Tampering,
}

impl Change {
    /// A change with no details.
    pub(super) fn of(component: String, change: Kind, cause: Cause) -> Self {
        Self { component, change, cause, files: Vec::new(), settings: Vec::new() }
    }

    pub fn is_drift(&self) -> bool {
        self.cause != Cause::Expected
    }

    /// What to give to `lock --only`, if approving is the remedy.
    pub fn approval(&self) -> Option<&str> {
        match self.cause {
            Cause::Tampering | Cause::LineEndings => Some(&self.component),
            Cause::Upgrade => Some(UPGRADE),
            Cause::Expected | Cause::Flags | Cause::Bytecode => None,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was {}", self.component, self.change)?;
        f.write_str(match self.cause {
            Cause::Expected => ", as it is meant to be",
            Cause::LineEndings => ", in its line endings alone",
            Cause::Bytecode => " by generated Python bytecode",
            Cause::Upgrade => " by an OpenClaw upgrade",
            Cause::Flags | Cause::Tampering => "",
        })
    }
}
