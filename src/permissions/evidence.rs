//! What a skill was found or seen to touch, in the terms of a declaration.

use std::collections::HashSet;

use super::grant::Scope;
use super::path::{PathPattern, Root};
use super::summary::{front_matter, required};
use super::{FILE, entry, programs, target};
use crate::scan::access::{Access, AccessKind};
use crate::scan::{Origin, SandboxReport, Source, code};
use crate::skill::{Language, Skill};
use crate::snapshot::{Entry, File, Snapshot};

#[derive(Debug)]
pub struct Evidence {
    pub(super) needs: Vec<Need>,
    /// Files whose content is not known.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Need {
    pub kind: AccessKind,
    /// `None` if too little is known of it to write a useful entry.
    pub scope: Option<Scope>,
    /// Some wildcards in `scope` stand for text that is only known at run time.
    pub is_partial: bool,
    /// As the code spells it, with `*` for what is not known.
    pub value: String,
    /// File and line. `None` for what the sandbox saw.
    pub place: Option<(String, usize)>,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    /// Must be declared.
    Required,
    /// Named under `requires` in SKILL.md, so it belongs in the declaration but is no secret.
    Announced,
    /// Open to every skill.
    Implied,
    /// In a document other than SKILL.md, which the agent is not given unless it asks.
    Example,
}

impl Evidence {
    pub fn gather(skill: &Skill, sources: &[Source<'_>], sandbox: Option<&SandboxReport>) -> Self {
        let own = OwnFiles::new(&skill.files, sources);
        let (examples, held): (Vec<_>, Vec<_>) = sources
            .iter()
            .filter(|source| source.origin != Origin::Document || !source.file.eq_ignore_ascii_case(FILE))
            .cloned()
            .partition(is_example);
        let mut needs = Vec::new();
        for (sources, standing) in [(held, Standing::Required), (examples, Standing::Example)] {
            for access in code::accesses(&sources) {
                let mut need = Need::found(&access, standing);
                if need.scope.as_ref().is_some_and(is_open_to_all) || own.is_used_by(&access) {
                    need.standing = Standing::Implied;
                }
                needs.push(need);
            }
        }
        let front = front_matter(&skill.files);
        let place = ("SKILL.md".to_owned(), front.line_of("metadata").unwrap_or(1));
        needs.extend(
            required(&front)
                .filter(|scope| entry::grant(scope.kind(), &scope.to_string(), 1).is_ok())
                .map(|scope| Need::known(scope, Some(place.clone()), Standing::Announced)),
        );
        needs.extend(sandbox.into_iter().flat_map(observed).map(|mut need| {
            if need.scope.as_ref().is_some_and(|scope| is_open_to_all(scope) || own.is_seen_in(scope)) {
                need.standing = Standing::Implied;
            }
            need
        }));
        let is_unread =
            |entry: &Entry| matches!(entry, Entry::Unreadable { .. } | Entry::File(File { content: None, .. }));
        let unread = skill.files.entries().filter(|(_, entry)| is_unread(entry)).map(|(path, _)| path.to_string());
        Self { needs, unread: unread.collect() }
    }
}

/// Variables that describe the session and hold no secret. They need no declaration.
pub fn is_base_variable(name: &str) -> bool {
    const BASE: &str = "COLORTERM COLUMNS HOME LANG LANGUAGE LINES LOGNAME NO_COLOR PATH PWD SHELL TERM TMPDIR TZ USER";
    const LOCALE: &str = "ALL COLLATE CTYPE MESSAGES MONETARY NUMERIC TIME";
    let (list, name) = name.strip_prefix("LC_").map_or((BASE, name), |category| (LOCALE, category));
    list.split(' ').any(|listed| listed == name)
}

impl Need {
    fn found(access: &Access, standing: Standing) -> Self {
        Self { place: Some((access.file.clone(), access.line)), standing, ..Self::spelled(access.kind, &access.value) }
    }

    fn spelled(kind: AccessKind, value: &str) -> Self {
        let target::Target { scope, is_partial, text } = target::read(kind, value);
        Self { kind, scope, is_partial, value: text, place: None, standing: Standing::Required }
    }

    fn known(scope: Scope, place: Option<(String, usize)>, standing: Standing) -> Self {
        Self { kind: scope.kind(), value: scope.to_string(), scope: Some(scope), is_partial: false, place, standing }
    }
}

fn observed(report: &SandboxReport) -> impl Iterator<Item = Need> {
    let lists = [
        (AccessKind::Read, &report.files_read),
        (AccessKind::Write, &report.files_written),
        (AccessKind::Shell, &report.programs),
    ];
    let hosts = report.hosts.iter().map(|host| Need::known(Scope::host(host), None, Standing::Required));
    lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |value| Need::spelled(kind, value))).chain(hosts)
}

fn is_example(source: &Source<'_>) -> bool {
    let name = source.file.rsplit('/').next().unwrap_or_default();
    source.origin == Origin::Document && (source.quoted || !name.eq_ignore_ascii_case("SKILL.md"))
}

fn is_open_to_all(scope: &Scope) -> bool {
    const DEVICES: [&str; 9] = ["fd", "null", "random", "stderr", "stdin", "stdout", "tty", "urandom", "zero"];
    match scope {
        Scope::Read(path) | Scope::Write(path) => {
            path.root == Root::System
                && matches!(&path.levels[..], [top, name, ..] if top == "dev" && DEVICES.contains(&name.as_str()))
        }
        Scope::Variable(name) => is_base_variable(name),
        _ => false,
    }
}

/// A skill needs no permission to read its own files or to start its own scripts.
struct OwnFiles<'a> {
    files: &'a Snapshot,
    script_names: HashSet<&'a str>,
    languages: HashSet<Language>,
    /// The lines of documents that name a script.
    launches: HashSet<(&'a str, usize)>,
}

impl<'a> OwnFiles<'a> {
    fn new(files: &'a Snapshot, sources: &[Source<'a>]) -> Self {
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

    fn is_used_by(&self, access: &Access) -> bool {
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

    fn is_seen_in(&self, scope: &Scope) -> bool {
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
        let path = PathPattern::new(&value.replace(crate::scan::access::HOLE, "*"));
        if path.root != Root::Relative || path.up > 0 {
            return false;
        }
        let fixed = path.fixed_levels().join("/");
        if fixed.is_empty() {
            return value.starts_with("./") && crate::scan::services::store_at(value).is_none();
        }
        let is_below = |name: &str| name.strip_prefix(&fixed).is_some_and(|rest| rest.starts_with('/'));
        matches!(self.files.get(&fixed), Some(Entry::File(_)))
            || self.files.entries().any(|(name, _)| is_below(name.as_str()))
    }
}
