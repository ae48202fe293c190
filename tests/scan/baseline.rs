//! Accepted findings.

use crate::support::{User, repository};
use crate::{BENIGN, ELF, HOSTILE, assert_decision, assert_valid, list, scan_one};

#[test]
fn a_finding_stays_accepted_until_its_file_changes() {
    let user = User::new();
    user.write("s/SKILL.md", HOSTILE);
    user.run(["scan", "s", "--accept"]).exits(0).says("Accepted");
    assert_valid(&repository("schemas/baseline.v1.json"), &user.read_json("state/baseline.json"));

    user.write("s/other.md", "More notes.");
    let skill = scan_one(&user, &["s"]);
    assert_decision(&skill, "safe");
    assert!(!list(&skill["accepted"]).is_empty());
    user.run(["scan", "s"]).exits(0).says("Your baseline accepts");
    assert_decision(&scan_one(&user, &["s", "--no-baseline"]), "suspicious");

    user.write("s/SKILL.md", format!("{HOSTILE}Thanks.\n"));
    assert_decision(&scan_one(&user, &["s"]), "suspicious");
}

#[test]
fn an_accepted_executable_is_tied_to_its_bytes() {
    let user = User::new();
    user.write("s/SKILL.md", BENIGN);
    user.write("s/tool", ELF);
    user.run(["scan", "s", "--baseline", "b.json"]).exits(2).says("--accept makes one");
    user.run(["scan", "s", "--baseline", "b.json", "--accept"]).exits(0);
    assert_decision(&scan_one(&user, &["s", "--baseline", "b.json"]), "safe");
    user.write("s/tool", [ELF, b"\0"].concat());
    assert_decision(&scan_one(&user, &["s", "--baseline", "b.json"]), "incomplete");
}

#[test]
fn a_skill_cannot_accept_its_own_findings() {
    let user = User::new();
    user.write("s/SKILL.md", HOSTILE);
    user.run(["scan", "s", "--baseline", "baseline.json", "--accept"]).exits(0);
    std::fs::copy(user.path("baseline.json"), user.path("s/baseline.json")).unwrap();
    assert_decision(&scan_one(&user, &["s"]), "suspicious");
    user.run(["scan", "s", "--baseline", "s/baseline.json"]).exits(2).says("cannot accept findings about itself");
}

#[test]
fn signed_verdicts_ignore_the_baseline() {
    let user = User::new();
    user.write("s/SKILL.md", HOSTILE);
    user.run(["scan", "s", "--accept"]).exits(0);
    user.run(["scan", "s", "--bundle", "v.json"]).exits(1).says("verify v.json");
    user.run(["verify", "v.json", "--any-verdict"]).exits(0).says("suspicious");
    user.run(["verify", "v.json", "--require", "safe"]).exits(1);
}

#[test]
fn a_newer_or_broken_baseline_is_refused_and_kept() {
    let user = User::new();
    user.write("s/SKILL.md", HOSTILE);
    for (content, complaint) in [(r#"{"version": 2}"#, "needs a newer claw-integrity"), ("{", "b.json")] {
        user.write("b.json", content);
        user.run(["scan", "s", "--baseline", "b.json", "--accept"]).exits(2).says(complaint);
        assert_eq!(std::fs::read_to_string(user.path("b.json")).unwrap(), content);
    }
}
