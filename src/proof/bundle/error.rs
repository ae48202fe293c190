use crate::proof::crypto::EnvelopeError;
use crate::proof::manifest::ManifestError;
use crate::proof::schema::SchemaError;

/// Why a bundle, or the statement in a pack, must not be believed.
#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{0} fails: {1}")]
    Envelope(&'static str, EnvelopeError),
    #[error("the member `{0}` has been removed")]
    Missing(&'static str),
    #[error("the member `{0}` does not belong in this kind of bundle")]
    Unexpected(&'static str),
    #[error("{0} is not what was signed")]
    NotAsSigned(&'static str),
    #[error("{0}")]
    Inconsistent(&'static str),
    #[error("it is dated {0}, which is in the future")]
    FromTheFuture(jiff::Timestamp),
}

impl Invalid {
    /// The nearest Proof-of-Harness reason code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Schema(SchemaError::Newer { .. }) => "UNKNOWN_VERSION",
            Self::Schema(_) | Self::Manifest(ManifestError::Schema(_) | ManifestError::Order(_)) => {
                "SCHEMA_VALIDATION_FAILED"
            }
            Self::Envelope(_, EnvelopeError::BadSignature) => "SIGNATURE_INVALID",
            Self::Envelope(_, EnvelopeError::HashMismatch) | Self::NotAsSigned(_) | Self::Manifest(_) => {
                "HASH_MISMATCH"
            }
            Self::Envelope(..) | Self::Missing(_) | Self::Unexpected(_) => "MALFORMED_ENVELOPE",
            Self::Inconsistent(_) => "INCONSISTENT_CLAIMS",
            Self::FromTheFuture(_) => "FUTURE_TIMESTAMP",
        }
    }
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::Inconsistent(otherwise)) }
}

pub(super) fn require_signed<T: PartialEq>(found: T, signed: T, what: &'static str) -> Result<(), Invalid> {
    if found == signed { Ok(()) } else { Err(Invalid::NotAsSigned(what)) }
}
