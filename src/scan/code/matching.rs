//! Tests of a text against the lists and patterns that are built in.

use regex::Regex;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Whether `word` is in a space-separated list.
pub fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether `text` holds any entry of a `|`-separated list.
pub fn holds_any(text: &str, list: &str) -> bool {
    list.split('|').any(|entry| text.contains(entry))
}
