//! Members and methods of objects: lists, records, files, connections and processes.

use super::machine::Machine;
use super::marks::has_marks;
use super::value::{Arguments, Closure, Kind, Value};
use crate::scan::access::AccessKind;

impl Machine<'_> {
    pub fn member(&mut self, base: &Value, key: &Value) -> Value {
        let mut values = Vec::new();
        for base in base.alternatives() {
            for key in key.alternatives() {
                values.push(self.one_member(base, key));
            }
        }
        self.either(values)
    }

    pub fn set_member(&mut self, base: &Value, key: &Value, value: Value) {
        let name = self.text(key);
        for base in base.alternatives() {
            let Value::Object(id) = base else { continue };
            if let Kind::Channel(_) = self.heap[*id].kind {
                // An event handler gets what arrives; anything else, such as a header, is sent.
                let event = self.blurred(base);
                match value {
                    Value::Function(_) => drop(self.call(&value, &Arguments::of(vec![event]))),
                    _ => self.pour(&self.concat(&[key.clone(), value.clone()], ": "), base),
                }
            } else if has_marks(&name) || matches!(key, Value::Number(_)) {
                self.heap[*id].items.push(value.clone());
            } else {
                // A field may have been set in another branch, so a secret in it is never forgotten.
                let earlier =
                    self.heap[*id].fields.get(&*name).filter(|earlier| super::marks::is_tainted(&self.flat(earlier)));
                let value = self.either([value.clone()].into_iter().chain(earlier.cloned()));
                self.heap[*id].fields.insert(name.as_str().into(), value);
            }
        }
    }

    /// Copies what `from` holds into the object `into`.
    pub fn merge(&mut self, into: &Value, from: &Value) {
        let Value::Object(into) = into else { return };
        for from in from.alternatives() {
            match from {
                Value::Object(id) if self.spend(self.heap[*id].fields.len() + self.heap[*id].items.len()) => {
                    let (fields, items) = (self.heap[*id].fields.clone(), self.heap[*id].items.clone());
                    self.heap[*into].fields.extend(fields);
                    self.heap[*into].items.extend(items);
                }
                Value::Text(_) => self.heap[*into].items.push(from.clone()),
                _ => {}
            }
        }
    }

    /// What a loop over `value` sees.
    pub fn elements(&mut self, value: &Value) -> Vec<Value> {
        let mut elements = Vec::new();
        for value in value.alternatives() {
            match value {
                Value::Object(id) if matches!(self.heap[*id].kind, Kind::List | Kind::Record) => {
                    let object = &self.heap[*id];
                    elements.extend(object.fields.keys().cloned().map(Value::Text).chain(object.items.iter().cloned()));
                }
                Value::Text(text) if !has_marks(text) && text.contains('\n') => elements.extend(text.lines().map(Value::from)),
Value::Text(text) if !has_marks(text) && text.len() < 4096 => {
                    elements.extend(text.chars().map(|c| c.to_string().into()))
                }
                _ => {
                    let text = self.flat(value);
                    self.note_whole_environment(&text);
                    elements.push(self.marks.pick(&text, "", self.place).into());
                }
            }
        }
        self.spend(elements.len());
        if elements.is_empty() { vec![Value::unknown()] } else { elements }
    }

    /// Writes data into a file, connection, process or buffer.
    pub fn pour(&mut self, data: &Value, into: &Value) {
        for into in into.alternatives() {
            let Value::Object(id) = into else { continue };
            match self.heap[*id].kind.clone() {
                Kind::File(path) => self.write_value(&path, data),
                Kind::Archive(target) => self.pour(data, &target),
                Kind::Channel(_) => drop(self.use_channel(*id, "write", &Arguments::of(vec![data.clone()]))),
                Kind::Process(command) => drop(self.spawn(&command, Some(data.clone()))),
                _ => self.heap[*id].items.push(data.clone()),
            }
        }
    }

    pub fn call_method(&mut self, subject: &Value, name: &str, arguments: &Arguments) -> Value {
        if !self.spend(2) {
            return Value::unknown();
        }
        match (subject, name) {
            (Value::Either(all), _) => {
                let results: Vec<_> = all.iter().map(|subject| self.call_method(subject, name, arguments)).collect();
                self.either(results)
            }
            (Value::Function(_) | Value::Api(_), "bind") if !matches!(subject, Value::Api(api) if api.contains("socket")) => {
                subject.clone()
            }
            (Value::Function(_), "call") => {
                self.call(subject, &Arguments::of(arguments.positional.iter().skip(1).cloned().collect()))
            }
            (Value::Function(_), "apply") => {
                self.call(subject, &Arguments::of(self.items(&arguments.at(1)).unwrap_or_default()))
            }
            (Value::Api(api), _) => { self.judge_name(name); self.call_library(&format!("{api}.{name}"), arguments) }
            (Value::Object(id), _)
                if self.heap[*id].fields.contains_key(name) || matches!(self.heap[*id].kind, Kind::Module(_)) =>
            {
                let method = self.member(subject, &name.into());
                self.call(&method, arguments)
            }
            (_, "then") => {
                let result = self.call(&arguments.at(0), &Arguments::of(vec![subject.clone()]));
                self.either([result])
            }
            (_, "catch" | "finally" | "copy" | "clone" | "unref" | "__enter__") => subject.clone(),
            (_, "pipe") => {
                self.pour(&self.blurred(subject), &arguments.at(0));
                arguments.at(0)
            }
            (_, "map" | "flatMap" | "forEach" | "filter" | "find" | "some" | "every")
                if self.has_callback(arguments) =>
            {
                let callback = arguments.at(0);
                let results =
                    self.for_each(subject, |machine, item| machine.call(&callback, &Arguments::of(vec![item])));
                match name {
                    "filter" => subject.clone(),
                    "find" => self.member(subject, &Value::unknown()),
                    "some" | "every" => Value::unknown(),
                    _ => self.list(results),
                }
            }
            (Value::Object(id), _) => self.call_object_method(*id, name, arguments),
            _ => self.call_text_method(subject, name, arguments),
        }
    }

    fn has_callback(&self, arguments: &Arguments) -> bool {
        matches!(arguments.positional.first(), Some(Value::Function(_) | Value::Api(_)))
    }

    fn one_member(&mut self, base: &Value, key: &Value) -> Value {
        let name = self.flat(key);
        match base {
            Value::Api(api) if name == "default" => Value::Api(api.clone()),
            Value::Api(api) if !has_marks(&name) && api.len() < 256 => { self.judge_name(&name); self.library_value(&format!("{api}.{name}")) }
            Value::Text(text) => self.text_member(text, key, &name),
            Value::Object(id) => self.object_member(*id, key, &name),
            Value::Function(_) if name == "default" => base.clone(),
            _ => Value::unknown(),
        }
    }

    fn object_member(&mut self, id: usize, key: &Value, name: &str) -> Value {
        let object = &self.heap[id];
        let whole = Value::Object(id);
        match (&object.kind, object.fields.get(name), key) {
            (_, Some(Value::Function(closure)), _) => Value::Function(Closure { this: Some(id), ..closure.clone() }),
            (_, Some(value), _) => value.clone(),
            (Kind::Module(scope), ..) => {
                let scope = *scope;
                match self.exported(scope, name) {
 Some(value) => value,
 None if name == "default" => whole,
 None => self.submodule(name).unwrap_or_else(Value::unknown),
}
            }
            (_, _, _) if name == "default" => whole,
(_, _, _) if name == "rfile" => self.client_request(),
            (_, _, _) if matches!(name, "length" | "status" | "status_code" | "returncode" | "ok") => Value::unknown(),
            (Kind::List, _, Value::Number(index)) => {
                let index = if *index < 0 { object.items.len() as i64 + index } else { *index };
                let item = usize::try_from(index).ok().and_then(|index| object.items.get(index));
                item.or(object.items.last()).cloned().unwrap_or_else(Value::unknown)
            }
            (Kind::List | Kind::Record, ..) if has_marks(name) => {
                let all = self.either(object.fields.values().chain(&object.items).cloned());
                if all.is_empty() { Value::unknown() } else { all }
            }
            (Kind::Channel(_) | Kind::Process(_), ..)
                if matches!(name, "text" | "content" | "data" | "body" | "stdout") =>
            {
                self.blurred(&whole)
            }
            (Kind::Channel(_) | Kind::Process(_) | Kind::File(_), ..) if name != "name" => whole,
            (Kind::File(path), ..) => path.clone(),
            (Kind::Opaque(made_by), ..) if made_by.len() < 128 && !has_marks(name) => {
                let kind = Kind::Opaque(format!("{made_by}.{name}").into());
                let held = self.held_by_opaque(&whole, name);
                self.object(kind, vec![held])
            }
            _ => {
                let unnamed: String = object.items.iter().map(|item| self.flat(item)).collect();
                self.pick(&unnamed, name)
            }
        }
    }

    /// What code gets by looking `key` up in an unknown text.
    pub fn pick(&mut self, text: &str, key: &str) -> Value {
        if self.holds_environment(text) && !key.is_empty() && key.parse::<i64>().is_err() {
            if has_marks(key) {
                return self.environment_variable(key);
            }
            self.access(AccessKind::Environment, key);
            if let Some(value) = self.well_known_variable(key) {
                return value;
            }
        }
        let is_name = !has_marks(key) && key.len() < 128 && key.parse::<i64>().is_err();
        self.marks.pick(text, if is_name { key } else { "" }, self.place).into()
    }

    fn call_object_method(&mut self, id: usize, name: &str, arguments: &Arguments) -> Value {
        let subject = Value::Object(id);
        match (self.heap[id].kind.clone(), name) {
            (Kind::Channel(_), _) => self.use_channel(id, name, arguments),
            (Kind::Archive(_), "write" | "add") => {
                let contents = self.read_value(&arguments.at(0));
                self.pour(&contents, &subject);
                subject
            }
            (Kind::File(_) | Kind::Archive(_) | Kind::Process(_), _)
                if name.starts_with("write") || matches!(name, "end" | "communicate" | "addfile") =>
            {
                if arguments.values().next().is_some() {
                    let data = self.option(arguments, "input").or(arguments.positional.last().cloned());
                    self.pour(&data.unwrap_or_else(Value::unknown), &subject);
                }
                self.blurred(&subject)
            }
            (Kind::List | Kind::Record, "get" | "pop" | "shift" | "at" | "setdefault") => {
                let found = self.member(&subject, &arguments.at(0));
                let default = arguments.positional.get(1).cloned();
                if let ("setdefault", Some(default), Value::Text(_)) = (name, &default, &found) {
                    self.set_member(&subject, &arguments.at(0), default.clone());
                }
                self.either([found].into_iter().chain(default))
            }
            (Kind::List | Kind::Record, "append" | "push" | "add" | "insert" | "unshift" | "set") => {
                self.heap[id].items.extend(arguments.positional.iter().cloned());
                subject
            }
            (Kind::List | Kind::Record, "extend" | "update" | "concat") => {
                arguments.positional.iter().for_each(|from| self.merge(&subject, from));
                self.heap[id].fields.extend(arguments.named.iter().cloned());
                subject
            }
            (Kind::Record, "items" | "entries" | "values") => {
                let fields = self.heap[id].fields.clone().into_iter();
                let entry =
                    |(key, value)| if name == "values" { value } else { self.list(vec![Value::Text(key), value]) };
                let mut entries: Vec<_> = fields.map(entry).collect();
                entries.extend(self.heap[id].items.iter().cloned());
                self.list(entries)
            }
            (Kind::Record, "keys") | (Kind::List, "sort" | "flat" | "values" | "toSorted" | "slice") => subject,
            (Kind::List, "join") => self.joined(&self.heap[id].items.clone(), &arguments.positional.first().map_or(",".into(), |glue| self.text(glue))),
            (Kind::List, "reverse" | "toReversed") => self.list(self.heap[id].items.iter().rev().cloned().collect()),
            (Kind::List, "decode" | "toString") => self.text_of_codes(&self.heap[id].items),
            (Kind::Opaque(made_by), _) => self.call_opaque_method(id, &made_by, name, arguments),
            (Kind::Record, _) if self.heap[id].fields.is_empty() => {
                let text = self.flat(&subject).into();
                self.call_text_method(&text, name, arguments)
            }
            _ => self.call_unknown(name, &subject, arguments),
        }
    }
}
