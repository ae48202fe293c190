use anyhow::{Context as _, Result, bail};

use crate::cli::agent_args::AgentArgs;
use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, output};
use crate::host::agent::Personal;
use crate::host::capture::Keep;
use crate::{host, lock};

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
        let (file, workspace) = (super::lock_file(&loaded)?, &loaded.layout.workspace);
        let (now, texts) = host::lock::pins(&loaded.layout, &loaded.agent);
        if let Some((path, reason)) = now.unreadable() {
            bail!("cannot pin {}/{path}: {reason}", workspace.display());
        }
        super::warn_of_edited_installs(&loaded);
        file.update(workspace, &texts, || {
            if self.only.is_empty() {
                return Ok(now.clone());
            }
            let mut pins =
                file.read()?.context("the agent is not locked yet; run `claw-integrity lock` without --only")?.pins;
            self.only.iter().try_for_each(|name| lock::approve(&mut pins, &now, name))?;
            Ok(pins)
        })?;

        let remaining = file.drift(&loaded.layout, &loaded.agent)?.unwrap_or_default().len();
        let manifest = loaded.agent.manifest();
        if remaining == 0 {
            let skills = output::count(manifest.components.skills.len(), "skill");
            output::print(format_args!("Locked the agent with its {skills}, at root {}.", manifest.root()))?;
        } else {
            output::print(format_args!("Approved. That leaves {} to review.", output::count(remaining, "change")))?;
        }
        output::note(format_args!("The lock is {}", file.path().display()));
        output::next("Next", format_args!("check{}", self.agent.repeated()));
        Ok(Exit::Fine)
    }
}
