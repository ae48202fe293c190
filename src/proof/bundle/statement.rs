//! What the owner signs: a Proof-of-Harness proof bundle and its URM.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::{Invalid, require, require_signed};
use super::events::{self, Event};
use super::signing::{CLOCK_SKEW, harness, random_id};
use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::{Did, Envelope, Identity, Recipient, Secret};
use crate::proof::manifest::urm::{self, Input};
use crate::proof::schema::{Schema, SchemaError};

/// Where a payload says that it is ours. The same place serves in an attestation.
pub const MARKER_POINTER: &str = "/metadata/claw_integrity";
const ENVELOPE_TYPE: &str = "proof_bundle";
const TYPE: &str = "claw_integrity_bundle_v1";
const BLINDING_LABEL: &str = "claw-integrity/v1/blinding";
const CONTEXT_LABEL: &str = "claw-integrity/v1/context";
static SCHEMA: Schema = Schema::new("owner's statement", include_str!("../../../schemas/statement.v1.json"));

/// What a bundle is about. It is signed, and decides which members the bundle must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// An agent that was sealed for an attester.
    Job,
    /// An agent that its owner attested.
    Agent,
    /// Skills on their own.
    Scan,
    /// One turn of a live agent.
    Run,
}

/// What binds a statement to one sealed pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobTerms {
    pub recipient: Recipient,
    pub pack_id: String,
    pub expires_at: Timestamp,
    pub contents_b64u: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_b64u: Option<Digest>,
}

/// A statement that is being put together.
pub struct Draft<'a> {
    owner: &'a Identity,
    purpose: Purpose,
    id: String,
    pub run_id: String,
    pub blinding: Secret,
    pub inputs: Vec<Input>,
    pub events: Vec<Event>,
    pub job: Option<JobTerms>,
}

/// A statement whose signature and URM hold. Whether its owner is trusted is a separate question.
#[derive(Debug)]
pub struct Statement {
    pub envelope: Envelope,
    pub urm: Value,
    pub purpose: Purpose,
    pub issued_at: Timestamp,
    pub job: Option<JobTerms>,
    pub run_id: String,
    pub event_count: usize,
    bundle_id: String,
    inputs: Vec<Input>,
}

#[derive(Deserialize)]
struct Payload {
    bundle_id: String,
    agent_did: String,
    urm: UrmReference,
    #[serde(default)]
    event_chain: Vec<Event>,
    metadata: Metadata<Marker>,
}

#[derive(Serialize, Deserialize)]
pub struct Metadata<T> {
    pub claw_integrity: T,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    #[serde(rename = "type")]
    format: String,
    purpose: Purpose,
    issued_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<JobTerms>,
}

#[derive(Deserialize)]
struct UrmReference {
    urm_id: String,
    resource_hash_b64u: Digest,
}

#[derive(Deserialize)]
struct Urm {
    urm_id: String,
    run_id: String,
    agent_did: String,
    inputs: Vec<Input>,
}

impl<'a> Draft<'a> {
    pub fn new(owner: &'a Identity, purpose: Purpose) -> Self {
        let id = random_id();
        let blinding = owner.derive(BLINDING_LABEL, format!("bundle_{id}"));
        Self {
            owner,
            purpose,
            run_id: format!("run_{id}"),
            id,
            blinding,
            inputs: Vec::new(),
            events: Vec::new(),
            job: None,
        }
    }

    pub fn add_agent(&mut self, root: Digest, run_context: &Value) {
        let context = self.blinding.blind(CONTEXT_LABEL, json::jcs(run_context));
        self.inputs.extend([Input::new(urm::MANIFEST_INPUT, root), Input::new(urm::CONTEXT_INPUT, context)]);
    }

    pub fn sign(self, now: Timestamp) -> Result<Statement, Invalid> {
        let (agent_did, urm_id) = (self.owner.did(), format!("urm_{}", self.id));
        let urm = json::sorted(&json!({
            "urm_version": "1",
            "urm_id": urm_id,
            "run_id": self.run_id,
            "agent_did": agent_did,
            "issued_at": now,
            "harness": harness(),
            "inputs": self.inputs,
            "outputs": [],
        }));
        let marker = Marker { format: TYPE.into(), purpose: self.purpose, issued_at: now, job: self.job };
        let mut payload = json!({
            "bundle_version": "1",
            "bundle_id": format!("bundle_{}", self.id),
            "agent_did": agent_did,
            "urm": {
                "urm_version": "1",
                "urm_id": urm_id,
                "resource_type": "universal_run_manifest",
                "resource_hash_b64u": Digest::of(json::js(&urm)),
            },
            "metadata": Metadata { claw_integrity: marker },
        });
        if !self.events.is_empty() {
            payload["event_chain"] = json!(self.events);
        }
        urm::SCHEMA.check(&urm)?;
        SCHEMA.check(&payload)?;
        Statement::verify(Envelope::sign(ENVELOPE_TYPE, &payload, now, self.owner), urm, now)
    }
}

impl Statement {
    pub fn refuse_newer(payload: &Value) -> Result<(), SchemaError> {
        SCHEMA.refuse_newer(&payload["metadata"]["claw_integrity"]["type"], 1)
    }

    pub fn verify(envelope: Envelope, urm: Value, now: Timestamp) -> Result<Self, Invalid> {
        let signed = envelope.verify(ENVELOPE_TYPE, &format!("{MARKER_POINTER}/issued_at"));
        let signed = signed.map_err(|error| Invalid::Envelope("the owner's statement", error))?;
        Self::refuse_newer(signed)?;
        let payload: Payload = SCHEMA.read(signed)?;
        let Marker { purpose, issued_at, job, .. } = payload.metadata.claw_integrity;
        require(
            payload.agent_did == envelope.signer().to_string(),
            "the statement names an owner other than its signer",
        )?;
        require(job.is_some() == (purpose == Purpose::Job), "only a job names a recipient, and every job does")?;
        if issued_at.duration_since(now) > CLOCK_SKEW {
            return Err(Invalid::FromTheFuture(issued_at));
        }

        require_signed(Digest::of(json::js(&urm)), payload.urm.resource_hash_b64u, "the URM")?;
        let Urm { urm_id, run_id, agent_did, inputs } = urm::SCHEMA.read(&urm)?;
        require(urm_id == payload.urm.urm_id && agent_did == payload.agent_did, "the URM belongs to another bundle")?;
        require(inputs.iter().map(|input| &input.kind).eq(purpose.inputs()), "the URM has the wrong inputs")?;
        require(
            payload.event_chain.is_empty() != (purpose == Purpose::Run),
            "only a run has events, and every run does",
        )?;
        events::check(&run_id, &payload.event_chain)?;

        let (bundle_id, event_count) = (payload.bundle_id, payload.event_chain.len());
        Ok(Self { envelope, urm, purpose, issued_at, job, run_id, event_count, bundle_id, inputs })
    }

    pub fn owner(&self) -> Did {
        self.envelope.signer()
    }

    /// Absent when the bundle is not about an agent.
    pub fn root(&self) -> Option<Digest> {
        self.input(urm::MANIFEST_INPUT)
    }

    pub fn input(&self, kind: &str) -> Option<Digest> {
        self.inputs.iter().find(|input| input.kind == kind).map(|input| input.hash_b64u)
    }

    /// The secret behind this bundle's blinded hashes, which the owner can always derive again.
    pub fn blinding(&self, owner: &Identity) -> Secret {
        owner.derive(BLINDING_LABEL, &self.bundle_id)
    }
}

impl Purpose {
    fn inputs(self) -> &'static [&'static str] {
        match self {
            Self::Job | Self::Agent => &[urm::MANIFEST_INPUT, urm::CONTEXT_INPUT, urm::SUBJECTS_INPUT],
            Self::Scan => &[urm::SUBJECTS_INPUT],
            Self::Run => &[urm::MANIFEST_INPUT, urm::CONTEXT_INPUT, urm::SYSTEM_PROMPT_INPUT],
        }
    }
}
