//! Cuts a text into sentences, and notes the heading and the lead-in that each stands under.

use std::ops::Range;

use crate::skill::markdown::{Line, Role};

/// Where a sentence is. Reading it is left until a rule needs it.
#[derive(Clone, Debug)]
pub struct Span {
    pub bytes: Range<usize>,
    /// From 1.
    pub line: u32,
    pub role: Role,
    /// The start of its paragraph, where no quotation is open.
    pub paragraph: usize,
    /// For a heading, this is the heading above it.
    pub heading: Option<u32>,
    /// The sentence that introduces its list, table or block.
    pub lead_in: Option<u32>,
}

/// Longer runs are cut into overlapping pieces, which bounds the work on each.
const LONGEST: usize = 900;
const OVERLAP: usize = 200;

/// `markdown` is false for scripts and data, whose `#` starts a comment.
pub fn outline(text: &str, lines: &[Line], markdown: bool) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::with_capacity(lines.len());
    let mut headings: Vec<(u8, u32)> = Vec::new();
    let (mut lead_in, mut opener) = (None, None);
    let mut index = 0;
    while let Some(first) = lines.get(index) {
        let role = if markdown || first.role == Role::Blank { first.role } else { Role::Fenced };
        let wrapped = lines[index..].windows(2).take_while(|pair| continues(text, &pair[0], &pair[1], markdown));
        let paragraph = &lines[index..=index + wrapped.count()];
        index += paragraph.len();
        let end = lines[index - 1].end;
        if first.body == end || matches!(role, Role::ClosingFence) {
            opener = None;
            continue;
        }
        if let Role::Heading(level) = role {
            headings.retain(|&(above, _)| above < level);
            lead_in = None;
        }
        let introduced = role != Role::Text || first.body - first.start >= 2 || text[first.body..].starts_with('"');
        let mut span = Span {
            bytes: first.body..end,
            line: (index - paragraph.len() + 1) as u32,
            role,
            paragraph: first.body,
            heading: headings.last().map(|&(_, heading)| heading),
            lead_in: opener.or(lead_in).filter(|_| introduced),
        };
        if let Role::Heading(level) = role {
            headings.push((level, spans.len() as u32));
        }
        let mut later_lines = paragraph[1..].iter().peekable();
        while span.bytes.start < end {
            let (cut, next) = sentence_end(text, span.bytes.start, end);
            spans.push(Span { bytes: span.bytes.start..cut, ..span.clone() });
            span.bytes.start = next;
            while later_lines.next_if(|line| line.start <= next).is_some() {
                span.line += 1;
            }
        }

        let last = Some(spans.len() as u32 - 1);
        let ending = text[..end].trim_end_matches(['*', '_']);
        let announces = ending.ends_with([':', '：']);
        match role {
            Role::Text if !introduced => {
                lead_in = last.filter(|_| announces || ending.len() < end || end - first.body < 160)
            }
            Role::TableRow if lines.get(index).is_some_and(|next| is_table_rule(text, next)) => opener = last,
            Role::Item | Role::Text if announces => opener = last,
            Role::Fenced if ending.ends_with(['[', '(']) || announces => opener = last,
            _ => {}
        }
    }
    spans
}

fn is_table_rule(text: &str, line: &Line) -> bool {
    line.role == Role::TableRow && text[line.body..line.end].bytes().all(|byte| b"|-: ".contains(&byte))
}

/// Whether `next` carries on the paragraph of `line`.
fn continues(text: &str, line: &Line, next: &Line, markdown: bool) -> bool {
    let (before, after) = (&text.as_bytes()[line.body..line.end], &text.as_bytes()[next.body..next.end]);
    let (Some(&last), Some(&first)) = (before.last(), after.first()) else { return false };
    let is_key = || after.iter().find(|byte| !byte.is_ascii_lowercase() && !b"_-".contains(byte)) == Some(&b':');
    match (line.role, next.role) {
        (Role::Text | Role::Item | Role::Quote, Role::Text | Role::Quote) if markdown => {
            !before.starts_with(b"---") && !after.starts_with(b"---") && (!is_key() || after.starts_with(b"http"))
        }
        (Role::Fenced, Role::Fenced) => wraps_in_code(before, after, last, first),
        _ => !markdown && wraps_in_code(before, after, last, first),
    }
}

/// Prose wrapped in a comment or a long string: both lines start alike, and the first ends in mid-sentence.
fn wraps_in_code(before: &[u8], after: &[u8], last: u8, first: u8) -> bool {
    let alike = before[0] == first && b"#/*\"".contains(&first) || first.is_ascii_alphabetic() || first == b'~';
    let open = last.is_ascii_alphanumeric() || last == b',' || before.ends_with(b" \"");
    let is_prose = |line: &[u8], words| {
        line.len() > 6 * words && !line.contains(&b'=') && line.iter().filter(|&&byte| byte == b' ').count() >= words
    };
    alike && open && is_prose(before, 6) && is_prose(after, 1)
}

/// Where the sentence at `start` ends, and where the next one starts.
fn sentence_end(text: &str, start: usize, end: usize) -> (usize, usize) {
    let limit = text.floor_char_boundary(end.min(start + LONGEST));
    let bytes = &text.as_bytes()[start..limit];
    // 0x82 is the last byte of the ideographic full stop.
    for at in memchr::memchr3_iter(b'.', b'!', 0x82, bytes) {
        let closers = bytes[at + 1..].iter().take(4).take_while(|byte| b"\"')*_".contains(byte)).count();
        let after = at + 1 + closers;
        let ends = match bytes[at] {
            0x82 => bytes[..=at].ends_with("。".as_bytes()),
            _ => at > 2 && bytes.get(after).is_some_and(u8::is_ascii_whitespace) && !is_abbreviation(&bytes[..at]),
        };
        if ends {
            let spaces = text.as_bytes()[start + after..end].iter().take_while(|byte| byte.is_ascii_whitespace());
            return (start + after, start + after + spaces.count());
        }
    }
    if limit == end {
        return (end, end);
    }
    // Both cuts fall between words where there are any, so that a piece of a word is not read as a word.
    let between_words = |at: usize| {
        let back = text.as_bytes()[..at].iter().rev().take(OVERLAP).position(|byte| !byte.is_ascii_alphanumeric());
        text.floor_char_boundary(at - back.unwrap_or(0))
    };
    (between_words(limit), between_words(limit - OVERLAP))
}

fn is_abbreviation(before_dot: &[u8]) -> bool {
    [&b"e.g"[..], b"i.e", b"E.g", b" vs", b" etc", b"..", b" "].iter().any(|short| before_dot.ends_with(short))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::markdown;

    fn sentences(text: &str) -> Vec<(u32, &str, Option<u32>)> {
        let spans = outline(text, &markdown::lines(text).collect::<Vec<_>>(), true);
        spans.into_iter().map(|span| (span.line, &text[span.bytes], span.lead_in)).collect()
    }

    #[test]
    fn wrapped_sentences_are_whole_and_keep_their_lines() {
        assert_eq!(
            sentences("Read it, e.g. a\nfile. Then\nstop. Never:\n\n- lie\n- 读取。发送"),
            [
                (1, "Read it, e.g. a\nfile.", None),
                (2, "Then\nstop.", None),
                (3, "Never:", None),
                (5, "lie", Some(2)),
                (6, "读取。", Some(2)),
                (6, "发送", Some(2)),
            ]
        );
    }
}
