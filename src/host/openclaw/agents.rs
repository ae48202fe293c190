//! The agents of an install, and where each one lives.

use std::path::PathBuf;

use serde_json::Value;

use super::config::{at, text};
use super::environment::is_identifier;
use super::error::Error;
use super::install::Install;

pub const MAIN_AGENT: &str = "main";

/// One agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub id: String,
    pub workspace: PathBuf,
    /// Holds the agent's sessions and the skills that it wrote itself.
    pub data_dir: PathBuf,
    /// A second folder that some of OpenClaw's commands take for the workspace.
    pub rival_workspace: Option<PathBuf>,
}

impl Install {
    /// A state folder that holds nothing but our quarantine is no OpenClaw.
    pub fn is_in_use(&self) -> bool {
        let has_files = |agent: &Agent| agent.workspace.is_dir() || self.state_dir.join("skills").is_dir();
        self.config.path.exists() || self.agents().iter().any(has_files)
    }

    /// Every agent, in the order of the config.
    pub fn agents(&self) -> Vec<Agent> {
        let roster = roster(&self.config.value);
        roster.iter().map(|(id, entry)| self.locate(id, entry, roster.len())).collect()
    }

    /// The agent with this id, or else the default one.
    pub fn agent(&self, id: Option<&str>) -> Result<Agent, Error> {
        let agents = self.agents();
        let wanted = match id {
            Some(id) => id.strip_prefix("agent:").unwrap_or(id).trim().to_lowercase(),
            None => self.default_agent().or_else(|| self.system_agent()).unwrap_or_else(|| MAIN_AGENT.to_owned()),
        };
        agents.iter().find(|agent| agent.id == wanted).cloned().ok_or_else(|| {
            let known = agents.iter().map(|agent| agent.id.as_str()).collect::<Vec<_>>().join(", ");
            match id {
                Some(id) => Error::UnknownAgent { id: id.to_owned(), known },
                None => Error::NoDefaultAgent { known },
            }
        })
    }

    /// An agent's own block in the config, or null.
    pub fn agent_entry(&self, agent: &Agent) -> &Value {
        entry(&self.config.value, &agent.id)
    }

    /// An agent's own setting at a dotted path, or else the one in `agents.defaults`, or null.
    pub fn agent_setting(&self, agent: &Agent, path: &str) -> &Value {
        let own = at(self.agent_entry(agent), path);
        if own.is_null() { self.config.get(&format!("agents.defaults.{path}")) } else { own }
    }

    /// The agent that looks after the install, and so gets the custodian skills.
    pub(super) fn system_agent(&self) -> Option<String> {
        let named = text(self.config.get("agents.defaults.systemAgent.agentId"));
        named.map(normalize_id).or_else(|| self.default_agent())
    }

    /// The only agent, or the only one marked `default`. It inherits the shared workspace.
    fn default_agent(&self) -> Option<String> {
        let mut roster = roster(&self.config.value);
        if roster.len() > 1 {
            let marks_count = self.config.get("agents.ownership") != "explicit";
            roster.retain(|(_, entry)| marks_count && entry["default"] == true);
        }
        roster.pop().filter(|_| roster.is_empty()).map(|(id, _)| id)
    }

    fn locate(&self, id: &str, entry: &Value, agent_count: usize) -> Agent {
        let path = |setting| text(setting).map(|path| self.environment.resolve(path));
        let shared = path(self.config.get("agents.defaults.workspace"));
        let separate = match &shared {
            Some(shared) => shared.join(id),
            None => self.state_dir.join(format!("workspace-{id}")),
        };
        let (workspace, rival_workspace) = match path(&entry["workspace"]) {
            Some(own) => (own, None),
            None if self.default_agent().as_deref() != Some(id) => (separate, None),
            None => {
                let inherited = shared.unwrap_or_else(|| self.default_workspace());
                // Among several agents the gateway gives the default one a separate folder too,
                // while `agents list` reports the inherited one.
                match (agent_count > 1, separate.join("AGENTS.md").exists()) {
                    (true, true) => (separate, Some(inherited)),
                    (true, false) => (inherited, Some(separate)),
                    (false, _) => (inherited, None),
                }
            }
        };
        let data_dir = path(&entry["agentDir"]).unwrap_or_else(|| self.state_dir.join("agents").join(id).join("agent"));
        Agent { id: id.to_owned(), workspace, data_dir, rival_workspace }
    }

    fn default_workspace(&self) -> PathBuf {
        let environment = &self.environment;
        environment.path("OPENCLAW_WORKSPACE_DIR").unwrap_or_else(|| {
            let profile = environment.get("OPENCLAW_PROFILE").unwrap_or("default");
            let state = environment.path("OPENCLAW_STATE_DIR");
            state.unwrap_or_else(|| environment.profile_dir(profile)).join("workspace")
        })
    }
}

/// An agent's block in `settings`, or null.
pub fn entry<'a>(settings: &'a Value, id: &str) -> &'a Value {
    roster(settings).into_iter().find(|(found, _)| found == id).map_or(&Value::Null, |(_, entry)| entry)
}

/// `agents.entries`, or the older `agents.list`, or the implicit `main`.
fn roster(settings: &Value) -> Vec<(String, &Value)> {
    let agents = &settings["agents"];
    let listed: Vec<(&str, &Value)> = match (&agents["entries"], &agents["list"]) {
        (Value::Object(entries), _) => entries.iter().map(|(id, entry)| (id.as_str(), entry)).collect(),
        (_, Value::Array(list)) => list.iter().map(|entry| (text(&entry["id"]).unwrap_or_default(), entry)).collect(),
        _ => Vec::new(),
    };
    let mut roster: Vec<(String, &Value)> = Vec::new();
    for (id, entry) in listed.into_iter().filter(|(_, entry)| entry.is_object()) {
        let id = normalize_id(id);
        if roster.iter().all(|(seen, _)| *seen != id) {
            roster.push((id, entry));
        }
    }
    if roster.is_empty() {
        roster.push((MAIN_AGENT.to_owned(), &Value::Null));
    }
    roster
}

fn normalize_id(id: &str) -> String {
    let id = id.trim().to_lowercase();
    if is_identifier(&id) {
        return id;
    }
    let words = id.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '-'));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match joined.trim_matches('-') {
        "" => MAIN_AGENT.to_owned(),
        slug => slug.chars().take(64).collect(),
    }
}
