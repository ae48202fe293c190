//! Finds and reads a skill's PERMISSIONS.md.

use super::parse::{parse, too_large};
use super::problem::Problem;
use super::reading::Reading;
use crate::proof::snapshot::{Entry, Snapshot};
pub use crate::proof::subject::{PERMISSIONS_FILE as FILE, permissions_file as find};

/// Reads the file at the top of a skill.
pub fn read(files: &Snapshot) -> Reading {
    let unreadable = |cause: &str| Reading::Invalid(vec![Problem::error(1, cause, "make it a regular, readable file")]);
    match find(files) {
        None => Reading::Missing,
        Some((_, Entry::File(file))) => match &file.content {
            Some(content) => parse(content),
            None => Reading::Invalid(vec![too_large()]),
        },
        Some((_, Entry::Link { .. })) => unreadable("it is a link, which is not followed"),
        Some((_, Entry::Unreadable { reason })) => unreadable(reason),
    }
}
