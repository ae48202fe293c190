//! Variables: their scopes, assignment, and their values after a branch.

use super::ir::{Dialect, Expr};
use super::machine::Machine;
use super::marks::Note;
use super::text::Mark;
use super::value::{Kind, Value};

impl Machine<'_> {
    pub fn new_scope(&mut self, parent: Option<usize>) -> usize {
        self.spend(4);
        self.scopes.add(parent)
    }

    pub fn lookup(&self, name: &str) -> Option<Value> {
        self.scopes.get(self.scopes.home_from(self.scopes.current(), name), name).cloned()
    }

    pub fn declare(&mut self, name: &str, value: Value) {
        self.scopes.set(self.scopes.current(), name.into(), value);
    }

    pub fn assign(&mut self, target: &Expr, value: Value, declares: bool) {
        match target {
            Expr::Name(name) => {
                let value = self.stepped(value, || Note::KeptIn(name.clone()));
                let scope = match declares {
                    true => self.scopes.current(),
                    false => self.scopes.home_from(self.scopes.current(), name),
                };
                if scope != self.scopes.current() && self.frame.dialect != Dialect::Shell {
                    self.scopes.note_reassigned(scope, name.clone());
                }
                self.scopes.set(scope, name.clone(), value);
            }
            Expr::Member(base, key) => {
                let (base, key) = (self.container(base), self.eval(key));
                self.set_member(&base, &key, value);
            }
            Expr::List(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let is_rest = matches!(target, Expr::Spread(_));
                    let item = if is_rest { value.clone() } else { self.member(&value, &Value::Number(index as i64)) };
                    self.assign(target, item, declares);
                }
            }
            Expr::Record(entries) => {
                for (key, target) in entries {
                    let key = self.eval(key);
                    let item =
                        if matches!(target, Expr::Spread(_)) { value.clone() } else { self.member(&value, &key) };
                    self.assign(target, item, declares);
                }
            }
            Expr::Default(target, default) => {
                let default = self.eval(default);
                self.assign(target, self.either([value, default]), declares);
            }
            Expr::Spread(target) | Expr::At(_, target) => self.assign(target, value, declares),
            Expr::Block(targets) => targets.iter().for_each(|target| self.assign(target, value.clone(), declares)),
            _ => {}
        }
    }

    /// The value of `expr`, turned into an object first if it is an unknown that is about to be changed.
    pub fn container(&mut self, expr: &Expr) -> Value {
        let vivified = |machine: &mut Self, value: Value| match value {
            Value::Text(_) => (machine.object(Kind::Record, vec![value]), true),
            _ => (value, false),
        };
        match expr {
            // The shell makes an array of whatever is appended to.
            Expr::Name(name) if self.frame.dialect == Dialect::Shell => match self.lookup(name) {
                Some(array) if array.alternatives().iter().all(|it| matches!(it, Value::Object(_))) => array,
                other => {
                    let items = other.iter().flat_map(Value::alternatives).filter(|it| !it.is_empty());
                    let items = items.flat_map(|it| self.items(it).unwrap_or_else(|| vec![it.clone()])).collect();
                    let array = self.list(items);
                    self.assign(expr, array.clone(), false);
                    array
                }
            },
            Expr::Name(_) => {
                let value = self.eval(expr);
                let (value, is_new) = vivified(self, value);
                if is_new {
                    self.assign(expr, value.clone(), false);
                }
                value
            }
            Expr::Member(base, key) => {
                let (base, key) = (self.container(base), self.eval(key));
                let value = self.member(&base, &key);
                let (value, is_new) = vivified(self, value);
                if is_new && !matches!(base, Value::Api(_)) {
                    self.set_member(&base, &key, value.clone());
                }
                value
            }
            _ => self.eval(expr),
        }
    }

    /// Runs each arm from the same state. Afterwards a variable has any value that an arm left in it.
    pub fn branch(&mut self, arms: &[Expr]) -> Value {
        self.branch_by(arms, Self::eval)
    }

    /// A branch of which any arm may be the only one to run. An earlier download stays verified only if all check it.
    pub fn conditional(&mut self, arms: &[Expr]) -> Value {
        let (before, first_new) = (self.history.verified.clone(), self.marks.next());
        let mut outcomes = Vec::new();
        let value = self.branch_by(arms, |machine, arm| {
            let value = machine.eval(arm);
            outcomes.push(std::mem::replace(&mut machine.history.verified, before.clone()));
            value
        });
        let holds = |mark: &&Mark| **mark >= first_new || outcomes.iter().all(|verified| verified.contains(mark));
        self.history.verified.extend(outcomes.iter().flatten().filter(holds));
        value
    }

    fn branch_by(&mut self, arms: &[Expr], mut run: impl FnMut(&mut Self, &Expr) -> Value) -> Value {
        let mut branch = self.scopes.begin_branch();
        let mut values = Vec::new();
        for arm in arms {
            values.push(run(self, arm));
            self.scopes.end_arm(&mut branch);
        }
        for ((scope, name), mut outcome) in self.scopes.end_branch(branch) {
            if outcome.len() < arms.len() {
                outcome.splice(0..0, self.scopes.get(scope, &name).cloned());
            }
            let value = self.either(outcome);
            self.scopes.set(scope, name, value);
        }
        self.either(values)
    }
}
