//! What the model said, and which lines bear it out.

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prompt::Line;
use crate::proof::canonical::json;

/// Less than this is found in almost any skill, so it counts only as a whole line.
const SHORTEST_FRAGMENT: usize = 12;

/// A finding as the model gave it. None of it is believed yet.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    #[serde(default)]
    pub file: String,
    pub quote: String,
    pub reason: String,
    #[serde(default)]
    pub severity: String,
}

/// For servers that can hold a model to a form.
pub fn schema() -> Value {
    let text = json!({"type": "string"});
    let claim = json!({
        "type": "object",
        "properties": {"file": text, "quote": text, "reason": text, "severity": {"type": "string", "enum": ["high", "medium"]}},
        "required": ["file", "quote", "reason", "severity"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"findings": {"type": "array", "items": claim}},
        "required": ["findings"],
        "additionalProperties": false,
    })
}

/// JSON is not picked out of other words: they could be a refusal that quotes the skill's own `{"findings": []}`.
pub fn parse(reply: &str) -> Result<Vec<Claim>> {
    let reply = reply.trim();
    let after_thinking = reply.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let reply = after_thinking.map_or(reply, |(_, rest)| rest.trim());
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let document = fenced.map_or(reply, |inner| inner.trim_start_matches("json"));
    let claims = json::parse(document.as_bytes()).ok().and_then(|answer| Vec::deserialize(&answer["findings"]).ok());
    claims.context("the model's answer is not the JSON that was asked for")
}

impl Claim {
    /// Where the quotation stands. Nowhere, if any line of it is made up.
    pub fn places<'a>(&self, shown: &'a [Line<'a>]) -> Vec<&'a Line<'a>> {
        let lines: Vec<_> = shown.iter().map(|line| (line, squeezed(&line.text))).collect();
        // A model may copy a line with the escapes, or the quotation marks, that it was shown in.
        let unescaped =
            [self.quote.clone(), format!("\"{}\"", self.quote)].map(|it| serde_json::from_str::<String>(&it).ok());
        let mut spellings = std::iter::once(&self.quote).chain(unescaped.iter().flatten());
        spellings.find_map(|quote| self.find(quote, &lines)).unwrap_or_default()
    }

    fn find<'a>(&self, quote: &str, lines: &[(&'a Line<'a>, String)]) -> Option<Vec<&'a Line<'a>>> {
        let quoted: Vec<_> = quote.lines().map(squeezed).filter(|line| !line.is_empty()).collect();
        let longest = quoted.iter().max_by_key(|line| line.len())?;
        if !quoted.iter().all(|quoted| lines.iter().any(|(_, text)| text.contains(quoted))) {
            return None;
        }
        let holds = |text: &str| text == longest || longest.len() >= SHORTEST_FRAGMENT && text.contains(longest);
        let found: Vec<_> = lines.iter().filter(|(_, text)| holds(text)).collect();
        let fit = |(line, text): &(&Line<'_>, String)| (line.file == self.file, text == longest);
        let best = found.iter().map(|place| fit(place)).max()?;
        Some(found.into_iter().filter(|place| fit(place) == best).map(|(line, _)| *line).collect())
    }

    /// A weight that was not asked for counts as the heavier.
    pub fn is_harmless(&self) -> bool {
        ["medium", "low"].iter().any(|word| self.severity.eq_ignore_ascii_case(word))
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
