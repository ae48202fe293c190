//! The sealed prompt pack: an agent's files, variables and task in one sealed box.
//!
//! This module is the container. What the owner signs about it, and what an attester must check
//! before believing it, is in `attest`.

mod error;
mod files;

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::error::PackError;
use self::error::malformed;
use self::files::Listed;
use crate::proof::canonical::{b64u, json};
use crate::proof::crypto::seal::{self, SealError};
use crate::proof::crypto::{Did, Identity, Recipient, Secret};
use crate::proof::manifest::{Agent, Manifest, ManifestError};
use crate::proof::schema::{Schema, SchemaError};
use crate::proof::snapshot::Limits;
use crate::proof::subject::{Kind, Skill};

const JOB_TYPE: &str = "claw_integrity_job_v1";
/// Anyone can seal a box, and its header is parsed before its signer is known. This is some 250,000 files.
const MAX_HEADER_VALUES: usize = 1_000_000;
static JOB_SCHEMA: Schema = Schema::new("job", include_str!("../../../schemas/job.v1.json"));
static HEADER_SCHEMA: Schema = Schema::new("pack", include_str!("../../../schemas/pack.v1.json"));

/// What travels: `job.json`. Only the box is authenticated; the rest says where it should go.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    #[serde(rename = "type")]
    format: String,
    pub recipient: Recipient,
    pub pack_id: String,
    sealed_prompt_pack: String,
}

/// What an owner hands over. It has no `Debug`, since it holds secrets.
pub struct Pack {
    pub agent: Agent,
    pub environment: BTreeMap<String, String>,
    pub task: Option<Task>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub text: String,
    /// The only hosts that the running agent may reach, each an origin such as `https://api.example`.
    pub hosts: Vec<String>,
    /// The parts of an OpenClaw config that the run needs: its model and tool policy.
    pub config: Value,
}

/// The JSON at the start of the box.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub envelope: Value,
    pub urm: Value,
    pub blinding_b64u: Secret,
    pub contents: Value,
}

/// An opened box, whose header has not been checked yet.
pub struct Opened {
    pub header: Header,
    file_bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    manifest: Value,
    workspace: Vec<Listed>,
    skills: Vec<ListedSkill>,
    environment: BTreeMap<String, String>,
    task: Option<Task>,
}

#[derive(Serialize, Deserialize)]
struct ListedSkill {
    name: String,
    files: Vec<Listed>,
}

impl Pack {
    /// The list of everything in the pack, which the owner's signature binds, and the files' bytes.
    pub fn contents(&self, limits: &Limits) -> Result<(Value, Vec<&[u8]>), PackError> {
        let mut file_bytes = Vec::new();
        let workspace = files::list(self.agent.workspace(), &mut file_bytes)?;
        let mut skills = Vec::new();
        for skill in self.agent.skills() {
            skills.push(ListedSkill { name: skill.name.clone(), files: files::list(skill, &mut file_bytes)? });
        }
        if file_bytes.iter().map(|bytes| bytes.len() as u64).sum::<u64>() > limits.pack_bytes {
            return Err(PackError::TooLarge(limits.pack_bytes));
        }
        let (environment, task) = (self.environment.clone(), self.task.clone());
        Ok((
            json!(Contents { manifest: json!(self.agent.manifest()), workspace, skills, environment, task }),
            file_bytes,
        ))
    }
}

impl Job {
    pub fn seal(
        recipient: Recipient,
        pack_id: String,
        header: &Header,
        file_bytes: &[&[u8]],
    ) -> Result<Self, PackError> {
        let header = json!(header);
        HEADER_SCHEMA.check(&header)?;
        let header = json::jcs(&header);
        let length = (header.len() as u64).to_be_bytes();
        let sealed = seal::seal(&[&[&length[..], &header[..]][..], file_bytes].concat(), &recipient);
        Ok(Self { format: JOB_TYPE.into(), recipient, pack_id, sealed_prompt_pack: b64u::encode(sealed) })
    }

    /// The largest `job.json` that a pack within the limit can give, with its list, padding and base64.
    pub fn max_bytes(limits: &Limits) -> u64 {
        limits.pack_bytes * 3 / 2 + (16 << 20)
    }

    pub fn read(document: &Value) -> Result<Self, SchemaError> {
        JOB_SCHEMA.refuse_newer(&document["type"], 1)?;
        JOB_SCHEMA.read(document)
    }

    pub fn is_for(&self, did: &Did) -> bool {
        self.recipient.is(did)
    }

    pub fn open(&self, identity: &Identity) -> Result<Opened, PackError> {
        if !self.is_for(&identity.did()) {
            return Err(PackError::OtherRecipient(Box::new(self.recipient)));
        }
        let sealed = b64u::decode(&self.sealed_prompt_pack).ok_or(SealError::Unopenable)?;
        let plain = Bytes::from_owner(seal::open(&sealed, identity)?);
        let header = plain
            .split_first_chunk()
            .and_then(|(length, rest)| rest.get(..usize::try_from(u64::from_be_bytes(*length)).ok()?))
            .ok_or_else(|| malformed("its header is cut short"))?;
        let file_bytes = plain.slice(size_of::<u64>() + header.len()..);
        if json::holds_more_values_than(header, MAX_HEADER_VALUES) {
            return Err(malformed("its header lists too much"));
        }
        let header = json::parse(header).map_err(|_| malformed("its header is not strict JSON"))?;
        let header = HEADER_SCHEMA.read(&header).map_err(|_| malformed("its header does not fit the schema"))?;
        Ok(Opened { header, file_bytes })
    }
}

impl Opened {
    /// Rebuilds the agent in memory, and recomputes its manifest's leaves from the files.
    pub fn unpack(mut self, limits: &Limits) -> Result<Pack, PackError> {
        if self.file_bytes.len() as u64 > limits.pack_bytes {
            return Err(PackError::TooLarge(limits.pack_bytes));
        }
        let contents = Contents::deserialize(&self.header.contents).map_err(malformed)?;
        let manifest = Manifest::read(&contents.manifest).map_err(|error| match error {
            ManifestError::Root => PackError::OtherRoot,
            _ => malformed("its manifest is not valid"),
        })?;
        let workspace = files::take(contents.workspace, &mut self.file_bytes, limits)?;
        let mut skills = Vec::new();
        for ListedSkill { name, files } in contents.skills {
            let files = files::take(files, &mut self.file_bytes, limits)?;
            skills.push(Skill { path: format!("skills/{name}"), name, files, kind: Kind::Skill });
        }
        if !self.file_bytes.is_empty() {
            return Err(malformed("it holds bytes that belong to no file"));
        }
        let agent = Agent::matching(manifest, Agent::workspace_subject(".".into(), workspace), skills);
        Ok(Pack {
            agent: agent.map_err(|_| PackError::OtherRoot)?,
            environment: contents.environment,
            task: contents.task,
        })
    }
}
