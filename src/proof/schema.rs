//! Embedded JSON Schemas, compiled on first use and never fetched.

use std::sync::OnceLock;

use jsonschema::{Draft, Registry, ValidationError, Validator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The start of a complaint is enough to find the fault; the rest can be megabytes of input.
pub const MAX_COMPLAINT_CHARS: usize = 200;
/// What the names of a set's files are relative to.
const SET_BASE: &str = "embedded:///";

/// One schema from `schemas/`.
pub struct Schema {
    name: &'static str,
    source: Source,
    validator: OnceLock<Validator>,
}

enum Source {
    SelfContained(&'static str),
    /// The definition that the schema's name refers to.
    In(&'static SchemaSet),
}

/// A `format` of our own: its name, and the test that a string must pass.
pub type StringFormat = (&'static str, fn(&str) -> bool);

/// Files that refer to each other's definitions. Only what a [`Schema`] reaches is compiled.
pub struct SchemaSet {
    files: &'static [(&'static str, &'static str)],
    formats: &'static [StringFormat],
    registry: OnceLock<Registry<'static>>,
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
        Self { name, source: Source::SelfContained(source), validator: OnceLock::new() }
    }

    /// `reference` is a `$ref` into the set, such as `file.json#/$defs/name`.
    pub const fn in_set(set: &'static SchemaSet, reference: &'static str) -> Self {
        Self { name: reference, source: Source::In(set), validator: OnceLock::new() }
    }

    /// Like `check`, for a caller that words its own complaint.
    pub fn validate<'d>(&self, document: &'d Value) -> Result<(), ValidationError<'d>> {
        self.validator().validate(document)
    }

    pub fn check(&self, document: &Value) -> Result<(), SchemaError> {
        self.validate(document).map_err(|error| {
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
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            match self.source {
                Source::SelfContained(source) => options.build(&parse(source)),
                Source::In(set) => (set.formats.iter())
                    .fold(options, |options, (name, test)| options.with_format(*name, *test))
                    .should_ignore_unknown_formats(false)
                    .with_registry(set.registry())
                    .build(&json!({"$ref": format!("{SET_BASE}{}", self.name)})),
            }
            .expect("embedded schemas are valid")
        })
    }
}

impl SchemaSet {
    /// `files` holds each file's name and text.
    pub const fn new(files: &'static [(&'static str, &'static str)], formats: &'static [StringFormat]) -> Self {
        Self { files, formats, registry: OnceLock::new() }
    }

    /// The `title` beside the keyword that a value broke.
    pub fn title_at(&self, error: &ValidationError) -> Option<&str> {
        let keyword = error.absolute_keyword_location()?;
        let (owner, _) = keyword.as_str().rsplit_once('/')?;
        let resolver = self.registry().resolver(jsonschema::uri::from_str(SET_BASE).ok()?);
        resolver.lookup(owner).ok()?.contents().get("title")?.as_str()
    }

    fn registry(&self) -> &Registry<'static> {
        self.registry.get_or_init(|| {
            let files = self.files.iter().map(|(name, source)| (format!("{SET_BASE}{name}"), parse(source)));
            let builder = Registry::new().draft(Draft::Draft202012).extend(files);
            builder.and_then(|builder| builder.prepare()).expect("embedded schemas refer only to each other")
        })
    }
}

fn parse(source: &str) -> Value {
    serde_json::from_str(source).expect("embedded schemas are JSON")
}
