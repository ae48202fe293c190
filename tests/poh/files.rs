//! The ways in which a file, its URM and its config reach the command.

use std::fs;

use serde_json::json;

use crate::support::User;
use crate::{read, vector, verify};

#[test]
fn the_urm_may_be_inside_beside_or_named() {
    let user = User::new();
    let (bundle, urm) = (read(vector("honest/run-bundle.json")), read(vector("honest/run-urm.json")));
    user.write("alone.json", bundle.to_string());
    user.write("wrapped.json", json!({"envelope": bundle, "urm": urm}).to_string());
    verify(&user, "alone.json", &["--any-signer"]).exits(1).says("URM_MISSING");
    verify(&user, "alone.json", &["--any-signer", "--urm", &vector("honest/run-urm.json")]).exits(0);
    verify(&user, "wrapped.json", &["--any-signer"]).exits(0);
    verify(&user, &vector("honest/run-urm.json"), &["--any-signer"]).exits(1).says("--urm");
    verify(&user, &vector("honest/run-bundle.json"), &["--any-signer"]).exits(0);
}

#[test]
fn a_true_urm_does_not_excuse_a_false_copy() {
    let user = User::new();
    let (bundle, urm) = (read(vector("honest/run-bundle.json")), read(vector("honest/run-urm.json")));
    let mut forged = urm.clone();
    forged["inputs"] = json!([]);
    for (inside, beside) in [(&urm, &forged), (&forged, &urm)] {
        user.write("a-bundle.json", json!({"envelope": bundle, "urm": inside}).to_string());
        user.write("a-urm.json", beside.to_string());
        verify(&user, "a-bundle.json", &["--any-signer"]).exits(1).says("HASH_MISMATCH");
    }
}

#[test]
fn a_wrappers_attestation_must_be_about_its_bundle() {
    let user = User::new();
    let attestations = [read(vector("honest/execution-attestation.json"))];
    for (bundle, code) in [("honest/minimal.json", 0), ("honest/assurance.json", 1)] {
        let wrapper = json!({"envelope": read(vector(bundle)), "execution_attestations": attestations});
        user.write("wrapped.json", wrapper.to_string());
        verify(&user, "wrapped.json", &["--any-signer"]).exits(code);
    }
}

#[test]
fn each_kind_is_recognised() {
    let user = User::new();
    let (export, others) = (read(vector("honest/export.json")), read(vector("honest/unchecked-components.json")));
    let artifacts = &export["artifacts"];
    for (kind, document) in [
        ("export_bundle", &json!({"bundle": export})),
        ("aggregate_bundle", &json!({"envelope": read(vector("honest/aggregate.json"))})),
        ("derivation_attestation", &artifacts["derivation_attestation_envelopes"][0]),
        ("audit_result_attestation", &artifacts["audit_result_attestation_envelopes"][0]),
        ("gateway_receipt", &artifacts["proof_bundle_envelope"]["payload"]["receipts"][0]),
        ("web_receipt", &others["payload"]["web_receipts"][0]),
    ] {
        user.write("file.json", document.to_string());
        assert_eq!(verify(&user, "file.json", &["--any-signer"]).exits(0).json()["kind"], kind);
    }
    for other in ["[]", "null", r#"{"envelope": 1}"#, r#"{"name": "package"}"#] {
        user.write("file.json", other);
        verify(&user, "file.json", &["--any-signer"]).exits(1).says("UNKNOWN_KIND");
    }
}

#[test]
fn white_space_is_free_but_member_order_is_signed() {
    let user = User::new();
    let text = fs::read_to_string(vector("honest/minimal.json")).unwrap();
    user.write("crlf.json", text.replace('\n', "\r\n"));
    verify(&user, "crlf.json", &["--any-signer"]).exits(0);
    user.write("sorted.json", serde_jcs::to_string(&read(vector("honest/minimal.json"))).unwrap());
    verify(&user, "sorted.json", &["--any-signer"]).exits(1).says("order");
    user.write("marked.json", format!("\u{feff}{text}"));
    verify(&user, "marked.json", &["--any-signer"]).exits(2).says("byte order mark");
}

#[test]
fn a_bad_config_is_an_error_that_names_the_cause() {
    let user = User::new();
    for (config, cause) in [
        (json!({"config_version": "2"}), "config_version"),
        (
            json!({"config_version": "1", "allowlists": {"gateway_receipt_signer_dids": "did:key:z"}}),
            "must be an array",
        ),
    ] {
        user.write("config.json", config.to_string());
        verify(&user, &vector("honest/minimal.json"), &["--config", "config.json"]).exits(2).says(cause);
    }
}
