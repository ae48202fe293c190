//! Lowers Lua.

use tree_sitter::Node;

use super::lowerer::{Lowerer, children, fields, number, unescaped};
use crate::scan::code::ir::Expr;

pub(super) fn lower<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    match node.kind() {
        "identifier" | "vararg_expression" => Expr::name(cx.source(node)),
        "number" => number(cx.source(node)),
        "true" | "false" => cx.literal(cx.source(node)),
        "nil" => Expr::text(""),
        "string" if cx.source(node).starts_with('[') => cx.literal(cx.field_source(node, "content")),
        "string" => Expr::Text(unescaped(cx.text.slice(cx.field_source(node, "content")))),
        "binary_expression" if cx.field_source(node, "operator") == ".." => {
            let (mut parts, mut rest) = (Vec::new(), node);
            while let Some(right) =
                rest.child_by_field_name("right").filter(|_| cx.field_source(rest, "operator") == "..")
            {
                parts.push(cx.field(rest, "left"));
                rest = right;
            }
            parts.extend((rest != node).then(|| cx.expr(rest)));
            Expr::Concat(parts)
        }
        "binary_expression" => cx.binary(node),
        "dot_index_expression" => cx.field(node, "table").member(cx.literal(cx.field_source(node, "field"))),
        "bracket_index_expression" => cx.field(node, "table").member(cx.field(node, "field")),
        "method_index_expression" => {
            let name = match cx.field_source(node, "method") {
                "reverse" => "toReversed",
                "gsub" => "replace",
                "lines" | "receive" => "read",
                name => name,
            };
            cx.field(node, "table").member(cx.literal(name))
        }
        "table_constructor" => table(cx, node),
        "function_call" => {
            let arguments = node.child_by_field_name("arguments").map(|list| cx.all(list)).unwrap_or_default();
            let call = cx.field(node, "name").call(arguments);
            cx.at(node, call)
        }
        "variable_declaration" => match node.named_child(0).filter(|inner| inner.kind() == "assignment_statement") {
            Some(inner) => assignment(cx, inner, true),
            None => Expr::Unknown,
        },
        "assignment_statement" => assignment(cx, node, false),
        "function_definition" => function(cx, node),
        "function_declaration" => cx.field(node, "name").assign(function(cx, node), false),
        "return_statement" => {
            let values = children(node).into_iter().flat_map(children).map(|value| cx.expr(value));
            Expr::Return(Box::new(Expr::Branch(values.collect())))
        }
        "if_statement" => {
            let mut arms = vec![cx.field(node, "consequence"), Expr::Unknown];
            arms.extend(fields(node, "alternative").into_iter().map(|arm| cx.expr(arm)));
            Expr::Block(vec![cx.field(node, "condition"), Expr::Branch(arms)])
        }
        "for_statement" => match node.child_by_field_name("clause").map(children).as_deref() {
            Some(&[names, items]) if names.kind() == "variable_list" => {
                Expr::Block(cx.all(names)).each(cx.expr(items), cx.field(node, "body"))
            }
            _ => Expr::Block(cx.all(node)),
        },
        _ => Expr::Block(cx.all(node)),
    }
}

fn table<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let entries = children(node);
    if !entries.is_empty() && entries.iter().all(|entry| entry.child_by_field_name("name").is_none()) {
        return Expr::List(cx.all(node));
    }
    let entry = |entry| match cx.source(entry).starts_with('[') {
        true => (cx.field(entry, "name"), cx.field(entry, "value")),
        false => (cx.literal(cx.field_source(entry, "name")), cx.field(entry, "value")),
    };
    Expr::Record(entries.into_iter().map(entry).collect())
}

/// A call may give several values, so each name that is left over gets what the last one gave.
fn assignment<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, declares: bool) -> Expr {
    let &[names, values] = &children(node)[..] else { return Expr::Block(cx.all(node)) };
    let (mut names, values) = (cx.all(names).into_iter(), cx.all(values));
    let count = values.len();
    let assignments = values.into_iter().zip(1..).map(|(value, position)| {
        Expr::Block(names.by_ref().take(if position == count { usize::MAX } else { 1 }).collect())
            .assign(value, declares)
    });
    cx.at(node, Expr::Block(assignments.collect()))
}

fn function<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let receiver = cx.field_source(node, "name").contains(':').then_some("self");
    let parameters = node.child_by_field_name("parameters").map(|list| cx.all(list)).unwrap_or_default();
    Expr::function(receiver, parameters, cx.field(node, "body"))
}
