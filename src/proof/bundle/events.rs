//! The Proof-of-Harness event chain of a run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::{Invalid, require};
use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::Secret;

/// The most events that a Proof-of-Harness chain may hold.
const MAX_EVENTS: usize = 1000;
const LABEL: &str = "claw-integrity/v1/event";

/// Something that happened in a run. Only a blinded hash of `payload` is published.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Happening {
    /// Such as `run_start`, `llm_call`, `tool_call` or `run_end`.
    pub kind: String,
    pub at: Timestamp,
    pub payload: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    header: Header,
    event_hash_b64u: Digest,
}

/// Hashed with its members in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Header {
    event_id: String,
    run_id: String,
    event_type: String,
    timestamp: String,
    payload_hash_b64u: Digest,
    prev_hash_b64u: Option<Digest>,
}

impl Header {
    fn hash(&self) -> Digest {
        Digest::of(json::js(&json!(self)))
    }
}

/// In a run too long for one chain, the last event stands for all that did not fit.
pub fn chain(run_id: &str, happenings: &[Happening], blinding: &Secret) -> Vec<Event> {
    let (listed, rest) =
        happenings.split_at(if happenings.len() > MAX_EVENTS { MAX_EVENTS - 1 } else { happenings.len() });
    let overflow = rest.last().map(|last| Happening { kind: "overflow".into(), at: last.at, payload: json!(rest) });
    let mut events: Vec<Event> = Vec::new();
    let mut latest = Timestamp::MIN;
    for (index, happening) in listed.iter().chain(&overflow).enumerate() {
        // A clock that was set back must not make the chain invalid.
        latest = latest.max(happening.at);
        let header = Header {
            event_id: format!("evt_{index}"),
            run_id: run_id.into(),
            event_type: happening.kind.clone(),
            timestamp: format!("{latest:.3}"),
            payload_hash_b64u: blinding.blind(LABEL, json::jcs(&(index, &happening.payload))),
            prev_hash_b64u: events.last().map(|event| event.event_hash_b64u),
        };
        events.push(Event { event_hash_b64u: header.hash(), header });
    }
    events
}

pub fn check(run_id: &str, events: &[Event]) -> Result<(), Invalid> {
    let (mut previous, mut latest) = (None, Timestamp::MIN);
    for (index, Event { header, event_hash_b64u }) in events.iter().enumerate() {
        let linked = header.prev_hash_b64u == previous && header.hash() == *event_hash_b64u;
        require(linked && header.event_id == format!("evt_{index}"), "the event chain is broken")?;
        require(header.run_id == run_id, "an event belongs to another run")?;
        match header.timestamp.parse() {
            Ok(at) if at >= latest => (previous, latest) = (Some(*event_hash_b64u), at),
            _ => return Err(Invalid::Inconsistent("the events' times run backwards")),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(count: i64) -> Vec<Event> {
        let happening =
            |n| Happening { kind: "step".into(), at: Timestamp::from_second(n % 7).unwrap(), payload: json!(n) };
        chain("run", &(0..count).map(happening).collect::<Vec<_>>(), &[1; 32].into())
    }

    #[test]
    fn a_long_run_fits_one_chain() {
        for (count, last) in [(1000, "step"), (1001, "overflow")] {
            let events = events(count);
            assert_eq!((events.len(), events[999].header.event_type.as_str()), (1000, last));
            check("run", &events).unwrap();
        }
    }

    #[test]
    fn a_changed_chain_is_refused() {
        assert!(check("other", &events(3)).is_err());
        assert!(check("run", &events(3)[1..]).is_err());
        let edits: [fn(&mut Header); 3] = [
            |header| header.timestamp = "1960-01-01T00:00:00Z".into(),
            |header| header.prev_hash_b64u = None,
            |header| header.event_id = "evt_0".into(),
        ];
        for edit in edits {
            let mut events = events(3);
            edit(&mut events[2].header);
            assert!(check("run", &events).is_err());
            events[2].event_hash_b64u = events[2].header.hash();
            assert!(check("run", &events).is_err());
        }
        let mut events = events(3);
        events[2].header.event_type = "other".into();
        assert!(check("run", &events).is_err());
    }
}
