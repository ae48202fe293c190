use anyhow::{Context as _, Result, bail};

use crate::canonical::text::printable;
use crate::cli::agent_args::{AgentArgs, Loaded};
use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, output};
use crate::host;
use crate::host::agent::Personal;
use crate::host::capture::Keep;
use crate::host::lock::LockFile;
use crate::host::openclaw::Package;
use crate::lock::{self, Cause, Pins, Texts};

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
        let (now, texts) = present_pins(&loaded)?;
        super::warn_of_edited_installs(&loaded);
        let drift_from = |pins: &Pins| {
            let mut changes = lock::between(pins, &now, [&texts; 2]);
            changes.retain(|change| change.cause > Cause::Flags);
            changes
        };
        let (mut approved, mut remaining) = (Vec::new(), Vec::new());
        file.update(workspace, &texts, || {
            let (before, after) = self.decide(&file, &now)?;
            remaining = drift_from(&after);
            approved = before.as_ref().map(drift_from).unwrap_or_default();
            approved.retain(|change| remaining.iter().all(|left| left.component != change.component));
            Ok(after)
        })?;

        for change in &approved {
            output::print(format_args!("Approved: {} {}", change.change, printable(&change.component)))?;
        }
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

    /// The pins before, if there are any, and after.
    fn decide(&self, file: &LockFile, now: &Pins) -> Result<(Option<Pins>, Pins)> {
        let before = file.read()?.map(|lock| lock.pins);
        if self.only.is_empty() {
            return Ok((before, now.clone()));
        }
        let before = before.context("the agent is not locked yet; run `claw-integrity lock` without --only")?;
        let mut after = before.clone();
        self.only.iter().try_for_each(|name| lock::approve(&mut after, now, name))?;
        Ok((Some(before), after))
    }
}

fn present_pins(loaded: &Loaded) -> Result<(Pins, Texts)> {
    let (mut pins, texts) = host::lock::pins(&loaded.layout, &loaded.agent, loaded.offered_tools());
    if let Some((path, reason)) = pins.unreadable() {
        bail!("cannot pin {}/{path}: {reason}", loaded.layout.workspace.display());
    }
    if gets_starter_files(loaded) {
        let package = loaded.install.iter().flat_map(|install| &install.package);
        let files = package.flat_map(Package::starter_files);
        pins.starter_files = files.map(|(name, hash)| (format!("bootstrap:{name}"), hash)).collect();
    }
    Ok((pins, texts))
}

/// Whether OpenClaw writes the bootstrap files that the workspace lacks.
fn gets_starter_files(loaded: &Loaded) -> bool {
    loaded.install.as_ref().is_some_and(|install| install.config.get("agents.defaults.skipBootstrap") != true)
}

fn awaits_first_conversation(loaded: &Loaded) -> bool {
    let has = |name| loaded.agent.workspace().files.get(name).is_some();
    gets_starter_files(loaded) && (has("BOOTSTRAP.md") || !has("AGENTS.md") && !has("SOUL.md"))
}
