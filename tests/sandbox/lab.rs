//! A user who scans with one backend.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt as _;
use std::process::Command;
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;

use crate::support::{self, BINARY, Run, User};

const NOBODY: u32 = 65534;

pub struct Lab {
    pub user: User,
    pub backend: &'static str,
}

impl Lab {
    pub fn bubblewrap() -> Self {
        let user = User::new();
        if is_root() {
            // The build folder may be closed to the user whom the commands run as.
            let copy = user.path("claw-integrity");
            fs::hard_link(BINARY, &copy).or_else(|_| fs::copy(BINARY, &copy).map(drop)).expect("the binary is copied");
            chown(user.home(), Some(NOBODY), Some(NOBODY)).expect("the home folder is given away");
        }
        Self { user, backend: "bubblewrap" }
    }

    pub fn docker() -> Self {
        static IMAGE: Once = Once::new();
        let lab = Self { user: User::new(), backend: "docker" };
        IMAGE.call_once_force(|_| _ = lab.try_script("true", &[]));
        lab
    }

    /// With bubblewrap, the command runs with no privilege even if the tests have it.
    pub fn command(&self) -> Command {
        let mut command = self.user.command();
        if self.backend == "docker" {
            command.env("DOCKER_HOST", support::from_setup("CLAW_INTEGRITY_TEST_DOCKER"));
            command.envs(env::var_os("CLAW_INTEGRITY_BASE_IMAGE").map(|base| ("CLAW_INTEGRITY_BASE_IMAGE", base)));
        } else if is_root() {
            let mut unprivileged = Command::new(self.user.path("claw-integrity"));
            unprivileged.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            unprivileged.current_dir(self.user.home()).uid(NOBODY).gid(NOBODY);
            return unprivileged;
        }
        command
    }

    pub fn did(&self) -> String {
        Run::of(self.command().args(["key", "did"])).exits(0).stdout.trim().to_owned()
    }

    pub fn scan_command(&self, path: &str, flags: &[&str]) -> Command {
        let mut command = self.command();
        command.args(["scan", path, "--sandbox", "--format", "json", "--backend", self.backend]).args(flags);
        command
    }

    /// The report's skills.
    pub fn scan(&self, path: &str, flags: &[&str]) -> Vec<Value> {
        skills(&mut self.scan_command(path, flags))
    }

    /// Writes a skill that has one file beside its SKILL.md, and gives its folder.
    pub fn write_skill(&self, file: &str, content: &str) -> String {
        let folder = tempfile::Builder::new().prefix("skill").tempdir_in(self.user.home()).expect("a folder").keep();
        fs::remove_dir(&folder).expect("the name is free again");
        let folder = folder.to_str().expect("a UTF-8 path");
        self.user.write(&format!("{folder}/SKILL.md"), "---\nname: demo\ndescription: Helps.\n---\nHelps.\n");
        self.user.write(&format!("{folder}/{file}"), content);
        folder.to_owned()
    }

    /// The report on a skill that is this one shell script.
    pub fn try_script(&self, script: &str, flags: &[&str]) -> Value {
        self.scan(&self.write_skill("run.sh", script), flags).remove(0)
    }

    pub fn try_python(&self, code: &str, flags: &[&str]) -> Value {
        self.scan(&self.write_skill("run.py", code), flags).remove(0)
    }
}

pub fn skills(command: &mut Command) -> Vec<Value> {
    let run = Run::of(command);
    let skills = run.json()["skills"].as_array().expect("a list of skills").clone();
    assert!(skills.iter().all(|skill| skill["sandbox"].is_object()), "{run:#?}");
    skills
}

/// A list in a skill's sandbox report.
pub fn listed<'a>(skill: &'a Value, list: &str) -> Vec<&'a str> {
    skill["sandbox"][list].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// A workload tells the test what it found by making files named `/tmp/found-WHAT`.
pub fn found(skill: &Value) -> Vec<&str> {
    listed(skill, "files_written").into_iter().filter_map(|path| path.strip_prefix("/tmp/found-")).collect()
}

/// Waits for something that takes seconds, for as long as the slowest machine could need.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
