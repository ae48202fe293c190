//! `lock` and `check`.

pub mod check;
pub mod pin;

use anyhow::Result;

use super::agent_args::{AgentArgs, Loaded};
use super::output::CAUTION;
use super::{Exit, output};
use crate::canonical::text::printable;
use crate::host::lock::LockFile;
use crate::host::{State, clawhub};
use crate::lock::TOOL_POLICY;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pin the agent as it is now, or approve one change
    Lock(pin::Args),
    /// Show what has drifted since the agent was locked
    Check(check::Args),
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Lock(args) => args.run(),
            Self::Check(args) => args.run(),
        }
    }
}

fn lock_file(loaded: &Loaded) -> Result<LockFile> {
    let state = State::locate()?;
    Ok(match &loaded.install {
        Some(install) => LockFile::of_agent(&state, install, &loaded.layout.agent),
        None => LockFile::of_folder(&state, &loaded.layout.workspace),
    })
}

/// Lists the settings that a lock holds only in part, with the command that pins them.
fn print_unchecked(paths: &[String], agent: &AgentArgs) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    print_paths("The lock is from a release that left out of these whatever looked like a secret.", paths)?;
    let command = format!("claw-integrity lock --only {TOOL_POLICY}{}", agent.repeated());
    output::print(format_args!("  See that they are right, then pin them: {}\n", printable(&command)))
}

fn print_paths(why_unchecked: &str, paths: &[String]) -> Result<()> {
    output::print(format_args!("{CAUTION}Not fully checked.{CAUTION:#} {why_unchecked}"))?;
    paths.iter().try_for_each(|path| output::print(format_args!("  {}", printable(path))))
}

/// Warns of each ClawHub skill that is not as it was installed, and returns their names.
fn warn_of_edited_installs(loaded: &Loaded) -> Vec<&str> {
    let mut names = Vec::new();
    for skill in loaded.agent.skills() {
        if let Some(version) = clawhub::changed_since_install(skill) {
            output::warn(format_args!(
                "{} differs from what was installed from ClawHub (version {version})",
                skill.name
            ));
            names.push(skill.name.as_str());
        }
    }
    names
}
