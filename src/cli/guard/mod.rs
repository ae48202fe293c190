//! The commands that guard a live OpenClaw.

pub mod change;
pub mod harden;
mod installed;
pub mod setup;

use anyhow::Result;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install the plugin and the install gate in OpenClaw, or remove them
    Setup(setup::Args),
    /// Tighten OpenClaw's settings, after showing the changes
    Harden(harden::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Setup(args) => args.run(),
            Self::Harden(args) => args.run(),
        }
    }
}
