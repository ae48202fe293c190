//! The signed envelope that wraps most documents.

use jiff::civil::Date;
use serde_json::Value;

use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::shape::{BASE64URL, ED25519, HASH_NAME, PLAIN_DID, Shape, V1};
use super::signature::{hash_as_written, verify_base64url};
use super::value::Members;

const MEMBERS: Shape = Shape::Open(&[
    ("envelope_version envelope_type payload payload_hash_b64u hash_algorithm", Shape::Any),
    ("signature_b64u algorithm signer_did issued_at", Shape::Any),
]);

/// A time that at least starts with a date is left for the envelope's shape to refuse.
const DATED: Shape =
    Shape::Text(|text| text.get(..10).is_some_and(|day| day.parse::<Date>().is_ok()), "an RFC 3339 time with a zone");

/// Checks the members around the payload, each of which has its own reason code.
pub fn check_header(envelope: &Value, kind: &'static str) -> Checked {
    check_labels(envelope, kind)?;
    check_members(
        envelope,
        [
            ("signer_did", PLAIN_DID, Code::InvalidDidFormat),
            ("issued_at", DATED, Code::MalformedEnvelope),
            ("expires_at", DATED, Code::MalformedEnvelope),
            ("payload_hash_b64u", BASE64URL, Code::MalformedEnvelope),
            ("signature_b64u", BASE64URL, Code::MalformedEnvelope),
        ],
    )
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
pub fn open<'v>(inquiry: &mut Inquiry, envelope: &'v Value, shape: &Shape) -> Checked<&'v Value> {
    if let Shape::Envelope(kind, ..) = shape {
        check_labels(envelope, kind)?;
    }
    shape.check(envelope)?;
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

fn check_labels(envelope: &Value, kind: &'static str) -> Checked {
    MEMBERS.check(envelope).coded(Code::MalformedEnvelope)?;
    check_members(
        envelope,
        [
            ("envelope_version", V1, Code::UnknownEnvelopeVersion),
            ("envelope_type", Shape::Among(kind), Code::UnknownEnvelopeType),
            ("algorithm", ED25519, Code::UnknownAlgorithm),
            ("hash_algorithm", HASH_NAME, Code::UnknownHashAlgorithm),
        ],
    )
}

fn check_members<const N: usize>(envelope: &Value, rules: [(&str, Shape, Code); N]) -> Checked {
    let mut present = rules.iter().filter(|(name, ..)| envelope.has(name));
    present.try_for_each(|(name, shape, code)| shape.check(&envelope[name]).at(name).coded(*code))
}
