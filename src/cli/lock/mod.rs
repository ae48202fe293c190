//! `lock` and `check`.

pub mod check;
pub mod pin;

use anyhow::Result;

use super::agent_args::Loaded;
use super::{Exit, output};
use crate::host::lock::LockFile;
use crate::host::{State, clawhub};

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
