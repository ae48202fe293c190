//! Which baseline a scan uses, and adding to it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use crate::cli::output;
use crate::host::State;
use crate::host::files::{self, Visibility};
use crate::host::targets::Target;
use crate::inspect::{self, BASELINE_FILE};
use crate::report::{Report, counted};
use crate::scan::Baseline;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Accepted findings")]
pub struct Args {
    /// The findings to accept [default: baseline.json in the state folder]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Add this scan's findings to the baseline. Each stays accepted until its files change
    #[arg(long)]
    pub accept: bool,
    /// Count every finding
    #[arg(long, conflicts_with_all = ["baseline", "accept"])]
    no_baseline: bool,
}

impl Args {
    pub fn load(&self, state: &State, targets: &[Target]) -> Result<Baseline> {
        match &self.baseline {
            _ if self.no_baseline => Ok(Baseline::default()),
            None => inspect::user_baseline(state),
            Some(path) => {
                refuse_inside_skill(path, targets)?;
                let found = inspect::read_baseline(path)?.or_else(|| self.accept.then(Baseline::default));
                found.with_context(|| format!("there is no baseline at {}; --accept makes one", path.display()))
            }
        }
    }

    /// Adds the report's findings to the baseline, and decides its skills again.
    pub fn accept(&self, state: &State, report: &mut Report) -> Result<()> {
        let path = self.baseline.clone().map_or_else(|| state.writable_path(BASELINE_FILE), Ok)?;
        let _turn = state.exclusive("baseline")?;
        let mut baseline = inspect::read_baseline(&path)?.unwrap_or_default();
        let added = report.skills.iter().map(|skill| baseline.accept(skill)).sum();
        files::write_json(
            &path.canonicalize().unwrap_or_else(|_| path.clone()),
            &baseline.document(),
            Visibility::Shared,
        )?;
        output::note(format_args!("Accepted {} in {}", counted(added, "finding"), path.display()));
        report.skills.iter_mut().for_each(|skill| baseline.apply(skill));
        report.sort();
        Ok(())
    }
}

/// A skill's author could have written any file in it.
fn refuse_inside_skill(baseline: &Path, targets: &[Target]) -> Result<()> {
    let absolute = std::path::absolute(baseline)?;
    let places: Vec<PathBuf> =
        [absolute.parent(), Some(baseline)].iter().flatten().flat_map(|place| place.canonicalize()).collect();
    let holds = |target: &&Target| {
        target.path.canonicalize().is_ok_and(|real| places.iter().any(|place| place.starts_with(&real)))
    };
    match targets.iter().filter(|target| !target.is_loose()).find(holds) {
        Some(skill) => bail!(
            "the baseline {} is inside {}, and a skill cannot accept findings about itself; keep it outside",
            baseline.display(),
            skill.path.display()
        ),
        None => Ok(()),
    }
}
