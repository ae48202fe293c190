//! Pinning an agent, and explaining how it has drifted.

mod approval;
mod change;
mod drift;
mod file;
mod harmless;
mod key;
mod manifest;
mod operations;
mod pins;
mod present;
mod settings;

pub use change::{Cause, Change};
pub use file::{Approval, LockFile, discard_bytecode, recall_package};
pub use manifest::against_manifest;
pub use operations::*;
pub use pins::TOOL_POLICY;
pub use present::Present;
