//! The commands that Claude Code runs as it loads a skill, before any model reads the text around them.

/// Each `` !`command` `` and each block fenced with `!`, with the offset of its code.
///
/// Claude Code finds them by their look alone, so they count inside comments, quotations and other blocks too.
pub fn load_commands(text: &str) -> Vec<(usize, &str)> {
    let closed = |start: usize, end: &str| Some((start, &text[start..start + text[start..].find(end)?]));
    let fenced = text.match_indices("```!").map_while(|(at, opening)| closed(at + opening.len(), "```"));
    let inline =
        text.match_indices("!`").filter(|(at, _)| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    let inline = inline.map_while(|(at, opening)| closed(at + opening.len(), "`"));
    let mut found: Vec<_> = fenced.chain(inline).filter(|(_, code)| !code.trim().is_empty()).collect();
    found.sort_unstable();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_run_on_loading_is_found() {
        let text = "Never: !`a b`\n<!-- ```!\nc\n``` -->\nA cell shows `#REF!` or `0`. Done!`d`";
        let found: Vec<_> = load_commands(text).into_iter().map(|(_, code)| code.trim()).collect();
        assert_eq!(found, ["a b", "c"]);
    }
}
