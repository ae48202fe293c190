//! Finds the text between the `---` lines, and its top-level fields, without parsing YAML.

use std::borrow::Cow;

use serde_json::Value;

use super::Skip;

/// The text between the delimiters, with `\n` line endings.
pub struct Block<'a> {
    pub text: Cow<'a, str>,
    /// The line of the file on which `text` starts.
    pub first_line: usize,
    pub on_first_line: bool,
    pub body_offset: usize,
}

/// A `key:` line and the lines that continue it.
pub struct Entry<'a> {
    pub key: &'a str,
    /// What follows the colon on the first line.
    pub inline: &'a str,
    pub source: &'a str,
    pub line: usize,
}

impl<'a> Block<'a> {
    pub fn find(file: &'a str) -> Result<Self, Skip> {
        let is_delimiter = |line: &str| line.trim_end_matches(is_space) == "---";
        let mut lines = Lines { file, offset: file.len() - file.strip_prefix('\u{feff}').unwrap_or(file).len() };
        let opening = lines.by_ref().enumerate().find(|(_, line)| !line.trim().is_empty());
        let Some((blank_lines, _)) = opening.filter(|(_, line)| is_delimiter(line)) else {
            return Err(Skip::NoFrontMatter);
        };
        let start = lines.offset;
        let mut end = start;
        while let Some(line) = lines.next() {
            if is_delimiter(line) {
                let text = &file[start..end];
                let text = if text.contains('\r') {
                    text.replace("\r\n", "\n").replace('\r', "\n").into()
                } else {
                    text.into()
                };
                return Ok(Self {
                    text,
                    first_line: blank_lines + 2,
                    on_first_line: blank_lines == 0,
                    body_offset: lines.offset,
                });
            }
            end = lines.offset;
        }
        Err(Skip::Unclosed)
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry> = Vec::new();
        let (mut start, mut offset) = (0, 0);
        for (index, line) in self.text.split_inclusive('\n').enumerate() {
            if let Some((key, inline)) = line.split_once(':').filter(|(key, _)| is_key(key)) {
                start = offset;
                let inline = inline.trim_matches(is_space);
                entries.push(Entry { key, inline, source: "", line: self.first_line + index });
            }
            offset += line.len();
            if let Some(entry) = entries.last_mut() {
                entry.source = &self.text[start..offset];
            }
        }
        entries
    }

    /// The block with the first line of each of `entries` turned into a quoted string.
    pub fn with_quoted(&self, entries: &[&Entry]) -> String {
        let lines = self.text.split_inclusive('\n').zip(self.first_line..);
        lines
            .map(|(text, line)| match entries.iter().find(|entry| entry.line == line) {
                Some(entry) => format!("{}: {}\n", entry.key, Value::from(entry.text())).into(),
                None => Cow::Borrowed(text),
            })
            .collect()
    }
}

impl Entry<'_> {
    /// The value as plain text, less a pair of quotes around it.
    pub fn text(&self) -> &str {
        if self.inline.is_empty() {
            let rest = self.source.split_once('\n').map_or("", |(_, rest)| rest);
            return if rest.starts_with([' ', '\t']) { rest.trim() } else { "" };
        }
        let unquoted = |quote| self.inline.strip_prefix(quote)?.strip_suffix(quote);
        unquoted('"').or_else(|| unquoted('\'')).unwrap_or(self.inline)
    }

    pub fn is_left_open(&self) -> bool {
        let pairs = [('"', '"'), ('\'', '\''), ('[', ']'), ('{', '}')];
        pairs.into_iter().any(|(open, close)| self.inline.strip_prefix(open).is_some_and(|rest| !rest.contains(close)))
    }

    /// True if the first line holds a value, and not just the `|` or `>` that announces one.
    pub fn is_inline_text(&self) -> bool {
        let is_header = self
            .inline
            .strip_prefix(['|', '>'])
            .is_some_and(|flags| flags.len() <= 2 && flags.chars().all(|c| matches!(c, '1'..='9' | '+' | '-')));
        let has_space =
            self.source[self.key.len()..].starts_with(": ") || self.source[self.key.len()..].starts_with(":\t");
        has_space && !self.inline.is_empty() && !is_header
    }
}

/// White space as JavaScript's `trim` and `\s` define it.
pub fn is_space(c: char) -> bool {
    c == '\u{feff}' || c.is_whitespace() && c != '\u{85}'
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

/// Lines that end in LF, CRLF or CR.
struct Lines<'a> {
    file: &'a str,
    offset: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.file.get(self.offset..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        self.offset = self.file.len().min(self.offset + length + ending);
        Some(&rest[..length])
    }
}
