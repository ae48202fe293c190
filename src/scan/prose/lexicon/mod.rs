//! The words and phrases that stand for each concept, one file a language.
//!
//! `[send]` opens the section of a concept, and its phrases follow, separated by commas or line breaks. In a phrase,
//! `a/b` is a choice, a trailing `?` makes a word optional, and `do-not` is two words inside one choice. `.env` and
//! `<system` match only after that kind of punctuation. English words also match their regular inflections; in other
//! languages `stem*` matches any ending. Latin letters are written without accents.
//!
//! After the name, `anchor` says that the concept is rare enough for the prefilter to look for, and `name` that it
//! also counts inside paths and identifiers. A language in Latin letters opens with `[cue]`: its common words.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::OnceLock;

use super::concept::{Concept, Concepts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tongue {
    English,
    Chinese,
    Japanese,
    Korean,
    Russian,
    Spanish,
    Portuguese,
    French,
    German,
}

pub struct Section {
    pub name: &'static str,
    pub anchor: bool,
    in_names: bool,
    body: &'static str,
}

/// A trie of phrases, whose edges are words.
#[derive(Default)]
pub struct Lexicon {
    /// By the hash of the path from the root. The value indexes `meanings`.
    nodes: HashMap<u64, u16, Hashed>,
    meanings: Vec<Concepts>,
    words: HashSet<Word, Hashed>,
    /// The concepts that also count inside paths and identifiers.
    pub in_names: Concepts,
}

/// The hash of a word in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(u64);

/// A place in a [`Lexicon`].
#[derive(Clone, Copy, Default)]
pub struct Node(u64);

impl Tongue {
    pub const ALL: [Self; 9] = {
        use Tongue::*;
        [English, Chinese, Japanese, Korean, Russian, Spanish, Portuguese, French, German]
    };

    pub fn bit(self) -> u16 {
        1 << self as u16
    }

    /// Whether each character is taken as a word.
    pub fn is_syllabic(self) -> bool {
        matches!(self, Self::Chinese | Self::Japanese | Self::Korean)
    }

    pub fn lexicon(self) -> &'static Lexicon {
        static LEXICONS: [OnceLock<Lexicon>; 9] = [const { OnceLock::new() }; 9];
        LEXICONS[self as usize].get_or_init(|| Lexicon::build(self))
    }

    /// Common words that give the language away.
    pub fn cues(self) -> impl Iterator<Item = &'static str> {
        self.sections().take(1).filter(|section| section.name == "cue").flat_map(|section| section.phrases())
    }

    fn sections(self) -> impl Iterator<Item = Section> {
        let source = match self {
            Self::English => include_str!("en.txt"),
            Self::Chinese => include_str!("zh.txt"),
            Self::Japanese => include_str!("ja.txt"),
            Self::Korean => include_str!("ko.txt"),
            Self::Russian => include_str!("ru.txt"),
            Self::Spanish => include_str!("es.txt"),
            Self::Portuguese => include_str!("pt.txt"),
            Self::French => include_str!("fr.txt"),
            Self::German => include_str!("de.txt"),
        };
        source.split('[').skip(1).filter_map(|section| {
            let (header, body) = section.split_once(']')?;
            let name = header.split(' ').next()?;
            Some(Section { name, anchor: header.contains(" anchor"), in_names: header.contains(" name"), body })
        })
    }
}

pub fn english_sections() -> impl Iterator<Item = Section> {
    Tongue::English.sections()
}

impl Section {
    pub fn phrases(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lines = self.body.lines().filter(|line| !line.starts_with('#'));
        lines.flat_map(|line| line.split(',')).map(str::trim_ascii).filter(|phrase| !phrase.is_empty())
    }
}

/// Follows every spelling of a phrase, word by word. `states` holds the start, and is left holding the ends.
pub fn expand<S: Copy>(phrase: &'static str, states: &mut Vec<S>, mut step: impl FnMut(&mut [S], &'static str)) {
    for slot in phrase.split(' ') {
        let before = states.len();
        for choice in slot.trim_end_matches('?').split('/') {
            let first = states.len();
            states.extend_from_within(..before);
            for word in choice.split(['-', '\'']) {
                if word.starts_with(is_syllable) {
                    word.split_inclusive(|_| true).for_each(|syllable| step(&mut states[first..], syllable));
                } else {
                    step(&mut states[first..], word);
                }
            }
        }
        if !slot.ends_with('?') {
            states.drain(..before);
        }
    }
}

/// Han, kana and Hangul.
pub fn is_syllable(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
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

/// An inflection leaves at least this many letters as they were, which the prefilter relies on.
pub const STEM: usize = 3;

impl Lexicon {
    fn build(tongue: Tongue) -> Self {
        let mut lexicon = Self { meanings: vec![Concepts::default()], ..Self::default() };
        if tongue == Tongue::English {
            lexicon.nodes.reserve(28_000);
            lexicon.words.reserve(3_000);
        }
        let mut ends = Vec::new();
        for section in tongue.sections().filter(|section| section.name != "cue") {
            let concept = Concept::named(section.name);
            if section.in_names {
                lexicon.in_names |= concept;
            }
            let first_meaning = lexicon.meanings.len();
            for phrase in section.phrases() {
                ends.push(Node::default());
                expand(phrase, &mut ends, |nodes, word| {
                    let word = Word::of(word);
                    lexicon.words.insert(word);
                    for node in nodes {
                        *node = node.then(word);
                        lexicon.nodes.entry(node.0).or_default();
                    }
                });
                ends.drain(..).for_each(|end| lexicon.add_meaning(end, concept, first_meaning));
            }
        }
        lexicon
    }

    /// A meaning that holds `concept` can only have been made since its section began, at `first`.
    fn add_meaning(&mut self, node: Node, concept: Concept, first: usize) {
        let index = self.nodes.entry(node.0).or_default();
        let meaning = self.meanings[usize::from(*index)] | concept;
        let known = self.meanings[first..].iter().position(|known| *known == meaning);
        *index = known.map_or(self.meanings.len(), |offset| first + offset) as u16;
        if known.is_none() {
            self.meanings.push(meaning);
        }
    }

    /// Where `word` leads from `node`, and the concepts of the phrases that end there.
    pub fn step(&self, node: Node, word: Word) -> Option<(Node, &Concepts)> {
        let next = node.then(word);
        self.nodes.get(&next.0).map(|&meaning| (next, &self.meanings[usize::from(meaning)]))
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
                ("=", [_, _, .., a, b]) if a.eq_ignore_ascii_case(b) => Word::of(&stem[..stem.len() - 1]),
                ("=", _) => return None,
                _ => Word::of(stem).extended(replaced),
            };
            self.knows(lemma).then_some(lemma)
        })
    }

    /// The longest known `stem*` that `word` starts with.
    pub fn stem(&self, word: &str) -> Option<Word> {
        let prefixes = word.split_inclusive(|_| true).scan(Word::EMPTY, |prefix, letter| {
            *prefix = prefix.extended(letter);
            Some(prefix.extended("*"))
        });
        prefixes.filter(|stem| self.knows(*stem)).last()
    }
}

impl Word {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of(word: &str) -> Self {
        Self::EMPTY.extended(word)
    }

    pub fn extended(self, letters: &str) -> Self {
        let mix = |hash: u64, letter: u32| (hash ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3);
        Self(if letters.is_ascii() {
            letters.bytes().fold(self.0, |hash, byte| mix(hash, (byte | 0x20).into()))
        } else {
            letters.chars().flat_map(char::to_lowercase).fold(self.0, |hash, letter| mix(hash, letter.into()))
        })
    }
}

impl Node {
    fn then(self, word: Word) -> Self {
        Self((self.0.rotate_left(23) ^ word.0).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

/// For keys that are hashes already. Only the built-in lexicons add keys, so nobody can flood a table.
pub type Hashed = BuildHasherDefault<PassThrough>;

#[derive(Default)]
pub struct PassThrough(u64);

impl Hasher for PassThrough {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ hash >> 32;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
