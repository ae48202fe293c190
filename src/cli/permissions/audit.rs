//! Signing an audit, and weighing those that others signed.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::counted;
use super::study::StudyArgs;
use super::subject::Subject;
use crate::attest::audit::{self, Audit, AuditError, FOLDER, MAX_NOTE_CHARS, Review};
use crate::attest::{Role, Trust};
use crate::canonical::text::printable;
use crate::cli::output::{self, BAD, CAUTION, GOOD};
use crate::cli::verification::{Intact, Question, Refusal, Signer};
use crate::cli::{Exit, input};
use crate::crypto::{Did, EnvelopeError};
use crate::host::capture::{self, Keep};
use crate::host::files::Visibility;
use crate::host::{self, State};
use crate::permissions;
use crate::snapshot::{Limits, Snapshot};

const EXAMPLES: &str = "Any later change to the skill voids the audit.

Examples:
  claw-integrity permissions audit skills/weather --note 'Read every script'
  claw-integrity permissions audit skills/weather --sandbox -o weather-audit.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The skill's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// What you checked, for those who read the audit
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Where to write the audit [default: in the skill's PERMISSIONS.audits folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let note_chars = self.note.as_ref().map_or(0, |note| note.chars().count());
        ensure!(note_chars <= MAX_NOTE_CHARS, "--note is longer than the limit of {MAX_NOTE_CHARS} characters");
        let subject = Subject::skill(&self.path, &self.study.limits())?;
        let (declaration, files) = (subject.declaration()?, &subject.skill.files);
        files.ensure_whole().context("what cannot be read cannot be signed for")?;
        let study = self.study.study(&subject.skill)?;
        study.ensure_complete()?;
        if let Some(file) = study.evidence.unread.first() {
            bail!("what cannot be read cannot be signed for: {file}; `scan` says why");
        }
        let undeclared = permissions::compare(declaration, &study.evidence).undeclared.len();
        let review = Review {
            skill: declaration.skill.clone(),
            subject: audit::Subject::of(files).context("the skill has no declaration")?,
            undeclared,
            sandboxed: study.was_run(),
            note: self.note.clone(),
            issued_at: host::now(),
        };
        let reviewer = input::identity(&State::locate()?)?;
        let destination = self.destination(&subject.path, reviewer.did())?;
        output::save_json(Some(&destination), &audit::sign(review, &reviewer), Visibility::Shared)?;

        let skill = output::quoted(&subject.path);
        if undeclared > 0 {
            let accesses = counted(undeclared, "undeclared access", "undeclared accesses");
            output::warn(format_args!("the audit records {accesses}; see: claw-integrity permissions check {skill}"));
        }
        if output::file_of(Some(&destination)).is_some() {
            output::note(format_args!("Signed {} as {}", declaration.skill, reviewer.did()));
            output::next("Anyone can check it", format_args!("verify {} --skill {skill}", output::quoted(destination)));
        }
        Ok(Exit::Fine)
    }

    fn destination(&self, skill: &Path, reviewer: Did) -> Result<PathBuf> {
        let folder = skill.join(FOLDER);
        ensure!(!folder.is_symlink(), "{} is a link", folder.display());
        let Some(chosen) = &self.output else {
            std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            let path = folder.join(format!("{}.json", reviewer.to_string().trim_start_matches("did:key:")));
            // The skill's author chose what is there, and the write would follow it.
            ensure!(!path.is_symlink(), "{} is a link", path.display());
            return Ok(path);
        };
        let skill = skill.canonicalize()?;
        if let Some(parent) = output::file_of(Some(chosen)).and_then(real_parent)
            && parent.starts_with(&skill)
            && (parent != skill.join(FOLDER) || chosen.extension().is_none_or(|extension| extension != "json"))
        {
            bail!("{} would change the skill and void the audit; use a .json file in {FOLDER}/", chosen.display());
        }
        Ok(chosen.clone())
    }
}

/// An audit, held against the skill as it is now.
#[derive(Serialize)]
pub struct Judged {
    file: String,
    status: Status,
    reviewer_did: Option<Did>,
    review: Option<Review>,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Trusted,
    Untrusted,
    Void,
    Invalid,
}

/// The skill's own audits and those in `others`, the best first.
pub fn judge_all(files: &Snapshot, others: &[PathBuf]) -> Result<Vec<Judged>> {
    let mut audits: Vec<_> = audit::stored(files).map(|(path, audit)| (path.to_string(), audit)).collect();
    for path in others {
        audits.push((path.display().to_string(), Audit::read(&input::read_json(path, audit::MAX_BYTES)?)));
    }
    if audits.is_empty() {
        return Ok(Vec::new());
    }
    let (trust, current) = (State::locate()?.trust()?, audit::Subject::of(files));
    let mut judged: Vec<_> =
        audits.into_iter().map(|(file, audit)| Judged::new(file, audit, current, &trust)).collect();
    judged.sort_by_key(|judged| judged.status);
    Ok(judged)
}

impl Judged {
    pub fn holds(&self) -> bool {
        self.status <= Status::Untrusted
    }

    pub fn line(&self) -> String {
        let (style, label) = match self.status {
            Status::Trusted => (GOOD, "trusted"),
            Status::Untrusted => (CAUTION, "untrusted"),
            Status::Void => (BAD, "void"),
            Status::Invalid => (BAD, "invalid"),
        };
        format!("{style}{label:<9}{style:#}  {}", printable(&self.text))
    }

    fn new(file: String, audit: Result<Audit, AuditError>, current: Option<audit::Subject>, trust: &Trust) -> Self {
        let audit = match audit.and_then(|audit| audit.ensure_made_by(host::now()).map(|()| audit)) {
            Ok(audit) => audit,
            Err(error) => {
                let text = format!("{file}: {error}");
                return Self { file, status: Status::Invalid, reviewer_did: None, review: None, text };
            }
        };
        let signed =
            format!("Signed by {} on {}", trust.describe(&audit.reviewer), audit.review.issued_at.strftime("%F"));
        let (status, text) = match audit.ensure_about(current) {
            Err(error) => (Status::Void, format!("{signed}, but {error}")),
            Ok(()) if trust.allows(&audit.reviewer, Role::Auditor) => {
                (Status::Trusted, format!("{signed}: {}", remarks(&audit.review)))
            }
            Ok(()) => (Status::Untrusted, format!("{signed}, a key that you do not trust: {}", remarks(&audit.review))),
        };
        Self { file, status, reviewer_did: Some(audit.reviewer), review: Some(audit.review), text }
    }
}

fn remarks(review: &Review) -> String {
    let found = counted(review.undeclared, "undeclared access", "undeclared accesses");
    let method = if review.sandboxed { "in its code and a sandbox run" } else { "in its code" };
    format!("{found} {method}{}", review.note.as_ref().map(|note| format!("; note: {note}")).unwrap_or_default())
}

/// For `verify`. An audit that is stored in a skill is held against that skill unless `--skill` names another.
pub(in crate::cli) fn verify_audit(document: &Value, question: &Question<'_>) -> Result<Result<Intact, Refusal>> {
    let own_folder =
        output::file_of(Some(question.path)).and_then(real_parent).filter(|parent| parent.ends_with(FOLDER));
    let skill = question.skill.or_else(|| own_folder.as_deref()?.parent());
    let files = skill.map(|skill| capture::folder(skill, Keep::Contents, &Limits::default())).transpose()?;
    let checked = Audit::read(document).and_then(|audit| {
        audit.ensure_made_by(question.now)?;
        files.as_ref().map_or(Ok(()), |files| audit.ensure_about(audit::Subject::of(files)))?;
        Ok(audit)
    });
    let Audit { reviewer, review } = match checked {
        Ok(audit) => audit,
        Err(error) => return Ok(Err(Refusal::new(refusal_code(&error), error))),
    };
    let mut intact = Intact {
        kind: "permissions_audit",
        headline: format!("audit of {}: {}", review.skill, remarks(&review)),
        signers: vec![Signer { did: reviewer, role: Role::Auditor, allowlisted: false }],
        signed_at: Some(review.issued_at),
        checked: vec!["the reviewer's signature".into()],
        unchecked: vec!["how well the reviewer looked".into()],
        ..Intact::default()
    };
    match skill {
        Some(skill) => intact.checked.push(format!("{} is exactly what was audited", skill.display())),
        None => intact.unchecked.push("whether any skill still matches it; name one with --skill".into()),
    }
    intact.details.insert("review".into(), serde_json::to_value(review)?);
    Ok(Ok(intact))
}

fn refusal_code(error: &AuditError) -> &'static str {
    match error {
        AuditError::Json(_) | AuditError::Schema(_) | AuditError::NotAFile => "SCHEMA_VALIDATION_FAILED",
        AuditError::Envelope(EnvelopeError::HashMismatch) => "HASH_MISMATCH",
        AuditError::Envelope(_) | AuditError::OtherReviewer => "SIGNATURE_INVALID",
        AuditError::FromTheFuture => "FUTURE_TIMESTAMP",
        AuditError::DeclarationChanged | AuditError::SkillChanged => "AUDIT_VOID",
    }
}

fn real_parent(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok()?.parent()?.canonicalize().ok()
}
