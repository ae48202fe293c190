//! Reading OpenClaw's small files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;

use super::error::Error;
use crate::skill::text::decode;

/// OpenClaw's own limit for an included config file or a bootstrap file.
pub const MAX_TEXT_BYTES: u64 = 2 << 20;

/// Reads a small regular file. Anything else, such as a FIFO, is refused before it is opened.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let attempt = || match fs::metadata(path)? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > MAX_TEXT_BYTES => Err(io::Error::other("it is larger than the limit of 2 MiB")),
        _ => Ok(decode(&fs::read(path)?).into_owned()),
    };
    attempt().map_err(|source| Error::Unreadable { path: path.to_owned(), source })
}

pub fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_text(path).ok()?).ok()
}

/// What a folder holds, by name. A folder that cannot be listed holds nothing.
pub fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
