//! The walk over a syntax tree, and the constructs that all languages share.

use tree_sitter::Node;

use crate::scan::code::cues::worth_reading;
use crate::scan::code::ir::{Expr, Place, SELECT};
use crate::scan::code::matching::holds_any;
use crate::scan::code::text::Text;
use crate::skill::escapes::unescape;

pub const MAX_DEPTH: usize = 400;

pub type LowerNode = for<'a> fn(&mut Lowerer<'a>, Node<'a>) -> Expr;

pub struct Lowerer<'a> {
    pub text: &'a Text,
    start: Place,
    pinned: bool,
    lower_node: LowerNode,
    pub depth: usize,
    pub is_partial: bool,
    pub lost_line: Option<usize>,
    is_in_error: bool,
    /// Where the grammar read on past the end of a shell command's line.
    pub missed_ends: Vec<usize>,
    /// Names that Python code has declared `global` or `nonlocal`.
    pub outer_names: Vec<&'a str>,
    /// The bodies of Ruby's here-documents, by the node that opens each.
    pub here_documents: std::collections::HashMap<usize, Node<'a>>,
    /// A Ruby block assigns to the variables around it.
    pub is_in_block: bool,
}

impl<'a> Lowerer<'a> {
    pub fn new(text: &'a Text, start: Place, pinned: bool, lower_node: LowerNode) -> Self {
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
            here_documents: Default::default(),
            is_in_block: false,
        }
    }

    pub fn expr(&mut self, node: Node<'a>) -> Expr {
        if self.depth == MAX_DEPTH {
            self.is_partial = true;
            return Expr::Unknown;
        }
        if node.is_error() && !self.is_in_error && self.lost_line.is_none() && worth_reading(self.source(node)) {
            self.lost_line = Some(self.start.line + if self.pinned { 0 } else { fault_in(node).start_position().row });
        }
        let was_in_error = self.is_in_error;
        self.is_in_error |= node.is_error();
        self.depth += 1;
        let expr = (self.lower_node)(self, node);
        self.depth -= 1;
        self.is_in_error = was_in_error;
        expr
    }

    pub fn field(&mut self, node: Node<'a>, name: &str) -> Expr {
        node.child_by_field_name(name).map_or(Expr::Unknown, |child| self.expr(child))
    }

    pub fn first(&mut self, node: Node<'a>) -> Expr {
        children(node).first().map_or(Expr::text(""), |child| self.expr(*child))
    }

    pub fn all(&mut self, node: Node<'a>) -> Vec<Expr> {
        children(node).into_iter().map(|child| self.expr(child)).collect()
    }

    pub fn source(&self, node: Node<'a>) -> &'a str {
        self.text.as_str().get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_source(&self, node: Node<'a>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.source(child))
    }

    /// A piece of the source, with the origins of its unknown parts.
    pub fn literal(&self, piece: &str) -> Expr {
        Expr::Text(self.text.slice(piece))
    }

    pub fn at(&self, node: Node<'a>, expr: Expr) -> Expr {
        let offset = if self.pinned { 0 } else { node.start_position().row };
        Expr::At(Place { line: self.start.line + offset, ..self.start }, Box::new(expr))
    }

    /// A binary expression. A chain of one operator is unrolled, so that its length is not depth.
    pub fn binary(&mut self, node: Node<'a>) -> Expr {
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
    pub fn selection(&mut self, node: Node<'a>) -> Expr {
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
    pub fn update(&mut self, node: Node<'a>) -> Expr {
        let operator = self.field_source(node, "operator").trim_end_matches('=');
        let value = operation(operator, vec![self.field(node, "left"), self.field(node, "right")]);
        let assignment = self.field(node, "left").assign(value, false);
        self.at(node, assignment)
    }

    /// The text in `range`, with the code in `holes` spliced in and the rest passed through `literal`.
    pub fn template(
        &mut self,
        range: std::ops::Range<usize>,
        holes: Vec<Node<'a>>,
        literal: impl Fn(Text) -> Text,
    ) -> Expr {
        let text = self.text;
        let piece = |from: usize, to: usize| Expr::Text(literal(text.part(from..to)));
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

/// An error can take in a whole file, so this is the first part of it that is wrong in itself.
fn fault_in(error: Node<'_>) -> Node<'_> {
    let mut cursor = error.walk();
    let inner = error.children(&mut cursor).find(Node::has_error);
    inner.or_else(|| error.children(&mut cursor).find(|part| !part.is_named())).unwrap_or(error)
}

fn operation(operator: &str, operands: Vec<Expr>) -> Expr {
    match operator {
        "or" | "and" | "||" | "&&" | "??" => Expr::Branch(operands),
        "+" | "-" | "*" | "/" | "%" | "^" | "|" => Expr::Operator(operator.chars().next().unwrap_or('|'), operands),
        "&" | "<<" | ">>" | ">>>" => Expr::Operator('|', operands),
        _ => Expr::effects(operands),
    }
}

pub fn unescaped(text: Text) -> Text {
    if text.contains('\\') { text.map_known(unescape) } else { text }
}

pub fn number(text: &str) -> Expr {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    parsed.map_or(Expr::Unknown, Expr::Number)
}

/// Named children, less comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub fn fields<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}
