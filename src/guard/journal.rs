//! What the guard leaves in the state folder: bundles, verdicts and alerts.

use std::fs::OpenOptions;
use std::io::Write as _;
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::host::files::{self, Visibility};
use crate::host::{self, State};
use crate::proof::canonical::Digest;
use crate::skill::text;

pub const RUNS: &str = "runs";
pub const VERDICTS: &str = "verdicts";
pub const ALERTS: &str = "alerts.jsonl";

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    Drift,
    Bytecode,
    NotLocked,
    BlockedCall,
    UndeclaredAccess,
    Failure,
}

/// Saves a bundle under a name that sorts by time.
pub fn save_bundle(state: &State, folder: &str, bundle: &Value) -> Result<PathBuf> {
    let tag = data_encoding::HEXLOWER.encode(&Digest::of_json(bundle).as_bytes()[..6]);
    let path = state.writable_path(&format!("{folder}/{}-{tag}.json", host::now().strftime("%Y%m%dT%H%M%SZ")))?;
    files::write_json(&path, bundle, Visibility::Private)?;
    Ok(path)
}

pub fn log_alert(state: &State, agent: Option<&str>, kind: Alert, message: &str) -> Result<()> {
    let path = state.writable_path(ALERTS)?;
    let entry = json!({"version": 1, "at": host::now(), "agent": agent, "kind": kind, "message": message});
    // One write of the whole line, so that concurrent runs do not interleave.
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
    file.and_then(|mut file| file.write_all(&text::json_line(entry)?))
        .with_context(|| format!("cannot write {}", path.display()))
}
