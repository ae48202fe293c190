//! A bundle's verdicts, a line each.

use serde_json::json;

use super::style::{BAD, CAUTION, GOOD};
use crate::proof::bundle::Verdict;
use crate::proof::policy::tally;
use crate::proof::verdict::Decision;
use crate::skill::text::printable;

/// Safe verdicts beyond this many are count, not listed.
const MAX_SAFE_LISTED: usize = 10;

pub fn verdict_lines(verdicts: &[Verdict]) -> Vec<String> {
    if verdicts.is_empty() {
        return vec!["Verdicts: none. Nothing was scanned.".into()];
    }
    let safe = verdicts.iter().filter(|verdict| verdict.decision == Decision::Safe).count();
    let mut listed: Vec<_> =
        verdicts.iter().filter(|verdict| verdict.decision != Decision::Safe || safe <= MAX_SAFE_LISTED).collect();
    listed.sort_by_key(|verdict| std::cmp::Reverse(verdict.decision));
    let gloss = if safe == verdicts.len() { " (no threats found by the checks below)" } else { "" };
    let width = listed.iter().map(|verdict| verdict.label().chars().count()).max().unwrap_or(0).min(40);
    let line = |verdict: &Verdict| {
        let style = match verdict.decision {
            Decision::Safe => GOOD,
            Decision::Incomplete => CAUTION,
            _ => BAD,
        };
        let coverage = verdict
            .coverage
            .iter()
            .map(|check| word(check).replace("nothing_to_run", "nothing to run"))
            .collect::<Vec<_>>()
            .join(", ");
        let rules =
            if verdict.decision == Decision::Safe { String::new() } else { format!(": {}", verdict.rules.join(", ")) };
        let rest = format!("{:width$}  {coverage}{rules}", verdict.label());
        format!("  {style}{:<11}{style:#} {}", word(verdict.decision), printable(&rest))
    };
    [format!("Verdicts: {}{gloss}", tally(verdicts))].into_iter().chain(listed.into_iter().map(line)).collect()
}

/// The name that a value has in JSON.
fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
