//! How the agents of an install stand against their locks.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};

use super::installed;
use super::watch::hashes_only;
use crate::host::layout::Layout;
use crate::host::lock::{self, Comparison, LockFile};
use crate::host::openclaw::Install;
use crate::host::pins::Present;
use crate::host::{State, agent};

/// The install of a profile, with the package that its locks recorded if `PATH` leads to none.
pub fn install(state: &State, profile: Option<&str>) -> Result<Install> {
    let mut install = Install::require(profile)?;
    lock::recall_package(state, &mut install, None);
    Ok(install)
}

/// What has drifted, or `None` if the agent is not locked.
pub fn drift(state: &State, install: &Install, id: &str) -> Result<Option<Comparison>> {
    let layout = layout(state, install, id)?;
    LockFile::of_agent(state, install, id).drift(&layout, &agent::load(&layout, &hashes_only())?)
}

/// Takes one component of the agent, as it is now, into its lock.
pub fn approve(state: &State, install: &Install, id: &str, component: &str) -> Result<()> {
    let layout = layout(state, install, id)?;
    let present = Present { layout: &layout, agent: &agent::load(&layout, &hashes_only())?, tools: None };
    installed::prepare_for_new_lock(state)?;
    LockFile::of_agent(state, install, id).approve(present, &[component.to_owned()], BTreeMap::new()).map(drop)
}

/// Has each lock that held the tool policy of `before` hold that of `after`.
pub fn follow_tool_policy(state: &State, before: &Install, after: &Install) -> Result<()> {
    before.agents().iter().try_for_each(|agent| {
        let lock = LockFile::of_agent(state, before, &agent.id);
        let (before, after) = (before.tool_policy(agent), after.tool_policy(agent));
        if !lock.exists() || before.settings == after.settings {
            return Ok(());
        }
        let followed = installed::prepare_for_new_lock(state).and_then(|()| lock.follow_tool_policy(&before, &after));
        followed.with_context(|| format!("cannot take the new tool policy into the lock of {}", agent.id))
    })
}

fn layout(state: &State, install: &Install, id: &str) -> Result<Layout> {
    let mut install = install.clone();
    lock::recall_package(state, &mut install, Some(id));
    Ok(install.layout(Some(id))?)
}
