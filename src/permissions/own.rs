//! A skill needs no permission to read its own files or to start its own scripts.

use std::collections::HashSet;

use super::grant::Scope;
use super::path::{PathPattern, Root};
use super::programs;
use crate::proof::snapshot::{Entry, Snapshot};
use crate::scan::access::{Access, AccessKind, HOLE};
use crate::scan::{Origin, Source, services};
use crate::skill::Language;

pub struct OwnFiles<'a> {
    files: &'a Snapshot,
    pub programs: OwnPrograms,
    /// The lines of documents that name a script.
    launches: HashSet<(&'a str, usize)>,
}

#[derive(Debug)]
pub struct OwnPrograms {
    script_names: HashSet<String>,
    languages: HashSet<Language>,
}

impl OwnPrograms {
    /// Whether a run that showed this was only starting the skill's own scripts.
    pub fn account_for(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Read(path) => path.root == Root::Relative && path.up == 0,
            Scope::Write(path) => path.levels.iter().any(|level| level == "__pycache__"),
            Scope::Program(name) => {
                self.script_names.contains(name.as_str())
                    || programs::is_go_between(name)
                    || programs::language(name).is_some_and(|language| self.languages.contains(&language))
                    || (name == "node" && self.languages.contains(&Language::TypeScript))
            }
            _ => false,
        }
    }
}

impl<'a> OwnFiles<'a> {
    pub fn new(files: &'a Snapshot, sources: &[Source<'a>]) -> Self {
        let scripts = sources.iter().filter(|source| source.origin == Origin::Script);
        // A name with no extension could be chosen to pass for a system program's.
        let script_names: HashSet<_> = scripts
            .filter_map(|source| source.file.rsplit('/').next())
            .filter(|name| name.contains('.'))
            .map(str::to_owned)
            .collect();
        let mut launches = HashSet::new();
        for source in sources.iter().filter(|source| source.origin == Origin::Document) {
            for (line, text) in (source.first_line..).zip(source.text.lines()) {
                if text.split([' ', '/', '"', '\'', ')']).any(|word| script_names.contains(word)) {
                    launches.insert((source.file, line));
                }
            }
        }
        let languages = sources.iter().map(|source| source.language).collect();
        Self { files, programs: OwnPrograms { script_names, languages }, launches }
    }

    pub fn is_used_by(&self, access: &Access) -> bool {
        match access.kind {
            AccessKind::Read => self.holds(&access.value),
            AccessKind::Shell => {
                let name = access.value.rsplit('/').next().unwrap_or_default();
                self.programs.script_names.contains(name)
                    || (programs::language(name).is_some() && self.launches.contains(&(&access.file, access.line)))
            }
            _ => false,
        }
    }

    fn holds(&self, value: &str) -> bool {
        let path = PathPattern::new(&value.replace(HOLE, "*"));
        if path.root != Root::Relative || path.up > 0 {
            return false;
        }
        let fixed = path.fixed_levels().join("/");
        if fixed.is_empty() {
            return value.starts_with("./") && services::store_at(value).is_none();
        }
        let is_below = |name: &str| name.strip_prefix(&fixed).is_some_and(|rest| rest.starts_with('/'));
        matches!(self.files.get(&fixed), Some(Entry::File(_)))
            || self.files.entries().any(|(name, _)| is_below(name.as_str()))
    }
}
