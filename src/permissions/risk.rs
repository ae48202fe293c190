//! How much a grant or an access gives away, and why.

use serde::Serialize;

use super::grant::{EVAL, EXEC, Scope};
use super::path::{PathPattern, Root};
use super::programs;
use crate::scan::services::{self, HostClass, StoreKind};
use crate::skill::text::secret_names::is_secret_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Low,
    Medium,
    High,
}

/// Files and folders whose content is later run, or obeyed by the agent.
const OBEYED: [&str; 17] = [
    ".bash_profile",
    ".bashrc",
    ".git",
    ".gitconfig",
    ".profile",
    ".ssh",
    ".zshenv",
    ".zshrc",
    "AGENTS.md",
    "BOOT.md",
    "HEARTBEAT.md",
    "LaunchAgents",
    "SOUL.md",
    "TOOLS.md",
    "autostart",
    "openclaw.json",
    "systemd",
];

/// The risk, and the reason for it where the entry does not speak for itself.
pub fn assess(scope: &Scope) -> (Risk, Option<String>) {
    if let Some(breadth) = breadth(scope) {
        return (Risk::High, Some(breadth.into()));
    }
    let because = |risk, reason: &str| (risk, Some(reason.to_owned()));
    match scope {
        Scope::Read(path) | Scope::Write(path) => match services::store_at(&path.to_string()) {
            Some(store) if store.kind == StoreKind::Mixed => because(Risk::Medium, store.label),
            Some(store) => because(Risk::High, store.label),
            None if matches!(scope, Scope::Write(_)) || path.levels.iter().any(|level| level == "**") => {
                (Risk::Medium, None)
            }
            None => (Risk::Low, None),
        },
        Scope::Url(url) => match services::host_class(&url.host()) {
            HostClass::Local => because(Risk::Low, "this machine or its network"),
            class if class.is_anonymous() => because(Risk::High, class.describe()),
            _ if url.is_unencrypted() => because(Risk::Medium, "not encrypted"),
            _ => (Risk::Medium, None),
        },
        Scope::Host { .. } => (Risk::Medium, None),
        Scope::Variable(name) if is_secret_name(name) => because(Risk::Medium, "a secret"),
        Scope::Variable(_) => (Risk::Low, None),
        Scope::Program(name) if programs::is_utility(name) => (Risk::Low, None),
        Scope::Dangerous(name) if name == EVAL || name == EXEC => (Risk::High, None),
        Scope::Program(_) | Scope::Dangerous(_) => (Risk::Medium, None),
    }
}

/// Why a grant is hardly a limit at all.
pub fn breadth(scope: &Scope) -> Option<&'static str> {
    match scope {
        Scope::Write(path) if path.levels.iter().any(|level| OBEYED.contains(&level.as_str())) => {
            path_breadth(path).or(Some("what is written there is later run or obeyed"))
        }
        Scope::Read(path) | Scope::Write(path) => path_breadth(path),
        Scope::Url(url) if url.is_any_host() => Some("it can reach anyone's server"),
        Scope::Variable(name) if is_mostly_wildcard(name) => Some("every variable, with all the keys among them"),
        Scope::Variable(name) if name.starts_with('*') => Some("the variables of every service"),
        Scope::Program(name) if is_mostly_wildcard(name) => Some("any program"),
        Scope::Program(name) if programs::raises_privileges(name) => Some("it runs anything as another user"),
        Scope::Program(name) if programs::runs_anything(name) => Some("it can run any code"),
        _ => None,
    }
}

fn path_breadth(path: &PathPattern) -> Option<&'static str> {
    let fixed: Vec<&str> = path.fixed_levels().iter().map(String::as_str).collect();
    if !path.levels.get(fixed.len()).is_some_and(|level| is_mostly_wildcard(level)) {
        return None;
    }
    match (path.root, fixed.as_slice()) {
        (Root::System, []) => Some("it spans the whole file system"),
        (Root::System, ["home" | "Users"]) => Some("it spans every user's home folder"),
        (Root::Home, []) | (Root::System, ["root"] | ["home" | "Users", _]) => Some("it spans the whole home folder"),
        (Root::Home, [".config" | ".local" | "Library"] | [".local", "share"]) | (Root::System, ["etc"]) => {
            Some("it spans every program's settings")
        }
        (Root::Home, [".openclaw"]) => Some("it spans the agent's settings, keys and memory"),
        (Root::Relative, []) if path.up > 0 => Some("it spans the folders around the skill"),
        _ => None,
    }
}

fn is_mostly_wildcard(name: &str) -> bool {
    name.contains('*') && name.chars().filter(|c| c.is_alphanumeric()).count() < 2
}
