//! What Git, Finder and installers keep in a skill's folder. It changes without the skill changing, so it is not hashed.
//!
//! A file counts as theirs only if its content is what they write. Anything else in those places is a file like any other.

mod checks;
mod forms;
mod places;

use bytes::Bytes;

pub use self::forms::Form;
pub use self::places::{FINDER_FILE, FINDER_ICON, GIT_FOLDER, GIT_SOCKET, ORIGIN_RECORDS, is_place};
use super::{Limits, RelPath};

/// A file that is not hashed. It can still hold free text, such as a commit's message, so the scanner sees it.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub path: RelPath,
    pub size: u64,
    /// It is part of Git's history, of which only so much is read.
    pub is_bulk: bool,
    /// Absent if there was no room for it.
    pub content: Option<Bytes>,
}

impl LeftOut {
    /// `None` unless a regular file with this path and content is left out.
    pub fn of(path: &RelPath, content: &Bytes) -> Option<Self> {
        let size = content.len() as u64;
        let form = Form::at(path).find(|form| form.fits(path, content, size))?;
        Some(Self { path: path.clone(), size, is_bulk: form.is_bulk, content: Some(content.clone()) })
    }
}

impl Limits {
    /// The most of Git's history that is read, as it lies on disk.
    pub fn history_bytes(&self) -> u64 {
        self.file_bytes / 8
    }
}
