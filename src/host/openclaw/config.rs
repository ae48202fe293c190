//! `openclaw.json`, with its includes merged and its variables filled in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::environment::{Environment, normalize};
use super::error::Error;
use super::read::read_text;
use crate::skill::front_matter::json5;

pub const INCLUDE_KEY: &str = "$include";
const MAX_INCLUDE_DEPTH: usize = 10;
/// Files that include each other several times would otherwise multiply without bound.
const MAX_INCLUDED_BYTES: usize = 16 << 20;
const MAX_INCLUDES: usize = 1000;

/// OpenClaw's settings. It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Config {
    /// The main file, which need not exist.
    pub path: PathBuf,
    /// The files that it includes, directly or not.
    pub includes: Vec<PathBuf>,
    /// The settings with each `${VARIABLE}` still as written.
    pub written: Value,
    /// The settings as OpenClaw uses them.
    pub value: Value,
}

impl Config {
    /// Reads the config, and adds the variables of its `env` block to `environment`.
    pub fn load(path: &Path, environment: &mut Environment) -> Result<Self, Error> {
        Self::load_with(path, &BTreeMap::new(), environment)
    }

    /// As [`Config::load`], with `drafts` in place of the files of the same paths.
    pub fn load_with(
        path: &Path,
        drafts: &BTreeMap<PathBuf, String>,
        environment: &mut Environment,
    ) -> Result<Self, Error> {
        let extra_roots = environment.get("OPENCLAW_INCLUDE_ROOTS").unwrap_or_default().split(':');
        let extra_roots = extra_roots.filter(|root| !root.trim().is_empty()).map(|root| environment.resolve(root));
        let mut includer = Includer {
            roots: path.parent().map(Path::to_owned).into_iter().chain(extra_roots).collect(),
            drafts,
            chain: Vec::new(),
            files: Vec::new(),
            bytes: 0,
        };
        let text = if path.exists() || drafts.contains_key(path) { includer.read(path)? } else { "{}".to_owned() };
        let written = includer.document(path, &text)?;
        if !written.is_object() {
            return Err(invalid(path, "it must hold one object, such as `{}`"));
        }

        for block in [&written["env"]["vars"], &written["env"]] {
            for (name, value) in block.as_object().into_iter().flatten() {
                if let Some(value) = value.as_str().filter(|value| !value.contains("${")) {
                    environment.set_default(name, value);
                }
            }
        }
        let mut value = written.clone();
        expand_all(&mut value, environment);
        Ok(Self { path: path.to_owned(), includes: includer.files, written, value })
    }

    /// The setting at a dotted path, or null.
    pub fn get(&self, path: &str) -> &Value {
        at(&self.value, path)
    }
}

/// The member at a dotted path, or null.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| &value[key])
}

/// The file that an `$include` in `from` names.
pub fn include_path(from: &Path, target: &str) -> PathBuf {
    normalize(&from.with_file_name("").join(target))
}

/// The non-blank strings of a list, trimmed.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(text)
}

/// A non-blank string, trimmed.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// The name in a `${NAME}` at the start of `text`.
pub fn variable_at(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("${")?;
    let end = rest.find(|c: char| !matches!(c, 'A'..='Z' | '0'..='9' | '_'))?;
    let is_name = end > 0 && !rest.starts_with(|c: char| c.is_ascii_digit());
    (is_name && rest[end..].starts_with('}')).then(|| &rest[..end])
}

struct Includer<'a> {
    drafts: &'a BTreeMap<PathBuf, String>,
    roots: Vec<PathBuf>,
    chain: Vec<PathBuf>,
    files: Vec<PathBuf>,
    bytes: usize,
}

impl Includer<'_> {
    fn read(&self, file: &Path) -> Result<String, Error> {
        self.drafts.get(file).map_or_else(|| read_text(file), |text| Ok(text.trim_start_matches('\u{feff}').to_owned()))
    }

    fn document(&mut self, file: &Path, text: &str) -> Result<Value, Error> {
        let mut value = json5::parse(text).map_err(|error| invalid(file, format!("not valid JSON5: {error}")))?;
        self.chain.push(file.to_owned());
        self.resolve(&mut value, file)?;
        self.chain.pop();
        Ok(value)
    }

    fn resolve(&mut self, value: &mut Value, file: &Path) -> Result<(), Error> {
        let object = match value {
            Value::Array(items) => return items.iter_mut().try_for_each(|item| self.resolve(item, file)),
            Value::Object(object) => object,
            _ => return Ok(()),
        };
        let targets = object.shift_remove(INCLUDE_KEY);
        object.values_mut().try_for_each(|child| self.resolve(child, file))?;
        let mut merged = match targets {
            None => return Ok(()),
            Some(Value::Array(targets)) => targets.iter().try_fold(Map::new().into(), |mut merged, target| {
                merge(&mut merged, self.include(target, file)?);
                Ok::<_, Error>(merged)
            })?,
            Some(target) => self.include(&target, file)?,
        };
        if !object.is_empty() {
            if !merged.is_object() {
                return Err(invalid(file, "an `$include` with other keys beside it must name an object"));
            }
            merge(&mut merged, value.take());
        }
        *value = merged;
        Ok(())
    }

    fn include(&mut self, target: &Value, from: &Path) -> Result<Value, Error> {
        let target = target.as_str().ok_or_else(|| invalid(from, "`$include` takes a path or a list of paths"))?;
        let refuse = |why: &str| Err(invalid(from, format!("cannot include {target}: {why}")));
        let file = include_path(from, target);
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let inside = self.roots.iter().any(|root| file.starts_with(root))
            && (!file.exists() || self.roots.iter().any(|root| real(&file).starts_with(real(root))));
        if !inside {
            return refuse("it is outside the config's folder and OPENCLAW_INCLUDE_ROOTS");
        }
        if self.chain.contains(&file) {
            return refuse("the files include each other in a circle");
        }
        if self.chain.len() > MAX_INCLUDE_DEPTH {
            return refuse("includes may nest 10 deep");
        }
        let text = self.read(&file)?;
        self.bytes += text.len();
        if self.bytes > MAX_INCLUDED_BYTES || self.files.len() >= MAX_INCLUDES {
            return refuse("the includes come to more than 1,000 files or 16 MiB");
        }
        self.files.push(file.clone());
        self.document(&file, &text)
    }
}

/// Objects merge, lists join, and otherwise the later value wins.
fn merge(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => {
            for (key, value) in later {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(later)) => base.extend(later),
        (base, later) => *base = later,
    }
}

fn expand_all(value: &mut Value, environment: &Environment) {
    match value {
        Value::String(text) if text.contains("${") => *text = expand(text, environment),
        Value::Array(items) => items.iter_mut().for_each(|item| expand_all(item, environment)),
        Value::Object(object) => object.values_mut().for_each(|item| expand_all(item, environment)),
        _ => {}
    }
}

/// Fills in `${NAME}`. An unset one stays as it is, and `$${NAME}` gives `${NAME}`.
fn expand(mut text: &str, environment: &Environment) -> String {
    let mut expanded = String::new();
    while let Some(start) = text.find('$') {
        expanded.push_str(&text[..start]);
        let rest = &text[start..];
        let (replacement, length) = match (variable_at(&rest[1..]), variable_at(rest)) {
            (Some(name), _) => (&rest[1..name.len() + 4], name.len() + 4),
            (_, Some(name)) => (environment.get(name).unwrap_or(&rest[..name.len() + 3]), name.len() + 3),
            _ => ("$", 1),
        };
        expanded.push_str(replacement);
        text = &rest[length..];
    }
    expanded + text
}

fn invalid(path: &Path, reason: impl Into<String>) -> Error {
    Error::InvalidConfig { path: path.to_owned(), reason: reason.into() }
}
