//! The attester as a service.

mod serve;
mod submit;

use std::time::Duration;

use anyhow::{Result, ensure};

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attest sealed jobs that arrive over HTTP
    Serve(Box<serve::Args>),
    /// Send a sealed job to an attester's service, and wait for its bundle
    Submit(submit::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Serve(args) => args.run(),
            Self::Submit(args) => args.run(),
        }
    }
}

/// Parses a time that can be slept for, and added to the clock.
fn period(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text)?;
    ensure!((1..=100 * 366 * 24 * 60 * 60).contains(&time.as_secs()), "expected 1s to 100years");
    Ok(time)
}
