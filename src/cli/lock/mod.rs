//! `lock` and `check`.

pub mod check;
pub mod pin;
mod warnings;

use anyhow::Result;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pin the agent as it is now, or approve one change
    Lock(pin::Args),
    /// Show what has drifted since the agent was locked
    Check(check::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Lock(args) => args.run(),
            Self::Check(args) => args.run(),
        }
    }
}
