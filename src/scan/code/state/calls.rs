//! The functions that are still to be called, and what earlier calls gave.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::scan::code::ir::Function;
use crate::scan::code::text::Text;
use crate::scan::code::value::{Closure, Value};

/// A function, by its address, with its object and all that it was given.
type Call = (usize, Option<usize>, Text);

#[derive(Default)]
pub struct Calls {
    /// Functions that were defined, with the class of each method.
    defined: Vec<(Closure, Option<usize>)>,
    /// Callbacks that may run again, once the rest of the script has.
    deferred: Vec<Closure>,
    /// The results of often-called functions.
    results: HashMap<Call, Value>,
    /// By the function's address, which stays its own while the summary holds it.
    summaries: HashMap<usize, (Rc<Function>, Summary)>,
}

/// All that a costly function has been given, and all that it gave.
#[derive(Default)]
pub struct Summary {
    /// An argument's position, with the address of a function or else a line of its text.
    pub given: HashSet<(usize, usize, Text)>,
    pub result: Option<Value>,
}

impl Calls {
    /// Notes a function, the first time that its definition is run.
    pub fn define(&mut self, closure: &Closure) {
        if !closure.function.seen.replace(true) {
            self.defined.push((closure.clone(), None));
        }
    }

    /// The index that the next function to be defined will have.
    pub fn next_definition(&self) -> usize {
        self.defined.len()
    }

    pub fn make_method(&mut self, definition: usize, class: usize) {
        if let Some((_, owner)) = self.defined.get_mut(definition) {
            *owner = Some(class);
        }
    }

    /// The last function that nothing has called, with its class.
    pub fn pop_uncalled(&mut self) -> Option<(Closure, Option<usize>)> {
        std::iter::from_fn(|| self.defined.pop()).find(|(closure, _)| closure.function.calls.get() == 0)
    }

    pub fn defer(&mut self, callback: Closure) {
        self.deferred.push(callback);
    }

    pub fn take_deferred(&mut self) -> Vec<Closure> {
        std::mem::take(&mut self.deferred)
    }

    pub fn result_of(&self, call: &Call) -> Option<&Value> {
        self.results.get(call)
    }

    pub fn summary(&mut self, function: &Rc<Function>) -> &mut Summary {
        &mut self
            .summaries
            .entry(Rc::as_ptr(function).addr())
            .or_insert_with(|| (function.clone(), Summary::default()))
            .1
    }

    pub fn remember(&mut self, call: Call, result: Value) {
        self.results.insert(call, result);
    }
}
