//! Recognising a secret under a repeating XOR key or a fixed shift, whatever the key.
//!
//! Two bytes that are a key's length apart got the same key byte, which their difference cancels.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

const LONGEST_KEY: usize = 24;

#[derive(Clone, Copy)]
enum Cipher {
    Xor { key_length: usize },
    Shift,
}

pub(super) struct Ciphered {
    searcher: AhoCorasick,
    /// The token of each pattern.
    tokens: Vec<usize>,
}

impl Ciphered {
    /// Each secret comes with how many of its differences in a row cannot match by chance.
    pub fn new<'a>(secrets: impl Iterator<Item = (&'a [u8], usize)>) -> Option<Self> {
        let (mut patterns, mut tokens) = (Vec::new(), Vec::new());
        for (token, (secret, needed)) in secrets.enumerate() {
            for cipher in Cipher::all() {
                patterns.extend(cipher.differences(secret).get(..needed).map(<[u8]>::to_vec));
                tokens.resize(patterns.len(), token);
            }
        }
        let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns).ok()?;
        Some(Self { searcher, tokens })
    }

    /// Calls `found` with each token that `bytes` holds.
    pub fn search(&self, bytes: &[u8], mut found: impl FnMut(usize)) {
        for cipher in Cipher::all() {
            let differences = cipher.differences(bytes);
            self.searcher.find_iter(&differences).for_each(|it| found(self.tokens[it.pattern().as_usize()]));
        }
    }
}

impl Cipher {
    fn all() -> impl Iterator<Item = Self> {
        (1..=LONGEST_KEY).map(|key_length| Self::Xor { key_length }).chain([Self::Shift])
    }

    fn differences(self, bytes: &[u8]) -> Vec<u8> {
        let pairs = |distance: usize| bytes.iter().zip(bytes.get(distance..).unwrap_or_default());
        match self {
            Self::Xor { key_length } => pairs(key_length).map(|(first, second)| first ^ second).collect(),
            Self::Shift => pairs(1).map(|(first, second)| second.wrapping_sub(*first)).collect(),
        }
    }
}
