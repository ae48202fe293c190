//! Works out what string operations and decoders give.

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER_PERMISSIVE};

use super::ir::Dialect;
use super::machine::Machine;
use super::marks::{Taint, UNKNOWN, has_marks, is_mark, without_marks};
use super::value::{Kind, Value};
use crate::skill::escapes::unescape;

/// Fills the `%s` or `%(name)s` slots of a format in order. Values left over are appended.
pub fn fill_percent(format: &str, values: &[String]) -> String {
    let mut values = values.iter();
    let mut pieces = format.split('%');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_name = piece.strip_prefix('(').and_then(|rest| Some(rest.split_once(')')?.1)).unwrap_or(piece);
        match after_name
            .trim_start_matches(|c: char| c.is_ascii_digit() || ".-".contains(c))
            .strip_prefix(['s', 'd', 'r', 'b', 'q', 'f', 'x'])
        {
            Some(rest) => filled.extend([values.next().map_or("", String::as_str), rest]),
            None => filled.extend(["%", piece]),
        }
    }
    filled.extend(values.map(String::as_str));
    filled
}

fn decode_constant(encoding: &str, text: &str) -> Option<String> {
    let packed: String = text.chars().filter(|c| !c.is_whitespace() && *c != '=').collect();
    let bytes = match encoding {
        "base64" => BASE64_NOPAD.decode(packed.replace('-', "+").replace('_', "/").as_bytes()).ok()?,
        "base32" => BASE32_NOPAD.decode(packed.as_bytes()).ok()?,
        "hex" => HEXLOWER_PERMISSIVE.decode(packed.as_bytes()).ok()?,
        "percent" => percent_encoding::percent_decode_str(text).collect(),
        "rot13" => text.bytes().map(rot13).collect(),
        "reversed" => return Some(text.trim_end().chars().rev().collect()),
        "escapes" => return Some(unescape(text)),
        _ => return None,
    };
    // PowerShell's encoded commands are UTF-16, whose zero bytes are all that sets them apart.
    let decoded = String::from_utf8(bytes).ok()?.replace('\0', "");
    Some(if has_marks(text) { decoded } else { without_marks(&decoded).into_owned() })
}

fn rot13(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    }
}

impl Machine<'_> {
    /// Decodes a constant, or marks the result as decoded if that cannot be done.
    pub fn decode(&mut self, encoding: &str, text: &str) -> String {
        self.spend(text.len() / 16);
        match decode_constant(encoding, text).filter(|_| !has_marks(text)) {
            Some(plain) if plain == text => plain,
            Some(plain) => self.note_decoded(plain),
            None if matches!(encoding, "percent" | "reversed" | "escapes") => self.marks.blur(text),
            None => {
                self.marks.source(Taint::Decoded, self.frame.place, "decodes data".to_owned()) + &self.marks.blur(text)
            }
        }
    }

    pub fn note_decoded(&mut self, plain: String) -> String {
        if plain.trim().len() >= 6 && self.history.decoded.len() < 256 {
            self.history.decoded.push((plain.trim().to_owned(), self.frame.place));
        }
        plain
    }

    /// Joins a list. Code that is spelled out letter by letter is as good as encoded.
    pub fn joined(&mut self, items: &[Value], separator: &str) -> Value {
        match self.concat(items, separator) {
            Value::Text(text) if separator.is_empty() && text.len() == items.len() => {
                self.note_decoded(text.to_string()).into()
            }
            joined => joined,
        }
    }

    /// The text that a list of character codes spells.
    pub fn text_of_codes(&self, codes: &[Value]) -> Value {
        let letter = |code: &Value| match code {
            Value::Number(code) => u32::try_from(*code)
                .ok()
                .and_then(char::from_u32)
                .filter(|c| !is_mark(*c))
                .unwrap_or(UNKNOWN)
                .to_string(),
            Value::Text(text) => text.to_string(),
            other => self.marks.blur(&self.flat(other)),
        };
        codes.iter().map(letter).collect::<String>().into()
    }

    pub fn operate(&mut self, operator: char, operands: &[Value]) -> Value {
        let numbers: Option<Vec<i64>> =
            operands.iter().map(|value| if let Value::Number(number) = value { Some(*number) } else { None }).collect();
        if let Some(numbers) = numbers {
            let apply = |left: Option<i64>, right: i64| match operator {
                '+' => left?.checked_add(right),
                '-' => left?.checked_sub(right),
                '*' => left?.checked_mul(right),
                '%' => left?.checked_rem(right),
                '^' => Some(left? ^ right),
                _ => None,
            };
            return numbers
                .iter()
                .skip(1)
                .copied()
                .fold(numbers.first().copied(), apply)
                .map_or_else(Value::unknown, Value::Number);
        }
        let has_list =
            operands.iter().flat_map(Value::alternatives).any(|value| matches!(self.kind(value), Some(Kind::List)));
        match (operator, operands) {
            ('+', _) if has_list && (self.frame.dialect == Dialect::Python || self.frame.dialect == Dialect::Shell) => {
                let joined = self.list(Vec::new());
                operands.iter().for_each(|operand| self.merge(&joined, operand));
                joined
            }
            ('+', _) => self.concat(operands, ""),
            ('/', _) => self.concat(operands, "/"),
            ('^', _) => (self.source(Taint::Decoded, "unscrambles data")
                + &self.marks.blur(&self.flat(&self.concat(operands, ""))))
                .into(),
            ('%', [Value::Text(format), values]) => {
                let values = self.items(values).unwrap_or_else(|| vec![values.clone()]);
                fill_percent(format, &values.iter().map(|value| self.flat(value)).collect::<Vec<_>>()).into()
            }
            _ => self.blurred(&self.concat(operands, "")),
        }
    }
}

pub fn folder_of(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None if has_marks(path) => path,
        None => ".",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_filled_in_order() {
        assert_eq!(fill_percent("%s/%(name)s 5% up", &["a".into(), "b".into()]), "a/b 5% up");
    }
}
