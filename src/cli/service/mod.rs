//! The attester as a service.

mod serve;
mod submit;

use anyhow::Result;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attest sealed jobs that arrive over HTTP
    Serve(Box<serve::Args>),
    /// Send a sealed job to an attester's service, and wait for its bundle
    Submit(Box<submit::Args>),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Serve(args) => args.run(),
            Self::Submit(args) => args.run(),
        }
    }
}
