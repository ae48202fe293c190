//! JSON5, the syntax of OpenClaw's config and of skill metadata.

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde_json::Value;

/// Parses `text`. As in JavaScript, the last of two equal keys wins.
pub fn parse(text: &str) -> Result<Value, ParseError> {
    jsonc_parser::parse_to_serde_value(text, &options())
}

/// The parser's settings for JSON5. Its defaults would also accept missing commas.
pub fn options() -> ParseOptions {
    ParseOptions { allow_missing_commas: false, ..ParseOptions::default() }
}
