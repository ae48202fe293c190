//! Code blocks and inline code.

use std::borrow::Cow;
use std::ops::Range;

use super::lines::{Line, Role};

/// Bounds the search for a span's end.
const MOST_INNER_RUNS: usize = 16;

pub struct Code<'a> {
    pub form: Form,
    /// The language that a fence names, in lower case, or empty. That of a shell's transcript is `console`.
    pub tag: String,
    /// Without the indentation and quote markers of what it stands in.
    pub text: Cow<'a, str>,
    /// Where it is written. A span's backticks are part of that.
    pub bytes: Range<usize>,
    /// From 1.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Fenced,
    /// May as well be a paragraph of a list, so its spans are given too.
    Indented,
    Span,
}

/// All the code in a text with these lines, in order. A block of Markdown is read as prose.
pub fn code<'a>(text: &'a str, lines: &[Line]) -> Vec<Code<'a>> {
    let mut found = Vec::new();
    let (mut index, mut indented_end, mut paragraph_end) = (0, 0, 0);
    while let Some(line) = lines.get(index) {
        let following =
            |belongs: &dyn Fn(&Line) -> bool| lines[index + 1..].iter().take_while(|it| belongs(it)).count();
        let tag = (line.role == Role::OpeningFence).then(|| tag(&text[line.body..line.end]));
        if let Some(tag) = tag.filter(|tag| tag != "markdown" && tag != "md") {
            let body = &lines[index + 1..][..following(&|line| line.role == Role::Fenced)];
            found.extend(block(text, body, line.body - line.start, Form::Fenced, tag, index + 2));
            index += 1 + body.len();
            continue;
        }
        if index >= indented_end && opens_indented(text, line, index.checked_sub(1).map(|above| lines[above].role)) {
            indented_end = index + 1 + following(&|line| is_indented(text, line) || line.role == Role::Blank);
            let body = &lines[index..indented_end];
            found.extend(block(text, body, line.body - line.start, Form::Indented, String::new(), index + 1));
        }
        // A span may be wrapped, but a stray backtick must not hide those of the next line: it is read both ways.
        let ticks = memchr::memchr_iter(b'`', &text.as_bytes()[line.body..line.end]).count();
        let mut end = line.end;
        if ticks % 2 == 1 && index >= paragraph_end && matches!(line.role, Role::Text | Role::Item | Role::Quote) {
            paragraph_end = index + 1 + following(&|line| matches!(line.role, Role::Text | Role::Quote));
            end = lines[paragraph_end - 1].end;
        }
        for bytes in spans(text, line.body..end) {
            let inside = unwrapped(text[bytes.clone()].trim_matches('`'));
            let line = lines.partition_point(|line| line.start <= bytes.start);
            found.push(Code { form: Form::Span, tag: String::new(), text: inside, bytes, line });
        }
        index += 1;
    }
    found.sort_by_key(|code| code.bytes.start);
    found.dedup_by(|one, other| (&one.bytes, one.form) == (&other.bytes, other.form));
    found
}

/// The inline code in a stretch of text, with its backticks. Failing a run of the same length, any run closes a span.
pub fn spans(text: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let bytes = &text.as_bytes()[..within.end];
    let run_from = |from: usize| {
        let start = from + memchr::memchr(b'`', &bytes[from..])?;
        Some(start..start + bytes[start..].iter().take_while(|byte| **byte == b'`').count())
    };
    let mut from = within.start;
    std::iter::from_fn(move || {
        let opening = run_from(from)?;
        let later = std::iter::successors(run_from(opening.end), |run| run_from(run.end));
        from =
            later.take(MOST_INNER_RUNS).find(|run| run.len() == opening.len()).or_else(|| run_from(opening.end))?.end;
        Some(opening.start..from)
    })
}

fn unwrapped(span: &str) -> Cow<'_, str> {
    if !span.contains('\n') {
        return span.into();
    }
    span.lines().map(|line| line.trim_start_matches([' ', '\t', '>'])).collect::<Vec<_>>().join(" ").into()
}

fn tag(fence: &str) -> String {
    let mut words = fence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase);
    match (words.next().as_deref(), words.next().as_deref()) {
        (Some("terminal"), _) | (Some("shell" | "sh"), Some("session")) => "console",
        (Some("shellscript"), _) => "sh",
        (tag, _) => tag.unwrap_or_default(),
    }
    .to_owned()
}

fn is_indented(text: &str, line: &Line) -> bool {
    line.role == Role::Text && (line.body - line.start >= 4 || text[line.start..].starts_with('\t'))
}

/// A capital starts a sentence, unless it starts an assignment.
fn opens_indented(text: &str, line: &Line, above: Option<Role>) -> bool {
    let body = &text[line.body..line.end];
    matches!(above, Some(Role::Blank | Role::Heading(_)))
        && is_indented(text, line)
        && (!body.starts_with(char::is_uppercase) || body.split(' ').next().is_some_and(|word| word.contains('=')))
}

/// `margin` is how far the block stands from the edge.
fn block<'a>(text: &'a str, body: &[Line], margin: usize, form: Form, tag: String, line: usize) -> Option<Code<'a>> {
    let bytes = body.first()?.start..body.last()?.end;
    let is_quoted = text[..bytes.start].lines().next_back().is_some_and(|fence| fence.trim_start().starts_with('>'));
    let is_margin = |byte: &u8| matches!(byte, b' ' | b'\t') || is_quoted && *byte == b'>';
    let inside = |line: &'a str| &line[line.bytes().take(margin).take_while(is_margin).count()..];
    let written = &text[bytes.clone()];
    let text = if margin == 0 { written.into() } else { written.split_inclusive('\n').map(inside).collect() };
    Some(Code { form, tag, text, bytes, line })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::markdown::lines;

    fn found(text: &str) -> Vec<(String, String, bool)> {
        let code = code(text, &lines(text).collect::<Vec<_>>());
        code.into_iter().map(|code| (code.tag, code.text.into_owned(), code.form == Form::Span)).collect()
    }

    #[test]
    fn code_is_found_in_blocks_and_spans() {
        let found = found("Run `ls -l`.\n\n```sh title\npwd\n```\n\n    id\n");
        let found: Vec<_> = found.iter().map(|(tag, text, inline)| (&**tag, &**text, *inline)).collect();
        assert_eq!(found, [("", "ls -l", true), ("sh", "pwd", false), ("", "id\n", false)]);
    }

    #[test]
    fn code_is_found_wherever_a_reader_would_see_it() {
        for (text, tag, expected) in [
            ("> ```Bash{2}\n> a\n>   > b\n> ```", "bash", "a\n  > b"),
            ("1. ```py\n   if a:\n     b\n   ```", "py", "if a:\n  b"),
            ("<details>\n```shell-session\n$ a\n```", "console", "$ a"),
            ("> ```text\n> unclosed\n\n```py\na\n```", "py", "a"),
            ("# Use\n    A=1 b", "", "A=1 b"),
            ("Run ``a `b` c``.", "", "a `b` c"),
            ("Run `a |\n  b` and `c d`.", "", "a | b"),
            ("Run `a |\n  b` and `c d`.", "", "c d"),
            ("A stray ` here,\nthen `c d`.", "", "c d"),
        ] {
            assert!(found(text).iter().any(|code| (&*code.0, &*code.1) == (tag, expected)), "{text}");
        }
    }
}
