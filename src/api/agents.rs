use std::path::Path;

use serde_json::json;

use super::Error;
use crate::host::agent::{self, Options};
use crate::host::layout::Layout;
use crate::host::openclaw;
use crate::proof::canonical::Digest;
use crate::proof::manifest::Agent;

/// What exactly an agent is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Manifest {
    /// The Merkle root over all of it.
    pub root: Digest,
    /// The whole manifest, as `schemas/manifest.v1.json` describes it.
    pub json: String,
    /// What its user should know, such as a file that OpenClaw would cut short.
    pub warnings: Vec<String>,
}

/// Hashes the agent in one folder, as `claw-integrity manifest --workspace` does.
pub fn manifest(workspace: impl AsRef<Path>) -> Result<Manifest, Error> {
    let (layout, agent) = read(workspace.as_ref())?;
    let manifest = agent.manifest();
    Ok(Manifest { root: manifest.root(), json: format!("{:#}", json!(manifest)), warnings: layout.warnings })
}

pub(super) fn read(workspace: &Path) -> Result<(Layout, Agent), Error> {
    let layout = openclaw::workspace_layout(workspace).map_err(Error::unreadable)?;
    let agent = agent::load(&layout, &Options::hashes_only()).map_err(Error::unreadable)?;
    Ok((layout, agent))
}
