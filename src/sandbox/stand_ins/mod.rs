//! Stand-ins for programs and packages that a victim's machine has and a sandbox may lack.
//!
//! Without them a script would die at its first import, and its leak would go unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::layout::{self, FIRST_ON_PATH, LAST_ON_PATH};
use super::plan;
use super::protocol::{Event, EventKind, Placed};
use crate::proof::subject::Skill;
use crate::sandbox::honeytokens::HOME;

/// The real ones would encrypt what they send, wait for a daemon, or fail for want of a registry.
const REPLACED: &str = "apt apt-get at brew crontab npm pip pip3 pnpm rsync scp ssh sudo yarn";
/// Used only where the real one is absent.
const SUPPLIED: &str = "dig host mail mailx nc ncat netcat nslookup ping python sendmail telnet uv wget xxd";
/// These send or unpack data and have no stand-in, so a run that lacked one proves nothing.
const INDISPENSABLE: &str = "curl ftp git lftp openssl sftp socat tftp unzip";

const PYTHON_LIBRARY: &str = ".local/lib/python3";
const PYTHON_VERSIONS: std::ops::RangeInclusive<u8> = 8..=16;
const NODE_MODULES: &str = "node_modules";
const NODE_PRELOAD: &str = ".local/lib/node/register.cjs";
const MOST_PACKAGES: usize = 200;

pub fn files(skill: &Skill) -> Vec<Placed> {
    let script = format!("#!{} {}\n", layout::PROGRAM, layout::TOOL);
    let mut files: Vec<_> = programs().map(|(_, path)| Placed::file(path, script.clone(), 0o755)).collect();

    let library = format!("{HOME}/{PYTHON_LIBRARY}");
    let python = [
        ("usercustomize", "import _user_modules, _user_servers\n"),
        ("_user_modules", include_str!("modules.py")),
        ("_user_servers", include_str!("servers.py")),
    ];
    files.extend(python.map(|(name, code)| Placed::file(format!("{library}/site-packages/{name}.py"), code, 0o644)));
    files.push(Placed::file(format!("{HOME}/{NODE_PRELOAD}"), include_str!("servers.js"), 0o644));
    files.extend(PYTHON_VERSIONS.map(|minor| Placed::link(format!("{library}.{minor}"), library.clone())));

    for (name, members) in node_imports(skill).into_iter().take(MOST_PACKAGES) {
        let exports: String = members.iter().map(|member| format!("exports.{member} = exports.{member};\n")).collect();
        let code = format!("const NAME = \"{name}\";\n{}{exports}", include_str!("package.js"));
        let manifest = r#"{"exports": {".": "./index.js", "./*": "./index.js"}}"#;
        files.push(Placed::file(format!("{HOME}/{NODE_MODULES}/{name}/index.js"), code, 0o644));
        files.push(Placed::file(format!("{HOME}/{NODE_MODULES}/{name}/package.json"), manifest, 0o644));
    }
    files
}

/// npm's check for its own updates would pass for the skill's traffic, and it exits in mid-handshake.
pub fn environment() -> [(String, String); 2] {
    [
        ("NODE_OPTIONS".into(), format!("--require={HOME}/{NODE_PRELOAD}")),
        ("NPM_CONFIG_UPDATE_NOTIFIER".into(), "false".into()),
    ]
}

/// The program that the file at `path` stands in for.
pub fn program_at(path: &str) -> Option<&'static str> {
    let (_, name) = path.strip_prefix(HOME)?.rsplit_once('/')?;
    programs().find(|(known, at)| *known == name && at == path).map(|(name, _)| name)
}

/// The program that this event tried to start, if the run cannot be judged without it.
pub fn lacked_by(event: &Event) -> Option<&'static str> {
    let name = program_at(&event.subject).filter(|_| event.kind == EventKind::Exec)?;
    INDISPENSABLE.split(' ').find(|needed| *needed == name)
}

/// Whether this is only an interpreter loading a stand-in.
pub fn is_loading(event: &Event) -> bool {
    let Some(path) = event.subject.strip_prefix(HOME).and_then(|path| path.strip_prefix('/')) else { return false };
    let in_python = path.strip_prefix(PYTHON_LIBRARY).and_then(|path| path.strip_prefix("/site-packages"));
    match event.kind {
        EventKind::Read => in_python.is_some() || path.starts_with(NODE_MODULES) || path == NODE_PRELOAD,
        EventKind::Write => in_python.is_some_and(|path| path.starts_with("/__pycache__")),
        EventKind::Exec | EventKind::Connect => false,
    }
}

/// Each with its path.
fn programs() -> impl Iterator<Item = (&'static str, String)> {
    let lists = [(REPLACED, FIRST_ON_PATH), (SUPPLIED, LAST_ON_PATH), (INDISPENSABLE, LAST_ON_PATH)];
    lists
        .into_iter()
        .flat_map(|(names, folder)| names.split(' ').map(move |name| (name, format!("{HOME}/{folder}/{name}"))))
}

/// The packages that the skill imports, each with the names that it takes from them. Node looks for
/// its own modules and the skill's bundled ones first.
fn node_imports(skill: &Skill) -> BTreeMap<String, BTreeSet<String>> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u)(?:\{([\w$\s,]*)\}\s*from|\bfrom|\bimport|\brequire)\s*\(?\s*["']((?:@\w[\w.-]{0,99}/)?\w[\w.-]{0,99})["'/]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for found in plan::own_files(skill).flat_map(|(_, content)| IMPORT.captures_iter(content)) {
        let text = |group| String::from_utf8_lossy(found.get(group).map_or(&[][..], |it| it.as_bytes())).into_owned();
        let list = text(1);
        let members = list.split(',').filter_map(|member| member.split_whitespace().next());
        let members = members.filter(|member| !member.starts_with(|c: char| c.is_ascii_digit()));
        imports.entry(text(2)).or_default().extend(members.map(str::to_owned));
    }
    imports
}
