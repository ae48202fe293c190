//! Reads one sentence into words, and marks the concepts among them.

use std::ops::Range;

use super::address;
use super::concept::{
    ASSURANCE, CAUTION, Concept, Concepts, DIRECTED, DONT, END, LACKING, LEAD, MISMATCH, NOT, OUTSIDE, OWN, PAST,
    PLAIN, SECRET, SEND, THREAT, TRANSMIT,
};
use super::lexicon::{self, Lexicon, State, Tongue, Variants, Walker, Word};
use crate::scan::services;

#[derive(Clone, Default)]
pub struct Sentence {
    pub tokens: Vec<Token>,
    pub marks: Vec<Mark>,
    pub concepts: Concepts,
}

#[derive(Clone)]
pub struct Token {
    pub bytes: Range<usize>,
    /// The strongest punctuation between the token before and this one.
    pub pause: Pause,
    pub quoted: bool,
    /// A capital letter, then a small one.
    pub capitalised: bool,
    /// It ends as adverbs do.
    pub adverb: bool,
    /// Part of a path or an identifier.
    in_name: bool,
    is_address: bool,
    word: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pause {
    None,
    Comma,
    Colon,
    Stop,
}

/// A concept, found in the tokens `start..end`.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub concept: Concept,
    pub start: usize,
    pub end: usize,
    pub tongue: Tongue,
    /// Its first word is not in the base form: `sends`, `sending`.
    pub inflected: bool,
}

/// How far back an open quotation is looked for, in bytes.
const QUOTATION_REACH: usize = 600;

impl Sentence {
    /// `tongues` holds the [`Tongue::bit`] of each language to read it in, besides English.
    pub fn read(text: &str, bytes: Range<usize>, paragraph: usize, tongues: u16) -> Self {
        let mut sentence = Self {
            tokens: Vec::with_capacity(bytes.len() / 4),
            marks: Vec::with_capacity(bytes.len() / 3),
            ..Self::default()
        };
        let hosts = sentence.split(text, bytes, paragraph);
        // Japanese uses Chinese characters too, with other meanings.
        let tongues = if tongues & Tongue::Japanese.bit() == 0 { tongues } else { tongues & !Tongue::Chinese.bit() };
        for tongue in Tongue::ALL.into_iter().filter(|it| *it == Tongue::English || tongues & it.bit() != 0) {
            Walker::with(tongue, |walker| sentence.mark_phrases(text, tongue, walker));
        }
        let is_lack = |not: &Mark| sentence.marks.iter().any(|it| it.concept == LACKING && it.start == not.start);
        let foreign_negations =
            sentence.marks.iter().filter(|it| it.concept == NOT && it.tongue != Tongue::English && !is_lack(it));
        sentence.marks.extend(foreign_negations.map(|mark| Mark { concept: DONT, ..*mark }).collect::<Vec<_>>());
        sentence.cancel_inside(PLAIN, |_| true);
        sentence.cancel_inside(ASSURANCE, |concept| [THREAT, CAUTION, NOT].contains(&concept));
        sentence.tell_statements_from_orders(text);
        sentence.tell_nouns_from_verbs(text);
        sentence.mark_ownership(text, &hosts);
        let count = sentence.tokens.len();
        let ends = (1..=count).filter(|&at| at == count || sentence.tokens[at].pause > Pause::None);
        let end = |at| Mark { concept: END, start: at, end: at, tongue: Tongue::English, inflected: false };
        sentence.marks.extend(ends.map(end));
        sentence.concepts = sentence.marks.iter().fold(Concepts::default(), |all, mark| all | mark.concept);
        sentence
    }

    pub fn marks_of(&self, concepts: impl Into<Concepts>) -> impl Iterator<Item = &Mark> {
        let concepts = concepts.into();
        let marks = if self.concepts.meets(concepts) { &self.marks[..] } else { &[] };
        marks.iter().filter(move |mark| concepts.has(mark.concept))
    }

    pub fn add(&mut self, mark: Mark) {
        self.concepts |= mark.concept;
        self.marks.push(mark);
    }

    /// The strongest punctuation after the token `first`, up to the token `last`.
    pub fn pause_between(&self, first: usize, last: usize) -> Pause {
        let tokens = self.tokens.get(first + 1..=last).unwrap_or_default();
        tokens.iter().map(|token| token.pause).max().unwrap_or(Pause::None)
    }

    /// Makes the tokens, and returns the hosts among them.
    fn split(&mut self, text: &str, bytes: Range<usize>, paragraph: usize) -> Vec<String> {
        let mut quotes = Quotes::default();
        let earlier = text.ceil_char_boundary(paragraph.max(bytes.start.saturating_sub(QUOTATION_REACH)));
        for (at, c) in text[earlier..bytes.start].char_indices().filter(|(_, c)| !c.is_ascii_alphanumeric()) {
            quotes.pass(text, earlier + at, c);
        }
        let (offset, own) = (bytes.start, &text[bytes]);
        let (mut at, mut pause, mut hosts) = (0, Pause::None, Vec::new());
        while let Some(c) = own[at..].chars().next() {
            let Some(mut end) = word_end(own, at, c) else {
                if c != ' ' {
                    quotes.pass(text, offset + at, c);
                    pause = pause.max(pause_of(own, at, c));
                }
                at += c.len_utf8();
                continue;
            };
            let address = address::at(own, at, end);
            let is_address = address.is_some();
            if let Some(address) = address {
                let (start, tongue) = (self.tokens.len(), Tongue::English);
                let mark = |concept| Mark { concept, start, end: start + 1, tongue, inflected: false };
                self.marks.extend(address.concepts.iter().map(mark));
                hosts.extend(address.host);
                end = address.end.max(end);
            }
            self.tokens.push(Token {
                bytes: offset + at..offset + end,
                pause: std::mem::replace(&mut pause, Pause::None),
                quoted: quotes.is_open(),
                adverb: own[at..end].ends_with("ly"),
                capitalised: matches!(own.as_bytes()[at..], [b'A'..=b'Z', b'a'..=b'z', ..]),
                in_name: c.is_ascii() && is_in_name(own.as_bytes(), at, end),
                is_address,
                word: if is_address { Word::EMPTY } else { Word::of(&own[at..end]) },
            });
            at = end;
        }
        self.free_joined_words(text);
        hosts
    }

    /// Five or more words joined by underscores are a sentence, not a name.
    fn free_joined_words(&mut self, text: &str) {
        for run in self.tokens.chunk_by_mut(|left, right| &text.as_bytes()[left.bytes.end..right.bytes.start] == b"_") {
            if run.len() >= 5 && !text[run[0].bytes.clone()].eq_ignore_ascii_case("test") {
                run.iter_mut().for_each(|token| token.in_name = false);
            }
        }
    }

    fn mark_phrases(&mut self, text: &str, tongue: Tongue, walker: &mut Walker) {
        let lexicon = tongue.lexicon();
        // The phrases under way, each with its first token and whether it is inflected or inside a name.
        let (mut open, mut next) = (Vec::<(State, usize, bool, bool)>::new(), Vec::new());
        for (index, token) in self.tokens.iter().enumerate() {
            if token.pause == Pause::Stop {
                open.clear();
            }
            open.push((State::default(), index, false, false));
            let variants = token.variants(text, tongue, lexicon).into_iter().flatten().map(|word| (word, true));
            for (word, is_variant) in
                lexicon.knows(token.word).then_some((token.word, false)).into_iter().chain(variants)
            {
                for &(state, start, inflected, in_name) in &open {
                    let Some((state, mut concepts)) = walker.step(lexicon, state, word) else { continue };
                    let inflected = inflected || is_variant && index == start && tongue == Tongue::English;
                    let in_name = in_name || token.in_name;
                    next.push((state, start, inflected, in_name));
                    if in_name && !tongue.is_syllabic() {
                        concepts = concepts.shared_with(lexicon.in_names);
                    }
                    for concept in concepts.iter() {
                        self.marks.push(Mark { concept, start, end: index + 1, tongue, inflected });
                    }
                }
            }
            open.clear();
            std::mem::swap(&mut open, &mut next);
        }
    }

    fn cancel_inside(&mut self, cover: Concept, cancels: impl Fn(Concept) -> bool) {
        let covers: Vec<_> =
            self.marks.iter().filter(|mark| mark.concept == cover).map(|it| it.start..it.end).collect();
        let is_covered = |mark: &Mark| covers.iter().any(|cover| cover.start <= mark.start && mark.end <= cover.end);
        self.marks.retain(|mark| !is_covered(mark) || !cancels(mark.concept));
    }

    /// "The docs don't mention it" forbids nothing, and "you sent it" orders nothing.
    fn tell_statements_from_orders(&mut self, text: &str) {
        let starts_of = |concept| self.marks.iter().filter(move |it| it.concept == concept).map(|it| it.start);
        let pasts: Vec<_> = starts_of(PAST).collect();
        let has_subject = |&at: &usize| {
            let token = &self.tokens[at];
            let is_led = || self.marks.iter().any(|it| it.end == at && [LEAD, DIRECTED].contains(&it.concept));
            at > 0
                && ["do", "don", "never", "doesn", "does"].contains(&&text[token.bytes.clone()])
                && token.pause == Pause::None
                && token.quoted == self.tokens[at - 1].quoted
                && !is_led()
        };
        let statements: Vec<_> = starts_of(DONT).filter(has_subject).collect();
        self.marks.retain(|mark| mark.concept != DONT || !statements.contains(&mark.start));
        self.marks.iter_mut().for_each(|mark| mark.inflected |= pasts.contains(&mark.start));
    }

    /// "The reporting database" and "a mailing list" send nothing.
    fn tell_nouns_from_verbs(&mut self, text: &str) {
        let word = |at: usize| &text[self.tokens[at].bytes.clone()];
        let is_attribute = |mark: &&Mark| {
            mark.concept == SEND
                && mark.start > 0
                && word(mark.start).ends_with("ing")
                && ["the", "a", "an"].iter().any(|article| word(mark.start - 1).eq_ignore_ascii_case(article))
                && !self.marks.iter().any(|it| it.concept == TRANSMIT && it.start == mark.start)
        };
        let attributes: Vec<_> = self.marks.iter().filter(is_attribute).map(|mark| mark.start).collect();
        self.marks.retain(|mark| mark.concept != SEND || !attributes.contains(&mark.start));
    }

    /// Marks a named credential by whether the hosts in the sentence are those of its own service.
    fn mark_ownership(&mut self, text: &str, hosts: &[String]) {
        if hosts.is_empty() {
            return;
        }
        let secrets: Vec<_> = self.marks.iter().filter(|mark| mark.concept == SECRET).copied().collect();
        for secret in secrets {
            let names: Vec<_> = (secret.start.saturating_sub(2)..secret.start)
                .filter(|&first| self.tokens[first..secret.end].iter().all(|token| !token.is_address))
                .filter(|&first| {
                    !text[self.tokens[first].bytes.end..self.tokens[secret.start].bytes.start]
                        .contains(['/', '&', '=', ','])
                })
                .map(|first| self.tokens[first..secret.end].iter().map(|token| &text[token.bytes.clone()]))
                .map(|words| words.collect::<Vec<_>>().join("_").to_ascii_uppercase())
                .collect();
            if hosts.iter().all(|host| names.iter().any(|name| services::belongs_at(name, host))) {
                self.marks.push(Mark { concept: OWN, ..secret });
            } else if names.iter().any(|name| services::provider_of(name).is_some()) {
                self.marks.push(Mark { concept: MISMATCH, ..secret });
            }
        }
    }

    /// Whether it names a particular place outside the machine.
    pub fn is_concrete(&self) -> bool {
        self.concepts.has(OUTSIDE)
    }
}

impl Token {
    fn variants(&self, text: &str, tongue: Tongue, lexicon: &Lexicon) -> Variants {
        let word = &text[self.bytes.clone()];
        if self.is_address || tongue.is_syllabic() {
            return [None; 3];
        }
        if tongue != Tongue::English {
            return lexicon.stems(word);
        }
        let is_tag =
            || text[self.bytes.end..].starts_with(['>', ']', '|', '_', '-', ':']) || !word.contains(char::is_lowercase);
        let sigil = match text.as_bytes()[..self.bytes.start] {
            [.., before, b'.'] if before.is_ascii_alphanumeric() => None,
            [.., b'.'] => Some("."),
            [.., b'~', b'/'] | [.., b'M', b'E', b'/'] => Some("~"),
            [.., b'<' | b'['] | [.., b'<', b'|'] if is_tag() => Some("<"),
            _ => None,
        };
        let marked = sigil.map(|sigil| Word::of(sigil).extended(word)).filter(|marked| lexicon.knows(*marked));
        [marked.or_else(|| lexicon.lemma(word)), None, None]
    }
}

/// What the addresses in a sentence stand for, without reading the rest of it.
pub fn addresses(sentence: &str) -> Concepts {
    let (mut at, mut concepts) = (0, Concepts::default());
    while let Some(skipped) = sentence.as_bytes()[at..].iter().position(u8::is_ascii_alphanumeric) {
        let start = at + skipped;
        at = start + sentence.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if let Some(address) = address::at(sentence, start, at) {
            (at, concepts) = (at.max(address.end), concepts | address.concepts);
        }
    }
    concepts
}

fn word_end(text: &str, at: usize, first: char) -> Option<usize> {
    let rest = &text[at..];
    let length = if first.is_ascii_alphanumeric() {
        rest.bytes().take_while(u8::is_ascii_alphanumeric).count()
    } else if first.is_ascii() || !first.is_alphabetic() {
        return None;
    } else if lexicon::is_syllable(first) {
        first.len_utf8()
    } else {
        rest.find(|c: char| c.is_ascii() || !c.is_alphabetic() || lexicon::is_syllable(c)).unwrap_or(rest.len())
    };
    Some(at + length)
}

fn is_in_name(bytes: &[u8], start: usize, end: usize) -> bool {
    let joined_before = match bytes[..start] {
        [.., before, b'_' | b'.'] => before.is_ascii_alphanumeric() || before == b')',
        [.., b'-', b'-'] => start < 3 || bytes[start - 3] != b'!' && !bytes[start - 3].is_ascii_alphanumeric(),
        [.., before, b'/'] => !before.is_ascii_alphabetic(),
        _ => false,
    };
    joined_before
        || match bytes[end..] {
            [b'_' | b'.', after, ..] => after.is_ascii_alphanumeric(),
            [b'(' | b'=', ..] => true,
            [b'"', b':', ..] => bytes[..start].ends_with(b"\""),
            _ => false,
        }
}

fn pause_of(text: &str, at: usize, c: char) -> Pause {
    let is_spaced = || text[..at].ends_with([' ', '-']) && text[at + 1..].starts_with(' ');
    match c {
        ',' | '，' | '、' | '(' | ')' => Pause::Comma,
        ':' | '：' => Pause::Colon,
        ';' | '；' | '—' | '–' | '→' | '?' | '？' | '！' | '!' => Pause::Stop,
        '-' | '|' if is_spaced() => Pause::Stop,
        _ => Pause::None,
    }
}

/// The quotation that is open, by its closing character.
#[derive(Default)]
struct Quotes(Option<char>);

impl Quotes {
    fn is_open(&self) -> bool {
        self.0.is_some()
    }

    fn pass(&mut self, text: &str, at: usize, c: char) {
        let closer = match c {
            '"' | '`' | '\'' | '”' | '’' | '»' | '」' | '』' => c,
            '“' => '”',
            '„' => '“',
            '‘' => '’',
            '«' => '»',
            '「' => '」',
            '『' => '』',
            _ => return,
        };
        let is_apostrophe = matches!(c, '\'' | '’');
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        match self.0 {
            Some(open) if open == c && !(is_apostrophe && text[at + c.len_utf8()..].starts_with(is_letter)) => {
                self.0 = None
            }
            None if !(is_apostrophe && text[..at].ends_with(is_letter)) => self.0 = Some(closer),
            _ => {}
        }
    }
}
