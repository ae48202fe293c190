//! `verify` on Proof-of-Harness files that other tools wrote.

#[path = "../support/mod.rs"]
mod support;

mod edits;
mod files;
mod signing;
mod trust;
mod vectors;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use support::{Run, User};

/// The path of one of our own vectors.
fn vector(name: &str) -> String {
    support::repository("vectors/poh").join(name).display().to_string()
}

fn read(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).expect("the file exists")).expect("the file is JSON")
}

/// The rows of a tab-separated table, by column name. A cell that holds `-` is left out.
fn table(path: impl AsRef<Path>) -> Vec<HashMap<String, String>> {
    let text = fs::read_to_string(path).expect("the table exists");
    let mut rows = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header: Vec<String> = rows.next().expect("a header").collect();
    rows.map(|cells| header.iter().cloned().zip(cells).filter(|(_, cell)| cell != "-").collect()).collect()
}

fn verify(user: &User, file: &str, options: &[&str]) -> Run {
    user.run([&["verify", file, "--format", "json"], options].concat())
}
