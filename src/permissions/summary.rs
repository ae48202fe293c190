//! What a skill asks for, in plain words.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use super::grant::{EVAL, EXEC, Scope, kind_name};
use super::risk::{self, Risk};
use super::{FILE, read};
use crate::proof::snapshot::Snapshot;
use crate::proof::subject::Skill;
use crate::scan::access::AccessKind;
use crate::skill::front_matter::FrontMatter;
use crate::skill::text::decode;

/// One thing that a skill asks for.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub risk: Risk,
    /// A kind of access, `tool`, `setting` or `install`.
    pub kind: &'static str,
    pub value: String,
    /// A sentence. It holds a stranger's text.
    pub text: String,
    /// `PERMISSIONS.md`, or the key in SKILL.md's front matter.
    pub source: &'static str,
    #[serde(skip)]
    scope: Option<Scope>,
}

/// All that PERMISSIONS.md and the front matter of SKILL.md ask for, riskiest first.
pub fn summary(skill: &Skill) -> Vec<Item> {
    let reading = read(&skill.files);
    let grants = reading.declaration().into_iter().flat_map(|declaration| &declaration.grants);
    let mut items: Vec<_> = grants.map(|grant| Item::of_scope(grant.scope.clone(), FILE)).collect();
    let front = front_matter(&skill.files);
    items.extend(required(&front).map(|scope| Item::of_scope(scope, "requires")));
    items.extend(front.allowed_tools.iter().map(|tool| Item::of_tool(tool)));
    items.extend(front.metadata.requires.config.iter().map(|setting| {
        Item::new(Risk::Low, "setting", setting, format!("Needs the OpenClaw setting {setting}"), "requires")
    }));
    items.extend(front.metadata.install.iter().map(|installer| {
        let (kind, source) = (&installer.kind, installer.source.as_deref().unwrap_or("a program"));
        let (risk, text) = match (kind.as_str(), &installer.sha256) {
            ("download", None) => (Risk::High, format!("Offers to download {source} (with no checksum)")),
            ("download", Some(_)) => (Risk::Medium, format!("Offers to download {source}")),
            _ => (Risk::Medium, format!("Offers to install {source} with {kind}")),
        };
        Item::new(risk, "install", &format!("{kind} {source}"), text, "install")
    }));
    let mut said = HashSet::new();
    items.retain(|item| said.insert(item.text.clone()));
    items.sort_by_key(|item| Reverse(item.risk));
    items
}

pub(super) fn front_matter(files: &Snapshot) -> FrontMatter {
    files.content("SKILL.md").map(|content| FrontMatter::parse(&decode(content))).unwrap_or_default()
}

/// The variables and programs that OpenClaw's `requires` names.
pub(super) fn required(front: &FrontMatter) -> impl Iterator<Item = Scope> {
    let requires = &front.metadata.requires;
    let variables = requires.env.iter().chain(&front.metadata.primary_env).cloned().map(Scope::Variable);
    let programs = requires.bins.iter().chain(&requires.any_bins);
    variables.chain(programs.filter_map(|name| Scope::new(AccessKind::Shell, name).ok()))
}

/// What a scope lets a skill do, to follow "Can".
pub(super) fn deed(scope: &Scope) -> String {
    match scope {
        Scope::Read(path) if path.is_whole_folder() => format!("read everything in {path}"),
        Scope::Read(path) => format!("read {path}"),
        Scope::Write(path) if path.is_whole_folder() => format!("create, change or delete anything in {path}"),
        Scope::Write(path) => format!("create, change or delete {path}"),
        Scope::Url(_) | Scope::Host { .. } => format!("connect to {scope}"),
        Scope::Variable(name) if name.contains('*') => format!("read the variables that match {name}"),
        Scope::Variable(name) => format!("read the variable {name}"),
        Scope::Program(name) => format!("run {name}"),
        Scope::Dangerous(name) if name == EVAL => "run text as code (eval)".into(),
        Scope::Dangerous(name) if name == EXEC => "start other processes (exec)".into(),
        Scope::Dangerous(name) => format!("use the unsafe module {name}"),
    }
}

impl Item {
    /// Whether this gives all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (&self.scope, &other.scope) {
            (Some(own), Some(other)) => own.covers(other),
            // A tool with no limit in brackets covers the same tool with any.
            _ if self.kind == "tool" && other.kind == "tool" => {
                self.value == other.value || other.value.split('(').next() == Some(&self.value)
            }
            _ => (self.kind, &self.value) == (other.kind, &other.value),
        }
    }

    fn new(risk: Risk, kind: &'static str, value: &str, text: String, source: &'static str) -> Self {
        Self { risk, kind, value: value.to_owned(), text, source, scope: None }
    }

    fn of_scope(scope: Scope, source: &'static str) -> Self {
        let (risk, reason) = risk::assess(&scope);
        let text = format!("Can {}{}", deed(&scope), reason.map(|reason| format!(" ({reason})")).unwrap_or_default());
        Self { risk, kind: kind_name(scope.kind()), value: scope.to_string(), text, source, scope: Some(scope) }
    }

    fn of_tool(tool: &str) -> Self {
        let (name, limit) = tool.strip_suffix(')').and_then(|tool| tool.split_once('(')).unwrap_or((tool, ""));
        let limit = Some(limit.trim()).filter(|limit| !limit.trim_matches(['*', ':']).is_empty());
        let (risk, deed) = match (name.trim().to_ascii_lowercase().replace('_', "").as_str(), limit) {
            ("*", _) => (Risk::High, "use every tool"),
            ("bash" | "shell" | "exec" | "process", None) => (Risk::High, "run any command"),
            ("bash" | "shell" | "exec", Some(limit)) => {
                let program = limit.split([' ', ':']).next().unwrap_or(limit);
                (risk::assess(&Scope::Program(program.into())).0, "run some commands")
            }
            ("write" | "edit" | "multiedit" | "notebookedit" | "applypatch", _) => (Risk::Medium, "change files"),
            ("read" | "grep" | "glob" | "ls", _) => (Risk::Low, "read files"),
            ("webfetch" | "websearch" | "browser", _) => (Risk::Medium, "use the web"),
            ("task" | "agent", _) => (Risk::Medium, "start other agents"),
            _ => (Risk::Low, "use a tool"),
        };
        Self::new(risk, "tool", tool, format!("Asks to {deed} without approval: {tool}"), "allowed-tools")
    }
}
