//! What gets a hash and a verdict.

use super::snapshot::{Entry, RelPath, Snapshot};

/// A set of files that is judged as one: a skill, a plugin, or an agent's bootstrap files.
#[derive(Clone, Debug)]
pub struct Skill {
    /// From front matter or the folder's name. A stranger chose it, so it is never part of a path.
    pub name: String,
    /// Where the user would look for it.
    pub path: String,
    pub files: Snapshot,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Skill,
    /// `AGENTS.md`, `SOUL.md` and the other files outside any skill that instruct the agent.
    Bootstrap,
    Plugin,
}

/// The file in which a skill declares what it needs.
pub const PERMISSIONS_FILE: &str = "PERMISSIONS.md";

/// That file in any letter case. Capitals sort first, so the format's own spelling wins.
pub fn permissions_file(files: &Snapshot) -> Option<(&RelPath, &Entry)> {
    files.entries().find(|(path, _)| path.as_str().eq_ignore_ascii_case(PERMISSIONS_FILE))
}
