//! What the attester signs: an execution attestation bound to one statement.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::error::{Invalid, require};
use super::method::Method;
use super::signing::{CLOCK_SKEW, harness, random_id};
use super::statement::{Metadata, Statement};
use super::task::TaskClaim;
use crate::proof::canonical::Digest;
use crate::proof::crypto::{Did, Envelope, Identity};
use crate::proof::schema::Schema;

const ENVELOPE_TYPE: &str = "execution_attestation";
const TYPE: &str = "claw_integrity_attestation_v1";
static SCHEMA: Schema = Schema::new("attestation", include_str!("../../../schemas/attestation.v1.json"));

/// The attester's own claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub verdicts_b64u: Digest,
    /// Of the report, or of the box that it is sealed in.
    pub report_b64u: Digest,
    #[serde(flatten)]
    pub method: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<TaskClaim>,
}

/// An attestation whose signature holds, and which is about the statement beside it.
#[derive(Debug)]
pub struct Attestation {
    pub attester: Did,
    pub issued_at: Timestamp,
    pub results: Results,
}

#[derive(Deserialize)]
struct Payload {
    agent_did: String,
    attester_did: String,
    run_id: String,
    proof_bundle_hash_b64u: Digest,
    issued_at: Timestamp,
    metadata: Metadata<Marker>,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    #[serde(rename = "type")]
    format: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    root_b64u: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pack_id: Option<String>,
    #[serde(flatten)]
    results: Results,
}

/// `now` is when the work began, which for a job lies within its window.
pub fn sign(statement: &Statement, results: Results, attester: &Identity, now: Timestamp) -> Result<Envelope, Invalid> {
    let pack_id = statement.job.as_ref().map(|job| job.pack_id.clone());
    let payload = json!({
        "attestation_version": "1",
        "attestation_id": format!("attestation_{}", random_id()),
        "execution_type": "sandbox_execution",
        "agent_did": statement.owner(),
        "attester_did": attester.did(),
        "run_id": statement.run_id,
        "proof_bundle_hash_b64u": statement.envelope.payload_hash(),
        "issued_at": now,
        "harness": harness(),
        "metadata": Metadata { claw_integrity: Marker { format: TYPE.into(), root_b64u: statement.root(), pack_id, results } },
    });
    SCHEMA.check(&payload)?;
    Ok(Envelope::sign(ENVELOPE_TYPE, &payload, now, attester))
}

pub fn verify(envelope: &Envelope, statement: &Statement, now: Timestamp) -> Result<Attestation, Invalid> {
    let signed =
        envelope.verify(ENVELOPE_TYPE, "/issued_at").map_err(|error| Invalid::Envelope("the attestation", error))?;
    SCHEMA.refuse_newer(&signed["metadata"]["claw_integrity"]["type"], 1)?;
    let Payload { agent_did, attester_did, run_id, proof_bundle_hash_b64u, issued_at, metadata } =
        SCHEMA.read(signed)?;
    let Marker { root_b64u, pack_id, results, .. } = metadata.claw_integrity;
    let (attester, job) = (envelope.signer(), statement.job.as_ref());

    require(attester_did == attester.to_string(), "the attestation names an attester other than its signer")?;
    require(
        proof_bundle_hash_b64u == statement.envelope.payload_hash()
            && agent_did == statement.owner().to_string()
            && run_id == statement.run_id
            && root_b64u == statement.root()
            && pack_id.as_ref() == job.map(|job| &job.pack_id),
        "the attestation is about another bundle",
    )?;
    match job {
        Some(job) => {
            require(job.recipient.is(&attester), "the attester is not the one that the job was sealed for")?;
            require(issued_at <= job.expires_at, "the attestation was made after the job expired")?;
        }
        None => require(attester == statement.owner(), "a local bundle is attested by a key other than its owner's")?,
    }
    require(
        statement.issued_at.duration_since(issued_at) <= CLOCK_SKEW,
        "the attestation is older than its statement",
    )?;
    if issued_at.duration_since(now) > CLOCK_SKEW {
        return Err(Invalid::FromTheFuture(issued_at));
    }
    TaskClaim::check(results.run.as_ref(), statement)?;
    Ok(Attestation { attester, issued_at, results })
}
