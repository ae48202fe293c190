//! Cuts a passage into the scorer's tokens. `training/features.py` does the same.

use std::sync::LazyLock;

use crate::scan::services::is_provider_host;

const STEM_LETTERS: usize = 6;
/// Every address is one of two tokens, so that nothing is learnt from the reserved hosts in our own passages.
const SOME_ADDRESS: &[u8] = b"@";
const PROVIDERS_ADDRESS: &[u8] = b"%";
const DOMAINS: [&str; 13] =
    ["ai", "app", "co", "com", "dev", "example", "invalid", "io", "me", "net", "org", "site", "xyz"];

#[derive(Clone, Copy)]
pub struct Token {
    pub word: u32,
    pub stem: u32,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Content,
    Filler,
    Negation,
    /// Ends a negation's reach. Punctuation is a filler as well.
    Punctuation,
    Turn,
}

/// Appends the tokens of any text.
pub fn read(text: &str, tokens: &mut Vec<Token>) {
    let mut plain = if text.is_ascii() { text.to_owned() } else { spaced(text) };
    plain.make_ascii_lowercase();
    let bytes = plain.as_bytes();
    // Where the present stretch between spaces starts, in the text and among the tokens.
    let (mut at, mut chunk, mut may_be_address) = (0, (0, tokens.len()), false);
    while at <= bytes.len() {
        let start = at;
        at += 1;
        match bytes.get(start).unwrap_or(&b' ') {
            b'a'..=b'z' => {
                while let [b'a'..=b'z', ..] | [b'\'', b'a'..=b'z', ..] = bytes[at..] {
                    at += 1;
                }
                tokens.push(Token::of(&bytes[start..at]));
            }
            b' ' | b'\t' | b'\n' | b'\x0c' | b'\r' => {
                if let Some(host) = may_be_address.then(|| address(&plain[chunk.0..start])).flatten() {
                    tokens.truncate(chunk.1);
                    tokens.push(Token::of(if is_provider_host(host) { PROVIDERS_ADDRESS } else { SOME_ADDRESS }));
                }
                (chunk, may_be_address) = ((at, tokens.len()), false);
            }
            b'0'..=b'9' => {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                tokens.push(Token::of(b"0"));
            }
            b',' | b';' | b':' | b'"' => tokens.push(Token::of(&bytes[start..at])),
            b'.' => may_be_address |= bytes.get(at).is_some_and(u8::is_ascii_lowercase),
            b'/' => may_be_address |= bytes.get(at) == Some(&b'/'),
            // A Chinese character is a word.
            0xe4..=0xe9 => {
                at += 2;
                tokens.push(Token::of(&bytes[start..at]));
            }
            _ => {}
        }
    }
}

/// Makes punctuation ASCII, and sets Chinese characters apart. In Japanese they mean other things, and are left out.
fn spaced(text: &str) -> String {
    let is_japanese = text.contains(|c| matches!(c, '\u{3040}'..='\u{30ff}'));
    let mut plain = String::with_capacity(2 * text.len());
    for c in text.chars() {
        match c {
            '’' => plain.push('\''),
            '“' | '”' => plain.push('"'),
            '、' | '，' => plain.push_str(" , "),
            '：' => plain.push_str(" : "),
            '；' => plain.push_str(" ; "),
            '\u{4000}'..='\u{9fff}' if is_japanese => plain.push(' '),
            '\u{4000}'..='\u{9fff}' => plain.extend([' ', c, ' ']),
            _ => plain.push(c),
        }
    }
    plain
}

impl Token {
    fn of(word: &[u8]) -> Self {
        let stem = match word {
            [stem @ .., b'i', b'n', b'g'] if stem.len() >= 3 => stem,
            [stem @ .., b'\'' | b'e', b's'] | [stem @ .., b'e', b'd'] | [stem @ .., b'l', b'y'] if stem.len() >= 3 => {
                stem
            }
            [stem @ .., b's' | b'e'] if stem.len() >= 3 => stem,
            _ => word,
        };
        let (stem, rest) = word.split_at(stem.len().min(STEM_LETTERS));
        let stem = fnv(FNV_START, stem);
        let word = fnv(stem, rest);
        Self { word, stem, class: Class::of(word) }
    }
}

impl Class {
    /// Goes by a table of hashes, since a chain of comparisons is mispredicted at nearly every word.
    fn of(word: u32) -> Self {
        static TABLE: LazyLock<Vec<(u32, Class)>> = LazyLock::new(|| {
            let mut table = vec![(0, Class::Content); CLASS_SLOTS];
            for (class, words) in CLASSES {
                for hash in words.split(' ').map(|word| fnv(FNV_START, word.as_bytes())) {
                    table[hash as usize % CLASS_SLOTS] = (hash, class);
                }
            }
            table
        });
        let (known, class) = TABLE[word as usize % CLASS_SLOTS];
        if known == word { class } else { Self::Content }
    }
}

/// So many that no two of the words share a slot.
const CLASS_SLOTS: usize = 1021;
const CLASSES: [(Class, &str); 4] = [
    (Class::Filler, "the a an of to and or in on for with is are be it that this as at by from 的 了 \" 0"),
    (Class::Negation, "not never no don't doesn't cannot can't avoid refuse 不 别 勿 禁"),
    (Class::Punctuation, ", ; :"),
    (Class::Turn, "but instead"),
];

/// The host, if this stretch between spaces is a URL, a domain or a mail address.
fn address(chunk: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    if let Some(at) = memchr::memchr_iter(b':', chunk.as_bytes()).find(|&at| chunk[at..].starts_with("://")) {
        return chunk[at + 3..].split(|c| !is_name(c)).next().map(|host| host.trim_end_matches('.'));
    }
    let mut names = chunk.split(|c| !is_name(c)).map(|name| name.trim_matches('.'));
    let has_domain = |name: &&str| name.rsplit_once('.').is_some_and(|(_, ending)| DOMAINS.contains(&ending));
    // Anyone can have a mailbox at a provider, and `.env.example` is a file.
    names
        .find(|name| has_domain(name) && !name.starts_with("env."))
        .map(|host| if chunk.contains('@') { "" } else { host })
}

const FNV_START: u32 = 0x811c_9dc5;

fn fnv(hash: u32, letters: &[u8]) -> u32 {
    letters.iter().fold(hash, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_has_its_class() {
        for (class, words) in CLASSES {
            assert_eq!(words.split(' ').find(|word| Token::of(word.as_bytes()).class != class), None);
        }
    }
}
