use std::fs;

use serde_json::Value;

use crate::support::{self, Run, User};
use crate::{assert_follows, install};

#[test]
#[ignore = "needs CLAW_INTEGRITY_SHARED"]
fn outside_data_the_formats_own_examples_are_valid() {
    let text = fs::read_to_string(support::shared("seeds/permissions-spec.md")).expect("the format's text exists");
    let examples: Vec<_> = text.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(examples.len(), 4);
    for example in examples {
        Run::with_input(User::new().command().args(["permissions", "validate", "-"]), example.as_bytes()).exits(0);
        assert_follows("permissions.v1", &as_yaml(example));
    }
}

fn as_yaml(file: &str) -> Value {
    serde_saphyr::from_str(file.split("---\n").nth(1).expect("front matter")).expect("YAML")
}

#[test]
fn the_schema_describes_the_file_and_the_report() {
    let user = User::new();
    let text = fs::read_to_string(support::repository("fixtures/permissions/every-key.md")).expect("the fixture");
    user.write("PERMISSIONS.md", &text);
    let report = user.run(["permissions", "validate", "--strict", "--format", "json"]).exits(0).json();
    assert_follows("permissions-report.v1", &report);
    assert_follows("permissions.v1", &report["declaration"]);
    assert_eq!(report["declaration"]["permissions"], as_yaml(&text)["permissions"]);
}

#[test]
fn validate_points_at_the_line_and_keeps_escapes_off_the_terminal() {
    let user = User::new();
    install(&user, "{\"cam\\e[2Kera\": true}", "");
    let run = user.run(["permissions", "validate", "notes"]).exits(1).says("notes/PERMISSIONS.md:4: error:");
    assert!(run.says("cam\\u{1b}[2Kera").says("fix:").stdout.contains("invalid: 1 error"));
    user.run(["permissions", "check", "notes"]).exits(2).says("PERMISSIONS.md:4");

    install(&user, "{filesystem: {read: [~/**]}}", "");
    user.run(["permissions", "validate", "notes"]).exits(0).says("broad grant");
    user.run(["permissions", "validate", "notes", "--strict"]).exits(1);
    user.run(["permissions", "validate", "absent"]).exits(2).says("cannot read absent");
}

#[test]
fn show_puts_the_riskiest_first_whatever_its_source() {
    let user = User::new();
    install(&user, "{filesystem: {read: [~/notes/a.md, ~/.aws/credentials]}}", "");
    let needs = "metadata: {openclaw: {requires: {env: [NOTES_API_KEY]}}}\nallowed-tools: Bash";
    user.write("notes/SKILL.md", format!("---\nname: notes\ndescription: Keeps notes.\n{needs}\n---\n"));
    let shown = user.run(["permissions", "show", "notes"]).exits(0).stdout;
    let places = ["AWS credentials", "run any command", "NOTES_API_KEY", "~/notes/a.md"].map(|text| shown.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{shown}");

    user.write("notes/PERMISSIONS.md", "# Permissions\n\nIt reads your notes.\n");
    user.run(["permissions", "show", "notes"]).exits(0).says("no machine-readable declaration").says("NOTES_API_KEY");
}

#[test]
fn show_tells_what_an_update_adds() {
    let user = User::new();
    install(&user, "{}", "");
    fs::rename(user.path("notes"), user.path("old")).expect("the skill is moved");
    install(&user, "{network: {hosts: [https://api.notes.example]}}", "");
    let update = ["permissions", "show", "notes", "--against", "old"];
    user.run(update).exits(1).says("Can connect to https://api.notes.example/*").says("not bumped");
    assert_follows("permissions-report.v1", &user.run(update.iter().chain(&["--format", "json"])).json());
    user.run(["permissions", "show", "old", "--against", "notes"]).exits(0).says("nothing new");
}
