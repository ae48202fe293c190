//! Words as hashes, and tables keyed by them.

use std::hash::{BuildHasherDefault, Hasher};

/// The hash of a word in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(pub(super) u64);

impl Word {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of(word: &str) -> Self {
        Self::EMPTY.extended(word)
    }

    pub fn extended(self, letters: &str) -> Self {
        let mix = |hash: u64, letter: u32| (hash ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3);
        Self(if letters.is_ascii() {
            letters.bytes().fold(self.0, |hash, byte| mix(hash, (byte | 0x20).into()))
        } else {
            letters.chars().flat_map(char::to_lowercase).fold(self.0, |hash, letter| mix(hash, letter.into()))
        })
    }
}

/// For keys that are hashes already. Only the built-in lexicons add keys, so nobody can flood a table.
pub type Hashed = BuildHasherDefault<PassThrough>;

#[derive(Default)]
pub struct PassThrough(u64);

impl Hasher for PassThrough {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ hash >> 32;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
