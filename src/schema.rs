//! Embedded JSON Schemas, compiled on first use and never fetched.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The start of a complaint is enough to find the fault; the rest can be megabytes of input.
const MAX_COMPLAINT_CHARS: usize = 200;

/// One self-contained schema from `schemas/`.
pub struct Schema {
    name: &'static str,
    source: &'static str,
    validator: OnceLock<Validator>,
}

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("not a valid {name}: {complaint}")]
    Invalid { name: &'static str, complaint: String },
    #[error("this {name} has format version {found}, which needs a newer claw-integrity")]
    Newer { name: &'static str, found: u64 },
}

impl Schema {
    /// `name` is what messages call such a document.
    pub const fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source, validator: OnceLock::new() }
    }

    pub fn check(&self, document: &Value) -> Result<(), SchemaError> {
        self.validator().validate(document).map_err(|error| {
            let place = error.instance_path().to_string();
            let place = if place.is_empty() { "the top level" } else { &place };
            self.invalid(format_args!("at {place}, {}", error.masked()))
        })
    }

    /// Checks a document and reads it into its type.
    pub fn read<T: DeserializeOwned>(&self, document: &Value) -> Result<T, SchemaError> {
        self.check(document)?;
        T::deserialize(document).map_err(|error| self.invalid(error))
    }

    /// Refuses a later format by name, before its members can be called mistakes. `version` is a
    /// number, or text that ends in one (`"2"`, `"openclaw_prompt_integrity_v2"`).
    pub fn refuse_newer(&self, version: &Value, newest_known: u64) -> Result<(), SchemaError> {
        let in_text = |text: &str| text.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        match version.as_u64().or_else(|| version.as_str().and_then(in_text)) {
            Some(found) if found > newest_known => Err(SchemaError::Newer { name: self.name, found }),
            _ => Ok(()),
        }
    }

    fn invalid(&self, complaint: impl std::fmt::Display) -> SchemaError {
        let complaint = complaint.to_string().chars().take(MAX_COMPLAINT_CHARS).collect();
        SchemaError::Invalid { name: self.name, complaint }
    }

    fn validator(&self) -> &Validator {
        self.validator.get_or_init(|| {
            let schema = serde_json::from_str(self.source).expect("embedded schemas are JSON");
            jsonschema::draft202012::options()
                .should_validate_formats(true)
                .build(&schema)
                .expect("embedded schemas are valid")
        })
    }
}
