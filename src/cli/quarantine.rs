//! `quarantine list`, `quarantine restore`, and the moving that `scan --quarantine` asks for.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::output::{self, Format, STRONG};
use super::{Exit, input};
use crate::host::quarantine::flagged::{Flagged, Scope};
use crate::host::quarantine::{Entry, Quarantine};
use crate::host::{State, openclaw};
use crate::proof::bundle::Method;
use crate::proof::snapshot::Limits;
use crate::proof::verdict::{Decision, SkillReport};
use crate::skill::text::printable;

const EXAMPLES: &str = "Examples:
  claw-integrity scan --sandbox --quarantine
  claw-integrity quarantine list --format json
  claw-integrity quarantine restore weather-sync";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the skills that `scan --quarantine` moved away, or put one back
    #[command(after_help = EXAMPLES)]
    Quarantine {
        #[command(subcommand)]
        action: Action,
        /// The OpenClaw profile, as in `openclaw --profile NAME`
        #[arg(long, global = true, value_name = "NAME")]
        profile: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show what is in quarantine, where it came from and why
    #[command(after_help = EXAMPLES)]
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Put a skill back where it was; nothing is ever overwritten
    #[command(after_help = EXAMPLES)]
    Restore {
        /// As `quarantine list` shows it
        name: String,
    },
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        let Self::Quarantine { action, profile } = self;
        let mut quarantine = Quarantine::open(&openclaw::state_folder(profile.as_deref())?)?;
        let is_sound = report_problems(&mut quarantine);
        match action {
            // "Nothing is in quarantine" would not be true.
            Action::List { format: Format::Text } if !is_sound && quarantine.entries().is_empty() => Ok(Exit::Failed),
            Action::List { format } => {
                list(quarantine.entries(), format)?;
                Ok(if is_sound { Exit::Fine } else { Exit::Failed })
            }
            Action::Restore { name } => {
                let record = quarantine.restore(&name)?;
                let origin = record.origin.to_string_lossy();
                output::print(format_args!("Restored {} to {}", printable(&record.name), printable(&origin)))?;
                output::warn(format_args!("it was judged {}, and the agent can use it again", word(record.decision)));
                Ok(Exit::Fine)
            }
        }
    }
}

/// Moves each skill in `scope`, given as its path and report, and marks it as quarantined.
/// Returns false if one could not be moved, having said why.
pub fn move_skills<'a>(
    skills: impl IntoIterator<Item = (&'a Path, &'a mut SkillReport)>,
    scope: Scope,
    method: Method,
    profile: Option<&str>,
    limits: &Limits,
) -> Result<bool> {
    let flagged = Flagged::among(skills, scope);
    if let spared @ 1.. = flagged.spared {
        output::note(format_args!(
            "Suspicious skills stay in place ({spared}); --quarantine=suspicious moves them too."
        ));
    }
    if flagged.is_empty() {
        return Ok(true);
    }
    let signer = input::identity(&State::locate()?)?;
    let mut quarantine = Quarantine::create(&openclaw::state_folder(profile)?)?;
    let flag = openclaw::profile_flag(profile);
    let all_moved = flagged.move_to(&mut quarantine, &signer, &method, limits, |path, moved| match moved {
        Ok(entry) => {
            output::note(format_args!("Moved {} to {}", path.display(), entry.files().unwrap_or_default().display()));
            output::next("To undo", format_args!("quarantine restore {}{flag}", entry.id()));
        }
        Err(error) => output::error(&error.context(format!("cannot quarantine {}", path.display()))),
    });
    report_problems(&mut quarantine);
    Ok(all_moved)
}

/// Returns true if there are none.
fn report_problems(quarantine: &mut Quarantine) -> bool {
    let problems = std::mem::take(&mut quarantine.problems);
    problems.iter().for_each(|problem| output::warn(format_args!("{problem:#}")));
    problems.is_empty()
}

fn list(entries: &[Entry], format: Format) -> Result<()> {
    if format == Format::Json {
        return output::print_json(&json!({"skills": entries.iter().map(Entry::listing).collect::<Vec<_>>()}));
    }
    let Some(newest) = entries.last() else {
        return output::print("Nothing is in quarantine.");
    };
    let shown = |path: &Path| printable(&path.to_string_lossy()).to_string();
    for entry in entries {
        let record = &entry.record;
        output::print(format_args!(
            "{STRONG}{}{STRONG:#}  {}, moved {}\n  from     {}\n  files    {}\n  verdict  {}",
            printable(&entry.id()),
            word(record.decision),
            record.quarantined_at.strftime("%F %H:%M UTC"),
            shown(&record.origin),
            entry.files().map_or("missing".to_owned(), |path| shown(&path)),
            shown(&entry.verdict()),
        ))?;
    }
    output::next("To put one back", format_args!("quarantine restore {}", output::quoted(&*newest.id())));
    Ok(())
}

fn word(decision: Decision) -> &'static str {
    if decision == Decision::Malicious { "malicious" } else { "suspicious" }
}
