//! The graph of spans that gateway receipts describe, and the receipts that hang from it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::receipts::gateway_receipts;
use crate::proof::canonical::json::jcs;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::value::{Members, Millis, trim};

/// What one gateway receipt says of its place in the run.
#[derive(Clone, Copy)]
pub struct Span<'v> {
    pub id: Option<&'v str>,
    pub links: Links<'v>,
    time: Option<Millis>,
    issued: Option<Millis>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Links<'v> {
    parent: Option<&'v str>,
    tool: Option<&'v str>,
    phase: Option<&'v str>,
    confidence: Option<f64>,
}

/// Each span as the first receipt to name it describes it.
type Graph<'v> = BTreeMap<&'v str, Span<'v>>;

/// From a span to one that caused it.
type Edge<'v> = (&'v str, &'v str);

impl<'v> Span<'v> {
    pub fn read(receipt: &'v Value) -> Checked<Self> {
        let binding = &receipt["payload"]["binding"];
        let [id, parent, tool] = span_ids(binding).at("payload")?;
        let spellings = [binding.number("attribution_confidence"), binding.number("attributionConfidence")];
        let confidence = one_spelling(spellings, "attribution_confidence").at("payload")?;
        let links = Links { parent, tool, phase: binding["phase"].as_str(), confidence };
        Ok(Self { id, links, time: receipt["payload"].time("timestamp"), issued: receipt.time("issued_at") })
    }

    fn causes(&self) -> impl Iterator<Item = &'v str> + use<'v> {
        self.links.parent.into_iter().chain(self.links.tool)
    }
}

pub fn verify(inquiry: &mut Inquiry, payload: &Value) -> Checked {
    let mut spans = Vec::new();
    for (index, receipt) in gateway_receipts(payload) {
        let span = Span::read(receipt).at(&format!("receipts[{index}]"))?;
        if span.id.is_some() || span.links != Links::default() {
            spans.push(span);
        }
    }
    check_replays(payload)?;
    let mut graph = Graph::new();
    for span in &spans {
        if let Some(id) = span.id {
            graph.entry(id).or_insert(*span);
            inquiry.checked("causal links");
        }
    }
    check_graph(&spans, &graph).at("receipts")?;

    for (name, orphaned) in [
        ("side_effect_receipts", Code::CausalSideEffectOrphaned),
        ("human_approval_receipts", Code::CausalHumanApprovalOrphaned),
    ] {
        each(payload, name, |receipt| {
            let [id, parent, tool] = span_ids(&receipt["binding"])?;
            let anchored = tool.or(parent).or(id).is_some_and(|anchor| graph.contains_key(anchor));
            orphaned.unless(anchored, "binding", "names no span of a gateway receipt")
        })?;
    }
    Ok(())
}

/// A binding's own, parent and tool span ids, each of which has two spellings.
fn span_ids(binding: &Value) -> Checked<[Option<&str>; 3]> {
    let read = |name: &str| {
        let id = trim(binding.text(name));
        Code::CausalBindingNormalizationFailed
            .unless(!binding.has(name) || !id.is_empty(), name, "must be text that is not blank")
            .at("binding")?;
        Ok(binding.has(name).then_some(id))
    };
    let either = |snake: &str, camel: &str| one_spelling([read(snake)?, read(camel)?], snake);
    Ok([either("span_id", "spanId")?, either("parent_span_id", "parentSpanId")?, either("tool_span_id", "toolSpanId")?])
}

fn one_spelling<T: PartialEq + Copy>([snake, camel]: [Option<T>; 2], name: &str) -> Checked<Option<T>> {
    Code::CausalBindingFieldConflict
        .unless(compatible(snake, camel), name, "differs from its camel-case spelling")
        .at("binding")?;
    Ok(snake.or(camel))
}

fn compatible<T: PartialEq>(left: Option<T>, right: Option<T>) -> bool {
    left.zip(right).is_none_or(|(left, right)| left == right)
}

fn check_replays(payload: &Value) -> Checked {
    let mut first_seen = HashMap::new();
    for (index, receipt) in gateway_receipts(payload) {
        let content = &receipt["payload"];
        if let Some(first) = first_seen.insert(content.text("receipt_id"), content) {
            let field = format!("receipts[{index}]");
            Code::CausalReceiptReplayDetected.unless(
                jcs(first) == jcs(content),
                &field,
                "reuses a receipt id for other content",
            )?;
        }
    }
    Ok(())
}

fn check_graph(spans: &[Span], graph: &Graph) -> Checked {
    for span in spans {
        Code::CausalClockContradiction.unless(
            span.time <= span.issued,
            "",
            "include one issued before its own timestamp",
        )?;
        let in_range = span.links.confidence.is_none_or(|confidence| (0.0..=1.0).contains(&confidence));
        Code::CausalConfidenceOutOfRange.unless(in_range, "", "state a confidence outside 0 to 1")?;
        Code::CausalReferenceDangling.unless(
            span.causes().all(|cause| graph.contains_key(cause)),
            "",
            "refer to a span that none of them has",
        )?;
    }
    for span in spans {
        if let Some(first) = span.id.and_then(|id| graph.get(id)) {
            check_same_span(first, span)?;
        }
    }
    for span in graph.values() {
        for cause in span.causes().filter_map(|cause| graph.get(cause)) {
            Code::CausalClockContradiction.unless(cause.time <= span.time, "", "put a span before its cause")?;
            let in_order = cause.links.phase.zip(span.links.phase).is_none_or(|(from, to)| may_follow(from, to));
            Code::CausalPhaseTransitionInvalid.unless(
                in_order,
                "",
                "pass between phases in an order that is not allowed",
            )?;
        }
    }
    // A tool call's own receipt may name itself as the tool span; no other loop makes sense.
    let edges = spans.iter().flat_map(|span| {
        let tool = span.links.tool.filter(|tool| Some(*tool) != span.id);
        [span.id.zip(span.links.parent), span.id.zip(tool)]
    });
    Code::CausalCycleDetected.unless(is_acyclic(edges.flatten()), "", "make a span its own cause")?;
    check_confidence(spans)?;
    Code::CausalGraphDisconnected.unless(is_connected(graph), "", "describe spans that do not form one rooted graph")
}

fn check_same_span(first: &Span, again: &Span) -> Checked {
    Code::CausalClockContradiction.unless(first.time == again.time, "", "give one span two times")?;
    let (first, again) = (first.links, again.links);
    let agree = compatible(first.parent, again.parent)
        && compatible(first.tool, again.tool)
        && compatible(first.phase, again.phase)
        && compatible(first.confidence, again.confidence);
    Code::CausalSpanReuseConflict.unless(agree, "", "describe one span in two ways")
}

fn may_follow(from: &str, to: &str) -> bool {
    from == to
        || matches!(
            (from, to),
            ("setup", "planning")
                | ("planning", "reasoning" | "execution")
                | ("reasoning", "execution" | "observation")
                | ("execution", "observation" | "reflection" | "teardown")
                | ("observation", "reflection" | "teardown")
                | ("reflection", "teardown")
        )
}

/// Full confidence needs a link to or from another span; a lone span earns half, and no span none.
fn check_confidence(spans: &[Span]) -> Checked {
    let referenced: HashSet<&str> = spans.iter().flat_map(Span::causes).collect();
    spans.iter().try_for_each(|span| {
        let linked = span.causes().next().is_some() || span.id.is_some_and(|id| referenced.contains(id));
        let ceiling = match (linked, span.id) {
            (true, _) => 1.0,
            (false, Some(_)) => 0.5,
            (false, None) => 0.0,
        };
        Code::CausalConfidenceEvidenceInconsistent.unless(
            span.links.confidence <= Some(ceiling),
            "",
            "claim more confidence than their links support",
        )
    })
}

/// Peels off spans that cause nothing still left. Only a cycle can survive that.
fn is_acyclic<'v>(edges: impl Iterator<Item = Edge<'v>>) -> bool {
    let mut causes: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut effects: HashMap<&str, usize> = HashMap::new();
    for (span, cause) in edges {
        causes.entry(span).or_default().push(cause);
        *effects.entry(cause).or_default() += 1;
    }
    let mut leaves: Vec<&str> = causes.keys().copied().filter(|span| !effects.contains_key(span)).collect();
    while let Some(leaf) = leaves.pop() {
        for cause in causes.remove(leaf).unwrap_or_default() {
            if *effects.entry(cause).and_modify(|left| *left -= 1).or_default() == 0 {
                leaves.push(cause);
            }
        }
    }
    causes.is_empty()
}

/// Whether an acyclic graph is in one piece, and no span has only itself for a cause.
fn is_connected(graph: &Graph) -> bool {
    let mut neighbours: HashMap<&str, Vec<&str>> = HashMap::new();
    for (&id, span) in graph {
        if span.links.tool == Some(id) && span.links.parent.is_none() {
            return false;
        }
        for cause in span.causes() {
            neighbours.entry(id).or_default().push(cause);
            neighbours.entry(cause).or_default().push(id);
        }
    }
    let mut reached = HashSet::new();
    let mut pending: Vec<&str> = graph.keys().copied().take(1).collect();
    while let Some(id) = pending.pop() {
        reached.insert(id);
        pending.extend(neighbours.remove(id).unwrap_or_default());
    }
    reached.len() == graph.len()
}
