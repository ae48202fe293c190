//! A skill needs no permission to read its own files or to start its own scripts.

use std::collections::HashSet;

use super::grant::Scope;
use super::path::{PathPattern, Root};
use super::programs;
use crate::scan::access::{Access, AccessKind, HOLE};
use crate::scan::{Origin, Source, services};
use crate::skill::Language;
use crate::snapshot::{Entry, Snapshot};

pub struct OwnFiles<'a> {
    files: &'a Snapshot,
    script_names: HashSet<&'a str>,
    languages: HashSet<Language>,
    /// The lines of documents that name a script.
    launches: HashSet<(&'a str, usize)>,
}

impl<'a> OwnFiles<'a> {
    pub fn new(files: &'a Snapshot, sources: &[Source<'a>]) -> Self {
        let scripts = sources.iter().filter(|source| source.origin == Origin::Script);
        // A name with no extension could be chosen to pass for a system program's.
        let script_names: HashSet<_> =
            scripts.filter_map(|source| source.file.rsplit('/').next()).filter(|name| name.contains('.')).collect();
        let mut launches = HashSet::new();
        for source in sources.iter().filter(|source| source.origin == Origin::Document) {
            for (line, text) in (source.first_line..).zip(source.text.lines()) {
                if text.split([' ', '/', '"', '\'', ')']).any(|word| script_names.contains(word)) {
                    launches.insert((source.file, line));
                }
            }
        }
        Self { files, script_names, languages: sources.iter().map(|source| source.language).collect(), launches }
    }

    pub fn is_used_by(&self, access: &Access) -> bool {
        match access.kind {
            AccessKind::Read => self.holds(&access.value),
            AccessKind::Shell => {
                let name = access.value.rsplit('/').next().unwrap_or_default();
                self.script_names.contains(name)
                    || (programs::language(name).is_some() && self.launches.contains(&(&access.file, access.line)))
            }
            _ => false,
        }
    }

    pub fn is_seen_in(&self, scope: &Scope) -> bool {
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
