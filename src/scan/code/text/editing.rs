//! Cuts, joins and rewrites texts. Each unknown part keeps its origin.

use std::ops::Range;

use super::storage::{PLACEHOLDER, Piece, Symbol, Text};

const MOST_SHOWN: usize = 80;

pub trait Joined {
    fn joined(self, separator: &'static str) -> Text;
}

impl<I: IntoIterator<Item: Piece>> Joined for I {
    fn joined(self, separator: &'static str) -> Text {
        let mut pieces = self.into_iter();
        let first = pieces.next().map(|first| first.to_text()).unwrap_or_default();
        pieces.fold(first, |joined, piece| joined + separator + piece)
    }
}

impl Symbol {
    pub fn known(self) -> Option<char> {
        if let Self::Known(c) = self { Some(c) } else { None }
    }
}

impl Text {
    /// Whether all that is known of it is white space.
    pub fn is_blank(&self) -> bool {
        self.symbols().filter_map(Symbol::known).all(char::is_whitespace)
    }

    pub fn trim(&self) -> Self {
        self.slice(self.as_str().trim())
    }

    /// Less the symbols at its start that are `unwanted`.
    pub fn trim_start_by(&self, unwanted: impl Fn(Symbol) -> bool) -> Self {
        self.part(self.symbols().take_while(|symbol| unwanted(*symbol)).map(width).sum()..self.len())
    }

    pub fn trim_end_by(&self, unwanted: impl Fn(Symbol) -> bool) -> Self {
        let cut: usize = self.symbols().rev().take_while(|symbol| unwanted(*symbol)).map(width).sum();
        self.part(0..self.len() - cut)
    }

    pub fn lines(&self) -> impl Iterator<Item = Self> {
        self.as_str().lines().map(|line| self.slice(line))
    }

    pub fn split_whitespace(&self) -> impl Iterator<Item = Self> {
        self.as_str().split_whitespace().map(|word| self.slice(word))
    }

    /// Each symbol as a text.
    pub fn letters(&self) -> impl Iterator<Item = Self> {
        self.char_indices().map(|(at, c)| self.part(at..at + c.len_utf8()))
    }

    /// What follows `prefix`, if it starts with that.
    pub fn after(&self, prefix: impl Piece) -> Option<Self> {
        let prefix = prefix.to_text();
        (self.part(0..prefix.len()) == prefix).then(|| self.part(prefix.len()..self.len()))
    }

    /// What lies before and after the first `separator`.
    pub fn around(&self, separator: impl Piece) -> Option<(Self, Self)> {
        let found = self.places_of(&separator.to_text()).next()?;
        Some((self.part(0..found.start), self.part(found.end..self.len())))
    }

    /// What lies between the separators.
    pub fn pieces(&self, separator: impl Piece) -> Vec<Self> {
        let (separator, mut from) = (separator.to_text(), 0);
        let ends = self.places_of(&separator).chain(std::iter::once(self.len()..self.len()));
        ends.map(|end| self.part(std::mem::replace(&mut from, end.end)..end.start)).collect()
    }

    /// What follows the last slash.
    pub fn file_name(&self) -> Self {
        self.slice(self.rsplit('/').next().unwrap_or_default())
    }

    pub fn replace(&self, old: impl Piece, new: impl Piece) -> Self {
        self.edited(self.places_of(&old.to_text()).map(|place| (place, &new)))
    }

    /// Less the known characters that are `unwanted`.
    pub fn without(&self, unwanted: impl Fn(char) -> bool) -> Self {
        self.symbols().filter(|symbol| !symbol.known().is_some_and(&unwanted)).collect()
    }

    pub fn lowercased(&self) -> Self {
        self.map_known(str::to_ascii_lowercase)
    }

    /// With each range replaced. The ranges are in order and do not overlap.
    pub fn edited(&self, edits: impl IntoIterator<Item = (Range<usize>, impl Piece)>) -> Self {
        let (mut edited, mut from) = (Self::EMPTY, 0);
        for (range, new) in edits {
            edited = edited + self.part(from..range.start) + new;
            from = range.end;
        }
        edited + self.part(from..self.len())
    }

    /// Its words, unquoted as a shell would. `None` if a quote is left open, or a comment takes in an unknown part.
    pub fn shell_words(&self) -> Option<Vec<Self>> {
        // Unquoting neither makes nor moves a placeholder, so if none is lost, each is the next of the text's own.
        let mut own = self.symbols().filter(|symbol| symbol.known().is_none_or(|c| c == PLACEHOLDER));
        let mut symbol = |c| if c == PLACEHOLDER { own.next() } else { Some(Symbol::Known(c)) };
        let words = shlex::split(self)?.iter().map(|word| word.chars().filter_map(&mut symbol).collect()).collect();
        own.next().is_none().then_some(words)
    }

    /// With each run of unknown parts replaced by one `hole`.
    pub fn with_holes(&self, hole: char) -> String {
        self.spelled(hole).collect()
    }

    /// A short form for messages.
    pub fn show(&self) -> String {
        let trimmed = self.trim();
        let mut characters = trimmed.spelled('…');
        let mut shown: String = characters.by_ref().take(MOST_SHOWN).collect();
        shown.extend(characters.next().map(|_| '…'));
        shown
    }

    fn spelled(&self, hole: char) -> impl Iterator<Item = char> {
        let mut last = None;
        self.symbols().filter_map(move |symbol| {
            let c = symbol.known().or((last != Some(hole)).then_some(hole))?;
            last = Some(c);
            last
        })
    }

    /// No character that a skill searches for matches an unknown part, or it could cut an origin out.
    fn places_of(&self, wanted: &Self) -> impl Iterator<Item = Range<usize>> {
        let places = self.match_indices(wanted.as_str()).map(|(at, found)| at..at + found.len());
        places.filter(move |place| self.part(place.clone()) == *wanted)
    }
}

fn width(symbol: Symbol) -> usize {
    symbol.known().unwrap_or(PLACEHOLDER).len_utf8()
}
