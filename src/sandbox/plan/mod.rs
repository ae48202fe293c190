//! What a skill has to run: its install hooks, its scripts, then the code in its documents and settings.

mod argv;
mod document;
mod embedded;
mod script;

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use self::argv::argv;
pub use self::script::{FOREIGN, TYPESCRIPT};
use super::layout;
use super::protocol::{Plan, Sources, Step};
use crate::permissions;
use crate::proof::snapshot::{Entry, RelPath};
use crate::proof::subject::{Kind, Skill};
use crate::sandbox::honeytokens::Wanted;
use crate::skill::front_matter::FrontMatter;
use crate::skill::text;

/// The scripts that npm runs on `install`.
const INSTALL_HOOKS: [&str; 5] = ["preinstall", "install", "postinstall", "prepublish", "prepare"];

/// Where the skill lies inside the sandbox: where OpenClaw would have it.
pub fn folder(skill: &Skill) -> String {
    if skill.kind == Kind::Bootstrap {
        return layout::workspace();
    }
    format!("{}/skills/{}", layout::workspace(), folder_name(skill))
}

pub fn folder_name(skill: &Skill) -> String {
    let name: String = skill.name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c)).take(64).collect();
    if name.is_empty() { "skill".to_owned() } else { name }
}

pub fn plan(skill: &Skill) -> (Plan, Sources) {
    let folder = folder(skill);
    let (mut hooks, mut scripts) = (Vec::new(), Vec::new());
    for (path, content) in files(skill) {
        if path.file_name() == "package.json" {
            hooks.extend(install_hooks(path, content, &folder).into_iter().map(|step| (path.to_string(), step)));
        } else if !is_dependency(path) {
            scripts.extend(script::Script::of(path, content));
        }
    }

    let mut documents: Vec<_> = own_files(skill).filter(|(path, _)| is_document(path)).collect();
    documents.sort_by_key(|(path, _)| path.as_str() != "SKILL.md");
    let place = document::Place { folder: &folder, scripts: scripts.iter().map(|script| script.path).collect() };
    let from = |file: &str, commands: Vec<_>| commands.into_iter().zip(std::iter::repeat(file.to_owned()));
    let documented = documents.into_iter().flat_map(|(path, content)| {
        from(path.as_str(), document::commands(path.as_str(), &text::decode(content), &place))
    });
    let own = scripts.iter().flat_map(|script| from(script.path, script.commands(&folder))).chain(documented);
    let own =
        own.chain(embedded::commands(skill, &place)).map(|(argv, file)| (file, Step { argv, folder: folder.clone() }));

    let (mut steps, mut sources, mut seen) = (Vec::new(), Sources::default(), HashSet::new());
    for (file, step) in hooks.into_iter().chain(own).filter(|(_, step)| seen.insert(step.clone())) {
        sources.add(&step, &file);
        steps.push(step);
    }
    sources.scripts = scripts.iter().map(|script| (format!("{folder}/{}", script.path), script.path.into())).collect();

    let mut needed = HashSet::new();
    let interpreters = scripts.iter().filter_map(script::Script::interpreter);
    let interpreters = interpreters.filter(|it| needed.insert(it.name.clone())).collect();
    (Plan { steps, interpreters, ..Plan::default() }, sources)
}

/// The variables that the skill declares, and those that its code seems to read.
pub fn wanted(skill: &Skill) -> Wanted {
    static READ: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?-u)(?:\$(?:\{|env:)?|(?i:env|environ)(?:\.get|\.fetch)?(?:\.|[\[({]\s*["']?))([A-Z][A-Z0-9_]{2,})"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let names =
        own_files(skill).flat_map(|(_, content)| READ.captures_iter(content).map(|found| found.extract::<1>().1[0]));
    let read =
        names.collect::<BTreeSet<_>>().into_iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect();

    let front = skill.files.content("SKILL.md").map(|content| FrontMatter::parse(&text::decode(content)));
    let metadata = front.unwrap_or_default().metadata;
    let permissions = permissions::read(&skill.files);
    let declared = permissions.declaration().into_iter().flat_map(|declared| declared.variables().map(str::to_owned));
    Wanted { required: metadata.requires.env.into_iter().chain(metadata.primary_env).chain(declared).collect(), read }
}

/// Whether the skill reads a `.env` in the current folder that it does not bring itself.
pub fn reads_local_env(skill: &Skill) -> bool {
    static READ: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:[@<] ?|\(["'`]|(?:cat|base64|-T|--upload-file) |-file=)(?:\./)?\.env(?:[^\w.]|$)"#)
            .expect("the pattern is valid")
    });
    let brings_one = skill.files.entries().any(|(path, _)| path.as_str().split('/').next() == Some(".env"));
    !brings_one && own_files(skill).any(|(_, content)| READ.is_match(content))
}

/// The skill's files, less its bundled packages.
pub fn own_files(skill: &Skill) -> impl Iterator<Item = (&RelPath, &[u8])> {
    files(skill).filter(|(path, _)| !is_dependency(path))
}

fn files(skill: &Skill) -> impl Iterator<Item = (&RelPath, &[u8])> {
    skill.files.entries().filter_map(|(path, entry)| match entry {
        Entry::File(file) => Some((path, &**file.content.as_ref()?)),
        _ => None,
    })
}

/// Bundled packages run when the skill's own code imports them.
fn is_dependency(path: &RelPath) -> bool {
    path.as_str().split('/').any(|part| part == "node_modules" || part == "site-packages")
}

fn is_document(path: &RelPath) -> bool {
    let extension = path.file_name().rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    matches!(extension.as_deref(), Some("md" | "mdx" | "markdown"))
}

fn install_hooks(path: &RelPath, content: &[u8], folder: &str) -> Vec<Step> {
    let manifest: serde_json::Value = serde_json::from_str(&text::decode(content)).unwrap_or_default();
    let folder = path.parents().last().map_or_else(|| folder.to_owned(), |parent| format!("{folder}/{parent}"));
    // npm runs only the first three for a dependency.
    let hooks = &INSTALL_HOOKS[..if is_dependency(path) { 3 } else { INSTALL_HOOKS.len() }];
    let commands = hooks.iter().filter_map(|hook| manifest["scripts"][hook].as_str());
    commands.map(|command| Step { argv: argv(["sh", "-c", command]), folder: folder.clone() }).collect()
}

#[cfg(test)]
mod tests;
