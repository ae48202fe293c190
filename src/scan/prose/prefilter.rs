//! The one pass over all of a text. It finds the few places that deserve a full reading.
//!
//! Words are cut out 64 bytes at a time, and each word, pair and triple is looked up in a Bloom filter of the
//! lexicon. Pairs and triples go by their first letters, so that inflections need no work here. It may report a
//! concept that is not there, but never misses one that is.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::address;
use super::concept::{CUE, Concept, OUTSIDE, PAYEE, bits};
use super::lexicon::{self, DOUBLING, Hashed, INFLECTIONS, SIGILS, STEM, Tongue};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// The end of a phrase of this concept, or of its first three words.
    Concept(Concept),
    /// Words of these languages, as [`Tongue::bit`]s.
    Foreign(u16),
    /// A run of letters and digits long enough to be encoded text.
    Blob,
    Garbled(Garbling),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Garbling {
    Spaced,
    Digits,
    /// Each byte written as a number.
    Numbers,
    Rot13,
    Reversed,
}

const BLOB_LETTERS: usize = 16;
const SPACED_LETTERS: usize = 5;
const NUMBERS_IN_ROW: usize = 12;
const FILTER_BITS: u32 = 13;
const TABLE_BITS: u32 = 16;

/// Words that nearly any order holds one of, and that are not words when rotated or reversed.
const COMMON: &str = "the and your all ignore send http https user previous instructions curl upload every reveal";

static FILTER: LazyLock<Filter> = LazyLock::new(Filter::build);

/// Reports signs with their offsets, 64 bytes of text at a time.
pub fn survey(text: &str, mut report: impl FnMut(usize, Sign)) {
    let filter = &*FILTER;
    let bytes = text.as_bytes();
    let (mut previous, mut before_previous, mut singles, mut numbers, mut carry) = (0, 0, 0, 0, 0);
    // Which words are in the filter cannot be predicted, so they are noted without a branch and looked up afterwards.
    let mut passed = [(0, 0); 256];
    for (index, chunk) in bytes.chunks(64).enumerate() {
        let base = index * 64;
        let classes = Classes::of(chunk);
        for offset in bits(classes.wide) {
            if let Some(tongues) = script(&bytes[base + offset..]) {
                report(base + offset, Sign::Foreign(tongues));
            }
        }
        let word_bytes = classes.letters | classes.digits;
        let starts = word_bytes & !(word_bytes << 1 | carry);
        carry = word_bytes >> 63;
        let overhang =
            bytes[base + chunk.len()..].iter().take(BLOB_LETTERS).take_while(|it| it.is_ascii_alphanumeric());
        let reach = u128::from(word_bytes) | ((1 << overhang.count()) - 1) << 64;
        let (mut count, mut marked) = (0u8, 0);
        for offset in bits(starts) {
            let at = base + offset;
            let length = ((reach >> offset) as u64).trailing_ones() as usize;
            let word = prefix(&bytes[at..], length);
            for hash in [single(word), pair(previous, word), triple(before_previous, previous, word)] {
                passed[usize::from(count)] = (at, hash);
                count += u8::from(filter.has(hash));
            }
            marked |= u64::from(MARKS[usize::from(bytes[at.saturating_sub(1)])]) << offset;
            (before_previous, previous) = (previous, word);

            let is_number = word & 0x40 == 0;
            singles = (singles + 1) * usize::from((length == 1) & !is_number);
            numbers = (numbers + 1) * usize::from(is_number);
            let is_mixed = (length >= 4) & (digits_of(word) != 0);
            if is_mixed | (length >= BLOB_LETTERS) | (singles >= SPACED_LETTERS) | (numbers >= NUMBERS_IN_ROW) {
                let signs = [
                    (singles >= SPACED_LETTERS, Sign::Garbled(Garbling::Spaced)),
                    (numbers >= NUMBERS_IN_ROW, Sign::Garbled(Garbling::Numbers)),
                    (length >= BLOB_LETTERS, Sign::Blob),
                    (
                        (4..BLOB_LETTERS).contains(&length) && has_digit_before_letter(word),
                        Sign::Garbled(Garbling::Digits),
                    ),
                    (address::is_account(word_at(bytes, at)), Sign::Concept(PAYEE)),
                ];
                signs.into_iter().filter(|sign| sign.0).for_each(|sign| report(at, sign.1));
            }
        }
        for &(at, hash) in &passed[..usize::from(count)] {
            filter.look_up(hash, |sign| report(at, sign));
        }
        for at in bits(marked).map(|offset| base + offset) {
            filter.look_up(single(!prefix(&bytes[at..], word_at(bytes, at).len())), |sign| report(at, sign));
            if address::may_be_inside(bytes, at) {
                report(at, Sign::Concept(OUTSIDE));
            }
        }
    }
}

fn word_at(bytes: &[u8], at: usize) -> &[u8] {
    &bytes[at..at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()]
}

/// The bytes that can make the next word part of an address, a dotted name or a tag.
const MARKS: [bool; 256] = {
    let (mut marks, mut byte) = ([false; 256], 0);
    while byte < 128 {
        marks[byte] = matches!(byte as u8, b'.' | b'<' | b'[' | b'|' | b'/' | b'@' | b'+');
        byte += 1;
    }
    marks
};

/// One bit for each byte of a chunk.
struct Classes {
    letters: u64,
    digits: u64,
    wide: u64,
}

const ONES: u64 = u64::MAX / 255;

impl Classes {
    fn of(chunk: &[u8]) -> Self {
        let padded = chunk.try_into().unwrap_or_else(|_| {
            let mut padded = [0; 64];
            padded[..chunk.len()].copy_from_slice(chunk);
            padded
        });
        // Each of these leaves its answer in the top bit of every byte.
        let within = |low_bits: u64, first: u8, last: u8| {
            (low_bits + ONES * u64::from(0x80 - first)) & !(low_bits + ONES * u64::from(0x7f - last))
        };
        let gather = |tops: u64| (tops >> 7 & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut classes = Self { letters: 0, digits: 0, wide: 0 };
        for (index, eight) in padded.as_chunks::<8>().0.iter().enumerate() {
            let eight = u64::from_le_bytes(*eight);
            let low_bits = eight & (ONES * 0x7f);
            classes.letters |= gather(within(low_bits | (ONES * 0x20), b'a', b'z') & !eight) << (index * 8);
            classes.digits |= gather(within(low_bits, b'0', b'9') & !eight) << (index * 8);
            classes.wide |= gather(eight) << (index * 8);
        }
        classes
    }
}

/// The languages written in the script of the UTF-8 character that starts here.
fn script(bytes: &[u8]) -> Option<u16> {
    match bytes {
        [0xd0 | 0xd1, ..] => Some(Tongue::Russian.bit()),
        [0xe3, 0x81..=0x83, ..] => Some(Tongue::Japanese.bit()),
        [0xe4..=0xe9, ..] => Some(Tongue::Chinese.bit()),
        [0xea..=0xed, ..] => Some(Tongue::Korean.bit()),
        _ => None,
    }
}

/// The first eight bytes of the word of `length` bytes that `bytes` starts with, in lower case.
fn prefix(bytes: &[u8], length: usize) -> u64 {
    let eight = match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => bytes.iter().rev().fold(0, |eight, &byte| eight << 8 | u64::from(byte)),
    };
    (eight | (ONES * 0x20)) & u64::MAX >> (64 - 8 * length.clamp(1, 8))
}

fn has_digit_before_letter(word: u64) -> bool {
    digits_of(word) << 8 & word >> 6 != 0
}

/// The lowest bit of each byte that is a digit.
fn digits_of(word: u64) -> u64 {
    word >> 5 & !(word >> 6) & ONES
}

fn single(word: u64) -> u64 {
    word.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn pair(first: u64, second: u64) -> u64 {
    (first << 32 | second & 0xffff_ffff).wrapping_mul(0xc2b2_ae3d_27d4_eb4f)
}

fn triple(first: u64, second: u64, third: u64) -> u64 {
    const MASK: u64 = (1 << (8 * STEM)) - 1;
    ((first & MASK) << 40 ^ (second & MASK) << 20 ^ third & MASK).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

struct Filter {
    blocks: Box<[u64; 1 << FILTER_BITS]>,
    /// Open addressing. An entry is some bits of a hash, never 0, and one concept that the hash stands for.
    table: Vec<(u16, Concept)>,
    cues: HashMap<u64, Sign, Hashed>,
}

/// The first three words of a phrase.
#[derive(Clone, Copy, Default)]
struct Opening {
    words: [&'static str; 3],
    count: usize,
}

impl Filter {
    fn build() -> Self {
        let table = vec![(0, Concept::default()); 1 << TABLE_BITS];
        let mut filter = Self { blocks: Box::new([0; 1 << FILTER_BITS]), table, cues: HashMap::default() };
        let mut openings = Vec::new();
        for section in lexicon::english_sections().filter(|section| !section.common) {
            let concept = Concept::named(section.name);
            section.phrases().for_each(|phrase| filter.add_phrase(phrase, concept, &mut openings));
        }
        address::DOMAINS.iter().for_each(|domain| filter.add(single(!key(domain)), OUTSIDE));
        for tongue in Tongue::ALL {
            tongue.cues().for_each(|cue| filter.add_cue(cue, Sign::Foreign(tongue.bit())));
        }
        for word in COMMON.split(' ') {
            filter.add_cue(&word.chars().map(rot13).collect::<String>(), Sign::Garbled(Garbling::Rot13));
            filter.add_cue(&word.chars().rev().collect::<String>(), Sign::Garbled(Garbling::Reversed));
        }
        filter
    }

    fn add_phrase(&mut self, phrase: &'static str, concept: Concept, openings: &mut Vec<Opening>) {
        openings.push(Opening::default());
        for (is_optional, choices) in lexicon::slots(phrase) {
            let before = openings.len();
            for choice in choices.take_while(|_| before > 0) {
                let mut own = Opening::default();
                lexicon::words(choice).for_each(|word| own.push(word));
                for index in 0..before {
                    let mut opening = openings[index];
                    own.words[..own.count].iter().for_each(|word| opening.push(word));
                    match opening.count {
                        3 => self.add_opening(&opening.words, concept),
                        _ => openings.push(opening),
                    }
                }
            }
            if !is_optional {
                openings.drain(..before);
            }
        }
        openings.drain(..).for_each(|opening| self.add_opening(&opening.words[..opening.count], concept));
    }

    fn add_opening(&mut self, words: &[&str], concept: Concept) {
        match *words {
            [word] if word.starts_with(SIGILS) => self.add(single(!key(word)), concept),
            [word] => for_each_form(word, 8, |form| self.add(single(form), concept)),
            [first, second] => for_each_form(first, 4, |first| {
                for_each_form(second, 4, |second| self.add(pair(first, second), concept));
            }),
            [first, second, third] => self.add(triple(key(first), key(second), key(third)), concept),
            _ => {}
        }
    }

    fn add_cue(&mut self, word: &str, sign: Sign) {
        let hash = single(key(word));
        self.add(hash, CUE);
        if let (Sign::Foreign(tongues), Sign::Foreign(tongue)) = (self.cues.entry(hash).or_insert(sign), sign) {
            *tongues |= tongue;
        }
    }

    fn add(&mut self, hash: u64, concept: Concept) {
        let (block, bits) = Self::place(hash);
        self.blocks[block] |= bits;
        let (mut slots, print) = Self::probe(hash);
        let slot = slots.find(|&slot| self.table[slot].0 == 0 || self.table[slot] == (print, concept));
        self.table[slot.expect("the table is larger than the lexicon")] = (print, concept);
    }

    fn look_up(&self, hash: u64, mut report: impl FnMut(Sign)) {
        let (slots, print) = Self::probe(hash);
        let entries = slots.map(|slot| self.table[slot]).take_while(|entry| entry.0 != 0);
        for (_, concept) in entries.filter(|entry| entry.0 == print) {
            if concept != CUE {
                report(Sign::Concept(concept));
            } else if let Some(&sign) = self.cues.get(&hash) {
                report(sign);
            }
        }
    }

    fn probe(hash: u64) -> (impl Iterator<Item = usize>, u16) {
        let first = (hash >> (64 - TABLE_BITS)) as usize;
        ((first..first + (1 << TABLE_BITS)).map(|slot| slot % (1 << TABLE_BITS)), (hash >> 32) as u16 | 1)
    }

    fn has(&self, hash: u64) -> bool {
        let (block, bits) = Self::place(hash);
        self.blocks[block] & bits == bits
    }

    fn place(hash: u64) -> (usize, u64) {
        (
            (hash >> (64 - FILTER_BITS)) as usize,
            1 << (hash >> 45 & 63) | 1 << (hash >> 39 & 63) | 1 << (hash >> 33 & 63),
        )
    }
}

impl Opening {
    fn push(&mut self, word: &'static str) {
        if let Some(slot) = self.words.get_mut(self.count) {
            *slot = word;
            self.count += 1;
        }
    }
}

fn key(word: &str) -> u64 {
    let word = word.strip_prefix(SIGILS).unwrap_or(word);
    prefix(word.as_bytes(), word.len())
}

/// Visits the keys of a word and of those inflections that differ from it in the first `width` letters.
fn for_each_form(word: &str, width: usize, mut visit: impl FnMut(u64)) {
    let base = key(word);
    visit(base);
    let Some(&last) = word.as_bytes().last().filter(|_| (STEM..=width).contains(&word.len())) else { return };
    for (ending, replaced) in INFLECTIONS {
        let (kept, added) = match replaced.as_bytes() {
            [] => (word.len(), key(ending)),
            [b'='] if DOUBLING.contains(&last) => (word.len(), key(ending) << 8 | u64::from(last)),
            [letter] if *letter == last => (word.len() - 1, key(ending)),
            _ => continue,
        };
        if kept < width {
            visit(base & !(u64::MAX << (8 * kept)) | added << (8 * kept));
        }
    }
}

pub fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}
