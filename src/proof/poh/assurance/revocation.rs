//! Keys that a document itself lists as revoked.

use serde_json::Value;

use crate::proof::poh::refusal::{Checked, Code};

pub fn require_unrevoked(signed: &Value, revocations: &[Value]) -> Checked {
    let revoked = revocations.iter().any(|revocation| revocation["revoked_signer_did"] == signed["signer_did"]);
    Code::Revoked.unless(!revoked, "signer_did", "is listed as revoked")
}
