//! The front matter of a `SKILL.md`.
//!
//! The fields are read leniently, because a scan must also see what a broken header declares.
//! [`FrontMatter::skipped`] says separately whether OpenClaw's stricter loader would take the file.

mod block;
pub mod json5;
mod metadata;
mod skip;
mod yaml;

use serde_json::{Map, Value};

use self::block::{Block, Entry};
pub use self::metadata::Metadata;
pub use self::skip::Skip;

/// Fields of free text, which OpenClaw quotes and reads again when they break the YAML.
const FREE_TEXT_KEYS: [&str; 3] = ["description", "read_when", "summary"];

/// What a skill says about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrontMatter {
    /// Not validated by OpenClaw: never build a path from it.
    pub name: Option<String>,
    pub description: Option<String>,
    /// The entries of `allowed-tools`, such as `Read` or `Bash(git status:*)`.
    pub allowed_tools: Vec<String>,
    pub metadata: Metadata,
    /// Why OpenClaw would not load the skill.
    pub skipped: Option<Skip>,
    /// The byte at which the Markdown starts.
    pub body_offset: usize,
    fields: Map<String, Value>,
    lines: Vec<(String, usize)>,
}

impl FrontMatter {
    /// Reads the front matter at the top of `text`, the whole file.
    pub fn parse(text: &str) -> Self {
        let block = match Block::find(text) {
            Ok(block) => block,
            Err(skip) => return Self { skipped: Some(skip), ..Self::default() },
        };
        let entries = block.entries();
        let (mut fields, fault) = match parse_as_openclaw(&block, &entries) {
            Ok(fields) => (fields, None),
            Err(skip) => (salvage(&entries), Some(skip)),
        };
        // OpenClaw takes a field that YAML leaves empty, as in `description: #1`, from its line.
        for entry in entries.iter().rev().filter(|entry| !entry.text().is_empty()) {
            let field = fields.entry(entry.key).or_insert(Value::Null);
            if field.is_null() {
                *field = entry.text().into();
            }
        }

        let entry = |key| entries.iter().rfind(|entry| entry.key == key);
        let text_of = |key| text_field(fields.get(key)?, entry(key));
        let description = text_of("description");
        let skipped = if block.on_first_line {
            fault.or_else(|| description.is_none().then_some(Skip::NoDescription))
        } else {
            Some(Skip::NotOnFirstLine)
        };
        Self {
            name: text_of("name"),
            description,
            allowed_tools: fields.get("allowed-tools").map(tool_list).unwrap_or_default(),
            metadata: Metadata::read(&fields, text_of("metadata").as_deref()),
            skipped,
            body_offset: block.body_offset,
            lines: entries.iter().map(|entry| (entry.key.to_owned(), entry.line)).collect(),
            fields,
        }
    }

    /// Any top-level field.
    pub fn field(&self, key: &str) -> Option<&Value> {
        self.fields.get(key)
    }

    /// The line of the file, from 1, on which a top-level field starts.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.lines.iter().find(|(name, _)| name == key).map(|&(_, line)| line)
    }
}

fn parse_as_openclaw(block: &Block, entries: &[Entry]) -> Result<Map<String, Value>, Skip> {
    let mut fault = match yaml::parse(&block.text, block.first_line) {
        Ok(fields) => return Ok(fields),
        Err(fault) => fault,
    };
    let free_text: Vec<&Entry> = FREE_TEXT_KEYS
        .iter()
        .filter_map(|key| entries.iter().find(|entry| entry.key == *key))
        .filter(|entry| entry.is_inline_text())
        // A quote or bracket left open takes the lines below with it.
        .filter(|entry| !entry.is_left_open() || entries.last().is_some_and(|last| last.line == entry.line))
        .filter(|entry| entry.key == "description" || entry.inline.contains(": "))
        .collect();
    // Quoting a field that was not at fault can break it, so every choice of fields is tried.
    for choice in 1..1_u8 << free_text.len() {
        let chosen = free_text.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
        let quoted = block.with_quoted(&chosen.map(|(_, entry)| *entry).collect::<Vec<_>>());
        match yaml::parse(&quoted, block.first_line) {
            Ok(fields) => return Ok(fields),
            Err(next) if !next.is_certain() => fault = next,
            Err(_) => {}
        }
    }
    Err(fault)
}

/// The fields that are valid YAML when each is taken alone.
fn salvage(entries: &[Entry]) -> Map<String, Value> {
    entries.iter().filter_map(|entry| yaml::parse(entry.source, entry.line).ok()).flatten().collect()
}

/// A field as the string that OpenClaw makes of it.
fn text_field(value: &Value, entry: Option<&Entry>) -> Option<String> {
    let text = match (value, entry) {
        (Value::Array(_) | Value::Object(_), Some(entry)) if entry.inline.contains(':') => entry.text().to_owned(),
        _ => yaml::to_text(value),
    };
    let trimmed = text.trim_matches(block::is_space);
    (!value.is_null() && !trimmed.is_empty()).then(|| trimmed.to_owned())
}

/// Splits at commas and spaces, except inside the brackets of `Bash(git add:*)`.
fn tool_list(value: &Value) -> Vec<String> {
    let Value::String(text) = value else {
        return metadata::string_list(Some(value));
    };
    let mut depth = 0_usize;
    let is_separator = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(is_separator).filter(|tool| !tool.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(fields: &str) -> FrontMatter {
        FrontMatter::parse(&format!("---\n{fields}\n---\nBody\n"))
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing() {
        let clean = "---\nname: notes\ndescription: >\n  Takes\n  notes.\n---\nBody\n";
        let variants = [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{clean}")];
        for text in variants.iter().map(String::as_str).chain([clean]) {
            let parsed = FrontMatter::parse(text);
            assert_eq!(parsed.name.as_deref(), Some("notes"));
            assert_eq!(parsed.description.as_deref(), Some("Takes notes."));
            assert_eq!(parsed.line_of("description"), Some(3));
            assert_eq!(parsed.skipped, None);
            assert!(text[parsed.body_offset..].starts_with("Body"));
        }
    }

    #[test]
    fn a_description_may_break_yaml() {
        for text in ["Use when: asked", "[beta] Notes", "*Notes*", "\"Unclosed", "#1 tool", "@you"] {
            let parsed = parse(&format!("name: notes\ndescription: {text}"));
            assert_eq!(parsed.skipped, None, "{text}");
            assert_eq!(parsed.description.as_deref(), Some(text));
        }
    }

    #[test]
    fn says_why_openclaw_skips_a_file() {
        let reason = |text: &str| FrontMatter::parse(text).skipped;
        assert_eq!(reason("# Notes\n"), Some(Skip::NoFrontMatter));
        assert_eq!(reason("\n---\ndescription: d\n---\n"), Some(Skip::NotOnFirstLine));
        assert_eq!(reason("---\ndescription: d\n"), Some(Skip::Unclosed));
        assert_eq!(reason("---\nname: n\n---\n"), Some(Skip::NoDescription));
        assert_eq!(reason("---\n---\n"), Some(Skip::NoDescription));
        assert_eq!(reason("---\n- a\n---\n"), Some(Skip::NotAMapping));
        let twice = Skip::DuplicateKey { key: "name".into(), line: 4 };
        assert_eq!(parse("name: a\ndescription: d\nname: b").skipped, Some(twice));
        for fields in ["description: d\nauthor: a: b", "description: d\nmetadata:\n\tkey: value"] {
            assert!(matches!(parse(fields).skipped, Some(Skip::InvalidYaml { .. })), "{fields}");
        }
    }

    #[test]
    fn a_skipped_file_still_gives_its_fields() {
        let parsed = parse("name: notes\nauthor: a: b\nmetadata:\n  openclaw:\n    primaryEnv: KEY");
        assert!(parsed.skipped.is_some());
        assert_eq!(parsed.name.as_deref(), Some("notes"));
        assert_eq!(parsed.field("author"), Some(&"a: b".into()));
        assert_eq!(parsed.metadata.primary_env.as_deref(), Some("KEY"));
    }

    #[test]
    fn names_are_spelled_as_javascript_would() {
        for (written, name) in [("1.10", "1.1"), ("007", "7"), ("0x1F", "31"), ("True", "true"), ("no", "no")] {
            assert_eq!(parse(&format!("name: {written}")).name.as_deref(), Some(name));
        }
    }

    #[test]
    fn allowed_tools_come_as_a_list_or_a_line() {
        let expected = ["Read", "Bash(git add:*, git status)"];
        assert_eq!(parse("allowed-tools: Read, Bash(git add:*, git status)").allowed_tools, expected);
        assert_eq!(parse("allowed-tools: Read Bash(git add:*, git status)").allowed_tools, expected);
        assert_eq!(parse("allowed-tools:\n- Read\n- Bash(git add:*, git status)").allowed_tools, expected);
    }

    #[test]
    fn metadata_is_read_in_every_spelling() {
        for fields in [
            r#"metadata: {"openclaw": {"requires": {"env": ["KEY"]}}}"#,
            "metadata: {\n  openclaw: {requires: {env: ['KEY']}}\n}",
            "metadata: {clawdbot: {requires: {env: 'KEY',},},}",
            "metadata:\n  {\n    openclaw: { requires: { env: [KEY] } },\n  }",
            "metadata:\n  clawdis:\n    requires:\n      env:\n        - KEY",
            r#"metadata: '{"openclaw": {"requires": {"env": ["KEY"]}}}'"#,
            "requires:\n  env: [KEY]",
        ] {
            assert_eq!(parse(fields).metadata.requires.env, ["KEY"], "{fields}");
        }
    }

    #[test]
    fn a_skill_key_counts_only_where_openclaw_reads_it() {
        let key = |fields| parse(fields).metadata.skill_key;
        assert_eq!(key("metadata: {openclaw: {skillKey: 'k'}}").as_deref(), Some("k"));
        assert_eq!(key("metadata:\n  openclaw:\n    skillKey: k").as_deref(), Some("k"));
        assert_eq!(key("metadata: {openclaw: {skillKey: k}}"), None);
        assert_eq!(key("metadata:\n  clawdis:\n    skillKey: k"), None);
    }

    #[test]
    fn installers_name_their_source() {
        let parsed = parse("metadata: {openclaw: {install: [{kind: 'Brew', formula: 'jq', bins: ['jq']}]}}");
        let [installer] = &parsed.metadata.install[..] else { panic!("one installer") };
        assert_eq!((installer.kind.as_str(), installer.source.as_deref()), ("brew", Some("jq")));
    }

    #[test]
    fn an_alias_bomb_is_cut_short() {
        let levels = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1));
        let parsed = parse(&format!("description: d\nk0: &k0 x\n{}", levels.collect::<String>()));
        assert!(matches!(parsed.skipped, Some(Skip::DoubtfulYaml { .. })));
    }
}
