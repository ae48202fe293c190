//! The formats of the documents, from `schemas/poh/`. A fault becomes a refusal that names the member.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Fault};
use serde_json::Value;

use super::refusal::{Checked, Code, Refusal, join};
use super::value::{parse_time, trim};
use crate::proof::schema::{MAX_COMPLAINT_CHARS, Schema, SchemaSet, StringFormat};

pub static BASE64URL: Format = Format::new("common.json#/$defs/base64url");
pub static PLAIN_DID: Format = Format::new("common.json#/$defs/plain_did");
pub static PROOF: Format = Format::new("bundles.json#/$defs/proof");
pub static URM: Format = Format::new("bundles.json#/$defs/urm");
pub static PROMPT_PACK: Format = Format::new("bundles.json#/$defs/prompt_pack");
pub static PROMPT_REPORT: Format = Format::new("bundles.json#/$defs/prompt_report");
pub static EXPORT: Format = Format::new("bundles.json#/$defs/export");
pub static AGGREGATE: Format = Format::new("bundles.json#/$defs/aggregate");
pub static GATEWAY: Format = Format::new("receipts.json#/$defs/gateway");
pub static GATEWAY_FIGURES: Format = Format::new("receipts.json#/$defs/gateway_figures");
pub static WEB: Format = Format::new("receipts.json#/$defs/web");
pub static EXECUTION: Format = Format::new("attestations.json#/$defs/execution");
pub static DERIVATION: Format = Format::new("attestations.json#/$defs/derivation");
pub static AUDIT: Format = Format::new("attestations.json#/$defs/audit");
pub static LOOSE_ATTESTATIONS: Format = Format::new("attestations.json#/$defs/loose_attestations");
pub static LOG_POSITION: Format = Format::new("attestations.json#/$defs/log_position");
pub static POLICY_BINDING: Format = Format::new("assurance.json#/$defs/policy_binding");
pub static DATA_HANDLING: Format = Format::new("assurance.json#/$defs/data_handling");
pub static RUNNER_MEASUREMENT: Format = Format::new("assurance.json#/$defs/runner_measurement");
pub static RUNNER_RECEIPT: Format = Format::new("assurance.json#/$defs/runner_receipt");
pub static SIGNOFFS: Format = Format::new("assurance.json#/$defs/signoffs");
pub static CONFIG: Format = Format::new("config.json#/$defs/config");

static SCHEMAS: SchemaSet = SchemaSet::new(FILES, STRING_FORMATS);

const FILES: &[(&str, &str)] = &[
    ("assurance.json", include_str!("../../../schemas/poh/assurance.json")),
    ("attestations.json", include_str!("../../../schemas/poh/attestations.json")),
    ("bundles.json", include_str!("../../../schemas/poh/bundles.json")),
    ("common.json", include_str!("../../../schemas/poh/common.json")),
    ("config.json", include_str!("../../../schemas/poh/config.json")),
    ("receipts.json", include_str!("../../../schemas/poh/receipts.json")),
];

/// Strings that are judged as JavaScript reads them, which no standard format does.
const STRING_FORMATS: &[StringFormat] = &[
    ("zoned-time", |text| parse_time(text).is_some()),
    ("non-blank", |text| !trim(text).is_empty()),
    ("normal-host", |host| !host.is_empty() && trim(host).to_lowercase() == host),
    ("web-url", |text| url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))),
];

pub struct Format(Schema);

impl Format {
    const fn new(reference: &'static str) -> Self {
        Self(Schema::in_set(&SCHEMAS, reference))
    }

    pub fn check(&self, value: &Value) -> Checked {
        self.0.validate(value).map_err(|error| refusal(value, &error))
    }
}

/// The reason quotes the schema and never the value, which may be huge.
fn refusal(document: &Value, error: &ValidationError) -> Refusal {
    let (member, reason) = match (error.kind(), SCHEMAS.title_at(error)) {
        (Fault::Required { property }, _) => (property.as_str(), "is missing".to_owned()),
        (Fault::AdditionalProperties { unexpected }, _) => {
            (unexpected.first().map(String::as_str), "is not a member of this format".to_owned())
        }
        (_, Some(title)) => (None, format!("must be {title}")),
        (Fault::Constant { expected_value }, _) => (None, format!("must be {expected_value}")),
        (Fault::Enum { options }, _) => (None, format!("must be one of {options}")),
        (Fault::Type { kind: TypeKind::Single(kind) }, _) => {
            let article = if kind.to_string().starts_with(['a', 'i', 'o']) { "an" } else { "a" };
            (None, format!("must be {article} {kind}"))
        }
        _ => (None, error.masked_with("").to_string().trim_start().to_owned()),
    };
    let owner = field_at(document, error.instance_path().as_str());
    Code::SchemaValidationFailed.because(&join(&owner, &shortened(member.unwrap_or_default())), reason)
}

/// Turns `/a/0/b` into `a[0].b`. Only the document can tell an index from a name made of digits.
fn field_at(document: &Value, pointer: &str) -> String {
    let (mut field, mut value) = (String::new(), document);
    for step in pointer.split('/').skip(1) {
        let name = step.replace("~1", "/").replace("~0", "~");
        (field, value) = match name.parse::<usize>() {
            Ok(index) if value.is_array() => (format!("{field}[{index}]"), &value[index]),
            _ => (join(&field, &shortened(&name)), &value[&name]),
        };
    }
    field
}

fn shortened(name: &str) -> String {
    name.chars().take(MAX_COMPLAINT_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn urm_with(input: Value) -> Value {
        json!({
            "urm_version": "1", "urm_id": "u", "run_id": "r", "agent_did": "did:x", "issued_at": "2026-01-15 12:00:00Z",
            "harness": {"id": "h", "version": "1"}, "inputs": [input], "outputs": [],
        })
    }

    fn input_with(name: &str, value: Value) -> Value {
        json!({"type": "file", "hash_b64u": "AAAAAAAA", name: value})
    }

    /// At run time only the reference into a file is held to the meta-schema.
    #[test]
    fn every_file_is_a_schema_and_every_definition_compiles() {
        for (file, source) in FILES {
            let schema: Value = serde_json::from_str(source).unwrap();
            jsonschema::draft202012::meta::validate(&schema).unwrap();
            for name in schema["$defs"].as_object().unwrap().keys() {
                let format = Format::new(format!("{file}#/$defs/{name}").leak());
                assert!(format.check(&json!(-0.5)).is_err(), "{file} {name}");
            }
        }
    }

    #[test]
    fn a_refusal_names_the_member_and_what_it_must_be() {
        for (input, message) in [
            (json!({"type": "file"}), "inputs[0].hash_b64u is missing"),
            (input_with("size_bytes", json!(0.5)), "inputs[0].size_bytes must be an integer"),
            (input_with("size_bytes", json!(-1)), "inputs[0].size_bytes is less than the minimum of 0"),
            (input_with("type", json!(null)), "inputs[0].type must be a string"),
            (input_with("uri", json!("a b:c")), "inputs[0].uri must be an absolute URI"),
            (input_with("uri", json!("urn:")), "inputs[0].uri must be an absolute URI"),
            (
                input_with("hash_b64u", json!("AAAAAAAA\n")),
                "inputs[0].hash_b64u must be 8 or more characters of unpadded base64url",
            ),
            (input_with("z", json!(1)), "inputs[0].z is not a member of this format"),
            (json!([]), "inputs[0] must be an object"),
        ] {
            assert_eq!(URM.check(&urm_with(input)).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn optional_members_may_be_absent_and_open_objects_take_extras() {
        for (name, value) in
            [("size_bytes", json!(1.0)), ("uri", json!("urn:a:b")), ("metadata", json!({"more": null}))]
        {
            assert_eq!(URM.check(&urm_with(input_with(name, value))), Ok(()));
        }
    }

    #[test]
    fn an_odd_name_is_given_as_written_and_a_huge_one_cut_short() {
        let (huge, start) = ("é".repeat(100_000), "é".repeat(MAX_COMPLAINT_CHARS));
        for (name, shown) in [("7", "7"), ("a/~1", "a/~1"), (&huge, &start)] {
            let refusal = CONFIG.check(&json!({"config_version": "1", "allowlists": {name: [[huge]]}})).unwrap_err();
            assert_eq!(refusal.to_string(), format!("allowlists.{shown}[0] must be a string"));
            let refusal = URM.check(&urm_with(input_with(name, json!(1)))).unwrap_err();
            assert_eq!(refusal.field, format!("inputs[0].{shown}"));
        }
    }
}
