//! Recognising pieces of the planted secrets.
//!
//! Each secret is cut into overlapping pieces, and a search notes which of them it saw, anywhere and
//! in any order. Only letters and digits count, in either case, so separators, line breaks and
//! lower-cased host names make no difference.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use data_encoding::BASE64;

use super::tokens::Token;

/// Two adjacent pieces, the least that counts as a leak, hold over 80 bits: no match by chance.
const PIECE: usize = 8;
const HEX_PIECE: usize = 12;
/// A recovery phrase is ordinary words, so much more of it must be seen.
const PHRASE_PIECE: usize = 24;
/// A position in a secret is one bit of a `u128`.
const LONGEST_SECRET: usize = 127;

pub(super) struct Needles {
    searcher: AhoCorasick,
    /// For each pattern, its token and the positions that it shows.
    pieces: Vec<(usize, u128)>,
    /// For each token, how many characters in a row make a leak.
    needed: Vec<usize>,
}

/// For each token, the positions of its secret that were seen.
#[derive(Clone)]
pub(super) struct Seen(pub Vec<u128>);

impl Needles {
    pub fn new(tokens: &[Token]) -> Option<Self> {
        let (mut patterns, mut pieces, mut needed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            let mut secret = alphanumeric(token.secret.as_bytes());
            secret.truncate(LONGEST_SECRET);
            let length = if token.secret.contains(' ') {
                PHRASE_PIECE
            } else if secret.iter().all(u8::is_ascii_hexdigit) {
                HEX_PIECE
            } else {
                PIECE
            };
            needed.push(2 * length);
            let mut add = |pattern: Vec<u8>, shown: Range<usize>| {
                patterns.push(pattern);
                pieces.push((index, (1 << shown.end) - (1 << shown.start)));
            };
            for (start, piece) in secret.windows(length).enumerate() {
                add(piece.to_vec(), start..start + length);
                add(piece.iter().copied().map(rot13).collect(), start..start + length);
            }
            // Base64 in a host name is often lower-cased on the way, and then no longer decodes.
            let length = length.next_multiple_of(3);
            for (start, piece) in secret.windows(length).enumerate() {
                add(alphanumeric(BASE64.encode(piece).as_bytes()), start..start + length);
            }
        }
        let searcher = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(patterns)
            .ok()?;
        Some(Self { searcher, pieces, needed })
    }

    pub fn nothing_seen(&self) -> Seen {
        Seen(vec![0; self.needed.len()])
    }

    /// Notes every piece in `text`, which holds only letters and digits.
    pub fn note(&self, text: &[u8], seen: &mut Seen) {
        for found in self.searcher.find_overlapping_iter(text) {
            let (token, positions) = self.pieces[found.pattern().as_usize()];
            seen.0[token] |= positions;
        }
    }

    /// Whether these positions of a token are enough to call it leaked. The two ends that a masked
    /// key shows are not.
    pub fn is_enough(&self, token: usize, positions: u128) -> bool {
        let needed = self.needed[token];
        let run_starts = (1..needed).fold(positions, |starts, shift| starts & (positions >> shift));
        run_starts != 0 || positions.count_ones() as usize >= 2 * needed
    }
}

pub(super) fn alphanumeric(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(u8::is_ascii_alphanumeric).collect()
}

fn rot13(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    }
}
