//! The words of shell code, with their quotes resolved and nothing expanded.

use std::borrow::Cow;
use std::ops::Range;

use super::grammar::parse;
use crate::skill::escapes::{strip_backslashes, unescape};

pub struct Word {
    pub text: String,
    /// It stands where a command's name does.
    pub starts_command: bool,
}

pub struct Words {
    /// In order, with keywords, the targets of redirections, here-documents and comments.
    pub words: Vec<Word>,
    /// The grammar had to guess, so they may be cut in the wrong places.
    pub has_errors: bool,
}

/// `None` if the code is too large or too tangled to parse.
pub fn words(code: &str) -> Option<Words> {
    let tree = parse(code)?;
    let has_errors = tree.root_node().has_error();
    let mut words: Vec<Word> = Vec::new();
    let (mut read, mut in_word, mut starts_command) = (0, false, has_errors);
    let mut pending = vec![(tree.root_node(), false)];
    while let Some((node, in_quotes)) = pending.pop() {
        let kind = node.kind();
        starts_command |= matches!(kind, "command_name" | "declaration_command");
        if node.child_count() > 0 {
            let is_quoted = matches!(kind, "string" | "heredoc_body") || in_quotes && kind != "command_substitution";
            let first = pending.len();
            pending.extend(node.children(&mut node.walk()).enumerate().map(|(index, child)| {
                // What lies before an opening quote or bracket is outside it.
                (child, if index == 0 && kind != "heredoc_body" { in_quotes } else { is_quoted })
            }));
            pending[first..].reverse();
            continue;
        }
        let gap = code.get(read..node.start_byte()).unwrap_or_default().replace("\\\n", "");
        let source = code.get(node.byte_range()).unwrap_or_default();
        read = node.end_byte();
        // The grammar can cut one word in two, as in `"a"\b`, and leaves some text of a here-document in no node.
        match words.last_mut() {
            Some(word) if in_word && in_quotes => word.text += &gap,
            _ if gap.trim().is_empty() => in_word &= gap.is_empty(),
            _ => {
                words.push(Word { text: gap, starts_command: false });
                in_word = in_quotes;
            }
        }
        if !node.is_named() && source.contains([';', '|', '&', '(', ')', '<', '>', '`']) {
            in_word = false;
            starts_command |= has_errors && source.contains([';', '|', '&', '(']);
        } else if let Some(word) = words.last_mut().filter(|_| in_word) {
            word.text += &literal(kind, source);
        } else if !source.is_empty() {
            let starts_command = std::mem::take(&mut starts_command) && !is_in_call(code, node.byte_range());
            words.push(Word { text: literal(kind, source).into_owned(), starts_command });
            in_word = true;
        }
    }
    Some(Words { words, has_errors })
}

/// The grammar reads `not(expr)` as a command with a subshell, which no shell does.
fn is_in_call(code: &str, word: Range<usize>) -> bool {
    let before = code.get(..word.start).and_then(|before| before.strip_suffix('('));
    before.is_some_and(|name| name.ends_with(char::is_alphanumeric)) && code.as_bytes().get(word.end) == Some(&b')')
}

/// What the source of a token of this kind stands for.
pub fn literal<'a>(kind: &str, source: &'a str) -> Cow<'a, str> {
    match kind {
        "word" | "number" | "regex" | "extglob_pattern" => strip_backslashes(source, |_| true).into(),
        "string_content" => strip_backslashes(source, |c| "$`\"\\\n".contains(c)).into(),
        "raw_string" => source.trim_matches('\'').into(),
        "ansi_c_string" => unescape(source.get(2..source.len().saturating_sub(1)).unwrap_or_default()).into(),
        "\"" => source.trim_end_matches('"').into(),
        _ => source.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_cut_and_unquoted_as_a_shell_does() {
        for (code, expected) in [
            (r#"a 'b; c'  "d $E/f" g\ h"#, &["a", "b; c", "d $E/f", "g h"][..]),
            (r#""a"\b $'\x63' d""e"#, &["ab", "c", "de"]),
            ("a\\\nb \\\n c", &["ab", "c"]),
            ("A=1 b --c=${D}/é >e|f", &["A=1", "b", "--c=${D}/é", "e", "f"]),
            ("$(a b) c `d`", &["a", "b", "c", "d"]),
        ] {
            let found: Vec<_> = words(code).unwrap().words.into_iter().map(|word| word.text).collect();
            assert_eq!(found, expected, "{code}");
        }
    }
}
