//! Minting credentials, and keeping the list of those to watch for.

use super::custody::Custody;
use super::mint::{Format, mint};

/// One planted credential.
#[derive(Clone, Debug)]
pub(super) struct Token {
    /// The variable or file that holds it, as a report names it.
    pub name: String,
    pub secret: String,
    pub custody: Custody,
}

pub(super) struct Planter {
    seed: [u8; 32],
    pub tokens: Vec<Token>,
}

impl Planter {
    pub fn new(seed: [u8; 32]) -> Self {
        Self { seed, tokens: Vec::new() }
    }

    /// Mints a credential, watches for it, and returns its value.
    pub fn plant(&mut self, name: &str, format: Format, custody: Custody) -> String {
        let minted = mint(&self.seed, name, format);
        self.tokens.push(Token { name: name.to_owned(), secret: minted.secret, custody });
        minted.value
    }
}
