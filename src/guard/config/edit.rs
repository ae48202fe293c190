//! Changes OpenClaw's config as text, so that comments, layout and `$include`s survive.
//!
//! A setting is changed in the file that holds it, and a new one goes beside its neighbours.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::host::openclaw::config::{INCLUDE_KEY, at, include_path, strings};
use crate::skill::front_matter::json5;

/// The text of each file of a config.
pub type Texts = BTreeMap<PathBuf, String>;

/// One change, at a dotted path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase", deny_unknown_fields)]
pub enum Edit {
    Set {
        path: String,
        value: Value,
    },
    Remove {
        path: String,
    },
    /// Adds a string to a list.
    Push {
        path: String,
        item: String,
    },
    /// Takes a string out of a list.
    Pull {
        path: String,
        item: String,
    },
}

impl Edit {
    pub fn set(path: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::Set { path: path.into(), value: value.into() }
    }

    pub fn remove(path: impl Into<String>) -> Self {
        Self::Remove { path: path.into() }
    }

    pub fn push(path: impl Into<String>, item: impl Into<String>) -> Self {
        Self::Push { path: path.into(), item: item.into() }
    }

    pub fn pull(path: impl Into<String>, item: impl Into<String>) -> Self {
        Self::Pull { path: path.into(), item: item.into() }
    }

    pub fn path(&self) -> &str {
        let (Self::Set { path, .. } | Self::Remove { path } | Self::Push { path, .. } | Self::Pull { path, .. }) = self;
        path
    }

    /// True if `settings` already are as this edit would leave them.
    pub fn holds_in(&self, settings: &Value) -> bool {
        let current = at(settings, self.path());
        match self {
            Self::Set { value, .. } => current == value,
            Self::Remove { .. } => current.is_null(),
            Self::Push { item, .. } => strings(current).any(|listed| listed == item),
            Self::Pull { item, .. } => strings(current).all(|listed| listed != item),
        }
    }

    /// The edit that brings `settings` back after this one.
    pub fn inverse(&self, settings: &Value) -> Self {
        match (self, at(settings, self.path())) {
            (Self::Push { path, item }, _) => Self::pull(path, item),
            (Self::Pull { path, item }, _) => Self::push(path, item),
            (_, Value::Null) => Self::remove(self.path()),
            (_, before) => Self::set(self.path(), before.clone()),
        }
    }
}

/// The files of the config whose main file is `main`, after `edits`. Its includes must not form a circle.
pub fn apply(main: &Path, texts: &Texts, edits: &[Edit]) -> Result<Texts> {
    let parse = |(path, text): (&PathBuf, &String)| {
        let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &json5::options());
        Ok((path.clone(), root.with_context(|| format!("{} is not valid JSON5", path.display()))?))
    };
    let files = Files { main, roots: texts.iter().map(parse).collect::<Result<_>>()? };
    for edit in edits {
        files.apply(edit).with_context(|| format!("cannot change {} in {}", edit.path(), main.display()))?;
    }
    let print = |(path, root): (PathBuf, CstRootNode)| {
        let mark = if texts[&path].starts_with('\u{feff}') { "\u{feff}" } else { "" };
        (path, format!("{mark}{root}"))
    };
    Ok(files.roots.into_iter().map(print).collect())
}

struct Files<'a> {
    main: &'a Path,
    roots: BTreeMap<PathBuf, CstRootNode>,
}

/// One of the objects that are merged into the object at some path.
struct Part {
    file: PathBuf,
    object: CstObject,
}

impl Files<'_> {
    fn apply(&self, edit: &Edit) -> Option<()> {
        let keys: Vec<&str> = edit.path().split('.').collect();
        let (key, parents) = keys.split_last()?;
        let existing: Vec<CstObjectProp> =
            self.parts(parents).iter().flat_map(|part| properties(&part.object, key)).collect();
        match (edit, existing.split_first()) {
            (Edit::Set { value, .. }, Some((strongest, weaker))) => {
                strongest.set_value(input(value));
                // Objects and lists would be merged with these, where other values replace them.
                if value.is_object() || value.is_array() {
                    weaker.iter().cloned().for_each(remove);
                }
            }
            (Edit::Set { value, .. }, None) => drop(self.writable(parents)?.append(key, input(value))),
            (Edit::Remove { .. }, _) => existing.into_iter().for_each(remove),
            (Edit::Push { item, .. }, Some((strongest, _))) => {
                drop(strongest.array_value()?.append(item.as_str().into()))
            }
            (Edit::Push { item, .. }, None) => drop(self.writable(parents)?.append(key, vec![item.as_str()].into())),
            (Edit::Pull { item, .. }, _) => existing.into_iter().for_each(|list| pull(list, item)),
        }
        Some(())
    }

    /// The parts of the object at a path, the one that wins first.
    fn parts(&self, keys: &[&str]) -> Vec<Part> {
        keys.iter().fold(self.parts_of_file(self.main), |parts, key| {
            let children = parts
                .iter()
                .filter_map(|part| Some((&part.file, properties(&part.object, key).next()?.object_value()?)));
            children.flat_map(|(file, object)| self.with_includes(file, object)).collect()
        })
    }

    fn parts_of_file(&self, file: &Path) -> Vec<Part> {
        let object = self.roots.get(file).and_then(CstRootNode::object_value);
        object.map(|object| self.with_includes(file, object)).unwrap_or_default()
    }

    fn with_includes(&self, file: &Path, object: CstObject) -> Vec<Part> {
        let targets =
            properties(&object, INCLUDE_KEY).next().and_then(|include| include.to_serde_value()).unwrap_or_default();
        let targets: Vec<&str> = strings(&targets).chain(targets.as_str()).collect();
        let included = targets.iter().rev().flat_map(|target| self.parts_of_file(&include_path(file, target)));
        std::iter::once(Part { file: file.to_owned(), object }).chain(included).collect()
    }

    /// The object in which to add a key at a path, created if need be.
    fn writable(&self, keys: &[&str]) -> Option<CstObject> {
        // OpenClaw cannot write through an `$include` that has keys beside it, so a lone one stays alone.
        let is_lone_include = |object: &CstObject| object.properties().len() == 1 && object.get(INCLUDE_KEY).is_some();
        let found = self.parts(keys).into_iter().map(|part| part.object).find(|object| !is_lone_include(object));
        found.or_else(|| {
            let (key, parents) = keys.split_last()?;
            self.writable(parents)?.object_value_or_create(key)
        })
    }
}

/// The properties with this name, the one that wins first.
fn properties(object: &CstObject, key: &str) -> impl Iterator<Item = CstObjectProp> {
    object.properties().into_iter().rev().filter(move |property| property.decoded_name().as_deref() == Some(key))
}

fn pull(list: CstObjectProp, item: &str) {
    let Some(array) = list.array_value() else { return };
    let matching: Vec<CstNode> = array
        .elements()
        .into_iter()
        .filter(|element| element.to_serde_value().is_some_and(|value| value == item))
        .collect();
    if !matching.is_empty() {
        matching.into_iter().for_each(CstNode::remove);
        if is_bare(&array.children()) {
            remove(list);
        }
    }
}

/// Removes a property, and the objects that held nothing else.
fn remove(property: CstObjectProp) {
    let object = property.parent().and_then(|parent| parent.as_object());
    property.remove();
    let emptied = object.filter(|object| is_bare(&object.children()));
    if let Some(holder) = emptied.and_then(|object| object.parent()?.as_object_prop()) {
        remove(holder);
    }
}

fn is_bare(children: &[CstNode]) -> bool {
    children.iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(object) => {
            CstInputValue::Object(object.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Applies `edits` to files of which the first is the main one.
    fn edited<const N: usize>(files: [(&str, &str); N], edits: &[Edit]) -> [String; N] {
        let texts = files.iter().map(|(path, text)| (path.into(), text.to_string())).collect();
        let after = apply(Path::new(files[0].0), &texts, edits).unwrap();
        files.map(|(path, _)| after[Path::new(path)].clone())
    }

    #[test]
    fn only_the_value_changes() {
        let before = "\u{feff}{\r\n  // why\r\n  a: { b: 'x', /* and */ c: 0x10 },\r\n}\r\n";
        assert_eq!(edited([("/m", before)], &[Edit::set("a.b", "y")]), [before.replace("'x'", "\"y\"")]);
    }

    #[test]
    fn an_edit_and_its_inverse_leave_the_text_as_it_was() {
        let before = "{\n  // why\n  a: {\n    list: [\"x\"],\n  },\n}\n";
        let settings = json5::parse(before).unwrap();
        for edit in [Edit::set("p.q.r", json!({"s": [1]})), Edit::push("a.list", "y"), Edit::push("a.new.list", "y")] {
            let [after] = edited([("/m", before)], std::slice::from_ref(&edit));
            assert!(!edit.holds_in(&settings) && edit.holds_in(&json5::parse(&after).unwrap()), "{after}");
            assert_eq!(edited([("/m", &after)], &[edit.inverse(&settings)]), [before]);
        }
    }

    #[test]
    fn a_setting_is_changed_in_the_file_that_holds_it() {
        let main = "{ $include: ['a', 'b'], tools: { $include: 'sub/tools' } }";
        let files = [("/m", main), ("/a", "{ g: { bind: 1 } }"), ("/b", "{ g: { bind: 2 } }"), ("/sub/tools", "{}")];
        let [after, a, b, tools] = edited(files, &[Edit::set("g.bind", 3), Edit::set("tools.x.y", true)]);
        assert_eq!([after, a, b], [main, files[1].1, "{ g: { bind: 3 } }"]);
        assert_eq!(json5::parse(&tools).unwrap(), json!({"x": {"y": true}}));
    }

    #[test]
    fn a_removal_reaches_every_file() {
        let files = [("/m", "{ $include: 'a', p: { deny: ['x', 'y'] } }"), ("/a", "{ p: { deny: ['x'] } }")];
        let [main, a] = edited(files, &[Edit::pull("p.deny", "x")]).map(|text| json5::parse(&text).unwrap());
        assert_eq!((&main["p"], a), (&json!({"deny": ["y"]}), json!({})));
    }
}
