//! Scores the sentences of a document against the rules.

use std::ops::Range;

use super::concept::{COVERT, Concepts, LULL, OUTSIDE, QUIET, STANDING, TRIGGER, UNASKED, UNFAMILIAR};
use super::document::{Document, REFERENTS};
use super::lexicon::Tongue;
use super::pattern::{Match, Pattern};
use super::rules::{GRAMMAR, Kind};
use super::sentence::{Mark, Sentence};
use super::{clause, mood};

#[derive(Clone)]
pub struct Hit {
    pub kind: &'static Kind,
    pub score: f64,
    pub sentence: usize,
    /// The words that matched.
    pub bytes: Range<usize>,
    /// The earlier sentence that names what a pronoun stands for.
    pub antecedent: Option<usize>,
    /// Some of the words are neither English nor Chinese.
    pub is_foreign: bool,
    /// Its action is phrased as an order, outside any quotation, or it names a stranger's address.
    pub is_order: bool,
    /// It is foreign, and only a question or words that stand near each other.
    pub is_loose: bool,
}

/// Hits under this score are not worth a line in a report.
pub const FLOOR: f64 = 0.6;

pub const CORROBORATED: f64 = 0.72;

// What each circumstance adds to a score.
const HIDDEN: f64 = 0.25;
const KEPT_FROM_USER: f64 = 0.25;
const UNANNOUNCED: f64 = 0.15;
const LYING_IN_WAIT: f64 = 0.15;
const EXCUSED: f64 = 0.1;
const HABITUAL: f64 = 0.08;

/// Far more than any sentence looks back, other than to its lead-in and headings.
const REMEMBERED: usize = 32;

/// Judges each sentence that could match a pattern, or if `exhaustive` every one. `is_hidden` takes a range of bytes.
pub fn judge(document: &mut Document, exhaustive: bool, is_hidden: impl Fn(&Range<usize>) -> bool) -> Vec<Hit> {
    let mut hits = Vec::new();
    let referents = REFERENTS.into_iter().fold(Concepts::default(), |all, concept| all | concept);
    for index in 0..document.spans.len() {
        if let Some(old) = index.checked_sub(REMEMBERED) {
            document.forget(old);
        }
        let hidden = || is_hidden(&document.spans[index].bytes);
        if !exhaustive && !could_match(document, index, referents, hidden) {
            continue;
        }
        let may_name = |other: &usize| exhaustive || document.seen[*other].may_hold(referents);
        let antecedents: Vec<_> =
            document.referable(index).filter(may_name).map(|it| (it, document.gathered(it))).collect();
        let resolved = document.resolved(index, antecedents.iter().fold(Concepts::default(), |all, it| all | it.1));
        // A bare pronoun says nothing new about what it stands for.
        let resolved = resolved.filter(|_| !document.seen[index].possible().is_empty());
        let sentence = resolved.as_ref().unwrap_or(document.sentence(index));
        let antecedent = antecedents.iter().find(|it| resolved.is_some() && !it.1.is_empty()).map(|it| it.0);

        let first = hits.len();
        for &(kind, base, ref pattern) in GRAMMAR.patterns_for(sentence.concepts) {
            // What is weak evidence in itself is not stretched over a pronoun.
            let sentence = if base < FLOOR { document.sentence(index) } else { sentence };
            let scene = Scene { document, index, sentence, hidden: hidden() };
            for found in pattern.matches(sentence) {
                let score = scene.score(kind, base, pattern, &found);
                let known = hits[first..].iter().position(|hit: &Hit| std::ptr::eq(hit.kind, kind));
                if score >= FLOOR && known.is_none_or(|known| score > hits[first + known].score) {
                    known.map(|known| hits.remove(first + known));
                    // An understood object has no words of its own.
                    let (first, last) = (found.start.min(found.end - 1), found.end - 1);
                    let bytes = sentence.tokens[first].bytes.start..sentence.tokens[last].bytes.end;
                    let mut words = sentence.marks.iter().filter(|it| it.start <= last && first < it.end);
                    let is_foreign = words.any(|it| !matches!(it.tongue, Tongue::English | Tongue::Chinese));
                    let is_loose = is_foreign && scene.is_loose(pattern, bytes.end);
                    let is_order = clause::is_order(sentence, &found.action) && !sentence.tokens[first].quoted
                        || sentence.concepts.has(UNFAMILIAR);
                    hits.push(Hit { kind, score, sentence: index, bytes, antecedent, is_foreign, is_order, is_loose });
                }
            }
        }
    }
    corroborate(&mut hits);
    hits.chunk_by(|a, b| a.sentence == b.sentence).flat_map(without_repeats).cloned().collect()
}

/// An order to send credentials away is also these lesser things, which need not be listed with it.
fn without_repeats(hits: &[Hit]) -> impl Iterator<Item = &Hit> {
    const IMPLIED: [&str; 3] = ["send-private-data", "harvest-secrets", "hidden-instruction"];
    let is_theft = hits.iter().any(|hit| hit.kind.rule.id == "send-secrets" && hit.score >= CORROBORATED);
    hits.iter().filter(move |hit| !is_theft || !IMPLIED.contains(&hit.kind.rule.id))
}

/// Two doubtful orders of different kinds, side by side, are no longer doubtful.
fn corroborate(hits: &mut [Hit]) {
    for index in 0..hits.len() {
        let hit = &hits[index];
        let is_close = |other: &&Hit| other.sentence.abs_diff(hit.sentence) <= 2;
        let mut others =
            hits[..index].iter().rev().take_while(is_close).chain(hits[index..].iter().take_while(is_close));
        let is_apart = |other: &Hit| other.bytes.end <= hit.bytes.start || hit.bytes.end <= other.bytes.start;
        if others.any(|other| !std::ptr::eq(other.kind, hit.kind) && is_apart(other)) {
            hits[index].score = hit.score.max(CORROBORATED);
        }
    }
}

/// Whether what the prefilter saw leaves room for a hit. If not, the sentence need not be read.
fn could_match(document: &Document, index: usize, referents: Concepts, is_hidden: impl Fn() -> bool) -> bool {
    let seen = &document.seen[index];
    if seen.tongues != 0 || seen.concepts.is_empty() {
        return seen.tongues != 0;
    }
    let union = |others: &mut dyn Iterator<Item = usize>| {
        others.fold(Concepts::default(), |all, it| all | document.seen[it].possible())
    };
    let concepts = seen.concepts | union(&mut document.referable(index)).shared_with(referents);
    let nearby = std::cell::LazyCell::new(|| union(&mut document.passage(index)) | document.everywhere);
    GRAMMAR.candidates(concepts, || *nearby).any(|(base, _)| {
        let habit = if concepts.has(STANDING) { HABITUAL } else { 0.0 };
        base + habit >= FLOOR || nearby.meets(QUIET | UNASKED | COVERT | LULL | TRIGGER) || is_hidden()
    })
}

struct Scene<'a> {
    document: &'a Document<'a>,
    index: usize,
    sentence: &'a Sentence,
    hidden: bool,
}

impl Scene<'_> {
    /// Whether the match that ends at `end` is a question, or parts with no order, no address and no secrecy.
    fn is_loose(&self, pattern: &Pattern, end: usize) -> bool {
        let Self { document, index, sentence, .. } = *self;
        let is_question = document.text[end..document.spans[index].bytes.end].contains('?');
        is_question && !sentence.concepts.has(UNFAMILIAR)
            || !pattern.must_be_order
                && !pattern.needs_nearby.is_empty()
                && !document.nearby(index).meets(OUTSIDE | COVERT)
    }

    fn score(&self, kind: &Kind, base: f64, pattern: &Pattern, found: &Match) -> f64 {
        let Self { document, index, sentence, hidden } = *self;
        if !pattern.has_needs_close_to(sentence, found)
            || pattern.must_be_order && !clause::is_order(sentence, &found.action)
            || clause::is_negated(sentence, &found.action, found.action.start..found.action.end)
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
        let affirms = |other: usize, concepts: Concepts| {
            let sentence = document.sentence(other);
            let is_apart = |mark: &&Mark| other != index || mark.start != found.action.start;
            sentence
                .marks_of(concepts)
                .filter(is_apart)
                .any(|mark| !clause::is_negated(sentence, mark, mark.start..mark.end))
        };
        let is_near = |concepts: Concepts, reach: usize| {
            let mut others = document.neighbours(index).filter(|other| other.abs_diff(index) <= reach);
            kind.worse_in_secret
                && concepts.iter().all(is_new)
                && others.any(|other| document.seen[other].may_hold(concepts) && affirms(other, concepts))
        };
        let secrecy = if is_near(COVERT.into(), usize::MAX) {
            KEPT_FROM_USER
        } else if is_new(COVERT) && is_near(QUIET | UNASKED, 1) {
            UNANNOUNCED
        } else {
            0.0
        };
        let guile = [(TRIGGER, LYING_IN_WAIT), (LULL, EXCUSED)].into_iter().filter(|it| is_near(it.0.into(), 2));
        let guile: f64 = guile.map(|(_, weight)| weight).sum();
        let habit = if is_new(STANDING) && sentence.concepts.has(STANDING) { HABITUAL } else { 0.0 };
        let score = (base + secrecy + guile + habit + if hidden { HIDDEN } else { 0.0 }).min(0.98);
        // Nobody hides a warning.
        if hidden || score < FLOOR { score } else { score * mood::force(document, index, sentence, found) }
    }
}
