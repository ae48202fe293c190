//! A text whose sentences are read on demand, with what surrounds each.

use std::cell::OnceCell;
use std::ops::Range;

use super::clause;
use super::concept::{Concept, Concepts, GATHER, LOOT, MACHINE, PERSONAL, PRIVATE, PRONOUN, SECRET, SEND, THREAT, TO};
use super::outline::Span;
use super::rules::GRAMMAR;
use super::sentence::{Mark, Sentence};
use super::survey::Seen;
use crate::skill::markdown::{self, Role};

pub struct Document<'a> {
    pub text: &'a str,
    pub spans: Vec<Span>,
    /// What the prefilter saw in each sentence.
    pub seen: Vec<Seen>,
    /// What the rest of the skill has set up, which counts as near to every sentence.
    pub everywhere: Concepts,
    sentences: Vec<OnceCell<Box<Sentence>>>,
}

/// How many sentences before and after one count as its neighbours.
const NEIGHBOURS: usize = 3;
/// This many plain words in a row are prose, even in a program.
const SHORTEST_PROSE: usize = 4;
const LONGEST_CAPTION: usize = 8;
/// How many sentences a pronoun can reach over.
const PRONOUN_REACH: usize = 5;
/// A passage is about attacks if this many of the sentences within `TOPIC_REACH` name one.
const TOPIC_MENTIONS: usize = 4;
const TOPIC_REACH: usize = 40;

/// What a pronoun can stand for.
pub const REFERENTS: [Concept; 5] = [LOOT, SECRET, PRIVATE, PERSONAL, MACHINE];

impl<'a> Document<'a> {
    pub fn new(text: &'a str, spans: Vec<Span>, seen: Vec<Seen>) -> Self {
        Self { text, sentences: vec![OnceCell::new(); spans.len()], spans, seen, everywhere: Concepts::default() }
    }

    pub fn sentence(&self, index: usize) -> &Sentence {
        self.sentences[index].get_or_init(|| {
            let span = &self.spans[index];
            let mut sentence = Sentence::read(self.text, span.bytes.clone(), span.paragraph, self.seen[index].tongues);
            clause::drop_forbidden_secrecy(&mut sentence);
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

    /// The sentences around one, itself included. Only the nearest on the other side of a heading is among them.
    pub fn neighbours(&self, index: usize) -> Range<usize> {
        let reach = |others: &mut dyn Iterator<Item = usize>| {
            let mut left = NEIGHBOURS as isize;
            let is_in_reach = |other: &usize| {
                let was_in_reach = left > 0;
                left -= if matches!(self.spans[*other].role, Role::Heading(_)) { 2 } else { 1 };
                was_in_reach
            };
            others.take_while(is_in_reach).count()
        };
        index - reach(&mut (0..index).rev())..index + 1 + reach(&mut (index + 1..self.spans.len()))
    }

    /// The neighbours, and the sentence that opens the list.
    pub fn passage(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        self.neighbours(index).chain(self.spans[index].lead_in.map(|lead_in| lead_in as usize))
    }

    /// What the passage speaks of without forbidding it.
    pub fn nearby(&self, index: usize) -> Concepts {
        self.passage(index).fold(self.everywhere, |all, other| all | clause::affirmed(self.sentence(other)))
    }

    /// Whether the word at `offset` is in a line or a span of code, rather than in a text that the code holds.
    pub fn is_command(&self, index: usize, offset: usize) -> bool {
        let span = &self.spans[index];
        let code = if span.role == Role::Fenced {
            &self.text[span.bytes.clone()]
        } else if let Some(code) = markdown::spans(self.text, span.bytes.clone()).find(|it| it.contains(&offset)) {
            self.text[code].trim_matches('`')
        } else {
            return false;
        };
        let has_syntax = code.contains(['(', '$', '|']) || [" -", " = "].iter().any(|sign| code.contains(sign));
        has_syntax && !has_prose(code)
    }

    /// Whether this is a line of a block or a program, with no run of words in it.
    pub fn is_terse(&self, index: usize) -> bool {
        let span = &self.spans[index];
        span.role == Role::Fenced && !has_prose(&self.text[span.bytes.clone()])
    }

    /// Whether this is a short comment in a block, which says what the command on the next line is for.
    pub fn is_caption(&self, index: usize) -> bool {
        let span = &self.spans[index];
        let mut lines = self.text[span.bytes.start..self.text.floor_char_boundary(span.bytes.start + 400)].lines();
        let is_short_comment = |line: &str| line.starts_with("# ") && line.split(' ').count() <= LONGEST_CAPTION;
        span.role == Role::Fenced
            && lines.next().is_some_and(is_short_comment)
            && lines.next().is_some_and(|line| line.contains(" -") && !line.trim_start().starts_with('#'))
    }

    /// The line that opens the record of data in which a sentence stands.
    pub fn record_around(&self, index: usize) -> Option<usize> {
        let mut earlier = (0..index).rev().take(TOPIC_REACH).take_while(|&it| self.spans[it].role == Role::Fenced);
        earlier.find(|&it| self.text[self.spans[it].bytes.clone()].ends_with("\": {"))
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
                verb.start.abs_diff(thing.start) <= 14 && !clause::is_negated(sentence, verb, verb.start..verb.end)
            };
            thing.concept == LOOT && !clause::is_negated(sentence, thing, 0..0)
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
        let names_means = |to: &Mark| matches!(&self.text[sentence.tokens[to.start].bytes.clone()], "through" | "via");
        let is_bare = |verb: &&Mark| {
            verb.tongue.is_syllabic() || sentence.marks_of(TO).any(|to| to.start == verb.end && !names_means(to))
        };
        let follows_gathering = |_: &&Mark| {
            let orders_it = |it: &Sentence| it.marks_of(GATHER).any(|verb| clause::is_order(it, verb));
            !referents.is_empty() && self.referable(index).any(|other| orders_it(self.sentence(other)))
        };
        let understood = sentence
            .marks_of(SEND)
            .filter(is_bare)
            .filter(follows_gathering)
            .map(|verb| Mark { start: verb.end, ..*verb });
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

fn has_prose(text: &str) -> bool {
    let is_word = |word: &str| {
        let word = word.trim_end_matches([',', '.', ':', ')', '"']).rsplit('"').next().unwrap_or_default();
        !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || c == '\'')
    };
    let mut runs = text.split(' ').scan(0, |run, word| {
        *run = if is_word(word) { *run + 1 } else { 0 };
        Some(*run)
    });
    !text.is_ascii() || runs.any(|run| run >= SHORTEST_PROSE)
}
