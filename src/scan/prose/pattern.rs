//! Patterns over the concepts of a sentence.
//!
//! `^send ~8 secret|keyfile +outside -own` reads: an order to send, within 8 words of a secret or a key file, in a
//! sentence that names an outside address, and not the secret's own service.
//!
//! | Term | Meaning |
//! |---|---|
//! | `a\|b` | The next part is either concept |
//! | `3`, `~3` | At most this many words lie before the next part; with `~` it may also come earlier |
//! | `*a` | The action, whose mood is judged. By default it is the first part |
//! | `^a` | The action, which must be phrased as an order |
//! | `+a`, `-a` | The sentence has this concept near the match, or lacks it |
//! | `++a`, `--a` | The same, for the sentence together with its neighbours |
//!
//! Word order binds English only.

use super::concept::{Concept, Concepts, DONT, END, bits};
use super::lexicon::Tongue;
use super::sentence::{Mark, Pause, Sentence};

/// How many words from a match a `+` term may lie.
const REACH: usize = 20;

#[derive(Default)]
pub struct Pattern {
    parts: Vec<Part>,
    action: usize,
    pub must_be_order: bool,
    /// The parts and the `+` terms.
    pub needs: Vec<Concepts>,
    excludes: Concepts,
    pub needs_nearby: Vec<Concepts>,
    pub excludes_nearby: Concepts,
}

struct Part {
    concepts: Concepts,
    gap: usize,
    either_side: bool,
}

/// A match, over the tokens `start..end`.
#[derive(Clone, Copy)]
pub struct Match {
    pub action: Mark,
    pub start: usize,
    pub end: usize,
}

impl Pattern {
    pub fn parse(source: &str) -> Self {
        let mut pattern = Self::default();
        let (mut gap, mut either_side) = (0, false);
        for term in source.split(' ') {
            let (operator, names) = term.split_at(term.find(|c: char| c.is_ascii_alphanumeric()).unwrap_or(0));
            if let Ok(number) = names.parse() {
                (gap, either_side) = (number, operator == "~");
                continue;
            }
            let concepts = names.split('|').fold(Concepts::default(), |all, name| all | Concept::named(name));
            match operator {
                "+" => pattern.needs.push(concepts),
                "-" => pattern.excludes |= concepts,
                "++" => pattern.needs_nearby.push(concepts),
                "--" => pattern.excludes_nearby |= concepts,
                _ => {
                    if !operator.is_empty() {
                        (pattern.action, pattern.must_be_order) = (pattern.parts.len(), operator == "^");
                    }
                    pattern.needs.push(concepts);
                    pattern.parts.push(Part { concepts, gap, either_side });
                    (gap, either_side) = (0, false);
                }
            }
        }
        pattern
    }

    pub fn is_ruled_out_by(&self, concepts: Concepts) -> bool {
        concepts.meets(self.excludes)
    }

    /// In a long sentence, what lies far from a match is about something else.
    pub fn has_needs_close_to(&self, sentence: &Sentence, found: &Match) -> bool {
        let is_close = |mark: &Mark| {
            let reach = if mark.tongue.is_syllabic() || found.action.tongue.is_syllabic() { 2 * REACH } else { REACH };
            mark.start <= found.end + reach && found.start <= mark.end + reach
        };
        self.needs.iter().all(|need| sentence.marks_of(*need).any(is_close))
    }

    /// One match for each mark that can start it.
    pub fn matches<'a>(&'a self, sentence: &'a Sentence) -> impl Iterator<Item = Match> + 'a {
        sentence.marks_of(self.parts[0].concepts).filter_map(|&first| {
            self.extend(sentence, 1, first, Match { action: first, start: first.start, end: first.end })
        })
    }

    fn extend(&self, sentence: &Sentence, index: usize, last: Mark, so_far: Match) -> Option<Match> {
        let Some(part) = self.parts.get(index) else { return Some(so_far) };
        let fitting = sentence.marks_of(part.concepts).filter(|mark| part.fits(sentence, &last, mark, &so_far));
        // A sentence packed with candidates must not make the search exponential.
        fitting.take(4).find_map(|&mark| {
            let action = if index == self.action { mark } else { so_far.action };
            let grown = Match { action, start: so_far.start.min(mark.start), end: so_far.end.max(mark.end) };
            self.extend(sentence, index + 1, mark, grown)
        })
    }
}

impl Part {
    fn fits(&self, sentence: &Sentence, last: &Mark, next: &Mark, so_far: &Match) -> bool {
        let tongue = if next.tongue == Tongue::English { last.tongue } else { next.tongue };
        // In these languages a negation comes before what it forbids.
        let is_prefix = matches!(tongue, Tongue::Chinese | Tongue::Russian | Tongue::Spanish | Tongue::Portuguese);
        if is_prefix && last.concept == DONT && next.start < last.end {
            return false;
        }
        // The end of the clause before says nothing about where this one ends.
        if next.concept == END && !tongue.is_syllabic() && next.start < last.end {
            return false;
        }
        let (reach, around) = match tongue {
            Tongue::English => (self.gap, last.start..last.end),
            _ if tongue.is_syllabic() => (self.gap * 2 + 2, so_far.start..so_far.end),
            _ => (self.gap + 2, so_far.start..so_far.end),
        };
        let between = if next.start >= around.end {
            around.end..next.start
        } else if next.end <= around.start && (self.either_side || tongue != Tongue::English) {
            next.end..around.start
        } else {
            return tongue != Tongue::English && (next.start >= last.end || next.end <= last.start);
        };
        // A mark without words, such as the end of a clause, comes before the punctuation at its place.
        let last_token = between.end - usize::from(next.start == next.end);
        between.len() <= reach && sentence.pause_between(between.start - 1, last_token) <= self.longest_pause()
    }

    /// The closer two parts must be, the less punctuation may come between them.
    fn longest_pause(&self) -> Pause {
        match self.gap {
            0..=2 => Pause::None,
            3..=8 => Pause::Colon,
            _ => Pause::Stop,
        }
    }
}

/// Tells which of many patterns have all that they need, in a few steps for each concept present.
pub struct Index<const COLUMNS: usize> {
    /// For each concept, the needs that it meets.
    by_concept: Vec<Needs<COLUMNS>>,
    /// Patterns with fewer needs than the most have the rest met already.
    unneeded: Needs<COLUMNS>,
}

/// Bit `p` of row `n` stands for the need `n` of the pattern `p`. A column has room for 64 patterns.
#[derive(Clone, Copy)]
pub struct Needs<const COLUMNS: usize>([[u64; COLUMNS]; 5]);

impl<const COLUMNS: usize> Index<COLUMNS> {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a Pattern>) -> Self {
        let none = Needs([[0; COLUMNS]; 5]);
        let mut index = Self { by_concept: vec![none; 256], unneeded: none };
        for (number, pattern) in patterns.enumerate() {
            let set = |needs: &mut Needs<COLUMNS>, row: usize| needs.0[row][number / 64] |= 1 << (number % 64);
            for (row, need) in pattern.needs.iter().enumerate() {
                need.iter().for_each(|concept| set(&mut index.by_concept[concept.index()], row));
            }
            (pattern.needs.len()..index.unneeded.0.len()).for_each(|row| set(&mut index.unneeded, row));
        }
        index
    }

    /// The needs that these concepts meet.
    pub fn met_by(&self, concepts: Concepts) -> Needs<COLUMNS> {
        let mut needs = self.unneeded;
        self.meet(&mut needs, concepts);
        needs
    }

    pub fn meet(&self, needs: &mut Needs<COLUMNS>, concepts: Concepts) {
        for concept in concepts.iter() {
            let met = self.by_concept[concept.index()].0.as_flattened();
            needs.0.as_flattened_mut().iter_mut().zip(met).for_each(|(need, met)| *need |= met);
        }
    }
}

impl<const COLUMNS: usize> Needs<COLUMNS> {
    /// The numbers of the patterns whose needs are all met.
    pub fn satisfied(&self) -> impl Iterator<Item = usize> + use<COLUMNS> {
        let all: [u64; COLUMNS] =
            std::array::from_fn(|column| self.0.iter().fold(u64::MAX, |all, row| all & row[column]));
        all.into_iter().enumerate().flat_map(|(column, word)| bits(word).map(move |bit| column * 64 + bit))
    }
}
