//! Encoders, decoders and parsers.

use crate::scan::code::machine::Machine;
use crate::scan::code::marks::without_escaped_marks;
use crate::scan::code::value::{Arguments, Kind, Value};

impl Machine<'_> {
    /// The data in a JSON text. Only constants have any more shape than the text itself.
    pub fn parsed(&mut self, text: &Value) -> Value {
        match serde_json::from_str(&without_escaped_marks(&self.text(text))) {
            Ok(json) => self.json_value(json),
            Err(_) => self.blurred(text),
        }
    }

    fn json_value(&mut self, json: serde_json::Value) -> Value {
        match json {
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => {
                let items = items.into_iter().map(|item| self.json_value(item)).collect();
                self.list(items)
            }
            serde_json::Value::Object(fields) => {
                let record = self.object(Kind::Record, Vec::new());
                for (key, field) in fields {
                    let field = self.json_value(field);
                    self.set_member(&record, &key.into(), field);
                }
                record
            }
            other => other.as_i64().map_or_else(|| other.to_string().into(), Value::Number),
        }
    }

    pub fn call_codec(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let encoding = match (module, name) {
            (_, "b64decode" | "urlsafe_b64decode" | "standard_b64decode" | "decodebytes" | "a2b_base64" | "atob") => {
                "base64"
            }
            (_, "b32decode") => "base32",
            (_, "fromhex" | "unhexlify" | "a2b_hex" | "b16decode") => "hex",
            (_, "unquote" | "decodeURIComponent" | "unescape") => "percent",
            (_, "b85decode" | "a85decode" | "decompress" | "inflate" | "gunzip" | "brotliDecompress")
            | ("marshal", "loads") => "packed",
            ("codecs" | "Buffer" | "", "decode" | "encode" | "from" | "Buffer") if self.items(&first).is_none() => {
                match self.text(&arguments.at(1)).replace(['_', '-'], "").as_str() {
                    "rot13" => "rot13",
                    _ if name == "encode" => return Some(self.blurred(&first)),
                    "base64" | "base64url" => "base64",
                    "hex" => "hex",
                    "unicodeescape" => "escapes",
                    _ => return Some(first),
                }
            }
            ("", "chr")
            | ("String", "fromCharCode" | "fromCodePoint")
            | ("", "bytes" | "bytearray" | "Uint8Array")
            | ("Buffer", "from") => {
                let codes = self.items(&first).unwrap_or_else(|| {
                    arguments.positional.iter().take(if module == "String" { usize::MAX } else { 1 }).cloned().collect()
                });
                let spelled = self.text(&self.text_of_codes(&codes));
                let is_coded = codes.iter().all(|code| matches!(code, Value::Number(_)));
                return Some(if is_coded { self.note_decoded(spelled) } else { spelled }.into());
            }
            ("", "ord") => return Some(self.call_text_method(&first, "charCodeAt", &Arguments::default())),
            (_, "quote" | "quote_plus" | "urlencode" | "encodeURIComponent" | "encodeURI")
            | ("querystring", "stringify") => {
                return Some(self.flat(&first).replace([' ', '\n', '\'', '"'], "").into());
            }
            ("base64" | "binascii" | "zlib" | "gzip" | "pickle", _) | ("", "btoa")
                if !name.starts_with("load") && name != "open" =>
            {
                return Some(self.blurred(&first));
            }
            ("Buffer", "concat") => return Some(self.blurred(&first)),
            _ => return None,
        };
        let decoded: Vec<Value> = self.texts(&first).iter().map(|text| self.decode(encoding, text).into()).collect();
        Some(self.either(decoded))
    }
}
