//! Finds the skill folders below one root, by the rules of OpenClaw's loader.

use std::collections::VecDeque;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::error::Error;

pub const SKILL_FILE: &str = "SKILL.md";
const MAX_DEPTH: usize = 6;
/// For a root from `skills.load.extraDirs` that is not named `skills`.
const MAX_EXTRA_DEPTH: usize = 2;
/// Links that lead back up the tree multiply at every level.
const MAX_FOLDERS: usize = 100_000;

/// A folder in which OpenClaw looks for skills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkillRoot {
    pub dir: PathBuf,
    pub source: Source,
}

/// The kinds of root, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Workspace,
    Project,
    Personal,
    Managed,
    /// Skills that the agent wrote itself.
    Workshop,
    Custodian,
    Bundled,
    Plugin,
    BundledPlugin,
    Extra,
}

impl Source {
    pub fn ships_with_openclaw(self) -> bool {
        matches!(self, Self::Bundled | Self::Custodian | Self::BundledPlugin)
    }
}

/// A folder that holds a `SKILL.md`.
pub struct Candidate {
    /// The way from the root, by which OpenClaw orders the candidates.
    pub route: String,
    pub dir: PathBuf,
    /// `dir` with its links followed.
    pub real_dir: PathBuf,
    /// Whether the route has a link in it.
    pub is_linked: bool,
    /// Why OpenClaw does not reach it.
    pub refusal: Option<&'static str>,
}

pub struct Walk<'a> {
    pub root: &'a SkillRoot,
    pub max_per_folder: usize,
    /// Real paths outside the root to which its links may lead.
    pub link_targets: &'a [PathBuf],
}

struct Visit {
    candidate: Candidate,
    depth: usize,
}

impl Walk<'_> {
    pub fn candidates(&self) -> Result<Vec<Candidate>, Error> {
        let root = &self.root.dir;
        let real_dir = match fs::canonicalize(root) {
            Ok(real) if real.is_dir() => real,
            Err(source) if source.kind() == ErrorKind::PermissionDenied => {
                return Err(Error::Unreadable { path: root.clone(), source });
            }
            _ => return Ok(Vec::new()),
        };
        let top = Candidate {
            route: String::new(),
            dir: root.clone(),
            real_dir,
            is_linked: root.is_symlink(),
            refusal: None,
        };
        if self.root.source != Source::Workshop && has_skill_file(root) && !root.join("skills").is_dir() {
            return Ok(vec![top]);
        }
        let mut found = self.below(&top)?;
        if self.root.source != Source::Workshop && has_skill_file(root) {
            found.push(top);
        }
        Ok(found)
    }

    fn below(&self, top: &Candidate) -> Result<Vec<Candidate>, Error> {
        let mut queue = VecDeque::new();
        self.enqueue_children(top, 0, &top.real_dir, &mut queue)?;
        let (mut found, mut visited) = (Vec::new(), 0);
        while let Some(Visit { candidate, depth }) = queue.pop_front() {
            visited += 1;
            if visited + queue.len() > MAX_FOLDERS {
                return Err(Error::TooManyFolders { root: top.dir.clone(), limit: MAX_FOLDERS });
            }
            if has_skill_file(&candidate.dir) {
                found.push(candidate);
            } else if candidate.refusal.is_none() && depth < self.max_depth(&candidate) {
                // A root that is a repository keeps its skills in `skills`, which costs no level.
                let depth = if candidate.route == "skills" { 0 } else { depth };
                self.enqueue_children(&candidate, depth, &top.real_dir, &mut queue)?;
            }
        }
        Ok(found)
    }

    fn enqueue_children(
        &self,
        parent: &Candidate,
        depth: usize,
        real_root: &Path,
        queue: &mut VecDeque<Visit>,
    ) -> Result<(), Error> {
        for (index, (name, is_link)) in child_folders(&parent.dir)?.into_iter().enumerate() {
            let dir = parent.dir.join(&name);
            let real_dir = if is_link { fs::canonicalize(&dir).ok() } else { Some(parent.real_dir.join(&name)) };
            let Some(real_dir) = real_dir else { continue };
            let route = if parent.route.is_empty() { name } else { format!("{}/{name}", parent.route) };
            let refusal = if is_link && !self.may_follow(&real_dir, real_root) {
                Some("it is a link that leads out of its skill root")
            } else if index >= self.max_per_folder && route != "skills" {
                Some("its folder has more entries than skills.limits.maxCandidatesPerRoot")
            } else {
                None
            };
            let is_linked = is_link || parent.is_linked;
            queue.push_back(Visit {
                candidate: Candidate { route, dir, real_dir, is_linked, refusal },
                depth: depth + 1,
            });
        }
        Ok(())
    }

    fn may_follow(&self, target: &Path, real_root: &Path) -> bool {
        target.starts_with(real_root)
            || match self.root.source {
                Source::Managed | Source::Personal => true,
                Source::Workspace | Source::Project | Source::Extra | Source::Plugin | Source::BundledPlugin => {
                    self.link_targets.iter().any(|allowed| target.starts_with(allowed))
                }
                Source::Workshop | Source::Bundled | Source::Custodian => false,
            }
    }

    fn max_depth(&self, candidate: &Candidate) -> usize {
        let is_skills_folder = self.root.dir.ends_with("skills") || candidate.route.split('/').next() == Some("skills");
        let is_extra = matches!(self.root.source, Source::Plugin | Source::BundledPlugin | Source::Extra);
        if is_extra && !is_skills_folder { MAX_EXTRA_DEPTH } else { MAX_DEPTH }
    }
}

/// True also if the folder cannot be searched, so that reading the file reports why.
fn has_skill_file(dir: &Path) -> bool {
    fs::symlink_metadata(dir.join(SKILL_FILE))
        .map_or_else(|error| !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory), |_| true)
}

/// The names of the folders in `dir`, in JavaScript's default order, and whether each is a link.
fn child_folders(dir: &Path) -> Result<Vec<(String, bool)>, Error> {
    let unreadable = |source| Error::Unreadable { path: dir.to_owned(), source };
    let mut folders = Vec::new();
    for entry in fs::read_dir(dir).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let kind = entry.file_type().map_err(unreadable)?;
        // Node cannot open a name that is not UTF-8 either.
        let Ok(name) = entry.file_name().into_string() else { continue };
        let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
        if is_folder && !name.starts_with('.') && name != "node_modules" {
            folders.push((name, kind.is_symlink()));
        }
    }
    folders.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    Ok(folders)
}
