//! The skill, or lone file, that a command was pointed at.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use crate::host::capture::{self, Keep};
use crate::host::files;
use crate::permissions::{self, Declaration, FILE, Reading};
use crate::proof::snapshot::{Entry, File, Limits, RelPath, Snapshot};
use crate::proof::subject::{Kind, Skill};
use crate::skill::front_matter::FrontMatter;
use crate::skill::text::{decode, quoted};

const SKILL_FILE: &str = "SKILL.md";

pub struct Subject {
    pub skill: Skill,
    /// The skill's folder, or the lone file.
    pub path: PathBuf,
    /// Where the declaration is, or would be.
    pub file: PathBuf,
    pub reading: Reading,
}

impl Subject {
    /// A skill, named by its folder or by its SKILL.md or PERMISSIONS.md.
    pub fn skill(path: &Path, limits: &Limits) -> Result<Self> {
        let folder = folder_of(path)?.with_context(|| format!("{} is not a skill's folder", path.display()))?;
        let files = capture::folder(&folder, Keep::Contents, limits)?;
        let is_nested = |(path, _): (&RelPath, _)| path.file_name() == SKILL_FILE;
        ensure!(
            files.get(SKILL_FILE).is_some() || permissions::find(&files).is_some() || !files.entries().any(is_nested),
            "{} is not a skill, but holds some; name one of them",
            folder.display()
        );
        let file = folder.join(permissions::find(&files).map_or(FILE, |(name, _)| name.as_str()));
        Ok(Self::new(folder, file, files))
    }

    /// A declaration alone, from a file of any name or from `-`.
    pub fn file(path: &Path) -> Result<Self> {
        let content = Entry::File(File::new(files::read_input(path, permissions::MAX_BYTES as u64)?, false));
        Ok(Self::new(path.into(), path.into(), Snapshot::from_iter([(RelPath::lossy(FILE), content)])))
    }

    /// A skill if the path names one, and otherwise a lone declaration.
    pub fn skill_or_file(path: &Path, limits: &Limits) -> Result<Self> {
        match folder_of(path)? {
            Some(folder) if path.is_dir() || folder.join(SKILL_FILE).exists() => Self::skill(path, limits),
            _ => Self::file(path),
        }
    }

    /// The declaration, or an error that says how to get one.
    pub fn declaration(&self) -> Result<&Declaration> {
        let (file, path) = (self.file.display(), quoted(&self.path));
        match &self.reading {
            Reading::Valid { declaration, .. } => Ok(declaration),
            Reading::Invalid(problems) => {
                let first = problems.iter().find(|problem| problem.is_error());
                let cause = first.map(|error| format!(":{}: {}", error.line, error.message)).unwrap_or_default();
                bail!("{file}{cause}; see: claw-integrity permissions validate {path}")
            }
            Reading::Missing | Reading::Prose => {
                bail!("{}; to write one: claw-integrity permissions infer --write {path}", self.absence())
            }
        }
    }

    /// Why a skill that has no mistakes in its file has no declaration either.
    pub fn absence(&self) -> String {
        let cause = if matches!(self.reading, Reading::Prose) { "holds only prose" } else { "does not exist" };
        format!("no machine-readable declaration: {} {cause}", self.file.display())
    }

    fn new(path: PathBuf, file: PathBuf, files: Snapshot) -> Self {
        let reading = permissions::read(&files);
        let name = (files.content(SKILL_FILE).and_then(|content| FrontMatter::parse(&decode(content)).name))
            .or_else(|| reading.declaration().map(|declaration| declaration.skill.clone()))
            .or_else(|| Some(path.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned()))
            .unwrap_or_default();
        let skill = Skill { name, path: path.display().to_string(), files, kind: Kind::Skill };
        Self { skill, path, file, reading }
    }
}

fn folder_of(path: &Path) -> Result<Option<PathBuf>> {
    if files::named(Some(path)).is_none() {
        return Ok(None);
    }
    if path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
        return Ok(Some(path.into()));
    }
    let is_main = path.file_name().is_some_and(|name| name == SKILL_FILE || name.eq_ignore_ascii_case(FILE));
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Ok(is_main.then(|| parent.into()))
}
