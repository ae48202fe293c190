//! Export bundles: one proof bundle and its attestations under an issuer's signature.

use serde_json::Value;

use super::formats::{EXPORT, PLAIN_DID};
use super::inquiry::{CLOCK_SKEW, Inquiry, Tiers};
use super::refusal::{Checked, Code, Located, each};
use super::signature::{hash, verify_base64url};
use super::trust::Role;
use super::value::Members;
use super::{attestation, bundle};
use crate::proof::canonical::json::jcs;

type CheckAttestation = fn(&mut Inquiry, &Value, Option<&Value>) -> Checked;

const PROOF: &str = "proof_bundle_envelope";
const ATTESTATIONS: [(&str, CheckAttestation); 3] = [
    ("execution_attestation_envelopes", attestation::execution),
    ("derivation_attestation_envelopes", attestation::derivation),
    ("audit_result_attestation_envelopes", attestation::audit),
];
const SEAL_MEMBERS: [&str; 4] = ["bundle_hash_b64u", "hash_algorithm", "algorithm", "signature_b64u"];

/// What a manifest must say of one artifact.
pub struct Entry {
    path: String,
    pub hash: String,
    size: usize,
}

impl Entry {
    pub fn new(name: &str, artifact: &Value) -> Self {
        let bytes = jcs(artifact);
        Self { path: format!("artifacts/{name}.json"), hash: hash(&bytes), size: bytes.len() }
    }
}

pub fn verify(inquiry: &mut Inquiry, export: &Value) -> Checked<Tiers> {
    let tiers = verify_member(inquiry, export)?;
    inquiry.rests_on(export.text("issuer_did"), Role::Issuer);
    Ok(tiers)
}

/// Verifies an export whose issuer need not be trusted, because it lies within an aggregate.
pub fn verify_member(inquiry: &mut Inquiry, export: &Value) -> Checked<Tiers> {
    EXPORT.check(export)?;
    PLAIN_DID.check(&export["issuer_did"]).at("issuer_did").coded(Code::InvalidDidFormat)?;
    let issued = export.time("issued_at");
    Code::CausalClockContradiction.unless(export.time("created_at") <= issued, "created_at", "is after issued_at")?;
    inquiry.not_postdated(issued)?;
    inquiry.not_expired(export.time("expires_at"), CLOCK_SKEW)?;

    let artifacts = &export["artifacts"];
    let mut entries = vec![Entry::new(PROOF, &artifacts[PROOF])];
    for (name, _) in ATTESTATIONS {
        let numbered = artifacts.list(name).iter().enumerate();
        entries.extend(numbered.map(|(index, signed)| Entry::new(&format!("{name}/{index}"), signed)));
    }
    check_manifest(&export["manifest"], &entries, Code::MalformedEnvelope, Code::MissingRequiredField)
        .at("manifest")?;
    check_seal(export)?;
    inquiry.signed_by(export.text("issuer_did"), Role::Issuer);
    inquiry.checked("export manifest");
    if export.has("metadata") {
        inquiry.unchecked("metadata", "signed, not interpreted");
    }

    inquiry.within("artifacts", |inquiry| {
        let tiers = inquiry.within(PROOF, |inquiry| bundle::verify_member(inquiry, &artifacts[PROOF]))?;
        for (name, check) in ATTESTATIONS {
            each(artifacts, name, |signed| check(inquiry, signed, Some(&artifacts[PROOF])))?;
        }
        Ok(tiers)
    })
}

/// Exports and aggregates use different codes for a `malformed` manifest and an `incomplete` one.
pub fn check_manifest(manifest: &Value, expected: &[Entry], malformed: Code, incomplete: Code) -> Checked {
    let mut listed = std::collections::HashMap::new();
    each(manifest, "entries", |entry| {
        malformed.unless(listed.insert(entry.text("path"), entry).is_none(), "path", "is listed twice")
    })?;
    incomplete.unless(listed.len() == expected.len(), "entries", "must list each artifact and nothing else")?;
    for Entry { path, hash, size } in expected {
        let entry = listed.get(path.as_str()).ok_or_else(|| incomplete.because("", format!("does not list {path}")))?;
        let wrong = |what: &str| format!("gives the wrong {what} for {path}");
        Code::HashMismatch.unless(entry.text("sha256_b64u") == hash, "", &wrong("hash"))?;
        malformed.unless(entry["content_type"] == "application/json", "", &wrong("content type"))?;
        Code::HashMismatch.unless(entry.number("size_bytes") == Some(*size as f64), "", &wrong("size"))?;
    }
    Ok(())
}

fn check_seal(export: &Value) -> Checked {
    let members = export.as_object().into_iter().flatten();
    let signed: Value = members
        .filter(|(name, _)| !SEAL_MEMBERS.contains(&name.as_str()))
        .map(|(name, member)| (name, member.clone()))
        .collect();
    let stated = export.text("bundle_hash_b64u");
    Code::HashMismatch.unless(hash(&jcs(&signed)) == stated, "bundle_hash_b64u", "is not the hash of the export")?;
    verify_base64url(export, "issuer_did", "signature_b64u", stated.as_bytes())
}
