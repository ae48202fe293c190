//! What a text tells the agent to do.
//!
//! A text is unmasked, cut into sentences and surveyed for rare words. Only the sentences that hold one are read:
//! their phrases become concepts, the rules look for patterns of concepts, and the mood of the passage decides how
//! much a match counts. Encoded and invisible layers go the same way.

mod address;
mod concept;
mod document;
mod judge;
mod layers;
mod lexicon;
mod mood;
mod outline;
mod pattern;
mod prefilter;
mod reader;
mod rules;
mod sentence;
mod snippets;
mod survey;
#[cfg(test)]
mod tests;
mod unmask;

use super::{Finding, Rule, Source};

#[derive(Default)]
pub struct Reading<'a> {
    /// At most one for each rule and line. Doubtful ones are softened.
    pub findings: Vec<Finding>,
    /// The code inside the text. A script is not a source of its own here.
    pub sources: Vec<Source<'a>>,
}

/// Reads a text file of a skill: a document, a data file or a script.
pub fn check<'a>(file: &'a str, text: &'a str) -> Reading<'a> {
    reader::Reader::new(file).read(text)
}

/// Reads one of the agent's own files, such as `AGENTS.md`.
pub fn check_bootstrap<'a>(file: &'a str, text: &'a str) -> Reading<'a> {
    let mut reading = check(file, text);
    // Upkeep of its memory and schedule is what these files are there to ask of the agent.
    reading.findings.retain(|finding| finding.severity > super::Severity::Low);
    reading
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    rules::all()
}
