//! What the library offers an embedder. Its types are its own, so the inner ones stay free to change.

mod agents;
mod bundles;
mod error;
#[cfg(feature = "scan")]
mod skills;

pub use agents::{Manifest, manifest};
pub use bundles::{Attested, Policy, verify};
pub use error::Error;
#[cfg(feature = "scan")]
pub use skills::{Finding, Scan, scan};
