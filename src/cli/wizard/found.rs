//! What the wizard finds on this machine.

use std::path::Path;

use anyhow::{Context as _, Result};

use crate::canonical::text::printable;
use crate::cli::guard::standing;
use crate::cli::output::{self, STRONG};
use crate::guard::wiring::{self, PLUGIN_ENTRY};
use crate::host::openclaw::{Agent, Install};
use crate::host::{State, lock};
use crate::lock::Origin;
use crate::sandbox::{Options, Sandbox};

/// A state folder that holds nothing but our quarantine is no OpenClaw.
pub fn openclaw(state: &State, profile: Option<&str>) -> Result<Option<Install>> {
    if profile.is_some() {
        return Ok(Some(standing::install(state, profile)?));
    }
    let is_used = |install: &Install| {
        let has_files = |agent: &Agent| agent.workspace.is_dir() || install.state_dir.join("skills").is_dir();
        install.config.path.exists() || install.agents().iter().any(has_files)
    };
    let mut install = Install::find(None)?.filter(is_used);
    install.iter_mut().for_each(|install| lock::recall_package(state, install, None));
    Ok(install)
}

/// Prints it, and says whether a sandbox is ready.
pub fn describe(state: &State, install: Option<&Install>, folder: Option<&Path>) -> Result<bool> {
    let mut rows = Vec::new();
    match (install, folder) {
        (Some(install), _) => {
            let version = install.package.as_ref().map_or("settings", |package| &package.version);
            rows.push(("OpenClaw", format!("{version} in {}", install.state_dir.display())));
            let agent = |agent: &Agent| {
                let summary = summary(state, install, agent).unwrap_or_else(|error| format!("{error:#}"));
                ("Agent", format!("{}: {summary}", agent.id))
            };
            rows.extend(install.agents().iter().map(agent));
            rows.push(("Guard", guard(install).to_owned()));
        }
        (None, Some(folder)) => {
            folder.metadata().with_context(|| format!("cannot read {}", folder.display()))?;
            rows.push(("Folder", folder.display().to_string()));
        }
        (None, None) => rows.push(("OpenClaw", "not found".to_owned())),
    }
    let backend = Sandbox::ready(Options::default()).ok().map(|sandbox| sandbox.description().backend);
    let sandbox = backend.map_or("none is ready; it takes bubblewrap or Docker".to_owned(), |kind| kind.to_string());
    rows.push(("Sandbox", sandbox));

    output::print(format_args!("{STRONG}Found:{STRONG:#}"))?;
    rows.iter().try_for_each(|(name, value)| output::print(format_args!("  {name:<9} {}", printable(value))))?;
    Ok(backend.is_some())
}

fn summary(state: &State, install: &Install, agent: &Agent) -> Result<String> {
    let skills = install.layout(Some(&agent.id))?.skills;
    let own = skills.iter().filter(|skill| skill.origin != Origin::Openclaw).count();
    let lock = match standing::drift(state, install, &agent.id)? {
        None => "not locked".to_owned(),
        Some(found) if !found.changes.is_empty() => {
            format!("{} since it was locked", output::count(found.changes.len(), "change"))
        }
        Some(found) if found.unchecked.is_empty() => "locked".to_owned(),
        Some(found) => format!("locked, but for part of {}", output::count(found.unchecked.len(), "setting")),
    };
    Ok(format!("{} ({own} added, {} built in), {lock}", output::count(skills.len(), "skill"), skills.len() - own))
}

fn guard(install: &Install) -> &'static str {
    match (install.config.get(PLUGIN_ENTRY)["enabled"] == true, wiring::has_gate(&install.config.value)) {
        (true, true) => "the plugin and the install gate are set up",
        (true, false) => "the plugin is set up, without the install gate",
        (false, true) => "the install gate is set up, without the plugin",
        (false, false) => "not set up",
    }
}
