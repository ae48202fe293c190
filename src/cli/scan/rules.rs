//! `rules`: what the scanner looks for.

use anyhow::Result;
use serde_json::json;

use crate::cli::Exit;
use crate::cli::output::{self, Format};
use crate::inspect::report::rules::{all, document, explanation, find, table};
use crate::scan::Rule;

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain, as a report names it
    id: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let mut rules: Vec<&Rule> = all().collect();
        rules.sort_by_key(|rule| (std::cmp::Reverse(rule.severity), rule.id));
        let chosen = self.id.map(|id| find(&rules, &id)).transpose()?;
        match (self.format, chosen) {
            (Format::Text, None) => output::print(table(&rules))?,
            (Format::Text, Some(rule)) => output::print(explanation(rule))?,
            (Format::Json, _) => {
                let rules = chosen.map_or(rules, |rule| vec![rule]);
                output::print_masked_json(&json!({ "rules": rules.into_iter().map(document).collect::<Vec<_>>() }))?;
            }
        }
        Ok(Exit::Fine)
    }
}
