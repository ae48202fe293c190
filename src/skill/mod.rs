//! What a skill is made of: front matter, Markdown, shell words, hosts and URLs, globs.
//!
//! Every other part reads these through here, so that no two disagree. It touches no file or network.

pub mod address;
pub mod escapes;
pub mod front_matter;
pub mod glob;
mod language;
pub mod markdown;
pub mod shell;
pub mod syntax;

pub use language::Language;

use crate::snapshot::Snapshot;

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
