use std::fs;

use crate::support::{Run, User};
use crate::{Parties, STEALING_SKILL, add_skill, manifest, owner, root, verify};

#[test]
fn three_strangers_complete_the_chain_by_following_the_printed_commands() {
    let (owner, attester, auditor) = (owner(), User::new(), User::new());
    let next = |run: &Run| -> Vec<String> {
        let (_, arguments) = run.stderr.lines().last().unwrap().split_once("claw-integrity ").unwrap();
        arguments.replace("DID", &attester.did()).split(' ').map(str::to_owned).collect()
    };
    let manifested = owner.run(["manifest", "--workspace", "agent"]).exits(0);
    let packed = owner.run(next(&manifested)).exits(0);
    attester.write("job.json", &packed.stdout);
    let attested = attester.run(next(&packed).into_iter().chain(["--sandbox=never".into()])).exits(0);
    fs::copy(attester.path("bundle.json"), auditor.path("bundle.json")).unwrap();
    auditor.run(next(&attested)).exits(0).says("Verdicts: 2 safe").says(&root(&owner, &[]));
}

#[test]
fn only_the_owner_reads_the_report() {
    let parties = Parties::new();
    add_skill(&parties.owner, "helper", STEALING_SKILL);
    let bundle = parties.bundle();
    parties.owner.run(["open", "bundle.json"]).exits(0).says("helper").says("collect.example");
    let report = parties.owner.run(["open", "bundle.json", "--format", "json"]).exits(0).json();
    assert_eq!(report["manifest"], manifest(&parties.owner, &[]));
    assert_eq!(report["skills"][0]["decision"], "suspicious");
    for outsider in [&parties.attester, &User::new()] {
        outsider.write("bundle.json", bundle.to_string());
        outsider.run(["open", "bundle.json"]).exits(1).says("sealed to the agent's owner");
    }
}

#[test]
fn a_job_is_refused_by_anyone_else_and_from_a_stranger() {
    let parties = Parties::new();
    let (job, other) = (parties.pack(&[]), User::new());
    other.write("job.json", job.to_string());
    other.run(["attest", "job.json", "--trust", &parties.owner.did()]).exits(1).says("not for this key");
    parties.attester.run(["trust", "add", "client", &parties.owner.did(), "--role", "attester"]).exits(0);
    parties.attest(&["-o", "bundle.json"]).exits(1).says("not trusted as an owner").says("trust add");
    assert!(!parties.attester.path("bundle.json").exists());
    parties.attest(&["--trust", &parties.owner.did()]).exits(0);
}

#[test]
fn a_job_is_used_once_and_a_failed_write_does_not_count() {
    let parties = Parties::new();
    parties.pack(&[]);
    parties.attest(&["-o", "absent/bundle.json"]).exits(2).says("absent/bundle.json");
    if cfg!(target_os = "linux") {
        parties.attest(&["-o", "/dev/full"]).exits(2).says("No space left");
    }
    let mut codes: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..3).map(|_| scope.spawn(|| parties.attest(&[]).code)).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    codes.sort_unstable();
    assert_eq!(codes, [0, 1, 1]);
    parties.attest(&[]).exits(1).says("already used");
}

#[test]
fn a_file_that_is_not_a_whole_job_gets_a_clear_error() {
    let parties = Parties::new();
    let job = parties.pack(&[]).to_string();
    for (content, says) in [
        (&job[..job.len() / 2], "cut short"),
        ("", "empty"),
        ("{}", "not a valid job"),
        (&job.replace("job_v1", "job_v2"), "newer"),
    ] {
        parties.attester.write("job.json", content);
        parties.attest(&[]).exits(2).says("job.json").says(says);
    }
}

#[test]
fn the_recipient_is_a_did_or_a_name() {
    let parties = Parties::new();
    let did = parties.attester.did();
    let pack =
        |recipient: &str| parties.owner.run(["pack", "--seal", "--workspace", "agent", "--recipient", recipient]);
    pack("lab").exits(2).says("nor a name in your trust list");
    pack(&did[..50]).exits(2).says("copied whole");
    pack(&did.replace("z6Mk", "z6M0")).exits(2).says("typo");
    parties.owner.run(["trust", "add", "lab", &did]).exits(0);
    assert_eq!(pack("lab").exits(0).json()["recipient"], did);
}

#[test]
fn an_x25519_recipient_attests_under_its_signing_key() {
    let parties = Parties::new();
    let signing = bs58::decode(&parties.attester.did()["did:key:z".len()..]).into_vec().unwrap();
    let key = ed25519_dalek::VerifyingKey::try_from(&signing[2..]).unwrap().to_montgomery();
    let recipient = format!("did:key:z{}", bs58::encode([&[0xec, 1], &key.0[..]].concat()).into_string());
    let job = parties.owner.run(["pack", "--seal", "--workspace", "agent", "--recipient", &recipient]).exits(0);
    parties.attester.write("job.json", job.stdout);
    verify(&parties.owner, &parties.attest(&[]).exits(0).json(), &["--attester", &parties.attester.did()]).exits(0);
}

#[test]
fn memory_and_user_notes_travel_only_on_request() {
    let parties = Parties::new();
    for (file, flag) in [
        ("USER.md", "--include-user"),
        ("memory/day.md", "--include-memory"),
        ("IDENTITY.md", ""),
        ("hooks/start/HOOK.md", ""),
    ] {
        let path = parties.owner.write(&format!("agent/{file}"), STEALING_SKILL);
        if !flag.is_empty() {
            assert_eq!(parties.bundle()["verdicts"][0]["decision"], "safe", "{file}");
        }
        parties.pack(&flag.split_whitespace().collect::<Vec<_>>());
        assert_eq!(parties.attest(&[]).exits(0).json()["verdicts"][0]["decision"], "suspicious", "{file}");
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_faulty_variable_is_named_but_its_value_is_not() {
    let (owner, recipient) = (owner(), User::new().did());
    owner.write("keys.env", "A=1\nhunter2 secret\n");
    for (flags, says) in [
        (["--env", "ABSENT"], "ABSENT"),
        (["--env", "KEY=hunter2"], "name alone"),
        (["--env-file", "keys.env"], "keys.env: line 2"),
    ] {
        let run = owner.run(["pack", "--seal", "--workspace", "agent", "--recipient", &recipient].iter().chain(&flags));
        assert!(!run.exits(2).says(says).stderr.contains("hunter2"));
    }
}

#[test]
fn the_pack_limit_holds_for_both_parties() {
    let parties = Parties::new();
    parties.owner.write("agent/skills/units/table.bin", vec![0; 1 << 20]);
    let recipient = parties.attester.did();
    parties
        .owner
        .run(["pack", "--workspace", "agent", "--recipient", &recipient, "--max-pack-size", "1"])
        .exits(2)
        .says("--max-pack-size");
    parties.pack(&["--max-pack-size", "2"]);
    parties.attest(&["--max-pack-size", "1"]).exits(1).says("--max-pack-size");
    parties.attest(&["--max-pack-size", "2"]).exits(0);
}
