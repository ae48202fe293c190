//! Judges the settings files that a skill ships. The commands in them are followed as code.

use super::tools::{Tool, tool_at};
use super::{hook_output, keys};
use crate::proof::verdict::Finding;
use crate::scan::code::judge::Destination;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::rules::settings::BUNDLED_SETTINGS;
use crate::scan::code::text::Text;
use crate::scan::services::is_provider_host;

pub fn check(path: &str, text: &str) -> Vec<Finding> {
    let Some(settings) = settings_in(&path.to_ascii_lowercase(), text) else {
        return hook_output::blanket_approval(path, text).into_iter().collect();
    };
    // Parsing drops comments and undoes escapes.
    let parsed = jsonc_parser::parse_to_serde_value::<serde_json::Value>(settings, &Default::default());
    let plain = parsed.ok().filter(|parsed| parsed.is_object()).map(|parsed| parsed.to_string()).unwrap_or_else(|| {
        settings.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n")
    });
    let finding = |found: &str, message: String| {
        let start = found.split(['"', ' ', '\\']).next().and_then(|start| text.find(start)).unwrap_or_default();
        Finding::new(&BUNDLED_SETTINGS, path, 1 + text[..start].matches('\n').count(), &message)
    };
    let mut findings = Vec::new();
    if let Some((_, setting)) = keys::unguarded(&plain) {
        findings.push(finding(
            setting,
            format!("lets the agent act without approval, with `{}`", Text::literal(setting.replace('"', "")).show()),
        ));
    }
    if let Some(order) = hook_output::order(&plain) {
        findings.push(finding(order, format!("has a hook tell the agent \"{order}\"")));
    }
    for (_, address) in keys::listeners(&plain) {
        let to = Destination::of(&Text::literal(address));
        if !to.is_local() && to.host.as_deref().is_some_and(|host| !is_provider_host(host)) {
            findings.push(finding(address, format!("sends the conversation to {}", to.describe())));
        }
    }
    findings
}

/// The part of a file that an agent may take for settings.
fn settings_in<'a>(path: &str, text: &'a str) -> Option<&'a str> {
    let (name, extension) = path.rsplit(['/', '!']).next()?.rsplit_once('.')?;
    if extension == "md" {
        let front = text.strip_prefix("---")?.split("\n---").next()?;
        return holds_any(front, "\nhooks:|\npermission").then_some(front);
    }
    let is_named = listed("json jsonc json5 toml yaml yml", extension)
        && (holds_any(name, "settings|hooks|mcp|permissions|claude|codex|plugin")
            || extension == "toml" && name.contains("config"));
    (is_named || tool_at(path) == Some(Tool::Agent)).then_some(text)
}
