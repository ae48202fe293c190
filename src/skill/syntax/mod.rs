//! Runs tree-sitter within bounds.

mod memory;

use std::borrow::Cow;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use self::memory::Meter;

/// The largest text that is parsed.
const MAX_BYTES: usize = 8 << 20;
/// What one parse may ask of the allocator in all.
const MAX_MEMORY: usize = 192 << 20;

/// Gives up on a text that takes far more work or memory than its size warrants.
///
/// The budget counts parser steps and bytes, not time, so that every machine gives one answer.
pub fn parse(grammar: &Language, text: &[u8]) -> Option<Tree> {
    const CHUNK: usize = 256;
    if text.len() > MAX_BYTES {
        return None;
    }
    // The grammars take NUL for the end of the file, though a string may hold one.
    let text: Cow<[u8]> = match memchr::memchr(0, text) {
        Some(_) => text.iter().map(|&byte| byte.max(1)).collect(),
        None => text.into(),
    };
    let meter = Meter::start();
    // A parser that is used again has memory in hand, which would make the count depend on earlier texts.
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let reads_left = std::cell::Cell::new(2_000 + text.len() / 4);
    let mut checks_left = 200 + text.len() / 16;
    let mut progress = |_: &ParseState| {
        checks_left = checks_left.saturating_sub(1);
        let is_spent = checks_left == 0 || reads_left.get() == 0 || meter.bytes() > MAX_MEMORY;
        if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |offset: usize, _| {
        reads_left.set(reads_left.get().saturating_sub(1));
        let rest = text.get(offset..).filter(|_| reads_left.get() > 0).unwrap_or_default();
        &rest[..rest.len().min(CHUNK)]
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.filter(|_| reads_left.get() > 0)
}
