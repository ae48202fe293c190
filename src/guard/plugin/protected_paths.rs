//! The paths on this machine that an agent's tools must leave alone.

use std::fs;
use std::path::{Path, PathBuf};

use super::blocked_calls::Fence;
use crate::host::State;
use crate::host::agent::instructing_names;
use crate::host::layout::{Layout, Origin};
use crate::host::openclaw::{Agent, Install, Source};

/// The config is always fenced, since it holds the guard's own settings.
pub fn fence(state: &State, install: &Install, agent: &Agent, layout: &Layout, is_locked: bool) -> Fence {
    let mut pinned = vec![install.config.path.clone(), install.state_dir.join(".env")];
    pinned.extend(install.config.includes.iter().cloned());
    if is_locked {
        pinned.extend(instructing_names().map(|name| layout.workspace.join(name)));
        let roots = install.skill_roots(agent).into_iter().filter(|root| root.source != Source::Workshop);
        pinned.extend(roots.map(|root| root.dir));
        let skills = layout.skills.iter().filter(|skill| skill.origin != Origin::Agent);
        pinned.extend(skills.map(|skill| skill.folder.clone()));
    }
    // In OpenClaw's sandbox, tools know a writable workspace by its path in the container.
    if install.agent_setting(agent, "sandbox.workspaceAccess") == "rw" {
        let mount = Path::new(install.agent_setting(agent, "sandbox.docker.workdir").as_str().unwrap_or("/workspace"));
        let inside = pinned.iter().filter_map(|path| Some(mount.join(path.strip_prefix(&layout.workspace).ok()?)));
        pinned.extend(inside.collect::<Vec<_>>());
    }
    Fence { state_folder: real(state.folder()), pinned: pinned.iter().map(|path| real(path)).collect() }
}

/// Follows the links in as much of a path as exists, and a last one to a file that does not yet.
pub fn real(path: &Path) -> PathBuf {
    let target = fs::read_link(path).map(|target| path.with_file_name("").join(target));
    let path = target.as_deref().unwrap_or(path);
    let resolved = path.ancestors().find_map(|known| {
        let mut resolved = fs::canonicalize(known).ok()?;
        resolved.extend(path.strip_prefix(known).ok()?);
        Some(resolved)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
