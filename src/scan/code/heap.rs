//! Makes objects and alternatives, and reads any value as text.

use std::collections::{BTreeMap, HashSet};

use super::machine::Machine;
use super::marks::{UNKNOWN, is_mark, is_tainted};
use super::value::{Arguments, Kind, Object, Value};

const MAX_ALTERNATIVES: usize = 12;
const MAX_TEXT: usize = 1 << 18;

impl Machine<'_> {
    pub fn object(&mut self, kind: Kind, items: Vec<Value>) -> Value {
        self.spend(4 + items.len());
        self.heap.push(Object { kind, fields: BTreeMap::new(), items });
        Value::Object(self.heap.len() - 1)
    }

    pub fn list(&mut self, items: Vec<Value>) -> Value {
        self.object(Kind::List, items)
    }

    pub fn kind(&self, value: &Value) -> Option<&Kind> {
        match value {
            Value::Object(id) => Some(&self.heap[*id].kind),
            _ => None,
        }
    }

    /// The elements of a list.
    pub fn items(&self, value: &Value) -> Option<Vec<Value>> {
        let Value::Object(id) = value else { return None };
        let object = &self.heap[*id];
        self.spend(object.items.len());
        matches!(object.kind, Kind::List).then(|| object.items.clone())
    }

    /// A keyword argument, or a field of an options object, by any of the space-separated names.
    pub fn option(&self, arguments: &Arguments, names: &str) -> Option<Value> {
        names.split(' ').find_map(|name| {
            let named = arguments.named.iter().find(|(key, _)| **key == *name).map(|(_, value)| value);
            let in_record = |value: &Value| match value {
                Value::Object(id) if matches!(self.heap[*id].kind, Kind::Record) => self.heap[*id].fields.get(name),
                _ => None,
            };
            named.or_else(|| arguments.positional.iter().find_map(in_record)).cloned()
        })
    }

    /// One value for all of `values`. Past a limit, plain ones merge into an unknown that keeps their origins.
    pub fn either(&self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut kept: Vec<Value> = Vec::new();
        let mut overflow = None::<String>;
        for value in values {
            for value in value.alternatives() {
                self.spend(1);
                if value.is_empty() || kept.iter().any(|other| other.is_same(value)) {
                    continue;
                }
                if kept.len() < MAX_ALTERNATIVES || (kept.len() < 3 * MAX_ALTERNATIVES && self.is_notable(value)) {
                    kept.push(value.clone());
                } else {
                    overflow.get_or_insert_default().push_str(&self.flat(value));
                }
            }
        }
        kept.extend(overflow.map(|text| self.marks.blur(&text).into()));
        match kept.len() {
            0 => "".into(),
            1 => kept.swap_remove(0),
            _ => Value::Either(kept.into()),
        }
    }

    fn is_notable(&self, value: &Value) -> bool {
        matches!(value, Value::Text(text) if !is_tainted(text) && text.contains(['.', '/']) && self.store(text).is_some())
    }

    /// Each text that a value may be. A wholly unknown one comes last.
    pub fn texts(&self, value: &Value) -> Vec<String> {
        let mut texts: Vec<_> = value.alternatives().iter().map(|value| self.flat(value)).collect();
        texts.sort_by_key(|text| text.chars().all(is_mark));
        texts
    }

    /// The best-known text of a value.
    pub fn text(&self, value: &Value) -> String {
        self.texts(value).into_iter().next().unwrap_or_default()
    }

    /// Everything in a value as one text, with a line of the form `key: value` for each field.
    pub fn flat(&self, value: &Value) -> String {
        let mut text = String::new();
        self.flatten(value, &mut text, &mut HashSet::new(), 0);
        self.spend(text.len() / 32);
        text
    }

    pub fn flat_arguments(&self, arguments: &Arguments) -> String {
        let positional = arguments.positional.iter().map(|value| self.flat(value));
        let named = arguments.named.iter().map(|(name, value)| format!("{name}: {}", self.flat(value)));
        positional.chain(named).collect::<Vec<_>>().join("\n")
    }

    pub fn blurred(&self, value: &Value) -> Value {
        self.marks.blur(&self.flat(value)).into()
    }

    /// Joins texts, in every combination of their alternatives up to a limit.
    pub fn concat(&self, parts: &[Value], separator: &str) -> Value {
        let mut results = vec![String::new()];
        for (index, part) in parts.iter().enumerate() {
            let mut texts = self.texts(part);
            if results.len() * texts.len() > 4 * MAX_ALTERNATIVES {
                texts = vec![self.marks.blur(&texts.concat())];
            }
            let separator = if index == 0 { "" } else { separator };
            if let [text] = texts.as_slice() {
                self.spend(results.len() * text.len() / 32);
                results.iter_mut().for_each(|result| result.extend([separator, text]));
            } else {
                results = results
                    .iter()
                    .flat_map(|head| texts.iter().map(move |tail| [head, separator, tail].concat()))
                    .collect();
                self.spend(results.iter().map(String::len).sum::<usize>() / 32);
            }
            for result in results.iter_mut().filter(|result| result.len() > MAX_TEXT) {
                *result = self.marks.drop_text(result);
            }
        }
        self.either(results.into_iter().map(Value::from))
    }

    fn flatten(&self, value: &Value, text: &mut String, seen: &mut HashSet<usize>, depth: usize) {
        if !self.spend(1) {
            return;
        }
        match value {
            Value::Text(part) => text.push_str(part),
            Value::Number(number) => text.push_str(&number.to_string()),
            Value::Api(_) | Value::Function(_) => text.push(UNKNOWN),
            Value::Either(all) => {
                // Each alternative gets the label of the field that holds them.
                let line = text.rfind('\n').map_or(0, |end| end + 1);
                let label = if text.len() - line < 64 { text[line..].to_owned() } else { String::new() };
                for (index, value) in all.iter().enumerate() {
                    if index > 0 {
                        text.extend(["\n", &label]);
                    }
                    self.flatten(value, text, seen, depth);
                }
            }
            Value::Object(_) if depth > 200 => self.budget.give_up(),
            Value::Object(id) if seen.insert(*id) => {
                let object = &self.heap[*id];
                let start = text.len();
                // What a connection was told to send is no part of what it receives.
                let fields = object.fields.iter().filter(|_| !matches!(object.kind, Kind::Channel(_)));
                let entries =
                    fields.map(|(key, value)| (Some(key), value)).chain(object.items.iter().map(|item| (None, item)));
                for (key, value) in entries {
                    if text.len() > start {
                        text.push(if matches!(object.kind, Kind::List) { ' ' } else { '\n' });
                    }
                    if let Some(key) = key {
                        text.extend([key, ": "]);
                    }
                    self.flatten(value, text, seen, depth + 1);
                }
                if text.len() == start && !matches!(object.kind, Kind::List | Kind::Record) {
                    text.push(UNKNOWN);
                }
            }
            Value::Object(_) => {}
        }
    }
}
