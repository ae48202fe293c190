//! One scan shared among machines, and its reports joined again.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::proof::canonical::Digest;

/// Enough to show which to run again.
const MISSING_NAMED: usize = 20;

/// Shard `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    index: u32,
    count: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Shard {
    #[serde(flatten)]
    pub part: Part,
    /// Stands for every shard's skills, and for the options that change a verdict.
    pub run_b64u: Digest,
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{0} is not the report of a shard; write those with --shard K/N --format json")]
    NotAShard(String),
    #[error("{0} and {1} are not shards of one scan: their {2} differ")]
    Mixed(String, String, &'static str),
    #[error("{0} repeats shard {1}")]
    Repeated(String, Part),
    #[error("missing shard {0} of {1}")]
    Missing(String, u32),
}

impl Part {
    /// By content, so a skill keeps its shard when others come and go.
    pub fn holds(self, skill: &Digest) -> bool {
        let leading = skill.as_bytes().first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes));
        leading % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let part = text.split_once('/').and_then(parse).filter(|part| (1..=part.count).contains(&part.index));
        part.ok_or("expected K/N with K from 1 to N, such as 2/3")
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Report {
    /// Joins the reports of all shards of one scan. Each comes with the name of its file.
    pub fn merge(first: (String, Self), rest: Vec<(String, Self)>) -> Result<Self, MergeError> {
        let (first_name, mut merged) = first;
        let own = merged.shard.take().ok_or_else(|| MergeError::NotAShard(first_name.clone()))?;
        let mut seen = BTreeSet::from([own.part.index]);
        for (name, report) in rest {
            let shard = report.shard.ok_or_else(|| MergeError::NotAShard(name.clone()))?;
            let differences = [
                (shard.part.count != own.part.count, "numbers of shards"),
                (report.rules_b64u != merged.rules_b64u, "rules or threat lists"),
                (shard.run_b64u != own.run_b64u, "skills or options"),
            ];
            if let Some((_, what)) = differences.into_iter().find(|&(differs, _)| differs) {
                return Err(MergeError::Mixed(first_name, name, what));
            }
            if !seen.insert(shard.part.index) {
                return Err(MergeError::Repeated(name, shard.part));
            }
            merged.skills.extend(report.skills);
            merged.loose.extend(report.loose);
            merged.skipped.extend(report.skipped);
        }
        let missing = (1..=own.part.count).filter(|index| !seen.contains(index)).take(MISSING_NAMED);
        let missing: Vec<String> = missing.map(|index| index.to_string()).collect();
        if !missing.is_empty() {
            return Err(MergeError::Missing(missing.join(", "), own.part.count));
        }
        merged.sort();
        Ok(merged)
    }
}
