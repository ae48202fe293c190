//! From source text, by way of tree-sitter, to [`Expr`].

mod javascript;
mod lowerer;
mod python;
mod shell;

use std::borrow::Cow;
use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser};

use self::lowerer::{LowerNode, Lowerer};
use super::ir::{Dialect, Expr, Place};

/// The largest text that is parsed.
pub const MAX_BYTES: usize = 4 << 20;
const MAX_REPAIRS: usize = 2;

/// Lowered code, and what was wrong with it.
pub struct Lowered {
    pub program: Expr,
    pub has_errors: bool,
    /// The first line that could matter and that the grammar made no sense of.
    pub lost_line: Option<usize>,
    /// Some of it is nested too deeply, and was left out.
    pub is_partial: bool,
}

/// Parses and lowers `text`, or gives up if that takes far more work than its size warrants.
///
/// Lines count from `start`. Code found inside a string is `pinned`: all of it is at `start`.
pub fn lower(parser: &mut Parser, dialect: Dialect, text: &str, start: Place, pinned: bool) -> Option<Lowered> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let (grammar, lower_node): (_, LowerNode) = match dialect {
        Dialect::Shell => (tree_sitter_bash::LANGUAGE, shell::lower),
        Dialect::Python => (tree_sitter_python::LANGUAGE, python::lower),
        Dialect::JavaScript => (tree_sitter_javascript::LANGUAGE, javascript::lower),
        Dialect::TypeScript => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, javascript::lower),
        Dialect::Tsx => (tree_sitter_typescript::LANGUAGE_TSX, javascript::lower),
        Dialect::Loose => return None,
    };
    parser.set_language(&grammar.into()).ok()?;
    let mut text = if dialect == Dialect::Shell { shell::tidy(text).into() } else { Cow::Borrowed(text) };
    let mut repairs = 0;
    loop {
        // The shell grammar's C scanner passes characters to `isdigit`, which reads out of bounds beyond Latin-1.
        let narrowed = || text.bytes().map(|byte| if byte.is_ascii() { byte } else { b'.' }).collect::<Vec<_>>();
        let ascii = (dialect == Dialect::Shell).then(narrowed);
        let tree = parse_within_budget(parser, ascii.as_deref().unwrap_or(text.as_bytes()))?;
        let mut lowerer = Lowerer::new(&text, start, pinned, lower_node);
        let program = lowerer.expr(tree.root_node());
        let Lowerer { missed_ends, lost_line, is_partial, .. } = lowerer;
        if missed_ends.is_empty() || repairs == MAX_REPAIRS {
            let has_errors = tree.root_node().has_error() || !missed_ends.is_empty();
            return Some(Lowered { program, has_errors, lost_line, is_partial });
        }
        text = shell::with_ends(&text, missed_ends).into();
        repairs += 1;
    }
}

/// The budget counts parser steps and bytes read, not time, so that every machine gives one answer.
fn parse_within_budget(parser: &mut Parser, text: &[u8]) -> Option<tree_sitter::Tree> {
    const CHUNK: usize = 256;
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
