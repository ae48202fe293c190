//! Honest inputs from the repository.

use std::fs;
use std::path::{Path, PathBuf};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The contents of the files in a folder whose names start with `prefix`.
pub fn files(folder: &str, prefix: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(repository(folder)).expect("the folder is in the repository").flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    named.map(|entry| fs::read(entry.path()).expect("the file is readable")).collect()
}
