//! Peeling encodings off captured bytes, in any order and to any sensible depth.
//!
//! Nothing here decides how something was encoded. Every decoding is tried at every alignment; a
//! wrong one gives noise, which holds almost no text and so leads no further.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use sha2::{Digest, Sha256};

use super::needles::{Needles, Seen, alphanumeric};
use super::pattern::pattern;
use super::unpack::{self, Unpacked};

/// Bytes that one capture's search may look at, counting every decoding.
const WORK_LIMIT: usize = 1 << 30;
/// Bytes that may be decompressed in one capture's search.
const UNPACK_LIMIT: usize = 128 << 20;
/// Bytes in which ciphers are looked for, and the largest value that is looked at. That search is
/// dear, and finds only the simplest ones, so running out of this makes no run incomplete.
const CIPHER_LIMIT: usize = 2 << 20;
const LARGEST_CIPHERED: usize = 64 << 10;
const DEPTH_LIMIT: usize = 24;
/// Charged for each buffer and each attempt to decompress, so that many small ones are bounded too.
const BUFFER_COST: usize = 32;
const ATTEMPT_COST: usize = 512;
/// Shorter text cannot hold a piece of a secret.
pub(super) const SHORTEST: usize = 8;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        (?: %u00 | % | \\x | \\u00 | \\U000000 | \\u\{ ) (?<hex> [0-9a-fA-F]{2} ) \}?
        | &\#[xX] 0* (?<entity> [0-9a-fA-F]{1,2} ) ;
        | &\# 0* (?<decimal> [0-9]{1,3} ) ;
        | \\ (?<octal> [0-3][0-7]{2} )
        | \\ (?<letter> [nrt\\/\x22'] )",
    )
});
static QUOTED_PRINTABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)=(?<hex>[0-9A-F]{2})"));
static BYTE_LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(?:[0-9]{1,3}[\s,;.+-]+){7,}[0-9]{1,3}"));

/// A search whose work is bounded over all the data that it is given.
pub(super) struct Peeler<'a> {
    needles: &'a Needles,
    work_left: usize,
    unpack_left: usize,
    cipher_left: usize,
    /// False once something could not be looked into.
    pub complete: bool,
    seen: Seen,
    visited: HashSet<[u8; 32]>,
}

impl<'a> Peeler<'a> {
    pub fn new(needles: &'a Needles) -> Self {
        Self {
            needles,
            work_left: WORK_LIMIT,
            unpack_left: UNPACK_LIMIT,
            cipher_left: CIPHER_LIMIT,
            complete: true,
            seen: needles.nothing_seen(),
            visited: HashSet::new(),
        }
    }

    /// What the parts show of each secret, taken together.
    pub fn search(&mut self, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Seen {
        self.visited.clear();
        for part in parts {
            // Done outside the budget, so that a flood cannot hide a secret sent in the clear.
            self.needles.note(&alphanumeric(part.as_ref()), &mut self.seen);
            self.peel(part.as_ref(), 0);
        }
        std::mem::replace(&mut self.seen, self.needles.nothing_seen())
    }

    fn peel(&mut self, bytes: &[u8], depth: usize) {
        if bytes.len() < SHORTEST || !self.charge(BUFFER_COST + bytes.len()) {
            return;
        }
        if !self.visited.insert(Sha256::digest(bytes).into()) {
            return;
        }
        if depth > DEPTH_LIMIT {
            self.complete = false;
            return;
        }
        if (2 * SHORTEST..=self.cipher_left.min(LARGEST_CIPHERED)).contains(&bytes.len()) {
            self.cipher_left -= bytes.len();
            self.needles.note_ciphered(bytes, &mut self.seen);
        }
        let is_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r' | 0);
        for text in bytes.split(|byte| !is_text(byte)).filter(|text| text.len() >= SHORTEST) {
            self.peel_text(text, depth + 1);
        }
        for (start, packing) in unpack::candidates(bytes) {
            if !self.charge(ATTEMPT_COST) {
                return;
            }
            let Unpacked { bytes: inner, consumed, whole } = packing.open(&bytes[start..], self.unpack_left);
            self.complete &= whole;
            self.unpack_left = self.unpack_left.saturating_sub(inner.len());
            self.charge(consumed);
            self.peel(&inner, depth + 1);
        }
    }

    fn peel_text(&mut self, text: &[u8], depth: usize) {
        self.peel_digits(text, depth);
        self.peel_digits(&text.iter().rev().copied().collect::<Vec<u8>>(), depth);
        for escapes in [&ESCAPE, &QUOTED_PRINTABLE] {
            let unescaped = escapes.replace_all(text, unescape);
            if unescaped.len() < text.len() {
                self.peel(&unescaped, depth);
            }
        }
        for list in BYTE_LIST.find_iter(text) {
            let numbers = list.as_bytes().split(|byte| !byte.is_ascii_digit());
            self.peel(&numbers.filter_map(|digits| number(digits, 10)).collect::<Vec<u8>>(), depth);
        }
    }

    /// Reads text as itself, and as base64, base32, binary and hex digits with anything between them.
    fn peel_digits(&mut self, text: &[u8], depth: usize) {
        if !self.charge(text.len()) {
            return;
        }
        let plain = alphanumeric(text);
        self.needles.note(&plain, &mut self.seen);

        let base64: Vec<u8> = text.iter().filter_map(|byte| base64_digit(*byte)).collect();
        self.peel_alignments(&base64, 6, depth);

        let is_base32 = |byte: &u8| !matches!(byte, b'0' | b'1' | b'8' | b'9');
        for other_case in [u8::is_ascii_lowercase, u8::is_ascii_uppercase] {
            for run in plain.split(|byte| other_case(byte) || !is_base32(byte)) {
                // Prose is all base32 letters, but real base32 is one fifth digits.
                let numerals = run.iter().filter(|byte| byte.is_ascii_digit()).count();
                if run.len() > SHORTEST && numerals > run.len() / 64 {
                    let digits: Vec<u8> = run.iter().map(|byte| base32_digit(*byte)).collect();
                    self.peel_alignments(&digits, 5, depth);
                }
            }
        }

        for run in plain.split(|byte| !matches!(byte, b'0' | b'1')).filter(|run| run.len() >= 8 * SHORTEST) {
            self.peel_alignments(&run.iter().map(|digit| digit - b'0').collect::<Vec<u8>>(), 1, depth);
        }

        let mut hex = Vec::with_capacity(plain.len());
        for byte in plain.iter().chain(b"z") {
            match char::from(*byte).to_digit(16) {
                Some(digit) => hex.push(digit as u8),
                None if *byte == b'x' && hex.last() == Some(&0) => drop(hex.pop()),
                None => {
                    self.peel_alignments(&hex, 4, depth);
                    hex.clear();
                }
            }
        }
    }

    /// Decodes `bits`-wide digits from each position at which a byte could begin.
    fn peel_alignments(&mut self, digits: &[u8], bits: usize, depth: usize) {
        if digits.len() * bits < SHORTEST * 8 {
            return;
        }
        for skipped in 0..8 >> bits.trailing_zeros() {
            let mut bytes = Vec::with_capacity(digits.len() * bits / 8);
            let (mut pending, mut count) = (0usize, 0);
            for digit in &digits[skipped..] {
                pending = (pending << bits | usize::from(*digit)) & 0xffff;
                count += bits;
                if count >= 8 {
                    count -= 8;
                    bytes.push((pending >> count) as u8);
                }
            }
            self.peel(&bytes, depth);
        }
    }

    fn charge(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.complete &= self.work_left > 0;
        self.work_left > 0
    }
}

fn unescape(escape: &Captures<'_>) -> Vec<u8> {
    let group = |name| escape.name(name).map(|found| found.as_bytes());
    let radixes = [("hex", 16), ("entity", 16), ("decimal", 10), ("octal", 8)];
    let coded = radixes.into_iter().find_map(|(name, radix)| number(group(name)?, radix));
    match (coded, group("letter")) {
        (Some(byte), _) => vec![byte],
        (_, Some(b"n")) => vec![b'\n'],
        (_, Some(b"r")) => vec![b'\r'],
        (_, Some(b"t")) => vec![b'\t'],
        (_, other) => other.unwrap_or_default().to_vec(),
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u8> {
    u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

/// Both alphabets at once: the standard one and the one for URLs.
fn base64_digit(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}

fn base32_digit(byte: u8) -> u8 {
    if byte.is_ascii_digit() { byte - b'2' + 26 } else { byte.to_ascii_uppercase() - b'A' }
}
