use std::path::PathBuf;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use super::study::{Study, StudyArgs};
use super::subject::Subject;
use crate::canonical::text::printable;
use crate::cli::Exit;
use crate::cli::output::{self, BAD, CAUTION, Format, GOOD, STRONG};
use crate::permissions::{self, Comparison, Declaration, Mention, Reading, kind_name};
use crate::scan::SandboxReport;

/// Of the lists that do not decide the answer. JSON has them in full.
const LISTED: usize = 10;
const VALUE_COLUMNS: usize = 60;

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
    let Comparison { undeclared, unused, unresolved, in_examples } = comparison;
    let (style, verdict) = match undeclared.len() {
        0 if study.leaked() => (BAD, "no undeclared access found, but it leaks a secret".into()),
        0 if !study.evidence.unread.is_empty() => (CAUTION, "incomplete".into()),
        0 => (GOOD, "no undeclared access found".into()),
        count => (BAD, output::count(count, "undeclared access")),
    };
    let method = if study.was_run() { "code read, and run in a sandbox" } else { "code read, not run" };
    output::print(format_args!(
        "{STRONG}{}{STRONG:#}: {style}{verdict}{style:#} ({method})",
        printable(&subject.skill.name)
    ))?;
    print_list(BAD, "Undeclared", undeclared, usize::MAX)?;
    print_list(CAUTION, "Unused: declared, but not found", unused, usize::MAX)?;
    print_list(Style::new(), "Unresolved: `*` is only known at run time", unresolved, LISTED)?;
    print_list(Style::new(), "Only in examples, which are not held to the declaration", in_examples, LISTED)?;
    for file in &study.evidence.unread {
        output::warn(format_args!(
            "{file} could not be read in full, or leads to code that could not; `scan` says why"
        ));
    }
    for file in &study.evidence.skimmed {
        output::warn(format_args!("{file} was only skimmed, as its language has no parser here"));
    }
    if !undeclared.is_empty() {
        output::next(
            "Draft a file that covers it",
            format_args!("permissions infer {}", output::quoted(&subject.path)),
        );
    }
    Ok(())
}

pub(super) fn print_list(style: Style, title: &str, mentions: &[Mention], most: usize) -> Result<()> {
    if mentions.is_empty() {
        return Ok(());
    }
    output::print(format_args!("\n{style}{title}{style:#}"))?;
    let shown = &mentions[..mentions.len().min(most)];
    let width = shown.iter().map(|mention| mention.value.chars().count()).max().unwrap_or(0).min(VALUE_COLUMNS);
    for Mention { kind, value, file, line, .. } in shown {
        let place =
            file.as_ref().zip(*line).map_or("seen in the sandbox".into(), |(file, line)| format!("{file}:{line}"));
        output::print(format_args!("  {:<11}  {:<width$}  {}", kind_name(*kind), printable(value), printable(&place)))?;
    }
    match mentions.len() - shown.len() {
        0 => Ok(()),
        more => output::print(format_args!("  and {more} more, which --format json lists")),
    }
}
