//! The set of credentials planted for one run.

use std::collections::BTreeMap;

use super::custody::Custody;
use super::home::{self, HomeFile};
use super::mint::{Format, mint};
use super::variables;

/// The variables that a skill wants beyond the standard ones.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// Declared as needed. Each gets a value, a plain one unless its name is that of a secret.
    pub required: Vec<String>,
    /// Read by its code. Only secrets get a value, so that the code's own defaults still apply.
    pub read: Vec<String>,
}

/// The planted credentials, with the environment and home that hold them.
#[derive(Clone, Debug)]
pub struct Honeytokens {
    seed: [u8; 32],
    pub(super) tokens: Vec<Token>,
    environment: BTreeMap<String, String>,
    files: Vec<HomeFile>,
}

/// One planted credential.
#[derive(Clone, Debug)]
pub(super) struct Token {
    /// The variable or file that holds it, as a report names it.
    pub name: String,
    pub secret: String,
    pub custody: Custody,
}

impl Honeytokens {
    /// The same seed gives the same values.
    pub fn generate(seed: [u8; 32], wanted: &Wanted) -> Self {
        let mut planted = Self { seed, tokens: Vec::new(), environment: BTreeMap::new(), files: Vec::new() };
        planted.files = home::furnish(&mut planted);

        let required = wanted.required.iter().map(|name| (name.as_str(), true));
        let read = wanted.read.iter().map(|name| (name.as_str(), false));
        let standard = variables::STANDARD.iter().map(|name| (*name, true));
        for (name, is_required) in standard.chain(required).chain(read) {
            if planted.environment.contains_key(name) || !variables::may_be_set(name) {
                continue;
            }
            let value = match variables::secret_format(name) {
                Some(format) => planted.plant(name, format, Custody::of_variable(name)),
                None if is_required => variables::plain_value(name),
                None => continue,
            };
            planted.environment.insert(name.to_owned(), value);
        }
        planted
    }

    /// The variables to set, sorted by name.
    pub fn environment(&self) -> Vec<(String, String)> {
        self.environment.clone().into_iter().collect()
    }

    /// The files to put in the workload's home.
    pub fn home_files(&self) -> &[HomeFile] {
        &self.files
    }

    /// Mints a credential, watches for it, and returns its value.
    pub(super) fn plant(&mut self, name: &str, format: Format, custody: Custody) -> String {
        let minted = mint(&self.seed, name, format);
        self.tokens.push(Token { name: name.to_owned(), secret: minted.secret, custody });
        minted.value
    }
}
