//! YAML to JSON values, by the core schema and with JavaScript's tolerance of odd keys and tags.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StrInput};

use super::Skip;

/// Bytes and nodes that anchors and aliases may copy in all.
const COPY_BUDGET: usize = 1 << 18;
const MAX_DEPTH: usize = 64;

/// Parses a mapping whose text starts on line `first_line` of its file.
pub fn parse(text: &str, first_line: usize) -> Result<Map<String, Value>, Skip> {
    parse_strictly(text, first_line).or_else(|fault| {
        // OpenClaw's parser lets a top-level `}` or `]` stand in the first column, as in JSON.
        let indented = text.replace("\n}", "\n }").replace("\n]", "\n ]");
        if indented == text { Err(fault) } else { parse_strictly(&indented, first_line) }
    })
}

fn parse_strictly(text: &str, first_line: usize) -> Result<Map<String, Value>, Skip> {
    let mut options = Options::default();
    options.strict_indentation = true;
    options.bom_inside_document_as_content = true;
    let mut reader = Reader {
        events: Parser::new_from_str_with_options(text, options),
        first_line,
        line: first_line,
        anchors: HashMap::new(),
        copied: 0,
    };
    let root = reader.node(0)?;
    if root.is_some() && reader.node(0)?.is_some() {
        return Err(reader.doubt("more than one document"));
    }
    match root {
        Some(Value::Object(fields)) => Ok(fields),
        None => Ok(Map::new()),
        Some(_) => Err(Skip::NotAMapping),
    }
}

/// A scalar as JavaScript's `String` writes it, and anything else as JSON.
pub fn to_text(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(number)) => ryu_js::Buffer::new().format(number).to_owned(),
        _ => value.to_string(),
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    first_line: usize,
    line: usize,
    anchors: HashMap<usize, Value>,
    copied: usize,
}

impl Reader<'_> {
    /// The next node, or `None` at the end of the enclosing collection or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, Skip> {
        if depth > MAX_DEPTH {
            return Err(self.doubt("nested too deeply"));
        }
        while let Some(next) = self.events.next_event() {
            let (event, span) = next.map_err(|error| self.fault(&error))?;
            self.line = self.first_line + span.start.line().saturating_sub(1);
            let anchor = event.anchor_id();
            let value = match event {
                Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => resolve(&value),
                Event::Scalar { value, .. } => value.into(),
                Event::Alias { anchor_id, .. } => {
                    let value = self.anchors.get(&anchor_id).cloned().unwrap_or_default();
                    self.charge(&value, depth)?;
                    return Ok(Some(value));
                }
                Event::SequenceStart { .. } => {
                    let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                    Value::Array(items.collect::<Result<_, _>>()?)
                }
                Event::MappingStart { .. } => self.mapping(depth + 1)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. } => break,
                _ => continue,
            };
            if let Some(anchor) = anchor {
                self.charge(&value, depth)?;
                self.anchors.insert(anchor, value.clone());
            }
            return Ok(Some(value));
        }
        Ok(None)
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Skip> {
        let mut fields = Map::new();
        let mut all_keys_literal = true;
        loop {
            // `1` and `"1"`, or a key and an alias of it, are different keys to OpenClaw's parser.
            let is_scalar = matches!(self.events.peek(), Some(Ok((Event::Scalar { tag: None, .. }, _))));
            let Some(key) = self.node(depth)? else {
                return Ok(Value::Object(fields));
            };
            all_keys_literal &= is_scalar && key.is_string();
            let key = if key.is_array() || key.is_object() { "?".to_owned() } else { to_text(&key) };
            if all_keys_literal && fields.contains_key(&key) {
                return Err(Skip::DuplicateKey { key, line: self.line });
            }
            let value = self.node(depth)?.unwrap_or_default();
            // OpenClaw trims the top-level keys, so `"name "` replaces `name`.
            let trimmed = key.trim_matches(super::block::is_space);
            if depth == 1 && trimmed != key {
                all_keys_literal = false;
                fields.insert(trimmed.to_owned(), value);
            } else {
                fields.insert(key, value);
            }
        }
    }

    fn charge(&mut self, value: &Value, depth: usize) -> Result<(), Skip> {
        self.copied += 1 + value.as_str().map_or(0, str::len);
        if self.copied > COPY_BUDGET || depth > MAX_DEPTH {
            return Err(self.doubt("its aliases expand too far"));
        }
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.charge(item, depth + 1)),
            Value::Object(fields) => fields.iter().try_for_each(|(key, item)| {
                self.copied += key.len();
                self.charge(item, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn fault(&self, error: &ScanError) -> Skip {
        let line = self.first_line + error.marker().line().saturating_sub(1);
        let message = error.info();
        match error.kind() {
            ErrorKind::MappingValueNotAllowed | ErrorKind::TabInBlockIndentation => Skip::InvalidYaml { line, message },
            _ => Skip::DoubtfulYaml { line, message },
        }
    }

    fn doubt(&self, message: &str) -> Skip {
        Skip::DoubtfulYaml { line: self.line, message: message.to_owned() }
    }
}

/// The type of an unquoted scalar.
fn resolve(text: &str) -> Value {
    let in_radix = |prefix, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => {
            let whole = in_radix("0x", 16).or_else(|| in_radix("0o", 8)).map(Value::from);
            let decimal = || text.parse::<f64>().ok().filter(|n| n.is_finite()).map(Value::from);
            whole.or_else(|| text.parse::<i64>().ok().map(Value::from)).or_else(decimal).unwrap_or_else(|| text.into())
        }
    }
}
