//! The hash chain of a run's events.

use serde_json::Value;

use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::value::Members;

/// The members that an event's hash covers, in the order in which they are hashed.
const HEADER: &str = "event_id run_id event_type timestamp payload_hash_b64u prev_hash_b64u";

pub fn verify<'v>(inquiry: &mut Inquiry, payload: &'v Value) -> Checked<Run<'v>> {
    let events = payload.list("event_chain");
    let id = events.first().map(|first| first.text("run_id"));
    let mut previous = &Value::Null;
    each(payload, "event_chain", |event| {
        Code::MalformedEnvelope.unless(Some(event.text("run_id")) == id, "run_id", "differs from the first event's")?;
        let expected = std::mem::replace(&mut previous, &event["event_hash_b64u"]);
        Code::MalformedEnvelope.unless(event["prev_hash_b64u"] == *expected, "prev_hash_b64u", "breaks the chain")
    })?;
    each(payload, "event_chain", |event| {
        Code::HashMismatch.unless(
            hash_as_written(&event.pick(HEADER)) == event.text("event_hash_b64u"),
            "",
            "does not match its hash",
        )
    })?;

    let mut latest = None;
    inquiry.object(each(payload, "event_chain", |event| {
        let before = std::mem::replace(&mut latest, event.time("timestamp"));
        Code::CausalClockContradiction.unless(before <= latest, "timestamp", "is earlier than the event before it")
    }));
    if id.is_some() {
        inquiry.checked("event chain");
    }
    let hashes = events.iter().map(|event| event.text("event_hash_b64u")).collect();
    Ok(Run { agent: payload.text("agent_did"), bundle_id: payload.text("bundle_id"), id, events, hashes })
}
