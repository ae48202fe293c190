//! Reads `forms.txt`, which the specification and the second implementation share.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;

use super::checks::Check;
use crate::proof::snapshot::RelPath;

/// A larger file of history is known by its start, so that a large repository stays cheap.
const WHOLE_BULK_BYTES: u64 = 64 << 10;
const HEAD_BYTES: u64 = 4 << 10;
const LARGEST_OTHER_BYTES: u64 = 16 << 20;

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| parse(include_str!("forms.txt")));

/// One kind of file that a tool writes.
#[derive(Default)]
pub struct Form {
    path: Pattern,
    content: Pattern,
    check: Option<Check>,
    pub is_bulk: bool,
}

/// Compiled when first used, as most skills need few or none.
#[derive(Default)]
struct Pattern {
    source: String,
    compiled: OnceLock<Regex>,
}

impl Form {
    /// The forms that a file at this path may have.
    pub fn at(path: &RelPath) -> impl Iterator<Item = &'static Self> {
        let forms = if super::places::is_place(path.as_str()) { &FORMS[..] } else { &[] };
        forms.iter().filter(|form| form.path.matches(path.as_str().as_bytes()))
    }

    /// How much of a file of this size `fits` must be given.
    pub fn bytes_needed(&self, size: u64) -> u64 {
        match size {
            _ if self.is_bulk && size > WHOLE_BULK_BYTES => HEAD_BYTES,
            // The form of an empty file is tried on every path of Git's.
            _ if !self.is_bulk && (size > LARGEST_OTHER_BYTES || self.content.source.is_empty()) => 0,
            _ => size,
        }
    }

    pub fn fits(&self, path: &RelPath, start: &[u8], size: u64) -> bool {
        let needed = self.bytes_needed(size);
        let Some(bytes) = usize::try_from(needed).ok().and_then(|needed| start.get(..needed)) else { return false };
        let is_whole = needed == size;
        (is_whole || self.is_bulk)
            && self.content.matches(bytes)
            && self.check.is_none_or(|check| check.holds(path, bytes, is_whole))
    }
}

impl Pattern {
    fn matches(&self, bytes: &[u8]) -> bool {
        let compile = || Regex::new(&format!(r"(?s-u)\A(?:{})\z", self.source)).expect("the pattern is valid");
        self.compiled.get_or_init(compile).is_match(bytes)
    }
}

fn parse(table: &str) -> Vec<Form> {
    let (mut forms, mut names) = (Vec::<Form>::new(), Vec::<(String, String)>::new());
    for line in table.replace("\n ", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        let keyword = words.next().unwrap_or_default();
        let name = (keyword == "let").then(|| words.next()).flatten();
        let source = names.iter().fold(words.collect(), |source: String, (name, value)| source.replace(name, value));
        match (keyword, name, forms.last_mut()) {
            (_, Some(name), _) => names.push((format!("<{name}>"), source)),
            ("path", ..) => forms.push(Form { path: Pattern { source, ..Pattern::default() }, ..Form::default() }),
            ("content", _, Some(form)) => form.content.source = source,
            ("check", _, Some(form)) => form.check = Some(Check::named(&source).expect("the check exists")),
            ("bulk", _, Some(form)) => form.is_bulk = true,
            _ => unreachable!("forms.txt has the line {line}"),
        }
    }
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_no_form_takes_a_script() {
        let path = RelPath::lossy(".git/x");
        let script = b"#!/bin/sh\necho hello\n";
        for form in FORMS.iter() {
            assert!(!form.path.matches(b"run.sh"));
            assert!(!form.fits(&path, script, script.len() as u64), "{}", form.path.source);
        }
    }
}
