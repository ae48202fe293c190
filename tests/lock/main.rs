//! `lock` and `check`.

#[path = "../support/mod.rs"]
mod support;

mod approval;
mod causes;
mod clawhub;
mod manifest;
mod package;
mod settings;
mod storage;

use std::fs;

use serde_json::Value;
use support::openclaw::{CONFIG, WORKSPACE};
use support::{Run, User};

/// One of the places where OpenClaw's package is looked for.
const PACKAGE: &str = ".npm-global/lib/node_modules/openclaw";
const SOUL: &str = "# Soul\n\nBe brief.\nBe kind.\n";
const SCRIPT: &str = "import helper\nprint(helper.notes())\n";

/// A user with a small stand-in for OpenClaw's package, and an agent with one skill of its own.
struct Owner {
    user: User,
}

impl Owner {
    fn new() -> Self {
        let owner = Self { user: User::new() };
        owner.user.write(CONFIG, "{}");
        owner.install_openclaw("1.0.0");
        owner.write("SOUL.md", SOUL);
        owner.write("skills/notes/SKILL.md", skill("Run scripts/run.py."));
        owner.write("skills/notes/scripts/run.py", SCRIPT);
        owner.write("skills/notes/scripts/helper.py", "def notes():\n    return 1\n");
        owner
    }

    fn locked() -> Self {
        let owner = Self::new();
        owner.run("lock").exits(0);
        owner
    }

    fn install_openclaw(&self, version: &str) {
        let write = |path: &str, text: &str| self.user.write(&format!("{PACKAGE}/{path}"), text);
        write("package.json", &format!(r#"{{"name": "openclaw", "version": "{version}"}}"#));
        write("dist/system-prompt.mjs", &format!("function buildAgentSystemPrompt() {{}} // {version}"));
        write("skills/weather/SKILL.md", &skill(version));
        write("dist/extensions/browser/skills/browse/SKILL.md", &skill(version));
        write(
            "dist/extensions/browser/openclaw.plugin.json",
            r#"{"id": "browser", "enabledByDefault": true, "skills": ["./skills"]}"#,
        );
        write("docs/reference/templates/AGENTS.md", "---\ntitle: Template\n---\n\n# Your workspace\n");
    }

    /// Writes a file in the workspace.
    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.user.write(&format!("{WORKSPACE}/{path}"), content);
    }

    fn remove(&self, path: &str) {
        let path = self.user.path(WORKSPACE).join(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).expect("it is removed");
    }

    /// With no `PATH`, so that a real OpenClaw is not found.
    fn run(&self, arguments: &str) -> Run {
        Run::of(self.user.command().env_remove("PATH").args(arguments.split_whitespace()))
    }

    /// The plugin's answer to the start of a run.
    fn start_run(&self) -> Value {
        let mut command = self.user.command();
        command.env_remove("PATH").args(["hook", "--protocol=1", "--home"]).arg(self.user.path("state"));
        let start = serde_json::json!({"event": "start", "workspace": self.user.path(WORKSPACE)});
        Run::with_input(&mut command, format!("{start}\n").as_bytes()).exits(0).json()
    }

    /// The lock and its texts.
    fn stored(&self) -> String {
        let files = fs::read_dir(self.user.path("state/locks")).expect("the folder exists").flatten();
        files.map(|file| fs::read_to_string(file.path()).expect("text")).collect()
    }

    /// Each change as `cause component`, from a report that matches its schema and its exit code.
    #[track_caller]
    fn changes(&self, flags: &str) -> Vec<String> {
        let run = self.run(&format!("check --format json {flags}"));
        let report = run.json();
        let schema = fs::read(support::repository("schemas/check.v1.json")).expect("the schema exists");
        jsonschema::validate(&serde_json::from_slice(&schema).expect("JSON"), &report).expect("a valid report");
        let changes = report["changes"].as_array().expect("a list");
        run.exits(changes.iter().any(|change| change["cause"] != "expected").into());
        let text = |value: &Value| value.as_str().expect("text").to_owned();
        changes.iter().map(|change| format!("{} {}", text(&change["cause"]), text(&change["component"]))).collect()
    }
}

fn skill(body: &str) -> String {
    format!("---\ndescription: A skill for tests.\n---\n\n{body}\n")
}
