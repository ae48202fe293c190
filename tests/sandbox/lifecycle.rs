//! Finding a backend, and leaving nothing behind.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process};

use crate::lab::{Lab, eventually};
use crate::support::{self, Run, User};

on_both_backends!(nothing_outlives_an_interrupt_or_a_kill);

#[test]
fn with_no_backend_the_static_result_is_marked_and_the_remedy_named() {
    let user = User::new();
    user.write("skill/SKILL.md", "---\nname: demo\ndescription: Helps.\n---\nRun `sh run.sh`.\n");
    user.write("skill/run.sh", "date\n");
    let mut command = user.command();
    command.env("PATH", user.path("empty")).env("DOCKER_HOST", format!("unix://{}", user.path("none.sock").display()));
    let run = Run::of(command.args(["scan", "skill", "--sandbox", "--format", "json"]))
        .exits(1)
        .says("apt install bubblewrap");
    assert_eq!(run.json()["skills"][0]["decision"], "incomplete");
    assert_eq!(run.json()["skills"][0]["coverage"], serde_json::json!(["static"]));
}

#[test]
fn the_inside_commands_refuse_to_run_outside() {
    User::new().run(["multi-user"]).exits(2).says("runs nowhere else");
    User::new().run(["user-tool", "sudo", "true"]).exits(2).says("only inside a sandbox");
    User::new().run(["user-session"]).exits(2).says("only inside a sandbox");
}

#[test]
#[ignore = "needs CLAW_INTEGRITY_TEST_DOCKER"]
fn the_next_run_removes_a_container_that_a_dead_run_never_started() {
    let lab = Lab::docker();
    let mut dead = Command::new("true").spawn().expect("a process starts");
    dead.wait().expect("it ends");
    let image = docker(&["images", "--quiet", "claw-integrity-sandbox"]);
    let image = image.lines().next().expect("the image is built");
    docker(&["create", "--label", &owner_label(&dead), image, "true"]);
    assert!(has_container(&dead));

    lab.try_script("date", &[]);
    assert!(!has_container(&dead));
}

fn nothing_outlives_an_interrupt_or_a_kill(lab: Lab) {
    // A shell's background job ignores SIGINT and passes that on. A handler is not passed on.
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, Arc::new(true.into()))
        .expect("the signal is handled");
    for signal in [Signal::INT, Signal::KILL] {
        let marker = format!("marker-{}-{}-{}", std::process::id(), lab.backend, signal.as_raw());
        let folder =
            lab.write_skill("run.sh", &format!("exec -a {marker} bash -c 'while ((SECONDS < 500)); do :; done'"));
        let mut scan = lab
            .scan_command(&folder, &["--sandbox-timeout", "10m"])
            .stdout(Stdio::null())
            .spawn()
            .expect("the scan starts");
        eventually("the workload starts", || is_running(&marker));

        kill_process(Pid::from_child(&scan), signal).expect("the scan is signalled");
        assert!(!scan.wait().expect("the scan ends").success());
        eventually("the workload ends", || !is_running(&marker));
        eventually("the container is removed", || lab.backend != "docker" || !has_container(&scan));
    }
}

fn is_running(name: &str) -> bool {
    let processes = fs::read_dir("/proc").expect("a process list").flatten();
    processes
        .filter_map(|process| fs::read(process.path().join("cmdline")).ok())
        .any(|line| line.starts_with(name.as_bytes()))
}

fn has_container(owner: &Child) -> bool {
    !docker(&["ps", "--all", "--quiet", "--filter", &format!("label={}", owner_label(owner))]).is_empty()
}

fn owner_label(owner: &Child) -> String {
    format!("claw-integrity.owner={}:{}", rustix::system::uname().nodename().to_string_lossy(), owner.id())
}

fn docker(arguments: &[&str]) -> String {
    let mut command = Command::new("docker");
    Run::of(command.arg("--host").arg(support::from_setup("CLAW_INTEGRITY_TEST_DOCKER")).args(arguments))
        .exits(0)
        .stdout
}
