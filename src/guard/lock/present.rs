//! An agent that was read from disk, as the pins of a lock.

use std::collections::HashMap;

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization as _;

use super::pins::{Flags, Pins, TEMPLATE, TOOL_POLICY, TOOL_PREFIX, Texts};
use super::settings::SettingPins;
use crate::host::agent;
use crate::host::layout::{Layout, Origin, ToolPolicy};
use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::Secret;
use crate::proof::manifest::{Agent, OfferedTools};
use crate::proof::snapshot::{Entry, File, RelPath};

/// An agent as it is now.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    pub layout: &'a Layout,
    pub agent: &'a Agent,
    pub tools: Option<&'a OfferedTools>,
}

impl Present<'_> {
    /// Its pins, with the text of whatever files were read whole.
    pub(super) fn pins(self, key: &Secret) -> (Pins, Texts) {
        let Self { layout, agent, tools } = self;
        let openclaw_version = layout.build.as_ref().map(|build| build.version.clone());
        let flags = Flags { mode: agent.manifest().components.template.value.mode, tools: tools.is_some() };
        let (mut pins, mut texts) =
            (Pins { openclaw_version, flags, ..of_tool_policy(&layout.tools, key) }, Texts::default());
        for (path, entry) in agent.workspace().files.entries() {
            let mut parts = path.as_str().split('/');
            let (top, below) = (parts.next().unwrap_or_default(), parts.next());
            let (name, origin) = match below {
                Some(hook) if top == "hooks" => (format!("hook:{hook}"), Origin::User),
                _ if agent::instructing_names().any(|name| name.trim_end_matches('/') == top) => {
                    (format!("bootstrap:{top}"), Origin::User)
                }
                _ => (format!("context:{top}"), Origin::Agent),
            };
            pins.add(&name, origin, path, entry, &mut texts);
        }
        let origins: HashMap<String, _> =
            layout.skills.iter().map(|skill| (skill.name.nfc().collect(), skill.origin)).collect();
        for skill in agent.skills() {
            let (name, origin) =
                (format!("skill:{}", skill.name), origins.get(&skill.name).copied().unwrap_or(Origin::User));
            skill.files.entries().for_each(|(path, entry)| pins.add(&name, origin, path, entry, &mut texts));
        }
        add_json(&mut pins, TEMPLATE, Origin::Openclaw, &json!(layout.build), &mut texts);
        for tool in json!(tools).as_array().into_iter().flatten() {
            let name = format!("{TOOL_PREFIX}{}", tool["name"].as_str().unwrap_or_default());
            let hash = add_json(&mut pins, &name, Origin::User, tool, &mut texts);
            // A provider's own tool has settings in place of a schema, such as the token for an MCP server.
            if tool["parameters"]["type"] == tool["name"] {
                texts.withhold(hash);
            }
        }
        (pins, texts)
    }
}

/// The tool policy alone, in both of the forms that a lock can hold.
pub(super) fn of_tool_policy(policy: &ToolPolicy, key: &Secret) -> Pins {
    let mut pins = Pins { settings: Some(SettingPins::new(&policy.values, key)), ..Pins::default() };
    add_json(&mut pins, TOOL_POLICY, Origin::User, &policy.settings, &mut Texts::default());
    pins
}

fn add_json(pins: &mut Pins, name: &str, origin: Origin, value: &Value, texts: &mut Texts) -> Digest {
    let file = File::new(format!("{:#}\n", json::sorted(value)), false);
    let hash = file.digest;
    pins.add(name, origin, &RelPath::lossy("settings"), &Entry::File(file), texts);
    hash
}
