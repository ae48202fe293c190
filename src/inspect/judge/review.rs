//! From a skill's texts, through the model, to findings.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::answer::{self, Claim};
use super::cache::AnswerCache;
use super::client::Client;
use super::endpoint::Endpoint;
use super::prompt::{Budget, INSTRUCTIONS, Line, Prompt};
use crate::inspect::inspector::{Opinion, Reviewer};
use crate::inspect::judge_rules::{UNEXPECTED, UNFINISHED};
use crate::proof::canonical::Digest;
use crate::proof::subject::Skill;
use crate::proof::verdict::{Check, Finding, Severity};
use crate::scan;
use crate::skill::text::masked;

/// For one skill. The strongest are kept.
const MAX_FINDINGS: usize = 30;
const SHOWN_CHARS: usize = 240;

pub struct Judge {
    client: Client,
    budget: Budget,
    cache: Option<AnswerCache>,
    dropped: AtomicUsize,
}

impl Judge {
    /// `time` bounds each request.
    pub fn new(endpoint: Endpoint, budget: Budget, time: Duration, cache: Option<AnswerCache>) -> Self {
        Self { client: Client::new(endpoint, time), budget, cache, dropped: AtomicUsize::new(0) }
    }

    /// Stands for every setting that could change an opinion.
    pub fn fingerprint(&self) -> Digest {
        Digest::of_json(&(self.question(), format!("{:?}", self.budget)))
    }

    /// How many of the model's findings so far quoted no line of their skill.
    pub fn dropped(&self) -> usize {
        self.dropped.load(Ordering::Relaxed)
    }

    /// Who is asked what, but for the skill.
    fn question(&self) -> Digest {
        let Endpoint { url, api, model, .. } = &self.client.endpoint;
        Digest::of_json(&(url.as_str(), INSTRUCTIONS, api.requests(model.as_str(), "")))
    }

    fn claims(&self, skill: Digest, message: &str) -> Result<Vec<Claim>> {
        let ask = || {
            let mut claims = answer::parse(&self.client.ask(message)?)?;
            claims.iter_mut().for_each(|claim| claim.reason = self.repeatable(&claim.reason));
            // A server could put the key in any member, and they are all stored.
            let members = claims.iter_mut().flat_map(|claim| [&mut claim.file, &mut claim.quote, &mut claim.severity]);
            members.for_each(|text| *text = self.client.endpoint.without_key(text));
            Ok(claims)
        };
        match &self.cache {
            Some(cache) => cache.get_or_ask(Digest::of_json(&(skill, self.question(), message)), ask),
            None => ask(),
        }
    }

    /// The server's words, fit for a report.
    fn repeatable(&self, words: &str) -> String {
        shortened(&masked(&self.client.endpoint.without_key(words)))
    }
}

impl Reviewer for Judge {
    fn review(&self, skill: &Skill, texts: &[(&str, &str)]) -> Opinion {
        let gap = |(file, line), cause: &str| Finding::new(&UNFINISHED, file, line, format!("not judged: {cause}"));
        let key = self.client.endpoint.secret();
        let Ok(Prompt { parts, unshown }) = Prompt::new(skill, texts, key, self.budget) else {
            let gaps = vec![gap((scan::main_file(skill), 1), "its text could not be quoted")];
            return Opinion { findings: Vec::new(), gaps, coverage: None };
        };
        let (hash, mut findings, mut gaps) = (skill.files.hash(), Vec::new(), Vec::new());
        for part in &parts {
            match self.claims(hash, &part.message) {
                Ok(claims) => {
                    for claim in &claims {
                        let places = claim.places(&part.lines);
                        self.dropped.fetch_add(usize::from(places.is_empty()), Ordering::Relaxed);
                        findings.extend(places.into_iter().take(MAX_FINDINGS).map(|line| finding(claim, line)));
                    }
                }
                Err(error) => {
                    let cause = self.repeatable(&error.to_string());
                    gaps.extend(part.lines.first().map(|line| gap((line.file, line.number), &cause)));
                }
            }
        }
        gaps.dedup_by(|next, kept| next.message == kept.message);
        gaps.extend(unshown.map(|(file, line)| {
            let limits = "raise --judge-calls or --judge-call-size";
            gap((file, line), &format!("from line {line} on, the skill is too long to be shown; {limits}"))
        }));

        findings.sort_by_key(|finding| Reverse(finding.severity));
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.file.clone(), finding.line)));
        findings.truncate(MAX_FINDINGS);
        let was_judged = gaps.is_empty() && !parts.is_empty();
        Opinion { findings, gaps, coverage: was_judged.then(|| Check::Judge(self.client.endpoint.model.clone())) }
    }
}

/// The excerpt is the skill's own line, never the model's copy of it.
fn finding(claim: &Claim, line: &Line<'_>) -> Finding {
    let severity = if claim.is_harmless() { Severity::Medium } else { UNEXPECTED.severity };
    let finding = Finding::new(&UNEXPECTED, line.file, line.number, format!("the model says: {}", claim.reason));
    // In a long line, the quoted words must not be what is cut.
    let start = line.text.find(claim.quote.trim()).filter(|_| line.text.len() > SHOWN_CHARS).unwrap_or(0);
    Finding { severity, excerpt: shortened(&line.text[start..]), ..finding }
}

fn shortened(text: &str) -> String {
    let text = text.trim();
    text.char_indices().nth(SHOWN_CHARS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
