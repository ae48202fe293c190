//! An agent's lock, kept in the state folder and so outside its workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::change::{Cause, Change, SettingChange};
use super::drift::{between, tool_policy_change};
use super::pins::{Pins, TOOL_POLICY, Texts};
use super::present::{Present, of_tool_policy};
use super::settings::SettingPins;
use super::{approval, key};
use crate::host::files::{self, Visibility};
use crate::host::layout::{Layout, ToolPolicy};
use crate::host::openclaw::{self, Install, NAME_THE_PACKAGE};
use crate::host::{self, State};
use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::Secret;
use crate::proof::manifest::Agent;
use crate::proof::schema::Schema;

const VERSION: u64 = 2;
const MAX_BYTES: u64 = 256 << 20;
static SCHEMA: Schema = Schema::new("lock", include_str!("../../../schemas/lock.v2.json"));
static SCHEMA_V1: Schema = Schema::new("lock", include_str!("../../../schemas/lock.v1.json"));

/// Where one agent's lock is, whether or not it exists yet.
pub struct LockFile {
    state: State,
    name: String,
}

#[derive(Serialize, Deserialize)]
struct Lock {
    version: u64,
    locked_at: Timestamp,
    workspace: String,
    /// Where OpenClaw's package was last found.
    package: Option<String>,
    #[serde(flatten)]
    pins: Pins,
}

/// How an agent stands against its lock.
pub struct Comparison {
    pub locked_at: Timestamp,
    /// Most serious first.
    pub changes: Vec<Change>,
    /// The settings that the lock holds only in part, and so cannot vouch for.
    pub unchecked: Vec<String>,
}

/// What locking did.
pub struct Approval {
    pub approved: Vec<Change>,
    pub remaining: Vec<Change>,
    /// Settings that the earlier lock held only in part, and this one holds whole.
    pub newly_pinned: Vec<String>,
    pub unchecked: Vec<String>,
}

impl LockFile {
    /// Not named by the workspace, so that pointing the config at another one is drift and no escape.
    pub fn of_agent(state: &State, install: &Install, agent_id: &str) -> Self {
        Self::named(state, &install.state_dir, Some(agent_id))
    }

    /// With no install, the agent is a bare folder.
    pub fn of(state: &State, install: Option<&Install>, layout: &Layout) -> Self {
        match install {
            Some(install) => Self::of_agent(state, install, &layout.agent),
            None => Self::named(state, &layout.workspace, None),
        }
    }

    fn path(&self) -> PathBuf {
        self.state.path(&format!("locks/{}.json", self.name))
    }

    pub fn exists(&self) -> bool {
        self.path().exists()
    }

    /// `None` if the agent was never locked.
    pub fn compare(&self, present: Present<'_>) -> Result<Option<Comparison>> {
        let Some(locked) = self.read()? else { return Ok(None) };
        self.require_package(&locked, present.layout)?;
        // Reading creates no key. Any will do for a lock that has no digests, and none for one that has.
        let (now, texts) = present.pins(&key::existing(&self.state)?.unwrap_or_else(Secret::random));
        self.require_key(&locked.pins, &now)?;
        let mut changes = between(&locked.pins, &now, [&texts; 2]);
        // The old texts are large, and only serve to explain a change.
        if changes.iter().any(|change| change.cause != Cause::Flags) {
            let old_texts = self.texts();
            changes = between(&locked.pins, &now, [&texts, &old_texts]);
            if let Some(change) = changes.iter_mut().find(|change| change.component == TOOL_POLICY)
                && let Some(settings) = version_1_changes(&locked.pins, &old_texts, present.layout)
            {
                change.settings = settings;
            }
        }
        let unchecked = unchecked(&locked.pins, &present.layout.tools);
        Ok(Some(Comparison { locked_at: locked.locked_at, changes, unchecked }))
    }

    /// [`LockFile::compare`], with only the changes that should stop a run, which has no flags to compare.
    pub fn drift(&self, layout: &Layout, agent: &Agent) -> Result<Option<Comparison>> {
        let comparison = self.compare(Present { layout, agent, tools: None })?;
        Ok(comparison.map(|comparison| Comparison { changes: stopping(comparison.changes), ..comparison }))
    }

    /// Takes the components named in `only` into the lock, or else the whole agent with its `starter_files`.
    pub(super) fn approve(
        &self,
        present: Present<'_>,
        only: &[String],
        starter_files: BTreeMap<String, Digest>,
    ) -> Result<Approval> {
        let (layout, _alone) = (present.layout, self.state.exclusive(&self.name)?);
        let (now, texts) = present.pins(&key::existing_or_new(&self.state)?);
        if let Some((path, reason)) = now.unreadable() {
            bail!("cannot pin {}/{path}: {reason}", layout.workspace.display());
        }
        let before = self.read()?;
        before.iter().try_for_each(|before| self.require_package(before, layout))?;
        let before = before.map(|before| before.pins);
        let mut after = match &before {
            _ if only.is_empty() => Pins { starter_files, ..now.clone() },
            Some(before) => before.clone(),
            None => bail!("the agent is not locked yet; run `claw-integrity lock` without --only"),
        };
        only.iter().try_for_each(|name| approval::approve(&mut after, &now, name))?;
        self.require_key(&after, &now)?;
        complete_settings(&mut after, &now, &layout.tools);

        let drift_from = |pins: &Pins| stopping(between(pins, &now, [&texts; 2]));
        let remaining = drift_from(&after);
        let mut approved = before.as_ref().map(drift_from).unwrap_or_default();
        approved.retain(|change| remaining.iter().all(|left| left.component != change.component));
        let was_unchecked = before.map(|before| unchecked(&before, &layout.tools)).unwrap_or_default();
        let newly_pinned = if after.settings.is_some() { was_unchecked } else { Vec::new() };
        let approval = Approval { approved, remaining, newly_pinned, unchecked: unchecked(&after, &layout.tools) };
        let package = layout.package.as_ref().and_then(|dir| dir.to_str()).map(str::to_owned);
        self.write(layout.workspace.display().to_string(), package, after, &texts)?;
        Ok(approval)
    }

    /// Takes in a change that the user agreed to, if the lock held the policy as it was `before`.
    /// Values that the lock never held stay out of it, since the user was not shown them.
    pub(super) fn follow_tool_policy(&self, before: &ToolPolicy, after: &ToolPolicy) -> Result<()> {
        let _alone = self.state.exclusive(&self.name)?;
        let (mut locked, key) = (self.read()?.context("the lock has gone")?, key::existing_or_new(&self.state)?);
        if tool_policy_change(&locked.pins, &of_tool_policy(before, &key)).is_some() {
            return Ok(());
        }
        let now = of_tool_policy(after, &key);
        match &mut locked.pins.settings {
            Some(_) => locked.pins.settings.clone_from(&now.settings),
            None => locked.pins.components.extend(now.components.clone()),
        }
        complete_settings(&mut locked.pins, &now, after);
        self.write(locked.workspace, locked.package, locked.pins, &Texts::default())
    }

    fn read(&self) -> Result<Option<Lock>> {
        let parse = |bytes: Vec<u8>| {
            let document = json::parse_saved(&bytes)?;
            SCHEMA.refuse_newer(&document["version"], VERSION)?;
            anyhow::Ok(if document["version"] == 1 { &SCHEMA_V1 } else { &SCHEMA }.read(&document)?)
        };
        let path = self.path();
        let lock = files::read_if_present(&path, MAX_BYTES)?.map(parse).transpose();
        lock.with_context(|| format!("cannot use the lock {} (delete it to start afresh)", path.display()))
    }

    /// The caller holds the mutex.
    fn write(&self, workspace: String, package: Option<String>, mut pins: Pins, texts: &Texts) -> Result<()> {
        // This hash has no key, and would confirm a guess of a secret that does not look like one.
        if pins.settings.is_some() {
            pins.components.remove(TOOL_POLICY);
        }
        let texts = Texts::for_pins(&pins, [texts, &self.texts()]);
        let lock = Lock { version: VERSION, locked_at: host::now(), workspace, package, pins };
        let path = self.state.writable_path(&format!("locks/{}.json", self.name))?;
        files::write(&self.texts_path(), &serde_json::to_vec(&texts)?, Visibility::Private)?;
        files::write(&path, &serde_json::to_vec_pretty(&lock)?, Visibility::Private)
    }

    /// Without them there is no diff, but every decision stands.
    fn texts(&self) -> Texts {
        let bytes = files::read(&self.texts_path(), MAX_BYTES).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn require_key(&self, locked: &Pins, now: &Pins) -> Result<()> {
        ensure!(
            locked.settings.iter().zip(&now.settings).all(|(locked, now)| locked.can_compare_with(now)),
            "the lock's settings were pinned with a key that is no longer in {}; restore that file, or review the \
             tool, sandbox and MCP settings and pin them again with `lock --only {TOOL_POLICY}`",
            self.state.path(key::FILE).display()
        );
        Ok(())
    }

    /// Without the package, all that it ships would look removed, and locking would drop it.
    fn require_package(&self, locked: &Lock, layout: &Layout) -> Result<()> {
        let (Some(version), None) = (&locked.pins.openclaw_version, &layout.build) else { return Ok(()) };
        let recorded = locked.package.as_ref().map(|dir| format!(" or in {dir}, where it was")).unwrap_or_default();
        bail!(
            "the lock pins OpenClaw {version}, but no openclaw package was found on PATH{recorded}; \
             {NAME_THE_PACKAGE} (or, if OpenClaw is gone for good, delete {})",
            self.path().display()
        )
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

/// Where `openclaw` is not on `PATH`, as under cron, takes the package that a lock recorded: the agent's own first.
pub fn recall_package(state: &State, install: &mut Install, agent: Option<&str>) {
    let agents = install.agent(agent).into_iter().chain(install.agents());
    let locks: Vec<_> = agents.map(|agent| LockFile::of_agent(state, install, &agent.id)).collect();
    // A damaged lock is reported by the commands that compare with it.
    install.use_recorded_package(locks.iter().filter_map(|lock| lock.read().ok()??.package.map(PathBuf::from)));
}

fn stopping(mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| change.cause > Cause::Flags);
    changes
}

fn unchecked(locked: &Pins, policy: &ToolPolicy) -> Vec<String> {
    if locked.settings.is_some() { Vec::new() } else { policy.outside_manifest() }
}

/// Moves a lock of version 1 to pins by value, where that approves nothing that it did not hold already.
fn complete_settings(locked: &mut Pins, now: &Pins, policy: &ToolPolicy) {
    if unchecked(locked, policy).is_empty() && tool_policy_change(locked, now).is_none() {
        locked.settings.clone_from(&now.settings);
    }
}

/// The settings that differ from the text that version 1 kept of them, less their secrets.
fn version_1_changes(locked: &Pins, texts: &Texts, layout: &Layout) -> Option<Vec<SettingChange>> {
    let pin = locked.components.get(TOOL_POLICY).filter(|_| locked.settings.is_none())?.files.values().next()?;
    let (old, key) = (serde_json::from_str(texts.get(pin)?).ok()?, Secret::random());
    let pin = |scrubbed: &Value| SettingPins::new(&openclaw::setting_values(&layout.agent, scrubbed, scrubbed), &key);
    Some(pin(&old).changes_to(&pin(&layout.tools.settings)))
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
