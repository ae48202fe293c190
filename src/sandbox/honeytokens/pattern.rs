//! Regular expressions over captured bytes.

use regex::bytes::Regex;

/// Compiles a pattern that is written in this program.
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("built-in patterns are valid")
}
