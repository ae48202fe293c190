use std::collections::{HashMap, HashSet};

use super::ir::{Place, Str};
use super::judge::Destination;

/// What earlier effects tell about later ones.
#[derive(Default)]
pub struct History {
    pub keys_sent: Vec<KeySent>,
    /// The credential stores that each source has read.
    pub stores_read: HashSet<(usize, &'static str)>,
    /// Whether each source verifies a checksum or a signature.
    pub checks_downloads: HashMap<usize, bool>,
    /// How often code has contacted another machine.
    pub contacts: usize,
}

/// One secret on its way out. It is judged last, when all the places that it goes to are known.
pub struct KeySent {
    pub name: Str,
    pub to: Destination,
    /// It stands where a credential is expected, as in an `Authorization` header.
    pub signs_in: bool,
    pub mark: char,
    pub place: Place,
}
