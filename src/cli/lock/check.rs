use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::warnings::{print_unchecked, warn_of_edited_installs};
use crate::cli::agent_args::AgentArgs;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{BAD, CAUTION, Format, GOOD};
use crate::cli::{Exit, input, output};
use crate::guard::lock::{self, Cause, Change, LockFile};
use crate::host::State;
use crate::host::agent::Personal;
use crate::host::capture::Keep;
use crate::skill::text::printable;

const EXAMPLES: &str = "Exits 0 if nothing has drifted, 1 if something has, and 2 if there is no lock or the
agent cannot be compared with it.

Examples:
  claw-integrity check
  claw-integrity check --workspace . --manifest manifest.json    in a repository's CI";

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Compare with this manifest instead of the lock
    #[arg(long, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub agent: AgentArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let limits = self.limits.limits();
        let loaded = self.agent.load(Keep::Contents, Personal::ALL, limits)?;
        let (changes, unchecked, since) = match &self.manifest {
            Some(path) => {
                let changes =
                    lock::against_manifest(&input::manifest(path, &limits)?, &loaded.agent, loaded.install.is_none());
                let changes = changes.with_context(|| format!("cannot compare with {}", path.display()))?;
                (changes, loaded.layout.tools.outside_manifest(), path.display().to_string())
            }
            None => {
                let flags = self.agent.repeated();
                let found = LockFile::of(&State::locate()?, loaded.install.as_ref(), &loaded.layout)
                    .compare(loaded.present())?
                    .with_context(|| format!("the agent is not locked; run `claw-integrity lock{flags}`"))?;
                (found.changes, found.unchecked, format!("the lock of {}", found.locked_at.strftime("%F %H:%M UTC")))
            }
        };
        let edited_installs = warn_of_edited_installs(&loaded.agent);
        let drifted = changes.iter().filter(|change| change.is_drift()).count();
        match self.format {
            Format::Json => output::print_json(&json!({
                "version": 1,
                "drifted": drifted > 0,
                "root_b64u": loaded.agent.manifest().root(),
                "changes": changes,
                "unchecked_settings": unchecked,
                "differs_from_clawhub": edited_installs,
            }))?,
            Format::Text => {
                changes.chunk_by(|a, b| a.cause == b.cause).try_for_each(|group| self.print(group))?;
                print_unchecked(&unchecked, self.manifest.is_none().then_some(&self.agent))?;
                let (style, summary) = match drifted {
                    0 if unchecked.is_empty() => (GOOD, "No drift".into()),
                    0 => (CAUTION, "No drift in what could be checked".into()),
                    _ => (BAD, output::count(drifted, "change")),
                };
                output::print(format_args!("{style}{summary}{style:#} since {}.", printable(&since)))?;
            }
        }
        Ok(if drifted == 0 { Exit::Fine } else { Exit::No })
    }

    /// Prints changes that have one cause.
    fn print(&self, group: &[Change]) -> Result<()> {
        let (heading, advice) = group[0].cause.heading_and_advice();
        let style = match group[0].cause {
            Cause::Tampering => BAD,
            Cause::Expected => GOOD,
            _ => CAUTION,
        };
        output::print(format_args!("{style}{heading}.{style:#} {advice}"))?;
        for change in group {
            output::print(format_args!("  {} {}", change.change, printable(&change.component)))?;
            if !matches!(change.cause, Cause::Upgrade | Cause::Expected) {
                for file in &change.files {
                    output::print(format_args!(
                        "    {} {}{}",
                        file.change,
                        printable(file.path.as_str()),
                        file.remark()
                    ))?;
                    file.diff.iter().try_for_each(|diff| output::print_diff("      ", diff))?;
                }
                for setting in &change.settings {
                    output::print(format_args!("    {}", printable(&setting.to_string())))?;
                }
            }
        }
        let mut names: Vec<_> = group.iter().filter(|_| self.manifest.is_none()).filter_map(Change::approval).collect();
        names.dedup();
        for name in names {
            let command = format!("claw-integrity lock --only {}{}", output::quoted(name), self.agent.repeated());
            output::print(format_args!("  To approve: {}", printable(&command)))?;
        }
        output::print("")
    }
}
