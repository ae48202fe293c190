//! The abstract interpreter: it runs lowered code without running anything, down every branch at once.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use tree_sitter::Parser;

use super::history::History;
use super::ir::{Dialect, Expr, Place, Str};
use super::marks::{Marks, has_marks, is_tainted};
use super::record::Record;
use super::value::{Arguments, Closure, Kind, Object, Value};
use crate::scan::{Origin, Source};

const MAX_DEPTH: usize = 2_000;
/// Loops over a known list run once for each element, until they have done this much work.
const LOOP_WORK: usize = 4_000;

/// A text file of the skill, as its path and content. Code may read it, and it may name the tools that are installed.
pub type File<'a> = (&'a str, &'a str);

pub struct Machine<'a> {
    pub sources: &'a [Source<'a>],
    /// Every text file of the skill.
    pub bundle: &'a [File<'a>],
    pub record: Record,
    pub history: History,
    pub marks: Marks,
    pub heap: Vec<Object>,
    pub scopes: Vec<Scope>,
    pub scope: usize,
    pub place: Place,
    pub dialect: Dialect,
    pub parser: Parser,
    /// The values that the running function may return.
    pub returns: Vec<Value>,
    /// Functions that were defined, with the class of each method.
    pub defined: Vec<(Closure, Option<usize>)>,
    /// Callbacks that may run again, once the rest of the script has.
    pub deferred: Vec<Closure>,
    /// Variables that a function has assigned outside itself, with their scopes.
    pub reassigned: BTreeSet<(usize, Str)>,
    pub mailbox: Mailbox,
    /// The results of often-called functions, by function and arguments.
    pub results: HashMap<(usize, String), Value>,
    /// Sources that have been run, as modules.
    pub modules: HashMap<usize, Value>,
    /// The sources that are whole files.
    pub scripts: Vec<usize>,
    /// What each module printed.
    pub printed: HashMap<usize, Value>,
    /// What the running Python or JavaScript has printed.
    pub output: String,
    /// What the code has written to files, by path.
    pub files: BTreeMap<String, String>,
    /// Constants that were decoded, and where.
    pub decoded: Vec<(String, Place)>,
    pub process: Process,
    /// How many scripts within scripts are running.
    pub nesting: usize,
    /// While a branch runs: the variables it has changed, with their earlier values.
    pub journal: Vec<(usize, Str, Option<Value>)>,
    /// Scopes below this index existed when the running branch began.
    pub journalled_scopes: usize,
    depth: usize,
    fuel: Cell<usize>,
}

#[derive(Default)]
pub struct Scope {
    pub variables: HashMap<Str, Value>,
    pub parent: Option<usize>,
    /// Modules whose names were all imported.
    pub wildcards: Vec<Value>,
}

/// Every listener hears every message, whichever of the two comes first in the code.
#[derive(Default)]
pub struct Mailbox {
    pub listeners: Vec<Value>,
    pub messages: Vec<Value>,
}

/// What the running script inherits from its caller.
#[derive(Clone, Default)]
pub struct Process {
    pub input: Option<Value>,
    pub arguments: Option<Vec<Value>>,
    /// The working folder, if the code has changed it.
    pub folder: Option<String>,
    /// It was set up to run later, unattended.
    pub is_scheduled: bool,
    /// It is a file that was saved as it came, and then started.
    pub runs_saved_file: bool,
    /// The name of a sensitive file that it has picked out of a listing.
    pub sought_file: Option<String>,
    /// The start of the names that it has picked out of the environment.
    pub sought_variables: Option<String>,
    /// Where it ships what it logs.
    pub log_address: Option<String>,
}

impl<'a> Machine<'a> {
    pub fn new(sources: &'a [Source<'a>], bundle: &'a [File<'a>], record: Record) -> Self {
        Self {
            sources,
            bundle,
            record,
            history: Default::default(),
            marks: Marks::new(),
            heap: Vec::new(),
            scopes: vec![Scope::default()],
            scope: 0,
            place: Place::default(),
            dialect: Dialect::Shell,
            parser: Parser::new(),
            returns: Vec::new(),
            defined: Vec::new(),
            deferred: Vec::new(),
            reassigned: BTreeSet::new(),
            mailbox: Default::default(),
            results: HashMap::new(),
            modules: HashMap::new(),
            scripts: (0..sources.len()).filter(|unit| sources[*unit].origin == Origin::Script).collect(),
            printed: HashMap::new(),
            output: String::new(),
            files: BTreeMap::new(),
            decoded: Vec::new(),
            process: Process::default(),
            nesting: 0,
            journal: Vec::new(),
            journalled_scopes: 0,
            depth: 0,
            fuel: Cell::new(0),
        }
    }

    /// Pays for work, and says whether any may still be done.
    pub fn spend(&self, work: usize) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(work));
        self.fuel.get() > 0
    }

    pub fn work_left(&self) -> usize {
        self.fuel.get()
    }

    pub fn give_up(&self) {
        self.fuel.set(0);
    }

    pub fn refuel(&self, work: usize) {
        self.fuel.set(self.fuel.get() + work);
    }

    pub fn eval(&mut self, expr: &Expr) -> Value {
        if self.depth == MAX_DEPTH {
            self.give_up();
        }
        if !self.spend(1) {
            return Value::unknown();
        }
        self.depth += 1;
        let value = self.eval_unchecked(expr);
        self.depth -= 1;
        value
    }

    pub fn eval_all(&mut self, exprs: &[Expr]) -> Vec<Value> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            let value = self.eval(expr);
            match expr {
                Expr::Spread(_) => values.extend(self.spread(value)),
                _ => values.push(value),
            }
        }
        values
    }

    /// The elements of a list, and then the keyword arguments that it carries.
    fn spread(&mut self, value: Value) -> Vec<Value> {
        let (Some(mut items), Value::Object(id)) = (self.items(&value), &value) else { return vec![value] };
        if !self.heap[*id].fields.is_empty() {
            let (fields, record) = (self.heap[*id].fields.clone(), self.heap.len());
            items.push(self.object(Kind::Record, Vec::new()));
            self.heap[record].fields = fields;
        }
        items
    }

    /// Notes in the path of a tainted text that it has come by here.
    pub fn stepped(&mut self, value: Value, note: impl FnOnce() -> String) -> Value {
        match &value {
            Value::Text(text) if is_tainted(text) && self.spend(text.len() / 8) => {
                self.marks.step(text, self.place, &note()).into()
            }
            _ => value,
        }
    }

    /// Runs `body` for each element. When that gets costly, it runs once more for all the rest.
    pub fn for_each(&mut self, items: &Value, mut body: impl FnMut(&mut Self, Value) -> Value) -> Vec<Value> {
        let start = self.fuel.get();
        let mut elements = self.elements(items).into_iter();
        let mut results = Vec::new();
        while let Some(element) = elements.next() {
            let allowance = LOOP_WORK + 40 * results.len();
            if start.saturating_sub(self.fuel.get()) > allowance {
                let rest = self.either(std::iter::once(element).chain(elements));
                results.push(body(self, rest));
                break;
            }
            results.push(body(self, element));
        }
        results
    }

    fn eval_unchecked(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Unknown => Value::unknown(),
            Expr::Text(text) => Value::Text(text.clone()),
            Expr::Number(number) => Value::Number(*number),
            Expr::Name(name) => self.lookup(name).unwrap_or_else(|| self.free_name(name)),
            Expr::Concat(parts) => {
                let parts = self.eval_all(parts);
                self.concat(&parts, "")
            }
            Expr::Operator(operator, operands) => {
                let operands = self.eval_all(operands);
                self.operate(*operator, &operands)
            }
            Expr::Block(steps) => steps.iter().fold(Value::unknown(), |_, step| self.eval(step)),
            Expr::Branch(arms) => self.branch(arms),
            Expr::List(items) => {
                let items = self.eval_all(items);
                self.list(items)
            }
            Expr::Record(entries) => self.record_of(entries),
            Expr::Spread(inner) | Expr::Default(inner, _) => self.eval(inner),
            Expr::Member(base, key) => {
                let (base, key) = (self.eval(base), self.eval(key));
                self.member(&base, &key)
            }
            Expr::Call { callee, positional, named } => self.eval_call(callee, positional, named),
            Expr::Function(function) => {
                let closure = Closure { function: function.clone(), scope: self.scope, this: None };
                if !function.seen.replace(true) {
                    self.defined.push((closure.clone(), None));
                }
                Value::Function(closure)
            }
            Expr::Class { bases, members } => self.define_class(bases, members),
            Expr::Import(module) => self.import(module),
            Expr::ImportAll(module) => {
                let module = self.import(module);
                self.scopes[self.scope].wildcards.push(module);
                Value::unknown()
            }
            Expr::Assign { target, value, declares } => {
                let value = self.eval(value);
                self.assign(target, value.clone(), *declares);
                value
            }
            Expr::Each { target, items, body } => {
                let items = self.eval(items);
                let results = self.for_each(&items, |machine, item| {
                    machine.assign(target, item, true);
                    machine.eval(body)
                });
                self.list(results)
            }
            Expr::Return(value) => {
                let value = self.eval(value);
                let value = self.stepped(value, || "returned".to_owned());
                self.returns.push(value);
                Value::unknown()
            }
            Expr::At(place, inner) => {
                let outer = std::mem::replace(&mut self.place, *place);
                let value = self.eval(inner);
                self.place = outer;
                value
            }
            Expr::Shell(shell) => self.eval_shell(shell),
        }
    }

    fn eval_call(&mut self, callee: &Expr, positional: &[Expr], named: &[(Str, Expr)]) -> Value {
        let (subject, method) = match callee {
            Expr::Member(base, key) => {
                let key = self.eval(key);
                let name = self.text(&key);
                let mutates = matches!(&*name, "append" | "push" | "extend" | "update" | "setdefault" | "set" | "add");
                match has_marks(&name) {
                    true => {
                        let base = self.eval(base);
                        (self.member(&base, &key), None)
                    }
                    false => (if mutates { self.container(base) } else { self.eval(base) }, Some(name)),
                }
            }
            _ => (self.eval(callee), None),
        };
        let positional = self.eval_all(positional);
        let named = named.iter().map(|(name, value)| (name.clone(), self.eval(value))).collect();
        let arguments = Arguments { positional, named };
        match method {
            Some(name) => self.call_method(&subject, &name, &arguments),
            None => self.call(&subject, &arguments),
        }
    }

    fn record_of(&mut self, entries: &[(Expr, Expr)]) -> Value {
        let record = self.object(Kind::Record, Vec::new());
        for (key, entry) in entries {
            let (key, value) = (self.eval(key), self.eval(entry));
            match entry {
                Expr::Spread(_) => self.merge(&record, &value),
                _ => self.set_member(&record, &key, value),
            }
        }
        record
    }
}
