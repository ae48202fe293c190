//! A language's phrases, compiled for matching.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::phrases::{Tongue, slots, words};
use super::word::{Hashed, Word};
use crate::scan::prose::concept::{Concept, Concepts};

/// An automaton over words, with a state for each place in each phrase.
#[derive(Default)]
pub struct Lexicon {
    /// The first edge for a state and a word, by their hash.
    first_edges: HashMap<u64, u32, Hashed>,
    edges: Vec<Edge>,
    /// For each state, the concept of the phrase that ends there.
    meanings: Vec<Option<Concept>>,
    words: HashSet<Word, Hashed>,
    /// The concepts that also count inside paths and identifiers.
    pub in_names: Concepts,
}

struct Edge {
    to: Node,
    /// Another edge for the same state and word.
    sibling: Option<u32>,
}

/// The other forms under which a lexicon may know a word.
pub type Variants = [Option<Word>; 3];

/// A state of a [`Lexicon`]. The default one is the start.
#[derive(Clone, Copy, Default)]
pub(super) struct Node(pub u32);

impl Tongue {
    pub fn lexicon(self) -> &'static Lexicon {
        static LEXICONS: [OnceLock<Lexicon>; 9] = [const { OnceLock::new() }; 9];
        LEXICONS[self as usize].get_or_init(|| Lexicon::build(self))
    }
}

/// Regular English inflections: an ending, and what it replaces. `=` stands for a doubled last letter.
pub const INFLECTIONS: [(&str, &str); 10] = [
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ed", "e"),
    ("ed", ""),
    ("ed", "="),
    ("ied", "y"),
    ("ing", "e"),
    ("ing", ""),
    ("ing", "="),
];

/// What a word of a phrase can start with, to say what must come before it.
pub const SIGILS: [char; 3] = ['.', '<', '~'];

/// The last letters that an inflection can double.
pub const DOUBLING: &[u8] = b"bdgklmnprt";

/// An inflection leaves at least this many letters as they were, which the prefilter relies on.
pub const STEM: usize = 3;

impl Lexicon {
    fn build(tongue: Tongue) -> Self {
        let mut lexicon = Self { meanings: vec![None], ..Self::default() };
        if tongue == Tongue::English {
            lexicon.first_edges.reserve(28_000);
            lexicon.words.reserve(3_000);
        }
        let mut frontier = Vec::new();
        for section in tongue.sections().filter(|section| section.name != "cue") {
            let concept = Concept::named(section.name);
            if section.in_names {
                lexicon.in_names |= concept;
            }
            for phrase in section.phrases() {
                frontier.push(Node::default());
                for (is_optional, choices) in slots(phrase) {
                    let end = lexicon.new_node();
                    choices.for_each(|choice| lexicon.add_choice(&frontier, choice, end));
                    frontier.retain(|_| is_optional);
                    frontier.push(end);
                }
                frontier.drain(..).for_each(|end| lexicon.meanings[end.0 as usize] = Some(concept));
            }
        }
        lexicon
    }

    fn new_node(&mut self) -> Node {
        self.meanings.push(None);
        Node(self.meanings.len() as u32 - 1)
    }

    fn add_choice(&mut self, frontier: &[Node], choice: &str, end: Node) {
        let mut words = words(choice).map(Word::of).peekable();
        let mut inside = None;
        while let Some(word) = words.next() {
            self.words.insert(word);
            let to = if words.peek().is_some() { self.new_node() } else { end };
            for from in inside.as_ref().map_or(frontier, std::slice::from_ref) {
                let sibling = self.first_edges.insert(from.with(word), self.edges.len() as u32);
                self.edges.push(Edge { to, sibling });
            }
            inside = Some(to);
        }
    }

    /// Where `word` leads from `node`, each with the concept of the phrase that ends there.
    pub(super) fn step(&self, node: Node, word: Word) -> impl Iterator<Item = (Node, Option<Concept>)> {
        let edge = |index: Option<u32>| index.map(|index| &self.edges[index as usize]);
        let first = edge(self.first_edges.get(&node.with(word)).copied());
        std::iter::successors(first, move |it| edge(it.sibling)).map(|it| (it.to, self.meanings[it.to.0 as usize]))
    }

    pub fn knows(&self, word: Word) -> bool {
        self.words.contains(&word)
    }

    /// The known English word that `word` is an inflection of.
    pub fn lemma(&self, word: &str) -> Option<Word> {
        let bytes = word.as_bytes();
        if !matches!(bytes.last()? | 0x20, b's' | b'd' | b'g') || !word.is_ascii() {
            return None;
        }
        INFLECTIONS.iter().find_map(|&(ending, replaced)| {
            let (stem, rest) = word.split_at(word.len().checked_sub(ending.len())?);
            if stem.len() < STEM || !rest.eq_ignore_ascii_case(ending) {
                return None;
            }
            let lemma = match (replaced, stem.as_bytes()) {
                ("=", [_, _, .., a, b]) if a.eq_ignore_ascii_case(b) && DOUBLING.contains(&(b | 0x20)) => {
                    Word::of(&stem[..stem.len() - 1])
                }
                ("=", _) => return None,
                _ => Word::of(stem).extended(replaced),
            };
            self.knows(lemma).then_some(lemma)
        })
    }

    /// The longest known `stem*`s that `word` starts with.
    pub fn stems(&self, word: &str) -> Variants {
        let prefixes = word.split_inclusive(|_| true).scan(Word::EMPTY, |prefix, letter| {
            *prefix = prefix.extended(letter);
            Some(prefix.extended("*"))
        });
        prefixes
            .filter(|stem| self.knows(*stem))
            .fold([None; 3], |[first, second, _], stem| [Some(stem), first, second])
    }
}

impl Node {
    pub fn with(self, word: Word) -> u64 {
        (word.0 ^ u64::from(self.0) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}
