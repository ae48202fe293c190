use anyhow::Result;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {}
    }
}
