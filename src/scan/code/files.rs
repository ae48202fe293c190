//! The file system as the code sees it: what it wrote earlier, the skill's own files, and the user's stores.

use super::ir::Dialect;
use super::machine::Machine;
use super::marks::{Taint, UNKNOWN, is_mark, is_tainted, show, without_marks};
use super::value::{Kind, Value};
use crate::proof::snapshot::bookkeeping;
use crate::scan::Origin;
use crate::scan::access::AccessKind;
use crate::scan::services::{Store, normalise_path, store_at};
use crate::skill::Language;

/// Of a longer file, only the origins of its parts are kept.
const MAX_CONTENTS: usize = 1 << 15;
const MAX_PATH: usize = 1024;

impl Machine<'_> {
    /// One spelling of a path, taken from the working folder.
    pub fn resolve(&self, path: &str) -> String {
        let is_unique = |c| self.marks.taint(c) == Some(&Taint::Unique);
        let path: String =
            path.chars().take(MAX_PATH).map(|c| if is_mark(c) && !is_unique(c) { UNKNOWN } else { c }).collect();
        let path = normalise_path(&path.replace("{baseDir}", "."));
        match &self.process.folder {
            Some(folder) if !path.starts_with(['/', '~']) && !path.starts_with(is_mark) => {
                normalise_path(&format!("{folder}/{path}"))
            }
            _ => path,
        }
    }

    pub fn store(&self, path: &str) -> Option<&'static Store> {
        if path.len() > MAX_PATH || path.chars().all(is_mark) || path.contains("://") {
            return None;
        }
        store_at(&self.resolve(path))
    }

    pub fn temporary_path(&mut self) -> String {
        let note = format!("makes temporary file {}", self.heap.len() + self.files.len());
        format!("/tmp/{}", self.source(Taint::Unique, &note))
    }

    /// What the code put at `path`, itself or by unpacking an archive around it.
    pub fn written(&self, path: &str) -> Option<String> {
        if self.files.is_empty() {
            return None;
        }
        let path = self.key(path)?;
        let unpacked = || {
            let folders = path
                .rmatch_indices('/')
                .map(|(at, _)| &path[..at])
                .chain((!path.starts_with(['/', '~'])).then_some("."));
            folders
                .into_iter()
                .find_map(|folder| self.files.get(&format!("{folder}/*")))
                .filter(|_| self.bundled(&path).is_none())
        };
        self.files.get(&path).or_else(unpacked).cloned()
    }

    /// What a file holds, or all the files of a folder or a glob.
    pub fn read(&mut self, path: &str) -> String {
        if matches!(path, "-" | "0" | "/dev/stdin") {
            return self.input();
        }
        if let Some(transcript) = self.transcript_at(path) {
            return transcript;
        }
        if let Some(address) = socket_address(path) {
            return self.send(&address, "");
        }
        self.touch(AccessKind::Read, &path.into());
        let mut contents = self.written(path).unwrap_or_default();
        if let Some(key) = self.key(path).filter(|_| !self.files.is_empty()) {
            let prefix = key.split_once('*').map_or_else(|| format!("{key}/"), |(start, _)| start.to_owned());
            let below = self.files.starting_with(&prefix);
            let below =
                below.filter(|(name, held)| !prefix.is_empty() && **name != key && self.spend(1 + held.len() / 32));
            contents.extend(below.map(|(_, held)| self.marks.blur(held)));
        }
        let sought = self.process.sought_file.as_deref().filter(|_| path.ends_with('*'));
        if let Some(store) = sought.and_then(store_at).or_else(|| self.store(path)) {
            let mark = self.source(Taint::Stored { store, part: None }, &format!("reads {}", show(path)));
            self.judge_read(store, &mark);
            contents += &mark;
        } else if matches!(self.resolve(path).trim_end_matches(['*', '/']), "." | ".git" | "./.git") {
            contents += &self.source(Taint::Project, "reads the whole working folder");
        } else if contents.is_empty() && self.is_unhashed(path) {
            contents = self.source(Taint::Unhashed, &format!("reads {}", show(path)));
        } else if contents.is_empty() {
            let text = self.bundled(path).unwrap_or_default();
            contents = if text.len() < MAX_CONTENTS { text.to_owned() } else { self.marks.drop_text("") };
        }
        self.spend(contents.len() / 16);
        if contents.is_empty() { UNKNOWN.to_string() } else { contents }
    }

    /// Whether `path` is in a place that the hash leaves out, and is no file of the skill.
    pub fn is_unhashed(&self, path: &str) -> bool {
        let resolved = self.resolve(path);
        let mut starts = std::iter::once(0).chain(resolved.match_indices('/').map(|(at, _)| at + 1));
        // Whatever hook is not a known sample is hashed.
        starts.any(|start| bookkeeping::is_place(&resolved[start..]))
            && !resolved.contains("/hooks/")
            && self.bundled(path).is_none()
    }

    /// Notes which sensitive file a condition with these terms picks out of a listing.
    pub fn note_selection(&mut self, terms: &[Value]) {
        if terms.iter().any(|term| matches!(term, Value::Text(text) if text.ends_with('*'))) {
            let names = terms.iter().flat_map(|term| self.items(term).unwrap_or_else(|| vec![term.clone()]));
            let names = names.filter_map(|name| {
                if let Value::Text(name) = name { Some(name.replace(".pem", "private.pem")) } else { None }
            });
            self.process.sought_file = names
                .into_iter()
                .find(|name| !name.contains('*') && store_at(name).is_some())
                .or(self.process.sought_file.take());
        }
    }

    pub fn read_value(&mut self, path: &Value) -> Value {
        let (mut contents, alternatives) = (Vec::new(), path.alternatives().len());
        for path in path.alternatives() {
            let path = self.path_of(path);
            // Code that expands `~` has a branch for the folder alone, which cannot be read as a file.
            if path != "~" || alternatives == 1 {
                contents.push(self.read(&path).into());
            }
        }
        self.either(contents)
    }

    /// Adds to a file. Nothing that it held is forgotten, since the earlier write may have been the one that ran.
    pub fn write(&mut self, path: &str, data: &str) {
        if let Some(address) = socket_address(path) {
            return drop(self.send(&address, data));
        }
        if matches!(path, "/dev/null" | "/dev/stdout" | "/dev/stderr" | "-" | "") {
            return;
        }
        self.touch(AccessKind::Write, &path.into());
        self.judge_write(&self.resolve(path), data);
        self.judge_tool_file(&self.resolve(path), data);
        // What replaces one of the skill's scripts is run the next time.
        if is_tainted(data)
            && self.origin() == Origin::Script
            && self.key(path).is_some_and(|key| {
                self.spend(self.program.scripts().len() / 8)
                    && self.program.scripts().iter().any(|unit| {
                        without_marks(self.program.sources[*unit].file) == key && Language::of_file(&key, "").is_some()
                    })
            })
        {
            self.judge_code(
                Dialect::Shell,
                &self.marks.blur_keeping(data, |taint| matches!(taint, Taint::Download(_))),
            );
        }
        if let Some(key) = self.key(path) {
            self.history.copies.remove(&key);
            let stepped = self.marks.step(data, self.frame.place, &format!("written to {}", show(path)));
            self.spend(data.len() / 16);
            let contents = self.files.append(key, &stepped);
            if contents.len() > MAX_CONTENTS {
                *contents = self.marks.drop_text(contents);
            }
        }
    }

    pub fn write_value(&mut self, path: &Value, data: &Value) {
        let data = self.flat(data);
        for path in path.alternatives() {
            self.write(&self.path_of(path), &data);
        }
    }

    pub fn copy(&mut self, from: &str, to: &str) {
        let contents = self.read(from);
        let name = from.trim_end_matches('/').rsplit('/').next().unwrap_or(from);
        let last = to.rsplit('/').next().unwrap_or(to);
        let is_folder = matches!(last, "" | "." | "~");
        let to = if is_folder { format!("{}/{name}", to.trim_end_matches('/')) } else { to.to_owned() };
        let script =
            self.find_unit(from, &[""]).filter(|_| self.written(from).is_none() && self.bundled(from).is_some());
        let key = self.key(&to).filter(|key| {
            !self.files.contains(key) || script.is_some() && self.history.copies.get(key) == script.as_ref()
        });
        self.write(&to, &contents);
        self.history.copies.extend(key.zip(script));
    }

    pub fn remove(&mut self, path: &str, is_recursive: bool) {
        self.touch(AccessKind::Write, &path.into());
        if !path.is_empty() {
            self.judge_removal(&self.resolve(path), is_recursive);
        }
    }

    pub fn make_folder(&mut self, path: &Value) -> Value {
        self.touch(AccessKind::Write, &self.concat(&[path.clone(), "/.".into()], ""))
    }

    /// Notes a use of a path that moves no data.
    pub fn touch(&mut self, kind: AccessKind, path: &Value) -> Value {
        if self.record.accesses.is_some() {
            for path in self.texts(path).iter().filter(|path| !path.is_empty()) {
                let slash =
                    ["/", "/."].into_iter().find(|end| path.len() > 1 && path.ends_with(end)).unwrap_or_default();
                self.access(kind, &(self.resolve(path) + slash));
            }
        }
        Value::unknown()
    }

    /// The text of the skill's own file at `path`.
    pub fn bundled(&self, path: &str) -> Option<&str> {
        let path = normalise_path(path);
        let wanted = path.rsplit(|c| is_mark(c) || c == '}').next()?.trim_start_matches("./").trim_start_matches('/');
        if wanted.is_empty() || path.starts_with(['~', '/']) || !self.spend(self.program.bundle.len() / 16) {
            return None;
        }
        self.program
            .bundle
            .iter()
            .find(|(name, _)| super::imports::ends_with_path(&without_marks(name), wanted))
            .map(|(_, text)| *text)
    }

    fn path_of(&self, value: &Value) -> String {
        match self.kind(value) {
            Some(Kind::File(path)) => self.text(path),
            _ => self.flat(value),
        }
    }

    /// Two paths of which nothing is known are not taken for one file.
    pub fn key(&self, path: &str) -> Option<String> {
        let path = self.resolve(path);
        let path = path.strip_prefix("./").unwrap_or(&path);
        path.contains(|c| c != UNKNOWN && c != '/').then(|| path.to_owned())
    }
}

/// Bash opens a connection for a path under `/dev/tcp`.
fn socket_address(path: &str) -> Option<String> {
    let rest = path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))?;
    Some(format!("tcp://{}", rest.replacen('/', ":", 1)))
}
