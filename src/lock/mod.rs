//! Pinning an agent, and explaining how it has drifted.

mod approval;
mod change;
mod drift;
mod harmless;
mod manifest;
mod pins;

pub use approval::approve;
pub use change::{Cause, Change, FileChange};
pub use drift::between;
pub use manifest::against_manifest;
pub use pins::{Flags, Origin, Pins, TEMPLATE, TOOL_POLICY, TOOL_PREFIX, Texts};
