//! Signing an audit, and weighing those that others signed.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::study::StudyArgs;
use super::subject::Subject;
use crate::attest::audit::{self, Audit, AuditError, FOLDER, MAX_NOTE_CHARS, Review, ScanVerdict};
use crate::attest::{Intact, Refusal, Role, Trust};
use crate::canonical::json;
use crate::canonical::text::printable;
use crate::cli::output::{self, BAD, CAUTION, GOOD};
use crate::cli::question::Question;
use crate::cli::{Exit, input};
use crate::crypto::Did;
use crate::host::capture::{self, Keep};
use crate::host::destination::Inputs;
use crate::host::files::{self, Visibility};
use crate::host::{self, State};
use crate::permissions;
use crate::report::{self, Report};
use crate::scan::Decision;
use crate::snapshot::{Limits, Snapshot};

const EXAMPLES: &str = "It scans the skill first, and exits 1 without signing unless that is safe or you --override.
Any later change to the skill voids the audit.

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
    /// Sign although the scan's verdict is not safe. The audit records that verdict
    #[arg(long = "override")]
    overrides: bool,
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
        let (decision, rules_b64u) = (study.report.decision, study.rules_b64u);
        if decision != Decision::Safe {
            let findings = report::text::verdicts(&Report::new(vec![study.report.clone()], rules_b64u), false);
            findings.iter().for_each(output::note_block);
            if !self.overrides {
                let advice = "if you have read the findings and still vouch for it, add --override";
                output::refuse(format_args!(
                    "{} is {}, so nothing was signed; {advice}",
                    declaration.skill,
                    decision.name()
                ));
                return Ok(Exit::No);
            }
        }
        let undeclared = permissions::compare(declaration, &study.evidence).undeclared.len();
        let review = Review {
            skill: declaration.skill.clone(),
            subject: audit::Subject::of(files).context("the skill has no declaration")?,
            undeclared,
            sandboxed: study.was_run(),
            verdict: Some(ScanVerdict { decision, rules: study.report.rule_ids(), rules_b64u }),
            note: self.note.clone(),
            issued_at: host::now(),
        };
        let reviewer = input::identity(&State::locate()?)?;
        let inputs = Inputs::default().and([&subject.path]);
        let inputs = inputs.except(|old| json::parse_saved(old).is_ok_and(|old| audit::is_audit(&old)));
        let destination = inputs.destination(Some(&self.destination(&subject.path, reviewer.did())?))?;
        output::save_json(&destination, &audit::sign(review, &reviewer), Visibility::Shared)?;

        let skill = output::quoted(&subject.path);
        if undeclared > 0 {
            let accesses = output::count(undeclared, "undeclared access");
            output::warn(format_args!("the audit records {accesses}; see: claw-integrity permissions check {skill}"));
        }
        if let Some(file) = destination.file() {
            output::note(format_args!("Signed {} as {}", declaration.skill, reviewer.did()));
            output::next("Anyone can check it", format_args!("verify {} --skill {skill}", output::quoted(file)));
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
        if let Some(parent) = files::named(Some(chosen)).and_then(real_parent)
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
                (Status::Trusted, format!("{signed}: {}", audit.review.remarks()))
            }
            Ok(()) => (Status::Untrusted, format!("{signed}, a key that you do not trust: {}", audit.review.remarks())),
        };
        Self { file, status, reviewer_did: Some(audit.reviewer), review: Some(audit.review), text }
    }
}

/// For `verify`. An audit that is stored in a skill is held against that skill unless `--skill` names another.
pub(in crate::cli) fn verify_audit(document: &Value, question: &Question<'_>) -> Result<Result<Intact, Refusal>> {
    let own_folder = files::named(Some(question.path)).and_then(real_parent).filter(|parent| parent.ends_with(FOLDER));
    let skill = question.skill.or_else(|| own_folder.as_deref()?.parent());
    let files = skill.map(|skill| capture::folder(skill, Keep::Contents, &Limits::default())).transpose()?;
    let name = skill.map(|skill| skill.display().to_string());
    Ok(audit::verify(document, name.as_deref().zip(files.as_ref()), question.now))
}

fn real_parent(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok()?.parent()?.canonicalize().ok()
}
