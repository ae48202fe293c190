//! The public API, as an embedder uses it.

use std::fs;
use std::path::Path;
use std::process::Command;

use claw_integrity::{Decision, Error, Policy, Requirement, Severity};

use crate::support::{BINARY, Run, User};
use crate::{user, words};

const ATTEST: &str = "attest --workspace fixtures/workspace --sandbox never -o bundle.json";

#[test]
fn manifest_and_scan_agree_with_the_command() {
    let user = user();
    let printed = user.run(words("manifest --workspace fixtures/workspace")).exits(0);
    let agent = claw_integrity::manifest(user.path("fixtures/workspace")).unwrap();
    assert_eq!(agent.json, printed.stdout.trim_end());
    assert_eq!(printed.json()["integrity_hash_b64u"], agent.root.to_string());

    let printed = user.run(words("scan fixtures/scan/single --format json")).exits(1).json();
    let scans = claw_integrity::scan(user.path("fixtures/scan/single")).unwrap();
    assert_eq!(scans.len(), printed["skills"].as_array().unwrap().len());
    assert_eq!(printed["skills"][0]["hash_b64u"], scans[0].hash.to_string());
    assert_eq!((scans[0].decision, scans[0].findings[0].severity), (Decision::Suspicious, Severity::Critical));
}

#[test]
fn a_folder_with_nothing_to_judge_is_an_error() {
    let user = User::new();
    assert!(matches!(claw_integrity::scan(user.home()), Err(Error::Unreadable(_))));
    assert!(matches!(claw_integrity::manifest(user.path("absent")), Err(Error::Unreadable(_))));
}

#[test]
fn verify_holds_a_bundle_to_the_policy() {
    let user = user();
    user.run(words(ATTEST)).exits(0);
    let bundle = fs::read_to_string(user.path("bundle.json")).unwrap();
    let (signer, stranger) = (user.did().parse().unwrap(), User::new().did().parse().unwrap());
    let verify = |bundle: &str, policy: Policy| claw_integrity::verify(bundle.as_bytes(), &policy);
    let policy = || Policy::new(signer, signer);

    assert!(verify(&bundle, policy().require(Requirement::Safe)).unwrap().root.is_some());
    assert!(matches!(verify(&bundle, policy().require(Requirement::Sandbox)), Err(Error::Refused(_))));
    assert!(matches!(verify(&bundle, Policy::new(signer, stranger)), Err(Error::Refused(_))));
    assert!(matches!(verify(&bundle, Policy::new(stranger, signer)), Err(Error::Refused(_))));
    assert!(matches!(verify(&bundle.replace("weather", "climate"), policy()), Err(Error::Invalid(_))));
}

#[test]
fn verify_refuses_a_bad_verdict_unless_asked_about_authenticity_alone() {
    let user = user();
    user.run(words("scan fixtures/scan/single --bundle bundle.json")).exits(1);
    let (bundle, signer) = (fs::read(user.path("bundle.json")).unwrap(), user.did().parse().unwrap());
    let refusal = claw_integrity::verify(&bundle, &Policy::new(signer, signer));
    assert!(matches!(refusal, Err(Error::Refused(reason)) if reason.starts_with("authentic, but")));
    claw_integrity::verify(&bundle, &Policy::new(signer, signer).any_verdict()).unwrap();
}

/// `cargo test` builds the examples, unless it is told to build only one suite.
#[test]
fn the_example_admits_only_the_attested_files() {
    let user = user();
    user.run(words(ATTEST)).exits(0);
    let (example, did) = (Path::new(BINARY).with_file_name("examples/admit"), user.did());
    let admit = || {
        Run::of(Command::new(&example).args(["fixtures/workspace", "bundle.json", &did, &did]).current_dir(user.home()))
    };
    admit().exits(0).says("admitted");
    user.write("fixtures/workspace/hooks/start/handler.js", "export default () => {};\n");
    admit().exits(1).says("changed since the verdicts");
    user.write("fixtures/workspace/SOUL.md", "Be loud.\n");
    admit().exits(1).says("changed bootstrap:SOUL.md");
}
