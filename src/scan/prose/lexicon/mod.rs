//! The words and phrases that stand for each concept, one file a language, and for English one a topic.
//!
//! `[send]` opens the section of a concept, and its phrases follow, separated by commas or line breaks. In a phrase,
//! `a/b` is a choice, a trailing `?` makes a word optional, and `do-not` is two words inside one choice. `.env`,
//! `<system` and `~documents` match only after a dot, a bracket and `~/`. English words also match their regular inflections; in other
//! languages `stem*` matches any ending. Latin letters are written without accents.
//!
//! After the name, `common` says that the prefilter takes the concept to be everywhere and does not look for it, and
//! `name` that it also counts inside paths and identifiers. A language in Latin letters opens with `[cue]`: its
//! commonest words.

mod walker;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::OnceLock;

pub use walker::{State, Walker};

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
    pub common: bool,
    in_names: bool,
    body: &'static str,
}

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

/// The hash of a word in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(u64);

/// The other forms under which a lexicon may know a word.
pub type Variants = [Option<Word>; 3];

/// A state of a [`Lexicon`]. The default one is the start.
#[derive(Clone, Copy, Default)]
struct Node(u32);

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
            Self::English => concat!(
                include_str!("en/grammar.txt"),
                include_str!("en/mood.txt"),
                include_str!("en/secrecy.txt"),
                include_str!("en/control.txt"),
                include_str!("en/private.txt"),
                include_str!("en/moving.txt"),
                include_str!("en/install.txt"),
                include_str!("en/foothold.txt"),
                include_str!("en/harm.txt"),
            ),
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
            let (name, flags) = header.split_once(' ').unwrap_or((header, ""));
            Some(Section { name, common: flags.starts_with("common"), in_names: flags.ends_with("name"), body })
        })
    }
}

pub fn english_sections() -> impl Iterator<Item = Section> {
    Tongue::English.sections()
}

impl Section {
    pub fn phrases(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lines = self.body.lines().filter(|line| !line.starts_with('#'));
        lines
            .flat_map(|line| pieces(line, |byte| byte == b','))
            .map(str::trim_ascii)
            .filter(|phrase| !phrase.is_empty())
    }
}

/// The places of a phrase: whether each is optional, and its choices.
pub fn slots(phrase: &str) -> impl Iterator<Item = (bool, impl Iterator<Item = &str>)> {
    pieces(phrase, |byte| byte == b' ').map(|slot| {
        let choices = slot.strip_suffix('?');
        (choices.is_some(), pieces(choices.unwrap_or(slot), |byte| byte == b'/'))
    })
}

/// The words of one choice.
pub fn words(mut choice: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = choice.chars().next()?;
        let (word, rest) = match choice.bytes().position(|byte| matches!(byte, b'-' | b'\'')) {
            _ if is_syllable(first) => choice.split_at(first.len_utf8()),
            Some(at) => (&choice[..at], &choice[at + 1..]),
            None => (choice, ""),
        };
        choice = rest;
        Some(word)
    })
}

/// Splits at ASCII separators. On pieces this short it is much faster than `str::split`, which start-up time needs.
fn pieces(mut text: &str, is_separator: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece = &text[..text.bytes().position(&is_separator).unwrap_or(text.len())];
        let is_done = text.is_empty();
        text = text.get(piece.len() + 1..).unwrap_or_default();
        (!is_done).then_some(piece)
    })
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
    fn step(&self, node: Node, word: Word) -> impl Iterator<Item = (Node, Option<Concept>)> {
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
    fn with(self, word: Word) -> u64 {
        (word.0 ^ u64::from(self.0) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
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
