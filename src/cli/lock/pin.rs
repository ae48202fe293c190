use anyhow::Result;

use super::warnings::{print_unchecked, warn_of_edited_installs};
use crate::cli::agent_args::AgentArgs;
use crate::cli::guard::dialogue::tell;
use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, output};
use crate::guard::lock::{self, Approval};
use crate::host::State;
use crate::host::agent::Personal;
use crate::host::capture::Keep;
use crate::skill::text::printable;

const EXAMPLES: &str = "Examples:
  claw-integrity lock
  claw-integrity lock --only SOUL.md
  claw-integrity lock --only openclaw    after an upgrade";

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Approve the change to this file, skill or hook, and keep the rest of the lock
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    #[command(flatten)]
    pub agent: AgentArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let loaded = self.agent.load(Keep::Contents, Personal::ALL, self.limits.limits())?;
        warn_of_edited_installs(&loaded.agent);
        let Approval { approved, remaining, newly_pinned, unchecked } =
            lock::pin(&State::locate()?, loaded.install.as_ref(), loaded.present(), &self.only, tell)?;

        for change in &approved {
            output::print(format_args!("Approved: {} {}", change.change, printable(&change.component)))?;
        }
        for path in &newly_pinned {
            output::print(format_args!("Pinned in full for the first time, as it is now: {}", printable(path)))?;
        }
        print_unchecked(&unchecked, Some(&self.agent))?;
        let manifest = loaded.agent.manifest();
        if remaining.is_empty() {
            let skills = output::count(manifest.components.skills.len(), "skill");
            output::print(format_args!("Locked the agent with its {skills}, at root {}.", manifest.root()))?;
        } else {
            output::print(format_args!("That leaves {} to review.", output::count(remaining.len(), "change")))?;
        }
        if self.only.is_empty() && lock::awaits_first_conversation(loaded.install.as_ref(), &loaded.agent) {
            output::warn(
                "the agent's first conversation will rewrite IDENTITY.md and SOUL.md; lock it again after that",
            );
        }
        output::next("To see what has changed", format_args!("check{}", self.agent.repeated()));
        Ok(Exit::Fine)
    }
}
