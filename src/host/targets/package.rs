//! The skills in a zip or tar. Each gets the hash that it would have once unpacked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::loaded::{self, Loaded, SKILL_FILE};
use crate::proof::snapshot::bookkeeping::LeftOut;
use crate::proof::snapshot::{Entry, File, Limits, RelPath, Snapshot};
use crate::proof::subject::Kind;
use crate::proof::verdict::Packaging;
use crate::skill::archive::{Format, Unpacker};

/// `None` unless the package is whole and plain. It is then scanned as one file, which shows each fault.
pub fn skills(path: &Path, format: Format, bytes: &Bytes, limits: &Limits) -> Option<Vec<Loaded>> {
    let unpacked = Unpacker::new(limits).unpack(format, &loaded::last_name(path), bytes);
    let names: BTreeSet<&RelPath> = unpacked.members.iter().map(|(path, _)| path).collect();
    let is_read = |(_, entry): &(RelPath, Entry)| !matches!(entry, Entry::Unreadable { .. });
    if unpacked.fault.is_some() || names.len() < unpacked.members.len() || !unpacked.members.iter().all(is_read) {
        return None;
    }
    let is_main = |name: &&&RelPath| name.file_name().eq_ignore_ascii_case(SKILL_FILE);
    let folders: BTreeSet<&str> =
        names.iter().filter(is_main).map(|name| name.parents().last().unwrap_or("")).collect();
    if folders.is_empty() {
        return None;
    }

    let mut groups: BTreeMap<Option<&str>, Snapshot> = BTreeMap::new();
    for (name, entry) in &unpacked.members {
        let folder = std::iter::once("").chain(name.parents()).find(|folder| folders.contains(folder));
        let within = RelPath::lossy(name.as_str()[folder.map_or(0, str::len)..].trim_start_matches('/'));
        let left_out = match entry {
            Entry::File(File { content: Some(content), .. }) if folder.is_some() => LeftOut::of(&within, content),
            _ => None,
        };
        let files = groups.entry(folder).or_default();
        match left_out {
            Some(file) => files.leave_out([file]),
            None => files.insert(within, entry.clone()),
        }
    }
    let skills = groups.into_iter().map(|(folder, files)| {
        let shown = match folder {
            None | Some("") => path.to_owned(),
            Some(folder) => PathBuf::from(format!("{}!{folder}", path.display())),
        };
        let mut skill = loaded::skill(&shown, files, Kind::Skill);
        if let Some((_, folder)) = skill.name.rsplit_once('!').filter(|_| skill.path.ends_with(&skill.name)) {
            skill.name = folder.to_owned();
        }
        Loaded { skill, loose: folder.is_none(), packaging: Packaging::Archive }
    });
    Some(skills.collect())
}
