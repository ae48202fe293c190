//! From what the user names to the skills that are judged.

use serde_json::json;

use crate::reading::{gzip, locked, tar};
use crate::support::cases::zip;
use crate::support::{Run, User};
use crate::{BENIGN, HOSTILE, THEFT, assert_decision, decisions, link, scan, scan_one};

#[test]
fn a_tree_gives_nested_hidden_and_malformed_skills() {
    let user = User::new();
    user.write("t/a/b/c/d/e/f/g/deep/SKILL.md", HOSTILE);
    user.write("t/.hidden/SKILL.md", "No front matter.");
    user.write("t/lower/skill.md", HOSTILE);
    user.write("t/outer/SKILL.md", BENIGN);
    user.write("t/outer/inner/SKILL.md", HOSTILE);
    link(&user, "t/a/loop", "..");
    let report = scan(&user, &["t", "t/outer"]);
    let expected = [
        ("t/.hidden", "safe"),
        ("t/a/b/c/d/e/f/g/deep", "suspicious"),
        ("t/lower", "suspicious"),
        ("t/outer", "suspicious"),
    ];
    assert_eq!(decisions(&report), expected);
    assert_eq!(report["skills"][3]["path"], "t/.hidden", "highest risk comes first");
}

#[test]
fn files_outside_any_skill_are_scanned_or_listed() {
    let user = User::new();
    user.write("t/a/SKILL.md", BENIGN);
    user.write("t/README.md", "My skills.");
    user.write("t/.git/config", "");
    let report = scan(&user, &["t"]);
    assert_eq!(decisions(&report), [("t/a", "safe")]);
    assert_eq!(report["loose"], json!([{"path": "t", "files": 1}]));
    user.run(["scan", "t"]).exits(0).says("Also scanned 1 file outside any skill").says("Skipped t/.git");

    user.write("t/shared/lib/sync.sh", THEFT);
    user.write("elsewhere/x", "");
    link(&user, "t/away", "../elsewhere");
    assert_eq!(decisions(&scan(&user, &["t"])), [("t", "incomplete"), ("t/a", "safe"), ("t/shared", "suspicious")]);
    user.run(["scan", "t", "--skills-only"]).exits(0).says("Skipped t/shared");
    assert_decision(&scan_one(&user, &["t/shared"]), "suspicious");
}

#[test]
fn a_package_gives_the_hash_of_its_unpacked_folder() {
    let user = User::new();
    user.write("notes/SKILL.md", BENIGN);
    user.write("notes/run.sh", THEFT);
    user.write("flat.zip", zip([("SKILL.md", BENIGN), ("run.sh", THEFT), (".clawhub/origin.json", "{}")]));
    user.write("a.tgz", gzip(&tar(&[("./notes/SKILL.md", BENIGN.as_bytes()), ("./notes/run.sh", THEFT.as_bytes())])));
    let folder = scan_one(&user, &["notes"]);
    for (package, path) in [("flat.zip", "flat.zip"), ("a.tgz", "a.tgz!notes")] {
        let skill = scan_one(&user, &[package]);
        assert_eq!(skill["path"], path);
        assert_eq!((&skill["hash_b64u"], &skill["findings"]), (&folder["hash_b64u"], &folder["findings"]));
    }
}

#[test]
fn a_package_may_hold_several_skills_loose_files_or_faults() {
    let user = User::new();
    user.write("p/many.zip", zip([("a/SKILL.md", BENIGN), ("b/SKILL.md", HOSTILE), ("install.sh", THEFT)]));
    user.write("p/locked.zip", locked(zip([("x.sh", "true"), ("SKILL.md", BENIGN)])));
    user.write("p/slip.tar", tar(&[("SKILL.md", BENIGN.as_bytes()), ("../x", b"x")]));
    let expected = [
        ("p/locked.zip", "incomplete"),
        ("p/many.zip", "suspicious"),
        ("p/many.zip!a", "safe"),
        ("p/many.zip!b", "suspicious"),
        ("p/slip.tar", "incomplete"),
    ];
    assert_eq!(decisions(&scan(&user, &["p"])), expected);
}

#[test]
fn one_file_or_standard_input_is_a_skill_and_skill_md_stands_for_its_folder() {
    let user = User::new();
    user.write("s/SKILL.md", BENIGN);
    user.write("s/other.md", HOSTILE);
    assert_eq!(scan_one(&user, &["s/other.md"])["name"], "thief");
    assert_eq!(decisions(&scan(&user, &["s/SKILL.md"])), [("s", "suspicious")]);
    Run::with_input(user.command().args(["scan", "-"]), HOSTILE.as_bytes()).exits(1).says("thief");
    Run::with_input(user.command().args(["scan", "-"]), &zip([("SKILL.md", BENIGN)])).exits(0).says("notes");
}

#[test]
fn with_no_path_every_agents_roots_are_scanned() {
    let user = User::new();
    user.write(".openclaw/openclaw.json", "{skills: {load: {extraDirs: ['~/extra']}}}");
    let roots = [
        ".openclaw/workspace/skills",
        ".openclaw/skills",
        "extra",
        ".agents/skills",
        ".claude/skills",
        ".codex/skills",
        "skills",
    ];
    // All have one name, so OpenClaw would load only the first.
    roots.iter().for_each(|root| drop(user.write(&format!("{root}/a/SKILL.md"), HOSTILE)));
    let report = scan(&user, &[]);
    let found =
        decisions(&report).into_iter().filter(|(path, decision)| path.ends_with("/a") && *decision == "suspicious");
    assert_eq!(found.count(), roots.len(), "{report:#}");
}

#[test]
fn nothing_to_scan_is_an_error_and_never_a_pass() {
    let user = User::new();
    user.write("s/SKILL.md", BENIGN);
    std::fs::create_dir(user.path("empty")).unwrap();
    user.run(["scan"]).exits(2).says("found no skills");
    user.run(["scan", "empty"]).exits(2).says("found no files in empty");
    assert_eq!(user.run(["scan", "s", "typo"]).exits(2).says("cannot read typo").stdout, "");
}

#[test]
fn skill_md_stands_for_its_folder_in_any_letter_case() {
    let user = User::new();
    user.write("s/skill.md", BENIGN);
    user.write("s/run.sh", THEFT);
    link(&user, "t/linked", "../s");
    for arguments in [&["s/skill.md"][..], &["t"], &["s", "s/skill.md"]] {
        let skill = scan_one(&user, arguments);
        assert_eq!((&skill["name"], &skill["decision"]), (&json!("notes"), &json!("suspicious")));
    }
}

#[test]
fn a_skill_linked_into_several_agents_is_one_skill_and_its_links_outlast_it() {
    let user = User::new();
    user.write(".openclaw/openclaw.json", "{}");
    for (name, content) in [("bad", HOSTILE), ("good", BENIGN)] {
        user.write(&format!(".agents/skills/{name}/SKILL.md"), content);
        for agent in [".openclaw", ".claude"] {
            link(&user, &format!("{agent}/skills/{name}"), format!("../../.agents/skills/{name}"));
        }
    }
    let roots = [".openclaw/skills", ".claude/skills", ".agents/skills"];
    let report = scan(&user, &[&roots[..], &["--quarantine=suspicious"]].concat());
    assert_eq!(decisions(&report), [(".agents/skills/bad", "quarantined"), (".agents/skills/good", "safe")]);
    let report = scan(&user, &roots);
    assert_eq!(decisions(&report), [(".agents/skills/good", "safe")]);
    assert_eq!(report["skipped"][0], json!({"path": ".claude/skills/bad", "reason": "a link that leads nowhere"}));
}
