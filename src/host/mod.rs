//! The user's machine: reading agents and skills from disk, and the state folder.

pub mod capture;
pub mod files;
mod keys;
pub mod layout;
pub mod openclaw;
pub mod quarantine;
mod state;
pub mod targets;

pub use state::State;

/// The current time, in the whole seconds that signed documents carry.
pub fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    jiff::Timestamp::from_second(now.as_second()).unwrap_or(now)
}
