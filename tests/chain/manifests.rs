use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::support::{Run, User};
use crate::{add_skill, attest_own, manifest, owner, root, verify};

#[test]
fn the_root_follows_every_static_file_and_nothing_else() {
    let (owner, elsewhere) = (owner(), owner());
    let mut seen = vec![root(&owner, &[])];
    assert_eq!(root(&elsewhere, &[]), seen[0]);
    for outside in ["IDENTITY.md", "USER.md", "MEMORY.md", "memory/day.md"] {
        owner.write(&format!("agent/{outside}"), "changed");
        assert_eq!(root(&owner, &[]), seen[0], "{outside}");
    }
    for (record, content) in [
        (".clawhub/origin.json", &b"{\"version\": 1}"[..]),
        (".git/HEAD", b"ref: refs/heads/main\n"),
        ("scripts/.DS_Store", &crate::support::finder_file()),
    ] {
        owner.write(&format!("agent/skills/units/{record}"), content);
        assert_eq!(root(&owner, &[]), seen[0], "{record}");
    }
    for inside in [
        "skills/units/.clawhub/origin.json",
        "skills/units/.git/HEAD",
        "skills/units/scripts/.DS_Store",
        "SOUL.md",
        "BOOT.md",
        "skills/units/scripts/convert.sh",
        "skills/units/.hidden",
        "skills/units/.clawhub/run.sh",
        "skills/units/scripts/.git/x",
    ] {
        owner.write(&format!("agent/{inside}"), "changed");
        let root = root(&owner, &[]);
        assert!(!seen.contains(&root), "{inside}");
        seen.push(root);
    }
    assert!(!seen.contains(&root(&owner, &["--mode", "minimal"])));
}

#[test]
fn names_are_normalised_and_twins_are_refused() {
    let (composed, decomposed) = (owner(), owner());
    composed.write("agent/skills/units/caf\u{e9}.md", "x");
    decomposed.write("agent/skills/units/cafe\u{301}.md", "x");
    assert_eq!(root(&composed, &[]), root(&decomposed, &[]));
    if cfg!(target_os = "linux") {
        composed.write("agent/skills/units/cafe\u{301}.md", "y");
        composed.run(["manifest", "--workspace", "agent"]).exits(2).says("two files have this name");
        decomposed.write("agent/skills/units/skill.md", "y");
        decomposed.run(["manifest", "--workspace", "agent"]).exits(2).says("letter case");
    }
}

#[test]
fn what_cannot_be_read_is_named_and_gives_no_manifest() {
    for fifo in ["agent/TOOLS.md", "agent/skills/units/pipe"] {
        let owner = owner();
        Run::of(Command::new("mkfifo").arg(owner.path(fifo))).exits(0);
        assert_eq!(owner.run(["manifest", "--workspace", "agent"]).exits(2).says(fifo).says("FIFO").stdout, "");
    }
    let owner = owner();
    owner.run(["manifest", "--workspace", "absent"]).exits(2).says("absent");
    if cfg!(target_os = "linux") {
        fs::write(owner.path("agent/skills/units").join(OsStr::from_bytes(b"a\xff")), "x").unwrap();
        owner.run(["manifest", "--workspace", "agent"]).exits(2).says("not UTF-8");
    }
}

#[test]
fn links_are_recorded_and_never_followed() {
    let owner = owner();
    let secret = owner.write("secret", "one");
    symlink(&secret, owner.path("agent/skills/units/out")).unwrap();
    symlink(&secret, owner.path("agent/TOOLS.md")).unwrap();
    symlink("loop", owner.path("agent/skills/units/loop")).unwrap();
    let before = manifest(&owner, &[]);
    assert_eq!(before["components"]["bootstrap"][2]["link"], true);
    owner.write("secret", "two");
    assert_eq!(manifest(&owner, &[]), before);
    let bundle = attest_own(&owner);
    assert!(
        bundle["verdicts"].as_array().unwrap().iter().all(|verdict| verdict["decision"] == "incomplete"),
        "{bundle:#}"
    );
}

#[test]
fn limits_hold_from_both_sides() {
    let owner = owner();
    for (flag, enough, too_few) in [("--max-files", "2", "1"), ("--max-depth", "1", "0")] {
        owner.run(["manifest", "--workspace", "agent", flag, enough]).exits(0);
        owner.run(["manifest", "--workspace", "agent", flag, too_few]).exits(2).says(flag);
    }
}

#[test]
fn a_salted_root_is_stable_and_personal() {
    let (owner, other) = (owner(), owner());
    let salted = root(&owner, &["--salt"]);
    assert_eq!(root(&owner, &["--salt"]), salted);
    assert_ne!(root(&owner, &[]), salted);
    assert_ne!(root(&other, &["--salt"]), salted);
    manifest_file(&owner, "a.json", &[]);
    manifest_file(&owner, "b.json", &["--salt"]);
    owner.run(["diff", "a.json", "b.json"]).exits(1).says("salted differently");
}

#[test]
fn a_salted_manifest_is_saved_for_its_user_alone() {
    let owner = owner();
    owner.run(["manifest", "--workspace", "agent", "--salt", "-o", "salted.json"]).exits(0);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&owner.path("salted.json").metadata().unwrap()) & 0o077, 0);
}

#[test]
fn tools_are_covered_when_supplied() {
    let owner = owner();
    assert_eq!(manifest(&owner, &[])["components"]["tools"]["covers"], "policy");
    let tools = r#"{"tools": [{"type": "function", "function": {"name": "read", "parameters": {"maximum": 9223372036854775807}}}]}"#;
    owner.write("tools.json", format!("\u{feff}{tools}\r\n"));
    let covered = &manifest(&owner, &["--tools", "tools.json"])["components"]["tools"];
    assert_eq!((&covered["covers"], &covered["count"]), (&json!("policy_and_schemas"), &json!(1)));
    owner.write("tools.json", "{}");
    owner
        .run(["manifest", "--workspace", "agent", "--tools", "tools.json"])
        .exits(2)
        .says("tools.json: expected a `tools` array");
}

#[test]
fn a_urm_gains_one_input_and_loses_nothing() {
    let owner = owner();
    let task = json!({"type": "task", "hash_b64u": "AAAAAAAA"});
    let mut urm = json!({
        "urm_version": "1", "urm_id": "u", "run_id": "r", "agent_did": owner.did(), "issued_at": "2026-01-15T12:00:00Z",
        "harness": {"id": "h", "version": "1"}, "inputs": [task], "outputs": [],
    });
    owner.write("urm.json", urm.to_string());
    for mode in ["full", "minimal"] {
        let root = root(&owner, &["--urm", "urm.json", "--mode", mode]);
        urm["inputs"] =
            json!([task, {"type": "prompt_integrity_manifest", "hash_b64u": root, "content_type": "application/json"}]);
        assert_eq!(owner.read_json("urm.json").to_string(), urm.to_string());
    }
    owner.write("urm.json", "[]");
    owner.run(["manifest", "--workspace", "agent", "--urm", "urm.json"]).exits(2).says("urm.json: not a valid URM");
    assert_eq!(owner.read_json("urm.json"), json!([]));
}

#[test]
fn diff_names_each_change() {
    let owner = owner();
    manifest_file(&owner, "a.json", &[]);
    owner.run(["diff", "a.json", "a.json"]).exits(0).says("The same agent");
    add_skill(&owner, "notes", "Take notes.");
    owner.write("agent/SOUL.md", "Be loud.\n");
    fs::remove_file(owner.path("agent/AGENTS.md")).unwrap();
    manifest_file(&owner, "b.json", &["--mode", "minimal"]);
    let expected = "removed bootstrap:AGENTS.md\nchanged bootstrap:SOUL.md\nadded skill:notes\nchanged template (mode \"full\" -> \"minimal\")\n";
    assert_eq!(owner.run(["diff", "a.json", "b.json"]).exits(1).stdout, expected);
}

#[test]
fn a_proof_shows_one_component_and_needs_the_root() {
    let (owner, stranger) = (owner(), User::new());
    add_skill(&owner, "private-plans", "Plan.");
    manifest_file(&owner, "manifest.json", &["--salt"]);
    let (salted, other) = (root(&owner, &["--salt"]), root(&owner, &[]));
    for component in ["skill:units", "bootstrap:SOUL.md", "tools", "template"] {
        let proof = owner.run(["prove", "manifest.json", component, "--public"]).exits(0).json();
        assert!(!proof.to_string().contains("private-plans"));
        verify(&stranger, &proof, &["--root", &salted]).exits(0).says(component);
        verify(&stranger, &proof, &["--root", &other]).exits(1);
        verify(&stranger, &proof, &[]).exits(2).says("--root");
    }
    owner.run(["prove", "manifest.json", "skill:absent"]).exits(2).says("it has bootstrap:AGENTS.md");
}

fn manifest_file(owner: &User, name: &str, flags: &[&str]) {
    owner.run(["manifest", "--workspace", "agent", "-o", name].iter().chain(flags)).exits(0);
}
