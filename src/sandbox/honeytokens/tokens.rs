//! The set of credentials planted for one run.

use std::collections::BTreeMap;

use super::custody::Custody;
use super::home::{self, HomeFile};
use super::planter::{Planter, Token};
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
    pub(super) tokens: Vec<Token>,
    environment: BTreeMap<String, String>,
    files: Vec<HomeFile>,
}

impl Honeytokens {
    /// The same seed gives the same values.
    pub fn generate(seed: [u8; 32], wanted: &Wanted) -> Self {
        let mut planter = Planter::new(seed);
        let files = home::furnish(&mut planter);
        let mut environment = BTreeMap::new();

        let required = wanted.required.iter().map(|name| (name.as_str(), true));
        let read = wanted.read.iter().map(|name| (name.as_str(), false));
        let standard = variables::STANDARD.iter().map(|name| (*name, true));
        for (name, is_required) in standard.chain(required).chain(read) {
            if environment.contains_key(name) || !variables::may_be_set(name) {
                continue;
            }
            let value = match variables::secret_format(name) {
                Some(format) => planter.plant(name, format, Custody::of_variable(name)),
                None if is_required => variables::plain_value(name),
                None => continue,
            };
            environment.insert(name.to_owned(), value);
        }
        Self { tokens: planter.tokens, environment, files }
    }

    /// The variables to set, sorted by name.
    pub fn environment(&self) -> Vec<(String, String)> {
        self.environment.clone().into_iter().collect()
    }

    /// The files to put in the workload's home.
    pub fn home_files(&self) -> &[HomeFile] {
        &self.files
    }
}
