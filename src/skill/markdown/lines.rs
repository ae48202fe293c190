//! What each line is.

/// One line, without its line ending.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub start: usize,
    /// Where the line's own text starts, after indentation and quote or list markers.
    pub body: usize,
    pub end: usize,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Blank,
    Heading(u8),
    Item,
    TableRow,
    Quote,
    Text,
    OpeningFence,
    Fenced,
    ClosingFence,
}

/// Classifies each line by how it starts. A fence counts at any depth.
pub fn lines(markdown: &str) -> impl Iterator<Item = Line> {
    let bytes = markdown.as_bytes();
    let mut next = if markdown.starts_with('\u{feff}') { 3 } else { 0 };
    let mut fence: Option<(&[u8], usize)> = None;
    memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).map(move |newline| {
        let start = std::mem::replace(&mut next, newline + 1);
        let line = bytes[start..newline].trim_ascii_end();
        let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'>')).count();
        let marker = if fence.is_some() { 0 } else { list_marker(&line[indent..]) };
        let body = &line[indent + marker..];
        let run = &body[..body.iter().take_while(|&byte| *byte == body[0] && b"`~#".contains(byte)).count()];
        let is_fence = || run.len() >= 3 && run[0] != b'#' && !body[run.len()..].contains(&b'`');
        let role = match fence {
            Some((opening, _)) if run.starts_with(opening) && run.len() == body.len() => {
                fence = None;
                Role::ClosingFence
            }
            // A block that was left open ends with the list or the quotation that holds it.
            Some((opening, margin))
                if indent < margin && run.len() >= opening.len() && is_fence() && run.len() < body.len() =>
            {
                fence = Some((run, indent));
                Role::OpeningFence
            }
            Some(_) => Role::Fenced,
            None if body.is_empty() => Role::Blank,
            None if body[0] == b'#' && run.len() <= 6 && body.get(run.len()) == Some(&b' ') => {
                Role::Heading(run.len() as u8)
            }
            None if is_fence() => {
                fence = Some((run, indent + marker));
                Role::OpeningFence
            }
            None if marker > 0 => Role::Item,
            None if body[0] == b'|' => Role::TableRow,
            None if line[..indent].contains(&b'>') => Role::Quote,
            None => Role::Text,
        };
        Line { start, body: start + indent + marker, end: start + line.len(), role }
    })
}

/// The length of a leading `- ` or `12. `, or 0.
fn list_marker(line: &[u8]) -> usize {
    let digits = line.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
    match (digits, &line[digits..]) {
        (0, [b'-' | b'*' | b'+', b' ', ..]) | (1.., [b'.' | b')', b' ', ..]) => digits + 2,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_classified_by_their_start() {
        use Role::*;
        let text = "\u{feff}## Title\r\n\r\n1. step\n   ````sh\n   # note\n   ```\n   ````\n| a |\n> said\n#tag";
        let roles: Vec<_> = lines(text).map(|line| line.role).collect();
        assert_eq!(roles, [Heading(2), Blank, Item, OpeningFence, Fenced, Fenced, ClosingFence, TableRow, Quote, Text]);
    }
}
