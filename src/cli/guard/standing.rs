//! How the agents of an install stand against their locks.

use anyhow::{Context as _, Result};

use super::watch::hashes_only;
use crate::host::lock::{LockFile, pins};
use crate::host::openclaw::Install;
use crate::host::{State, agent};
use crate::lock::{self, Change, TOOL_POLICY};

/// What has drifted, or `None` if the agent is not locked.
pub fn drift(state: &State, install: &Install, id: &str) -> Result<Option<Vec<Change>>> {
    let layout = install.layout(Some(id))?;
    LockFile::of_agent(state, install, id).drift(&layout, &agent::load(&layout, &hashes_only())?)
}

/// The locked agents whose tool policy is the one that was approved.
pub fn with_approved_tools(state: &State, install: &Install) -> Vec<String> {
    let is_approved = |id: &String| {
        let changes = drift(state, install, id).ok().flatten();
        changes.is_some_and(|changes| changes.iter().all(|change| change.component != TOOL_POLICY))
    };
    install.agents().into_iter().map(|agent| agent.id).filter(is_approved).collect()
}

/// Takes one component of the agent, as it is now, into its lock.
pub fn approve(state: &State, install: &Install, id: &str, component: &str) -> Result<()> {
    let (file, layout) = (LockFile::of_agent(state, install, id), install.layout(Some(id))?);
    let (now, texts) = pins(&layout, &agent::load(&layout, &hashes_only())?, None);
    file.update(&layout.workspace, &texts, || {
        let mut locked = file.read()?.context("the lock has gone")?.pins;
        lock::approve(&mut locked, &now, component)?;
        Ok(locked)
    })
}
