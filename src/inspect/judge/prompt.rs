//! What the model is shown: a skill's lines, masked, quoted and cut into parts.

use std::collections::BTreeSet;
use std::io;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::proof::subject::Skill;
use crate::scan;
use crate::skill::front_matter::FrontMatter;
use crate::skill::text::{EscapedJson, Holding, Mask, secrets_in};

pub const INSTRUCTIONS: &str = include_str!("instructions.txt");
const NAME_BYTES: usize = 512;
/// Each costs a pass over the text. The others are still masked where their name or shape shows them.
const SECRETS_FOLLOWED: usize = 256;

/// How much of one skill is shown.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Of quoted text in one call. At least 4 KiB, so that a line fits beside the names and the description.
    pub call_bytes: usize,
    pub calls: usize,
}

pub struct Prompt<'a> {
    pub parts: Vec<Part<'a>>,
    /// The file and line at which the budget ran out.
    pub unshown: Option<(&'a str, usize)>,
}

/// What one call shows.
pub struct Part<'a> {
    pub message: String,
    /// At least one.
    pub lines: Vec<Line<'a>>,
}

/// A masked line, or a piece of a long one.
pub struct Line<'a> {
    pub file: &'a str,
    pub number: usize,
    pub text: String,
}

impl<'a> Prompt<'a> {
    /// `texts` are paths with their text. `key` is masked like the skill's own secrets.
    pub fn new(skill: &Skill, texts: &[(&'a str, &str)], key: Option<&str>, budget: Budget) -> io::Result<Self> {
        let (main, mut texts) = (scan::main_file(skill), texts.to_vec());
        texts.sort_by_key(|&(path, _)| path != main);
        let mut known = working_secrets(&texts);
        known.extend(key.map(str::to_owned));
        let mask = |holding| Mask::new(holding).knowing(known.iter().cloned());
        let label = |text: &str, bytes| fitting(&mask(Holding::Anything).apply(text), bytes).map(str::to_owned);
        let description = texts.first().and_then(|(_, text)| FrontMatter::parse(text).description).unwrap_or_default();
        let piece_bytes = budget.call_bytes / 4;
        let (name, description) = (label(&skill.name, NAME_BYTES)?, label(&description, piece_bytes)?);

        let mut parts: Vec<Part<'a>> = Vec::new();
        for (file, text) in texts {
            let heading = record(&json!({"file": label(file, NAME_BYTES)?}))?;
            let mut pending_heading = heading.as_str();
            for (line, number) in mask(Holding::of_file(file)).apply(text).lines().zip(1..) {
                let mut rest = line.trim_end();
                while !rest.is_empty() {
                    let piece = fitting(rest, piece_bytes)?;
                    rest = &rest[piece.len()..];
                    let quoted = record(&json!(piece))?;
                    let needed = pending_heading.len() + quoted.len();
                    if parts.last().is_none_or(|part| part.message.len() + needed > budget.call_bytes) {
                        if parts.len() == budget.calls {
                            return Ok(Self { parts, unshown: Some((file, number)) });
                        }
                        let about = json!({"name": name, "description": description, "part": parts.len() + 1});
                        parts.push(Part { message: record(&about)?, lines: Vec::new() });
                        pending_heading = &heading;
                    }
                    if let Some(part) = parts.last_mut() {
                        part.message.extend([std::mem::take(&mut pending_heading), &quoted]);
                        part.lines.push(Line { file, number, text: piece.to_owned() });
                    }
                }
            }
        }
        Ok(Self { parts, unshown: None })
    }
}

/// A secret that is labelled in one place may stand bare in another. Only single words that look like credentials
/// are followed, or a skill could hide a sentence everywhere by calling it a password once.
fn working_secrets(texts: &[(&str, &str)]) -> BTreeSet<String> {
    let values = texts.iter().flat_map(|&(path, text)| {
        let secrets = secrets_in(text, Holding::of_file(path)).into_iter().filter(|secret| secret.looks_real);
        secrets.map(move |secret| &text[secret.bytes])
    });
    values.filter(|value| !value.contains(char::is_whitespace)).take(SECRETS_FOLLOWED).map(str::to_owned).collect()
}

/// A start of `text` that takes at most `bytes` when quoted, and at least one character.
fn fitting(text: &str, bytes: usize) -> io::Result<&str> {
    let mut start = &text[..text.floor_char_boundary(bytes)];
    while start.len() > 2 * char::MAX_LEN_UTF8 && record(&json!(start))?.len() > bytes {
        start = &start[..start.floor_char_boundary(start.len() * 3 / 4)];
    }
    Ok(start)
}

/// One line of JSON. Servers turn marks such as `<|im_end|>` and `[INST]` into the end of a turn even inside a string,
/// so those are escaped too.
fn record(value: &Value) -> io::Result<String> {
    static BRACKETED_MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[(/?[a-z]?[A-Z_]{3,}\])").expect("the pattern is valid"));
    let mut json = EscapedJson(Vec::new());
    serde_json::to_writer(&mut json, value)?;
    let json = String::from_utf8_lossy(&json.0).replace('<', r"\u003c");
    Ok(BRACKETED_MARK.replace_all(&json, r"\u005b$1").into_owned() + "\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::proof::snapshot::Snapshot;
    use crate::proof::subject::Kind;

    proptest! {
        #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_is_shown_whole_within_its_quotes_and_the_budget(
            text in r#"(["\\\n\r\x00\u{2028}\u{e0041}é }]|<\|im_end\|>|\[/INST\]|x{900}|\u{e0041}{200}){0,40}"#
        ) {
            let skill = Skill { name: text.clone(), path: String::new(), files: Snapshot::from_iter([]), kind: Kind::Skill };
            let prompt = Prompt::new(&skill, &[(&text, &text)], None, Budget { call_bytes: 4096, calls: 100 }).unwrap();
            let mut shown = String::new();
            for Part { message, .. } in &prompt.parts {
                prop_assert!(message.len() <= 4096 && message.replace('é', "").is_ascii());
                prop_assert!(!message.contains('<') && !message.contains("[/INST]"));
                for line in message.lines().skip(2) {
                    shown += &serde_json::from_str::<String>(line).unwrap();
                }
            }
            prop_assert_eq!(shown, text.lines().map(str::trim_end).collect::<String>());
        }
    }
}
