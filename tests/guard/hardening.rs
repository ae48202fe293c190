//! What `harden` and `doctor` make of the sandbox, the gateway's password and Code Mode.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;

use serde_json::{Value, json};

use crate::read;
use crate::support::openclaw::CONFIG;
use crate::support::{Run, User};

pub const DEFAULT_IMAGE: &str = "openclaw-sandbox:bookworm-slim";

/// Puts in `bin` a stand-in for a container engine that has one image.
pub fn install_engine(user: &User, engine: &str, image: &str) {
    let script =
        format!("#!/bin/sh\n[ \"$*\" = 'image inspect -- {image}' ] || {{ echo No such image >&2; exit 1; }}\n");
    let path = user.write(&format!("bin/{engine}"), script);
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("it is made executable");
}

/// With nothing on `PATH` but the user's `bin`.
pub fn run(user: &User, arguments: &str) -> Run {
    Run::of(user.command().env("PATH", user.path("bin")).args(arguments.split_whitespace()))
}

fn user_with(config: Value) -> User {
    let user = User::new();
    user.write(CONFIG, format!("{config:#}"));
    user
}

fn with_sandbox(sandbox: Value) -> User {
    user_with(json!({"agents": {"defaults": {"sandbox": sandbox}}}))
}

fn harden(user: &User, flags: &str) -> Value {
    run(user, &format!("harden --yes --skip gate {flags}")).exits(0);
    user.read_json(CONFIG)
}

/// The status and the detail of one of `doctor`'s checks.
fn diagnosis(user: &User, name: &str) -> String {
    let report = run(user, "doctor --quick --format json").json();
    let check = report["checks"].as_array().and_then(|checks| checks.iter().find(|check| check["name"] == name));
    check.map(|check| format!("{} {}", check["status"], check["detail"]).replace('"', "")).unwrap_or_default()
}

#[test]
fn the_sandbox_gets_no_more_of_the_workspace_than_by_default() {
    for (before, flags, after) in [
        (json!({}), "", Value::Null),
        (json!({"mode": "all", "workspaceAccess": "ro"}), "", json!("none")),
        (json!({"workspaceAccess": "rw"}), "", json!("none")),
        (json!({"workspaceAccess": "rw"}), "--skip no-workspace", json!("ro")),
        (json!({"workspaceAccess": "rw"}), "--skip read-only", json!("rw")),
    ] {
        let user = with_sandbox(before);
        install_engine(&user, "docker", DEFAULT_IMAGE);
        let sandbox = &harden(&user, &format!("--sandbox {flags}"))["agents"]["defaults"]["sandbox"];
        assert_eq!((&sandbox["mode"], &sandbox["workspaceAccess"]), (&json!("all"), &after));
    }
}

#[test]
fn the_sandbox_is_not_switched_on_without_its_image() {
    let user = user_with(json!({}));
    run(&user, "harden --yes --sandbox").exits(2).says("cannot run docker");
    install_engine(&user, "docker", "other");
    run(&user, "harden --yes --sandbox").exits(2).says(DEFAULT_IMAGE).says("No such image").says("nothing was changed");
    assert_eq!(read(&user, CONFIG), "{}");
}

#[test]
fn the_image_is_the_one_that_openclaw_would_start() {
    let agents = |scope: &str| {
        let defaults = json!({"sandbox": {"backend": "podman", "scope": scope, "docker": {"image": "common"}}});
        let own = |mode: Value, image: &str| json!({"sandbox": {"mode": mode, "docker": {"image": image}}});
        let entries = json!({"main": own("all".into(), "own"), "free": own("off".into(), "absent")});
        user_with(json!({"agents": {"defaults": defaults, "entries": entries}}))
    };
    for (scope, image) in [("agent", "own"), ("shared", "common")] {
        let user = agents(scope);
        install_engine(&user, "podman", image);
        harden(&user, "--sandbox");
    }
    harden(&with_sandbox(json!({"backend": "ssh"})), "--sandbox");
}

#[test]
fn a_sandbox_that_is_already_on_without_its_image_is_reported() {
    let user = with_sandbox(json!({"mode": "all"}));
    install_engine(&user, "docker", "other");
    run(&user, "harden --dry-run").exits(0).says("the sandbox is on, but cannot start");
    assert!(diagnosis(&user, "image of main").starts_with("warning"));
    install_engine(&user, "docker", DEFAULT_IMAGE);
    assert!(diagnosis(&user, "image of main").starts_with("ok"));
}

#[test]
fn a_password_from_the_environment_stays_in_force() {
    for file in [".env", "gateway.systemd.env", "service-env/ai.openclaw.gateway.env"] {
        for (before, after) in [(json!({}), json!({})), (json!({"mode": "none"}), json!({"mode": "password"}))] {
            let user = user_with(json!({"gateway": {"auth": before}}));
            user.write(&format!(".openclaw/{file}"), "export OPENCLAW_GATEWAY_PASSWORD='hunter2'\n");
            assert_eq!(harden(&user, "")["gateway"]["auth"], after, "{file}");
        }
    }
    let user = user_with(json!({}));
    Run::of(user.command().env("OPENCLAW_GATEWAY_PASSWORD", "hunter2").args(["harden", "--yes"])).exits(0);
    assert_eq!(user.read_json(CONFIG)["gateway"]["auth"], Value::Null);
}

#[test]
fn a_password_that_the_mode_shuts_out_is_reported() {
    let user = user_with(json!({"gateway": {"auth": {"mode": "token", "token": "t"}}}));
    assert_eq!(diagnosis(&user, "gateway password"), "");
    user.write(".openclaw/.env", "OPENCLAW_GATEWAY_PASSWORD=hunter2\n");
    assert!(diagnosis(&user, "gateway password").starts_with("warning"));
    run(&user, "harden --dry-run").exits(0).says("refuses that password");
}

#[test]
fn exec_is_not_closed_while_code_mode_can_use_node() {
    let off = json!({"deny": ["exec"], "codeMode": false});
    let no_scripts = json!({"triggers": {"enabled": false}});
    for config in [
        json!({"tools": {"deny": ["exec"]}}),
        json!({"agents": {"defaults": {"sandbox": {"mode": "all"}}}, "tools": {"elevated": {"enabled": false}}}),
        json!({"tools": off}),
        json!({"tools": off, "cron": no_scripts, "agents": {"defaults": {"models": {"p/m": {"codeMode": true}}}}}),
    ] {
        let user = user_with(config);
        let before = diagnosis(&user, "exec of main");
        assert!(before.starts_with("warning") && before.contains("node:vm"), "{before}");
        harden(&user, "");
        assert!(diagnosis(&user, "exec of main").starts_with("ok"));
    }
    assert_eq!(diagnosis(&user_with(json!({"tools": off, "cron": no_scripts})), "exec of main"), "ok denied");

    let own = json!({"main": {"tools": {"codeMode": {"executor": "node"}}}});
    let user = user_with(json!({"tools": {"deny": ["exec"]}, "agents": {"entries": own}}));
    harden(&user, "");
    assert!(diagnosis(&user, "exec of main").contains("agents.entries.main.tools.codeMode.executor"));
}
