//! The sandbox's flags, and the commands that run inside one.

mod args;

use std::ffi::OsString;

use anyhow::Result;

pub use self::args::{SandboxArgs, parse_time};
use super::Exit;
use crate::sandbox::{SESSION, SUPERVISE, TOOL};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(name = SUPERVISE, hide = true)]
    Supervise,
    #[command(name = SESSION, hide = true)]
    Session,
    #[command(name = TOOL, hide = true, disable_help_flag = true)]
    Tool {
        /// The stand-in's path, then its arguments.
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
}

impl Command {
    #[cfg(target_os = "linux")]
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Supervise => crate::sandbox::inside::supervise()?,
            Self::Session => crate::sandbox::inside::session()?,
            Self::Tool { words } => {
                let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
                return crate::sandbox::inside::tool(&words[0], &words[1..]).map(Exit::Child);
            }
        }
        Ok(Exit::Fine)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn run(self) -> Result<Exit> {
        anyhow::bail!("this command runs only inside a sandbox")
    }
}
