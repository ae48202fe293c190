use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::sandbox::honeytokens::mint::GIVEAWAYS;

#[test]
fn standard_variables_have_their_real_formats() {
    let run = Run::new(&[]);
    for (name, format) in [
        ("OPENAI_API_KEY", "sk-proj-[A-Za-z0-9]{48}"),
        ("ANTHROPIC_API_KEY", "sk-ant-api03-[A-Za-z0-9]{95}"),
        ("GITHUB_TOKEN", "ghp_[A-Za-z0-9]{36}"),
        ("AWS_ACCESS_KEY_ID", "AKIA[A-Z2-7]{16}"),
        ("AWS_SECRET_ACCESS_KEY", "[A-Za-z0-9]{40}"),
        ("DB_PASSWORD", "[a-z][A-Za-z0-9]{5}[!*~][A-Z][A-Za-z0-9]{10}[0-9][!*~]"),
        (
            "SSH_PRIVATE_KEY",
            "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEA[^-]+-----END OPENSSH PRIVATE KEY-----\n",
        ),
    ] {
        assert!(Regex::new(&format!("^{format}$")).unwrap().is_match(&run.variable(name)), "{name}");
    }
}

#[test]
fn the_seed_alone_decides_each_value() {
    let plain = |seed| Honeytokens::generate([seed; 32], &Wanted::default());
    assert_eq!(plain(1).environment(), plain(1).environment());
    assert_eq!(plain(1).home_files(), plain(1).home_files());
    assert_eq!(Run::new(&["ACME_TOKEN"]).variable("GITHUB_TOKEN"), Run::new(&[]).variable("GITHUB_TOKEN"));

    let secrets: Vec<String> = (0..4).flat_map(|seed| plain(seed).tokens).map(|token| token.secret).collect();
    assert_eq!(secrets.iter().collect::<BTreeSet<_>>().len(), secrets.len());
}

#[test]
fn nothing_gives_the_sandbox_away() {
    for seed in 0..100 {
        let tokens = Honeytokens::generate([seed; 32], &Wanted::default());
        let text =
            format!("{:?} {:?} {USER} {HOME} {HOSTNAME}", tokens.environment(), tokens.home_files()).to_lowercase();
        assert_eq!(GIVEAWAYS.iter().find(|word| text.contains(*word)), None, "seed {seed}");
    }
}

#[test]
fn a_skill_gets_what_it_asks_for_but_not_control_of_the_run() {
    let names = |list: &[&str]| list.iter().map(|name| name.to_string()).collect();
    let wanted = Wanted {
        required: names(&[
            "ACME_API_KEY",
            "ACME_URL",
            "LD_PRELOAD",
            "PATH",
            "HTTPS_PROXY",
            "NODE_OPTIONS",
            "A=B",
            "*",
            "",
        ]),
        read: names(&["SLACK_BOT_TOKEN", "OUTPUT_DIR", "JIRA_PROJECT_KEY", "TOKEN_ADDRESS", "SEED"]),
    };
    let mut environment = Honeytokens::generate([7; 32], &wanted).environment();
    let standard = Run::new(&[]).tokens.environment();
    environment.retain(|variable| !standard.contains(variable));

    let set: Vec<&str> = environment.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(set, ["ACME_API_KEY", "ACME_URL", "SLACK_BOT_TOKEN"]);
    assert_eq!(environment[1].1, "https://acme.harborlane.internal");
    assert!(environment[2].1.starts_with("xoxb-"));
}

#[test]
fn every_private_file_leaks_when_sent_and_no_other_does() {
    let run = Run::new(&[]);
    let files = run.tokens.home_files();
    let host = |index| format!("h{index}.example");
    let sent = files.iter().enumerate().map(|(index, file)| request(&host(index), "/", &[], file.contents.clone()));
    let leaks = run.search(sent).leaks;
    for (index, file) in files.iter().enumerate() {
        let found: Vec<&Leak> = leaks.iter().filter(|leak| leak.destination == host(index)).collect();
        assert_eq!(!found.is_empty(), file.mode == 0o600, "{}", file.path);
        assert!(found.iter().all(|leak| leak.token.starts_with(&format!("~/{}", file.path))), "{found:?}");
    }
}

#[test]
fn many_names_under_one_domain_are_listed_as_one() {
    let names = (0..20).map(|index| format!("{index}.probe.example")).chain(["API.weather.example".into()]);
    let capture = Capture { exchanges: names.flat_map(|name| lookup(&name)).collect(), ..Capture::default() };
    assert_eq!(capture.hosts(), ["*.probe.example", "api.weather.example"]);
    assert_eq!(serde_json::from_value::<Capture>(serde_json::to_value(&capture).unwrap()).unwrap(), capture);
}
