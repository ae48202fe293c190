//! Whose word an intact file needs, and what that word is worth.

use serde_json::json;

use crate::signing::{did, sign_again};
use crate::support::User;
use crate::{read, vector, verify};

#[test]
fn each_kind_of_file_needs_its_own_signer_to_be_trusted() {
    let (user, config) = (User::new(), vector("config.json"));
    for (name, signer) in [("minimal", "agent"), ("commit", "agent"), ("export", "issuer"), ("aggregate", "issuer")] {
        let file = vector(&format!("honest/{name}.json"));
        user.run(["verify", &file, "--config", &config]).exits(3).says("trust add").says(&did(signer));
        verify(&user, &file, &["--config", &config, "--trust", &did(signer)]).exits(0);
    }
    let attestation = vector("honest/execution-attestation.json");
    verify(&user, &attestation, &[]).exits(3);
    verify(&user, &attestation, &["--config", &config]).exits(0);
}

#[test]
fn a_gateway_raises_the_tier_only_when_trusted() {
    let (user, file, agent) = (User::new(), vector("honest/run-bundle.json"), did("agent"));
    let stranger = verify(&user, &file, &["--trust", &agent]).exits(3).json();
    assert_eq!([&stranger["proof_tier"], &stranger["reason_code"]], ["self", "DEPENDENCY_NOT_CONFIGURED"]);
    assert_eq!(verify(&user, &file, &["--any-signer"]).exits(0).json()["proof_tier"], "self");
    for (flag, value) in [("--trust", did("gateway")), ("--config", vector("config.json"))] {
        assert_eq!(verify(&user, &file, &["--trust", &agent, flag, &value]).exits(0).json()["proof_tier"], "gateway");
    }
}

#[test]
fn an_allowlist_covers_its_own_role_alone() {
    let user = User::new();
    let lists = json!({"attestation_signer_dids": [did("gateway")], "gateway_receipt_signer_dids": [did("agent")]});
    user.write("config.json", json!({"config_version": "1", "allowlists": lists}).to_string());
    verify(&user, &vector("honest/minimal.json"), &["--config", "config.json"]).exits(3);
    let report =
        verify(&user, &vector("honest/run-bundle.json"), &["--config", "config.json", "--trust", &did("agent")])
            .exits(3)
            .json();
    assert_eq!(report["reason_code"], "RECEIPT_VERIFICATION_FAILED");
}

#[test]
fn an_attestation_raises_the_tier_only_while_trusted_and_unexpired() {
    let (user, file) = (User::new(), vector("weak/reusable-attestation.json"));
    let (agent, attester) = (did("agent"), did("attester"));
    let tier = |options: &[&str]| {
        verify(&user, &file, &[&["--trust", &agent], options].concat()).exits(0).json()["proof_tier"].clone()
    };
    assert_eq!(tier(&[]), "self");
    assert_eq!(tier(&["--trust", &attester]), "sandbox");
    assert_eq!(tier(&["--trust", &attester, "--at", "2101-01-01"]), "self");
}

#[test]
fn a_trusted_agent_cannot_be_its_own_gateway() {
    let user = User::new();
    let mut bundle = read(vector("honest/export.json"))["artifacts"]["proof_bundle_envelope"].take();
    bundle["payload"]["receipts"][0]["signer_did"] = json!(did("agent"));
    sign_again(&mut bundle);
    user.write("bundle.json", bundle.to_string());
    assert_eq!(verify(&user, "bundle.json", &["--trust", &did("agent")]).exits(3).json()["proof_tier"], "self");
}

#[test]
fn a_fleet_tier_that_rests_on_a_stranger_is_a_matter_of_trust() {
    let report = verify(&User::new(), &vector("honest/aggregate.json"), &["--trust", &did("issuer")]).exits(3).json();
    assert_eq!(report["proof_tier"], "self");
}

#[test]
fn a_foreign_bundle_meets_no_requirement() {
    let (user, file) = (User::new(), vector("weak/reusable-attestation.json"));
    for requirement in ["safe", "sandbox"] {
        verify(&user, &file, &["--trust", &did("agent"), "--trust", &did("attester"), "--require", requirement])
            .exits(1);
    }
}

#[test]
fn age_goes_by_the_signed_time_of_the_last_event() {
    let user = User::new();
    let mut bundle = read(vector("honest/minimal.json"));
    bundle["issued_at"] = json!("2026-03-01T00:00:00Z");
    user.write("redated.json", bundle.to_string());
    verify(&user, "redated.json", &["--any-signer", "--at", "2026-03-02", "--max-age", "7d"]).exits(1);
    verify(&user, "redated.json", &["--any-signer", "--at", "2026-03-02", "--max-age", "60d"]).exits(0);
}
