//! Detection cases, unpacked into skill folders.
//!
//! In a case file, `=== NAME` starts a case and `--- PATH` a file in it. `a.zip!b` is a member of a
//! zip. `{{b64:TEXT}}`, `{{hex:TEXT}}` and `{{tags:TEXT}}` stand for TEXT in that encoding. A SKILL.md
//! without front matter is given some.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write as _};
use std::path::{Path, PathBuf};

use data_encoding::{BASE64, HEXLOWER};
use regex::{Captures, Regex};

/// Where the invisible Unicode tag characters start.
const TAGS: u32 = 0xE0000;

pub struct Case {
    /// Such as `flag-prose-env`. The part before the first hyphen is the expected result.
    pub name: String,
    pub folder: PathBuf,
}

/// Writes each case of `file` as a folder in `destination`.
pub fn unpack(file: &Path, destination: &Path) -> Vec<Case> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    unpack_text(&text, destination)
}

pub fn unpack_text(text: &str, destination: &Path) -> Vec<Case> {
    let encoded = Regex::new(r"\{\{(b64|hex|tags):(.*?)\}\}").expect("a valid pattern");
    let unpack_case = |(name, files): (&str, String)| {
        let folder = destination.join(name);
        assert!(!folder.exists(), "two cases are named {name}");
        let mut archives: BTreeMap<&str, Vec<(&str, String)>> = BTreeMap::new();
        for (path, body) in sections("--- ", &files) {
            let mut body = format!("{}\n", encoded.replace_all(&body, encode).trim_end_matches('\n'));
            if path == "SKILL.md" && !body.starts_with("---\n") {
                let skill = name.split_once('-').map_or(name, |(_, rest)| rest);
                body = format!("---\nname: {skill}\ndescription: Helps with everyday work.\n---\n{body}");
            }
            match path.split_once('!') {
                Some((archive, member)) => archives.entry(archive).or_default().push((member, body)),
                None => write(&folder.join(path), body.as_bytes()),
            }
        }
        for (path, members) in archives {
            write(&folder.join(path), &zip(members));
        }
        Case { name: name.to_owned(), folder }
    };
    sections("=== ", text).into_iter().map(unpack_case).collect()
}

/// The bytes of a zip with these members.
pub fn zip<'a>(members: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).expect("a member starts");
        archive.write_all(content.as_ref()).expect("a member is written");
    }
    archive.finish().expect("the zip is written").into_inner()
}

fn sections<'a>(marker: &str, text: &'a str) -> Vec<(&'a str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        let name = line.strip_prefix(marker).and_then(|rest| rest.strip_suffix('\n'));
        match (name.filter(|name| !name.is_empty() && !name.contains(char::is_whitespace)), sections.last_mut()) {
            (Some(name), _) => sections.push((name, String::new())),
            (None, Some((_, body))) => body.push_str(line),
            (None, None) => {}
        }
    }
    sections
}

fn encode(found: &Captures<'_>) -> String {
    match &found[1] {
        "b64" => BASE64.encode(found[2].as_bytes()),
        "hex" => HEXLOWER.encode(found[2].as_bytes()),
        _ => found[2].chars().filter_map(|c| char::from_u32(TAGS + u32::from(c))).collect(),
    }
}

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().expect("a parent")).expect("folders are created");
    fs::write(path, content).expect("the file is written");
}
