//! The strings of a JSON text that has unknown parts.

use jsonc_parser::ast::StringLit;

use super::storage::Text;

/// The value of a string that was parsed out of `json`.
pub fn json_string(json: &Text, string: &StringLit<'_>) -> Text {
    let inside = json.part(string.range.start + 1..string.range.end.saturating_sub(1));
    if inside.is_known() {
        return Text::literal(&*string.value);
    }
    let quote = json.part(string.range.start..string.range.start + 1);
    inside.map_known(|stretch| {
        let quoted = [&quote, stretch, &quote].concat();
        let plain = jsonc_parser::parse_to_serde_value::<String>(&quoted, &Default::default());
        plain.unwrap_or_else(|_| stretch.to_owned())
    })
}
