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
use super::openclaw::{Install, Source};
use super::{State, agent};
use crate::canonical::{Digest, json};
use crate::lock::{self, Change, Origin, Pins, Texts};
use crate::manifest::Agent;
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
        files::read_if_present(&path, MAX_BYTES)?.map(parse).transpose().with_context(|| path.display().to_string())
    }

    /// Without them there is no diff, but every decision stands.
    pub fn texts(&self) -> Texts {
        let bytes = files::read(&self.texts_path(), MAX_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// The changes that should stop a run. `None` if the agent was never locked.
    pub fn drift(&self, layout: &Layout, agent: &Agent) -> Result<Option<Vec<Change>>> {
        let Some(locked) = self.read()? else { return Ok(None) };
        let (now, texts) = pins(layout, agent);
        Ok(Some(lock::between(&locked.pins, &now, [&texts; 2]).into_iter().filter(Change::is_drift).collect()))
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
pub fn pins(layout: &Layout, agent: &Agent) -> (Pins, Texts) {
    let openclaw_version = layout.build.as_ref().map(|build| build.version.clone());
    let (mut pins, mut texts) = (Pins { openclaw_version, ..Pins::default() }, Texts::default());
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
    let sources: HashMap<String, _> =
        layout.skills.iter().map(|skill| (skill.name.nfc().collect(), skill.source)).collect();
    for skill in agent.skills() {
        let (name, origin) = (format!("skill:{}", skill.name), origin_of(sources.get(&skill.name).copied()));
        skill.files.entries().for_each(|(path, entry)| pins.add(&name, origin, path, entry, &mut texts));
    }
    let mut add_settings = |name: &str, origin, settings: Value| {
        let entry = Entry::File(File::new(format!("{:#}\n", json::sorted(&settings)), false));
        pins.add(name, origin, &RelPath::lossy("settings"), &entry, &mut texts);
    };
    add_settings("tools", Origin::User, layout.tools.settings.clone());
    add_settings("template", Origin::Openclaw, json!(layout.build));
    (pins, texts)
}

fn origin_of(source: Option<&str>) -> Origin {
    let is = |kind: Source| source == Some(kind.label());
    if is(Source::Workshop) {
        Origin::Agent
    } else if is(Source::Bundled) || is(Source::Custodian) {
        Origin::Openclaw
    } else {
        Origin::User
    }
}
