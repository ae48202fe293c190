//! "Guard this agent": `setup`, `lock` and `doctor` in a row.

use anyhow::Result;

use super::Wizard;
use super::scan::Depth;
use crate::cli::agent_args::AgentArgs;
use crate::cli::guard::change::ask;
use crate::cli::guard::{doctor, setup, standing};
use crate::cli::lock::{check, pin};
use crate::cli::{Exit, output};
use crate::guard::wiring;
use crate::host::openclaw::Install;
use crate::lock::TOOL_POLICY;
use crate::manifest::diff::Change;

impl Wizard {
    pub(super) fn guard(&mut self) -> Result<()> {
        if self.unsafe_skills.is_none() {
            output::note("A lock approves the skills as they are, so they are scanned first.");
            self.scan(Depth::Static)?;
        }
        if let Some(count @ 1..) = self.unsafe_skills {
            let skills = output::count(count, "skill");
            if !ask(&format!("The lock would approve {skills} that the scan did not find safe. Go on?"), false)? {
                return Ok(());
            }
        }

        let install = self.install()?;
        let has_other_policy = wiring::has_other_policy(&install.config.written);
        let replace_policy =
            has_other_policy && ask("OpenClaw already has an install policy. Put the gate in its place?", false)?;
        let no_gate = has_other_policy && !replace_policy;
        let setup = setup::Args { profile: self.profile.clone(), replace_policy, no_gate, ..Default::default() };
        output::note("");
        if setup.connect(&self.state, &install)? != Exit::Fine {
            return Ok(());
        }
        for agent in install.agents() {
            output::note("");
            self.lock(&agent.id)?;
        }
        output::note("");
        let quick = install.package.is_none();
        doctor::Args { profile: self.profile.clone(), quick, ..Default::default() }.run().map(drop)
    }

    /// A skill that the user has just sent to quarantine must not stop their next run by being gone.
    pub(super) fn approve_removal(&self, skill: &str) -> Result<()> {
        let Some(install) = Install::find(self.profile.as_deref())? else { return Ok(()) };
        let component = format!("skill:{skill}");
        for agent in install.agents() {
            let drift =
                standing::drift(&self.state, &install, &agent.id)?.map(|found| found.changes).unwrap_or_default();
            if drift.iter().any(|change| change.component == component && change.change == Change::Removed) {
                standing::approve(&self.state, &install, &agent.id, &component)?;
            }
        }
        Ok(())
    }

    /// An agent that has drifted is only locked again once the user has seen how.
    fn lock(&self, id: &str) -> Result<()> {
        let agent = AgentArgs { agent: Some(id.to_owned()), profile: self.profile.clone(), ..AgentArgs::default() };
        let show = || check::Args { agent: agent.clone(), ..Default::default() }.run();
        let mut only = Vec::new();
        let should_lock = match standing::drift(&self.state, &self.install()?, id)? {
            None => true,
            Some(found) if !found.changes.is_empty() => {
                show()?;
                ask("Approve all of these changes?", false)?
            }
            Some(found) if !found.unchecked.is_empty() => {
                show()?;
                only.push(TOOL_POLICY.to_owned());
                ask("Pin these settings as they are now?", false)?
            }
            Some(_) => return output::print(format_args!("The agent {id} is locked, and has not drifted.")),
        };
        if should_lock {
            pin::Args { agent, only, ..Default::default() }.run()?;
        }
        Ok(())
    }
}
