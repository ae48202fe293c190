//! Pinning an agent, and explaining how it has drifted.

mod approval;
mod change;
mod drift;
mod harmless;
mod manifest;
mod pins;
mod settings;

pub use approval::approve;
pub use change::{Cause, Change, FileChange, SettingChange};
pub use drift::{between, tool_policy_change};
pub use manifest::{PackageMismatch, against_manifest};
pub use pins::{Flags, Origin, Pins, TEMPLATE, TOOL_POLICY, TOOL_PREFIX, Texts};
pub use settings::{Setting, SettingPins};
