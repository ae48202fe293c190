//! What tree-sitter-bash needs in order to read real code safely.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::Tree;

use crate::skill::syntax;

pub fn parse(code: &str) -> Option<Tree> {
    // The grammar's C scanner passes characters to `isdigit`, which reads out of bounds beyond Latin-1.
    let ascii: Vec<_> = code.bytes().map(|byte| if byte.is_ascii() { byte } else { b'.' }).collect();
    syntax::parse(&tree_sitter_bash::LANGUAGE.into(), &ascii)
}

/// Ranges of a text, in order, and what replaces each. `None` stands for something unknown.
type Edits = Vec<(Range<usize>, Option<&'static str>)>;

/// The rewrites, to be made one after the other, of what the grammar cannot parse. It also wants the last line ended.
pub const TIDYINGS: [fn(&str) -> Edits; 2] = [messages, awkward_parts];

/// Makes the [`TIDYINGS`]. A `<placeholder>` becomes `unknown`.
pub fn tidy(text: &str, unknown: &str) -> String {
    let tidied = TIDYINGS.iter().fold(text.to_owned(), |text, edits| {
        let (mut edited, mut from) = (String::new(), 0);
        for (range, new) in edits(&text) {
            edited.extend([&text[from..range.start], new.unwrap_or(unknown)]);
            from = range.end;
        }
        edited + &text[from..]
    });
    tidied + "\n"
}

/// The message of `${name:?message}` runs nothing, and its quotes derail the grammar.
fn messages(text: &str) -> Edits {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{[A-Za-z_0-9]+(:?\?(?:[^}`$\n]|\$[^({}\n])*)\}").expect("the pattern is valid")
    });
    MESSAGE.captures_iter(text).filter_map(|found| Some((found.get(1)?.range(), Some("")))).collect()
}

/// Prompts, `<placeholders>`, carriage returns and `<>`.
fn awkward_parts(text: &str) -> Edits {
    static AWKWARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*\$ |\r$|<>|([ =/:@]<[A-Za-z][A-Za-z_-]*>)(?:[ /.:\r]|$)").expect("the pattern is valid")
    });
    let edit = |found: Captures<'_>| match found.get(1) {
        Some(placeholder) if placeholder.as_str() == " <string>" => None,
        Some(placeholder) => {
            Some((placeholder.start() + 1..placeholder.end() + usize::from(found[0].ends_with('\r')), None))
        }
        None => Some((found.get_match().range(), Some(if &found[0] == "<>" { ">>" } else { "" }))),
    };
    AWKWARD.captures_iter(text).filter_map(edit).collect()
}
