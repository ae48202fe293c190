//! The Universal Run Manifest: the Proof-of-Harness list of what went into a run.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::proof::canonical::Digest;
use crate::proof::schema::{Schema, SchemaError};

pub const MANIFEST_INPUT: &str = "prompt_integrity_manifest";
pub const CONTEXT_INPUT: &str = "run_context";
pub const SYSTEM_PROMPT_INPUT: &str = "system_prompt";
pub const SUBJECTS_INPUT: &str = "scan_subjects";
pub static SCHEMA: Schema = Schema::new("URM", include_str!("../../../schemas/urm.v1.json"));

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    #[serde(rename = "type")]
    pub kind: String,
    pub hash_b64u: Digest,
    content_type: String,
}

impl Input {
    pub fn new(kind: &str, hash_b64u: Digest) -> Self {
        let content_type = if kind == SYSTEM_PROMPT_INPUT { "text/plain" } else { "application/json" };
        Self { kind: kind.into(), hash_b64u, content_type: content_type.into() }
    }
}

/// Adds or replaces the manifest's input in someone else's URM, and leaves the rest as it is.
pub fn set_root(urm: &mut Value, root: Digest) -> Result<(), SchemaError> {
    if let Some(inputs) = urm.get_mut("inputs").and_then(Value::as_array_mut) {
        let is_ours = |input: &Value| input["type"] == MANIFEST_INPUT;
        let place = inputs.iter().position(is_ours).unwrap_or(inputs.len());
        inputs.retain(|input| !is_ours(input));
        inputs.insert(place, json!(Input::new(MANIFEST_INPUT, root)));
    }
    SCHEMA.check(urm)
}
