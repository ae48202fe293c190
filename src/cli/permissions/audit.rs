use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use super::study::StudyArgs;
use crate::cli::{Exit, input, output};
use crate::host::State;
use crate::host::files::Visibility;
use crate::inspect::report::{Report, text};
use crate::inspect::{Subject, audits};
use crate::proof::audit::{self, MAX_NOTE_CHARS};
use crate::proof::verdict::Decision;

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
        subject.declaration()?;
        subject.skill.files.ensure_whole().context("what cannot be read cannot be signed for")?;
        let study = self.study.study(&subject.skill)?;
        let review = audits::review(&subject, &study, self.note.clone())?;
        let (name, undeclared, decision) = (review.skill.clone(), review.undeclared, study.report.decision);
        if decision != Decision::Safe {
            text::verdicts(&Report::new(vec![study.report], study.rules_b64u), false)
                .iter()
                .for_each(output::note_block);
            if !self.overrides {
                let advice = "if you have read the findings and still vouch for it, add --override";
                output::refuse(format_args!("{name} is {}, so nothing was signed; {advice}", decision.name()));
                return Ok(Exit::No);
            }
        }
        let reviewer = input::identity(&State::locate()?)?;
        let destination = audits::destination(&subject.path, reviewer.did(), self.output.as_deref())?;
        output::save_json(&destination, &audit::sign(review, &reviewer), Visibility::Shared)?;

        let skill = output::quoted(&subject.path);
        if undeclared > 0 {
            let accesses = output::count(undeclared, "undeclared access");
            output::warn(format_args!("the audit records {accesses}; see: claw-integrity permissions check {skill}"));
        }
        if let Some(file) = destination.file() {
            output::note(format_args!("Signed {name} as {}", reviewer.did()));
            output::next("Anyone can check it", format_args!("verify {} --skill {skill}", output::quoted(file)));
        }
        Ok(Exit::Fine)
    }
}
