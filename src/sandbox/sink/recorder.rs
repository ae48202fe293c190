//! The capture while it grows, within its limit.

use std::sync::Mutex;

use super::mutex::locked;
use crate::sandbox::honeytokens::{Capture, Exchange, Head, Protocol};

/// Charged for each exchange and header beyond its text, so that empty ones are bounded too.
const EXCHANGE_COST: usize = 256;
const HEADER_COST: usize = 48;

pub(super) struct Recorder {
    state: Mutex<State>,
}

struct State {
    capture: Capture,
    room: usize,
}

/// The far end of a connection, as the workload meant it.
#[derive(Clone, Debug)]
pub(super) struct Peer {
    pub host: String,
    pub port: u16,
}

/// An exchange whose body is recorded as it arrives.
pub(super) struct Entry<'a> {
    recorder: &'a Recorder,
    /// `None` once the capture is full.
    index: Option<usize>,
}

impl Recorder {
    pub fn new(limit: usize) -> Self {
        Self { state: Mutex::new(State { capture: Capture::default(), room: limit }) }
    }

    pub fn begin(&self, protocol: Protocol, peer: &Peer, head: Option<Head>) -> Entry<'_> {
        let cost = EXCHANGE_COST + peer.host.len() + head.as_ref().map_or(0, cost_of);
        let mut state = locked(&self.state);
        let index = (state.reserve(cost) == cost).then(|| {
            let exchanges = &mut state.capture.exchanges;
            exchanges.push(Exchange { protocol, host: peer.host.clone(), port: peer.port, head, body: Vec::new() });
            exchanges.len() - 1
        });
        Entry { recorder: self, index }
    }

    pub fn refused_handshake(&self, peer: &Peer) {
        let name = if peer.host.contains(':') { format!("[{}]", peer.host) } else { peer.host.clone() };
        let mut state = locked(&self.state);
        if state.reserve(EXCHANGE_COST) == EXCHANGE_COST {
            state.capture.refused_handshakes.insert(format!("{name}:{}", peer.port));
        }
    }

    pub fn gap(&self, why: impl Into<String>) {
        locked(&self.state).capture.gaps.insert(why.into());
    }

    pub fn take(&self) -> Capture {
        std::mem::take(&mut locked(&self.state).capture)
    }
}

impl State {
    /// Takes up to `wanted` bytes of room, and says how many there were.
    fn reserve(&mut self, wanted: usize) -> usize {
        let granted = wanted.min(self.room);
        self.room -= granted;
        self.capture.overflowed |= granted < wanted;
        granted
    }
}

impl Entry<'_> {
    pub fn append(&self, bytes: &[u8]) {
        let mut state = locked(&self.recorder.state);
        let granted = state.reserve(bytes.len());
        if let Some(exchange) = self.index.and_then(|index| state.capture.exchanges.get_mut(index)) {
            exchange.body.extend_from_slice(&bytes[..granted]);
        }
    }
}

fn cost_of(head: &Head) -> usize {
    let headers = head.headers.iter().map(|(name, value)| HEADER_COST + name.len() + value.len());
    head.method.len() + head.target.len() + headers.sum::<usize>()
}
