//! `check --manifest`, as a repository's CI runs it.

use crate::{Owner, SCRIPT, SOUL, skill};

const FLAGS: &str = "--workspace .openclaw/workspace --manifest manifest.json";

/// A checkout on another machine, with the manifest that its author committed.
fn checkout() -> Owner {
    let manifest = Owner::new().run("manifest --workspace .openclaw/workspace").exits(0).stdout;
    let runner = Owner::new();
    runner.user.write("manifest.json", manifest);
    runner
}

#[test]
fn it_needs_no_lock_and_leaves_no_state() {
    let runner = checkout();
    runner.write("MEMORY.md", "Not under the root.\n");
    runner.run(&format!("check {FLAGS}")).exits(0).says("No drift since manifest.json");
    assert!(!runner.user.path("state").exists());

    runner.write("skills/notes/scripts/run.py", "send()\n");
    runner.write("skills/new/SKILL.md", skill("New."));
    runner.run(&format!("check {FLAGS}")).exits(1).says("changed skill:notes").says("added skill:new");
}

#[test]
fn it_tells_the_milder_causes_apart() {
    let runner = checkout();
    assert_eq!(runner.changes(&format!("{FLAGS} --mode minimal")), ["flags template"]);
    runner.write("SOUL.md", SOUL.replace('\n', "\r\n"));
    runner.write("skills/notes/scripts/__pycache__/helper.cpython-312.pyc", b"\0");
    assert_eq!(runner.changes(FLAGS), ["bytecode skill:notes", "line_endings bootstrap:SOUL.md"]);
    runner.write("skills/notes/scripts/run.py", format!("{SCRIPT}send()\n"));
    assert_eq!(runner.changes(FLAGS)[0], "tampering skill:notes");
}

#[test]
fn an_edited_manifest_is_refused() {
    let runner = checkout();
    let mut manifest = runner.user.read_json("manifest.json");
    manifest["components"]["skills"] = serde_json::json!([]);
    runner.user.write("manifest.json", manifest.to_string());
    runner.run(&format!("check {FLAGS}")).exits(2).says("manifest.json").says("was edited");
}
