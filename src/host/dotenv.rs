//! `.env` files in the dialect of Node's dotenv, which OpenClaw reads. The Rust crates expand
//! `$NAME` and refuse bare spaces, and so would change or lose a secret that OpenClaw accepts.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {0} is not NAME=value")]
pub struct BadLine(pub usize);

/// Each assignment in order. A quoted value can span lines.
pub fn assignments(text: &str) -> impl Iterator<Item = Result<(&str, Cow<'_, str>), BadLine>> {
    let (mut rest, mut line) = (text, 1);
    std::iter::from_fn(move || {
        loop {
            let statement = rest.trim_start();
            if statement.is_empty() {
                return None;
            }
            let first_line = line + lines_before(statement, rest);
            let (parsed, after) = assignment(statement).map_or((None, statement), |(pair, after)| (Some(pair), after));
            let next = after.split_once(['\n', '\r']).map_or("", |(_, next)| next);
            (line, rest) = (line + lines_before(next, rest), next);
            if !statement.starts_with('#') {
                return Some(parsed.ok_or(BadLine(first_line)));
            }
        }
    })
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The assignment at the start of `text`, and what follows its value.
fn assignment(text: &str) -> Option<((&str, Cow<'_, str>), &str)> {
    let text = text.strip_prefix("export ").unwrap_or(text);
    let (name, value) = text.split_at(text.find(['=', '\n', '\r'])?);
    let name = Some(name.trim()).filter(|name| is_variable_name(name))?;
    let value = value.strip_prefix('=')?.trim_start_matches([' ', '\t']);
    for quote in ['"', '\'', '`'] {
        let Some(inside) = value.strip_prefix(quote) else { continue };
        if let Some((end, _)) = inside.match_indices(quote).find(|&(at, _)| !inside[..at].ends_with('\\')) {
            let mut value = inside[..end].replace("\r\n", "\n");
            if quote == '"' {
                value = value.replace("\\n", "\n").replace("\\r", "\r");
            }
            return Some(((name, value.into()), &inside[end..]));
        }
    }
    let (value, after) = value.split_at(value.find(['#', '\n', '\r']).unwrap_or(value.len()));
    Some(((name, value.trim_end().into()), after))
}

/// How many lines of `text` come before its tail `rest`.
fn lines_before(rest: &str, text: &str) -> usize {
    text[..text.len() - rest.len()].matches('\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_carriage_return_ends_a_line() {
        assert!(assignments("# note\rA=1\rB='2'\r").eq([Ok(("A", "1".into())), Ok(("B", "2".into()))]));
    }

    #[test]
    fn values_are_read_as_node_reads_them() {
        let text = "# note\r\nexport A = p$a ss # why\r\n\r\nB=\"x\\ny\"\r\nC='1\r\n#2' # c\r\noops\r\nD=";
        let expected = [Ok(("A", "p$a ss")), Ok(("B", "x\ny")), Ok(("C", "1\n#2")), Err(BadLine(7)), Ok(("D", ""))];
        assert!(assignments(text).eq(expected.map(|item| item.map(|(name, value)| (name, value.into())))));
    }
}
