//! Runs tree-sitter within bounds.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// The largest text that is parsed.
const MAX_BYTES: usize = 4 << 20;

/// Gives up on a text that takes far more work than its size warrants.
///
/// The budget counts parser steps and bytes read, not time, so that every machine gives one answer.
pub fn parse(parser: &mut Parser, grammar: &Language, text: &[u8]) -> Option<Tree> {
    const CHUNK: usize = 256;
    if text.len() > MAX_BYTES {
        return None;
    }
    parser.set_language(grammar).ok()?;
    let reads_left = std::cell::Cell::new(2_000 + text.len() / 4);
    let mut checks_left = 200 + text.len() / 16;
    let mut progress = |_: &ParseState| {
        checks_left = checks_left.saturating_sub(1);
        if checks_left == 0 || reads_left.get() == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |offset: usize, _| {
        reads_left.set(reads_left.get().saturating_sub(1));
        let rest = text.get(offset..).filter(|_| reads_left.get() > 0).unwrap_or_default();
        &rest[..rest.len().min(CHUNK)]
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    parser.reset();
    tree.filter(|_| reads_left.get() > 0)
}
