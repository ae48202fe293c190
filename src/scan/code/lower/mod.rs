//! From source text, by way of tree-sitter, to [`Expr`].

mod javascript;
mod python;
mod shell;

use std::borrow::Cow;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::holds_any;
use super::ir::{Dialect, Expr, Place, SELECT};

/// The largest text that is parsed.
pub const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 400;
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

type LowerNode = for<'a> fn(&mut Lowerer<'a>, Node<'a>) -> Expr;

struct Lowerer<'a> {
    text: &'a str,
    start: Place,
    pinned: bool,
    lower_node: LowerNode,
    depth: usize,
    is_partial: bool,
    lost_line: Option<usize>,
    is_in_error: bool,
    /// Where the grammar read on past the end of a shell command's line.
    missed_ends: Vec<usize>,
    /// Names that Python code has declared `global` or `nonlocal`.
    outer_names: Vec<&'a str>,
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, start: Place, pinned: bool, lower_node: LowerNode) -> Self {
        Self {
            text,
            start,
            pinned,
            lower_node,
            depth: 0,
            is_partial: false,
            lost_line: None,
            is_in_error: false,
            missed_ends: Vec::new(),
            outer_names: Vec::new(),
        }
    }

    fn expr(&mut self, node: Node<'a>) -> Expr {
        if self.depth == MAX_DEPTH {
            self.is_partial = true;
            return Expr::Unknown;
        }
        if node.is_error() && !self.is_in_error && self.lost_line.is_none() && super::worth_reading(self.source(node)) {
            self.lost_line = Some(self.start.line + if self.pinned { 0 } else { node.start_position().row });
        }
        let was_in_error = self.is_in_error;
        self.is_in_error |= node.is_error();
        self.depth += 1;
        let expr = (self.lower_node)(self, node);
        self.depth -= 1;
        self.is_in_error = was_in_error;
        expr
    }

    fn field(&mut self, node: Node<'a>, name: &str) -> Expr {
        node.child_by_field_name(name).map_or(Expr::Unknown, |child| self.expr(child))
    }

    fn first(&mut self, node: Node<'a>) -> Expr {
        children(node).first().map_or(Expr::text(""), |child| self.expr(*child))
    }

    fn all(&mut self, node: Node<'a>) -> Vec<Expr> {
        children(node).into_iter().map(|child| self.expr(child)).collect()
    }

    fn source(&self, node: Node<'a>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field_source(&self, node: Node<'a>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.source(child))
    }

    fn at(&self, node: Node<'a>, expr: Expr) -> Expr {
        let offset = if self.pinned { 0 } else { node.start_position().row };
        Expr::At(Place { line: self.start.line + offset, ..self.start }, Box::new(expr))
    }

    /// A binary expression. A chain of one operator is unrolled, so that its length is not depth.
    fn binary(&mut self, node: Node<'a>) -> Expr {
        let operator = self.field_source(node, "operator");
        let mut operands = Vec::new();
        let mut left = Some(node);
        while let Some(link) =
            left.filter(|link| link.kind_id() == node.kind_id() && self.field_source(*link, "operator") == operator)
        {
            operands.extend(link.child_by_field_name("right"));
            left = link.child_by_field_name("left");
        }
        operands.extend(left);
        let operands = operands.into_iter().rev().map(|operand| self.expr(operand)).collect();
        operation(operator, operands)
    }

    /// Tells the machine what an `if` tests, since it may pick files out of a listing by their names.
    fn selection(&mut self, node: Node<'a>) -> Expr {
        let (condition, body) = (self.field_source(node, "condition"), self.field_source(node, "consequence"));
        let skips = ["continue", "return", "pass"]
            .iter()
            .any(|word| body.trim_start_matches(['{', ' ', '\n']).starts_with(word));
        if condition.len() > 300
            || skips
            || holds_any(condition, "not |!")
            || !holds_any(condition, "swith|sWith| in |includes|==")
        {
            return Expr::Unknown;
        }
        let (mut terms, mut pending) = (Vec::new(), Vec::from_iter(node.child_by_field_name("condition")));
        while let Some(part) = pending.pop() {
            match part.kind() {
                "string" | "identifier" => terms.push(self.expr(part)),
                _ => pending.extend(children(part)),
            }
        }
        Expr::name(SELECT).call(terms)
    }

    /// `target += value` and its kin.
    fn update(&mut self, node: Node<'a>) -> Expr {
        let operator = self.field_source(node, "operator").trim_end_matches('=');
        let value = operation(operator, vec![self.field(node, "left"), self.field(node, "right")]);
        let assignment = self.field(node, "left").assign(value, false);
        self.at(node, assignment)
    }

    /// The text in `range`, with the code in `holes` spliced in and the rest passed through `literal`.
    fn template(
        &mut self,
        range: std::ops::Range<usize>,
        holes: Vec<Node<'a>>,
        literal: impl Fn(&str) -> String,
    ) -> Expr {
        let text = self.text;
        let piece = |from: usize, to: usize| Expr::text(&literal(text.get(from..to).unwrap_or_default()));
        if holes.is_empty() {
            return piece(range.start, range.end);
        }
        let mut parts = Vec::new();
        let mut from = range.start;
        for hole in holes {
            // The shell grammar counts the space before an expansion as part of it.
            let padding = self.source(hole).len() - self.source(hole).trim_start().len();
            if from < hole.start_byte() + padding {
                parts.push(piece(from, hole.start_byte() + padding));
            }
            parts.push(self.expr(hole));
            from = hole.end_byte();
        }
        if from < range.end {
            parts.push(piece(from, range.end));
        }
        if parts.len() == 1 { parts.swap_remove(0) } else { Expr::Concat(parts) }
    }
}

fn operation(operator: &str, operands: Vec<Expr>) -> Expr {
    match operator {
        "or" | "and" | "||" | "&&" | "??" => Expr::Branch(operands),
        "+" | "-" | "*" | "/" | "%" | "^" | "|" => Expr::Operator(operator.chars().next().unwrap_or('|'), operands),
        "&" | "<<" | ">>" | ">>>" => Expr::Operator('|', operands),
        _ => Expr::effects(operands),
    }
}

fn number(text: &str) -> Expr {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    parsed.map_or(Expr::Unknown, Expr::Number)
}

/// Named children, less comments.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

fn fields<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}
