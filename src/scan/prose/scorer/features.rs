//! The features of a passage: its words, their stems, and pairs of them. `training/features.py` is the same.

use super::tokens::{Class, Token};

/// There are two to this power slots for weights.
pub const BITS: u32 = 19;
const PAIR_REACH: usize = 4;
pub const MOST_FOR_A_TOKEN: usize = 3 + PAIR_REACH;

#[derive(Clone, Copy)]
enum Kind {
    Word = 1,
    Stem,
    Negated,
    Next,
    Near,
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

fn slot(kind: Kind, first: u32, second: u32) -> usize {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (u64::from(first) << 32 | u64::from(second)).wrapping_add(kind as u64).wrapping_mul(GOLDEN);
    ((mixed ^ mixed >> 32).wrapping_mul(GOLDEN) >> (64 - BITS)) as usize
}
