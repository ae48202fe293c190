//! Where the unknown parts of a text came from.
//!
//! Each unknown part is one private-use character, a mark, that indexes a table. So whatever happens to a
//! text, be it joined, split, or run as a nested script, the origins of its parts travel with it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::ir::{Place, Str};
use super::matching::pattern;
use crate::scan::services::{Store, StoreKind};
use crate::skill::text::secret_names::is_secret_name;

/// A part of which nothing is known.
pub const UNKNOWN: char = '\u{F0000}';
/// The first mark of every table.
const DROPPED: char = '\u{F0001}';
const MAX_TRACE: usize = 8;

/// What a marked part holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Taint {
    /// One named secret.
    Secret(Str),
    /// Every environment variable.
    Environment,
    /// A sensitive file. `part` is set once code picks something out of it, by that key or by an empty one.
    Stored { store: &'static Store, part: Option<Str> },
    /// Secrets from somewhere other than a file, such as a keychain.
    Vault(&'static str),
    /// What the user sees, types or copies.
    Watched(&'static str),
    /// All that is in the working folder.
    Project,
    /// The user's or machine's name, and the like.
    HostDetails,
    /// What the given address answered.
    Download(Str),
    /// The result of decoding something that could not be worked out.
    Decoded,
    /// A text that was known, but too long to keep.
    Dropped,
    /// What Git's history or another place outside the skill's hash holds.
    Unhashed,
    /// The output of an interactive shell.
    ShellSession,
    /// Nothing of note, but told apart from other unknowns, as a temporary file's name must be.
    Unique,
}

pub struct Marks {
    table: Vec<Mark>,
    known: HashMap<(Option<char>, Place, String), char>,
    /// The table is full, so origins are being lost.
    pub is_full: bool,
}

struct Mark {
    taint: Taint,
    place: Place,
    note: String,
    parent: Option<char>,
    /// The first mark with this taint.
    root: char,
    depth: usize,
}

pub fn is_mark(c: char) -> bool {
    c >= UNKNOWN
}

pub fn has_marks(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

/// A text from the skill, in which no character can pass for a mark.
pub fn without_marks(text: &str) -> Cow<'_, str> {
    if has_marks(text) { text.replace(is_mark, "\u{fffd}").into() } else { text.into() }
}

/// JSON in which no escaped surrogate pair spells a mark. The marks that it already holds stay.
pub fn without_escaped_marks(json: &str) -> Cow<'_, str> {
    // An escaped backslash is matched too, since it starts no escape.
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(\\\\)|\\u[dD][bB][89abAB][[:xdigit:]]\\u[dD][c-fC-F][[:xdigit:]]{2}"));
    if !json.contains(r"\u") {
        return json.into();
    }
    PAIR.replace_all(json, |found: &Captures<'_>| if found.get(1).is_some() { r"\\" } else { "\u{fffd}" })
}

pub fn is_tainted(text: &str) -> bool {
    !text.is_ascii() && text.contains(|c| c > UNKNOWN)
}

/// `text` with each run of marks replaced by one `hole`.
pub fn with_holes(text: &str, hole: char) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match is_mark(c) {
            true if shown.ends_with(hole) => {}
            true => shown.push(hole),
            false => shown.push(c),
        }
    }
    shown
}

/// A short form of `text` for messages.
pub fn show(text: &str) -> String {
    let shown = with_holes(text.trim(), '…');
    match shown.char_indices().nth(80) {
        Some((cut, _)) => format!("{}…", &shown[..cut]),
        None => shown,
    }
}

impl Marks {
    pub fn new() -> Self {
        let mut marks = Self { table: Vec::new(), known: HashMap::new(), is_full: false };
        marks.add(Taint::Dropped, Place::default(), String::new(), None);
        marks
    }

    /// A mark for data that enters the program at `place`.
    pub fn source(&mut self, taint: Taint, place: Place, note: String) -> String {
        self.add(taint, place, note, None).to_string()
    }

    pub fn taint(&self, mark: char) -> Option<&Taint> {
        self.get(mark).map(|mark| &mark.taint)
    }

    /// The first mark with the same taint on this one's path.
    pub fn root(&self, mark: char) -> Option<char> {
        self.get(mark).map(|mark| mark.root)
    }

    /// The marks in `text` that have an origin, with their byte offsets.
    pub fn tainted<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, char, &'a Taint)> {
        let text = if text.is_ascii() { "" } else { text };
        text.char_indices().filter_map(|(at, c)| Some((at, c, self.taint(c)?)))
    }

    pub fn find(&self, text: &str, wanted: impl Fn(&Taint) -> bool) -> Option<char> {
        self.tainted(text).find(|(_, _, taint)| wanted(taint)).map(|(_, mark, _)| mark)
    }

    /// What is left of `text` after an unknown change: each of its origins once.
    pub fn blur(&self, text: &str) -> String {
        self.blur_keeping(text, |_| true)
    }

    /// What is left of a text that is too long to keep.
    pub fn drop_text(&self, text: &str) -> String {
        self.blur(&format!("{text}{DROPPED}"))
    }

    pub fn blur_keeping(&self, text: &str, keep: impl Fn(&Taint) -> bool) -> String {
        let mut roots = std::collections::HashSet::new();
        let kept = self.tainted(text).filter(|(_, _, taint)| **taint != Taint::Unique && keep(taint));
        let blurred: String =
            kept.map(|(_, c, _)| c).filter(|c| roots.insert(self.get(*c).map(|mark| mark.root))).collect();
        if blurred.is_empty() { UNKNOWN.to_string() } else { blurred }
    }

    /// What is left after picking `key` out of `text`. An empty key is one that is not known.
    pub fn pick(&mut self, text: &str, key: &str, place: Place) -> String {
        let blurred = self.blur(text);
        let picked: String = blurred
            .chars()
            .map(|mark| {
                let taint = match self.taint(mark) {
                    Some(Taint::Environment) if is_secret_name(key) => Taint::Secret(key.into()),
                    Some(Taint::Environment) if !key.is_empty() => return UNKNOWN,
                    Some(Taint::Stored { store, part })
                        if store.kind != StoreKind::Personal && (part.is_none() || !key.is_empty()) =>
                    {
                        Taint::Stored { store, part: Some(key.into()) }
                    }
                    _ => return mark,
                };
                let note =
                    if key.is_empty() { "takes a part of it".to_owned() } else { format!("takes `{key}` from it") };
                self.add(taint, place, note, Some(mark))
            })
            .collect();
        self.blur(&picked)
    }

    /// Adds a step to the path of everything in `text`.
    pub fn step(&mut self, text: &str, place: Place, note: &str) -> String {
        let advance = |mark| match self.get(mark) {
            Some(from) if from.place != place && from.depth < MAX_TRACE && from.taint != Taint::Unique => {
                self.add(from.taint.clone(), place, note.to_owned(), Some(mark))
            }
            _ => mark,
        };
        text.chars().map(advance).collect()
    }

    /// The steps by which a mark got here, from its source.
    pub fn trace(&self, mark: char) -> Vec<(Place, String)> {
        let ancestors = std::iter::successors(self.get(mark), |mark| self.get(mark.parent?));
        let mut steps: Vec<_> = ancestors.map(|mark| (mark.place, mark.note.clone())).collect();
        steps.reverse();
        steps.dedup_by_key(|(place, _)| *place);
        steps
    }

    fn get(&self, mark: char) -> Option<&Mark> {
        self.table.get((mark as usize).checked_sub(UNKNOWN as usize + 1)?)
    }

    fn add(&mut self, taint: Taint, place: Place, note: String, parent: Option<char>) -> char {
        let key = (parent, place, note);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        let Some(mark) = char::from_u32(UNKNOWN as u32 + 1 + self.table.len() as u32) else {
            self.is_full = true;
            return parent.unwrap_or(UNKNOWN);
        };
        let from = parent.and_then(|parent| self.get(parent));
        let root = from.filter(|from| from.taint == taint).map_or(mark, |from| from.root);
        let depth = from.map_or(0, |from| from.depth + 1);
        self.table.push(Mark { taint, place, note: key.2.clone(), parent, root, depth });
        self.known.insert(key, mark);
        mark
    }
}
