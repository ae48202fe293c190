//! The user's lists of known-bad hashes, hosts and URLs. None is built in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use data_encoding::HEXLOWER_PERMISSIVE;
use url::Url;

use super::Rule;
use super::hooks::Lines;
use crate::proof::canonical::Digest;
use crate::proof::verdict::{Finding, Severity};
use crate::skill::address::normal_host;

pub static RULES: &[&Rule] = &[&KNOWN_BAD_FILE, &KNOWN_BAD_ADDRESS];

static KNOWN_BAD_FILE: Rule = Rule {
    id: "known-bad-file",
    severity: Severity::Critical,
    confidence: 1.0,
    title: "A file or skill on your threat list",
    why: "Its SHA-256 is listed in a file given with `--intel` or kept in the state folder's `intel` folder.",
    advice: "Remove the skill, and change any credentials that it could have read.",
    matches: &[&[("run.sh", "abc")]],
    passes: &[&[("run.sh", "abcd")]],
};

static KNOWN_BAD_ADDRESS: Rule = Rule {
    id: "known-bad-address",
    severity: Severity::Critical,
    confidence: 0.9,
    title: "A host or URL on your threat list",
    why: "The address is listed in a file given with `--intel` or kept in the state folder's `intel` folder.",
    advice: "Remove the skill, and change any credentials that it could have read.",
    matches: &[
        &[("SKILL.md", "See https://CDN.listed.example/a.")],
        &[("run.sh", "curl http://shared.example/listed/tool?x=1")],
    ],
    passes: &[
        &[("SKILL.md", "See unlisted.example, listed.example.invalid and listed.examples.")],
        &[("run.sh", "curl https://shared.example/listed-not https://shared.example/")],
    ],
};

const EXAMPLE_LIST: &str = "sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
host listed.example
url https://shared.example/listed
";

/// Each indicator, with where it is listed.
#[derive(Default)]
pub struct Intel {
    hashes: BTreeMap<Digest, String>,
    /// Hosts, and URLs less their scheme, in lower case.
    addresses: BTreeMap<String, String>,
    searcher: OnceLock<AhoCorasick>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: expected a SHA-256, a host or a URL, with `sha256`, `host` or `url` before it if you like")]
pub struct IntelError {
    line: usize,
}

/// The list under which a rule's examples hold, if it needs one.
pub fn example_list(rule: &Rule) -> Option<&'static str> {
    RULES.iter().any(|own| own.id == rule.id).then_some(EXAMPLE_LIST)
}

impl Intel {
    /// Adds one list. `name` is what findings call it.
    pub fn add(&mut self, name: &str, list: &str) -> Result<(), IntelError> {
        static COMMENT: LazyLock<regex::Regex> =
            LazyLock::new(|| regex::Regex::new(r"(?:^|[ \t])#").expect("the pattern is valid"));
        self.searcher = OnceLock::new();
        for (index, line) in list.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            let mut parts = COMMENT.splitn(line, 2).map(str::trim);
            let (entry, note) = (parts.next().unwrap_or_default(), parts.next().filter(|note| !note.is_empty()));
            let source = note.map_or_else(|| name.to_owned(), |note| format!("{name}: {note}"));
            if !entry.is_empty() {
                self.add_entry(entry, source).ok_or(IntelError { line: index + 1 })?;
            }
        }
        Ok(())
    }

    /// Stands for every indicator, wherever it was listed. `None` if there are none.
    pub fn digest(&self) -> Option<Digest> {
        let (hashes, addresses): (Vec<_>, Vec<_>) = (self.hashes.keys().collect(), self.addresses.keys().collect());
        (hashes.len() + addresses.len() > 0).then(|| Digest::of_json(&(hashes, addresses)))
    }

    pub(super) fn check_hash(&self, digest: &Digest, file: &str, what: &str) -> Option<Finding> {
        let source = self.hashes.get(digest)?;
        Some(Finding::new(&KNOWN_BAD_FILE, file, 1, format!("{what} is listed in {source}")))
    }

    /// One finding for each listed address in `text`, which starts on `first_line` of `file`.
    pub fn check_text(&self, file: &str, first_line: usize, text: &str) -> Vec<Finding> {
        if self.addresses.is_empty() {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_init(|| {
            let built = AhoCorasick::builder().ascii_case_insensitive(true).build(self.addresses.keys());
            built.expect("lists within the size limit fit")
        });
        let (mut lines, mut seen) = (Lines::new(text), BTreeSet::new());
        let whole = searcher.find_overlapping_iter(text).filter(|found| {
            let continues =
                |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let is_host = !text[found.range()].contains('/');
            let has_more_labels = is_host && after.strip_prefix('.').is_some_and(continues);
            !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-') && !continues(after) && !has_more_labels
        });
        let findings = whole.filter(|found| seen.insert(found.pattern())).filter_map(|found| {
            let (address, source) = self.addresses.get_key_value(&text[found.range()].to_ascii_lowercase())?;
            let line = first_line + lines.advance(found.end()) - 1;
            Some(Finding::new(&KNOWN_BAD_ADDRESS, file, line, format!("{address} is listed in {source}")))
        });
        findings.collect()
    }

    fn add_entry(&mut self, entry: &str, source: String) -> Option<()> {
        let (kind, value) = entry.split_once(char::is_whitespace).unwrap_or(("", entry));
        // Reports on threats write addresses so that they cannot be clicked.
        let value = value.trim().replace("[.]", ".").replace("[:]", ":").replacen("hxxp", "http", 1);
        match (kind.to_ascii_lowercase().as_str(), hash(&value)) {
            ("sha256" | "", Some(digest)) => drop(self.hashes.insert(digest, source)),
            ("url" | "", _) if value.contains("://") => drop(self.addresses.insert(url(&value)?, source)),
            ("host" | "", _) => drop(self.addresses.insert(host(&value)?, source)),
            _ => return None,
        }
        Some(())
    }
}

fn hash(text: &str) -> Option<Digest> {
    let hex = || HEXLOWER_PERMISSIVE.decode(text.trim_start_matches("sha256:").as_bytes()).ok();
    text.parse().ok().or_else(|| <[u8; 32]>::try_from(hex()?).ok().map(Digest::from))
}

fn host(text: &str) -> Option<String> {
    let host = normal_host(text.trim_start_matches("*."))?;
    (text.contains(['.', ':']) && host.contains(['.', ':'])).then_some(host)
}

fn url(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(Url::has_host)?;
    Some(url[url::Position::BeforeHost..url::Position::AfterQuery].trim_end_matches('/').to_ascii_lowercase())
}
