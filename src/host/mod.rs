//! The user's machine: reading agents and skills from disk, and the state folder.

pub mod agent;
pub mod capture;
pub mod clawhub;
pub mod destination;
pub mod dotenv;
pub mod files;
mod keys;
pub mod layout;
mod ledger;
#[cfg(target_os = "linux")]
pub mod monitor;
pub mod openclaw;
pub mod packing;
pub mod quarantine;
mod state;
pub mod targets;
pub mod task_settings;
pub mod trust;
pub mod verification;
pub mod wipe;

pub use ledger::{JobTicket, job_id};
pub use state::{HOME_VARIABLE, State};

/// The current time, in the whole seconds that signed documents carry.
pub fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    jiff::Timestamp::from_second(now.as_second()).unwrap_or(now)
}
