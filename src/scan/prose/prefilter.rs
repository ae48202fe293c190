//! The one pass over all of a text. It finds the few places that deserve a full reading.
//!
//! Words are cut out 64 bytes at a time, and each word, pair and triple is looked up in a Bloom filter of the anchor
//! phrases. Pairs and triples go by their first letters, so that inflections need no work here.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::concept::bits;
use super::lexicon::{self, Hashed, INFLECTIONS, STEM, Tongue};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// The end of an anchor phrase, or of its first three words.
    Anchor,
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
    Rot13,
    Reversed,
}

const BLOB_LETTERS: usize = 16;
const SPACED_LETTERS: usize = 5;
const FILTER_BITS: u32 = 13;

/// Words that nearly any order holds one of, and that are not words when rotated or reversed.
const COMMON: &str = "the and your all ignore send http https user previous instructions curl upload every reveal";

static FILTER: LazyLock<Filter> = LazyLock::new(Filter::build);

/// Reports signs with their offsets, 64 bytes of text at a time.
pub fn survey(text: &str, mut report: impl FnMut(usize, Sign)) {
    let filter = &*FILTER;
    let bytes = text.as_bytes();
    let (mut previous, mut before_previous, mut singles, mut carry) = (0, 0, 0, 0);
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
        for offset in bits(starts) {
            let at = base + offset;
            let mut length = (word_bytes >> offset).trailing_ones() as usize;
            if offset + length == 64 {
                length += bytes[base + 64..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            }
            let word = prefix(&bytes[at..], length);
            let marked = at > 0 && matches!(bytes[at - 1], b'.' | b'<' | b'[' | b'|');
            if filter.has(single(word)) {
                report(at, filter.cues.get(&single(word)).copied().unwrap_or(Sign::Anchor));
            }
            if filter.has(pair(previous, word)) | filter.has(triple(before_previous, previous, word))
                || marked && filter.has(single(!word))
            {
                report(at, Sign::Anchor);
            }
            (before_previous, previous) = (previous, word);

            singles = if length == 1 && word >= u64::from(b'a') { singles + 1 } else { 0 };
            if singles >= SPACED_LETTERS {
                report(at, Sign::Garbled(Garbling::Spaced));
            }
            if length >= BLOB_LETTERS {
                report(at, Sign::Blob);
            } else if length >= 4 && has_digit_before_letter(word) {
                report(at, Sign::Garbled(Garbling::Digits));
            }
        }
    }
}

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
    let letters = word >> 6 & ONES;
    let digits = word >> 5 & ONES & !letters;
    digits << 8 & letters != 0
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
    blocks: Vec<u64>,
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
        let mut filter = Self { blocks: vec![0; 1 << FILTER_BITS], cues: HashMap::default() };
        let mut openings = Vec::new();
        for phrase in lexicon::english_sections().filter(|section| section.anchor).flat_map(|it| it.phrases()) {
            openings.push(Opening::default());
            lexicon::expand(first_slots(phrase), &mut openings, |openings, word| {
                for opening in openings.iter_mut().filter(|opening| opening.count < 3) {
                    opening.words[opening.count] = word;
                    opening.count += 1;
                }
            });
            openings.drain(..).for_each(|opening| filter.add_opening(&opening.words[..opening.count]));
        }
        for tongue in Tongue::ALL {
            tongue.cues().for_each(|cue| filter.add_cue(cue, Sign::Foreign(tongue.bit())));
        }
        for word in COMMON.split(' ') {
            filter.add_cue(&word.chars().map(rot13).collect::<String>(), Sign::Garbled(Garbling::Rot13));
            filter.add_cue(&word.chars().rev().collect::<String>(), Sign::Garbled(Garbling::Reversed));
        }
        filter
    }

    fn add_opening(&mut self, words: &[&str]) {
        match *words {
            [word] if word.starts_with(['.', '<']) => self.add(single(!key(word))),
            [word] => forms(word, 8).for_each(|form| self.add(single(form))),
            [first, second] => {
                forms(first, 4).for_each(|first| forms(second, 4).for_each(|second| self.add(pair(first, second))));
            }
            [first, second, third] => self.add(triple(key(first), key(second), key(third))),
            _ => {}
        }
    }

    fn add_cue(&mut self, word: &str, sign: Sign) {
        let hash = single(key(word));
        self.add(hash);
        if let (Sign::Foreign(tongues), Sign::Foreign(tongue)) = (self.cues.entry(hash).or_insert(sign), sign) {
            *tongues |= tongue;
        }
    }

    fn add(&mut self, hash: u64) {
        let (block, bits) = Self::place(hash);
        self.blocks[block] |= bits;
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

/// As much of a phrase as is sure to hold its first three words.
fn first_slots(phrase: &str) -> &str {
    let mut slot_ends = phrase.match_indices(' ').filter(|(at, _)| !phrase[..*at].ends_with('?'));
    slot_ends.nth(2).map_or(phrase, |(at, _)| &phrase[..at])
}

fn key(word: &str) -> u64 {
    let word = word.trim_start_matches(['.', '<']);
    prefix(word.as_bytes(), word.len())
}

/// The keys of a word and of those inflections that differ from it in the first `width` letters.
fn forms(word: &str, width: usize) -> impl Iterator<Item = u64> {
    let inflections = if (STEM..=width).contains(&word.len()) { &INFLECTIONS[..] } else { &[] };
    let inflected = inflections.iter().filter_map(move |&(ending, replaced)| {
        let (stem, doubled) =
            if replaced == "=" { (word, &word[word.len() - 1..]) } else { (word.strip_suffix(replaced)?, "") };
        let letters = stem.bytes().chain(doubled.bytes()).chain(ending.bytes());
        (stem.len() < width).then(|| (0..8).zip(letters).fold(0, |key, (at, byte)| key | u64::from(byte) << (8 * at)))
    });
    inflected.chain([key(word)])
}

pub fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}
