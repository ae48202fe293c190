//! The settings that `harden` changes. None is ever made looser than the user has it.

use serde_json::Value;

use super::edit::Edit;
use crate::host::openclaw::config::{at, text};

/// How much a measure can get in the user's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Safe,
    /// It takes something away that the user may rely on.
    Strict,
    /// It needs Docker.
    Sandbox,
}

pub struct Measure {
    pub name: &'static str,
    pub tier: Tier,
    pub effect: &'static str,
    change: Change,
}

/// What the measures need to know besides the settings.
#[derive(Default)]
pub struct Facts {
    /// A new gateway token, unless the environment supplies a credential.
    pub fresh_token: Option<String>,
    /// The ids of the plugins that can run now. Empty if they are not all known.
    pub plugins: Vec<String>,
    /// The names of the skills that some agent has now. Empty if they are not all known.
    pub skills: Vec<String>,
}

enum Change {
    Flag(&'static str, bool),
    /// Sets the first value, unless the setting has any of them. The others are stricter still.
    Choice(&'static str, &'static [&'static str]),
    Other(fn(&Value, &Facts) -> Vec<Edit>),
}

const fn measure(name: &'static str, tier: Tier, effect: &'static str, change: Change) -> Measure {
    Measure { name, tier, effect, change }
}

#[rustfmt::skip]
pub const MEASURES: [Measure; 18] = {
    use Change::{Choice, Flag, Other};
    use Tier::{Safe, Sandbox, Strict};
    [
        measure("loopback", Safe, "The gateway listens on this machine only", Choice("gateway.bind", &["loopback"])),
        measure("token", Safe, "The gateway asks for a token", Other(gateway_token)),
        measure("mdns", Safe, "The gateway is not announced on the network", Choice("discovery.mdns.mode", &["off"])),
        measure("elevated", Safe, "No chat can lift commands out of the sandbox", Flag("tools.elevated.enabled", false)),
        measure("uploads", Safe, "Skills cannot be uploaded as archives", Flag("skills.install.allowUploadedArchives", false)),
        measure("workshop", Safe, "Skills that the agent writes wait for your approval", Choice("skills.workshop.autonomous.mode", &["propose", "off"])),
        measure("exec", Strict, "Commands wait for your approval", Other(exec_approval)),
        measure("inline-code", Strict, "`python -c` and the like need approval every time", Flag("tools.exec.strictInlineEval", true)),
        measure("files", Strict, "File tools stay inside the workspace", Flag("tools.fs.workspaceOnly", true)),
        measure("profile", Strict, "The agent has only the coding tools", Choice("tools.profile", &["coding", "messaging", "minimal"])),
        measure("automation", Strict, "The agent cannot schedule jobs or steer the gateway", Other(|_, _| vec![Edit::push("tools.deny", "group:automation")])),
        measure("sessions", Strict, "An agent sees only its own sessions", Choice("tools.sessions.visibility", &["agent", "tree", "self"])),
        measure("agents", Strict, "Agents cannot message each other", Flag("tools.agentToAgent.enabled", false)),
        measure("direct-messages", Strict, "Each sender gets a separate conversation", Choice("session.dmScope", &["per-channel-peer", "per-account-channel-peer"])),
        measure("plugins", Strict, "A new plugin stays off until you list it", Other(|settings, facts| freeze(settings, "plugins.allow", &facts.plugins))),
        measure("skills", Strict, "A new skill stays off until you list it", Other(|settings, facts| freeze(settings, "agents.defaults.skills", &facts.skills))),
        measure("sandbox", Sandbox, "Tools run in a Docker container", Choice("agents.defaults.sandbox.mode", &["all"])),
        measure("read-only", Sandbox, "The container cannot write to the workspace", Choice("agents.defaults.sandbox.workspaceAccess", &["ro", "none"])),
    ]
};

impl Measure {
    /// What is left to do. Empty if the settings already have the effect.
    pub fn edits(&self, settings: &Value, facts: &Facts) -> Vec<Edit> {
        let mut edits = match self.change {
            Change::Flag(path, value) => vec![Edit::set(path, value)],
            Change::Choice(path, values) => choose(settings, path, values),
            Change::Other(edits) => edits(settings, facts),
        };
        edits.retain(|edit| !edit.holds_in(settings));
        edits
    }
}

fn choose(settings: &Value, path: &str, values: &[&str]) -> Vec<Edit> {
    let is_chosen = values.iter().any(|value| at(settings, path) == value);
    values.first().filter(|_| !is_chosen).map(|value| Edit::set(path, *value)).into_iter().collect()
}

fn gateway_token(settings: &Value, facts: &Facts) -> Vec<Edit> {
    let auth = at(settings, "gateway.auth");
    match text(&auth["mode"]) {
        Some("none") => {}
        None if auth["password"].is_null() => {}
        _ => return Vec::new(),
    }
    let token = facts.fresh_token.as_deref().filter(|_| auth["token"].is_null());
    let mode = Edit::set("gateway.auth.mode", "token");
    [mode].into_iter().chain(token.map(|token| Edit::set("gateway.auth.token", token))).collect()
}

/// OpenClaw refuses `mode` beside the older `security` and `ask`.
fn exec_approval(settings: &Value, _: &Facts) -> Vec<Edit> {
    let exec = at(settings, "tools.exec");
    if exec["security"] == "deny" || exec["security"] == "allowlist" || exec["ask"] == "always" {
        return Vec::new();
    }
    let older = ["tools.exec.security", "tools.exec.ask"].map(Edit::remove);
    choose(settings, "tools.exec.mode", &["ask", "allowlist", "deny"]).into_iter().chain(older).collect()
}

/// Makes an allowlist of what is there now, unless the user has one.
fn freeze(settings: &Value, path: &str, names: &[String]) -> Vec<Edit> {
    if names.is_empty() || !at(settings, path).is_null() { Vec::new() } else { vec![Edit::set(path, names)] }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edits(name: &str, settings: Value) -> Vec<Edit> {
        let facts = Facts { fresh_token: Some("new".into()), skills: vec!["notes".into()], ..Facts::default() };
        MEASURES.iter().find(|measure| measure.name == name).unwrap().edits(&settings, &facts)
    }

    #[test]
    fn a_stricter_setting_stays() {
        assert_eq!(edits("workshop", json!({"skills": {"workshop": {"autonomous": {"mode": "off"}}}})), []);
        assert_eq!(edits("exec", json!({"tools": {"exec": {"mode": "deny"}}})), []);
        assert_eq!(edits("exec", json!({"tools": {"exec": {"security": "deny"}}})), []);
        assert_eq!(edits("profile", json!({"tools": {"profile": "minimal"}})), []);
        assert_eq!(edits("skills", json!({"agents": {"defaults": {"skills": []}}})), []);
        assert_eq!(edits("profile", json!({"tools": {"profile": "full"}})), [Edit::set("tools.profile", "coding")]);
    }

    #[test]
    fn a_credential_is_never_replaced() {
        let mode = Edit::set("gateway.auth.mode", "token");
        assert_eq!(edits("token", json!({"gateway": {"auth": {"password": "p"}}})), []);
        assert_eq!(edits("token", json!({"gateway": {"auth": {"mode": "trusted-proxy"}}})), []);
        assert_eq!(edits("token", json!({})), [mode.clone(), Edit::set("gateway.auth.token", "new")]);
        assert_eq!(edits("token", json!({"gateway": {"auth": {"mode": "none", "token": "t"}}})), [mode]);
    }

    #[test]
    fn no_allowlist_is_made_from_an_unknown_list() {
        assert_eq!(edits("plugins", json!({})), []);
    }
}
