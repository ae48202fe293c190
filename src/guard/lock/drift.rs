//! What changed since a lock.

use std::collections::BTreeMap;

use super::change::{Cause, Change, FileChange, differing, kind};
use super::harmless::{bytecode_source, respells_to};
use super::pins::{Component, Pin, Pins, TOOL_POLICY, TOOL_PREFIX, Texts};
use crate::host::layout::Origin;
use crate::proof::manifest::diff::Change as Kind;
use crate::proof::snapshot::RelPath;
use crate::skill::text::{Holding, Mask, masked_diff};

/// OpenClaw deletes it when set-up is done.
const SETUP_SCRIPT: &str = "bootstrap:BOOTSTRAP.md";

/// Most serious first.
pub fn between(locked: &Pins, now: &Pins, texts: [&Texts; 2]) -> Vec<Change> {
    let is_upgrade = now.openclaw_version.is_some() && locked.openclaw_version != now.openclaw_version;
    let change = |(name, old, new): (&String, Option<&Component>, Option<&Component>)| {
        let empty = BTreeMap::new();
        let (old_files, new_files) = (old.map_or(&empty, |old| &old.files), new.map_or(&empty, |new| &new.files));
        let file = |(path, old, new)| file_change(path, old, new, new_files, texts);
        let files: Vec<_> = differing(old_files, new_files).map(file).collect();
        // Both sides count, so that a skill cannot become trusted by moving to another root.
        let comes_from = |origin| old.into_iter().chain(new).all(|side| side.origin == origin);
        let is_first_run = match (old, new) {
            (None, Some(new)) => locked.is_starter_file(name, new),
            (_, new) => new.is_none() && name == SETUP_SCRIPT,
        };
        // A lock made without the package knows its plugins' skills only through OpenClaw's links to them.
        let is_recognised = locked.openclaw_version.is_none()
            && files.is_empty()
            && new.is_some_and(|new| new.origin == Origin::Openclaw);
        let cause = if comes_from(Origin::Agent) || is_first_run {
            Cause::Expected
        } else if (comes_from(Origin::Openclaw) || is_recognised) && is_upgrade {
            Cause::Upgrade
        } else if old.zip(new).is_some_and(|(old, new)| old.origin != new.origin) {
            Cause::Tampering
        } else {
            files.iter().map(|file| file.cause).max().unwrap_or(Cause::Tampering)
        };
        Change { files, ..Change::of(name.clone(), kind(old, new), cause) }
    };
    let is_comparable = |name: &str| match name {
        TOOL_POLICY => false,
        _ => locked.flags.tools == now.flags.tools || !name.starts_with(TOOL_PREFIX),
    };
    let components = differing(&locked.components, &now.components).filter(|(name, ..)| is_comparable(name));
    let mut changes: Vec<_> = components.map(change).collect();
    changes.extend(tool_policy_change(locked, now));
    if locked.flags != now.flags {
        let component = format!("flags ({} in the lock, {} now)", locked.flags, now.flags);
        changes.push(Change::of(component, Kind::Changed, Cause::Flags));
    }
    changes.sort_by_key(|change| std::cmp::Reverse(change.cause));
    changes
}

/// By each value, or else by the hash of the settings less their secrets, which is all that version 1 pinned.
pub fn tool_policy_change(locked: &Pins, now: &Pins) -> Option<Change> {
    let change = Change::of(TOOL_POLICY.to_owned(), Kind::Changed, Cause::Tampering);
    match locked.settings.as_ref().zip(now.settings.as_ref()) {
        Some((old, new)) => {
            Some(Change { settings: old.changes_to(new), ..change }).filter(|change| !change.settings.is_empty())
        }
        None => (locked.components.get(TOOL_POLICY) != now.components.get(TOOL_POLICY)).then_some(change),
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
    let (old_text, new_text) = (text(old), text(new));
    let is_respelled = match (old, new, &old_text, &new_text) {
        (Some(Pin::File(_)), Some(Pin::File(_)), Some(old), Some(new)) => {
            old.replace("\r\n", "\n") == new.replace("\r\n", "\n")
        }
        (Some(Pin::File(_)), Some(Pin::File(hash)), Some(old), None) => respells_to(old.as_bytes(), *hash),
        _ => false,
    };
    let is_cache = bytecode_source(path).is_some_and(|source| beside.contains_key(source.as_str()));
    let cause = match new {
        // Without its cache Python runs the source, which is pinned.
        None if is_cache => Cause::Expected,
        Some(Pin::File(_)) if is_cache => Cause::Bytecode,
        _ if is_respelled => Cause::LineEndings,
        _ => Cause::Tampering,
    };
    let diff = old_text
        .zip(new_text)
        .filter(|_| cause == Cause::Tampering)
        .map(|(old, new)| masked_diff(&old, &new, &Mask::new(Holding::of_file(path.as_str()))));
    FileChange { path: path.clone(), change: kind(old, new), cause, diff }
}
