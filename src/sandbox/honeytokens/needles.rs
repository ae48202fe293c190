//! Recognising pieces of the planted secrets.
//!
//! Each secret is cut into overlapping pieces, and a search notes which of them it saw, anywhere and
//! in any order. Only letters and digits count, in either case, so separators, line breaks and
//! lower-cased host names make no difference.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use data_encoding::BASE64;

use super::ciphers::Ciphered;

/// Two adjacent pieces, the least that counts as a leak, hold over 80 bits: no match by chance.
const PIECE: usize = 8;
const HEX_PIECE: usize = 12;
/// A recovery phrase is ordinary words, so much more of it must be seen.
const PHRASE_PIECE: usize = 24;
/// A position in a secret is one bit of a `u128`.
const LONGEST_SECRET: usize = 127;

pub(super) struct Needles {
    searcher: AhoCorasick,
    ciphered: Ciphered,
    /// For each pattern, its token and the positions that it shows.
    pieces: Vec<(usize, u128)>,
    /// For each token, how many characters in a row make a leak.
    needed: Vec<usize>,
}

/// For each token, the positions of its secret that were seen.
#[derive(Clone)]
pub(super) struct Seen(pub Vec<u128>);

impl Needles {
    pub fn new(secrets: &[&str]) -> Option<Self> {
        let (mut patterns, mut pieces, mut needed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, whole) in secrets.iter().enumerate() {
            let mut secret = alphanumeric(whole.as_bytes());
            secret.truncate(LONGEST_SECRET);
            let length = if whole.contains(' ') {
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
                add(rotated(piece, 13), start..start + length);
            }
            // Rarer forms are looked for only at the secret's start.
            let start = 0..secret.len().min(2 * length);
            (1..26).for_each(|by| add(rotated(&secret[start.clone()], by), start.clone()));
            base85_forms(whole.as_bytes(), 2 * length).for_each(|form| add(form, start.clone()));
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
        let ciphered = Ciphered::new(secrets.iter().map(|whole| whole.as_bytes()).zip(needed.iter().copied()))?;
        Some(Self { searcher, ciphered, pieces, needed })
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

    /// Notes each secret that `bytes` holds under a simple cipher.
    pub fn note_ciphered(&self, bytes: &[u8], seen: &mut Seen) {
        self.ciphered.search(bytes, |token| seen.0[token] |= (1 << self.needed[token]) - 1);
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

fn rotated(text: &[u8], by: u8) -> Vec<u8> {
    let rotate = |byte: &u8| match byte.to_ascii_lowercase() {
        letter @ b'a'..=b'z' => b'a' + (letter - b'a' + by) % 26,
        other => other,
    };
    text.iter().map(rotate).collect()
}

/// The letters and digits of `secret` in base85, by Adobe's alphabet and by git's, at each alignment.
/// A form with fewer than `shortest` could match by chance, and is left out.
fn base85_forms(secret: &[u8], shortest: usize) -> impl Iterator<Item = Vec<u8>> {
    const GIT: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let digits = |group: &[u8; 4]| {
        let number = u32::from_be_bytes(*group);
        (0..5).rev().map(move |place| (number / 85u32.pow(place) % 85) as u8)
    };
    let forms = (0..4).flat_map(move |skipped| {
        let digits: Vec<u8> = secret.get(skipped..).unwrap_or_default().as_chunks().0.iter().flat_map(digits).collect();
        let adobe = digits.iter().map(|digit| b'!' + digit).filter(u8::is_ascii_alphanumeric).collect();
        [adobe, digits.iter().filter_map(|digit| GIT.get(usize::from(*digit)).copied()).collect::<Vec<u8>>()]
    });
    forms.filter_map(move |form| form.get(..shortest).map(<[u8]>::to_vec))
}
