use std::collections::BTreeMap;

use anyhow::Result;

use crate::canonical::Digest;
use crate::canonical::text::printable;
use crate::cli::agent_args::{AgentArgs, Loaded};
use crate::cli::guard::installed;
use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, output};
use crate::host::State;
use crate::host::agent::Personal;
use crate::host::capture::Keep;
use crate::host::lock::Approval;
use crate::host::openclaw::Package;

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
        super::warn_of_edited_installs(&loaded);
        installed::prepare_for_new_lock(&State::locate()?)?;
        let Approval { approved, remaining, newly_pinned, unchecked } =
            super::lock_file(&loaded)?.approve(loaded.present(), &self.only, starter_files(&loaded))?;

        for change in &approved {
            output::print(format_args!("Approved: {} {}", change.change, printable(&change.component)))?;
        }
        for path in &newly_pinned {
            output::print(format_args!("Pinned in full for the first time, as it is now: {}", printable(path)))?;
        }
        super::print_unchecked(&unchecked, &self.agent)?;
        let manifest = loaded.agent.manifest();
        if remaining.is_empty() {
            let skills = output::count(manifest.components.skills.len(), "skill");
            output::print(format_args!("Locked the agent with its {skills}, at root {}.", manifest.root()))?;
        } else {
            output::print(format_args!("That leaves {} to review.", output::count(remaining.len(), "change")))?;
        }
        if self.only.is_empty() && awaits_first_conversation(&loaded) {
            output::warn(
                "the agent's first conversation will rewrite IDENTITY.md and SOUL.md; lock it again after that",
            );
        }
        output::next("To see what has changed", format_args!("check{}", self.agent.repeated()));
        Ok(Exit::Fine)
    }
}

fn starter_files(loaded: &Loaded) -> BTreeMap<String, Digest> {
    let package = loaded.install.iter().flat_map(|install| &install.package).filter(|_| gets_starter_files(loaded));
    package.flat_map(Package::starter_files).map(|(name, hash)| (format!("bootstrap:{name}"), hash)).collect()
}

/// Whether OpenClaw writes the bootstrap files that the workspace lacks.
fn gets_starter_files(loaded: &Loaded) -> bool {
    loaded.install.as_ref().is_some_and(|install| install.config.get("agents.defaults.skipBootstrap") != true)
}

fn awaits_first_conversation(loaded: &Loaded) -> bool {
    let has = |name| loaded.agent.workspace().files.get(name).is_some();
    gets_starter_files(loaded) && (has("BOOTSTRAP.md") || !has("AGENTS.md") && !has("SOUL.md"))
}
