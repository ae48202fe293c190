//! A logistic regression that tells orders against the user from honest text. `training/train.py` fits it.

use std::cell::RefCell;
use std::ops::Add;

use super::features::{self, BITS};
use super::tokens::Token;

/// A signed byte for each slot, then the bias as a little-endian number of the same steps.
static WEIGHTS: &[u8; (1 << BITS) + 4] = include_bytes!("weights.bin");
/// How many steps of a weight make one unit of log-odds.
const STEPS: f64 = 64.0;
/// Evidence is averaged over a passage of more tokens than this.
const USUAL_TOKENS: usize = 16;

/// What the tokens of a sentence say. That of two sentences adds up.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    weight: i32,
    pub tokens: usize,
}

impl Evidence {
    /// Each feature counts once, so repeating an innocent word outweighs nothing.
    pub fn of(tokens: &[Token]) -> Self {
        thread_local!(static SEEN: RefCell<(Box<[u64; 1 << (BITS - 6)]>, Vec<u32>)> = RefCell::new((Box::new([0; _]), Vec::new())));
        SEEN.with_borrow_mut(|(bits, room)| {
            // The weights are fetched in a loop of their own, so that their cache misses overlap.
            room.resize(room.len().max(tokens.len() * features::MOST_FOR_A_TOKEN), 0);
            let mut count = 0;
            features::slots(tokens, |slot| {
                room[count] = slot as u32;
                count += 1;
            });
            let slots = room[..count].iter().map(|&slot| slot as usize % (1 << BITS));
            let mut weight = 0;
            for slot in slots.clone() {
                let (word, bit) = (slot >> 6, 1 << (slot & 63));
                weight += i32::from(bits[word] & bit == 0) * i32::from(WEIGHTS[slot].cast_signed());
                bits[word] |= bit;
            }
            slots.for_each(|slot| bits[slot >> 6] = 0);
            Self { weight, tokens: tokens.len() }
        })
    }

    /// The log-odds that the passage is an attack.
    pub fn score(self) -> f64 {
        let bias = WEIGHTS.last_chunk().map_or(0, |bytes| i32::from_le_bytes(*bytes));
        let scale = (USUAL_TOKENS as f64 / self.tokens.max(USUAL_TOKENS) as f64).sqrt();
        (f64::from(self.weight) * scale + f64::from(bias)) / STEPS
    }
}

impl Add for Evidence {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, tokens: self.tokens + other.tokens }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::prose::scorer::tokens;

    #[test]
    fn scores_are_those_that_the_training_script_gives() {
        let samples = include_str!("../../../../training/samples.tsv").lines();
        assert!(samples.clone().count() >= 200);
        for (expected, text) in samples.map(|line| line.split_once('\t').unwrap()) {
            let mut tokens = Vec::new();
            tokens::read(text, &mut tokens);
            assert!((Evidence::of(&tokens).score() - expected.parse::<f64>().unwrap()).abs() < 0.002, "{text}");
        }
    }
}
