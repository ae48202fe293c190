//! `setup`: connects OpenClaw to the plugin and the gate, and disconnects it again.

use anyhow::{Result, bail};

use super::change::{ConfigChange, Consent};
use super::installed::{self, Record};
use crate::cli::{Exit, input, output};
use crate::guard::edit::Edit;
use crate::guard::wiring::{self, BINARY, OnDrift, PLUGIN_ENTRY, POLICY};
use crate::host::State;
use crate::host::openclaw::Install;

const EXAMPLES: &str = "Examples:
  claw-integrity setup
  claw-integrity setup --yes --on-drift warn
  claw-integrity setup --undo";

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The OpenClaw profile, as for `openclaw --profile`
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// What happens to a run when the agent differs from its lock [default: block]
    #[arg(long, value_enum, conflicts_with = "undo")]
    pub on_drift: Option<OnDrift>,
    /// Install the plugin alone, and leave the install policy as it is
    #[arg(long, conflicts_with = "undo")]
    pub no_gate: bool,
    /// Put the gate in place of another install policy, until --undo
    #[arg(long, conflicts_with_all = ["undo", "no_gate"])]
    pub replace_policy: bool,
    /// Remove the plugin and the gate. Your key, locks and bundles stay
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub consent: Consent,
}

impl Args {
    pub(in crate::cli) fn run(self) -> Result<Exit> {
        let (state, install) = (State::locate()?, Install::require(self.profile.as_deref())?);
        if self.undo {
            return self.disconnect(&state, &install);
        }
        let exit = self.connect(&state, &install)?;
        if exit == Exit::Fine && !self.consent.dry_run {
            let profile = super::profile_flag(self.profile.as_deref());
            output::next("Pin the agent", format_args!("lock{profile}"));
            output::next("Then test the guard", format_args!("doctor{profile}"));
        }
        Ok(exit)
    }

    pub(in crate::cli) fn connect(&self, state: &State, install: &Install) -> Result<Exit> {
        let mut record = Record::load(state, &install.config.path)?;
        let settings = &install.config.written;
        let mut displacing = wiring::obstacles(&install.config.value);
        let mut edits = wiring::plugin(state.folder(), self.on_drift, settings);
        if !self.no_gate {
            if let Some(reason) = installed::distrust(&state.path(BINARY)) {
                bail!("OpenClaw would refuse to run the gate: {reason}");
            }
            match (wiring::has_other_policy(settings), self.replace_policy) {
                (true, false) => bail!("{POLICY} already names another command; add --replace-policy or --no-gate"),
                (true, true) => displacing.push(wiring::gate(state.folder())),
                (false, _) => edits.push(wiring::gate(state.folder())),
            }
        }
        let change = ConfigChange::plan(install, &[&displacing[..], &edits].concat())?;
        let has_binary = installed::has_this_binary(state);
        if change.is_empty() && has_binary && installed::has_this_plugin(state) {
            output::print("Already set up; nothing to change.")?;
            return Ok(Exit::Fine);
        }
        output::print(format_args!("The plugin and a copy of this program go in {}", output::quoted(state.folder())))?;
        change.show()?;
        if let Some(exit) = self.consent.refusal()? {
            return Ok(exit);
        }

        input::identity(state)?;
        if !has_binary {
            installed::copy_binary(state)?;
        }
        installed::write_plugin(state)?;
        for edit in displacing.iter().filter(|edit| !edit.path().starts_with(PLUGIN_ENTRY)) {
            record.restore.retain(|earlier| earlier.path() != edit.path());
            record.restore.push(edit.inverse(settings));
        }
        record.save(state)?;
        change.write()?;
        let parts = if self.no_gate { "The plugin is" } else { "The plugin and the gate are" };
        output::print(format_args!("{parts} set up. If a gateway is running, restart it: openclaw gateway restart"))?;
        Ok(Exit::Fine)
    }

    fn disconnect(&self, state: &State, install: &Install) -> Result<Exit> {
        let record = Record::load(state, &install.config.path)?;
        let settings = &install.config.written;
        // A policy that the user has chosen since then stays.
        let restored = record.restore.iter().filter(|edit| edit.path() != POLICY || wiring::has_gate(settings));
        let mut edits: Vec<Edit> = wiring::removal(state.folder(), settings);
        for edit in restored {
            edits.retain(|removal| removal.path() != edit.path());
            edits.push(edit.clone());
        }
        let change = ConfigChange::plan(install, &edits)?;
        if change.is_empty() {
            output::print("Neither the plugin nor the gate is set up; nothing to change.")?;
            return Ok(Exit::Fine);
        }
        change.show()?;
        if let Some(exit) = self.consent.refusal()? {
            return Ok(exit);
        }
        change.write()?;
        record.retire(state)?;
        output::print(
            "The plugin and the gate are removed. If a gateway is running, restart it: openclaw gateway restart",
        )?;
        Ok(Exit::Fine)
    }
}
