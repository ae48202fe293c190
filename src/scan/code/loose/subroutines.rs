//! Finds Perl's subroutines, so that a call can be read as the body that it runs.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::code::matching::pattern;
use crate::scan::code::text::Text;

const MOST: usize = 64;

pub struct Subroutine {
    /// In lower case.
    pub name: String,
    pub body: Text,
    pub lines_before: usize,
}

pub fn subroutines(text: &Text) -> Vec<Subroutine> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\bsub +(\w+)\s*\{"));
    let subroutine = |head: regex::Captures<'_>| {
        let (start, mut depth) = (head.get_match().end(), 1);
        let length = text[start..].find(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        })?;
        let lines_before = text[..start].matches('\n').count();
        Some(Subroutine { name: head[1].to_ascii_lowercase(), body: text.part(start..start + length), lines_before })
    };
    HEAD.captures_iter(text).take(MOST).filter_map(subroutine).collect()
}
