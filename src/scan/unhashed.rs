//! Reads what the hash leaves out: the free text in tools' own records, and Git's history.
//!
//! These are no part of the skill, so what is found there makes it `incomplete`, not `suspicious`.

use std::collections::HashSet;
use std::sync::LazyLock;

use bytes::Bytes;
use regex::bytes::Regex;

use super::Source;
use super::contents::Contents;
use super::file_text::Text;
use super::gaps::{UNREADABLE_CODE, UNREADABLE_FILE, USES_UNHASHED_FILE};
use crate::proof::snapshot::bookkeeping::{FINDER_FILE, LeftOut};
use crate::proof::snapshot::{Entry, File, Limits, RelPath, Snapshot};
use crate::proof::verdict::{Finding, Severity};
use crate::skill::git_objects::{Fault, Objects};

/// What Git can be asked without taking anything out of its history.
const HARMLESS: [&str; 4] = [
    r"(?:add|commit|config|fetch|init|push|remote|status|rev-parse|ls-files|ls-remote|lfs install|--version)\b",
    r"clone(?: --?[\w=-]+(?: \d+)?)* (?:https://|git@|<)",
    r"pull(?: --[\w-]+)*(?: origin\b| upstream\b| *(?:[`#\r\n]|$))",
    r"(?:checkout -b|switch -c) [\w/<>.-]+ *(?:[`#\r\n]|$)",
];
const HISTORY_WORDS: &str = "commits?|revisions?|branch(?:es)?|stash|reflog|checkout|check out|version control";

/// The static rules, as they are run over a set of files.
pub type Judge<'a> = &'a dyn Fn(&Snapshot) -> Vec<Finding>;

/// Where a skill speaks of Git or its history.
struct Mention<'a> {
    file: &'a str,
    line: usize,
    names_git: bool,
}

/// What is found in messages, logs and settings, and in any plain text among the binary records.
pub fn records(left_out: &[LeftOut], contents: &Contents, limits: &Limits, judge: Judge<'_>) -> Vec<Finding> {
    let hashed: HashSet<_> = contents.members.iter().map(|member| member.digest).collect();
    let history_fits = history_fits(left_out, limits);
    let (mut files, mut findings) = (Snapshot::default(), Vec::new());
    // Hooks are known byte for byte.
    let is_wanted = |file: &&LeftOut| file.size > 0 && (history_fits || !file.is_bulk) && !is_hook(&file.path);
    for record in left_out.iter().filter(is_wanted) {
        let Some(content) = &record.content else {
            findings.push(Finding::new(&UNREADABLE_FILE, record.path.as_str(), 1, limits.file_too_large()));
            continue;
        };
        let file = File::new(with_values_apart(record, content), false);
        if !hashed.contains(&file.digest) {
            files.insert(record.path.clone(), Entry::File(file));
        }
    }
    let found = if files.entries().len() == 0 { Vec::new() } else { judge(&files) };
    // History holds programs and archives that were once honest files of the skill.
    let is_history = |path: &str| path.contains("/objects/");
    let counts = |finding: &Finding| {
        finding.severity >= Severity::High || finding.rule == UNREADABLE_CODE.id && !is_history(&finding.file)
    };
    findings.extend(found.into_iter().filter(counts).map(|finding| {
        let message = format!("this file is not hashed, and holds what `{}` finds: {}", finding.rule, finding.message);
        Finding { excerpt: finding.excerpt, ..Finding::new(&USES_UNHASHED_FILE, &finding.file, 1, message) }
    }));
    findings
}

/// What is found in files and messages that only Git's objects hold.
///
/// An old version does no harm while nothing takes it out, so it is read only if the skill speaks of Git or of history.
pub fn history(
    left_out: &[LeftOut],
    contents: &Contents,
    (texts, sources): (&[Text<'_>], &[Source<'_>]),
    limits: &Limits,
    judge: Judge<'_>,
) -> Option<Finding> {
    let own = left_out.iter().filter(|file| file.is_bulk).map(|file| (file.path.as_str(), file.content.as_ref()));
    // A repository further in is hashed, but its objects are packed all the same.
    let nested = contents.members.iter().filter(|member| !member.is_text() && member.path.contains("objects/"));
    let mut stores: Vec<_> = own.chain(nested.map(|member| (member.path.as_str(), Some(&member.bytes)))).collect();
    if stores.is_empty() {
        return None;
    }
    let mention = mention(texts, sources)?;
    stores.sort_unstable_by_key(|&(path, _)| path);

    let (mut objects, mut fault) = (Objects::new(limits), None);
    let fits = history_fits(left_out, limits);
    for (path, content) in stores {
        let content = content.filter(|_| fits).ok_or(Fault::TooLarge);
        fault = fault.or(content.and_then(|content| objects.add(path, content)).err());
    }
    let hashed: HashSet<_> = contents.members.iter().map(|member| member.digest).collect();
    let files = objects.into_files().into_iter().map(|(path, content)| (path, File::new(content, false)));
    let files = files.filter(|(_, file)| !hashed.contains(&file.digest)).map(|(path, file)| (path, Entry::File(file)));
    let found = judge(&files.collect());

    let threat = found.iter().find(|finding| finding.severity >= Severity::High);
    let gap = || found.iter().find(|finding| finding.is_gap() && mention.names_git);
    let message = match (threat.or_else(gap), fault) {
        (Some(found), _) => {
            let (id, name) = found.file.split_once('/').unwrap_or_default();
            format!(
                "can take `{name}` out of Git's history (object {id}), where `{}` finds: {}",
                found.rule, found.message
            )
        }
        (None, Some(fault)) if mention.names_git => {
            format!("can take files out of Git's history, which was not read: {fault}")
        }
        _ => return None,
    };
    Some(Finding::new(&USES_UNHASHED_FILE, mention.file, mention.line, message))
}

/// All or nothing, since which files were kept first is a matter of chance.
fn history_fits(left_out: &[LeftOut], limits: &Limits) -> bool {
    left_out.iter().filter(|file| file.is_bulk).map(|file| file.size).sum::<u64>() <= limits.history_bytes()
}

fn is_hook(path: &RelPath) -> bool {
    path.as_str().rsplit('/').nth(1) == Some("hooks")
        && !path.as_str().contains("refs/")
        && path.file_name() != FINDER_FILE
}

/// A record wraps its free text, which a script would cut out before running it.
fn with_values_apart(record: &LeftOut, content: &Bytes) -> Bytes {
    if record.path.file_name() == FINDER_FILE {
        // Finder writes names and comments in UTF-16.
        let letters = content.iter().copied().filter(|&byte| byte != 0);
        return content.iter().copied().chain([0]).chain(letters).collect();
    }
    let Some(text) = str::from_utf8(content).ok().filter(|_| !record.is_bulk) else { return content.clone() };
    let values = text.lines().filter_map(|line| [": ", " = ", "\t"].iter().find_map(|mark| line.split_once(mark)));
    let values = values.map(|(_, value)| value.trim_matches(['"', ',']));
    std::iter::once(text).chain(values).collect::<Vec<_>>().join("\n\n").into()
}

fn mention<'a>(texts: &'a [Text<'a>], sources: &'a [Source<'a>]) -> Option<Mention<'a>> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        // The first group takes up what is harmless, such as a command or the end of a repository's address.
        let git = r#"g['"\\]*i['"\\]*t"#;
        let harmless = format!(r"\bgit +(?:{})|\w\.git\b|\bgit[@+:]", HARMLESS.join("|"));
        Regex::new(&format!(r"(?i-u)({harmless})|\b({git}|gitpython|pygit2|dulwich)\b|\b(?:{HISTORY_WORDS})\b"))
            .expect("the pattern is valid")
    });
    let written = texts.iter().map(|text| (text.path, 1, &*text.text));
    let decoded = sources.iter().filter(|source| source.origin == super::Origin::Hidden);
    let mut first = None;
    for (file, first_line, text) in written.chain(decoded.map(|source| (source.file, source.first_line, &*source.text)))
    {
        for found in WORDS.captures_iter(text.as_bytes()).filter(|found| found.get(1).is_none()) {
            let line = || first_line + text[..found.get_match().start()].matches('\n').count();
            if found.get(2).is_some() {
                return Some(Mention { file, line: line(), names_git: true });
            }
            first.get_or_insert_with(|| Mention { file, line: line(), names_git: false });
        }
    }
    first
}
