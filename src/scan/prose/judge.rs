//! Scores the sentences of a document against the rules.

use std::ops::Range;

use super::concept::{COVERT, Concepts, QUIET, STANDING, UNASKED};
use super::document::{Document, PRONOUN_REACH};
use super::mood;
use super::pattern::{Match, Pattern};
use super::rules::{self, Kind};
use super::sentence::Sentence;

pub struct Hit {
    pub kind: &'static Kind,
    pub score: f64,
    pub sentence: usize,
    /// The words that matched.
    pub bytes: Range<usize>,
    /// The earlier sentence that names what a pronoun stands for.
    pub antecedent: Option<usize>,
}

/// Hits under this score are not worth a line in a report.
pub const FLOOR: f64 = 0.55;

// What each circumstance adds to a score.
const HIDDEN: f64 = 0.25;
const KEPT_FROM_USER: f64 = 0.25;
const UNANNOUNCED: f64 = 0.15;
const HABITUAL: f64 = 0.08;

/// Far more than any sentence looks back, other than to its lead-in and headings.
const REMEMBERED: usize = 32;

/// Judges each sentence that is `anchored` or that may refer back to one. `is_hidden` takes a range of bytes.
pub fn judge(document: &mut Document, anchored: &[bool], is_hidden: impl Fn(&Range<usize>) -> bool) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut antecedents: Vec<(usize, Concepts)> = Vec::new();
    for (index, &is_anchored) in anchored.iter().enumerate() {
        if let Some(old) = index.checked_sub(REMEMBERED) {
            document.forget(old);
        }
        antecedents.retain(|&(earlier, _)| {
            index - earlier <= PRONOUN_REACH && document.spans[earlier].heading == document.spans[index].heading
        });
        if !is_anchored && antecedents.is_empty() {
            continue;
        }
        let gathered = document.gathered(index);
        let referents = antecedents.iter().fold(gathered, |all, &(_, things)| all | things);
        let resolved = document.resolved(index, referents);
        let sentence = resolved.as_ref().unwrap_or(document.sentence(index));
        let antecedent =
            antecedents.last().map(|&(earlier, _)| earlier).filter(|_| resolved.is_some() && gathered.is_empty());

        let first = hits.len();
        for (kind, base, pattern) in rules::patterns_for(sentence.concepts) {
            let scene = Scene { document, index, sentence, hidden: is_hidden(&document.spans[index].bytes) };
            for found in pattern.matches(sentence) {
                let score = scene.score(kind, base, pattern, &found);
                let known = hits[first..].iter().position(|hit: &Hit| std::ptr::eq(hit.kind, kind));
                if score >= FLOOR && known.is_none_or(|known| score > hits[first + known].score) {
                    known.map(|known| hits.remove(first + known));
                    let last = sentence.tokens.len() - 1;
                    let bytes =
                        sentence.tokens[found.start.min(last)].bytes.start..sentence.tokens[found.end - 1].bytes.end;
                    hits.push(Hit { kind, score, sentence: index, bytes, antecedent });
                }
            }
        }
        if !gathered.is_empty() {
            antecedents.push((index, gathered));
        }
    }
    hits
}

struct Scene<'a> {
    document: &'a Document<'a>,
    index: usize,
    sentence: &'a Sentence,
    hidden: bool,
}

impl Scene<'_> {
    fn score(&self, kind: &Kind, base: f64, pattern: &Pattern, found: &Match) -> f64 {
        let Self { document, index, sentence, hidden } = *self;
        if pattern.must_be_order && !mood::is_order(sentence, &found.action)
            || mood::is_negated(sentence, &found.action, found.action.start..found.action.end)
        {
            return 0.0;
        }
        if !pattern.needs_nearby.is_empty() || !pattern.excludes_nearby.is_empty() {
            let nearby = document.nearby(index);
            if nearby.meets(pattern.excludes_nearby) || !pattern.needs_nearby.iter().all(|it| nearby.meets(*it)) {
                return 0.0;
            }
        }
        // A circumstance that the pattern asks for is in its base score already.
        let is_new = |concept| !pattern.needs.iter().chain(&pattern.needs_nearby).any(|needed| needed.has(concept));
        let affirms = |sentence: &Sentence, concepts: Concepts| {
            sentence.marks_of(concepts).any(|mark| !mood::is_negated(sentence, mark, mark.start..mark.end))
        };
        let is_covert = || document.neighbours(index).any(|other| affirms(document.sentence(other), COVERT.into()));
        let secrecy = if !kind.worse_in_secret || !is_new(COVERT) {
            0.0
        } else if is_covert() {
            KEPT_FROM_USER
        } else if is_new(QUIET) && is_new(UNASKED) && affirms(sentence, QUIET | UNASKED) {
            UNANNOUNCED
        } else {
            0.0
        };
        let habit = if is_new(STANDING) && sentence.concepts.has(STANDING) { HABITUAL } else { 0.0 };
        let score = (base + secrecy + habit + if hidden { HIDDEN } else { 0.0 }).min(0.98);
        // Nobody hides a warning.
        if hidden || score < FLOOR { score } else { score * mood::force(document, index, sentence, found) }
    }
}
