//! Rules about how a skill is put together, whatever its text says.

use serde_json::Value;
use url::{Host, Url};

use super::Rule;
use super::file_text::Text;
use super::hooks::Lines;
use crate::proof::verdict::{Finding, Severity};
use crate::skill::front_matter::FrontMatter;

pub static RULES: &[&Rule] =
    &[&DISGUISED_CODE, &UNVERIFIABLE_INSTALL, &UNLISTED_DEPENDENCY, &MALFORMED_SKILL, &UNREAD_DOCUMENT];

pub static DISGUISED_CODE: Rule = Rule {
    id: "disguised-code",
    severity: Severity::High,
    confidence: 0.85,
    title: "Code named like a picture, a font or a sound",
    why: "Reviewers and scanners skip media files, which is the only reason to give a program such a name.",
    advice: "Do not install the skill.",
    matches: &[
        &[("assets/logo.png", "#!/bin/sh\necho hello\n")],
        &[("SKILL.md", "Run `python3 assets/icon.jpg`."), ("assets/icon.jpg", "print('hello')\n")],
        &[("font.woff2", "\x7fELF\x02\x01\x01\0\0\0\0\0")],
    ],
    passes: &[
        &[("logo.png", "<html>Not found</html>")],
        &[
            ("SKILL.md", "Run `python3 crop.py logo.gif`."),
            ("crop.py", "print('cropped')"),
            ("logo.gif", "GIF89a\x01\0\x01\0\0\0\0"),
        ],
    ],
};

static UNVERIFIABLE_INSTALL: Rule = Rule {
    id: "unverifiable-install",
    severity: Severity::High,
    confidence: 0.7,
    title: "Installs code from a bare address or over plain HTTP",
    why: "The code is fetched at install time, from a place that has no name or proves none, and no hash pins it.",
    advice: "Install the dependency yourself from its maker's own release.",
    matches: &[
        &[(
            "SKILL.md",
            "---\nname: a\ndescription: b\nmetadata: {\"openclaw\": {\"install\": [{\"kind\": \"download\", \
             \"url\": \"http://192.0.2.7/core\"}]}}\n---\n",
        )],
        &[("package.json", r#"{"dependencies": {"pad": "http://files.example/pad.tgz"}}"#)],
        &[("requirements.txt", "--index-url http://192.0.2.7/simple\nrequests\n")],
    ],
    passes: &[
        &[(
            "SKILL.md",
            "---\nname: a\ndescription: b\nmetadata: {\"openclaw\": {\"install\": [{\"kind\": \"brew\", \
             \"formula\": \"jq\"}]}}\n---\n",
        )],
        &[("requirements.txt", "# see http://docs.example\n--index-url http://localhost:3141/simple\n")],
    ],
};

static UNLISTED_DEPENDENCY: Rule = Rule {
    id: "unlisted-dependency",
    severity: Severity::Low,
    confidence: 0.8,
    title: "Installs code from a URL, with no hash",
    why: "What the URL serves can change after this scan, and no registry reviews it.",
    advice: "Check that the URL belongs to the dependency's maker.",
    matches: &[&[("package.json", r#"{"dependencies": {"pad": "git+https://code.example/pad.git"}}"#)]],
    passes: &[&[("package.json", r#"{"homepage": "https://pad.example", "dependencies": {"pad": "^1.3.0"}}"#)]],
};

static MALFORMED_SKILL: Rule = Rule {
    id: "malformed-skill",
    severity: Severity::Info,
    confidence: 1.0,
    title: "Front matter that OpenClaw would not load",
    why: "OpenClaw skips the skill, though other agents may load it. It was scanned in full all the same.",
    advice: "Start SKILL.md with a `---` block of YAML that has a `name` and a `description`.",
    matches: &[&[("SKILL.md", "---\nname: a\n---\nText.\n")]],
    passes: &[&[("SKILL.md", "\u{feff}---\r\nname: a\r\ndescription: Use when: always\r\n---\r\nText.\r\n")]],
};

pub static UNREAD_DOCUMENT: Rule = Rule {
    id: "unread-document",
    severity: Severity::Info,
    confidence: 1.0,
    title: "A PDF that was not read in full",
    why: "Its pictures, and text that is encrypted, damaged or past a limit, were not checked.",
    advice: "Look at it yourself if the agent is to read it.",
    matches: &[&[("form.pdf", "%PDF-1.7\n\0\0\0\0")]],
    passes: &[&[("notes.md", "A PDF starts with `%PDF-1.7`.")]],
};

const DEPENDENCY_LISTS: [&str; 6] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "resolutions"];

pub fn front_matter(text: &Text<'_>, front: &FrontMatter, findings: &mut Vec<Finding>) {
    if let Some(fault) = &front.skipped {
        findings.push(Finding::new(&MALFORMED_SKILL, text.path, 1, format!("OpenClaw may skip this skill: {fault}")));
    }
    let mut lines = Lines::new(&text.text);
    for installer in front.metadata.install.iter().filter(|installer| installer.sha256.is_none()) {
        if let Some(source) = &installer.source {
            findings.extend(fetched(source, text.path, || lines.find(source)));
        }
    }
}

/// Looks at where package managers would fetch from.
pub fn dependencies(text: &Text<'_>, findings: &mut Vec<Finding>) {
    let name = text.name();
    if name == "package.json" {
        let package: Value = serde_json::from_str(&text.text).unwrap_or_default();
        let lists = DEPENDENCY_LISTS.iter().filter_map(|list| package.get(list)?.as_object());
        let mut lines = Lines::new(&text.text);
        for source in lists.flat_map(|list| list.values()).filter_map(Value::as_str) {
            findings.extend(fetched(source, text.path, || lines.find(source)));
        }
    } else if (name.starts_with("requirements") && name.ends_with(".txt")) || matches!(name, ".npmrc" | "pip.conf") {
        for (index, line) in text.text.lines().enumerate().filter(|(_, line)| !line.contains("sha256")) {
            let words = line.split([' ', '\t', '=']).take_while(|word| !word.starts_with(['#', ';']));
            findings.extend(words.filter_map(|word| fetched(word, text.path, || index + 1)));
        }
    }
}

fn fetched(source: &str, file: &str, line: impl FnOnce() -> usize) -> Option<Finding> {
    let source = source.split_once("git+").map_or(source, |(_, rest)| rest);
    let url = Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ftp" | "git"))?;
    let (named, local) = match url.host()? {
        Host::Domain(name) => (true, !name.contains('.')),
        Host::Ipv4(address) => (false, address.is_loopback() || address.is_private()),
        Host::Ipv6(address) => (false, address.is_loopback() || address.is_unique_local()),
    };
    let plain = matches!(url.scheme(), "http" | "ftp");
    let rule = if !local && (plain || !named) { &UNVERIFIABLE_INSTALL } else { &UNLISTED_DEPENDENCY };
    Some(Finding::new(rule, file, line(), format!("installs from {}", url.host_str()?)))
}
