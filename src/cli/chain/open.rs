use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::attest::{self, PrivateReport, Role, TaskOutcome, Verified};
use crate::canonical::text::printable;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{Format, STRONG};
use crate::cli::{Exit, input, output};
use crate::host::{self, State};
use crate::report::{self, Report};

const EXAMPLES: &str = "Examples:
  claw-integrity open bundle.json
  claw-integrity open bundle.json --format json | jq .manifest";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    bundle: PathBuf,
    /// Also show the lesser findings of safe skills
    #[arg(short, long)]
    verbose: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (state, file) = (State::locate()?, self.bundle.display());
        let document = input::read_json(&self.bundle, self.limits.limits().bundle_bytes)?;
        ensure!(attest::is_bundle(&document), "{file} is not a claw-integrity bundle");
        let identity = state.existing_identity()?;
        let opened = attest::verify(&document, host::now())
            .map_err(Into::into)
            .and_then(|bundle| Ok((PrivateReport::open(&bundle, identity.as_ref())?, bundle)));
        let (report, bundle) = match opened {
            Ok::<_, attest::OpenError>(opened) => opened,
            Err(error) => {
                output::refuse(format_args!("{file}: {error}"));
                return Ok(Exit::No);
            }
        };
        // A sealed job's attester is the recipient that the owner chose, so it needs no introduction.
        if !state.trust()?.allows(&bundle.owner(), Role::Owner) {
            output::warn(format_args!("this report is signed by {}, whom you do not trust", bundle.owner()));
        }
        match self.format {
            Format::Json => output::print_json(&report)?,
            Format::Text => self.print(report, &bundle)?,
        }
        Ok(Exit::Fine)
    }

    fn print(&self, report: PrivateReport, bundle: &Verified) -> Result<()> {
        if let (Some(method), Some(attester)) = (bundle.method(), bundle.attester()) {
            output::print(format_args!("Attested by {attester} at {}.\n", bundle.signed_at()))?;
            let subjects = report.skills.into_iter().chain(report.bootstrap).collect();
            output::print(report::text::render(&Report::new(subjects, method.rules_b64u), self.verbose))?;
        }
        let (heading, text) = match &report.task {
            None => return Ok(()),
            Some(TaskOutcome::Completed(run)) => ("The agent's reply", &run.reply),
            Some(TaskOutcome::Declined { reason }) => ("The task was not run", reason),
            Some(TaskOutcome::Failed { reason, .. }) => ("The task failed", reason),
        };
        output::print(format_args!("\n{STRONG}{heading}:{STRONG:#}"))?;
        text.lines().try_for_each(|line| output::print(printable(line)))
    }
}
