use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::Exit;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{self, Format};
use crate::inspect::{Inspector, Subject, audits, report};
use crate::permissions::change::Change;
use crate::permissions::{self, Reading};
use crate::scan::Scanner;

const EXAMPLES: &str = "Exits 1 if the file is invalid or, with --against, if the update asks for or does more than
the old version did, or drops its declaration.

Examples:
  claw-integrity permissions show skills/weather
  claw-integrity permissions show downloads/weather --against skills/weather";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A skill's folder, or a PERMISSIONS.md
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Show what changed since this earlier version
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// Also weigh an audit that is kept outside the skill
    #[arg(long, value_name = "FILE")]
    audit: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let load = |path| Subject::skill_or_file(path, &self.limits.limits());
        let subject = load(&self.path)?;
        let old = self.against.as_deref().map(load).transpose()?;
        if let Some(old @ Subject { reading: Reading::Invalid(_), .. }) = &old {
            output::warn(format_args!("{} is invalid, so it counts as granting nothing", old.file.display()));
        }
        let inspector = Inspector::new(Scanner::new(self.limits.limits()));
        let evidence = |subject: &Subject| inspector.study(&subject.skill).evidence;
        let change =
            old.map(|old| Change::between((&old.skill, &evidence(&old)), (&subject.skill, &evidence(&subject))));
        let items = permissions::summary(&subject.skill);
        let audits = audits::judge_all(&subject.skill.files, &self.audit)?;
        match self.format {
            Format::Text => {
                output::print(report::permissions::summary(&subject, &items, change.as_ref(), &audits))?;
                output::next("To compare this with its code", self.next_command(&subject));
            }
            Format::Json => output::print_json(&json!({
                "skill": subject.skill.name,
                "status": subject.reading.status(),
                "permissions": items,
                "audits": audits,
                "claims": subject.reading.declaration().map(|declaration| &declaration.claims),
                "change": change,
            }))?,
        }
        let asks_for_more = change.is_some_and(|change| change.wants_more());
        Ok(if asks_for_more || matches!(subject.reading, Reading::Invalid(_)) { Exit::No } else { Exit::Fine })
    }

    fn next_command(&self, subject: &Subject) -> String {
        let verb = if subject.reading.declaration().is_some() { "check" } else { "infer" };
        format!(
            "permissions {verb} {}",
            if subject.path.is_dir() { output::quoted(&subject.path) } else { "SKILL".into() }
        )
    }
}
