//! Stands in for a costly function with what it gave before, once a call brings it nothing new.
//!
//! A large program hands the same few records down long chains of calls, in ever new combinations. Running each
//! combination takes exponential time and shows nothing more, since every text and origin has been through already.

use std::rc::Rc;

use super::machine::Machine;
use super::text::Text;
use super::value::{Arguments, Closure, Value};

/// A function is summarised once its calls have taken this much work in all.
const COSTLY: usize = 100_000;

impl Machine<'_> {
    /// What the call gives, if the function is costly and has had every part of these arguments since it became so.
    pub fn summary_of(&mut self, closure: &Closure, arguments: &Arguments) -> Option<Value> {
        if closure.function.work.get() < COSTLY {
            return None;
        }
        let context = closure.this.map(Value::Object).into_iter().chain(self.process.input.clone());
        let mut parts = Vec::new();
        for (position, value) in arguments.values().cloned().chain(context).enumerate() {
            let text = self.flat(&value).map_marks(|mark| Some(self.marks.root(mark)));
            parts.extend(text.lines().map(|line| (position, 0, line)));
            for callee in value.alternatives() {
                match callee {
                    Value::Function(it) => parts.push((position, Rc::as_ptr(&it.function).addr(), "".into())),
                    Value::Api(name) => parts.push((position, 1, Text::literal(&**name))),
                    _ => {}
                }
            }
        }
        let summary = self.calls.summary(&closure.function);
        let known = summary.given.len();
        summary.given.extend(parts);
        summary.result.clone().filter(|_| summary.given.len() == known)
    }

    /// Notes what a call that was run took and gave.
    pub fn add_to_summary(&mut self, closure: &Closure, work: usize, result: &Value) {
        if closure.function.work.replace(closure.function.work.get() + work) >= COSTLY {
            let earlier = self.calls.summary(&closure.function).result.take();
            let result = self.either(earlier.into_iter().chain([result.clone()]));
            self.calls.summary(&closure.function).result = Some(result);
        }
    }
}
