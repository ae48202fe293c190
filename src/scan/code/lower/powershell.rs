//! Lowers PowerShell. Names are put in lower case, and a variable's keeps its `$`.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::lowerer::{Lowerer, children, number};
use crate::scan::code::ir::{Expr, Shell, powershell as built_in};
use crate::scan::code::matching::{listed, pattern};
use crate::scan::code::text::{Text, text};

pub(super) fn lower<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let node = innermost(node);
    let (parts, source) = (children(node), cx.source(node));
    match node.kind() {
        "program" => {
            let statements = parts
                .into_iter()
                .flat_map(|part| if part.kind() == "statement_list" { children(part) } else { vec![part] });
            Expr::Block(statements.map(|statement| cx.expr(statement)).collect())
        }
        "statement_list" | "script_block_body" | "named_block_list" | "array_expression" | "try_statement" => {
            Expr::name(built_in::OUTPUT).call(cx.all(node))
        }
        "empty_statement" => Expr::text(""),
        "variable" | "braced_variable" => variable(&cx.text.slice(source)),
        "decimal_integer_literal" | "hexadecimal_integer_literal" => number(source),
        "simple_name" | "type_literal" => Expr::Text(cx.text.slice(source.trim_matches(['[', ']'])).lowercased()),
        "verbatim_string_characters" => Expr::Text(cx.text.slice(inside(source, 1)).replace("''", "'")),
        "verbatim_here_string_characters" => cx.literal(inside(source, 2).trim()),
        "expandable_string_literal" | "expandable_here_string_literal" => {
            let quote = if source.trim_start().starts_with('@') { 2 } else { 1 };
            let start = node.end_byte() - source.trim_start().len() + quote;
            cx.template(start..node.end_byte().saturating_sub(quote), parts, unescape)
        }
        "generic_token" | "command_name" | "command_parameter" | "path_command_name" => {
            bare_word(&cx.text.slice(source))
        }
        "array_literal_expression" => Expr::List(cx.all(node)),
        "hash_literal_expression" => {
            let entries = parts.into_iter().flat_map(children).map(|entry| {
                let value = children(entry).last().map_or(Expr::Unknown, |value| cx.expr(*value));
                (entry.named_child(0).map_or(Expr::Unknown, |key| member_name(cx, key)), value)
            });
            Expr::Record(entries.collect())
        }
        "additive_expression" | "additive_argument_expression" => sum(cx, node),
        "bitwise_expression" if source.contains("-bxor") => Expr::Operator('^', cx.all(node)),
        "comparison_expression"
        | "comparison_argument_expression"
        | "format_expression"
        | "format_argument_expression" => {
            let &[left, operator, right] = &parts[..] else { return Expr::effects(cx.all(node)) };
            method(cx.expr(left), Expr::Text(cx.text.slice(cx.source(operator)).lowercased()), vec![cx.expr(right)])
        }
        "range_expression" | "range_argument_expression" => Expr::effects(cx.all(node)),
        "expression_with_unary_operator" => match source.trim_start().get(..5) {
            Some(operator) if operator.eq_ignore_ascii_case("-join") => {
                method(cx.first(node), Expr::text("-join"), vec![Expr::text("")])
            }
            _ if source.starts_with('-') => Expr::Operator('-', vec![Expr::Number(0), cx.first(node)]),
            _ => cx.first(node),
        },
        "cast_expression" => {
            let &[kind, value] = &parts[..] else { return Expr::Block(cx.all(node)) };
            method(cx.expr(kind), Expr::text("-as"), vec![cx.expr(value)])
        }
        "member_access" | "element_access" => {
            let &[base, .., key] = &parts[..] else { return Expr::Block(cx.all(node)) };
            if innermost(key).kind() == "range_expression" && cx.source(key).starts_with("-1") {
                return cx.expr(base).method("toReversed", Vec::new());
            }
            match member_name(cx, key) {
                Expr::Text(name) if listed("value fullname", &name) => {
                    method(cx.expr(base), Expr::Text(name), Vec::new())
                }
                key => cx.expr(base).member(key),
            }
        }
        "invokation_expression" => invocation(cx, node),
        "assignment_expression" => assignment(cx, node),
        "pipeline" if parts.iter().any(|part| part.kind() == "pipeline_chain_tail") => Expr::Block(cx.all(node)),
        "pipeline" | "pipeline_chain" => Shell::Pipeline(cx.all(node)).into(),
        "command" => command(cx, node),
        "script_block_expression" | "class_method_definition" => function(cx, node),
        "function_statement" => {
            let name = parts.first().map_or("", |name| cx.source(*name)).to_ascii_lowercase();
            let definition = Expr::name(&format!("{}()", unscoped(&name))).assign(function(cx, node), true);
            Expr::Block(vec![definition, Expr::text("")])
        }
        "param_block" => {
            let declared = parameters(cx, node).into_iter().map(|parameter| parameter.assign(Expr::Unknown, true));
            Expr::Block(declared.collect())
        }
        "if_statement" => {
            let mut arms = cx.all(node);
            let condition = if arms.is_empty() { Expr::Unknown } else { arms.remove(0) };
            arms.push(Expr::text(""));
            Expr::Block(vec![condition, Expr::Branch(arms)])
        }
        "elseif_clause" | "catch_clause" | "switch_clause" | "while_statement" => Expr::Block(cx.all(node)).optional(),
        "foreach_statement" => {
            let &[.., item, items, body] = &parts[..] else { return Expr::Block(cx.all(node)) };
            let items = Expr::name(built_in::ITEMS).call(vec![cx.expr(items)]);
            target(cx, item).each(items, cx.expr(body))
        }
        _ => Expr::Block(cx.all(node)),
    }
}

/// The grammar wraps each operand in one node for every level of precedence.
fn innermost(mut node: Node<'_>) -> Node<'_> {
    while node.child_count() == 1
        && !matches!(node.kind(), "program" | "path_command_name" | "command_name" | "command" | "variable")
        && let Some(only) =
            node.named_child(0).filter(|only| !only.is_error() && only.byte_range() == node.byte_range())
    {
        node = only;
    }
    node
}

fn inside(quoted: &str, width: usize) -> &str {
    let quoted = quoted.trim();
    quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default()
}

fn unescape(text: Text) -> Text {
    text.replace("`n", "\n").replace("`r", "").replace("`t", "\t").replace("\"\"", "\"").replace("`", "")
}

fn unscoped(name: &str) -> &str {
    name.split_once(':')
        .filter(|(scope, _)| listed("script global local private using", scope))
        .map_or(name, |(_, name)| name)
}

fn variable_name(source: &Text) -> Text {
    let name = source.slice(source.as_str().trim().trim_matches(['$', '@', '{', '}'])).replace("`", "").lowercased();
    text!["$", name.slice(unscoped(&name)).replace("psitem", "_")]
}

fn variable(source: &Text) -> Expr {
    let value = Expr::name(built_in::VARIABLE).call(vec![Expr::Text(variable_name(source))]);
    if source.trim_start().starts_with('@') { Expr::name(built_in::SPLAT).call(vec![value]) } else { value }
}

/// The grammar leaves the variables in an unquoted word unmarked.
fn bare_word(word: &Text) -> Expr {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)\$(?:\{[\w:]+\}|(?:env:|script:|global:)?\w+)"));
    let literal = |piece: &str| Expr::Text(word.slice(piece).without(|c| matches!(c, '`' | '"' | '\'')));
    let (word, mut parts, mut from) = (&word.trim(), Vec::new(), 0);
    for found in VARIABLE.find_iter(word) {
        parts.extend([literal(&word[from..found.start()]), variable(&word.part(found.range()))]);
        from = found.end();
    }
    parts.push(literal(&word[from..]));
    Expr::Concat(parts)
}

fn method(subject: Expr, name: Expr, arguments: Vec<Expr>) -> Expr {
    Expr::name(built_in::METHOD).call([subject, name].into_iter().chain(arguments).collect())
}

fn member_name<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    match cx.expr(node) {
        Expr::Text(name) => Expr::Text(name.lowercased()),
        computed => computed,
    }
}

/// A chain is unrolled, so that its length is not depth.
fn sum<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let (mut left, mut operands) = (node, Vec::new());
    while left.kind() == node.kind()
        && left.child(1).is_some_and(|operator| operator.kind() == "+")
        && let [first, second] = children(left)[..]
    {
        operands.push(second);
        left = first;
    }
    if operands.is_empty() {
        return Expr::Operator('-', cx.all(node));
    }
    operands.push(left);
    Expr::Operator('+', operands.into_iter().rev().map(|operand| cx.expr(operand)).collect())
}

fn argument_nodes(list: Node<'_>) -> Vec<Node<'_>> {
    let unwrapped = |part| if Node::kind(&part) == "argument_expression_list" { children(part) } else { vec![part] };
    children(list).into_iter().flat_map(unwrapped).collect()
}

fn invocation<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let &[subject, name, list] = &children(node)[..] else { return Expr::Block(cx.all(node)) };
    let given = argument_nodes(list);
    let arguments = given.iter().map(|argument| cx.expr(*argument)).collect();
    let mut call = method(cx.expr(subject), member_name(cx, name), arguments);
    // These leave their result in the variable that they are given.
    if let Some(buffer) = given.first().filter(|_| listed("read reverse", &cx.source(name).to_ascii_lowercase())) {
        call = target(cx, *buffer).assign(call, true);
    }
    cx.at(node, call)
}

fn target<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let mut node = innermost(node);
    while let Some(inner) = children(node).pop().filter(|_| node.kind() == "cast_expression") {
        node = innermost(inner);
    }
    let (mut keys, mut base) = (Vec::new(), node);
    while let ("member_access" | "element_access", &[inner, .., key]) = (base.kind(), &children(base)[..]) {
        keys.push(member_name(cx, key));
        base = innermost(inner);
    }
    cx.is_partial |= keys.len() > 64;
    let root = match base.kind() {
        "variable" => Expr::name(&variable_name(&cx.text.slice(cx.source(base)))),
        "array_literal_expression" => Expr::List(
            children(base)
                .into_iter()
                .map(|name| Expr::name(&variable_name(&cx.text.slice(cx.source(name)))))
                .collect(),
        ),
        _ => cx.expr(base),
    };
    keys.into_iter().rev().take(64).fold(root, Expr::member)
}

fn assignment<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let &[left, operator, .., right] = &children(node)[..] else { return Expr::Block(cx.all(node)) };
    let mut value = cx.expr(right);
    if cx.source(operator) != "=" {
        value = Expr::Operator('+', vec![cx.expr(left), value]);
    }
    let assignment = target(cx, left).assign(value, !cx.source(left).contains(':'));
    Expr::Block(vec![cx.at(node, assignment), Expr::text("")])
}

fn parameters<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Vec<Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(part) = pending.pop() {
        match part.kind() {
            "script_parameter" | "class_method_parameter" => {
                let child = |kind| children(part).into_iter().find(|child| child.kind() == kind);
                let name =
                    Expr::name(&variable_name(&cx.text.slice(child("variable").map_or("", |name| cx.source(name)))));
                found.push(match child("script_parameter_default") {
                    Some(default) => name.or_default(cx.expr(default)),
                    None => name,
                });
            }
            "script_block_body" => {}
            _ => pending.extend(children(part).into_iter().rev()),
        }
    }
    found
}

/// The statements of a function or a block, less its parameters.
fn body<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let blocks = children(node).into_iter().filter(|part| part.kind() == "script_block" || part.is_error());
    let parts = blocks.flat_map(children).filter(|part| part.kind() != "param_block");
    Expr::Block(parts.map(|part| cx.expr(part)).collect())
}

fn function<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let mut parameters = parameters(cx, node);
    parameters.push(Expr::name("$args").spread());
    Expr::function(None, parameters, Expr::Return(Box::new(body(cx, node))))
}

fn command<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let name = cx.field_source(node, "command_name").to_ascii_lowercase();
    let elements = node.child_by_field_name("command_elements").map(children).unwrap_or_default();
    let blocks: Vec<_> = elements
        .iter()
        .map(|element| innermost(*element))
        .filter(|it| it.kind() == "script_block_expression")
        .collect();
    // These run their blocks among the caller's variables.
    if !blocks.is_empty() && listed("% foreach foreach-object", &name) {
        let items = Expr::name(built_in::ITEMS).call(vec![variable(&"$input".into())]);
        return Expr::name("$_").each(items, Expr::Block(blocks.into_iter().map(|block| body(cx, block)).collect()));
    }
    let (mut words, mut outputs) = (vec![cx.field(node, "command_name")], Vec::new());
    let is_gap = |element: &Node<'_>| element.kind() == "command_argument_sep";
    for pieces in elements.split(is_gap).filter(|pieces| !pieces.is_empty()) {
        match pieces {
            [redirection] if redirection.kind() == "redirection" => {
                let file = children(*redirection).into_iter().filter(|part| part.kind() == "redirected_file_name");
                let file: Vec<_> = file.flat_map(children).filter(|part| !is_gap(part)).collect();
                outputs.extend((!file.is_empty()).then(|| word(cx, &file)));
            }
            [rest @ .., list] if list.kind() == "argument_list" => {
                let arguments = argument_nodes(*list).into_iter().map(|argument| cx.expr(argument)).collect();
                match rest {
                    [callee]
                        if let ("member_access", &[subject, name]) =
                            (innermost(*callee).kind(), &children(innermost(*callee))[..]) =>
                    {
                        words.push(method(cx.expr(subject), member_name(cx, name), arguments));
                    }
                    _ => words.extend([word(cx, rest), Expr::List(arguments)]),
                }
            }
            _ => words.push(word(cx, pieces)),
        }
    }
    let mut call = Expr::name(built_in::COMMAND).call(words);
    if !outputs.is_empty() {
        call = Shell::Redirected { body: call, input: None, outputs }.into();
    }
    cx.at(node, call)
}

/// One argument of a command. The grammar takes `$HOME\a.txt` for a member of something.
fn word<'a>(cx: &mut Lowerer<'a>, pieces: &[Node<'a>]) -> Expr {
    let (Some(first), Some(last)) = (pieces.first(), pieces.last()) else { return Expr::text("") };
    let source = cx.text.get(first.start_byte()..last.end_byte()).unwrap_or_default();
    if source.contains(['/', '\\']) && !source.contains(['(', '"', '\'', '{', ',', ' ']) {
        return bare_word(&cx.text.slice(source));
    }
    match pieces {
        [only] => cx.expr(*only),
        _ => Expr::Concat(pieces.iter().map(|piece| cx.expr(*piece)).collect()),
    }
}
