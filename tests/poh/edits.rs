//! One member of an honest file is changed.

use serde_json::{Value, json};

use crate::signing::{hash, sign_again};
use crate::support::User;
use crate::{read, table, vector, verify};

#[test]
fn an_edit_signed_again_gets_the_reference_verifiers_code() {
    let (user, config, urm) = (User::new(), vector("config.json"), vector("honest/run-urm.json"));
    let rows = table(vector("edits.tsv"));
    assert!(rows.len() > 100);
    let mut wrong = Vec::new();
    for row in rows {
        let mut document = read(vector(&row["file"]));
        let (parent, name) = row["pointer"].rsplit_once('/').unwrap();
        let parent = document.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        match row.get("value") {
            Some(value) => parent.insert(name.to_owned(), serde_json::from_str(value).unwrap()),
            None => parent.shift_remove(name),
        };
        sign_again(&mut document);
        user.write("edited.json", document.to_string());
        let mut options = vec!["--any-signer", "--config", &config];
        if row["file"].contains("run-bundle") {
            options.extend(["--urm", &urm]);
        }
        let report = verify(&user, "edited.json", &options).json();
        if report["reason_code"] != row["reason_code"] {
            wrong.push(format!("{row:?}: {} {}", report["reason_code"], report["reason"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_member_is_signed_or_reported_as_unsigned() {
    let user = User::new();
    let mut files = Vec::new();
    for name in ["minimal", "export", "execution-attestation", "commit"] {
        let honest = read(vector(&format!("honest/{name}.json")));
        let unsigned =
            verify(&user, &vector(&format!("honest/{name}.json")), &["--any-signer"]).json()["unsigned"].clone();
        for pointer in leaves(&honest, String::new()) {
            if unsigned.as_array().unwrap().contains(&json!(pointer[1..])) {
                continue;
            }
            let mut edited = honest.clone();
            let leaf = edited.pointer_mut(&pointer).unwrap();
            *leaf = match leaf.as_str() {
                Some(text) if text.starts_with("2026") => json!(text.replace(".000", ".001")),
                Some(text) => json!(format!("{text}A")),
                None => json!(77),
            };
            files.push(user.write(&format!("{name}{}.json", pointer.replace('/', ".")), edited.to_string()));
        }
    }
    let run = user.run(["verify", "--any-signer", "--format", "json"].map(Into::into).iter().chain(&files)).exits(1);
    assert_eq!(run.stdout.lines().count(), files.len());
    for line in run.stdout.lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["status"], "FAIL", "{line}");
    }
}

#[test]
fn limits_hold_at_both_edges() {
    let user = User::new();
    let check = |member: &str, value: Value| {
        let mut bundle = read(vector("honest/minimal.json"));
        bundle["payload"][member] = value;
        sign_again(&mut bundle);
        user.write("bundle.json", bundle.to_string());
        verify(&user, "bundle.json", &["--any-signer"])
    };
    let metadata = |bytes: usize| json!({"x": "x".repeat(bytes - r#"{"x":""}"#.len())});
    check("metadata", metadata(16_384)).exits(0);
    check("metadata", metadata(16_385)).exits(1).says("larger than 16 KiB");
    check("event_chain", chain(1000)).exits(0);
    check("event_chain", chain(1001)).exits(1).says("more than 1000 items");
}

fn chain(length: usize) -> Value {
    let mut previous = Value::Null;
    let events = (0..length).map(|index| {
        let mut event = json!({
            "event_id": format!("evt_{index}"),
            "run_id": "run",
            "event_type": "step",
            "timestamp": "2026-01-15T12:00:00Z",
            "payload_hash_b64u": hash("step"),
            "prev_hash_b64u": previous,
        });
        previous = json!(hash(&event.to_string()));
        event["event_hash_b64u"] = previous.clone();
        event
    });
    events.collect()
}

fn leaves(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(name, member)| leaves(member, format!("{pointer}/{name}"))).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| leaves(item, format!("{pointer}/{index}"))).collect()
        }
        _ => vec![pointer],
    }
}
