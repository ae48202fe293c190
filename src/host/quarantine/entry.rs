//! One quarantined skill, and the steps that move it.
//!
//! Within a file system a move is one rename. Across two, the skill is first renamed to a hidden
//! folder beside where it was, which OpenClaw does not load, then copied, checked, and only then
//! deleted. A whole copy exists at every moment, and which paths exist tells how far a move came.

use std::borrow::Cow;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tree;
use crate::host::files::{self, Visibility};
use crate::proof::canonical::{Digest, json};
use crate::proof::schema::Schema;
use crate::proof::verdict::{Decision, SkillReport};

const VERSION: u64 = 1;
const RECORD_BYTES: u64 = 1 << 20;
static SCHEMA: Schema = Schema::new("quarantine record", include_str!("../../../schemas/quarantine-record.v1.json"));

const RECORD: &str = "quarantined.json";
const VERDICT: &str = "verdict.json";
const SKILL: &str = "skill";
/// A copy on its way in, not yet checked.
const PARTIAL: &str = "partial";
/// The skill, once a checked copy of it is about to take its old place.
const RETURNED: &str = "returned";
/// An entry being made or deleted, so that none is ever seen in part.
const SCRATCH: &str = ".claw-integrity-scratch";

/// What was moved, from where, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub name: String,
    pub origin: PathBuf,
    pub decision: Decision,
    /// The hash that the verdict names.
    pub hash_b64u: Digest,
    /// Covers bookkeeping files such as `.git` too.
    contents_b64u: Digest,
    pub quarantined_at: Timestamp,
    /// Names the hidden folders beside the origin.
    nonce: String,
}

pub struct Entry {
    folder: PathBuf,
    pub record: Record,
}

impl Record {
    pub(super) fn new(origin: &Path, report: &SkillReport, now: Timestamp) -> Result<Self> {
        Ok(Self {
            version: VERSION,
            name: report.name.chars().take(256).collect(),
            origin: origin.to_owned(),
            decision: report.decision,
            hash_b64u: report.hash_b64u,
            contents_b64u: tree::digest(origin),
            quarantined_at: now,
            nonce: format!("{:016x}", getrandom::u64().map_err(io::Error::other)?),
        })
    }
}

pub(super) fn clear_scratch(quarantine: &Path) -> io::Result<()> {
    tree::remove(&quarantine.join(SCRATCH))
}

impl Entry {
    pub fn id(&self) -> Cow<'_, str> {
        self.folder.file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The signed verdict.
    pub fn verdict(&self) -> PathBuf {
        self.folder.join(VERDICT)
    }

    /// Where the skill's files are now, if they can be found.
    pub fn files(&self) -> Option<PathBuf> {
        [self.folder.join(SKILL), self.leaving()].into_iter().find(|path| tree::exists(path))
    }

    /// As `quarantine list` gives it.
    pub fn listing(&self) -> Value {
        let record = &self.record;
        serde_json::json!({
            "id": self.id(),
            "name": record.name,
            "decision": record.decision,
            "hash_b64u": record.hash_b64u,
            "quarantined_at": record.quarantined_at,
            "origin": record.origin,
            "files": self.files().as_deref().map(Path::to_string_lossy),
            "verdict": self.verdict().to_string_lossy(),
        })
    }

    pub(super) fn create(folder: PathBuf, record: Record, verdict: &Value) -> Result<Self> {
        let scratch = folder.with_file_name(SCRATCH);
        tree::remove(&scratch)?;
        files::create_private_folder(&scratch)?;
        files::write_json(&scratch.join(VERDICT), verdict, Visibility::Private)?;
        files::write_json(&scratch.join(RECORD), &record, Visibility::Private)?;
        tree::rename(&scratch, &folder)?;
        Ok(Self { folder, record })
    }

    /// `None` if `folder` holds no record.
    pub(super) fn read(folder: PathBuf) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        if !tree::exists(&path) {
            return Ok(None);
        }
        let bytes = files::read(&path, RECORD_BYTES)?;
        let parse = || -> Result<Record> {
            let document = json::parse_saved(&bytes)?;
            SCHEMA.refuse_newer(&document["version"], VERSION)?;
            Ok(SCHEMA.read(&document)?)
        };
        Ok(Some(Self { record: parse().with_context(|| path.display().to_string())?, folder }))
    }

    /// Takes the skill from its place. The inner error says why it got no further than the hidden
    /// folder, where it is out of the agent's reach all the same.
    pub(super) fn take_skill(&self) -> Result<Result<()>> {
        let origin = &self.record.origin;
        let moved = match tree::rename(origin, &self.folder.join(SKILL)) {
            Err(error) if needs_copying(&error) => tree::rename(origin, &self.leaving()),
            moved => moved,
        };
        let settled = self.settle();
        moved?;
        Ok(settled)
    }

    /// Finishes a move into quarantine, undoes an unfinished restore, or deletes a spent entry.
    pub(super) fn settle(&self) -> Result<()> {
        self.try_to_settle().with_context(|| format!("cannot finish moving {}", self.record.origin.display()))
    }

    pub(super) fn restore(&self) -> Result<()> {
        let origin = &self.record.origin;
        let Some(held) = self.files() else {
            bail!("its files are missing; if {} is on a drive, mount it", origin.display());
        };
        ensure!(!tree::exists(origin), "{} exists and is never overwritten; move it away first", origin.display());
        ensure!(
            tree::digest(&held) == self.record.contents_b64u,
            "its files have changed since they were quarantined; they are in {}",
            held.display()
        );
        fs::create_dir_all(origin.parent().unwrap_or(origin))?;
        let moved = match tree::rename(&held, origin) {
            Err(error) if needs_copying(&error) => self.copy_back(&held),
            moved => moved,
        };
        let settled = self.settle();
        moved.with_context(|| format!("cannot write {}", origin.display()))?;
        settled
    }

    fn copy_back(&self, held: &Path) -> io::Result<()> {
        tree::copy(held, &self.arriving())?;
        tree::rename(held, &self.folder.join(RETURNED))?;
        tree::rename(&self.arriving(), &self.record.origin)
    }

    fn try_to_settle(&self) -> io::Result<()> {
        let [skill, partial, returned] = [SKILL, PARTIAL, RETURNED].map(|name| self.folder.join(name));
        let is_in_place = tree::exists(&self.record.origin);
        if tree::exists(&returned) && (tree::exists(&self.arriving()) || !is_in_place) {
            tree::rename(&returned, &skill)?;
        }
        if !tree::exists(&skill) && tree::exists(&self.leaving()) {
            tree::remove(&partial)?;
            tree::copy(&self.leaving(), &partial).inspect_err(|_| drop(tree::remove(&partial)))?;
            tree::rename(&partial, &skill)?;
        }
        if tree::exists(&skill) {
            tree::remove(&self.leaving())?;
            tree::remove(&self.arriving())?;
        } else if is_in_place {
            // The move never began, or the skill is back. Were it nowhere to be seen, its drive
            // might only be unmounted, so the record would stay.
            let scratch = self.folder.with_file_name(SCRATCH);
            tree::rename(&self.folder, &scratch)?;
            tree::remove(&scratch)?;
        }
        Ok(())
    }

    fn leaving(&self) -> PathBuf {
        self.record.origin.with_file_name(format!(".quarantined-{}", self.record.nonce))
    }

    fn arriving(&self) -> PathBuf {
        self.record.origin.with_file_name(format!(".restoring-{}", self.record.nonce))
    }
}

/// A read-only folder can be renamed where it is, but not into another folder.
fn needs_copying(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::CrossesDevices | ErrorKind::PermissionDenied)
}
