use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::limit_args::LimitArgs;
use crate::cli::output::Format;
use crate::cli::{Exit, input, output};
use crate::proof::manifest::diff;
use crate::skill::text::printable;

const EXAMPLES: &str = "Exits 1 if the roots differ.

Examples:
  claw-integrity diff yesterday.json today.json
  claw-integrity manifest | claw-integrity diff yesterday.json -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The earlier manifest
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The later manifest
    #[arg(value_name = "B")]
    after: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let limits = self.limits.limits();
        let (before, after) = (input::manifest(&self.before, &limits)?, input::manifest(&self.after, &limits)?);
        let differences = diff::between(&before, &after);
        let same = before.root() == after.root();
        match self.format {
            Format::Json => output::print_json(&json!({
                "same": same,
                "roots_b64u": [before.root(), after.root()],
                "differences": differences,
            }))?,
            Format::Text if same => output::print(format_args!(
                "The same agent, as far as a manifest shows (it leaves out settings that could be secrets): root {}",
                before.root()
            ))?,
            Format::Text if differences.is_empty() => {
                output::print(
                    "The components are the same, but the roots differ because they are salted differently.",
                )?;
            }
            Format::Text => {
                differences.iter().try_for_each(|difference| output::print(printable(&difference.to_string())))?
            }
        }
        Ok(if same { Exit::Fine } else { Exit::No })
    }
}
