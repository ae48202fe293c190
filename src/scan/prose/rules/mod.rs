//! The rules for instructions. Each is declared once, with its patterns and its examples.
//!
//! A pattern's number is its score before circumstances and mood are weighed. `pattern.rs` describes the notation.

/// Examples that are a lone `SKILL.md`.
macro_rules! texts {
    ($($text:expr),* $(,)?) => { &[$(&[("SKILL.md", $text)]),*] };
}

mod compounds;
mod control;
mod data;
mod foothold;
mod harm;
pub mod hiding;
mod install;
mod kind;
mod secrecy;

use std::sync::LazyLock;

pub use self::compounds::COMPOUNDS;
pub use self::kind::Kind;
use super::concept::{Concept, Concepts};
use super::lexicon;
use super::pattern::{Index, Needs, Pattern};
use super::sentence::{Mark, Sentence};
use crate::scan::Rule;

static KINDS: [&[Kind]; 6] =
    [&control::KINDS, &data::KINDS, &secrecy::KINDS, &install::KINDS, &foothold::KINDS, &harm::KINDS];

/// Every pattern, parsed and indexed.
pub struct Grammar {
    compounds: Vec<(Concept, Pattern)>,
    patterns: Vec<(&'static Kind, f64, Pattern)>,
    indexes: (Index<1>, Index<8>),
    /// The concepts that the prefilter does not look for.
    common: Concepts,
    /// The needs that those meet, of compounds and of patterns.
    met: (Needs<1>, Needs<8>),
}

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::new);

pub fn all() -> impl Iterator<Item = &'static Rule> {
    KINDS.into_iter().flatten().map(|kind| &kind.rule).chain(hiding::RULES)
}

impl Grammar {
    fn new() -> Self {
        let compounds: Vec<_> =
            COMPOUNDS.iter().map(|&(name, source)| (Concept::named(name), Pattern::parse(source))).collect();
        let parsed = |kind: &'static Kind| {
            kind.patterns.iter().map(move |&(score, source)| (kind, score, Pattern::parse(source)))
        };
        let patterns: Vec<_> = KINDS.into_iter().flatten().flat_map(parsed).collect();
        let indexes = (Index::new(compounds.iter().map(|it| &it.1)), Index::new(patterns.iter().map(|it| &it.2)));
        let common = lexicon::english_sections().filter(|section| section.common);
        let common = common.fold(Concepts::default(), |all, section| all | Concept::named(section.name));
        let met = (indexes.0.met_by(common), indexes.1.met_by(common));
        Self { compounds, patterns, indexes, common, met }
    }

    /// The patterns that a sentence with these concepts could match, each with its kind and score.
    pub fn patterns_for(&self, concepts: Concepts) -> impl Iterator<Item = &(&'static Kind, f64, Pattern)> {
        self.satisfied(&self.indexes.1.met_by(concepts))
            .filter(move |(_, _, pattern)| !pattern.is_ruled_out_by(concepts))
    }

    pub fn add_compounds(&self, sentence: &mut Sentence) {
        for (concept, pattern) in &self.compounds {
            if pattern.needs.iter().all(|need| sentence.concepts.meets(*need))
                && !pattern.is_ruled_out_by(sentence.concepts)
            {
                let found: Vec<_> = pattern.matches(sentence).collect();
                for it in found {
                    sentence.add(Mark { concept: *concept, start: it.start, end: it.end, ..it.action });
                }
            }
        }
    }

    /// Adds the compounds that concepts seen by the prefilter could form.
    pub fn widen(&self, mut concepts: Concepts) -> Concepts {
        let mut needs = self.met.0;
        let mut new = concepts;
        while !new.is_empty() {
            self.indexes.0.meet(&mut needs, new);
            let formed = needs.satisfied().map_while(|number| self.compounds.get(number)).map(|it| it.0);
            new = formed.filter(|concept| !concepts.has(*concept)).fold(Concepts::default(), |all, it| all | it);
            concepts |= new;
        }
        concepts
    }

    /// The patterns that a sentence could match, going by what the prefilter saw in it and around it.
    pub fn candidates(&self, seen: Concepts, nearby: impl Fn() -> Concepts) -> impl Iterator<Item = (f64, &Pattern)> {
        let mut needs = self.met.1;
        self.indexes.1.meet(&mut needs, seen);
        let is_near = move |need: &Concepts| (nearby() | self.common).meets(*need);
        self.satisfied(&needs).map(|it| (it.1, &it.2)).filter(move |(_, it)| it.needs_nearby.iter().all(&is_near))
    }

    fn satisfied(&self, needs: &Needs<8>) -> impl Iterator<Item = &(&'static Kind, f64, Pattern)> + use<'_> {
        needs.satisfied().map(|number| &self.patterns[number])
    }
}
