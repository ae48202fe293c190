//! Every file of a skill, with its archives opened, sorted into text, data and what cannot be read.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use bytes::Bytes;

use super::gaps::{LINK_LEAVES_SKILL, UNREADABLE_CODE, UNREADABLE_FILE, USES_UNHASHED_FILE};
use super::kind::{self, Content, Name};
use super::links::{Destination, Links};
use super::structure::DISGUISED_CODE;
use super::{Finding, Rule, mentions};
use crate::canonical::{Digest, text};
use crate::skill::Language;
use crate::snapshot::archive::{self, Format, Unpacker};
use crate::snapshot::{Entry, File, Limits, RelPath, Snapshot};

pub struct Contents {
    pub members: Vec<Member>,
    /// What was found on the way, mostly gaps.
    pub findings: Vec<Finding>,
    limits: Limits,
    unpacker: Unpacker,
}

pub struct Member {
    /// A member of an archive is `tools.zip!start.sh`.
    pub path: String,
    pub digest: Digest,
    pub bytes: Bytes,
    pub content: Content,
    pub name: Name,
}

pub struct Text<'a> {
    pub path: &'a str,
    pub text: Cow<'a, str>,
    /// Absent unless the whole file is code.
    pub language: Option<Language>,
}

impl Contents {
    pub fn open(files: &Snapshot, limits: &Limits) -> Self {
        let mut contents =
            Self { members: Vec::new(), findings: Vec::new(), limits: *limits, unpacker: Unpacker::new(limits) };
        contents.add_all("", &files.entries().collect::<Vec<_>>(), 0);
        contents
    }

    /// Everything that a model or an interpreter could read, and findings for what is run under a false name.
    pub fn texts(&self) -> (Vec<Text<'_>>, Vec<Finding>) {
        let (readable, binary): (Vec<&Member>, Vec<&Member>) = self.members.iter().partition(|member| member.is_text());
        let mut texts: Vec<Text<'_>> = readable.iter().map(|member| member.text()).collect();
        let runs = mentions::runs(&texts, binary.len());
        let run_as = |path: &str| runs.get(kind::file_name(path)).copied();
        let mut findings = Vec::new();
        for (text, member) in texts.iter_mut().zip(readable) {
            let run_as = run_as(text.path).filter(|_| member.name != Name::Script && !text.text.starts_with("#!"));
            if member.name == Name::Media && (run_as.is_some() || text.text.starts_with("#!")) {
                findings.push(Finding::new(&DISGUISED_CODE, text.path, 1, "this is a script, not a media file"));
            }
            text.language = run_as.or(text.language);
        }
        for member in binary.into_iter().filter(|member| matches!(member.content, Content::Data | Content::LfsPointer))
        {
            // A shell steps over the lines that it cannot make sense of.
            if let language @ Some(_) = run_as(&member.path) {
                let rule = if member.name == Name::Media { &DISGUISED_CODE } else { &UNREADABLE_CODE };
                findings.push(Finding::new(rule, &member.path, 1, "the skill runs this file, which is not a script"));
                texts.push(Text { language, ..member.text() });
            }
        }
        (texts, findings)
    }

    pub fn data_files(&self) -> usize {
        self.members.iter().filter(|member| matches!(member.content, Content::Data | Content::LfsPointer)).count()
    }

    /// `prefix` is empty, or the path of the archive that holds the entries and a `!`.
    fn add_all(&mut self, prefix: &str, entries: &[(&RelPath, &Entry)], depth: usize) {
        let mut links = Vec::new();
        for (path, entry) in entries {
            let shown = format!("{prefix}{path}");
            match entry {
                Entry::File(file) => self.add(shown, file, depth),
                Entry::Link { target } => links.push((path.as_str(), target.as_str())),
                Entry::Unreadable { reason } => self.report(&UNREADABLE_FILE, &shown, reason),
            }
        }
        if !links.is_empty() {
            self.add_links(prefix, &links, entries, depth);
        }
    }

    fn add_links(&mut self, prefix: &str, links: &[(&str, &str)], entries: &[(&RelPath, &Entry)], depth: usize) {
        let resolver = Links::new(links.iter().copied());
        let entries: HashMap<&str, &Entry> = entries.iter().map(|(path, entry)| (path.as_str(), *entry)).collect();
        let mut aliases = HashSet::new();
        for (path, target) in links {
            let shown = format!("{prefix}{path}");
            match resolver.resolve(path, target) {
                Destination::Outside => self.report(&LINK_LEAVES_SKILL, &shown, &format!("it links to {target}")),
                Destination::Unhashed => self.report(&USES_UNHASHED_FILE, &shown, &format!("it links to {target}")),
                Destination::Loop => self.report(&UNREADABLE_FILE, &shown, "its links lead in a circle"),
                // `run.py` may lead to `notes.txt`, which is then read under both names.
                Destination::Inside(real) => {
                    let role =
                        |path| (Name::of(path), Language::named(&kind::extension(path)), super::hooks::role(path));
                    if let Some(Entry::File(file)) = entries.get(real.as_str())
                        && role(path) != role(&real)
                        && aliases.insert((file.digest, role(path)))
                    {
                        self.add(shown, file, depth);
                    }
                }
            }
        }
    }

    fn add(&mut self, path: String, file: &File, depth: usize) {
        let (content, name) = (file.content.as_deref().map_or(Content::Data, Content::of), Name::of(&path));
        let bytes = file.content.clone().unwrap_or_default();
        // Finder's record of a file takes that file's name.
        let name = if bytes.starts_with(b"\0\x05\x16\x07") && kind::file_name(&path).starts_with("._") {
            Name::Unknown
        } else {
            name
        };
        match (content, name) {
            _ if file.content.is_none() => self.report(&UNREADABLE_FILE, &path, &self.limits.file_too_large()),
            (Content::Archive(format), _) => self.add_archive(&path, format, &bytes, depth),
            (Content::Program(what), Name::Media) => self.report(&DISGUISED_CODE, &path, &format!("it is {what}")),
            (Content::Program(what), _) => self.report(&UNREADABLE_CODE, &path, &format!("it is {what}")),
            (Content::Sealed(what), _) => self.report(&UNREADABLE_FILE, &path, &format!("it is {what}")),
            (Content::LfsPointer, Name::Script | Name::Program | Name::Archive) => {
                self.report(&UNREADABLE_CODE, &path, "it is a Git LFS pointer, so the code itself is not here");
            }
            (Content::Data, Name::Script) | (Content::Data | Content::Text, Name::Program) if !bytes.is_empty() => {
                self.report(&UNREADABLE_CODE, &path, "it is named like code, but is not source text");
            }
            (Content::Data, Name::Document | Name::Archive) => {
                self.report(&UNREADABLE_FILE, &path, "its content is not what its name says");
            }
            (Content::Data, _) if bytes.starts_with(b"#!") => {
                self.report(&UNREADABLE_CODE, &path, "it is a script that carries binary data");
            }
            _ => {}
        }
        if !matches!(content, Content::Archive(Format::Zip | Format::Tar)) && archive::ends_in_zip(&bytes) {
            self.add_archive(&path, Format::Zip, &bytes, depth);
        }
        self.members.push(Member { path, digest: file.digest, bytes, content, name });
    }

    fn add_archive(&mut self, path: &str, format: Format, bytes: &Bytes, depth: usize) {
        if depth >= self.limits.archive_depth {
            let reason = format!("archives are nested over {depth} deep; raise the limit with --max-archive-depth");
            return self.report(&UNREADABLE_FILE, path, &reason);
        }
        let unpacked = self.unpacker.unpack(format, kind::file_name(path), bytes);
        if let Some(fault) = &unpacked.fault {
            self.report(&UNREADABLE_FILE, path, &format!("the archive cannot be read to its end: {fault}"));
        }
        let entries: Vec<_> = unpacked.members.iter().map(|(path, entry)| (path, entry)).collect();
        self.add_all(&format!("{path}!"), &entries, depth + 1);
    }

    fn report(&mut self, rule: &Rule, path: &str, reason: &str) {
        self.findings.push(Finding::new(rule, path, 1, reason));
    }
}

impl Member {
    /// What is named as text is read as text, whatever else it also is.
    fn is_text(&self) -> bool {
        match self.content {
            Content::Text => true,
            Content::LfsPointer => false,
            _ => matches!(self.name, Name::Script | Name::Document | Name::Data) || self.bytes.starts_with(b"#!"),
        }
    }

    fn text(&self) -> Text<'_> {
        let text = text::decode(&self.bytes);
        Text { path: &self.path, language: kind::language(&self.path, &text), text }
    }
}

impl Text<'_> {
    pub fn name(&self) -> &str {
        kind::file_name(self.path)
    }
}
