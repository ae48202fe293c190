//! Signs edited vectors again, so that a test reaches the checks behind the signature.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signer as _, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

const KEY_NAMES: [&str; 7] = ["agent", "approver", "attester", "gateway", "issuer", "reviewer", "witness"];

pub fn did(name: &str) -> String {
    let public = [&[0xed, 0x01], &key(name).verifying_key().as_bytes()[..]].concat();
    format!("did:key:z{}", bs58::encode(public).into_string())
}

/// Renews envelopes, manifests and export seals from the inside out. Other hashes stay as they are.
pub fn sign_again(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sign_again),
        Value::Object(members) => members.values_mut().for_each(sign_again),
        _ => return,
    }
    if let Some(Value::Array(members)) = value.pointer_mut("/artifacts/member_bundles") {
        members.sort_by_cached_key(|member| hash(&jcs(member)));
    }
    if value.get("manifest").is_some() && value.get("artifacts").is_some() {
        renew_manifest(value);
    }
    if value.get("export_version").is_some() {
        let mut signed = value.as_object().expect("an export").clone();
        signed.retain(|name, _| {
            !matches!(&**name, "bundle_hash_b64u" | "hash_algorithm" | "algorithm" | "signature_b64u")
        });
        seal(value, "issuer_did", "bundle_hash_b64u", &jcs(&signed.into()));
    } else if value.get("payload").is_some() && value["envelope_type"] != "policy_bundle" {
        seal(value, "signer_did", "payload_hash_b64u", &value["payload"].to_string());
    }
}

fn renew_manifest(container: &mut Value) {
    let before = container.clone();
    for entry in container["manifest"]["entries"].as_array_mut().expect("entries") {
        let pointer = format!("/{}", entry["path"].as_str().expect("a path").trim_end_matches(".json"));
        if let Some(artifact) = before.pointer(&pointer).map(jcs) {
            entry["sha256_b64u"] = json!(hash(&artifact));
            entry["size_bytes"] = json!(artifact.len());
        }
    }
}

fn seal(document: &mut Value, signer: &str, hash_member: &str, content: &str) {
    let name = KEY_NAMES.into_iter().find(|name| document[signer] == did(name)).expect("a test key");
    let hash = hash(content);
    document["signature_b64u"] = json!(URL_SAFE_NO_PAD.encode(key(name).sign(hash.as_bytes()).to_bytes()));
    document[hash_member] = json!(hash);
}

fn key(name: &str) -> SigningKey {
    SigningKey::from_bytes(&Sha256::digest(format!("claw-integrity test key: {name}")).into())
}

pub fn hash(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}

fn jcs(value: &Value) -> String {
    serde_jcs::to_string(value).expect("JSON")
}
