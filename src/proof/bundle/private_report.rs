//! The full results, which in a sealed job's bundle only the owner can read.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::{Invalid, require, require_signed};
use super::task::{TaskClaim, TaskOutcome};
use super::verdict::Verdict;
use super::verify::{Report, Verified};
use crate::proof::canonical::json;
use crate::proof::crypto::{Identity, seal};
use crate::proof::manifest::{Agent, Manifest};
use crate::proof::subject::Kind;
use crate::proof::verdict::SkillReport;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrivateReport {
    /// Highest risk first.
    pub skills: Vec<SkillReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bootstrap: Option<SkillReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the report is sealed to the agent's owner, {0}, and that is not your key")]
    NotTheOwner(String),
    #[error("this bundle records a run, and holds no report")]
    NoReport,
    #[error(transparent)]
    Seal(#[from] seal::SealError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl PrivateReport {
    /// `reports` answer [`Agent::subjects`], in the same order.
    pub(super) fn of_agent(agent: &Agent, mut reports: Vec<SkillReport>) -> Self {
        let bootstrap = reports.drain(agent.skills().len().min(reports.len())..).next();
        reports.sort_by(|a, b| b.risk.total_cmp(&a.risk));
        Self { skills: reports, bootstrap, task: None, manifest: None }
    }

    pub(super) fn subjects(&self) -> impl Iterator<Item = (Kind, &SkillReport)> {
        let skills = self.skills.iter().map(|report| (Kind::Skill, report));
        skills.chain(self.bootstrap.iter().map(|report| (Kind::Bootstrap, report)))
    }

    /// Reads a bundle's report. A sealed one needs the owner's key, and must say what the public claims say.
    pub fn open(bundle: &Verified, identity: Option<&Identity>) -> Result<Self, OpenError> {
        let sealed = match &bundle.report {
            Report::Absent => return Err(OpenError::NoReport),
            Report::Clear(report) => {
                let manifest = bundle.manifest.as_ref().map(|manifest| json!(manifest));
                return Ok(Self { manifest, ..Self::read(report)? });
            }
            Report::Sealed(sealed) => sealed,
        };
        let owner = identity.filter(|identity| identity.did() == bundle.owner());
        let owner = owner.ok_or_else(|| OpenError::NotTheOwner(bundle.owner().to_string()))?;
        let document = json::parse(&seal::open(sealed, owner)?).map_err(|_| UNREADABLE)?;
        let report = Self::read(&document)?;

        let (statement, blinding) = (&bundle.statement, bundle.statement.blinding(owner));
        let manifest = Manifest::read(&document["manifest"]).map_err(Invalid::from)?;
        require_signed(Some(manifest.root()), statement.root(), "the sealed manifest")?;
        let claim = report.task.as_ref().and_then(|task| TaskClaim::of(task, statement, &manifest, &blinding));
        require(
            Verdict::list(report.subjects(), Some(&blinding)) == bundle.verdicts
                && json!(claim) == json!(bundle.task()),
            "the sealed report contradicts the bundle's public claims",
        )?;
        Ok(report)
    }

    fn read(document: &Value) -> Result<Self, Invalid> {
        Self::deserialize(document).map_err(|_| UNREADABLE)
    }
}

const UNREADABLE: Invalid = Invalid::Inconsistent("the report is not in a format that this version reads");
