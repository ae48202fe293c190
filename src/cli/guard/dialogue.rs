//! What the guard's commands ask and tell the user along the way.

use std::io::IsTerminal as _;

use anyhow::Result;

use crate::cli::Exit;
use crate::cli::output::{self, STRONG, note, warn};
use crate::guard::caller::Notice;
use crate::guard::config::change::ConfigChange;
use crate::skill::text::printable;

pub const RESTART: &str = "If a gateway is running, restart it: openclaw gateway restart";

/// The flags of a command that changes the config.
#[derive(clap::Args, Clone, Default)]
pub struct Consent {
    /// Apply the changes without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show the changes and apply none
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
}

impl Consent {
    pub fn can_ask(&self) -> bool {
        !self.yes && !self.dry_run && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// `None` to go ahead, or else how the command ends.
    pub fn refusal(&self) -> Result<Option<Exit>> {
        if self.yes || self.can_ask() && ask("Apply these changes?", true)? {
            return Ok(None);
        }
        let hint = if self.can_ask() { "" } else { " Add --yes to apply it." };
        note(format_args!("Nothing was changed.{hint}"));
        Ok(Some(if self.dry_run { Exit::Fine } else { Exit::No }))
    }
}

pub fn ask(question: &str, default: bool) -> Result<bool> {
    Ok(dialoguer::Confirm::new().with_prompt(question).default(default).wait_for_newline(true).interact()?)
}

pub fn show_change(change: &ConfigChange) -> Result<()> {
    change.diffs().try_for_each(|(path, diff)| {
        output::print(format_args!("{STRONG}{}{STRONG:#}", printable(&path.to_string_lossy())))?;
        output::print_diff("", &diff)
    })
}

pub fn tell(notice: Notice) {
    match notice {
        Notice::SavedBackup(path) => note(format_args!("Saved a backup as {}", path.display())),
        Notice::UpdatedBinary => note("Updated the plugin's copy of this program, so that it can read the new lock."),
        Notice::StartingOpenClaw => note("Starting OpenClaw to see what it loads..."),
        Notice::SandboxCannotStart(error) => warn(format_args!("the sandbox is on, but cannot start: {error:#}")),
        Notice::SandboxLeftOut(error) => warn(format_args!("the sandbox is left out, as it cannot start: {error:#}")),
        Notice::GateLeftOut(reason) => warn(format_args!("the gate is left out, as {reason}")),
        Notice::IgnoredPassword(reason) => warn(reason),
    }
}
