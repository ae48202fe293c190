//! `quarantine list`, `quarantine restore`, and the moving that `scan --quarantine` asks for.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::output::{self, Format, STRONG};
use super::{Exit, input};
use crate::attest::{self, Method};
use crate::canonical::text::printable;
use crate::host::capture::{self, Keep};
use crate::host::quarantine::{Entry, Quarantine};
use crate::host::{self, State, openclaw};
use crate::scan::{Decision, SkillReport};
use crate::skill::Kind;
use crate::snapshot::Limits;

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

/// Which verdicts move a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// Skills that the sandbox saw leak a credential
    Malicious,
    /// Suspicious skills too
    Suspicious,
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
    let (mut chosen, mut spared) = (Vec::new(), 0);
    for (path, report) in skills {
        match (report.decision, scope) {
            (Decision::Malicious, _) | (Decision::Suspicious, Scope::Suspicious) => {
                // Moving a link would leave the skill itself where other links still reach it.
                chosen.push((path.canonicalize().unwrap_or_else(|_| path.to_owned()), report));
            }
            (Decision::Suspicious, Scope::Malicious) => spared += 1,
            _ => {}
        }
    }
    if spared > 0 {
        output::note(format_args!(
            "Suspicious skills stay in place ({spared}); --quarantine=suspicious moves them too."
        ));
    }
    if chosen.is_empty() {
        return Ok(true);
    }
    // A folder goes before any skill inside it, which then goes with it.
    chosen.sort_by(|(a, _), (b, _)| a.cmp(b));

    let signer = input::identity(&State::locate()?)?;
    let mut quarantine = Quarantine::create(&openclaw::state_folder(profile)?)?;
    let profile_flag = profile.map(|name| format!(" --profile {}", output::quoted(name))).unwrap_or_default();
    let (mut moved, mut all_moved) = (Vec::<PathBuf>::new(), true);
    for (path, report) in chosen {
        let mut admit = || -> Result<()> {
            ensure_unchanged(&path, report, limits)?;
            let now = host::now();
            let verdict =
                attest::sign_verdicts(&signer, Kind::Skill, std::slice::from_ref(report), method.clone(), now)?;
            let entry = quarantine.admit(&path, report, &verdict, now)?;
            output::note(format_args!("Moved {} to {}", path.display(), entry.files().unwrap_or_default().display()));
            output::next("To undo", format_args!("quarantine restore {}{profile_flag}", entry.id()));
            Ok(())
        };
        let has_gone = moved.iter().any(|folder| path.starts_with(folder));
        match if has_gone { Ok(()) } else { admit() } {
            Ok(()) => {
                report.decision = Decision::Quarantined;
                moved.push(path);
            }
            Err(error) => {
                output::error(&error.context(format!("cannot quarantine {}", path.display())));
                all_moved = false;
            }
        }
    }
    report_problems(&mut quarantine);
    Ok(all_moved)
}

/// The verdict that is stored must be about the files that are stored.
fn ensure_unchanged(path: &Path, report: &SkillReport, limits: &Limits) -> Result<()> {
    if path.is_dir() {
        let hash = capture::folder(path, Keep::Hashes, limits)?.hash();
        ensure!(hash == report.hash_b64u, "it has changed since it was scanned; scan it again");
    }
    Ok(())
}

/// Returns true if there are none.
fn report_problems(quarantine: &mut Quarantine) -> bool {
    let problems = std::mem::take(&mut quarantine.problems);
    problems.iter().for_each(|problem| output::warn(format_args!("{problem:#}")));
    problems.is_empty()
}

fn list(entries: &[Entry], format: Format) -> Result<()> {
    if format == Format::Json {
        return output::print_json(&json!({"skills": entries.iter().map(as_json).collect::<Vec<_>>()}));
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

fn as_json(entry: &Entry) -> Value {
    let record = &entry.record;
    json!({
        "id": entry.id(),
        "name": record.name,
        "decision": record.decision,
        "hash_b64u": record.hash_b64u,
        "quarantined_at": record.quarantined_at,
        "origin": record.origin,
        "files": entry.files().as_deref().map(Path::to_string_lossy),
        "verdict": entry.verdict().to_string_lossy(),
    })
}

fn word(decision: Decision) -> &'static str {
    if decision == Decision::Malicious { "malicious" } else { "suspicious" }
}
