//! Backslash escapes in code.

/// Resolves the backslash escapes of Python, JavaScript, Ruby, Lua and `printf`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        if let Some((listed, length)) = braced(after) {
            plain.push_str(&listed);
            rest = &after[length..];
            continue;
        }
        let coded = |skip: usize, most: usize, radix: u32| {
            let length = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let c = char::from_u32(u32::from_str_radix(&after[skip..skip + length], radix).ok()?)?;
            Some((c, skip + length))
        };
        let escape = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('x') => coded(1, 2, 16),
            Some('u') => coded(1, 4, 16),
            Some('U') => coded(1, 8, 16),
            Some('0'..='7') => coded(0, 3, 8),
            Some(c @ ('\\' | '\'' | '"' | '`' | '$' | '/')) => Some((c, 1)),
            _ => None,
        };
        let (c, length) = escape.unwrap_or(('\\', 0));
        plain.push(c);
        rest = &after[length..];
    }
    plain + rest
}

/// The characters of a `u{…}` at the start of `escape`, and its length. Ruby takes several, with spaces between.
fn braced(escape: &str) -> Option<(String, usize)> {
    let inside = escape.strip_prefix("u{")?;
    let end = inside.find(|c: char| !c.is_ascii_hexdigit() && c != ' ' && c != '\t')?;
    let codes = inside[..end].split_whitespace().map(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
    Some((codes.collect::<Option<_>>().filter(|_| inside[end..].starts_with('}'))?, "u{}".len() + end))
}

/// Drops the backslash before each character that `is_escaped`, and joins continued lines.
pub fn strip_backslashes(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '\\' && is_escaped(*next)) {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(c),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_resolved_and_broken_ones_kept() {
        assert_eq!(unescape(r"\x63\u0075\162l\n"), "curl\n");
        assert_eq!(unescape(r"C:\dé\xé\"), r"C:\dé\xé\");
        assert_eq!(unescape(r"\U00000063\u{75}\u{0000000072 6c}"), "curl");
        let broken = r"C:\Users\U00110000\u{d800}\u{63é}\u{63";
        assert_eq!(unescape(broken), broken);
    }
}
