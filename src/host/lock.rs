//! An agent's lock, kept in the state folder and so outside its workspace.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization as _;

use super::files::{self, Visibility};
use super::layout::Layout;
use super::openclaw::Install;
use super::{State, agent};
use crate::canonical::{Digest, json};
use crate::lock::{self, Cause, Change, Flags, Origin, Pins, Texts};
use crate::manifest::{Agent, OfferedTools};
use crate::schema::Schema;
use crate::snapshot::{Entry, File, RelPath};

const VERSION: u64 = 1;
const MAX_BYTES: u64 = 256 << 20;
static SCHEMA: Schema = Schema::new("lock", include_str!("../../schemas/lock.v1.json"));

/// Where one agent's lock is, whether or not it exists yet.
pub struct LockFile {
    state: State,
    name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Lock {
    version: u64,
    pub locked_at: Timestamp,
    workspace: String,
    #[serde(flatten)]
    pub pins: Pins,
}

impl LockFile {
    /// Not named by the workspace, so that pointing the config at another one is drift and no escape.
    pub fn of_agent(state: &State, install: &Install, agent_id: &str) -> Self {
        Self::named(state, &install.state_dir, Some(agent_id))
    }

    pub fn of_folder(state: &State, workspace: &Path) -> Self {
        Self::named(state, workspace, None)
    }

    pub fn path(&self) -> PathBuf {
        self.state.path(&format!("locks/{}.json", self.name))
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    pub fn read(&self) -> Result<Option<Lock>> {
        let parse = |bytes: Vec<u8>| {
            let document = json::parse_saved(&bytes)?;
            SCHEMA.refuse_newer(&document["version"], VERSION)?;
            anyhow::Ok(SCHEMA.read(&document)?)
        };
        let path = self.path();
        let lock = files::read_if_present(&path, MAX_BYTES)?.map(parse).transpose();
        lock.with_context(|| format!("cannot use the lock {} (delete it to start afresh)", path.display()))
    }

    /// Without them there is no diff, but every decision stands.
    pub fn texts(&self) -> Texts {
        let bytes = files::read(&self.texts_path(), MAX_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// The changes that should stop a run, which has no flags to compare. `None` if the agent was never locked.
    pub fn drift(&self, layout: &Layout, agent: &Agent) -> Result<Option<Vec<Change>>> {
        let Some(locked) = self.read()? else { return Ok(None) };
        let (now, texts) = pins(layout, agent, None);
        let compare = |old_texts: &Texts| {
            let mut changes = lock::between(&locked.pins, &now, [&texts, old_texts]);
            changes.retain(|change| change.cause > Cause::Flags);
            changes
        };
        // The old texts are large, and only serve to explain a change.
        Ok(Some(if compare(&texts).is_empty() { Vec::new() } else { compare(&self.texts()) }))
    }

    /// Replaces the lock with the pins that `decide` gives, while no other command can.
    pub fn update(&self, workspace: &Path, texts: &Texts, decide: impl FnOnce() -> Result<Pins>) -> Result<()> {
        let _alone = self.state.exclusive(&self.name)?;
        let lock = Lock {
            version: VERSION,
            locked_at: super::now(),
            workspace: workspace.display().to_string(),
            pins: decide()?,
        };
        let texts = Texts::for_pins(&lock.pins, [texts, &self.texts()]);
        let path = self.state.writable_path(&format!("locks/{}.json", self.name))?;
        files::write(&self.texts_path(), &serde_json::to_vec(&texts)?, Visibility::Private)?;
        files::write(&path, &serde_json::to_vec_pretty(&lock)?, Visibility::Private)
    }

    fn named(state: &State, folder: &Path, agent_id: Option<&str>) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let hash = Digest::of_json(&(folder.as_os_str().as_encoded_bytes(), agent_id));
        Self { state: state.clone(), name: data_encoding::HEXLOWER.encode(&hash.as_bytes()[..16]) }
    }

    fn texts_path(&self) -> PathBuf {
        self.path().with_extension("texts.json")
    }
}

/// The agent as it is now, with the text of whatever files were read whole.
pub fn pins(layout: &Layout, agent: &Agent, tools: Option<&OfferedTools>) -> (Pins, Texts) {
    let openclaw_version = layout.build.as_ref().map(|build| build.version.clone());
    let flags = Flags { mode: agent.manifest().components.template.value.mode, tools: tools.is_some() };
    let (mut pins, mut texts) = (Pins { openclaw_version, flags, ..Pins::default() }, Texts::default());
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
    let mut add_settings = |name: &str, origin, settings: Value| {
        let entry = Entry::File(File::new(format!("{:#}\n", json::sorted(&settings)), false));
        pins.add(name, origin, &RelPath::lossy("settings"), &entry, &mut texts);
    };
    add_settings(lock::TOOL_POLICY, Origin::User, layout.tools.settings.clone());
    add_settings(lock::TEMPLATE, Origin::Openclaw, json!(layout.build));
    for tool in json!(tools).as_array().into_iter().flatten() {
        let name = format!("{}{}", lock::TOOL_PREFIX, tool["name"].as_str().unwrap_or_default());
        add_settings(&name, Origin::User, tool.clone());
    }
    (pins, texts)
}

/// Deletes the bytecode that `changes` found beside unchanged source, and returns where it was.
/// Nobody can tell Python's own from a planted file, and Python does as well without either.
pub fn discard_bytecode(agent: &Agent, changes: &[Change]) -> Vec<PathBuf> {
    let mut discarded = Vec::new();
    for change in changes.iter().filter(|change| change.cause == Cause::Bytecode) {
        let skill = agent.skills().iter().find(|skill| change.component.strip_prefix("skill:") == Some(&skill.name));
        let folder = Path::new(&skill.unwrap_or(agent.workspace()).path);
        let caches = change.files.iter().filter(|file| file.cause == Cause::Bytecode);
        // One that cannot be deleted remains drift.
        let paths = caches.map(|file| folder.join(file.path.as_str()));
        discarded.extend(paths.filter(|path| std::fs::remove_file(path).is_ok()));
    }
    discarded
}
