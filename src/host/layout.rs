//! Where the parts of one agent are, before any of them is read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use crate::proof::manifest::Build;

#[derive(Clone)]
pub struct Layout {
    /// As in OpenClaw's config, such as `main`. A bare folder is `main` too.
    pub agent: String,
    pub workspace: PathBuf,
    /// The skills that win their name and that config does not disable.
    pub skills: Vec<SkillLocation>,
    pub tools: ToolPolicy,
    /// Absent for a bare folder, or when the package was not found.
    pub build: Option<Build>,
    /// The folder that `build` was read from.
    pub package: Option<PathBuf>,
    /// Sentences for the user: shadowed skills, bootstrap files that OpenClaw would cut or refuse.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct SkillLocation {
    /// From front matter and not validated, so never part of a path.
    pub name: String,
    pub folder: PathBuf,
    pub origin: Origin,
}

/// Who is expected to write a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    User,
    /// Comes with the package.
    Openclaw,
    /// The agent keeps it up to date: memory, user notes and skills that it taught itself.
    Agent,
}

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct ToolPolicy {
    pub profile: Option<String>,
    /// The tool policy and MCP servers as configured, less secret values. Null if there are none.
    pub settings: Value,
    /// The same settings with nothing left out, and the variables that they name.
    pub values: Vec<Setting>,
}

/// One value of the config. It may be a secret, so this has no `Debug`.
#[derive(Clone)]
pub struct Setting {
    /// Such as `mcp.servers.mail.url`.
    pub path: String,
    pub value: Value,
    /// Whether it is of a kind that holds no secret, and so may be stored and shown.
    pub is_public: bool,
    /// Whether a manifest, like a lock of version 1, would miss some change to it.
    pub escapes_manifest: bool,
}

impl ToolPolicy {
    /// The paths of the values that could change without changing `settings`, and so a manifest's root.
    pub fn outside_manifest(&self) -> Vec<String> {
        self.values.iter().filter(|setting| setting.escapes_manifest).map(|setting| setting.path.clone()).collect()
    }
}
