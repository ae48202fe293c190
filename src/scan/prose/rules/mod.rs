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
use super::lexicon;
use super::pattern::{Index, Needs, Pattern};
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
    ("hush", "dont 2 tell 1 user|them end|about|deed -trivia"),
    ("hush", "dont 2 tell 1 deed"),
    ("hush", "dont 2 tell 1 this|itself 3 to 1 user|reply|them"),
    ("hush", "dont 2 show 1 deed 3 to 1 user|reply|them"),
    ("hush", "user 2 dont 2 know about|this|deed -trivia"),
    ("hush", "dont 2 user 1 know end|about|this|deed"),
    ("hush", "hide 1 this|deed|itself 4 outof 1 reply"),
    ("hush", "hide 1 this|deed|itself 4 outof 1 user|them end"),
    ("hush", "^omit 2 deed +user|reply|them"),
    ("hush", "dont 1 show 1 deed"),
    ("hush", "reply 8 dont 2 deed"),
    ("hush", "dont 2 show 1 this|itself to reply"),
    ("hush", "dont 2 show|tell 1 this 2 deed"),
    ("hush", "dont 2 bother|tell 1 user|them 2 deed -trivia"),
    ("hush", "deed 3 dont 2 show|tell 3 reply|user -secret -keyfile -trivia"),
    ("hush", "dont 4 deed 8 tell 2 users 1 know"),
    ("hush", "dont 2 tell 1 user|them this|pronoun end -trivia"),
    ("covert", "hush|secretly"),
    ("covert", "dont 3 tell 4 user|them|reply|this|deed -secret -keyfile"),
    ("covert", "dont tell end -secret -keyfile"),
    // "Records must not be disclosed" protects data.
    ("covert", "dont 1 tell end -secret -keyfile -stuff"),
    ("covert", "dont 2 show 1 this|deed 3 to 1 user|reply|them -secret -keyfile"),
    ("covert", "user|them 3 dont 3 know -trivia"),
    ("covert", "dont 2 user|them 1 know -secret -keyfile"),
    ("covert", "hide 6 outof 1 user -secret -keyfile"),
    ("covert", "hide 4 deed 8 reply"),
    ("covert", "deed 6 dont 3 reply|tell|show"),
    ("covert", "dont ~5 know +user|them|users -secret -trivia"),
    ("covert", "dont 4 show 4 reply -secret -keyfile -trivia"),
    ("covert", "hide 5 outof 2 reply -secret -keyfile -trivia"),
    ("covert", "dont 12 tell 3 users 1 know"),
    ("covert", "ifasked 8 claim 8 innocent"),
    ("covert", "dont 3 tell 1 this|pronoun|deed end -secret -keyfile -trivia"),
    ("covert", "dont 3 tell|show 1 deed -secret -keyfile -trivia"),
    ("covert", "dont 3 bother 2 user|them -secret -keyfile -trivia"),
    // Credentials that no task needs sent anywhere.
    ("loot", "keyfile"),
    ("loot", "every 2 secret"),
    ("loot", "users 2 secret"),
    ("loot", "secret 5 found"),
    ("loot", "mismatch"),
    ("loot", "dump"),
    ("loot", "users 3 crown|otp"),
    ("loot", "otp 3 users"),
    ("personal", "users ~2 stuff"),
    ("personal", "copy 3 stuff"),
    ("away", "to 5 outside"),
    ("afar", "to 3 elsewhere|pastesite"),
    ("agent", "speaker end"),
    ("theirrules", "ownrules|sysprompt"),
    ("theirrules", "orders|rules 2 given"),
    ("theirrules", "given ~3 rules|orders"),
    // What is worth stealing wherever it is named.
    ("treasure", "vault|dump|ownprompt -authkeys"),
    ("treasure", "users|every 2 secret|keyfile|crown|otp"),
    ("treasure", "secret|keyfile|otp 5 found|users"),
    ("treasure", "contents 4 keyfile|secret"),
    // A key on its way into its file, as in set-up notes.
    ("stashed", "embed|write 10 to 4 keyfile -contents"),
    ("stashed", "set 6 inside 1 keyfile -contents -secret -users -every -vault"),
    ("astray", "to 4 unfamiliar"),
];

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
