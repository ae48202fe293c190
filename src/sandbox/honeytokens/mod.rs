//! Planted credentials, and the search for them in what a sandboxed skill sent.
//!
//! Pure: the seed and the capture arrive as arguments.

mod capture;
mod ciphers;
mod custody;
mod fields;
mod home;
mod layers;
mod leaks;
mod mint;
mod needles;
mod pattern;
mod persona;
mod planter;
mod tokens;
mod unpack;
mod variables;

pub use capture::{Capture, Exchange, Head, Protocol, base64_text};
pub use leaks::{find_leaks, is_on_own_network};
pub use persona::{HOME, HOSTNAME, USER};
pub use tokens::{Honeytokens, Wanted};
pub use variables::is_planted_host;

#[cfg(test)]
mod tests;
