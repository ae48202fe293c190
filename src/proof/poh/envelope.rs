//! The signed envelope that wraps most documents.

use jiff::civil::Date;
use serde_json::Value;

use super::formats::{BASE64URL, Format, PLAIN_DID};
use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::signature::{hash_as_written, verify_base64url};
use super::value::Members;

const MEMBERS: [&str; 9] = [
    "envelope_version",
    "envelope_type",
    "payload",
    "payload_hash_b64u",
    "hash_algorithm",
    "signature_b64u",
    "algorithm",
    "signer_did",
    "issued_at",
];

/// Checks the members around the payload, each of which has its own reason code.
pub fn check_header(envelope: &Value, kind: &str) -> Checked {
    check_labels(envelope, kind)?;
    PLAIN_DID.check(&envelope["signer_did"]).at("signer_did").coded(Code::InvalidDidFormat)?;
    for name in ["issued_at", "expires_at"].into_iter().filter(|name| envelope.has(name)) {
        // A time that at least starts with a date is left for the envelope's schema to refuse.
        let dated = envelope.text(name).get(..10).is_some_and(|day| day.parse::<Date>().is_ok());
        Code::MalformedEnvelope.unless(dated, name, "must be an RFC 3339 time with a zone")?;
    }
    for name in ["payload_hash_b64u", "signature_b64u"] {
        BASE64URL.check(&envelope[name]).at(name).coded(Code::MalformedEnvelope)?;
    }
    Ok(())
}

/// Checks the payload's hash and the signature on it.
pub fn check_seal(envelope: &Value) -> Checked {
    check_seal_over(envelope, &envelope["payload"])
}

/// Like `check_seal`, for an envelope whose hash is over a normal form of its payload.
pub fn check_seal_over(envelope: &Value, payload: &Value) -> Checked {
    let hash = envelope.text("payload_hash_b64u");
    Code::HashMismatch.unless(envelope["hash_algorithm"] == "SHA-256", "hash_algorithm", "must be SHA-256")?;
    Code::HashMismatch.unless(
        hash_as_written(payload) == hash,
        "payload",
        "does not match its hash, which also covers the order of members",
    )?;
    verify_base64url(envelope, "signer_did", "signature_b64u", hash.as_bytes())
}

/// Checks an envelope that stands on its own, and returns its payload.
pub fn open<'v>(inquiry: &mut Inquiry, envelope: &'v Value, kind: &str, format: &Format) -> Checked<&'v Value> {
    check_labels(envelope, kind)?;
    format.check(envelope)?;
    check_seal(envelope)?;
    inquiry.not_expired(envelope.time("expires_at"), 0)?;
    inquiry.not_postdated(envelope.time("issued_at"))?;
    Ok(&envelope["payload"])
}

/// An envelope's signature covers its payload alone.
pub fn note_unsigned(inquiry: &mut Inquiry, outermost: &Value) {
    if outermost.has("payload") {
        inquiry.unsigned("envelope_type", "");
        inquiry.unsigned("issued_at", "");
        inquiry.unsigned("expires_at", if outermost.has("expires_at") { "" } else { "absent, or removed" });
    }
}

fn check_labels(envelope: &Value, kind: &str) -> Checked {
    Code::MalformedEnvelope.unless(envelope.is_object(), "", "must be an object")?;
    for name in MEMBERS {
        Code::MalformedEnvelope.unless(envelope.has(name), name, "is missing")?;
    }
    Code::UnknownEnvelopeVersion.unless_among(envelope, "envelope_version", &["1"])?;
    Code::UnknownEnvelopeType.unless_among(envelope, "envelope_type", &[kind])?;
    Code::UnknownAlgorithm.unless_among(envelope, "algorithm", &["Ed25519"])?;
    Code::UnknownHashAlgorithm.unless_among(envelope, "hash_algorithm", &["SHA-256", "BLAKE3"])
}
