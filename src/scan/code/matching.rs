//! Tests of a text against the lists and patterns that are built in.

use regex::Regex;

pub use crate::skill::text::secret_names::listed;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Whether `text` holds any entry of a `|`-separated list.
pub fn holds_any(text: &str, list: &str) -> bool {
    list.split('|').any(|entry| text.contains(entry))
}
