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
    pub(super) fn unreadable(cause: impl Into<anyhow::Error>) -> Self {
        Self::Unreadable(format!("{:#}", cause.into()))
    }
}
