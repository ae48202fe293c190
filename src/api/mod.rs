//! What the library offers an embedder. Its types are its own, so the inner ones stay free to change.

mod agents;
mod bundles;
mod skills;

pub use agents::{Manifest, manifest};
pub use bundles::{Attested, Policy, verify};
pub use skills::{Finding, Scan, scan};

/// Why a call gave no result. Each text is a sentence for the user, and may hold a stranger's words.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read, or is past a limit.
    #[error("{0}")]
    Unreadable(String),
    /// The bundle is malformed, or was changed after signing.
    #[error("{0}")]
    Invalid(String),
    /// The bundle is intact, but not what the [`Policy`] demands.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    fn unreadable(cause: impl Into<anyhow::Error>) -> Self {
        Self::Unreadable(format!("{:#}", cause.into()))
    }
}
