//! `verify`: reads each file, has it checked by the rules for its kind, and applies the user's demands.

mod answer;
mod verdicts;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde_json::Value;

use self::answer::Outcome;
use crate::attest::{self, Answer, Intact, LocalAgent, Policy, Refusal, Requirement, Role};
use crate::canonical::{Digest, json};
use crate::cli::agent_args::AgentArgs;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::Format;
use crate::cli::question::Question;
use crate::cli::{Exit, foreign, input, permissions};
use crate::host::agent::{self, Personal};
use crate::host::capture::Keep;
use crate::host::{State, files};
use crate::manifest::{Manifest, Proof};

const EXAMPLES: &str =
    "Exits 0 if every file is intact and its signers are trusted; 1 if one is invalid, misses a demand, holds a verdict
that is not safe, or tells of a task that was declined or failed; 2 if one cannot be read; and 3 if one is intact
but a signer is not trusted.

Examples:
  claw-integrity verify bundle.json --owner did:key:z6Mk… --attester lab --require safe
  claw-integrity verify bundle.json --workspace ./my-agent --max-age 7d
  claw-integrity verify proof.json --root HASH";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Bundles, inclusion proofs, audits or other Proof-of-Harness files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Believe this key in any role, for this call
    #[arg(long, value_name = "DID|NAME")]
    trust: Vec<String>,
    /// Check integrity alone, whoever signed
    #[arg(long, conflicts_with = "require")]
    any_signer: bool,
    /// Check authenticity alone: accept a verdict that is not safe, and a task that did not complete
    #[arg(long)]
    any_verdict: bool,
    /// The owner must be this key
    #[arg(long, value_name = "DID|NAME")]
    owner: Option<String>,
    /// The attester must be this key
    #[arg(long, value_name = "DID|NAME")]
    attester: Option<String>,
    /// The file must be about the agent with this root
    #[arg(long, value_name = "HASH", allow_hyphen_values = true)]
    root: Option<Digest>,
    /// The file must be no older than this, such as `7d`
    #[arg(long, value_name = "TIME", value_parser = input::duration)]
    max_age: Option<SignedDuration>,
    /// The signed verdicts must meet this demand
    #[arg(long, value_enum, value_delimiter = ',')]
    require: Vec<Requirement>,
    /// The skill that an audit must be about
    #[arg(long, value_name = "DIR")]
    skill: Option<PathBuf>,
    /// A clawverify allowlist file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The URM that the bundle refers to
    #[arg(long, value_name = "FILE")]
    urm: Option<PathBuf>,
    /// Verify as if it were this time
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    at: Option<Timestamp>,
    /// JSON is one object for each file, a line each
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let policy = self.policy()?;
        let max_bytes = self.limits.limits().bundle_bytes;
        let read = |path: &Option<PathBuf>| path.as_deref().map(|path| input::read_json(path, max_bytes)).transpose();
        let (urm, config) = (read(&self.urm)?, read(&self.config)?);
        let answer = |path: &PathBuf| {
            let question = Question {
                path,
                has_byte_order_mark: false,
                trust: &policy.trust,
                now: policy.now,
                urm: urm.as_ref(),
                config: config.as_ref(),
                max_bytes,
                skill: self.skill.as_deref(),
            };
            Outcome(check_file(question, &policy))
        };
        let answers: Vec<_> = match &self.files[..] {
            [only] => vec![answer(only)],
            many => many.par_iter().map(answer).collect(),
        };
        for (path, answer) in self.files.iter().zip(&answers) {
            match self.format {
                Format::Json => answer.print_json(path, &policy)?,
                Format::Text if answers.len() == 1 => answer.print_in_full(path, &policy)?,
                Format::Text => answer.print_line(path, &policy)?,
            }
        }
        answer::suggest_trust(&answers);
        let worst = [Exit::Failed, Exit::No, Exit::Untrusted]
            .into_iter()
            .find(|&exit| answers.iter().any(|answer| answer.exit() == exit));
        Ok(worst.unwrap_or(Exit::Fine))
    }

    fn policy(&self) -> Result<Policy> {
        let state = State::locate()?;
        let mut trust = input::trust(&state, &self.trust)?;
        for (role, key) in [(Role::Owner, &self.owner), (Role::Attester, &self.attester)] {
            if let Some(key) = key {
                trust.pin(role, input::named_key(&state, key).with_context(|| format!("--{role}"))?);
            }
        }
        ensure!(
            self.agent.is_given() || !self.agent.has_reading_flags(),
            "--tools, --mode and --salt need --agent or --workspace"
        );
        let local_agent = || {
            let loaded = self.agent.load(Keep::Hashes, Personal::default(), self.limits.limits())?;
            let workspace_hashes = agent::workspace_hashes(&loaded.layout, &loaded.agent, &self.limits.limits())?;
            anyhow::Ok(LocalAgent {
                unchecked_settings: loaded.layout.tools.outside_manifest(),
                agent: loaded.agent,
                workspace_hashes,
                identity: state.existing_identity()?,
            })
        };
        Ok(Policy {
            trust,
            any_signer: self.any_signer,
            any_verdict: self.any_verdict,
            root: self.root,
            agent: self.agent.is_given().then(local_agent).transpose()?,
            max_age: self.max_age,
            requirements: self.require.clone(),
            now: self.at.unwrap_or_else(Timestamp::now),
        })
    }
}

fn check_file(question: Question<'_>, policy: &Policy) -> Result<Answer> {
    let bytes = input::read(question.path, question.max_bytes)?;
    let question = Question { has_byte_order_mark: encoding_rs::Encoding::for_bom(&bytes).is_some(), ..question };
    let answer = match json::parse_saved(&bytes) {
        Ok(document) => check_document(&document, &question, policy),
        Err(error) if error.is_ambiguity() => Ok(Answer::Invalid(Refusal::new("MALFORMED_JSON", error))),
        Err(error) => Err(error.into()),
    };
    answer.with_context(|| name(question.path))
}

fn check_document(document: &Value, question: &Question<'_>, policy: &Policy) -> Result<Answer> {
    ensure!(question.skill.is_none() || permissions::is_audit(document), "--skill is for audits, and this is not one");
    if attest::is_bundle(document) {
        return Ok(match attest::verify(document, question.now) {
            Err(invalid) => Answer::Invalid(Refusal::new(invalid.code(), invalid)),
            Ok(bundle) if question.urm.is_some_and(|urm| urm != bundle.urm()) => {
                Answer::Invalid(Refusal::new("URM_MISMATCH", "the --urm file is not the URM that was signed"))
            }
            Ok(bundle) => policy.judge_bundle(&bundle),
        });
    }
    let checked = if Proof::is_one(document) || Manifest::is_one(document) {
        let has_root = policy.root.is_some() || policy.agent.is_some() || policy.any_signer;
        ensure!(
            has_root,
            "nobody signs this kind of file, so it shows nothing until you name the root that you trust with --root"
        );
        unsigned(document)
    } else if permissions::is_audit(document) {
        permissions::verify_audit(document, question)?
    } else {
        foreign::verify(document, question)?
    };
    Ok(checked.map_or_else(Answer::Invalid, |intact| policy.judge(intact)))
}

/// An inclusion proof or a manifest, which a root from elsewhere must vouch for.
fn unsigned(document: &Value) -> Result<Intact, Refusal> {
    let unchecked = vec!["who made the root, and whether the agent is safe".to_owned()];
    if Manifest::is_one(document) {
        let manifest = Manifest::read(document).map_err(|error| Refusal::new("HASH_MISMATCH", error))?;
        let (headline, checked) =
            (format!("manifest of {}", manifest.agent_id), vec!["the components give the root".into()]);
        return Ok(Intact {
            kind: "manifest",
            headline,
            root: Some(manifest.root()),
            checked,
            unchecked,
            ..Intact::default()
        });
    }
    let proof = Proof::read(document).map_err(|error| Refusal::new("HASH_MISMATCH", error))?;
    let hash = proof.leaf()["hash_b64u"].as_str().unwrap_or_default();
    Ok(Intact {
        kind: "inclusion_proof",
        headline: format!("proof that {} is in the agent", proof.component()),
        root: Some(proof.root()),
        checked: vec![format!("{}, with hash {hash}, is under the root", proof.component())],
        unchecked,
        details: [("leaf".to_owned(), proof.leaf().clone())].into_iter().collect(),
        ..Intact::default()
    })
}

fn name(path: &Path) -> String {
    files::named(Some(path)).map_or_else(|| "standard input".into(), |path| path.display().to_string())
}
