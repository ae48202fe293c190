//! Whether a skill from ClawHub is still what was installed.

use std::path::Path;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};

use super::files;
use crate::proof::canonical::{Digest, json};
use crate::proof::snapshot::{Entry, RelPath};
use crate::proof::subject::Skill;

const RECORD_FOLDERS: [&str; 2] = [".clawhub", ".clawdhub"];
const MAX_RECORD_BYTES: u64 = 1 << 20;

/// The installed version, if the skill has an install record and no longer matches it. Whoever can
/// change the skill can change the record, so silence proves nothing.
pub fn changed_since_install(skill: &Skill) -> Option<String> {
    let folder = Path::new(&skill.path);
    let records = RECORD_FOLDERS.iter().map(|name| folder.join(name).join("origin.json"));
    let record = records.filter(|path| path.is_file()).find_map(|path| files::read(&path, MAX_RECORD_BYTES).ok())?;
    let record = json::parse_saved(&record).ok()?;
    let installed = record["fileTreeSha256"].as_str()?;
    let matches = |with_bytecode| {
        let mut entries = Vec::new();
        list(skill, "", with_bytecode, &mut entries);
        installed.strip_prefix("sha256:") == Some(&HEXLOWER.encode(Digest::of(json::js(&entries.into())).as_bytes()))
    };
    (!matches(true) && !matches(false)).then(|| record["installedVersion"].as_str().unwrap_or("unknown").to_owned())
}

/// OpenClaw's listing. It counts empty folders, which a snapshot lacks, so names come from the disk.
fn list(skill: &Skill, prefix: &str, with_bytecode: bool, entries: &mut Vec<Value>) {
    let children = std::fs::read_dir(Path::new(&skill.path).join(prefix)).into_iter().flatten().flatten();
    let mut children: Vec<_> =
        children.map(|child| (child.file_name().to_string_lossy().into_owned(), child)).collect();
    children.sort_by_cached_key(|(name, _)| name.encode_utf16().collect::<Vec<_>>());
    for (name, child) in children {
        let path = format!("{prefix}{name}");
        if RECORD_FOLDERS.contains(&path.as_str()) || (name == "__pycache__" && !with_bytecode) {
            continue;
        }
        match skill.files.get(RelPath::lossy(&path).as_str()) {
            Some(Entry::File(file)) => {
                entries.push(json!({"path": path, "type": "file", "sha256": HEXLOWER.encode(file.digest.as_bytes())}))
            }
            Some(_) => entries.push(json!({"path": path, "type": "other"})),
            None if child.file_type().is_ok_and(|kind| kind.is_dir()) => {
                entries.push(json!({"path": path, "type": "directory"}));
                list(skill, &format!("{path}/"), with_bytecode, entries);
            }
            None => {}
        }
    }
}
