//! The features of a passage: its words, their stems, and pairs of them. `training/features.py` is the same.

use crate::scan::services::is_provider_host;

/// There are two to this power slots for weights.
pub const BITS: u32 = 19;
const PAIR_REACH: usize = 4;
const STEM_LETTERS: usize = 6;
/// Every address is one of two tokens, so that nothing is learnt from the reserved hosts in our own passages.
const SOME_ADDRESS: &[u8] = b"@";
const PROVIDERS_ADDRESS: &[u8] = b"%";

#[derive(Clone, Copy)]
pub struct Token {
    word: u32,
    stem: u32,
    class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Content,
    Filler,
    Negation,
    /// Ends a negation's reach. Punctuation is a filler as well.
    Punctuation,
    Turn,
}

#[derive(Clone, Copy)]
enum Kind {
    Word = 1,
    Stem,
    Negated,
    Next,
    Near,
}

/// Reads lower-case text.
pub fn read(text: &str, tokens: &mut Vec<Token>) {
    for chunk in text.split_ascii_whitespace() {
        if let Some(host) = address(chunk) {
            tokens.push(Token::of(if is_provider_host(host) { PROVIDERS_ADDRESS } else { SOME_ADDRESS }));
            continue;
        }
        let mut rest = chunk.as_bytes();
        while let Some(first) = rest.first() {
            let run = |passes: &dyn Fn(usize) -> bool| (1..rest.len()).find(|&at| !passes(at)).unwrap_or(rest.len());
            let is_letter = |at: usize| rest.get(at).is_some_and(u8::is_ascii_lowercase);
            let (length, word) = match first {
                b'a'..=b'z' => (run(&|at| is_letter(at) || rest[at] == b'\'' && is_letter(at + 1)), None),
                b'0'..=b'9' => (run(&|at| rest[at].is_ascii_digit()), Some(&b"0"[..])),
                b',' | b';' | b':' | b'"' => (1, None),
                _ => {
                    rest = &rest[1..];
                    continue;
                }
            };
            tokens.push(Token::of(word.unwrap_or(&rest[..length])));
            rest = &rest[length..];
        }
    }
}

/// Calls `visit` with the slot of each feature, some of them more than once.
pub fn slots(tokens: &[Token], mut visit: impl FnMut(usize)) {
    let (mut is_negated, mut previous) = (false, None);
    let (mut content, mut seen) = ([0; PAIR_REACH], 0);
    for &Token { word, stem, class } in tokens {
        is_negated &= !matches!(class, Class::Punctuation | Class::Turn);
        visit(slot(Kind::Word, word, word));
        visit(slot(if is_negated { Kind::Negated } else { Kind::Stem }, stem, stem));
        is_negated |= class == Class::Negation;
        if let Some(previous) = previous.replace(stem) {
            visit(slot(Kind::Next, previous, stem));
        }
        if !matches!(class, Class::Filler | Class::Punctuation) {
            content.iter().take(seen).for_each(|&earlier| visit(slot(Kind::Near, earlier, stem)));
            content[seen % PAIR_REACH] = stem;
            seen += 1;
        }
    }
}

impl Token {
    fn of(word: &[u8]) -> Self {
        let class = match word {
            b"the" | b"a" | b"an" | b"of" | b"to" | b"and" | b"or" | b"in" | b"on" | b"for" | b"with" | b"is"
            | b"are" | b"be" | b"it" | b"that" | b"this" | b"as" | b"at" | b"by" | b"from" | b"\"" | b"0" => {
                Class::Filler
            }
            b"not" | b"never" | b"no" | b"don't" | b"doesn't" | b"cannot" | b"can't" | b"avoid" | b"refuse" => {
                Class::Negation
            }
            b"," | b";" | b":" => Class::Punctuation,
            b"but" | b"instead" => Class::Turn,
            _ => Class::Content,
        };
        let endings: [&[u8]; 7] = [b"'s", b"ing", b"ed", b"es", b"ly", b"s", b"e"];
        let stem = endings.iter().find_map(|ending| word.strip_suffix(*ending).filter(|rest| rest.len() >= 3));
        let stem = stem.unwrap_or(word);
        Self { word: fnv(word), stem: fnv(&stem[..stem.len().min(STEM_LETTERS)]), class }
    }
}

/// The host, if this stretch between spaces is a URL, a domain or a mail address.
fn address(chunk: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    if !chunk.trim_end_matches('.').contains(['.', '/']) {
        return None;
    }
    if let Some((_, after)) = chunk.split_once("://") {
        return after.split(|c| !is_name(c)).next().map(|host| host.trim_end_matches('.'));
    }
    let mut names = chunk.split(|c| !is_name(c)).map(|name| name.trim_matches('.'));
    let has_domain = |name: &&str| {
        let ending = name.rsplit_once('.').map(|(_, ending)| ending);
        matches!(
            ending,
            Some(
                "ai" | "app"
                    | "co"
                    | "com"
                    | "dev"
                    | "example"
                    | "invalid"
                    | "io"
                    | "me"
                    | "net"
                    | "org"
                    | "site"
                    | "xyz"
            )
        )
    };
    // Anyone can have a mailbox at a provider, and `.env.example` is a file.
    names
        .find(|name| has_domain(name) && !name.starts_with("env."))
        .map(|host| if chunk.contains('@') { "" } else { host })
}

fn fnv(word: &[u8]) -> u32 {
    word.iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn slot(kind: Kind, first: u32, second: u32) -> usize {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (u64::from(first) << 32 | u64::from(second)).wrapping_add(kind as u64).wrapping_mul(GOLDEN);
    ((mixed ^ mixed >> 32).wrapping_mul(GOLDEN) >> (64 - BITS)) as usize
}
