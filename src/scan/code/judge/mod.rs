//! Decides which of the code's effects are findings. How much each counts is for `policy` to say.

mod autostart;
mod circumstances;
mod commands;
mod destination;
mod downloads;
mod keys;
mod leaks;
mod running;
mod writes;

pub use destination::{Destination, GIT_REMOTE, as_url};
