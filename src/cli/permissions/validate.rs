use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::Exit;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{self, Format};
use crate::inspect::{Subject, report};
use crate::permissions::Reading;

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
            Format::Text => output::print(report::permissions::problems(&subject))?,
            Format::Json => output::print_json(&json!({
                "file": subject.file.to_string_lossy(),
                "valid": reading.declaration().is_some(),
                "status": reading.status(),
                "problems": reading.problems(),
                "declaration": reading.declaration(),
            }))?,
        }
        if self.format == Format::Text && matches!(reading, Reading::Missing | Reading::Prose) {
            let folder = subject.file.parent().filter(|folder| !folder.as_os_str().is_empty());
            output::next("Draft one", format_args!("permissions infer {}", folder.map_or(".".into(), output::quoted)));
        }
        let passes = reading.declaration().is_some() && (!self.strict || reading.problems().is_empty());
        Ok(if passes { Exit::Fine } else { Exit::No })
    }
}
