//! The binding of a run to a signed, layered policy. Policies are hashed in a normal form.

use serde_json::{Value, json};

use super::names::POLICY_HASH;
use super::revocation::require_unrevoked;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::trust::Role;
use crate::proof::poh::value::{Members, collate, trim};
use crate::proof::poh::{envelope, formats};

const SNAPSHOT: &str = "effective_policy_snapshot";
const SIGNED: &str = "signed_policy_bundle_envelope";

pub fn verify(inquiry: &mut Inquiry, binding: &Value) -> Checked {
    formats::POLICY_BINDING.check(binding)?;
    let (snapshot, signed) = (&binding[SNAPSHOT], &binding[SIGNED]);
    let mut normal_snapshot = snapshot.clone();
    normal_snapshot["effective_policy"] = normal_policy(&snapshot["effective_policy"]);
    Code::HashMismatch.unless(
        collated_hash(&normal_snapshot) == binding.text(POLICY_HASH),
        SNAPSHOT,
        "does not match its hash",
    )?;

    let source = check_signed_policy(signed).at(SIGNED)?;
    for name in ["bundle_id", "issuer_did"] {
        let field = format!("{SNAPSHOT}.source_bundle.{name}");
        Code::SchemaValidationFailed.unless(
            snapshot["source_bundle"][name] == source[name],
            &field,
            "is not that of the signed policy",
        )?;
    }
    each(snapshot, "applied_layers", |applied| {
        let layer = (source.list("layers").iter())
            .rfind(|layer| layer["layer_id"] == applied["layer_id"])
            .ok_or_else(|| Code::SchemaValidationFailed.because("layer_id", "is not a layer of the signed policy"))?;
        Code::HashMismatch.unless(
            layer["policy_hash_b64u"] == applied["policy_hash_b64u"],
            "policy_hash_b64u",
            "is not that of the signed layer",
        )
    })
    .at(SNAPSHOT)?;

    inquiry.object(Code::SignatureInvalid.unless(
        signed["signer_did"] == source["issuer_did"],
        SIGNED,
        "is not signed by its issuer",
    ));
    inquiry.signed_by(signed.text("signer_did"), Role::PolicyIssuer);
    inquiry.checked("policy binding");
    inquiry.unchecked(SNAPSHOT, "that the effective policy follows from its layers");
    Ok(())
}

pub fn require_policy(owner: &Value, policy_hash: Option<&str>) -> Checked {
    Code::ReceiptBindingMismatch.unless(
        Some(owner.text(POLICY_HASH)) == policy_hash,
        POLICY_HASH,
        "is not that of the bundle's policy binding",
    )
}

/// The hash of a value whose keys are put in collation order, at every depth.
pub fn collated_hash(value: &Value) -> String {
    hash_as_written(&collated(value))
}

pub fn sorted_texts<'v>(texts: impl Iterator<Item = &'v str>) -> Vec<&'v str> {
    let mut texts: Vec<&str> = texts.collect();
    texts.sort_by(|left, right| collate(left, right));
    texts
}

/// Returns the normal form of the payload, which is all that its signature covers.
fn check_signed_policy(signed: &Value) -> Checked<Value> {
    let payload = &signed["payload"];
    each(payload, "layers", |layer| {
        let intact = collated_hash(&normal_policy(&layer["policy"])) == layer.text("policy_hash_b64u");
        Code::HashMismatch.unless(intact, "policy", "does not match its hash")
    })
    .at("payload")?;
    let mut normal = payload.pick("policy_bundle_version issuer_did issued_at hash_algorithm");
    normal["bundle_id"] = json!(trim(payload.text("bundle_id")));
    normal["layers"] = payload.list("layers").iter().map(normal_layer).collect();
    keep_metadata(payload, &mut normal);
    envelope::check_seal_over(signed, &collated(&normal))?;
    require_unrevoked(signed, payload["metadata"].list("revoked_policy_issuer_keys"))?;
    Ok(normal)
}

fn normal_layer(layer: &Value) -> Value {
    let written = &layer["scope"];
    let mut scope = json!({});
    for name in ["scope_type", "org_id", "project_id", "task_id", "exception_id", "expires_at"] {
        if !trim(written.text(name)).is_empty() {
            scope[name] = json!(trim(written.text(name)));
        }
    }
    if let Some(priority) = written.number("priority") {
        scope["priority"] = json!(priority.trunc());
    }
    let mut normal = json!({
        "layer_id": trim(layer.text("layer_id")),
        "scope": scope,
        "apply_mode": if layer["apply_mode"] == "replace" { "replace" } else { "merge" },
        "policy": normal_policy(&layer["policy"]),
        "policy_hash_b64u": layer["policy_hash_b64u"],
    });
    keep_metadata(layer, &mut normal);
    normal
}

fn keep_metadata(written: &Value, normal: &mut Value) {
    if written["metadata"].is_object() {
        normal["metadata"] = written["metadata"].clone();
    }
}

/// Statements in order of id; of two with one id, the later.
fn normal_policy(policy: &Value) -> Value {
    let statements = policy.list("statements").iter();
    let by_id: Value = statements.map(|statement| (trim(statement.text("sid")), normal_statement(statement))).collect();
    let ids = sorted_texts(by_id.as_object().into_iter().flatten().map(|(id, _)| id.as_str()));
    json!({"statements": ids.into_iter().map(|id| &by_id[id]).collect::<Vec<_>>()})
}

fn normal_statement(statement: &Value) -> Value {
    let tidy = |texts: &Value| {
        let texts = texts.as_array().into_iter().flatten().filter_map(Value::as_str);
        json!(sorted_texts(texts.map(trim).filter(|text| !text.is_empty())))
    };
    let mut normal = json!({
        "sid": trim(statement.text("sid")),
        "effect": statement["effect"],
        "actions": tidy(&statement["actions"]),
        "resources": tidy(&statement["resources"]),
    });
    if let Some(conditions) = statement.get("conditions") {
        normal["conditions"] = map_members(conditions, |operator| map_members(operator, tidy));
    }
    normal
}

fn map_members(object: &Value, change: impl Fn(&Value) -> Value) -> Value {
    object.as_object().into_iter().flatten().map(|(name, member)| (name, change(member))).collect()
}

fn collated(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(collated).collect(),
        Value::Object(members) => {
            // JavaScript loses a member of this name when it copies the object.
            let names = members.keys().map(String::as_str).filter(|name| *name != "__proto__");
            sorted_texts(names).into_iter().map(|name| (name, collated(&value[name]))).collect()
        }
        _ => value.clone(),
    }
}
