//! The sandbox's flags, and the two commands that run inside one.

mod args;

use anyhow::Result;

pub use self::args::{SandboxArgs, parse_time};
use super::Exit;
use crate::sandbox::{SESSION, SUPERVISE};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(name = SUPERVISE, hide = true)]
    Supervise,
    #[command(name = SESSION, hide = true)]
    Session,
}

impl Command {
    #[cfg(target_os = "linux")]
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Supervise => crate::sandbox::inside::supervise()?,
            Self::Session => crate::sandbox::inside::session()?,
        }
        Ok(Exit::Fine)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn run(self) -> Result<Exit> {
        anyhow::bail!("this command runs only inside a sandbox")
    }
}
