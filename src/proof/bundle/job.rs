//! A sealed job: the owner signs and seals it; the attester accepts it and answers with a bundle.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::attestation::{self, Results};
use super::error::{Invalid, require, require_signed};
use super::method::Method;
use super::private_report::PrivateReport;
use super::signing::random_id;
use super::statement::{Draft, JobTerms, Purpose, Statement};
use super::task::{self, TaskClaim, TaskOutcome};
use super::verdict::{Subject, Verdict};
use super::verify::finish;
use crate::proof::canonical::{Digest, b64u, json};
use crate::proof::crypto::{Did, Envelope, Identity, Recipient, Secret, seal};
use crate::proof::manifest::urm::{self, Input};
use crate::proof::pack::{Header, Job, Pack, PackError};
use crate::proof::snapshot::Limits;
use crate::proof::trust::{Role, Trust};
use crate::proof::verdict::SkillReport;

const CONTENTS_LABEL: &str = "claw-integrity/v1/contents";

/// A job that is for this attester, from a trusted owner, in date, and whose files give the signed
/// root. Whether it was used before is for the caller's ledger.
pub struct AcceptedJob {
    pub pack: Pack,
    statement: Statement,
    terms: JobTerms,
    blinding: Secret,
    accepted_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Pack(#[from] PackError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("the job is from {0}, who is not trusted as an owner")]
    Untrusted(Box<Did>),
    #[error("the job expired at {0}")]
    Expired(Timestamp),
    #[error("the job's lifetime must be more than zero, and end before the year 9999")]
    Lifetime,
}

pub fn seal_job(
    owner: &Identity,
    pack: &Pack,
    context: &Value,
    recipient: Recipient,
    lifetime: SignedDuration,
    limits: &Limits,
    now: Timestamp,
) -> Result<Job, JobError> {
    let expires_at = now.checked_add(lifetime).ok().filter(|&end| end > now).ok_or(JobError::Lifetime)?;
    let (contents, file_bytes) = pack.contents(limits)?;
    let mut draft = Draft::new(owner, Purpose::Job);
    let (blinding, pack_id) = (draft.blinding.clone(), random_id());
    draft.add_agent(pack.agent.manifest().root(), context);
    draft.inputs.push(subjects_input(pack, &blinding));
    draft.job = Some(JobTerms {
        recipient,
        pack_id: pack_id.clone(),
        expires_at,
        contents_b64u: blinding.blind(CONTENTS_LABEL, json::jcs(&contents)),
        task_b64u: pack.task.as_ref().map(|task| task::blinded_hash(task, &blinding)),
    });
    let Statement { envelope, urm, .. } = draft.sign(now)?;
    let header = Header { envelope: json!(envelope), urm, blinding_b64u: blinding, contents };
    Ok(Job::seal(recipient, pack_id, &header, &file_bytes)?)
}

pub fn accept_job(
    job: &Job,
    attester: &Identity,
    trust: &Trust,
    limits: &Limits,
    now: Timestamp,
) -> Result<AcceptedJob, JobError> {
    let opened = job.open(attester)?;
    let Header { envelope, urm, blinding_b64u, contents } = &opened.header;
    let envelope =
        Envelope::deserialize(envelope).map_err(|_| Invalid::Inconsistent("the owner's envelope is malformed"))?;
    let statement = Statement::verify(envelope, urm.clone(), now)?;
    let terms = statement.job.clone().ok_or(Invalid::Inconsistent("the pack holds a statement that is not a job's"))?;
    // Without this, a recipient could seal the owner's job again and pass it to another attester.
    require(terms.recipient == job.recipient, "the owner signed this job for another recipient")?;
    require_signed(&job.pack_id, &terms.pack_id, "the pack id")?;
    if !trust.allows(&statement.owner(), Role::Owner) {
        return Err(JobError::Untrusted(Box::new(statement.owner())));
    }
    if now > terms.expires_at {
        return Err(JobError::Expired(terms.expires_at));
    }

    let blinding = blinding_b64u.clone();
    require_signed(blinding.blind(CONTENTS_LABEL, json::jcs(contents)), terms.contents_b64u, "the pack's content")?;
    let pack = opened.unpack(limits)?;
    if statement.root() != Some(pack.agent.manifest().root()) {
        return Err(PackError::OtherRoot.into());
    }
    require_signed(
        Some(subjects_input(&pack, &blinding).hash_b64u),
        statement.input(urm::SUBJECTS_INPUT),
        "the list of skills",
    )?;
    require_signed(pack.task.as_ref().map(|task| task::blinded_hash(task, &blinding)), terms.task_b64u, "the task")?;
    Ok(AcceptedJob { pack, statement, terms, blinding, accepted_at: now })
}

impl AcceptedJob {
    pub fn owner(&self) -> Did {
        self.statement.owner()
    }

    pub fn pack_id(&self) -> &str {
        &self.terms.pack_id
    }

    pub fn expires_at(&self) -> Timestamp {
        self.terms.expires_at
    }

    /// Signs the bundle. `reports` answer the agent's subjects in order, and `task` is what became
    /// of the pack's task, if it has one.
    pub fn attest(
        &self,
        attester: &Identity,
        reports: Vec<SkillReport>,
        method: Method,
        task: Option<TaskOutcome>,
    ) -> Result<Value, Invalid> {
        let Self { pack, statement, blinding, accepted_at, .. } = self;
        let manifest = pack.agent.manifest();
        let run = task.as_ref().and_then(|outcome| TaskClaim::of(outcome, statement, manifest, blinding));
        let report =
            PrivateReport { task, manifest: Some(json!(manifest)), ..PrivateReport::of_agent(&pack.agent, reports) };
        let verdicts = Verdict::list(report.subjects(), Some(blinding));
        let sealed = seal::seal(&[&json::jcs(&report)], &Recipient::Signer(self.owner()));
        let results =
            Results { verdicts_b64u: Digest::of_json(&verdicts), report_b64u: Digest::of(&sealed), method, run };
        let bundle = json!({
            "envelope": statement.envelope,
            "urm": statement.urm,
            "execution_attestations": [attestation::sign(statement, results, attester, *accepted_at)?],
            "verdicts": verdicts,
            "sealed_report": b64u::encode(sealed),
        });
        finish(&bundle, *accepted_at)
    }
}

fn subjects_input(pack: &Pack, blinding: &Secret) -> Input {
    let subjects = pack.agent.subjects().iter();
    Subject::input(
        &subjects
            .map(|skill| Subject::new(skill.kind, &skill.name, skill.files.hash(), Some(blinding)))
            .collect::<Vec<_>>(),
    )
}
