//! Verifies Proof-of-Harness files that other tools wrote.
//!
//! Checks run in the reference verifier's order, so that a broken file gets the same reason code from both.
//! What only we refuse is held back as an objection (`Inquiry::object`) until those checks have passed.

mod aggregate;
mod assurance;
mod attestation;
mod bundle;
mod commit;
mod envelope;
mod export;
mod formats;
mod inclusion;
mod inquiry;
mod refusal;
mod run;
mod signature;
mod trust;
mod value;

use serde_json::Value;

pub use inquiry::{Evidence, Tier};
pub use refusal::{Code, Refusal};
pub use trust::{Allowlists, Policy, Role};

use inquiry::Inquiry;
use refusal::{Checked, Located, each};
use value::{Members, Millis};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    ProofBundle,
    ExportBundle,
    AggregateBundle,
    ExecutionAttestation,
    DerivationAttestation,
    AuditResultAttestation,
    GatewayReceipt,
    WebReceipt,
    CommitSig,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ProofBundle => "proof_bundle",
            Self::ExportBundle => "export_bundle",
            Self::AggregateBundle => "aggregate_bundle",
            Self::ExecutionAttestation => "execution_attestation",
            Self::DerivationAttestation => "derivation_attestation",
            Self::AuditResultAttestation => "audit_result_attestation",
            Self::GatewayReceipt => "gateway_receipt",
            Self::WebReceipt => "web_receipt",
            Self::CommitSig => "commit_sig",
        }
    }
}

/// A Universal Run Manifest that came from outside the file under test.
#[derive(Clone, Copy)]
pub enum OutsideUrm<'a> {
    /// The user named it, so the file must refer to it.
    Named(&'a Value),
    /// It lay next to the file.
    Beside(&'a Value),
}

/// Tells what a file claims to be, or `None` if it is no Proof-of-Harness file.
pub fn recognise(file: &Value) -> Option<Kind> {
    let (_, document) = unwrap(file);
    let has_any = |names: &[&str]| names.iter().any(|name| document.has(name));
    Some(match document.text("envelope_type") {
        "aggregate_bundle" => Kind::AggregateBundle,
        "execution_attestation" => Kind::ExecutionAttestation,
        "derivation_attestation" => Kind::DerivationAttestation,
        "audit_result_attestation" => Kind::AuditResultAttestation,
        "gateway_receipt" => Kind::GatewayReceipt,
        "web_receipt" => Kind::WebReceipt,
        _ if has_any(&["export_version", "bundle_hash_b64u"]) => Kind::ExportBundle,
        _ if has_any(&["envelope_version", "envelope_type", "bundle_version"]) => Kind::ProofBundle,
        _ if document.has("algo") || document["type"] == "message_signature" => Kind::CommitSig,
        _ => return None,
    })
}

/// Checks that a file is intact. Whether its signers are trusted is part of the evidence, not a refusal.
pub fn verify(kind: Kind, file: &Value, urm: Option<OutsideUrm>, policy: &Policy) -> Result<Evidence, Refusal> {
    let (wrapper, document) = unwrap(file);
    let mut inquiry = Inquiry::new(policy);
    let takes_urm = kind == Kind::ProofBundle && document["payload"].has("urm");
    let inside = file.get("urm").filter(|_| takes_urm);
    let outside = urm.map(|(OutsideUrm::Named(urm) | OutsideUrm::Beside(urm))| urm);
    let urms: Vec<&Value> = outside.into_iter().chain(inside).collect();

    let tier = inquiry.within(wrapper.unwrap_or_default(), |inquiry| {
        envelope::note_unsigned(inquiry, document);
        verify_document(inquiry, kind, document, &urms)
    })?;

    match urm {
        Some(OutsideUrm::Named(_)) => {
            Code::UrmMismatch.unless(takes_urm, "", "does not refer to a URM, yet one was named")?
        }
        Some(OutsideUrm::Beside(_)) if !takes_urm => {
            inquiry.unchecked("", "the URM beside the file, which does not refer to it")
        }
        _ => {}
    }
    if let (Some(wrapper), Some(members)) = (wrapper, file.as_object()) {
        for name in members.keys().filter(|name| *name != wrapper) {
            match name.as_str() {
                "urm" if takes_urm => {}
                "execution_attestations" if kind == Kind::ProofBundle => {
                    formats::LOOSE_ATTESTATIONS.check(&file[name]).at(name)?;
                    each(file, name, |signed| attestation::execution(&mut inquiry, signed, Some(document)))?;
                    inquiry.unsigned(name, "the list and its envelopes' dates; an item may have been dropped");
                }
                _ => inquiry.unchecked(name, "outside the signed envelope"),
            }
        }
    }
    inquiry.conclude(tier, signed_time(kind, document))
}

/// When the file was made, going only by what its signature covers.
fn signed_time(kind: Kind, document: &Value) -> Option<Millis> {
    let payload = &document["payload"];
    match kind {
        Kind::ProofBundle => payload.list("event_chain").last()?.time("timestamp"),
        Kind::ExportBundle => document.time("issued_at"),
        Kind::AggregateBundle => payload.time("created_at"),
        Kind::CommitSig => document.time("createdAt"),
        Kind::GatewayReceipt | Kind::WebReceipt => payload.time("timestamp"),
        _ => payload.time("issued_at"),
    }
}

/// Splits `{"envelope": …}` or `{"bundle": …}` into that member's name and value.
fn unwrap(file: &Value) -> (Option<&'static str>, &Value) {
    // A signed document with such a member of its own is malformed, not a wrapper.
    let signed = file.has("signature_b64u") || file.has("signature");
    match (file.get("envelope"), file.get("bundle")) {
        (Some(envelope), _) if !signed && !envelope.has("export_version") => (Some("envelope"), envelope),
        (None, Some(export)) if !signed && export.has("export_version") => (Some("bundle"), export),
        _ => (None, file),
    }
}

fn verify_document(inquiry: &mut Inquiry, kind: Kind, document: &Value, urms: &[&Value]) -> Checked<Option<Tier>> {
    let alone = match kind {
        Kind::ProofBundle => return bundle::verify(inquiry, document, urms).map(|tiers| Some(tiers.earned)),
        Kind::ExportBundle => return export::verify(inquiry, document).map(|tiers| Some(tiers.earned)),
        Kind::AggregateBundle => return aggregate::verify(inquiry, document).map(Some),
        Kind::CommitSig => return commit::verify(inquiry, document).map(|()| None),
        Kind::ExecutionAttestation => attestation::execution(inquiry, document, None),
        Kind::DerivationAttestation => attestation::derivation(inquiry, document, None),
        Kind::AuditResultAttestation => attestation::audit(inquiry, document, None),
        Kind::GatewayReceipt => bundle::receipts::lone_gateway(inquiry, document),
        Kind::WebReceipt => bundle::receipts::lone_web(inquiry, document),
    };
    inquiry.unchecked("", "any run or bundle that the file names");
    alone.map(|()| None)
}
