//! An agent as a lock sees it: named components, each a set of files by hash.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::settings::SettingPins;
use crate::host::layout::Origin;
use crate::proof::canonical::Digest;
use crate::proof::manifest::Mode;
use crate::proof::snapshot::{Entry, RelPath};

pub const TOOL_POLICY: &str = "tools";
pub const TEMPLATE: &str = "template";
/// Starts the name of each tool that `--tools` supplied.
pub const TOOL_PREFIX: &str = "tool:";
/// Larger files are pinned all the same, but get no line-by-line diff.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_TOTAL_TEXT_BYTES: usize = 32 << 20;

/// By name: `bootstrap:SOUL.md`, `skill:weather`, `hook:start`, `context:MEMORY.md`, `tool:exec`, `tools`, `template`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pins {
    pub openclaw_version: Option<String>,
    pub flags: Flags,
    /// What OpenClaw's first run writes where a bootstrap file is missing, by component.
    pub starter_files: BTreeMap<String, Digest>,
    pub components: BTreeMap<String, Component>,
    /// In a lock these stand for the `tools` component. One begun in version 1 lacks them until they are approved.
    pub settings: Option<SettingPins>,
}

/// The flags with which the agent was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags {
    pub mode: Mode,
    pub tools: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    pub origin: Origin,
    pub files: BTreeMap<RelPath, Pin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pin {
    #[serde(rename = "hash_b64u")]
    File(Digest),
    Link(String),
    Unreadable(String),
}

/// Files' text by hash. It only serves to show a diff, and no decision rests on it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Texts {
    by_hash: BTreeMap<Digest, String>,
    #[serde(skip)]
    bytes: usize,
    /// Texts that may hold a secret, which an earlier copy must not bring back.
    #[serde(skip)]
    withheld: BTreeSet<Digest>,
}

impl Pins {
    /// Adds a file to a component, and its text to `texts` unless the agent keeps it.
    pub fn add(&mut self, name: &str, origin: Origin, path: &RelPath, entry: &Entry, texts: &mut Texts) {
        let pin = match entry {
            Entry::File(file) => {
                if let Some(content) = file.content.as_ref().filter(|_| origin != Origin::Agent) {
                    texts.add(file.digest, content);
                }
                Pin::File(file.digest)
            }
            Entry::Link { target } => Pin::Link(target.clone()),
            Entry::Unreadable { reason } => Pin::Unreadable(reason.clone()),
        };
        let component = self.components.entry(name.to_owned()).or_insert(Component { origin, files: BTreeMap::new() });
        component.files.insert(path.clone(), pin);
    }

    pub(super) fn is_starter_file(&self, name: &str, component: &Component) -> bool {
        self.starter_files.get(name).is_some_and(|hash| component.files.values().eq([&Pin::File(*hash)]))
    }

    /// The first file that was meant to be pinned but could not be read, and why.
    pub fn unreadable(&self) -> Option<(&RelPath, &str)> {
        let pinned = self.components.values().filter(|component| component.origin != Origin::Agent);
        pinned.flat_map(|component| &component.files).find_map(|(path, pin)| match pin {
            Pin::Unreadable(reason) => Some((path, reason.as_str())),
            _ => None,
        })
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.tools, self.mode) {
            (false, Mode::Full) => "none",
            (false, Mode::Minimal) => "--mode minimal",
            (true, Mode::Full) => "--tools",
            (true, Mode::Minimal) => "--tools and --mode minimal",
        })
    }
}

impl Texts {
    pub fn get(&self, pin: &Pin) -> Option<&str> {
        let Pin::File(hash) = pin else { return None };
        self.by_hash.get(hash).map(String::as_str).filter(|text| Digest::of(text) == *hash)
    }

    /// Keeps a text out of diffs, and out of what is stored.
    pub fn withhold(&mut self, hash: Digest) {
        self.by_hash.remove(&hash);
        self.withheld.insert(hash);
    }

    /// The texts that `pins` needs, taken from either set. The tool policy's is never among them.
    pub fn for_pins(pins: &Pins, sources: [&Self; 2]) -> Self {
        let mut kept = Self::default();
        let components = pins.components.iter().filter(|(name, _)| *name != TOOL_POLICY);
        for pin in components.flat_map(|(_, component)| component.files.values()) {
            if let (Pin::File(hash), Some(text)) = (pin, sources.iter().find_map(|texts| texts.get(pin)))
                && sources.iter().all(|texts| !texts.withheld.contains(hash))
            {
                kept.add(*hash, text.as_bytes());
            }
        }
        kept
    }

    fn add(&mut self, hash: Digest, content: &[u8]) {
        let fits = content.len() <= MAX_TEXT_BYTES && self.bytes + content.len() <= MAX_TOTAL_TEXT_BYTES;
        let is_new = !self.by_hash.contains_key(&hash);
        if let Some(text) = str::from_utf8(content).ok().filter(|text| fits && is_new && !text.contains('\0')) {
            self.bytes += text.len();
            self.by_hash.insert(hash, text.to_owned());
        }
    }
}
