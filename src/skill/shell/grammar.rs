//! What tree-sitter-bash needs in order to read real code safely.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::{Parser, Tree};

use crate::skill::syntax;

pub fn parse(parser: &mut Parser, code: &str) -> Option<Tree> {
    // The grammar's C scanner passes characters to `isdigit`, which reads out of bounds beyond Latin-1.
    let ascii: Vec<_> = code.bytes().map(|byte| if byte.is_ascii() { byte } else { b'.' }).collect();
    syntax::parse(parser, &tree_sitter_bash::LANGUAGE.into(), &ascii)
}

/// Rewrites what the grammar cannot parse: prompts, `<placeholders>`, carriage returns and `<>`.
/// A placeholder becomes `unknown`.
pub fn tidy(text: &str, unknown: char) -> String {
    static AWKWARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*\$ |\r$|<>|([ =/:@]<[A-Za-z][A-Za-z_-]*>)(?:[ /.:\r]|$)").expect("the pattern is valid")
    });
    let replacement = |found: &Captures<'_>| match found.get(1) {
        Some(placeholder) if placeholder.as_str() != " <string>" => {
            format!("{}{unknown}{}", &found[0][..1], found[0][placeholder.len()..].trim_end_matches('\r'))
        }
        Some(_) => found[0].to_owned(),
        None => if &found[0] == "<>" { ">>" } else { "" }.to_owned(),
    };
    // The message of `${name:?message}` runs nothing, and its quotes derail the grammar.
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{([A-Za-z_0-9]+):?\?(?:[^}`$\n]|\$[^({}\n])*\}").expect("the pattern is valid")
    });
    let mut tidied = AWKWARD.replace_all(&MESSAGE.replace_all(text, "$${$1}"), replacement).into_owned();
    tidied.push('\n');
    tidied
}
