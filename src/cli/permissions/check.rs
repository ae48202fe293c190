use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::study::StudyArgs;
use crate::cli::Exit;
use crate::cli::output::{self, Format};
use crate::inspect::{Study, Subject, report};
use crate::permissions::{self, Comparison, Declaration, Reading};
use crate::proof::verdict::SandboxReport;

const EXAMPLES: &str = "Exits 1 if an access is undeclared, a file could not be read or a secret leaked.
A skill with no declaration has declared nothing.

Examples:
  claw-integrity permissions check skills/weather
  claw-integrity permissions check skills/weather --sandbox --format json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The skill's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    study: StudyArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    skill: &'a str,
    status: &'static str,
    #[serde(flatten)]
    comparison: &'a Comparison,
    unread: &'a [String],
    skimmed: &'a [String],
    sandbox: Option<&'a SandboxReport>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let subject = Subject::skill(&self.path, &self.study.limits())?;
        let nothing = Declaration::default();
        let declaration = match subject.reading {
            Reading::Missing | Reading::Prose => {
                output::warn(subject.absence());
                &nothing
            }
            _ => subject.declaration()?,
        };
        let study = self.study.study(&subject.skill)?;
        let comparison = permissions::compare(declaration, &study.evidence);
        match self.format {
            Format::Text => print(&subject, &comparison, &study)?,
            Format::Json => output::print_json(&Report {
                skill: &subject.skill.name,
                status: subject.reading.status(),
                comparison: &comparison,
                unread: &study.evidence.unread,
                skimmed: &study.evidence.skimmed,
                sandbox: study.report.sandbox.as_ref(),
            })?,
        }
        if !comparison.undeclared.is_empty() || !study.evidence.unread.is_empty() || study.leaked() {
            return Ok(Exit::No);
        }
        study.ensure_complete().map(|()| Exit::Fine)
    }
}

fn print(subject: &Subject, comparison: &Comparison, study: &Study) -> Result<()> {
    output::print(report::permissions::comparison(&subject.skill.name, comparison, study))?;
    for file in &study.evidence.unread {
        output::warn(format_args!(
            "{file} could not be read in full, or leads to code that could not; `scan` says why"
        ));
    }
    for file in &study.evidence.skimmed {
        output::warn(format_args!("{file} was only skimmed, as its language has no parser here"));
    }
    if !comparison.undeclared.is_empty() {
        output::next(
            "Draft a file that covers it",
            format_args!("permissions infer {}", output::quoted(&subject.path)),
        );
    }
    Ok(())
}
