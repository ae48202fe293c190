//! A snapshot as a list in the pack's header, and its bytes after the header.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::error::{PackError, malformed};
use crate::proof::canonical::Digest;
use crate::proof::manifest::AgentError;
use crate::proof::snapshot::bookkeeping::LeftOut;
use crate::proof::snapshot::{Entry, File, Limits, RelPath, Snapshot};
use crate::proof::subject::Skill;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Listed {
    File { path: String, hash_b64u: Digest, size: usize, executable: bool },
    Link { path: String, link: String },
}

pub fn list<'a>(subject: &'a Skill, file_bytes: &mut Vec<&'a [u8]>) -> Result<Vec<Listed>, PackError> {
    let folder = &subject.path;
    subject
        .files
        .ensure_whole()
        .map_err(|cause| PackError::Agent(AgentError::NotWhole { folder: folder.clone(), cause }))?;
    let listed = |(path, entry): (&RelPath, &'a Entry)| match entry {
        Entry::File(File { content: Some(content), digest, executable, .. }) => {
            file_bytes.push(content);
            Ok(Listed::File {
                path: path.to_string(),
                hash_b64u: *digest,
                size: content.len(),
                executable: *executable,
            })
        }
        Entry::Link { target } => Ok(Listed::Link { path: path.to_string(), link: target.clone() }),
        _ => Err(PackError::FileTooLarge(format!("{folder}/{path}"))),
    };
    subject.files.entries().map(listed).collect()
}

/// Takes the listed files off the front of `file_bytes`.
pub fn take(list: Vec<Listed>, file_bytes: &mut Bytes, limits: &Limits) -> Result<Snapshot, PackError> {
    if list.len() > limits.files {
        return Err(malformed(format_args!("a skill has more than {} files", limits.files)));
    }
    let mut files = Snapshot::default();
    for listed in list {
        let (path, entry) = match listed {
            Listed::Link { path, link } => (path, Entry::Link { target: link }),
            Listed::File { size, .. } if size > file_bytes.len() => return Err(malformed("a file is cut short")),
            Listed::File { path, hash_b64u, size, executable } => {
                match File::new(file_bytes.split_to(size), executable) {
                    file if file.digest == hash_b64u => (path, Entry::File(file)),
                    _ => return Err(PackError::OtherRoot),
                }
            }
        };
        let path = RelPath::try_from(path).map_err(malformed)?;
        if path.parents().count() > limits.depth {
            return Err(malformed(format_args!("folders are nested more than {} deep", limits.depth)));
        }
        if let Entry::File(File { content: Some(content), .. }) = &entry
            && LeftOut::of(&path, content).is_some()
        {
            return Err(malformed("it holds a bookkeeping file"));
        }
        files.insert(path, entry);
    }
    files.ensure_whole().map_err(|_| malformed("two files have the same name"))?;
    // Unpacking such a path would write through the link.
    if files.entries().any(|(path, _)| path.parents().any(|parent| files.get(parent).is_some())) {
        return Err(malformed("a path goes through a file or a link"));
    }
    Ok(files)
}
