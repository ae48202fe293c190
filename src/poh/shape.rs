//! A small notation for the shapes of JSON documents. Shapes are constants, so a run compiles no schema.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::refusal::{Checked, Code, Located};
use super::value::{is_base64url, is_plain_did, parse_time, trim};

/// Space-separated member names that share a shape. A trailing `?` makes one optional.
pub type Fields = &'static [(&'static str, Shape)];

pub enum Shape {
    Any,
    Bool,
    True,
    /// A string that passes the test, and what to call such a string.
    Text(fn(&str) -> bool, &'static str),
    /// A string whose length in characters is within these bounds.
    Length(usize, usize),
    /// One of these space-separated strings.
    Among(&'static str),
    Number(f64, f64),
    Integer(f64, f64),
    /// An array whose length is within these bounds.
    List(&'static Shape, usize, usize),
    /// An object with these members and no others.
    Closed(Fields),
    /// An object with these members and any others.
    Open(Fields),
    /// An object whose members, whatever their names, all have this shape.
    Table(&'static Shape),
    Nullable(&'static Shape),
    /// A shape that depends on the value, such as its version.
    Depends(fn(&Value) -> &'static Shape),
    /// A signed envelope of this type around this payload, with these further members.
    Envelope(&'static str, &'static Shape, Fields),
}

pub const MANY: usize = usize::MAX;
pub const TEXT: Shape = Shape::Length(0, MANY);
pub const NAME: Shape = Shape::Length(1, MANY);
pub const NON_BLANK: Shape = Shape::Text(|text| !trim(text).is_empty(), "text that is not blank");
pub const BASE64URL: Shape = Shape::Text(is_base64url, "unpadded base64url");
pub const HASH: Shape =
    Shape::Text(|text| text.len() >= 8 && is_base64url(text), "8 or more characters of unpadded base64url");
pub const DID: Shape = Shape::Text(|text| text.starts_with("did:"), "a DID");
pub const PLAIN_DID: Shape = Shape::Text(is_plain_did, "a did:key or did:web");
pub const TIME: Shape = Shape::Text(|text| parse_time(text).is_some(), "an RFC 3339 time with a zone");
pub const URI: Shape = Shape::Text(is_uri, "an absolute URI");
pub const V1: Shape = Shape::Among("1");
pub const SHA_256: Shape = Shape::Among("SHA-256");
pub const HASH_NAME: Shape = Shape::Among("SHA-256 BLAKE3");
pub const ED25519: Shape = Shape::Among("Ed25519");
pub const NUMBER: Shape = Shape::Number(f64::MIN, f64::MAX);
pub const INTEGER: Shape = Shape::Integer(f64::MIN, f64::MAX);
pub const AMOUNT: Shape = Shape::Number(0.0, f64::MAX);
pub const COUNT: Shape = Shape::Integer(0.0, f64::MAX);
pub const POSITIVE: Shape = Shape::Integer(1.0, f64::MAX);
pub const OBJECT: Shape = Shape::Open(&[]);

/// The further members of a plain envelope, and of one that may expire.
pub const LASTING: Fields = &[("envelope_version", V1)];
pub const EXPIRING: Fields = &[("envelope_version", V1), ("expires_at?", TIME)];

const SIGNATURE_FIELDS: Fields = &[
    ("payload_hash_b64u signature_b64u", HASH),
    ("hash_algorithm", HASH_NAME),
    ("algorithm", ED25519),
    ("signer_did", DID),
    ("issued_at", TIME),
    ("envelope_type payload", Shape::Any),
];

pub const fn list(item: &'static Shape) -> Shape {
    Shape::List(item, 0, MANY)
}

pub const fn non_empty(item: &'static Shape) -> Shape {
    Shape::List(item, 1, MANY)
}

impl Shape {
    pub fn check(&self, value: &Value) -> Checked {
        let expect = |holds: bool| if holds { Ok(()) } else { self.mismatch() };
        match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::True, Value::Bool(true))
            | (Self::Nullable(_), Value::Null) => Ok(()),
            (Self::Nullable(shape), _) => shape.check(value),
            (Self::Depends(choose), _) => choose(value).check(value),
            (Self::Text(test, _), Value::String(text)) => expect(test(text)),
            (Self::Length(min, max), Value::String(text)) => expect((*min..=*max).contains(&text.chars().count())),
            (Self::Among(words), Value::String(text)) => {
                expect(words.split_ascii_whitespace().any(|word| word == text))
            }
            (Self::Number(min, max), _) => expect(value.as_f64().is_some_and(|n| (*min..=*max).contains(&n))),
            (Self::Integer(min, max), _) => {
                expect(value.as_f64().is_some_and(|n| (*min..=*max).contains(&n) && n.fract() == 0.0))
            }
            (Self::List(shape, min, max), Value::Array(items)) => {
                expect((*min..=*max).contains(&items.len()))?;
                for (index, item) in items.iter().enumerate() {
                    if let refused @ Err(_) = shape.check(item) {
                        return refused.at(&format!("[{index}]"));
                    }
                }
                Ok(())
            }
            (Self::Closed(fields), Value::Object(object)) => check_closed(&[fields], object),
            (Self::Open(fields), Value::Object(object)) => check_fields(&[fields], object).map(drop),
            (Self::Table(shape), Value::Object(object)) => {
                object.iter().try_for_each(|(name, member)| shape.check(member).at(name))
            }
            (Self::Envelope(kind, payload, further), Value::Object(object)) => {
                check_closed(&[SIGNATURE_FIELDS, further], object)?;
                Self::Among(kind).check(&value["envelope_type"]).at("envelope_type")?;
                payload.check(&value["payload"]).at("payload")
            }
            _ => self.mismatch(),
        }
    }

    fn mismatch(&self) -> Checked {
        let between = |min: usize, max: usize, unit: &str| match (min, max) {
            (0, MANY) => String::new(),
            (_, MANY) => format!(" of {min} or more {unit}"),
            _ => format!(" of {min} to {max} {unit}"),
        };
        let range = |min: f64, max: f64| match (min > f64::MIN, max < f64::MAX) {
            (true, true) => format!(" from {min} to {max}"),
            (true, false) => format!(", at least {min}"),
            _ => String::new(),
        };
        let wanted = match *self {
            Self::Bool => "true or false".to_owned(),
            Self::True => "true".to_owned(),
            Self::Text(_, what) => what.to_owned(),
            Self::Length(min, max) => format!("a string{}", between(min, max, "characters")),
            Self::Among(words) => format!("\"{}\"", words.replace(' ', "\" or \"")),
            Self::Number(min, max) => format!("a number{}", range(min, max)),
            Self::Integer(min, max) => format!("a whole number{}", range(min, max)),
            Self::List(_, min, max) => format!("an array{}", between(min, max, "items")),
            _ => "an object".to_owned(),
        };
        Err(Code::SchemaValidationFailed.because("", format!("must be {wanted}")))
    }
}

/// Each member's name, whether it is optional, and its shape.
fn members(groups: &[Fields]) -> impl Iterator<Item = (&'static str, bool, &'static Shape)> {
    groups.iter().copied().flatten().flat_map(|(names, shape)| {
        names.split_ascii_whitespace().map(move |name| (name.trim_end_matches('?'), name.ends_with('?'), shape))
    })
}

/// Returns how many of the object's members were recognised.
fn check_fields(groups: &[Fields], object: &Map<String, Value>) -> Checked<usize> {
    let mut recognised = 0;
    for (name, optional, shape) in members(groups) {
        match object.get(name) {
            Some(member) => {
                shape.check(member).at(name)?;
                recognised += 1;
            }
            None => Code::SchemaValidationFailed.unless(optional, name, "is missing")?,
        }
    }
    Ok(recognised)
}

fn check_closed(groups: &[Fields], object: &Map<String, Value>) -> Checked {
    if check_fields(groups, object)? == object.len() {
        return Ok(());
    }
    object.keys().try_for_each(|key| {
        let known = members(groups).any(|(name, ..)| name == key);
        Code::SchemaValidationFailed.unless(known, key, "is not a member of this format")
    })
}

fn is_uri(text: &str) -> bool {
    static RFC_3986: LazyLock<Option<jsonschema::Validator>> =
        LazyLock::new(|| jsonschema::options().should_validate_formats(true).build(&json!({"format": "uri"})).ok());
    // The RFC allows an empty path after the scheme; Proof-of-Harness validators do not.
    let has_path = text.split_once(':').is_some_and(|(_, rest)| !rest.is_empty() && !rest.starts_with(['?', '#']));
    has_path && RFC_3986.as_ref().is_some_and(|uri| uri.is_valid(&json!(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINT: Shape = Shape::Closed(&[("x y", COUNT), ("label?", NAME), ("link?", URI)]);
    const PATH: Shape = Shape::Open(&[("points", Shape::List(&POINT, 1, 2))]);

    #[test]
    fn a_refusal_names_the_member_and_what_it_must_be() {
        for (point, message) in [
            (json!({"x": 1}), "points[0].y is missing"),
            (json!({"x": 1, "y": 0.5}), "points[0].y must be a whole number, at least 0"),
            (json!({"x": 1, "y": 1, "label": null}), "points[0].label must be a string of 1 or more characters"),
            (json!({"x": 1, "y": 1, "link": "a b:c"}), "points[0].link must be an absolute URI"),
            (json!({"x": 1, "y": 1, "link": "urn:"}), "points[0].link must be an absolute URI"),
            (json!({"x": 1, "y": 1, "z": 1}), "points[0].z is not a member of this format"),
            (json!([]), "points[0] must be an object"),
        ] {
            assert_eq!(PATH.check(&json!({"points": [point]})).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn optional_members_may_be_absent_and_open_objects_take_extras() {
        let points = json!([{"x": 1.0, "y": 0}, {"x": 1, "y": 2, "link": "urn:a:b"}]);
        assert_eq!(PATH.check(&json!({"points": points, "more": null})), Ok(()));
    }
}
