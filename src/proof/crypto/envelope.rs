//! The Proof-of-Harness signed envelope.
//!
//! Only the payload is signed. So every payload of ours repeats its type and time, and
//! [`Envelope::verify`] holds the outer members to them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Did, Identity};
use crate::proof::canonical::{Digest, b64u, json};

const VERSION: &str = "1";
const HASH_ALGORITHM: &str = "SHA-256";
const ALGORITHM: &str = "Ed25519";

/// Members are in RFC 8785 order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Envelope {
    algorithm: String,
    envelope_type: String,
    envelope_version: String,
    hash_algorithm: String,
    issued_at: String,
    payload: Value,
    payload_hash_b64u: Digest,
    signature_b64u: String,
    signer_did: Did,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EnvelopeError {
    #[error("its version or algorithm is not supported")]
    Unsupported,
    #[error("it is labelled as something other than a {0}")]
    WrongType(&'static str),
    #[error("its content was changed after signing")]
    HashMismatch,
    #[error("its signature is not valid")]
    BadSignature,
    #[error("its `issued_at` is not the time that was signed")]
    TimeMismatch,
}

impl Envelope {
    /// `issued_at` must also stand in the payload, spelled the same.
    pub fn sign(kind: &str, payload: &impl Serialize, issued_at: jiff::Timestamp, signer: &Identity) -> Self {
        let payload = json::sorted(payload);
        let payload_hash_b64u = Digest::of(json::js(&payload));
        Self {
            algorithm: ALGORITHM.into(),
            envelope_type: kind.into(),
            envelope_version: VERSION.into(),
            hash_algorithm: HASH_ALGORITHM.into(),
            issued_at: issued_at.to_string(),
            payload,
            payload_hash_b64u,
            signature_b64u: b64u::encode(signer.sign(payload_hash_b64u.to_string().as_bytes())),
            signer_did: signer.did(),
        }
    }

    /// Gives the payload once it is known to be signed. `time_pointer` is the JSON pointer to its
    /// own time. The caller still checks the payload's type, and whether the signer is trusted.
    pub fn verify(&self, kind: &'static str, time_pointer: &str) -> Result<&Value, EnvelopeError> {
        if self.envelope_version != VERSION || self.hash_algorithm != HASH_ALGORITHM || self.algorithm != ALGORITHM {
            return Err(EnvelopeError::Unsupported);
        }
        if self.envelope_type != kind {
            return Err(EnvelopeError::WrongType(kind));
        }
        if Digest::of(json::js(&self.payload)) != self.payload_hash_b64u {
            return Err(EnvelopeError::HashMismatch);
        }
        let signature = b64u::decode_array(&self.signature_b64u).ok_or(EnvelopeError::BadSignature)?;
        if !self.signer_did.verifies(self.payload_hash_b64u.to_string().as_bytes(), &signature) {
            return Err(EnvelopeError::BadSignature);
        }
        if self.payload.pointer(time_pointer).and_then(Value::as_str) != Some(&self.issued_at) {
            return Err(EnvelopeError::TimeMismatch);
        }
        Ok(&self.payload)
    }

    pub fn signer(&self) -> Did {
        self.signer_did
    }

    pub fn payload_hash(&self) -> Digest {
        self.payload_hash_b64u
    }
}
