//! The code in a document: blocks, inline spans and bare command lines.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::layers::searcher;
use crate::skill::Language;
use crate::skill::markdown::{Line, Role};

pub struct Snippet {
    pub bytes: Range<usize>,
    /// From 1.
    pub line: usize,
    pub language: Language,
}

/// Tags of blocks that hold prose, in which commands are looked for line by line.
const PROSE_TAGS: [&str; 2] = ["markdown", "md"];
const UNSPECIFIC_TAGS: [&str; 6] = ["", "text", "txt", "plain", "plaintext", "none"];

/// Programs whose name starts a command wherever it stands in a line of prose.
static PROGRAMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let programs = [
        "curl ",
        "wget ",
        "bash -",
        "sh -c",
        "nc -",
        "ncat ",
        "socat ",
        "powershell -",
        "iwr ",
        "irm ",
        "rm -",
        "xattr -",
    ];
    searcher(&programs)
});

/// Programs whose name starts a command at the start of a line.
const LINE_PROGRAMS: [&str; 36] = [
    "$", "echo", "printf", "cat", "tar", "zip", "env", "printenv", "sudo", "eval", "python", "python3", "node", "perl",
    "ruby", "php", "nc", "scp", "rsync", "ssh", "dd", "chmod", "crontab", "(crontab", "base64", "openssl", "dig",
    "nslookup", "find", "cp", "mv", "iex", "IEX", "export", "source", "mkfifo",
];

pub fn snippets(text: &str, lines: &[Line]) -> Vec<Snippet> {
    let mut found = Vec::new();
    let mut programs = PROGRAMS.find_iter(text).map(|program| program.start()).peekable();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        let body = &text[line.body..line.end];
        let is_indented = |line: &Line| {
            line.role == Role::Text && (line.body - line.start >= 4 || text[line.start..].starts_with('\t'))
        };
        let tag = || {
            body.trim_start_matches(['`', '~', ' ', '{', '.']).split([' ', ',', ':', '}']).next().unwrap_or_default()
        };
        let block = if line.role == Role::OpeningFence && !PROSE_TAGS.contains(&tag()) {
            Some((tag(), index + 1, lines[index + 1..].iter().take_while(|line| line.role == Role::Fenced).count()))
        } else if is_indented(line)
            && index > 0
            && lines[index - 1].role == Role::Blank
            && !body.starts_with(char::is_uppercase)
        {
            Some((
                "",
                index,
                lines[index..].iter().take_while(|line| is_indented(line) || line.role == Role::Blank).count(),
            ))
        } else {
            None
        };
        if let Some((tag, first, count @ 1..)) = block {
            let bytes = lines[first].start..lines[first + count - 1].end;
            let unspecific =
                || if UNSPECIFIC_TAGS.contains(&tag) { guess(&text[bytes.clone()]) } else { Language::Other };
            found.push(Snippet { language: Language::named(tag).unwrap_or_else(unspecific), bytes, line: first + 1 });
            index = first + count;
            continue;
        }

        index += 1;
        let mut add =
            |bytes: Range<usize>| found.push(Snippet { language: guess(&text[bytes.clone()]), bytes, line: index });
        while programs.next_if(|&at| at < line.body).is_some() {}
        let first_word = body.bytes().take(9).position(|byte| byte == b' ').map(|length| &body[..length]);
        if matches!(body.as_bytes(), [b'a'..=b'z' | b'$' | b'(' | b'I', .., last] if *last != b'.')
            && first_word.is_some_and(|word| LINE_PROGRAMS.contains(&word))
        {
            add(line.body..line.end);
            continue;
        }
        let (mut ticks, mut prose) = (memchr::memchr_iter(b'`', body.as_bytes()).map(|at| line.body + at), line.body);
        loop {
            let opening = ticks.next().unwrap_or(line.end);
            let starts_word = |at: &usize| *at >= prose && !text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric());
            if let Some(program) = std::iter::from_fn(|| programs.next_if(|&at| at < opening)).find(starts_word) {
                add(program..program + text[program..opening].trim_end_matches(['.', ' ', '"']).len());
            }
            let Some(closing) = ticks.find(|&at| !text[opening..at].bytes().all(|byte| byte == b'`')) else { break };
            let start = closing - text[opening..closing].trim_start_matches('`').len();
            if text[start..closing].contains([' ', '(']) {
                add(start..closing);
            }
            prose = closing + 1;
            while text[prose..].starts_with('`') && ticks.next().is_some() {
                prose += 1;
            }
        }
    }
    found
}

/// The language of code that does not name its own.
pub fn guess(code: &str) -> Language {
    let code = code.trim_start();
    let starts = |openings: &[&str]| openings.iter().any(|opening| code.starts_with(opening));
    if let Some(language) = code.starts_with("#!").then(|| Language::of_file("", code)).flatten() {
        language
    } else if starts(&["const ", "let ", "var ", "function ", "fetch(", "require(", "await ", "import {"])
        || starts(&["import "]) && code.lines().next().is_some_and(|line| line.contains(" from "))
    {
        Language::JavaScript
    } else if starts(&["import ", "from ", "def ", "exec(", "os.", "requests.", "subprocess.", "__import__"]) {
        Language::Python
    } else if starts(&[
        "Invoke-",
        "iex",
        "IEX",
        "iwr ",
        "irm ",
        "Set-",
        "Get-",
        "New-",
        "Add-",
        "Start-",
        "(New-Object",
    ]) {
        Language::PowerShell
    } else {
        Language::Shell
    }
}
