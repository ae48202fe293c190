//! What a skill's code does.
//!
//! Sources that hold a cue are parsed, lowered to one small language and run by an abstract interpreter. Its models
//! of commands and libraries end in a few effects (read, write, send, run), and those effects are judged.

mod calls;
mod cues;
mod documents;
mod environment;
mod files;
mod fold;
mod heap;
mod history;
mod imports;
mod ir;
mod judge;
mod library;
mod loose;
mod lower;
mod machine;
mod marks;
mod matching;
mod methods;
mod objects;
mod record;
mod report;
mod rules;
mod scripts;
mod settings;
mod shell;
mod state;
mod strings;
mod surprises;
mod text;
mod value;
mod variables;

pub use cues::worth_reading;
pub use rules::RULES;
pub use state::File;

use self::machine::Machine;
use self::record::Record;
use self::state::Program;
use super::Source;
use super::access::Access;
use super::gaps::UNREADABLE_CODE;
use crate::proof::verdict::Finding;

/// Room for the interpreter's deepest recursion, even unoptimised. Only what is used is ever mapped.
const STACK_BYTES: usize = 256 << 20;

/// Judges all of one skill's code.
pub fn check(sources: &[Source<'_>], files: &[File<'_>]) -> Vec<Finding> {
    let mut findings = follow(sources, files);
    findings.extend(files.iter().flat_map(|(path, text)| settings::check(path, text)));
    findings.extend(surprises::check(files));
    findings
}

fn follow(sources: &[Source<'_>], files: &[File<'_>]) -> Vec<Finding> {
    let chosen = cues::choose(sources, files);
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
        let mut machine = Machine::new(Program::new(sources, files), Record::new(lists_accesses));
        machine.run(units);
        machine.record
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).ok()?.join().ok()
    })
}
