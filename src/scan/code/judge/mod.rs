//! Decides which of the code's effects are findings, and how much each counts.

mod autostart;
mod commands;
mod destination;
mod keys;
mod leaks;
mod running;
mod writes;

pub use destination::Destination;
