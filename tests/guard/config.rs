//! `setup`, `harden` and `doctor` on a config, with no OpenClaw running.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use rexpect::session::spawn_command;

use crate::support::User;
use crate::support::openclaw::CONFIG;
use crate::{assert_matches_schema, read};

const MAIN: &str = "// Mine.\n{\n  gateway: {\n    bind: 'lan', // for the phone\n    auth: { token: 'hunter2' },\n  },\n  plugins: { $include: 'plugins.json5' },\n}\n";
const PLUGINS: &str = "{\n  // Only these.\n  allow: [\"memory-core\"],\n}\n";

fn user_with(config: &str) -> User {
    let user = User::new();
    user.write(CONFIG, config);
    user.write(".openclaw/plugins.json5", PLUGINS);
    user.write(".openclaw/workspace/SOUL.md", "Be brief.\n");
    user
}

fn mode(user: &User, path: &str) -> u32 {
    fs::metadata(user.path(path)).expect("it exists").permissions().mode() & 0o777
}

#[test]
fn undo_leaves_the_files_as_setup_found_them() {
    let user = user_with(MAIN);
    user.run(["setup"]).exits(1).says("+").says("Add --yes");
    assert!(read(&user, CONFIG) == MAIN && !user.path("state").exists());

    user.run(["setup", "--yes"]).exits(0).says("claw-integrity lock");
    assert!(read(&user, CONFIG).contains("plugins: { $include: 'plugins.json5' }"));
    assert!(read(&user, ".openclaw/plugins.json5").contains(r#"["memory-core", "openclaw-plugin-integrity"]"#));
    assert_eq!(read(&user, ".openclaw/openclaw.json.claw-integrity-1.bak"), MAIN);
    user.run(["setup", "--yes"]).exits(0).says("nothing to change");

    user.run(["setup", "--undo", "--yes"]).exits(0);
    assert_eq!([read(&user, CONFIG), read(&user, ".openclaw/plugins.json5")], [MAIN, PLUGINS]);
    assert!(!user.path("state/plugin").exists() && !user.path("state/bin/claw-integrity").exists());
}

#[test]
fn settings_that_had_to_give_way_come_back() {
    let user = user_with(
        "{ hooks: { internal: { enabled: false } }, security: { installPolicy: { enabled: true, exec: { command: '/bin/mine' } } } }",
    );
    user.run(["setup", "--yes"]).exits(2).says("--replace-policy");
    user.run(["setup", "--yes", "--replace-policy"]).exits(0);
    assert!(!read(&user, CONFIG).contains("/bin/mine") && !read(&user, CONFIG).contains("false"));
    user.run(["setup", "--undo", "--yes"]).exits(0);
    let restored = read(&user, CONFIG);
    assert!(
        restored.contains("/bin/mine") && restored.contains("false") && !restored.contains("integrity"),
        "{restored}"
    );
}

#[test]
fn a_broken_config_is_named_and_left_alone() {
    let user = user_with("{ gateway: ");
    for command in ["setup", "harden"] {
        user.run([command, "--yes"]).exits(2).says("openclaw.json: not valid JSON5");
    }
    assert_eq!(read(&user, CONFIG), "{ gateway: ");
}

#[test]
fn the_diff_hides_a_secret_in_a_comment_or_spelled_with_an_escape() {
    let user = user_with("{ gateway: {\n // token: 'hunter2'\n bind: 'lan',\n auth: { token: 'hunter\\u0033' } } }");
    let preview = user.run(["harden", "--dry-run"]).exits(0).says("// token: '<secret>'");
    assert!(!preview.stdout.contains("hunter"), "{}", preview.stdout);
}

#[test]
fn harden_keeps_comments_links_and_secrets_and_then_has_nothing_to_do() {
    let user = user_with("");
    fs::remove_file(user.path(CONFIG)).expect("it is removed");
    symlink(user.write("dotfiles/openclaw.json", MAIN), user.path(CONFIG)).expect("a link");
    let preview = user.run(["harden", "--dry-run"]).exits(0).says("-    bind: 'lan', // for the phone");
    assert!(!preview.stdout.contains("hunter2") && read(&user, CONFIG) == MAIN);

    user.run(["harden", "--yes", "--with", "exec", "--skip", "mdns"]).exits(0);
    let hardened = read(&user, "dotfiles/openclaw.json");
    for kept in
        ["// Mine.", "bind: \"loopback\", // for the phone", "'hunter2'", "$include", "\"ask\"", "installPolicy"]
    {
        assert!(hardened.contains(kept), "no {kept} in {hardened}");
    }
    assert!(!hardened.contains("mdns") && !hardened.contains("workspaceOnly"));
    assert_eq!([mode(&user, ".openclaw"), mode(&user, CONFIG)], [0o700, 0o600]);
    user.run(["harden", "--yes", "--with", "exec", "--skip", "mdns"]).exits(0).says("nothing to change");
    assert_eq!(read(&user, CONFIG), hardened);
}

#[test]
fn harden_asks_on_a_terminal() {
    let user = user_with("{}");
    let mut command = user.command();
    command.args(["harden", "--skip", "gate"]);
    let mut terminal = spawn_command(command, Some(60_000)).expect("a terminal");
    for (question, answer) in [("stricter measures", "n"), ("Apply these changes?", "y")] {
        terminal.exp_string(question).expect("the question");
        terminal.send_line(answer).expect("the answer");
    }
    terminal.exp_string("Hardened.").expect("the end");
    assert!(read(&user, CONFIG).contains("loopback"));
}

#[test]
fn doctor_fails_until_the_guard_is_whole() {
    let user = user_with("{}");
    let doctor = || crate::doctor(&user, &["--quick"]);
    doctor().exits(1).says("the plugin is not installed");
    user.run(["setup", "--yes"]).exits(0);
    doctor().exits(1).says("not locked");
    user.run(["lock"]).exits(0);
    doctor().exits(0).says("blocked a harmful one").says("can reach the lock and the key").says("openclaw agent exec");
    assert_matches_schema("doctor.v1.json", &crate::doctor(&user, &["--quick", "--format", "json"]).json());

    user.write(
        CONFIG,
        read(&user, CONFIG).replace("\"allowConversationAccess\": true", "\"allowConversationAccess\": false"),
    );
    doctor().exits(1).says("allowConversationAccess is not true");
}
