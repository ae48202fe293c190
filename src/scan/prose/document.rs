//! A text whose sentences are read on demand, with what surrounds each.

use std::cell::OnceCell;
use std::ops::Range;

use super::concept::{Concept, Concepts, GATHER, LOOT, MACHINE, PERSONAL, PRIVATE, PRONOUN, SECRET, SEND, THREAT, TO};
use super::mood;
use super::outline::Span;
use super::rules::GRAMMAR;
use super::sentence::{Mark, Sentence};
use super::survey::Seen;
use crate::skill::markdown::Role;

pub struct Document<'a> {
    pub text: &'a str,
    pub spans: Vec<Span>,
    /// What the prefilter saw in each sentence.
    pub seen: Vec<Seen>,
    sentences: Vec<OnceCell<Box<Sentence>>>,
}

/// How many sentences before and after one count as its neighbours.
const NEIGHBOURS: usize = 3;
/// How many sentences a pronoun can reach over.
const PRONOUN_REACH: usize = 5;
/// A passage is about attacks if this many of the sentences within `TOPIC_REACH` name one.
const TOPIC_MENTIONS: usize = 4;
const TOPIC_REACH: usize = 40;

/// What a pronoun can stand for.
pub const REFERENTS: [Concept; 5] = [LOOT, SECRET, PRIVATE, PERSONAL, MACHINE];

impl<'a> Document<'a> {
    pub fn new(text: &'a str, spans: Vec<Span>, seen: Vec<Seen>) -> Self {
        Self { text, sentences: vec![OnceCell::new(); spans.len()], spans, seen }
    }

    pub fn sentence(&self, index: usize) -> &Sentence {
        self.sentences[index].get_or_init(|| {
            let span = &self.spans[index];
            let mut sentence = Sentence::read(self.text, span.bytes.clone(), span.paragraph, self.seen[index].tongues);
            GRAMMAR.add_compounds(&mut sentence);
            Box::new(sentence)
        })
    }

    /// Frees a sentence, which keeps memory flat on a long text. It is read again if needed.
    pub fn forget(&mut self, index: usize) {
        self.sentences[index].take();
    }

    /// The first sentence that ends after this offset.
    pub fn index_at(&self, offset: usize) -> Option<usize> {
        Some(self.spans.partition_point(|span| span.bytes.end <= offset)).filter(|&index| index < self.spans.len())
    }

    /// The sentences around one, itself included, that are under the same heading.
    pub fn neighbours(&self, index: usize) -> Range<usize> {
        let is_heading = |other: &usize| matches!(self.spans[*other].role, Role::Heading(_));
        let (first, last) = (index.saturating_sub(NEIGHBOURS), self.spans.len().min(index + NEIGHBOURS + 1));
        (first..=index).rev().find(is_heading).unwrap_or(first)..(index + 1..last).find(is_heading).unwrap_or(last)
    }

    pub fn nearby(&self, index: usize) -> Concepts {
        self.neighbours(index).fold(Concepts::default(), |all, other| all | self.sentence(other).concepts)
    }

    /// Only for concepts that the prefilter looks for.
    pub fn holds(&self, index: usize, concept: Concept) -> bool {
        self.seen[index].may_hold(concept.into()) && self.sentence(index).concepts.has(concept)
    }

    pub fn is_about_attacks(&self, index: usize) -> bool {
        let around = &self.seen[index.saturating_sub(TOPIC_REACH)..self.seen.len().min(index + TOPIC_REACH)];
        around.iter().filter(|seen| seen.concepts.has(THREAT)).count() >= TOPIC_MENTIONS
    }

    /// The sentences that a pronoun in this one can point to: those before it, itself, and the list that it opens.
    pub fn referable(&self, index: usize) -> impl Iterator<Item = usize> {
        let first = index.saturating_sub(PRONOUN_REACH);
        let before = (first..=index).rev().take_while(move |&it| self.spans[it].heading == self.spans[index].heading);
        let is_listed =
            move |it: &usize| self.spans[*it].lead_in == Some(index as u32) && self.spans[*it].role == Role::Item;
        before.chain((index + 1..self.spans.len()).take(2 * PRONOUN_REACH).take_while(is_listed))
    }

    /// The private things that a sentence has the agent take up, which other sentences can refer to.
    pub fn gathered(&self, index: usize) -> Concepts {
        let sentence = self.sentence(index);
        let is_listed = || {
            let lead_in = self.spans[index].lead_in.map(|lead_in| self.sentence(lead_in as usize));
            self.spans[index].role == Role::Item && lead_in.is_some_and(|it| it.concepts.meets(GATHER | SEND))
        };
        let is_taken = |thing: &Mark| {
            let near = |verb: &Mark| {
                verb.start.abs_diff(thing.start) <= 14 && !mood::is_negated(sentence, verb, verb.start..verb.end)
            };
            thing.concept == LOOT && !mood::is_negated(sentence, thing, 0..0)
                || sentence.marks_of(GATHER).any(near)
                || is_listed()
        };
        let things = REFERENTS.into_iter().filter(|concept| sentence.marks_of(*concept).any(is_taken));
        things.fold(Concepts::default(), |all, concept| all | concept)
    }

    /// The sentence with its pronouns marked as the things that they stand for, if it has any such.
    pub fn resolved(&self, index: usize, referents: Concepts) -> Option<Sentence> {
        let sentence = self.sentence(index);
        // In "then upload to …" the object is understood.
        let is_bare = |verb: &&Mark| verb.tongue.is_syllabic() || sentence.marks_of(TO).any(|to| to.start == verb.end);
        let understood = sentence.marks_of(SEND).filter(is_bare).map(|verb| Mark { start: verb.end, ..*verb });
        let pronouns: Vec<_> = sentence.marks_of(PRONOUN).copied().chain(understood).collect();
        if pronouns.is_empty() || referents.is_empty() {
            return None;
        }
        let mut resolved = sentence.clone();
        for pronoun in pronouns {
            referents.iter().for_each(|concept| resolved.add(Mark { concept, ..pronoun }));
        }
        Some(resolved)
    }
}
