//! Decides which of the code's effects are findings, and how much each counts.

mod autostart;
mod commands;
mod destination;
mod keys;
mod leaks;
mod running;
mod writes;

pub use destination::Destination;

use std::collections::{HashMap, HashSet};

/// What earlier effects tell about later ones.
#[derive(Default)]
pub struct History {
    keys_sent: Vec<keys::KeySent>,
    /// The credential stores that each source has read.
    stores_read: HashSet<(usize, &'static str)>,
    /// Whether each source verifies a checksum or a signature.
    checks_downloads: HashMap<usize, bool>,
    /// How often code has contacted another machine.
    contacts: usize,
}
