//! The settings of agents, editors, Git and package managers: those that a skill ships, and those that its code edits.

mod bundled;
mod commands;
mod edits;
mod hook_input;
mod hook_output;
mod jobs;
mod keys;
mod shadows;
mod tools;

pub use bundled::check;
