//! Every value of an agent's tool, sandbox and MCP settings, by its path in the config.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use url::Url;

use super::install::Install;
use super::read::read_text;
use crate::host::dotenv;
use crate::host::layout::Setting;

/// Each section's name in a manifest, and its path in the config.
pub(super) const SECTIONS: [(&str, &str); 5] = [
    ("agent_sandbox", "agents.entries.<id>.sandbox"),
    ("agent_tools", "agents.entries.<id>.tools"),
    ("mcp", "mcp"),
    ("sandbox", "agents.defaults.sandbox"),
    ("tools", "tools"),
];
pub(super) const REDACTED: &str = "<secret>";
/// A secret can look like any word, so text is shown only under these names, which OpenClaw defines.
const PUBLIC_NAMES: [&str; 26] = [
    "allow",
    "alsoAllow",
    "ask",
    "backend",
    "binds",
    "capDrop",
    "command",
    "cwd",
    "deny",
    "enabled",
    "exclude",
    "executor",
    "host",
    "image",
    "include",
    "mode",
    "network",
    "profile",
    "safeBins",
    "scope",
    "security",
    "transport",
    "url",
    "visibility",
    "workdir",
    "workspaceAccess",
];
/// Below these the names are the user's own.
const FREE_FORM: [&str; 2] = ["env", "headers"];

/// The values in `sections`, each judged beside its like in `scrubbed`. A list is one value.
pub fn setting_values(agent_id: &str, sections: &Value, scrubbed: &Value) -> Vec<Setting> {
    let mut found = Vec::new();
    for (name, path) in SECTIONS.iter().filter(|(name, _)| !sections[name].is_null()) {
        let place = Place { path: path.replace("<id>", agent_id), name, is_free_form: false };
        collect(place, &sections[name], &scrubbed[name], &mut found);
    }
    found
}

impl Install {
    /// What the config and OpenClaw's own `.env` files give the variables that `sections` name.
    /// The process's variables are left out, as they differ between a shell and a service.
    pub(super) fn variable_values(&self, sections: &Value) -> Vec<Setting> {
        let mut named = BTreeSet::new();
        collect_words(sections, &mut named);
        let mut found = Vec::new();
        let mut add = |path, value| found.push(Setting { path, value, is_public: false, escapes_manifest: true });
        let env = &self.config.written["env"];
        for (path, block) in [("env", env), ("env.vars", &env["vars"])] {
            let defined = named.iter().filter(|name| block[name].is_string());
            defined.for_each(|name| add(format!("{path}.{name}"), block[name].clone()));
        }
        for file in &self.variable_files {
            let (text, file_name) = (read_text(file).unwrap_or_default(), file.file_name().unwrap_or_default());
            // Within one file the last assignment wins.
            let defined: BTreeMap<_, _> = dotenv::assignments(&text).flatten().collect();
            for (name, value) in defined.into_iter().filter(|(name, _)| named.contains(name)) {
                add(format!("{name} in {}", file_name.display()), value.into());
            }
        }
        found
    }
}

struct Place<'a> {
    path: String,
    name: &'a str,
    is_free_form: bool,
}

fn collect(place: Place<'_>, value: &Value, scrubbed: &Value, found: &mut Vec<Setting>) {
    let Some(members) = value.as_object().filter(|members| !members.is_empty()) else {
        let is_public = !place.is_free_form && is_public(place.name, value, scrubbed);
        found.push(Setting { path: place.path, value: value.clone(), is_public, escapes_manifest: may_hide(scrubbed) });
        return;
    };
    for (name, member) in members {
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        // Quoted, so that two settings never share a path.
        let step = if is_plain { format!(".{name}") } else { format!("[{}]", Value::from(name.as_str())) };
        let is_free_form = place.is_free_form || FREE_FORM.contains(&name.as_str());
        collect(Place { path: format!("{}{step}", place.path), name, is_free_form }, member, &scrubbed[name], found);
    }
}

fn is_public(name: &str, value: &Value, scrubbed: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        // A longer number may be an account's, and JSON readers round the longest.
        Value::Number(number) => {
            value == scrubbed && number.as_i64().is_some_and(|number| i32::try_from(number).is_ok())
        }
        Value::String(text) => {
            let is_word = || text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:~*".contains(c));
            // Some servers take their credential as part of the path.
            let is_origin = || Url::parse(text).is_ok_and(|url| url.path() == "/");
            let is_scrubbed = scrubbed.as_str().is_none_or(|scrubbed| scrubbed.contains(REDACTED));
            let is_address = name == "url" || text.contains("://");
            PUBLIC_NAMES.contains(&name) && is_word() && !is_scrubbed && (!is_address || is_origin())
        }
        Value::Array(items) => {
            PUBLIC_NAMES.contains(&name)
                && items.iter().enumerate().all(|(index, item)| is_public(name, item, &scrubbed[index]))
        }
        Value::Object(members) => members.is_empty(),
    }
}

/// A URL counts even if it is bare now: its credentials and query values are dropped without a trace.
fn may_hide(scrubbed: &Value) -> bool {
    match scrubbed {
        Value::String(text) => text.contains(REDACTED) || text.contains("://"),
        Value::Array(items) => items.iter().any(may_hide),
        Value::Object(members) => members.values().any(may_hide),
        _ => false,
    }
}

/// Finds a variable however it is named: `${NAME}`, `$NAME` in a command, or the `id` of a secret's reference.
fn collect_words<'a>(value: &'a Value, words: &mut BTreeSet<&'a str>) {
    match value {
        Value::String(text) => words.extend(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')),
        Value::Array(items) => items.iter().for_each(|item| collect_words(item, words)),
        Value::Object(members) => members.values().for_each(|member| collect_words(member, words)),
        _ => {}
    }
}
