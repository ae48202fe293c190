//! What changed since a lock, and what kind of change it is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::pins::{Component, Origin, Pin, Pins, Texts};
use crate::canonical::Digest;
use crate::manifest::diff::{self, Change as Kind};
use crate::manifest::{Agent, Manifest};
use crate::snapshot::{Entry, File, RelPath, Snapshot};

/// The name under which everything that came with a new OpenClaw is approved at once.
const UPGRADE: &str = "openclaw";
/// OpenClaw deletes it when set-up is done.
const SETUP_SCRIPT: &str = "bootstrap:BOOTSTRAP.md";
/// After this the diff is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Debug, Serialize)]
pub struct Change {
    pub component: String,
    pub change: Kind,
    pub cause: Cause,
    pub files: Vec<FileChange>,
}

#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: RelPath,
    pub change: Kind,
    pub cause: Cause,
    /// Unified, where both sides are text.
    pub diff: Option<String>,
}

/// Least serious first. All but `Expected` are drift: they change what the agent reads or runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Expected,
    LineEndings,
    /// Python runs it in place of the source and nobody can read it, so it cannot be waved through.
    Bytecode,
    Upgrade,
    Tampering,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApproveError {
    #[error("nothing named {0:?} is locked or present; `claw-integrity check` lists what changed")]
    Unknown(String),
    #[error("{0:?} could mean {1}; give the full name")]
    Ambiguous(String, String),
}

impl Change {
    pub fn is_drift(&self) -> bool {
        self.cause != Cause::Expected
    }

    /// What to give to `lock --only`.
    pub fn approval(&self) -> &str {
        if self.cause == Cause::Upgrade { UPGRADE } else { &self.component }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was {}", self.component, self.change)?;
        f.write_str(match self.cause {
            Cause::Expected => ", as it is meant to be",
            Cause::LineEndings => ", in its line endings alone",
            Cause::Bytecode => " by generated Python bytecode",
            Cause::Upgrade => " by an OpenClaw upgrade",
            Cause::Tampering => "",
        })
    }
}

/// Most serious first.
pub fn between(locked: &Pins, now: &Pins, texts: [&Texts; 2]) -> Vec<Change> {
    let is_upgrade = matches!((&locked.openclaw_version, &now.openclaw_version), (Some(old), Some(new)) if old != new);
    let change = |(name, old, new): (&String, Option<&Component>, Option<&Component>)| {
        let empty = BTreeMap::new();
        let (old_files, new_files) = (old.map_or(&empty, |old| &old.files), new.map_or(&empty, |new| &new.files));
        let file = |(path, old, new)| file_change(path, old, new, new_files, texts);
        let files: Vec<_> = differing(old_files, new_files).map(file).collect();
        // Both sides count, so that a skill cannot become trusted by moving to another root.
        let comes_from = |origin| old.into_iter().chain(new).all(|side| side.origin == origin);
        let cause = if comes_from(Origin::Agent) || (name == SETUP_SCRIPT && new.is_none()) {
            Cause::Expected
        } else if comes_from(Origin::Openclaw) && is_upgrade {
            Cause::Upgrade
        } else {
            files.iter().map(|file| file.cause).max().unwrap_or(Cause::Tampering)
        };
        Change { component: name.clone(), change: kind(old, new), cause, files }
    };
    let mut changes: Vec<_> = differing(&locked.components, &now.components).map(change).collect();
    changes.sort_by_key(|change| std::cmp::Reverse(change.cause));
    changes
}

/// Compares with a manifest, which has no text and no list of a skill's files.
pub fn against_manifest(pinned: &Manifest, agent: &Agent) -> Vec<Change> {
    let builds = [pinned, agent.manifest()].map(|manifest| manifest.components.template.value.build_version());
    let is_upgrade = matches!(builds, [Some(old), Some(new)] if old != new);
    let cause = |component: &str| match component.split_once(':') {
        Some(("bootstrap", path)) => {
            let pinned = pinned.components.bootstrap.iter().find(|entry| entry.value.path == path)?;
            let respelled = respellings(agent.workspace().files.content(path)?)?;
            respelled.map(Digest::of).contains(&pinned.value.hash_b64u).then_some(Cause::LineEndings)
        }
        Some((_, name)) => {
            let pinned = pinned.components.skills.iter().find(|entry| entry.value.name == name)?;
            harmless_edit(&agent.skills().iter().find(|skill| skill.name == name)?.files, pinned.value.hash_b64u)
        }
        None => (component == "template" && is_upgrade).then_some(Cause::Upgrade),
    };
    let change = |difference: diff::Difference| Change {
        cause: cause(&difference.component).unwrap_or(Cause::Tampering),
        component: difference.component,
        change: difference.change,
        files: Vec::new(),
    };
    diff::between(pinned, agent.manifest()).into_iter().map(change).collect()
}

/// Takes the present state of the component that the user named, with or without its kind, into the lock.
pub fn approve(locked: &mut Pins, now: &Pins, wanted: &str) -> Result<(), ApproveError> {
    let names: BTreeSet<_> = locked.components.keys().chain(now.components.keys()).cloned().collect();
    let bare = wanted.trim_end_matches('/');
    let bare = bare.strip_prefix("skills/").or(bare.strip_prefix("hooks/")).unwrap_or(bare);
    let matching: Vec<_> = if wanted == UPGRADE {
        let changes = between(locked, now, [&Texts::default(); 2]).into_iter();
        changes.filter(|change| change.cause == Cause::Upgrade).map(|change| change.component).collect()
    } else if names.contains(wanted) {
        vec![wanted.to_owned()]
    } else {
        names.into_iter().filter(|name| name.split_once(':').is_some_and(|(_, name)| name == bare)).collect()
    };
    match matching.len() {
        0 => return Err(ApproveError::Unknown(wanted.into())),
        2.. if wanted != UPGRADE => return Err(ApproveError::Ambiguous(wanted.into(), matching.join(" or "))),
        _ => {}
    }
    for name in matching {
        if name == "template" {
            locked.openclaw_version.clone_from(&now.openclaw_version);
        }
        match now.components.get(&name) {
            Some(component) => locked.components.insert(name, component.clone()),
            None => locked.components.remove(&name),
        };
    }
    Ok(())
}

fn differing<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key))).filter(|(_, old, new)| old != new)
}

fn kind<T>(old: Option<T>, new: Option<T>) -> Kind {
    match (old, new) {
        (None, _) => Kind::Added,
        (_, None) => Kind::Removed,
        _ => Kind::Changed,
    }
}

fn file_change(
    path: &RelPath,
    old: Option<&Pin>,
    new: Option<&Pin>,
    beside: &BTreeMap<RelPath, Pin>,
    texts: [&Texts; 2],
) -> FileChange {
    let text = |pin: Option<&Pin>| match pin {
        Some(Pin::Link(target)) => Some(format!("(a link to {target})\n")),
        Some(pin) => texts.iter().find_map(|texts| texts.get(pin)).map(str::to_owned),
        None => Some(String::new()),
    };
    let sides = text(old).zip(text(new));
    let are_files = matches!((old, new), (Some(Pin::File(_)), Some(Pin::File(_))));
    let cause = match &sides {
        Some((old, new)) if are_files && old.replace("\r\n", "\n") == new.replace("\r\n", "\n") => Cause::LineEndings,
        _ if bytecode_source(path).is_some_and(|source| beside.contains_key(source.as_str())) => Cause::Bytecode,
        _ => Cause::Tampering,
    };
    let diff = sides.filter(|_| cause == Cause::Tampering).map(|(old, new)| {
        similar::TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_lines(&old, &new)
            .unified_diff()
            .context_radius(2)
            .to_string()
    });
    FileChange { path: path.clone(), change: kind(old, new), cause, diff }
}

/// `a/b.py`, for `a/__pycache__/b.cpython-311.pyc`.
fn bytecode_source(path: &RelPath) -> Option<String> {
    let (module, _) = path.file_name().strip_suffix(".pyc")?.split_once('.')?;
    let folder = path.as_str().strip_suffix(path.file_name())?.strip_suffix("__pycache__/")?;
    Some(format!("{folder}{module}.py"))
}

/// A text with LF throughout, and with CRLF.
fn respellings(content: &[u8]) -> Option<[String; 2]> {
    let unix = str::from_utf8(content).ok()?.replace("\r\n", "\n");
    Some([unix.replace('\n', "\r\n"), unix])
}

/// Whether dropping bytecode, or converting every text as a checkout does, gives the pinned hash.
fn harmless_edit(files: &Snapshot, pinned: Digest) -> Option<Cause> {
    let is_generated = |path: &RelPath| bytecode_source(path).is_some_and(|source| files.get(&source).is_some());
    let sources = || files.entries().filter(|(path, _)| !is_generated(path));
    let hash_with = |spelling: Option<usize>| {
        let respell = |path: &RelPath| Some(respellings(files.content(path.as_str())?)?[spelling?].clone());
        let entry = |path, entry: &Entry| {
            respell(path).map_or_else(|| entry.clone(), |text| Entry::File(File::new(text, false)))
        };
        sources().map(|(path, old)| (path.clone(), entry(path, old))).collect::<Snapshot>().hash()
    };
    let has_bytecode = sources().count() < files.entries().len();
    let cause = if has_bytecode { Cause::Bytecode } else { Cause::LineEndings };
    [None, Some(0), Some(1)].into_iter().any(|spelling| hash_with(spelling) == pinned).then_some(cause)
}
