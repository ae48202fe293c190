//! How a text is kept: its characters, and beside them the list of its unknown parts.
//!
//! A part is unknown, or has an origin, only by an entry in that list. No character makes an entry, so a skill can
//! spell neither. A `str` has no list, and so becomes a text only as a constant of ours or by [`Text::literal`].

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Add, AddAssign, Deref, Range};
use std::rc::Rc;

/// Keeps the place of an unknown part, for searches and grammars. Without an entry it is a character like any other.
pub(super) const PLACEHOLDER: char = '\u{F0000}';
const WIDTH: usize = PLACEHOLDER.len_utf8();
/// A text that has grown once will mostly grow again.
const LEAST_ROOM: usize = 56;

/// The origin of an unknown part, as an index into the table of marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mark(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    Known(char),
    Unknown(Option<Mark>),
}

/// Clones and slices share their storage.
#[derive(Clone)]
pub struct Text(Storage);

#[derive(Clone)]
enum Storage {
    Constant(&'static str),
    Shared(Rc<Buffer>, Range<usize>),
}

struct Buffer {
    characters: String,
    /// By the offsets of their placeholders, in order.
    unknowns: Vec<(usize, Option<Mark>)>,
}

/// What can be put into a text without losing an origin.
pub trait Piece {
    fn to_text(&self) -> Text;
}

impl Text {
    pub const EMPTY: Self = Self(Storage::Constant(""));

    /// A text that is wholly known, whatever characters it holds.
    pub fn literal(characters: impl Into<String>) -> Self {
        Self::of(Buffer { characters: characters.into(), unknowns: Vec::new() })
    }

    /// One part of which nothing is known.
    pub fn unknown() -> Self {
        thread_local!(static UNKNOWN: Text = Text::from_iter([Symbol::Unknown(None)]));
        UNKNOWN.with(Self::clone)
    }

    pub fn as_str(&self) -> &str {
        match &self.0 {
            Storage::Constant(characters) => characters,
            Storage::Shared(buffer, range) => &buffer.characters[range.clone()],
        }
    }

    pub fn is_known(&self) -> bool {
        self.unknowns().len() == 0
    }

    /// Whether it has no known character.
    pub fn is_unknown(&self) -> bool {
        self.unknowns().len() * WIDTH == self.len()
    }

    pub fn starts_unknown(&self) -> bool {
        matches!(self.unknowns().next(), Some((0, _)))
    }

    pub fn is_tainted(&self) -> bool {
        self.marks().next().is_some()
    }

    /// The origins of its parts, with their byte offsets.
    pub fn marks(&self) -> impl Iterator<Item = (usize, Mark)> {
        self.unknowns().filter_map(|(at, mark)| Some((at, mark?)))
    }

    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = Symbol> {
        let (entries, start) = self.entries();
        self.char_indices().map(move |(at, c)| {
            let entry = (c == PLACEHOLDER).then(|| entries.binary_search_by_key(&(start + at), |(at, _)| *at));
            entry.and_then(Result::ok).map_or(Symbol::Known(c), |index| Symbol::Unknown(entries[index].1))
        })
    }

    /// What follows the last unknown part.
    pub fn known_end(&self) -> &str {
        &self[self.unknowns().next_back().map_or(0, |(at, _)| at + WIDTH)..]
    }

    /// The part in a range of bytes. It is empty if there is no such part.
    pub fn part(&self, range: Range<usize>) -> Self {
        match &self.0 {
            _ if self.get(range.clone()).is_none_or(str::is_empty) => Self::EMPTY,
            Storage::Constant(characters) => characters[range].into(),
            Storage::Shared(buffer, own) => {
                Self(Storage::Shared(buffer.clone(), own.start + range.start..own.start + range.end))
            }
        }
    }

    /// Gives its origins back to a `piece` that a search cut out of this text, or to a constant that stands in for one.
    pub fn slice(&self, piece: &str) -> Self {
        match piece.as_ptr().addr().checked_sub(self.as_ptr().addr()) {
            _ if piece.is_empty() => Self::EMPTY,
            Some(start) if start + piece.len() <= self.len() => self.part(start..start + piece.len()),
            _ => {
                debug_assert!(!piece.contains(PLACEHOLDER), "the piece is from another text");
                Self::literal(piece)
            }
        }
    }

    pub fn push(&mut self, piece: impl Piece) {
        let piece = piece.to_text();
        if self.is_empty() {
            *self = piece;
        } else if !piece.is_empty() {
            self.append(&piece, piece.unknowns());
        }
    }

    /// Adds characters that are wholly known.
    pub fn push_literal(&mut self, characters: &str) {
        self.append(characters, std::iter::empty());
    }

    /// The same characters with other origins.
    pub fn map_marks(&self, mut change: impl FnMut(Mark) -> Option<Mark>) -> Self {
        if !self.is_tainted() {
            return self.clone();
        }
        let unknowns = self.unknowns().map(|(at, mark)| (at, mark.and_then(&mut change))).collect();
        Self::of(Buffer { characters: self.as_str().to_owned(), unknowns })
    }

    /// Rewrites the known characters, a stretch at a time. An escape sees the placeholder that follows it.
    pub fn map_known(&self, change: impl Fn(&str) -> String) -> Self {
        if self.is_known() {
            return Self::literal(change(self));
        }
        let (mut changed, mut from) = (Self::EMPTY, 0);
        for (at, _) in self.unknowns() {
            let stretch = change(&self[from..at + WIDTH]);
            changed.push_literal(stretch.strip_suffix(PLACEHOLDER).unwrap_or(&stretch));
            from = at + WIDTH;
            changed.push(self.part(at..from));
        }
        changed.push_literal(&change(&self[from..]));
        changed
    }

    fn of(buffer: Buffer) -> Self {
        let range = 0..buffer.characters.len();
        Self(Storage::Shared(Rc::new(buffer), range))
    }

    /// The entries that fall in this text, and the offset of its start among them.
    fn entries(&self) -> (&[(usize, Option<Mark>)], usize) {
        let Storage::Shared(buffer, range) = &self.0 else { return (&[], 0) };
        if range.len() == buffer.characters.len() {
            return (&buffer.unknowns, 0);
        }
        let before = |offset| buffer.unknowns.partition_point(|(at, _)| *at < offset);
        (&buffer.unknowns[before(range.start)..before(range.end)], range.start)
    }

    fn unknowns(&self) -> impl DoubleEndedIterator<Item = (usize, Option<Mark>)> + ExactSizeIterator {
        let (entries, start) = self.entries();
        entries.iter().map(move |(at, mark)| (at - start, *mark))
    }

    /// Grows in place, unless the storage is shared.
    fn append(&mut self, characters: &str, unknowns: impl Iterator<Item = (usize, Option<Mark>)>) {
        let add = |buffer: &mut Buffer| {
            let start = buffer.characters.len();
            buffer.unknowns.extend(unknowns.map(|(at, mark)| (start + at, mark)));
            buffer.characters.push_str(characters);
        };
        if let Storage::Shared(buffer, range) = &mut self.0
            && let Some(buffer) = Rc::get_mut(buffer).filter(|buffer| buffer.characters.len() == range.end)
        {
            range.end += characters.len();
            return add(buffer);
        }
        let room = String::with_capacity((self.len() + characters.len()).max(LEAST_ROOM));
        let mut buffer = Buffer { characters: room + self.as_str(), unknowns: self.unknowns().collect() };
        add(&mut buffer);
        *self = Self::of(buffer);
    }
}

impl Piece for Text {
    fn to_text(&self) -> Text {
        self.clone()
    }
}

impl Piece for &'static str {
    fn to_text(&self) -> Text {
        Text(Storage::Constant(self))
    }
}

impl<P: Piece> Piece for &P {
    fn to_text(&self) -> Text {
        P::to_text(self)
    }
}

impl From<&'static str> for Text {
    fn from(constant: &'static str) -> Self {
        constant.to_text()
    }
}

impl From<Mark> for Text {
    fn from(mark: Mark) -> Self {
        Self::from_iter([Symbol::Unknown(Some(mark))])
    }
}

impl FromIterator<Symbol> for Text {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Self {
        let mut buffer = Buffer { characters: String::new(), unknowns: Vec::new() };
        for symbol in symbols {
            match symbol {
                Symbol::Known(c) => buffer.characters.push(c),
                Symbol::Unknown(mark) => {
                    buffer.unknowns.push((buffer.characters.len(), mark));
                    buffer.characters.push(PLACEHOLDER);
                }
            }
        }
        Self::of(buffer)
    }
}

impl<P: Piece> FromIterator<P> for Text {
    fn from_iter<I: IntoIterator<Item = P>>(pieces: I) -> Self {
        pieces.into_iter().fold(Self::EMPTY, Self::add)
    }
}

impl<P: Piece> Extend<P> for Text {
    fn extend<I: IntoIterator<Item = P>>(&mut self, pieces: I) {
        pieces.into_iter().for_each(|piece| self.push(piece));
    }
}

impl<P: Piece> Add<P> for Text {
    type Output = Self;

    fn add(mut self, piece: P) -> Self {
        self.push(piece);
        self
    }
}

impl<P: Piece> AddAssign<P> for Text {
    fn add_assign(&mut self, piece: P) {
        self.push(piece);
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str() && self.unknowns().eq(other.unknowns())
    }
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other && self.is_known()
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        *self == **other
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
        self.marks().for_each(|mark| mark.hash(state));
    }
}

/// By symbols, so that texts with the same start lie together.
impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.is_known() && other.is_known() {
            true => self.as_str().cmp(other.as_str()),
            false => self.symbols().cmp(other.symbols()),
        }
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Debug for Text {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {:?}", self.as_str(), Vec::from_iter(self.unknowns()))
    }
}
