//! Lowers Ruby. Classes and modules are flattened: a method or an instance variable is known by its name alone.

use tree_sitter::Node;

use super::lowerer::{Lowerer, children, number, unescaped};
use crate::scan::code::ir::{Expr, ruby as built_in};
use crate::scan::code::text::Piece;

pub(super) fn lower<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let source = cx.source(node);
    match node.kind() {
        "program" => {
            pair_here_documents(cx, node);
            Expr::Block(cx.all(node))
        }
        "identifier" => Expr::name(built_in::NAME).call(vec![cx.literal(source)]),
        "constant" if source == "ENV" => Expr::name("process.env"),
        "constant" | "instance_variable" | "class_variable" | "global_variable" => Expr::name(source),
        "scope_resolution" if !source.contains('(') => Expr::name(source.trim_start_matches(':')),
        "integer" => number(source),
        "true" | "false" | "hash_key_symbol" | "simple_symbol" => cx.literal(source.trim_start_matches(':')),
        "nil" | "heredoc_body" => Expr::text(""),
        "string" | "bare_string" | "delimited_symbol" => string(cx, node),
        "heredoc_beginning" => cx.here_documents.remove(&node.id()).map_or(Expr::Unknown, |body| string(cx, body)),
        "chained_string" => Expr::Concat(cx.all(node)),
        "subshell" => {
            let call = send(Expr::text(""), "system", vec![string(cx, node)]);
            cx.at(node, call)
        }
        "array" | "string_array" | "right_assignment_list" => Expr::List(cx.all(node)),
        "hash" => record(cx, children(node)),
        "splat_argument" | "hash_splat_argument" => cx.first(node).spread(),
        "block_argument" if source.starts_with("&:") => {
            let call = send(Expr::name("it"), cx.text.slice(&source[2..]), Vec::new());
            Expr::function(None, vec![Expr::name("it")], Expr::Return(Box::new(call)))
        }
        "binary" if cx.field_source(node, "operator") == "<<" => {
            let appended = send(cx.field(node, "left"), "<<", vec![cx.field(node, "right")]);
            let left = node.child_by_field_name("left").filter(|left| left.named_child_count() == 0);
            left.map_or(Expr::Unknown, |left| Expr::name(cx.source(left))).assign(appended, false)
        }
        "binary" => cx.binary(node),
        "element_reference" => {
            let key = children(node).get(1).map_or(Expr::Unknown, |key| cx.expr(*key));
            cx.field(node, "object").member(key)
        }
        "call" => call(cx, node),
        "assignment" | "operator_assignment" => assignment(cx, node),
        "method" | "singleton_method" => {
            let name = cx.literal(cx.field_source(node, "name"));
            Expr::name(built_in::DEFINE).call(vec![name, function(cx, node, false)])
        }
        "block" | "do_block" | "lambda" => function(cx, node, true),
        "return" => Expr::Return(Box::new(cx.first(node))),
        "yield" => send(Expr::name(built_in::BLOCK), "call", cx.all(node)),
        "if" | "unless" | "elsif" | "conditional" => {
            let condition = cx.field(node, "condition");
            Expr::Block(vec![
                condition,
                Expr::Branch(vec![cx.field(node, "consequence"), cx.field(node, "alternative")]),
            ])
        }
        "if_modifier" | "unless_modifier" | "while_modifier" | "until_modifier" => {
            Expr::Block(vec![cx.field(node, "condition"), cx.field(node, "body").optional()])
        }
        "rescue_modifier" => Expr::Branch(cx.all(node)),
        "body_statement" | "begin" => {
            let (handlers, steps): (Vec<_>, Vec<_>) =
                children(node).into_iter().partition(|part| matches!(part.kind(), "rescue" | "ensure"));
            let steps = Expr::Block(steps.into_iter().map(|step| cx.expr(step)).collect());
            let handlers = handlers.into_iter().map(|handler| cx.expr(handler).optional());
            Expr::List([steps].into_iter().chain(handlers).collect()).member(Expr::Number(0))
        }
        "when" | "while" | "until" => Expr::Block(cx.all(node)).optional(),
        "for" => Expr::name(cx.field_source(node, "pattern")).each(cx.field(node, "value"), cx.field(node, "body")),
        _ => Expr::Block(cx.all(node)),
    }
}

/// The body of a here-document stands apart in the tree, wherever its line ended.
fn pair_here_documents<'a>(cx: &mut Lowerer<'a>, root: Node<'a>) {
    let (mut openings, mut bodies) = (Vec::new(), Vec::new());
    let mut pending = Vec::from_iter(cx.text.contains("<<").then_some(root));
    while let Some(node) = pending.pop() {
        match node.kind() {
            "heredoc_beginning" => openings.push(node),
            "heredoc_body" => bodies.push(node),
            _ => {}
        }
        pending.extend(node.named_children(&mut node.walk()));
    }
    openings.sort_by_key(Node::start_byte);
    bodies.sort_by_key(Node::start_byte);
    cx.here_documents = openings.iter().map(Node::id).zip(bodies).collect();
}

fn string<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let parts = children(node).into_iter().filter(|part| part.kind() != "heredoc_end").map(|part| match part.kind() {
        "interpolation" => cx.expr(part),
        "escape_sequence" => Expr::Text(unescaped(cx.text.slice(cx.source(part)))),
        _ => cx.literal(cx.source(part)),
    });
    Expr::Concat(parts.collect())
}

fn record<'a>(cx: &mut Lowerer<'a>, entries: Vec<Node<'a>>) -> Expr {
    let entry = |entry: Node<'a>| match (entry.kind(), entry.child_by_field_name("value")) {
        ("pair", Some(value)) => (cx.field(entry, "key"), cx.expr(value)),
        ("pair", None) => (cx.field(entry, "key"), Expr::name(cx.field_source(entry, "key"))),
        _ => (Expr::Unknown, cx.expr(entry)),
    };
    Expr::Record(entries.into_iter().map(entry).collect())
}

fn send(receiver: Expr, name: impl Piece, arguments: Vec<Expr>) -> Expr {
    Expr::name(built_in::SEND).call([receiver, Expr::Text(name.to_text())].into_iter().chain(arguments).collect())
}

fn call<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let receiver = node.child_by_field_name("receiver").map_or(Expr::text(""), |receiver| cx.expr(receiver));
    let given = node.child_by_field_name("arguments").map(children).unwrap_or_default();
    let (pairs, plain): (Vec<_>, Vec<_>) = given.into_iter().partition(|argument| argument.kind() == "pair");
    let mut arguments: Vec<_> = plain.into_iter().map(|argument| cx.expr(argument)).collect();
    arguments.extend((!pairs.is_empty()).then(|| record(cx, pairs)));
    arguments.extend(node.child_by_field_name("block").map(|block| cx.expr(block)));
    let name = node.child_by_field_name("method").map_or("call", |name| cx.source(name));
    cx.at(node, send(receiver, cx.text.slice(name), arguments))
}

fn target<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    match node.kind() {
        "left_assignment_list" | "destructured_parameter" => {
            Expr::List(children(node).into_iter().map(|name| Expr::name(cx.source(name))).collect())
        }
        "call" => cx.field(node, "receiver").member(cx.literal(cx.field_source(node, "method"))),
        "element_reference" => match (cx.expr(node), node.child_by_field_name("object")) {
            // Only a plain name can be turned into a record.
            (Expr::Member(_, key), Some(base)) if base.kind() == "identifier" => {
                Expr::name(cx.source(base)).member(*key)
            }
            (other, _) => other,
        },
        _ => Expr::name(cx.source(node)),
    }
}

fn assignment<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let Some(left) = node.child_by_field_name("left") else { return Expr::Block(cx.all(node)) };
    let right = cx.field(node, "right");
    let value = match cx.field_source(node, "operator") {
        "" => right,
        "||=" | "&&=" => Expr::Branch(vec![right, cx.expr(left)]),
        _ => Expr::Operator('+', vec![cx.expr(left), right]),
    };
    let assignment = target(cx, left).assign(value, left.kind() == "identifier" && !cx.is_in_block);
    cx.at(node, assignment)
}

fn function<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, is_block: bool) -> Expr {
    let (mut parameters, mut keywords) = (Vec::new(), Vec::new());
    for parameter in node.child_by_field_name("parameters").map(children).unwrap_or_default() {
        let name = cx.field_source(parameter, "name");
        match parameter.kind() {
            "identifier" | "destructured_parameter" => parameters.push(target(cx, parameter)),
            "splat_parameter" => parameters.push(Expr::name(name).spread()),
            "keyword_parameter" => {
                keywords.push((cx.literal(name), Expr::name(name).or_default(cx.field(parameter, "value"))));
            }
            _ => parameters.push(Expr::name(name).or_default(cx.field(parameter, "value"))),
        }
    }
    parameters.extend((!keywords.is_empty()).then_some(Expr::Record(keywords)));
    if !is_block {
        parameters.push(Expr::name(built_in::BLOCK));
    } else if parameters.is_empty() {
        parameters.push(Expr::Block(vec![Expr::name("it"), Expr::name("_1")]));
    }
    let outer = std::mem::replace(&mut cx.is_in_block, is_block);
    let body = match node.child_by_field_name("body") {
        Some(block) if node.kind() == "lambda" => cx.field(block, "body"),
        _ => cx.field(node, "body"),
    };
    cx.is_in_block = outer;
    Expr::function(None, parameters, Expr::Return(Box::new(body)))
}
