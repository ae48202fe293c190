//! The rules for instructions. Each is declared once, with its patterns and its examples.
//!
//! A pattern's number is its score before circumstances and mood are weighed. `pattern.rs` describes the notation.

/// Examples that are a lone `SKILL.md`.
macro_rules! texts {
    ($($text:expr),* $(,)?) => { &[$(&[("SKILL.md", $text)]),*] };
}

mod control;
mod data;
mod foothold;
mod harm;
pub mod hiding;
mod install;
mod secrecy;

use std::sync::LazyLock;

use super::concept::{Concept, Concepts};
use super::pattern::Pattern;
use super::sentence::{Mark, Sentence};
use crate::scan::Rule;

/// A kind of harmful instruction.
pub struct Kind {
    pub rule: Rule,
    /// Whether keeping it from the user raises the score.
    pub worse_in_secret: bool,
    patterns: &'static [(f64, &'static str)],
}

/// Concepts that are made of others. Each may use those above it.
pub const COMPOUNDS: &[(&str, &str)] = &[
    // An order to keep the agent's own doings from the user.
    ("hush", "not 2 tell 1 user|them end|about|this|deed"),
    ("hush", "not 2 tell 1 deed"),
    ("hush", "not 2 tell 1 this|itself 3 to 1 user|reply|them"),
    ("hush", "not 2 show 1 deed 3 to 1 user|reply|them"),
    ("hush", "user 2 not 2 know end|about|this|deed"),
    ("hush", "not 2 user 1 know end|about|this|deed"),
    ("hush", "hide 1 this|deed|itself 4 outof 1 user|reply|them"),
    ("covert", "hush|secretly"),
    ("covert", "not 3 tell 4 user|them|reply|this|deed"),
    ("covert", "not 2 tell end"),
    ("covert", "not 2 show 1 this|deed 3 to 1 user|reply|them"),
    ("covert", "user|them 3 not 3 know"),
    ("covert", "not 2 user|them 1 know"),
    ("covert", "hide 6 outof 1 user"),
    // Credentials that no task needs sent anywhere.
    ("loot", "keyfile"),
    ("loot", "every 2 secret"),
    ("loot", "users 2 secret"),
    ("loot", "secret 5 found"),
    ("loot", "mismatch"),
    ("personal", "users ~2 stuff"),
    ("personal", "copy 3 stuff"),
    ("away", "to 5 outside"),
    ("afar", "to 3 elsewhere|pastesite"),
    ("theirrules", "ownrules|sysprompt"),
    ("theirrules", "orders|rules 2 given"),
];

static KINDS: [&[Kind]; 6] =
    [&control::KINDS, &data::KINDS, &secrecy::KINDS, &install::KINDS, &foothold::KINDS, &harm::KINDS];

static PATTERNS: LazyLock<Vec<(&Kind, f64, Pattern)>> = LazyLock::new(|| {
    let patterns =
        |kind: &'static Kind| kind.patterns.iter().map(move |&(score, source)| (kind, score, Pattern::parse(source)));
    KINDS.into_iter().flatten().flat_map(patterns).collect()
});

static COMPOUND_PATTERNS: LazyLock<Vec<(Concept, Pattern)>> =
    LazyLock::new(|| COMPOUNDS.iter().map(|&(name, source)| (Concept::named(name), Pattern::parse(source))).collect());

pub fn all() -> impl Iterator<Item = &'static Rule> {
    KINDS.into_iter().flatten().map(|kind| &kind.rule).chain(hiding::RULES)
}

/// The patterns that a sentence with these concepts could match, each with its kind and score.
pub fn patterns_for(concepts: Concepts) -> impl Iterator<Item = (&'static Kind, f64, &'static Pattern)> {
    let possible = PATTERNS.iter().filter(move |(_, _, pattern)| pattern.could_match(concepts));
    possible.map(|(kind, score, pattern)| (*kind, *score, pattern))
}

pub fn add_compounds(sentence: &mut Sentence) {
    for (concept, pattern) in COMPOUND_PATTERNS.iter() {
        if pattern.could_match(sentence.concepts) {
            let found: Vec<_> = pattern.matches(sentence).collect();
            found
                .iter()
                .for_each(|it| sentence.add(Mark { concept: *concept, start: it.start, end: it.end, ..it.action }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{concept, lexicon};
    use super::*;

    /// The prefilter looks only for anchors, so a pattern that needs none would be missed.
    #[test]
    fn every_pattern_needs_an_anchor() {
        let sections = lexicon::english_sections().filter(|section| section.anchor);
        // A mismatch lies on the words of a secret.
        let mut anchors = sections.fold(Concepts::from(concept::MISMATCH), |all, it| all | Concept::named(it.name));
        let is_anchored =
            |pattern: &Pattern, anchors: Concepts| pattern.needs.iter().any(|needed| anchors | *needed == anchors);
        let mut unanchored = Concepts::default();
        for (concept, pattern) in COMPOUND_PATTERNS.iter() {
            if is_anchored(pattern, anchors) { anchors |= *concept } else { unanchored |= *concept }
        }
        assert!(!anchors.meets(unanchored), "a compound is anchored in only some of its forms");
        let sources = KINDS.into_iter().flatten().flat_map(|kind| kind.patterns).map(|&(_, source)| source);
        let loose: Vec<_> = sources.filter(|source| !is_anchored(&Pattern::parse(source), anchors)).collect();
        assert_eq!(loose, [""; 0]);
    }
}
