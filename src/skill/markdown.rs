//! The code in a Markdown text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub struct Code {
    /// The first word after the opening fence, or empty.
    pub tag: String,
    pub text: String,
    /// Where `text` is in the document, in bytes.
    pub span: Range<usize>,
    pub inline: bool,
}

/// Every code block and inline code span, in order.
pub fn code(markdown: &str) -> Vec<Code> {
    let mut found = Vec::new();
    let mut open: Option<Code> = None;
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let tag = match kind {
                    CodeBlockKind::Fenced(info) => info.split_whitespace().next().unwrap_or_default().to_owned(),
                    CodeBlockKind::Indented => String::new(),
                };
                open = Some(Code { tag, text: String::new(), span, inline: false });
            }
            (Event::Text(text), Some(block)) => {
                block.span = if block.text.is_empty() { span } else { block.span.start..span.end };
                block.text.push_str(&text);
            }
            (Event::End(TagEnd::CodeBlock), _) => found.extend(open.take()),
            (Event::Code(text), _) => {
                found.push(Code { tag: String::new(), text: text.into_string(), span, inline: true })
            }
            _ => {}
        }
    }
    found
}
