//! PERMISSIONS.md: reading it, explaining it, writing it, and holding a skill to it.

mod block;
pub mod change;
mod check;
mod date;
mod declaration;
mod entry;
mod evidence;
mod grant;
mod infer;
mod own;
mod parse;
mod path;
mod problem;
pub mod programs;
mod risk;
mod rules;
mod selection;
mod summary;
mod target;
mod url;
mod wildcard;
mod yaml;

pub use check::{Comparison, Mention, compare};
pub use declaration::{Claims, Declaration};
pub use evidence::{Evidence, is_base_variable};
pub use grant::{Scope, kind_name};
pub use infer::infer;
pub use parse::{MAX_BYTES, parse, plain_text};
pub use path::{PathPattern, Root};
pub use problem::Problem;
pub use risk::Risk;
pub use rules::{RULES, hold};
pub use summary::{Item, summary};

use crate::snapshot::{Entry, RelPath, Snapshot};

pub const FILE: &str = "PERMISSIONS.md";

/// What a skill's PERMISSIONS.md turned out to be.
#[derive(Debug)]
pub enum Reading {
    Missing,
    /// Text for people, with no machine-readable declaration.
    Prose,
    Invalid(Vec<Problem>),
    Valid {
        declaration: Box<Declaration>,
        warnings: Vec<Problem>,
    },
}

/// Reads the file at the top of a skill.
pub fn read(files: &Snapshot) -> Reading {
    let unreadable = |cause: &str| Reading::Invalid(vec![Problem::error(1, cause, "make it a regular, readable file")]);
    match find(files) {
        None => Reading::Missing,
        Some((_, Entry::File(file))) => match &file.content {
            Some(content) => parse(content),
            None => Reading::Invalid(vec![parse::too_large()]),
        },
        Some((_, Entry::Link { .. })) => unreadable("it is a link, which is not followed"),
        Some((_, Entry::Unreadable { reason })) => unreadable(reason),
    }
}

/// The file in any letter case. Capitals sort first, so the format's own spelling wins.
pub fn find(files: &Snapshot) -> Option<(&RelPath, &Entry)> {
    files.entries().find(|(path, _)| path.as_str().eq_ignore_ascii_case(FILE))
}

impl Reading {
    pub fn declaration(&self) -> Option<&Declaration> {
        match self {
            Self::Valid { declaration, .. } => Some(declaration),
            _ => None,
        }
    }

    pub fn problems(&self) -> &[Problem] {
        match self {
            Self::Invalid(problems) | Self::Valid { warnings: problems, .. } => problems,
            Self::Missing | Self::Prose => &[],
        }
    }

    /// Its name in JSON reports.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Prose => "prose",
            Self::Invalid(_) => "invalid",
            Self::Valid { .. } => "valid",
        }
    }
}

#[cfg(test)]
mod tests;
