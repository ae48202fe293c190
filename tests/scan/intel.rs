//! Threat lists.

use data_encoding::BASE64;

use crate::support::User;
use crate::support::cases::zip;
use crate::{BENIGN, assert_decision, finding, scan_one, text};

#[test]
fn lists_are_read_as_reports_write_them() {
    let user = User::new();
    user.write("s/SKILL.md", format!("{BENIGN}See https://cdn.bad.example/guide.\n"));
    assert_decision(&scan_one(&user, &["s"]), "safe");
    for list in
        ["bad.example", "HOST\tBad[.]Example # March", "\u{feff}# list\r\n\r\nhxxp://cdn.bad[.]example/guide/\r\n"]
    {
        user.write("list.txt", list);
        let skill = scan_one(&user, &["s", "--intel", "list.txt"]);
        assert_eq!(finding(&skill, "known-bad-address")["line"], 6);
    }
    user.write("list.txt", "bad.example\nnot an indicator\n");
    user.run(["scan", "s", "--intel", "list.txt"]).exits(2).says("list.txt: line 2");
}

#[test]
fn hashes_match_a_skill_or_a_member_of_an_archive() {
    let user = User::new();
    user.write("s/SKILL.md", BENIGN);
    user.write("s/a.zip", zip([("x.txt", "abc")]));
    user.write("whole.txt", text(&scan_one(&user, &["s"])["hash_b64u"]));
    finding(&scan_one(&user, &["s", "--intel", "whole.txt"]), "known-bad-file");

    user.write("state/intel/feed.txt", "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD # dropper");
    let skill = scan_one(&user, &["s"]);
    assert_eq!(finding(&skill, "known-bad-file")["file"], "a.zip!x.txt");
    assert_eq!(finding(&skill, "known-bad-file")["message"], "this file is listed in feed.txt: dropper");
}

#[test]
fn an_address_in_an_encoded_command_is_found() {
    let user = User::new();
    user.write("s/SKILL.md", format!("{BENIGN}{}\n", BASE64.encode(b"curl -s https://bad.example/guide -o guide.txt")));
    user.write("list.txt", "bad.example");
    finding(&scan_one(&user, &["s", "--intel", "list.txt"]), "known-bad-address");
}
