//! What the guard's operations need from whoever calls them.

use std::path::PathBuf;

use anyhow::{Error, Result};

use crate::host::State;
use crate::proof::crypto::Identity;

/// Gives the user's key. It is asked for only once it is needed, as that may create it.
pub type UserKey = fn(&State) -> Result<Identity>;
pub type Notify = fn(Notice);

/// What the user should hear of at once, even if the operation then fails.
pub enum Notice {
    SavedBackup(PathBuf),
    UpdatedBinary,
    StartingOpenClaw,
    SandboxCannotStart(Error),
    SandboxLeftOut(Error),
    GateLeftOut(String),
    IgnoredPassword(String),
}
