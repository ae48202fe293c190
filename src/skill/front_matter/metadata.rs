//! OpenClaw's block in the `metadata` field.

use serde_json::{Map, Value};

use super::json5;

/// The names under which OpenClaw reads the block.
const LOADED_NAMES: [&str; 2] = ["openclaw", "clawdbot"];
/// Earlier names, which published skills still use.
const RETIRED_NAMES: [&str; 2] = ["clawdis", "moltbot"];

/// What a skill needs from the machine, and how to get it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The skill's key in `skills.entries`. Unlike the rest, set only if OpenClaw would read it.
    pub skill_key: Option<String>,
    pub primary_env: Option<String>,
    pub always: bool,
    pub os: Vec<String>,
    pub requires: Requires,
    pub install: Vec<Installer>,
}

/// The conditions under which OpenClaw offers the skill.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requires {
    pub bins: Vec<String>,
    pub any_bins: Vec<String>,
    pub env: Vec<String>,
    pub config: Vec<String>,
}

/// One way to install a program that the skill needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Installer {
    /// In lower case. OpenClaw runs `brew`, `node`, `go`, `uv` and `download`.
    pub kind: String,
    /// The formula, package, module or URL.
    pub source: Option<String>,
    pub sha256: Option<String>,
    pub bins: Vec<String>,
}

impl Metadata {
    /// `as_text` is the `metadata` field as OpenClaw hands it to its JSON5 parser.
    pub(super) fn read(fields: &Map<String, Value>, as_text: Option<&str>) -> Self {
        let loaded = as_text.and_then(|text| json5::parse(text).ok()).unwrap_or_default();
        let loaded_block = block(&loaded, &LOADED_NAMES);
        let written = fields.get("metadata").filter(|value| value.is_object()).unwrap_or(&loaded);
        let block = loaded_block
            .or_else(|| block(written, &LOADED_NAMES))
            .or_else(|| block(written, &RETIRED_NAMES))
            .unwrap_or(written);
        let get = |key: &str| block.get(key).or_else(|| fields.get(key));
        let required = |key: &str| string_list(get("requires").and_then(|requires| requires.get(key)));
        let installers = get("install").and_then(Value::as_array).into_iter().flatten();
        Self {
            skill_key: loaded_block.and_then(|block| string(block.get("skillKey"))),
            primary_env: string(get("primaryEnv")),
            always: get("always") == Some(&Value::Bool(true)),
            os: string_list(get("os")),
            requires: Requires {
                bins: required("bins"),
                any_bins: required("anyBins"),
                env: required("env"),
                config: required("config"),
            },
            install: installers.filter(|spec| spec.is_object()).map(Installer::read).collect(),
        }
    }
}

impl Installer {
    fn read(spec: &Value) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|key| string(spec.get(key)));
        let kind = first(&["kind", "type"]).unwrap_or_default().trim().to_lowercase();
        // A decoy in another kind's field must not hide what this kind would fetch.
        let own_field = match kind.as_str() {
            "brew" => first(&["formula", "cask"]),
            "node" | "uv" => first(&["package"]),
            "go" => first(&["module"]),
            _ => None,
        };
        Self {
            source: own_field.or_else(|| first(&["url", "package", "formula", "module"])),
            sha256: first(&["sha256"]),
            bins: string_list(spec.get("bins")),
            kind,
        }
    }
}

/// The strings of a list, or the parts of one string with commas.
pub(super) fn string_list(value: Option<&Value>) -> Vec<String> {
    let items: Vec<&str> = match value {
        Some(Value::String(text)) => text.split(',').collect(),
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    };
    items.into_iter().map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn block<'a>(metadata: &'a Value, names: &[&str]) -> Option<&'a Value> {
    names.iter().filter_map(|name| metadata.get(name)).find(|block| block.is_object() || block.is_array())
}

fn string(value: Option<&Value>) -> Option<String> {
    value?.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}
