//! The parts of the host that a sandbox sees besides the system folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

pub const SYSTEM_FOLDERS: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/// As in the kernel.
const MOST_LINKS: usize = 40;

/// Each by its path inside.
#[derive(Clone, Default)]
pub struct View {
    /// Files and folders, with where each is on the host.
    mounts: BTreeMap<PathBuf, PathBuf>,
    links: BTreeMap<PathBuf, PathBuf>,
    /// Folders within the mounts that appear empty.
    hidden: BTreeSet<PathBuf>,
}

impl View {
    /// Shows `path` where it is on the host, with the links that lead to it and nothing that lies beside them.
    pub fn show(&mut self, path: &Path) {
        let (mut reached, mut rest, mut links) = (PathBuf::new(), path.to_owned(), Vec::new());
        loop {
            let mut components = rest.components();
            match components.next() {
                None => break,
                Some(Component::CurDir) => {}
                Some(Component::ParentDir) => _ = reached.pop(),
                Some(component) => reached.push(component),
            }
            rest = components.as_path().to_owned();
            if let Ok(target) = fs::read_link(&reached) {
                if links.len() == MOST_LINKS {
                    return;
                }
                rest = target.join(rest);
                links.push((reached.clone(), target));
                reached.pop();
            }
        }
        if reached.is_absolute() && reached.exists() {
            self.links.extend(links.into_iter().filter(|(link, _)| !is_system(link)));
            if !is_system(&reached) {
                self.mounts.insert(reached.clone(), reached);
            }
        }
    }

    pub fn show_at(&mut self, source: &Path, inside: PathBuf) {
        self.mounts.insert(inside, source.to_owned());
    }

    pub fn link(&mut self, inside: PathBuf, target: &Path) {
        self.links.entry(inside).or_insert_with(|| target.to_owned());
    }

    pub fn hide(&mut self, folder: PathBuf) {
        if !is_system(&folder) && folder.canonicalize().is_ok_and(|real| real == folder && real.is_dir()) {
            self.hidden.insert(folder);
        }
    }

    /// Where both have a link of one name, this view's stays.
    pub fn join(&mut self, other: Self) {
        self.mounts.extend(other.mounts);
        self.hidden.extend(other.hidden);
        other.links.into_iter().for_each(|(inside, target)| self.link(inside, &target));
    }

    /// Each path inside, and its source.
    pub fn mounts(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        self.mounts.iter().filter(|(inside, _)| !self.is_within_a_mount(inside))
    }

    /// Each path inside, and its target.
    pub fn links(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        self.links.iter().filter(|(inside, _)| !self.is_within_a_mount(inside))
    }

    pub fn hidden(&self) -> impl Iterator<Item = &PathBuf> {
        self.hidden.iter()
    }

    fn is_within_a_mount(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| self.mounts.contains_key(folder))
    }
}

pub fn is_system(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}
