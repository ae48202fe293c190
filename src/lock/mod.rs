//! Pinning an agent, and explaining how it has drifted.

mod drift;
mod pins;

pub use drift::{Cause, Change, FileChange, against_manifest, approve, between};
pub use pins::{Origin, Pins, Texts};
