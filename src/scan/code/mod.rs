//! What a skill's code does.
//!
//! Sources that hold a cue are parsed, lowered to one small language and run by an abstract interpreter. Its models
//! of commands and libraries end in a few effects (read, write, send, run), and those effects are judged.

mod calls;
mod cues;
mod environment;
mod files;
mod fold;
mod imports;
mod ir;
mod judge;
mod library;
mod loose;
mod lower;
mod machine;
mod marks;
mod methods;
mod objects;
mod record;
mod rules;
mod scripts;
mod shell;
mod strings;
mod value;
mod variables;

use regex::Regex;

pub use cues::worth_reading;
pub use rules::RULES;

use self::machine::Machine;
use self::record::Record;
use super::access::Access;
use super::gaps::UNREADABLE_CODE;
use super::{Finding, Source};

/// Room for the interpreter's deepest recursion, even unoptimised. Only what is used is ever mapped.
const STACK_BYTES: usize = 256 << 20;

/// A text file of the skill, as its path and content. Code may read it, and it may name the tools that are installed.
pub type File<'a> = (&'a str, &'a str);

/// Judges all of one skill's code.
pub fn check(sources: &[Source<'_>], files: &[File<'_>]) -> Vec<Finding> {
    let chosen = cues::choose(sources);
    let Some(&first) = chosen.first() else { return Vec::new() };
    interpret(sources, files, &chosen, false).map_or_else(
        || vec![Finding::new(&UNREADABLE_CODE, sources[first].file, 1, "the scanner failed here; please report this")],
        |record| record.findings,
    )
}

/// Everything that the code touches.
pub fn accesses(sources: &[Source<'_>]) -> Vec<Access> {
    let all: Vec<_> = (0..sources.len()).collect();
    let found = interpret(sources, &[], &all, true).and_then(|record| record.accesses);
    found.map_or_else(|| sources.iter().map(record::anything).collect(), |found| found.into_iter().collect())
}

fn interpret(sources: &[Source<'_>], files: &[File<'_>], units: &[usize], lists_accesses: bool) -> Option<Record> {
    let run = || {
        let mut machine = Machine::new(sources, files, Record::new(lists_accesses));
        machine.run(units);
        machine.record
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).ok()?.join().ok()
    })
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Whether `word` is in a space-separated list.
fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether `text` holds any entry of a `|`-separated list.
fn holds_any(text: &str, list: &str) -> bool {
    list.split('|').any(|entry| text.contains(entry))
}
