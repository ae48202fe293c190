//! Strict JSON: two files that differ in meaning never parse to the same value.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// The largest integer that every JSON reader holds exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// A parsed value takes some 100 bytes, so a large file of tiny values would take 50 times its size.
const VALUES_AT_ANY_SIZE: usize = 1_000_000;
const BYTES_FOR_EACH_FURTHER_VALUE: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("the file is empty")]
    Empty,
    #[error("the file is cut short: its JSON stops at line {line}, column {column}")]
    Truncated { line: usize, column: usize },
    #[error("not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("JSON readers would disagree about this file: {0}")]
    Ambiguous(serde_json::Error),
    #[error("not valid JSON: the text is not UTF-8")]
    Encoding,
    #[error("the number {0:.40} has more digits than a JSON reader keeps")]
    InexactNumber(String),
    #[error("the JSON holds more values than the limit of {0} for its size")]
    TooManyValues(usize),
}

impl JsonError {
    /// Whether a lax reader would have found a document here.
    pub fn is_ambiguity(&self) -> bool {
        matches!(self, Self::Ambiguous(_) | Self::Encoding | Self::InexactNumber(_))
    }
}

/// Parses UTF-8 JSON and keeps member order. Refuses duplicate keys, lone surrogates, numbers that
/// would be rounded, and nesting 128 deep.
pub fn parse(bytes: &[u8]) -> Result<Value, JsonError> {
    if bytes.trim_ascii().is_empty() {
        return Err(JsonError::Empty);
    }
    let most_values = VALUES_AT_ANY_SIZE + bytes.len() / BYTES_FOR_EACH_FURTHER_VALUE;
    if holds_more_values_than(bytes, most_values) {
        return Err(JsonError::TooManyValues(most_values));
    }
    let Strict(value) =
        serde_json::from_slice(bytes).map_err(|error| match serde_json::from_slice::<de::IgnoredAny>(bytes) {
            Ok(_) => JsonError::Ambiguous(error),
            Err(error) if error.is_eof() => JsonError::Truncated { line: error.line(), column: error.column() },
            Err(error) => JsonError::Syntax(error),
        })?;
    if holds_float(&value) {
        number_literals(bytes).try_for_each(check_exact)?;
    }
    Ok(value)
}

/// [`parse`], for a file that an editor or a shell may have given a byte order mark.
pub fn parse_saved(bytes: &[u8]) -> Result<Value, JsonError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => parse(text.as_bytes()),
        _ => Err(JsonError::Encoding),
    }
}

/// A cheap bound on the memory that parsing would take. Punctuation within strings counts too.
pub fn holds_more_values_than(json: &[u8], limit: usize) -> bool {
    memchr::memchr3_iter(b',', b'[', b'{', json).nth(limit).is_some()
}

/// The RFC 8785 bytes of a value.
pub fn jcs(value: &impl Serialize) -> Vec<u8> {
    serde_jcs::to_vec(value).expect("our types have text keys and finite numbers")
}

/// A value with every object in RFC 8785 order, in which [`js`] and [`jcs`] agree.
pub fn sorted(value: &impl Serialize) -> Value {
    serde_json::from_slice(&jcs(value)).expect("RFC 8785 output is JSON")
}

/// The bytes that JavaScript's `JSON.stringify` gives, which Proof-of-Harness hashes.
pub fn js(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    JsOrder(value)
        .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, JsNumbers))
        .expect("a JSON value can be written to memory");
    bytes
}

struct JsOrder<'a>(&'a Value);

impl Serialize for JsOrder<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(JsOrder)),
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|(key, _)| array_index(key).unwrap_or(u32::MAX));
                serializer.collect_map(members.into_iter().map(|(key, value)| (key, JsOrder(value))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// JavaScript lists such keys first, in numeric order.
fn array_index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|index: &u32| index.to_string() == key)
}

struct JsNumbers;

impl serde_json::ser::Formatter for JsNumbers {
    fn write_f64<W: ?Sized + std::io::Write>(&mut self, writer: &mut W, value: f64) -> std::io::Result<()> {
        writer.write_all(ryu_js::Buffer::new().format_finite(value).as_bytes())
    }
}

fn holds_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64(),
        Value::Array(items) => items.iter().any(holds_float),
        Value::Object(members) => members.values().any(holds_float),
        _ => false,
    }
}

/// The numbers of a valid JSON text as written, which the parser does not keep.
fn number_literals(json: &[u8]) -> impl Iterator<Item = &str> {
    let (mut in_string, mut escaped) = (false, false);
    json.split(move |&byte| {
        let outside = !in_string;
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ => {}
        }
        !(outside && matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
    })
    .filter(|token| token.iter().any(u8::is_ascii_digit))
    .filter_map(|token| str::from_utf8(token).ok())
}

fn check_exact(literal: &str) -> Result<(), JsonError> {
    fn digits(number: &str) -> String {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    }
    match literal.parse::<f64>() {
        Ok(value) if digits(ryu_js::Buffer::new().format(value)) == digits(literal) => Ok(()),
        _ => Err(JsonError::InexactNumber(literal.to_owned())),
    }
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

fn safe_integer<E: de::Error>(magnitude: u64, value: Value) -> Result<Value, E> {
    match magnitude <= MAX_SAFE_INTEGER {
        true => Ok(value),
        false => Err(E::custom(format_args!("the integer {value} is too large to be held exactly"))),
    }
}

impl<'de> de::Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        safe_integer(value, value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        safe_integer(value.unsigned_abs(), value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = seq.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format_args!("duplicate key {key:?}")));
            }
            members.insert(key, map.next_value::<Strict>()?.0);
        }
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_tiny_values_is_refused() {
        let zeros = |count: usize| format!("[{}0]", "0,".repeat(count));
        assert!(parse(zeros(1_000_000).as_bytes()).is_ok());
        assert!(matches!(parse(zeros(1_200_000).as_bytes()), Err(JsonError::TooManyValues(_))));
    }

    #[test]
    fn ambiguous_documents_are_refused() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        let cases: [&[u8]; 10] = [
            br#"{"a":1,"a":2}"#,
            br#"{"a":1,"\u0061":1}"#,
            b"\"\xff\"",
            br#""\ud800""#,
            b"1e999",
            b"9007199254740993",
            b"9007199254740993.0",
            b"[100000000000000000001]",
            br#"{"a\"":1.00000000000000000001}"#,
            deep.as_bytes(),
        ];
        for case in cases {
            assert!(parse(case).is_err(), "{}", String::from_utf8_lossy(case));
        }
    }

    #[test]
    fn the_largest_exact_integer_is_read() {
        assert_eq!(parse(b"[9007199254740991,-9007199254740991]").unwrap()[0], MAX_SAFE_INTEGER);
    }

    #[test]
    fn js_matches_json_stringify() {
        let value = parse(
            r#"{"b":1.0,"10":1e21,"a":[-0.0,1e-7,true,"1.00000000000000000001\u2028"],"9":0.50,"09":0}"#.as_bytes(),
        );
        let expected =
            "{\"9\":0.5,\"10\":1e+21,\"b\":1,\"a\":[0,1e-7,true,\"1.00000000000000000001\u{2028}\"],\"09\":0}";
        assert_eq!(String::from_utf8(js(&value.unwrap())).unwrap(), expected);
    }

    #[test]
    fn a_byte_order_mark_changes_nothing() {
        assert_eq!(parse_saved(b"\xef\xbb\xbf[1]\r\n").unwrap(), parse(b"[1]").unwrap());
        assert_eq!(parse_saved(b"\xff\xfe[\x001\x00]\x00").unwrap(), parse(b"[1]").unwrap());
    }
}
