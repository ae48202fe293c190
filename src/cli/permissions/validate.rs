use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::subject::Subject;
use crate::canonical::text::printable;
use crate::cli::Exit;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{self, BAD, CAUTION, Format, GOOD};
use crate::permissions::{self, Problem, Reading};

/// Of a line that is quoted under its problem.
const QUOTED_CHARS: usize = 120;

const EXAMPLES: &str = "Exits 0 if the file is valid, and 1 if it has errors or holds no declaration.

Examples:
  claw-integrity permissions validate skills/weather
  claw-integrity permissions validate PERMISSIONS.md --strict --format json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A PERMISSIONS.md, the folder that holds one, or `-`
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let subject = if self.path.is_dir() || self.path.ends_with("SKILL.md") {
            Subject::skill(&self.path, &self.limits.limits())?
        } else {
            Subject::file(&self.path)?
        };
        let reading = &subject.reading;
        match self.format {
            Format::Text => print(&subject)?,
            Format::Json => output::print_json(&json!({
                "file": subject.file.to_string_lossy(),
                "valid": reading.declaration().is_some(),
                "status": reading.status(),
                "problems": reading.problems(),
                "declaration": reading.declaration(),
            }))?,
        }
        let passes = reading.declaration().is_some() && (!self.strict || reading.problems().is_empty());
        Ok(if passes { Exit::Fine } else { Exit::No })
    }
}

fn print(subject: &Subject) -> Result<()> {
    let (files, problems) = (&subject.skill.files, subject.reading.problems());
    let content = permissions::find(files).and_then(|(name, _)| files.content(name.as_str()));
    let text = content.map(|content| permissions::plain_text(content)).unwrap_or_default();
    let lines: Vec<_> = text.lines().collect();
    let file = subject.file.to_string_lossy();
    let file = printable(&file);
    for problem @ Problem { line, message, fix, .. } in problems {
        let (style, label) = if problem.is_error() { (BAD, "error") } else { (CAUTION, "warning") };
        let quoted: String = lines.get(line - 1).unwrap_or(&"").chars().take(QUOTED_CHARS).collect();
        output::print(format_args!("{file}:{line}: {style}{label}:{style:#} {}", printable(message)))?;
        output::print(format_args!("{line:>5} | {}\n  fix: {}\n", printable(&quoted), printable(fix)))?;
    }
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    let warnings = output::count(problems.len() - errors, "warning");
    match &subject.reading {
        Reading::Valid { .. } if problems.is_empty() => output::print(format_args!("{file} is {GOOD}valid{GOOD:#}")),
        Reading::Valid { .. } => output::print(format_args!("{file} is {GOOD}valid{GOOD:#}, with {warnings}")),
        Reading::Invalid(_) => {
            let errors = output::count(errors, "error");
            output::print(format_args!("{file} is {BAD}invalid{BAD:#}: {errors}, {warnings}"))
        }
        Reading::Missing | Reading::Prose => {
            output::print(printable(&subject.absence()))?;
            let folder = subject.file.parent().filter(|folder| !folder.as_os_str().is_empty());
            output::next("Draft one", format_args!("permissions infer {}", folder.map_or(".".into(), output::quoted)));
            Ok(())
        }
    }
}
