//! Hashes and signatures, over the two serialisations that the formats use.

use serde_json::{Value, json};

use super::refusal::{Checked, Code, Located};
use super::value::Members;
use crate::proof::canonical::json::{jcs, js};
use crate::proof::canonical::{Digest, b64u};
use crate::proof::crypto::Did;

pub fn hash(bytes: &[u8]) -> String {
    Digest::of(bytes).to_string()
}

/// The hash of a value with its members in the order in which they were written.
pub fn hash_as_written(value: &Value) -> String {
    hash(&js(value))
}

/// What is signed by a document that holds its own signature in the member `name`.
pub fn with_blank_signature(document: &Value, name: &str) -> Vec<u8> {
    let mut unsigned = document.clone();
    unsigned[name] = json!("");
    jcs(&unsigned)
}

pub fn key(owner: &Value, name: &str) -> Checked<Did> {
    owner.text(name).parse().map_err(|error| Code::InvalidDidFormat.because(name, format!("cannot sign: {error}")))
}

/// Verifies the signature in one member of `owner` by the DID in another.
pub fn verify_base64url(owner: &Value, signer: &str, signature: &str, message: &[u8]) -> Checked {
    let signer = key(owner, signer)?;
    let bytes = b64u::decode_array(owner.text(signature))
        .ok_or_else(|| Code::SignatureInvalid.because(signature, "must be 64 bytes in canonical base64url"))?;
    verify_bytes(&signer, message, &bytes).at(signature)
}

pub fn verify_bytes(signer: &Did, message: &[u8], signature: &[u8; 64]) -> Checked {
    Code::SignatureInvalid.unless(signer.verifies(message, signature), "", "is not a valid signature by that key")
}
