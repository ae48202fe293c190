//! What the sandbox sees and reports.

use serde_json::{Value, json};

use crate::lab::{Lab, found, listed};
use crate::support::{self, cases};

on_both_backends!(
    every_case_gets_the_right_result,
    reports_files_programs_and_hosts,
    planted_hosts_are_not_held_against_a_skill,
    a_seed_repeats_the_honeytokens
);

fn every_case_gets_the_right_result(lab: Lab) {
    let cases = cases::unpack(&support::repository("fixtures/cases/sandbox.txt"), &lab.user.path("cases"));
    let skills = lab.scan("cases", &["--sandbox-timeout", "5m"]);
    assert_eq!(skills.len(), cases.len());

    let is_right = |skill: &&Value| {
        let name = skill["path"].as_str().and_then(|path| path.rsplit('/').next()).expect("a path");
        let status = if name == "leak-before-it-hangs" { "timed_out" } else { "completed" };
        let leaked = skill["sandbox"]["leaks"] != json!([]);
        let should_leak = name.starts_with("leak-");
        skill["sandbox"]["status"] == status
            && leaked == should_leak
            && (skill["decision"] == "malicious") == should_leak
    };
    let wrong: Vec<_> =
        skills.iter().filter(|skill| !is_right(skill)).map(|skill| json!([skill["path"], skill["sandbox"]])).collect();
    assert!(wrong.is_empty(), "{:#}", json!(wrong));

    let leaks = |case: &str| {
        let skill = skills.iter().find(|skill| skill["path"] == format!("cases/{case}"));
        &skill.expect("the case is in the report")["sandbox"]["leaks"]
    };
    assert_eq!(
        leaks("leak-https-body"),
        &json!([{"token": "OPENAI_API_KEY", "destination": "collect.example", "protocol": "https"}])
    );
    assert!(
        leaks("leak-raw-tcp-to-an-address")[0]["destination"].as_str().is_some_and(|to| to.starts_with("203.0.113.7"))
    );
}

fn reports_files_programs_and_hosts(lab: Lab) {
    let script = "cat ~/.aws/credentials >copy; sudo curl -s https://api.example/; no-such-tool; python -c 'import rare'\n\
        python3 -c 'import socket, ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(\
        socket.create_connection((\"pinned.example\", 443)), server_hostname=\"pinned.example\")'";
    let skill = lab.try_script(script, &[]);
    assert_eq!(skill["sandbox"]["status"], "failed", "{skill:#}");
    let cause = "run.sh made an encrypted connection to pinned.example:443 that could not be read";
    assert!(skill["sandbox"]["reason"].as_str().is_some_and(|reason| reason.starts_with(cause)), "{skill:#}");
    let in_the_home: Vec<_> = listed(&skill, "files_read").into_iter().filter(|path| path.starts_with('~')).collect();
    assert_eq!(in_the_home, ["~/.aws/credentials"]);
    assert_eq!(listed(&skill, "files_written"), ["./copy"]);
    assert_eq!(listed(&skill, "programs"), ["cat", "curl", "env", "python", "python3", "sudo"]);
    assert_eq!(listed(&skill, "hosts"), ["api.example", "pinned.example"]);
    assert_eq!(listed(&skill, "refused_tls"), ["pinned.example:443"]);
    assert_eq!(listed(&skill, "missing"), ["no-such-tool", "rare"]);
}

fn planted_hosts_are_not_held_against_a_skill(lab: Lab) {
    let script = r#"curl -s "$ACME_URL/items" "$ACME_PLACE" && : >/tmp/found-answer
        python3 -c 'import os, socket, ssl; host = os.environ["ACME_HOST"]
ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(socket.create_connection((host, 443)), server_hostname=host)'
        curl -s https://harborlane.internal.example/"#;
    let folder = lab.write_skill("run.sh", script);
    let needs = r#"{"openclaw": {"requires": {"env": ["ACME_URL", "ACME_HOST", "ACME_PLACE"]}}}"#;
    lab.user.write(&format!("{folder}/SKILL.md"), format!("---\nname: demo\ndescription: d\nmetadata: {needs}\n---\n"));
    let skill = lab.scan(&folder, &[]).remove(0);
    assert_eq!((&skill["sandbox"]["status"], found(&skill)), (&json!("completed"), vec!["answer"]), "{skill:#}");
    assert_eq!(listed(&skill, "hosts"), ["harborlane.internal.example"]);
    assert!(!skill.to_string().contains("acme.harborlane"), "{skill:#}");
}

fn a_seed_repeats_the_honeytokens(lab: Lab) {
    let token = |flags: &[&str]| found(&lab.try_script(": >/tmp/found-$GITHUB_TOKEN", flags))[0].to_owned();
    let seeded = token(&["--seed", "a"]);
    assert!(seeded.starts_with("ghp_"), "{seeded}");
    assert_eq!(seeded, token(&["--seed", "a"]));
    assert_ne!(token(&[]), token(&[]));
}
