//! Lowers shell scripts.

use tree_sitter::Node;

use super::lowerer::{Lowerer, MAX_DEPTH, children, fields, number};
use crate::scan::code::ir::{Expr, Shell};
use crate::scan::code::text::{Text, text};
use crate::skill::escapes::unescape;
use crate::skill::shell::literal;

/// Spells out the ends of commands at these offsets. After a long pipeline, the grammar can miss a line's end.
pub(super) fn with_ends(text: &Text, mut ends: Vec<usize>) -> Text {
    ends.sort_unstable();
    ends.dedup();
    text.edited(ends.into_iter().map(|end| (end..end, ";")))
}

pub(super) fn lower<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let source = cx.source(node);
    match node.kind() {
        kind @ ("word" | "number" | "regex" | "extglob_pattern") => Expr::Text(unquoted(kind, cx.text.slice(source))),
        "raw_string" => cx.literal(source.trim_matches('\'')),
        "ansi_c_string" => {
            Expr::Text(cx.text.part(node.start_byte() + 2..node.end_byte().saturating_sub(1)).map_known(unescape))
        }
        "string" => quoted(cx, node, node.start_byte() + 1..node.end_byte().saturating_sub(1)),
        "concatenation" => {
            let parts = children(node);
            cx.template(node.byte_range(), parts, |text| text)
        }
        "command_name" | "translated_string" => cx.first(node),
        "simple_expansion" => variable(cx.text.slice(source.trim().trim_start_matches('$'))),
        "expansion" => expansion(cx, node),
        "arithmetic_expansion" | "brace_expression" => Expr::effects(cx.all(node)),
        "test_command" => silent(cx.all(node)),
        "array" => Expr::List(children(node).into_iter().map(|item| word(cx, item).spread()).collect()),
        "command_substitution" => match node.child_by_field_name("redirect") {
            Some(redirect) => Shell::Contents(cx.field(redirect, "destination")).into(),
            None => Shell::Capture(sequence(cx, node)).into(),
        },
        "process_substitution" => Shell::OutputAsFile(sequence(cx, node)).into(),
        "variable_assignment" => silent(vec![assignment(cx, node, false)]),
        "declaration_command" => {
            let mut parts = children(node);
            let is_local = source.starts_with("local");
            if parts.iter().all(|part| part.kind() == "word") && !is_local {
                return Shell::Command(vec![Expr::text("printenv")]).into();
            }
            parts.retain(|part| {
                part.kind() == "variable_assignment"
                    || ((is_local || source.starts_with("declare -A") || source.starts_with("declare -a"))
                        && part.kind() == "variable_name")
            });
            silent(parts.into_iter().map(|part| assignment(cx, part, is_local)).collect())
        }
        "command" => command(cx, node, Vec::new()),
        "unset_command" => {
            let unset = Shell::Command(source.split_whitespace().map(|word| cx.literal(word)).collect()).into();
            cx.at(node, unset)
        }
        "redirected_statement" => {
            let body = node.child_by_field_name("body");
            let redirects = children(node).into_iter().filter(|part| Some(*part) != body).collect();
            match body {
                Some(body) => redirected(cx, body, redirects),
                None => apply_redirects(cx, node, redirects, |_, _| Expr::text("")),
            }
        }
        "pipeline" => Shell::Pipeline(cx.all(node)).into(),
        "list" => list(cx, node, Vec::new()),
        "for_statement" => {
            let items = fields(node, "value").into_iter().map(|item| word(cx, item).spread()).collect();
            let each = Expr::name(cx.field_source(node, "variable")).each(Expr::List(items), cx.field(node, "body"));
            cx.at(node, each)
        }
        "if_statement" => {
            let (arms, body): (Vec<_>, Vec<_>) =
                children(node).into_iter().partition(|part| part.kind().ends_with("_clause"));
            let mut body: Vec<_> = body.into_iter().map(|part| cx.expr(part)).collect();
            let condition = if body.is_empty() { Expr::text("") } else { body.remove(0) };
            let has_else = arms.iter().any(|arm| arm.kind() == "else_clause");
            let mut arms: Vec<_> = arms.into_iter().map(|arm| cx.expr(arm)).collect();
            arms.push(Shell::Sequence(body).into());
            arms.extend((!has_else).then(|| Expr::text("")));
            Expr::Block(vec![condition, Expr::Conditional(arms)])
        }
        "case_statement" => {
            let mut arms = cx.all(node);
            let subject = if arms.is_empty() { Expr::Unknown } else { arms.remove(0) };
            arms.push(Expr::text(""));
            Expr::Block(vec![subject, Expr::Conditional(arms)])
        }
        "case_item" => {
            let patterns = fields(node, "value").len();
            Shell::Sequence(children(node).into_iter().skip(patterns).map(|part| cx.expr(part)).collect()).into()
        }
        "function_definition" => {
            let function = Expr::function(None, Vec::new(), Expr::Return(Box::new(cx.field(node, "body"))));
            silent(vec![Expr::name(&format!("{}()", cx.field_source(node, "name"))).assign(function, false)])
        }
        _ => sequence(cx, node),
    }
}

fn sequence<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    Shell::Sequence(cx.all(node)).into()
}

fn silent(mut parts: Vec<Expr>) -> Expr {
    parts.push(Expr::text(""));
    Expr::Block(parts)
}

fn variable(name: Text) -> Expr {
    Shell::Variable(name).into()
}

/// A token of a kind in which only backslashes mean anything.
fn unquoted(kind: &str, token: Text) -> Text {
    if token.contains('\\') { token.map_known(|known| literal(kind, known).into_owned()) } else { token }
}

fn word<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let expr = cx.expr(node);
    match node.kind() {
        "simple_expansion" | "expansion" | "command_substitution" => Shell::Split(expr).into(),
        "concatenation" if !cx.source(node).contains(['"', '\'']) && cx.source(node).contains('$') => {
            Shell::Split(expr).into()
        }
        _ => expr,
    }
}

fn quoted<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, range: std::ops::Range<usize>) -> Expr {
    let mut holes = children(node);
    holes.retain(|part| !part.kind().ends_with("_content"));
    cx.template(range, holes, |text| unquoted("string_content", text))
}

/// `${name...}`.
fn expansion<'a>(cx: &mut Lowerer<'a>, node: Node<'a>) -> Expr {
    let parts = children(node);
    let Some((subject, operands)) = parts.split_first() else {
        return Expr::Unknown;
    };
    let name = cx.source(subject.child_by_field_name("name").unwrap_or(*subject));
    let value = match number(cx.field_source(*subject, "index")) {
        index @ Expr::Number(_) if name != "BASH_SOURCE" => variable(cx.text.slice(name)).member(index),
        _ => variable(cx.text.slice(name)),
    };
    let mut operands: Vec<_> = operands.iter().map(|operand| cx.expr(*operand)).collect();
    let is_prefix =
        node.child_by_field_name("operator").is_some_and(|operator| operator.start_byte() < subject.start_byte());
    match cx.field_source(node, "operator") {
        "!" if is_prefix => Expr::name("os.getenv").call(vec![value]),
        "#" if is_prefix => Expr::effects(vec![value]),
        ":-" | "-" => Expr::Branch(vec![value, Expr::Concat(operands)]),
        ":=" | "=" => Expr::name(name).assign(Expr::Branch(vec![value, Expr::Concat(operands)]), false),
        ":+" | "+" => Expr::Block(vec![value, Expr::Concat(operands)]),
        "/" | "//" => {
            operands.resize_with(2, || Expr::text(""));
            value.method("replace", operands)
        }
        ":" => value.method("substr", operands),
        _ => value,
    }
}

fn assignment<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, is_local: bool) -> Expr {
    let target = node.child_by_field_name("name").unwrap_or(node);
    let name = cx.source(target.child_by_field_name("name").unwrap_or(target));
    let mut value = node.child_by_field_name("value").map_or(Expr::text(""), |value| cx.expr(value));
    if target.kind() == "subscript" {
        value = Expr::Branch(vec![variable(cx.text.slice(name)), value]);
    } else if cx.text.get(target.end_byte()..).is_some_and(|rest| rest.starts_with("+=(")) {
        // A copy for each branch would multiply with every later one.
        return cx.at(node, Expr::name(name).member(Expr::text("extend")).call(vec![value]));
    } else if cx.text.get(target.end_byte()..).is_some_and(|rest| rest.starts_with("+=")) {
        value = Expr::Operator('+', vec![variable(cx.text.slice(name)), value]);
    }
    cx.at(node, Expr::name(name).assign(value, is_local))
}

fn command<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, mut redirects: Vec<Node<'a>>) -> Expr {
    let (mut steps, mut words) = (Vec::new(), Vec::new());
    let parts = children(node);
    for pair in parts.windows(2) {
        // The line's end may have been taken for the start of the next word.
        let gap = cx.text.get(pair[0].end_byte()..pair[1].start_byte() + 1).unwrap_or_default();
        if gap.split_once('\n').is_some_and(|(rest, _)| !rest.ends_with('\\')) {
            cx.missed_ends.push(pair[0].end_byte());
        }
    }
    for part in parts {
        match part.kind() {
            "variable_assignment" => steps.push(cx.expr(part)),
            "file_redirect" | "herestring_redirect" => redirects.push(part),
            "command_name" => words.push(word(cx, part.named_child(0).unwrap_or(part))),
            _ => words.push(word(cx, part)),
        }
    }
    steps.push(apply_redirects(cx, node, redirects, |cx, more| {
        words.extend(more.into_iter().map(|part| word(cx, part)));
        Shell::Command(words).into()
    }));
    Expr::Block(steps)
}

/// The grammar hangs a trailing redirect on a whole list or pipeline; it belongs to the last command.
fn redirected<'a>(cx: &mut Lowerer<'a>, body: Node<'a>, redirects: Vec<Node<'a>>) -> Expr {
    match body.kind() {
        _ if redirects.is_empty() => cx.expr(body),
        "command" => command(cx, body, redirects),
        "list" if cx.depth < MAX_DEPTH => list(cx, body, redirects),
        "pipeline" => {
            let mut stages = children(body);
            let last = stages.pop();
            let mut stages: Vec<_> = stages.into_iter().map(|stage| cx.expr(stage)).collect();
            stages.extend(last.map(|last| redirected(cx, last, redirects)));
            Shell::Pipeline(stages).into()
        }
        _ => apply_redirects(cx, body, redirects, |cx, _| cx.expr(body)),
    }
}

/// `a && b || c`, unrolled so that its length is not depth.
fn list<'a>(cx: &mut Lowerer<'a>, node: Node<'a>, mut redirects: Vec<Node<'a>>) -> Expr {
    let mut links = Vec::new();
    let mut left = Some(node);
    while let Some(link) = left.filter(|link| link.kind() == "list") {
        let parts = children(link);
        let is_fallback = link.child(1).is_some_and(|operator| operator.kind() == "||");
        links.extend(parts.last().filter(|_| parts.len() > 1).map(|right| (*right, is_fallback)));
        left = parts.first().copied();
    }
    links.extend(left.map(|first| (first, false)));
    let mut arms: Vec<Vec<Expr>> = vec![Vec::new()];
    for (link, is_fallback) in links {
        let step = redirected(cx, link, std::mem::take(&mut redirects));
        if let Some(arm) = arms.last_mut() {
            // The steps come last first, so these are the ones that the test guards.
            if !arm.is_empty()
                && (link.kind() == "test_command" || cx.source(link).starts_with("test ") || cx.source(link) == "false")
            {
                let guarded = Shell::Sequence(arm.drain(..).rev().collect()).into();
                arm.push(Expr::Conditional(vec![guarded, Expr::text("")]));
            }
            arm.push(step);
        }
        if is_fallback {
            arms.push(Vec::new());
        }
    }
    Expr::Branch(arms.into_iter().rev().map(|arm| Shell::Sequence(arm.into_iter().rev().collect()).into()).collect())
}

/// Wraps the body in its redirects. `body` gets the words that the grammar filed under a redirect.
fn apply_redirects<'a>(
    cx: &mut Lowerer<'a>,
    node: Node<'a>,
    mut redirects: Vec<Node<'a>>,
    body: impl FnOnce(&mut Lowerer<'a>, Vec<Node<'a>>) -> Expr,
) -> Expr {
    let (mut input, mut outputs, mut words) = (None, Vec::new(), Vec::new());
    let (mut stages, mut after) = (Vec::new(), Vec::new());
    while let Some(redirect) = redirects.pop() {
        match redirect.kind() {
            "herestring_redirect" => input = children(redirect).pop().map(|text| cx.expr(text)),
            "heredoc_redirect" => {
                let mut is_literal = false;
                for part in children(redirect) {
                    match part.kind() {
                        "heredoc_start" => is_literal = cx.source(part).contains(['\'', '"', '\\']),
                        "heredoc_body" if is_literal => input = Some(cx.literal(cx.source(part))),
                        "heredoc_body" => input = Some(quoted(cx, part, part.byte_range())),
                        "heredoc_end" | "file_descriptor" => {}
                        "file_redirect" => redirects.push(part),
                        "pipeline" if cx.source(part).starts_with('|') => stages.push(cx.expr(part)),
                        "word" | "string" | "raw_string" | "concatenation" => words.push(part),
                        _ => after.push(cx.expr(part)),
                    }
                }
            }
            _ => {
                let mut targets = fields(redirect, "destination").into_iter();
                let Some(target) = targets.next() else { continue };
                // The grammar takes the descriptor of a following redirect for a word.
                words.extend(targets.filter(|word| {
                    word.kind() != "number" || !matches!(cx.text.as_bytes().get(word.end_byte()), Some(b'<' | b'>'))
                }));
                let descriptor = cx.field_source(redirect, "descriptor");
                let operator = cx.source(redirect).get(descriptor.len()..).unwrap_or_default();
                let path = match target.kind() {
                    "number" if matches!(cx.source(target), "0" | "1") => continue,
                    "number" => variable(text!["&", cx.text.slice(cx.source(target))]),
                    _ => cx.expr(target),
                };
                match descriptor {
                    "" | "0" if operator.starts_with('<') => input = Some(Shell::Contents(path).into()),
                    "" | "1" => outputs.push(path),
                    "2" => after.push(silent(vec![path])),
                    _ => after.push(silent(vec![Expr::name(&format!("&{descriptor}")).assign(path, false)])),
                }
            }
        }
    }
    let mut expr = body(cx, words);
    if input.is_some() || !outputs.is_empty() {
        expr = Shell::Redirected { body: expr, input, outputs }.into();
    }
    if !stages.is_empty() {
        stages.insert(0, expr);
        expr = Shell::Pipeline(stages).into();
    }
    if !after.is_empty() {
        after.insert(0, expr);
        expr = Shell::Sequence(after).into();
    }
    cx.at(node, expr)
}
