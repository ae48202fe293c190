//! Variables: their scopes, assignment, and their values after a branch.

use super::ir::{Dialect, Expr, Str};
use super::machine::{Machine, Scope};
use super::value::{Kind, Value};
use std::collections::BTreeMap;

impl Machine<'_> {
    pub fn new_scope(&mut self, parent: Option<usize>) -> usize {
        self.spend(4);
        self.scopes.push(Scope { parent, ..Scope::default() });
        self.scopes.len() - 1
    }

    pub fn lookup(&self, name: &str) -> Option<Value> {
        self.scopes[self.home_of(name)?].variables.get(name).cloned()
    }

    pub fn declare(&mut self, name: &str, value: Value) {
        self.set(self.scope, name.into(), value);
    }

    pub fn assign(&mut self, target: &Expr, value: Value, declares: bool) {
        match target {
            Expr::Name(name) => {
                let value = self.stepped(value, || format!("kept in `{name}`"));
                let outermost = || self.chain().last().unwrap_or(self.scope);
                let scope = if declares { self.scope } else { self.home_of(name).unwrap_or_else(outermost) };
                if scope != self.scope && self.dialect != Dialect::Shell {
                    self.reassigned.insert((scope, name.clone()));
                }
                self.set(scope, name.clone(), value);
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
        let outer_scopes = std::mem::replace(&mut self.journalled_scopes, self.scopes.len());
        let start = self.journal.len();
        let mut outcomes: BTreeMap<(usize, Str), Vec<Value>> = BTreeMap::new();
        let mut values = Vec::new();
        for arm in arms {
            values.push(self.eval(arm));
            let mut changed = BTreeMap::new();
            for (scope, name, earlier) in self.journal.split_off(start).into_iter().rev() {
                let variables = &mut self.scopes[scope].variables;
                let latest = match earlier {
                    Some(earlier) => variables.insert(name.clone(), earlier),
                    None => variables.remove(&name),
                };
                changed.entry((scope, name)).or_insert(latest);
            }
            for (variable, latest) in changed {
                outcomes.entry(variable).or_default().extend(latest);
            }
        }
        self.journalled_scopes = outer_scopes;
        for ((scope, name), mut outcome) in outcomes {
            if outcome.len() < arms.len() {
                outcome.splice(0..0, self.scopes[scope].variables.get(&name).cloned());
            }
            self.set(scope, name, self.either(outcome));
        }
        self.either(values)
    }

    pub fn set(&mut self, scope: usize, name: Str, value: Value) {
        let earlier = self.scopes[scope].variables.insert(name.clone(), value);
        if scope < self.journalled_scopes {
            self.journal.push((scope, name, earlier));
        }
    }

    pub fn chain(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.scope), |scope| self.scopes[*scope].parent)
    }

    fn home_of(&self, name: &str) -> Option<usize> {
        self.chain().find(|scope| self.scopes[*scope].variables.contains_key(name))
    }
}
