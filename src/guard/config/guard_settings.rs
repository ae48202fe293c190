//! The settings that connect OpenClaw to the plugin and the gate.

use std::path::Path;

use serde_json::{Value, json};

use super::edit::Edit;
use crate::guard::installed_files::{BINARY, PLUGIN_FOLDER};
use crate::host::HOME_VARIABLE;
use crate::host::openclaw::config::{at, strings};

pub const PLUGIN_ID: &str = "openclaw-plugin-integrity";
pub const PLUGIN_ENTRY: &str = "plugins.entries.openclaw-plugin-integrity";
pub const POLICY: &str = "security.installPolicy";
/// A plugin with its dependencies can take longer to scan than OpenClaw's default of 10 s.
const GATE_TIMEOUT_MS: u32 = 120_000;

/// What happens to a run when the agent differs from its lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OnDrift {
    /// Stop it before the model gets a request
    #[default]
    Block,
    /// Log an alert and let it go on
    Warn,
}

/// The settings that load the plugin from the state folder `home`.
pub fn plugin(home: &Path, on_drift: Option<OnDrift>, settings: &Value) -> Vec<Edit> {
    let mut edits = vec![
        Edit::push("plugins.load.paths", text(&home.join(PLUGIN_FOLDER))),
        Edit::set(format!("{PLUGIN_ENTRY}.enabled"), true),
        // Without this OpenClaw drops the hook that stops a run, and says nothing.
        Edit::set(format!("{PLUGIN_ENTRY}.hooks.allowConversationAccess"), true),
        Edit::set(format!("{PLUGIN_ENTRY}.config.command"), text(&home.join(BINARY))),
        Edit::set(format!("{PLUGIN_ENTRY}.config.home"), text(home)),
    ];
    edits.extend(on_drift.map(|choice| Edit::set(format!("{PLUGIN_ENTRY}.config.onDrift"), json!(choice))));
    if strings(at(settings, "plugins.allow")).next().is_some() {
        edits.push(Edit::push("plugins.allow", PLUGIN_ID));
    }
    edits
}

/// Changes to the user's own settings, where those would keep the plugin or one of its hooks from running.
pub fn obstacles(settings: &Value) -> Vec<Edit> {
    let injection = format!("{PLUGIN_ENTRY}.hooks.allowPromptInjection");
    let switches = ["plugins.enabled", "hooks.internal.enabled", &injection];
    let off = switches.into_iter().filter(|path| at(settings, path) == false).map(Edit::remove);
    off.chain([Edit::pull("plugins.deny", PLUGIN_ID)]).filter(|edit| !edit.holds_in(settings)).collect()
}

/// The setting that sends every install through `gate`.
pub fn gate(home: &Path) -> Edit {
    let exec = json!({
        "source": "exec",
        "command": text(&home.join(BINARY)),
        "args": ["gate"],
        "env": {HOME_VARIABLE: text(home)},
        "timeoutMs": GATE_TIMEOUT_MS,
    });
    Edit::set(POLICY, json!({"enabled": true, "exec": exec}))
}

/// True if the install policy is some copy of our gate, on or off.
pub fn has_gate(settings: &Value) -> bool {
    let exec = &at(settings, POLICY)["exec"];
    exec["args"][0] == "gate" && exec["command"].as_str().is_some_and(|command| command.ends_with("/claw-integrity"))
}

/// True if another program is set as the install policy.
pub fn has_other_policy(settings: &Value) -> bool {
    !at(settings, POLICY)["exec"].is_null() && !has_gate(settings)
}

/// Takes out everything that [`plugin`] and [`gate`] put in.
pub fn removal(home: &Path, settings: &Value) -> Vec<Edit> {
    let installed_home = at(settings, PLUGIN_ENTRY)["config"]["home"].as_str().map_or(home, Path::new);
    let mut edits = vec![
        Edit::pull("plugins.load.paths", text(&installed_home.join(PLUGIN_FOLDER))),
        Edit::remove(PLUGIN_ENTRY),
        Edit::pull("plugins.allow", PLUGIN_ID),
    ];
    edits.extend(has_gate(settings).then(|| Edit::remove(POLICY)));
    edits
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
