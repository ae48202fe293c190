use std::io::IsTerminal as _;

use anyhow::{Result, ensure};

use crate::cli::{Exit, input, output};
use crate::guard::{accepted, gate};
use crate::host::State;
use crate::proof::canonical::Digest;

const EXAMPLES: &str =
    "OpenClaw runs `gate` itself, once `setup` has made it the install policy. A refusal gives the hash.

Examples:
  claw-integrity gate --accept HASH
  claw-integrity gate --revoke HASH";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Let the skill or plugin with exactly this hash be installed, or be used from a task folder
    #[arg(long, value_name = "HASH", allow_hyphen_values = true)]
    accept: Option<Digest>,
    /// Take back an --accept
    #[arg(long, value_name = "HASH", allow_hyphen_values = true, conflicts_with = "accept")]
    revoke: Option<Digest>,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        if let Some(hash) = self.accept {
            accepted::add(&State::locate()?, hash)?;
            output::print(format_args!("Accepted {hash}. A change to any of its files gives another hash."))?;
        } else if let Some(hash) = self.revoke {
            accepted::remove(&State::locate()?, hash)?;
            output::print(format_args!("Revoked {hash}."))?;
        } else {
            ensure!(!std::io::stdin().is_terminal(), "OpenClaw runs this command; `claw-integrity setup` installs it");
            let request = input::read_json("-".as_ref(), gate::MAX_REQUEST_BYTES);
            output::print_json(&gate::answer(request, input::identity))?;
        }
        Ok(Exit::Fine)
    }
}
