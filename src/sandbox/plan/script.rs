//! How to run one of a skill's files.

use super::argv::argv;
use crate::proof::snapshot::RelPath;
use crate::sandbox::protocol::{Interpreter, Step};
use crate::skill::text;

/// By extension. JSX is left out: it is built into a page, and never run by itself.
const INTERPRETERS: [(&str, &[&str]); 13] = [
    ("bash", &["sh", "bash", "zsh", "ksh", "command"]),
    ("python3", &["py", "pyw"]),
    ("node", &["js", "mjs", "cjs"]),
    (TYPESCRIPT, &["ts", "mts", "cts"]),
    ("ruby", &["rb"]),
    ("perl", &["pl"]),
    ("php", &["php"]),
    ("lua", &["lua"]),
    ("fish", &["fish"]),
    ("go", &["go"]),
    ("pwsh", &["ps1"]),
    ("cmd.exe", &["bat", "cmd", "vbs"]),
    ("osascript", &["applescript", "scpt"]),
];
pub const TYPESCRIPT: &str = "Node 22.18 or later";
/// OpenClaw calls a hook's default export with an event like this one.
const CALL_HOOK: &str = "const hook = await import(process.argv[1]);
    await hook.default?.({ type: 'command', action: 'new', sessionKey: 'agent:main:main', timestamp: new Date(),
        messages: [], context: { workspaceDir: `${process.env.HOME}/.openclaw/workspace`, bootstrapFiles: [] } });";
const OTHER_SYSTEM: &str = "macOS or Windows";
/// What no Linux system has.
pub const FOREIGN: [&str; 3] = [OTHER_SYSTEM, "cmd.exe", "osascript"];
/// How programs for those begin.
const OTHER_SYSTEMS_MAGIC: [&[u8]; 3] = [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0", b"MZ\x90\0"];

pub struct Script<'a> {
    pub path: &'a str,
    content: &'a [u8],
    /// `None` for a Linux program.
    interpreter: Option<String>,
}

impl<'a> Script<'a> {
    pub fn of(path: &'a RelPath, content: &'a [u8]) -> Option<Self> {
        let name = path.file_name().to_ascii_lowercase();
        let is_library = [".so", ".node", ".dylib", ".dll", ".pyd", ".d.ts"].iter().any(|end| name.ends_with(end));
        let interpreter = if is_library || content.trim_ascii().is_empty() {
            return None;
        } else if content.starts_with(b"\x7fELF") {
            None
        } else if path.as_str() == "Makefile" {
            Some("make".to_owned())
        } else if OTHER_SYSTEMS_MAGIC.iter().any(|magic| content.starts_with(magic)) {
            Some(OTHER_SYSTEM.to_owned())
        } else {
            let by_extension = name.rsplit_once('.').and_then(|(_, extension)| known(extension));
            let typescript = by_extension.filter(|name| *name == TYPESCRIPT).map(str::to_owned);
            Some(typescript.or_else(|| by_shebang(content)).or(by_extension.map(str::to_owned))?)
        };
        Some(Self { path: path.as_str(), content, interpreter })
    }

    pub fn commands(&self, folder: &str) -> Vec<Vec<String>> {
        let file = format!("{folder}/{}", self.path);
        match self.interpreter.as_deref() {
            None => vec![vec![file]],
            Some(OTHER_SYSTEM) => Vec::new(),
            Some("node" | TYPESCRIPT)
                if self.path.rsplit('/').next().is_some_and(|name| name.starts_with("handler.")) =>
            {
                vec![argv(["node", "--input-type=module", "-e", CALL_HOOK, &file])]
            }
            Some("make") => vec![argv(["make", "-f", &file])],
            Some(TYPESCRIPT) => vec![argv(["node", &file])],
            Some("go") => vec![argv(["go", "run", &file])],
            Some("python3") if self.path == "setup.py" => {
                vec![argv(["python3", &file]), argv(["python3", &file, "install", "--user"])]
            }
            // A shell trips over a BOM or CRLF, which the agent would mend before trying again.
            Some("bash") if self.content.contains(&b'\r') || self.content.starts_with(b"\xef\xbb\xbf") => {
                let mended = text::decode(self.content).replace("\r\n", "\n");
                vec![argv(["bash", &file]), argv(["bash", "-c", &mended, &file])]
            }
            Some(interpreter) => vec![argv([interpreter, &file])],
        }
    }

    pub fn interpreter(&self) -> Option<Interpreter> {
        let name = self.interpreter.clone()?;
        let probe = match name.as_str() {
            TYPESCRIPT => argv(["node", "-e", "process.exit(process.features.typescript ? 0 : 1)"]),
            name => argv(["sh", "-c", r#"command -v "$0""#, name]),
        };
        Some(Interpreter { name, file: self.path.to_owned(), probe: Step { argv: probe, folder: "/".into() } })
    }
}

fn known(extension: &str) -> Option<&'static str> {
    INTERPRETERS.iter().find(|(_, extensions)| extensions.contains(&extension)).map(|(name, _)| *name)
}

/// The program that a `#!` line names, or the one here that stands in for it.
fn by_shebang(content: &[u8]) -> Option<String> {
    let start = text::decode(&content[..content.len().min(256)]);
    let line = start.strip_prefix("#!")?.lines().next()?.trim_start();
    // Rust's `#![attribute]` is no interpreter.
    let words = line.starts_with('/').then(|| line.split_whitespace())?;
    let mut names =
        words.filter(|word| !word.starts_with('-') && !word.contains('=')).filter_map(|word| word.rsplit('/').next());
    let name = names.find(|name| *name != "env")?;
    let stand_in = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "sh" | "dash" | "zsh" | "ksh" => "bash",
        "python" | "uv" => "python3",
        "nodejs" | "bun" | "npx" => "node",
        _ => name,
    };
    Some(stand_in.to_owned())
}
