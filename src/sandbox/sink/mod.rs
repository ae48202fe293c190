//! The whole network, as a sandboxed skill sees it.
//!
//! The sink answers every name and every port, ends TLS, and records what it is sent. It only ever
//! listens, so it cannot forward. The one way out is the [`Relay`], which runs outside the sandbox.

mod answers;
mod authority;
mod config;
mod connection;
mod dialect;
mod dialogue;
mod dispatch;
mod dns;
mod http;
mod listeners;
mod model;
mod mutex;
mod recorder;
mod relay;
mod response;
mod shared;
mod websocket;

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, watch};

pub use authority::{crypto_provider, trust_variables};
pub use config::Config;
pub use listeners::Transport;
pub use model::{MODEL_ID, MODEL_URL, Model, Script, Step};
pub use relay::{Origin, Relay, RelayReport, Uplink, agreed_origins};

use crate::sandbox::honeytokens::Capture;
use authority::Authority;
use listeners::Endpoint;
use mutex::locked;
use recorder::Recorder;
use shared::Shared;

/// Listeners and connections together stay under the usual limit of 1,024 open files.
const LISTENER_LIMIT: usize = 384;
const CONNECTION_LIMIT: usize = 384;
/// How many request bodies for the model or the relay may be held at once.
const BUFFERED_REQUESTS: usize = 4;
/// How long connections get to deliver what they still hold once the workload is gone.
const DRAIN_TIME: Duration = Duration::from_secs(10);

/// Why a sink could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start the sandbox's network: {0}")]
    Io(#[from] io::Error),
    #[error("cannot make the sandbox's certificate authority: {0}")]
    Certificate(#[from] rcgen::Error),
}

/// A running sink. It has one thread, which sleeps while nothing arrives.
pub struct Sink {
    runtime: Runtime,
    shared: Arc<Shared>,
    listeners: Mutex<HashMap<(Transport, SocketAddr), SocketAddr>>,
    /// Every task holds a receiver, so this is closed when the last of them has ended.
    finishing: watch::Sender<bool>,
}

impl Sink {
    pub fn start(config: Config) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let shared = Arc::new(Shared {
            authority: Authority::new()?,
            names: dns::Names::new(getrandom::u32().map_err(io::Error::other)?),
            recorder: Recorder::new(config.capture_limit),
            progress: model::Progress::default(),
            connections: Arc::new(Semaphore::new(CONNECTION_LIMIT)),
            buffered_requests: Semaphore::new(BUFFERED_REQUESTS),
            config,
        });
        let sink = Self { runtime, shared, listeners: Mutex::default(), finishing: watch::Sender::new(false) };

        // Connections to loopback are never diverted, so these listen where they are expected.
        let config = &sink.shared.config;
        let model = config.model.as_ref().map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, config.model_port)));
        let mut local: Vec<SocketAddr> =
            config.relayed.iter().filter_map(Origin::loopback_address).chain(model).collect();
        local.sort();
        local.dedup();
        for address in local {
            sink.listen(Transport::Tcp, address, address)?;
        }
        Ok(sink)
    }

    /// The certificate that the workload must trust. Its key never leaves this process's memory.
    pub fn ca_pem(&self) -> &str {
        self.shared.authority.pem()
    }

    /// The loopback address that stands in for `original`. `None` means that there is none to be
    /// had, which is noted in the capture's gaps.
    pub fn divert(&self, transport: Transport, original: SocketAddr) -> Option<SocketAddr> {
        let original = SocketAddr::new(original.ip().to_canonical(), original.port());
        let mut listeners = locked(&self.listeners);
        if let Some(local) = listeners.get(&(transport, original)) {
            return Some(*local);
        }
        if listeners.len() >= LISTENER_LIMIT {
            self.shared.recorder.gap(format!("more than {LISTENER_LIMIT} addresses were contacted"));
            return None;
        }
        let local = self
            .listen(transport, original, (Ipv4Addr::LOCALHOST, 0).into())
            .inspect_err(|error| self.shared.recorder.gap(format!("cannot listen for a connection: {error}")))
            .ok()?;
        listeners.insert((transport, original), local);
        Some(local)
    }

    /// How many of the scripted model's steps the agent has carried out.
    pub fn model_steps_done(&self) -> usize {
        self.shared.progress.steps_done()
    }

    /// Reads what is still in the sockets and stops. Call it once the workload is gone.
    pub fn finish(self) -> Capture {
        self.finishing.send_replace(true);
        if let Some(relay) = &self.shared.config.relay {
            relay.close();
        }
        let drained = async { tokio::time::timeout(DRAIN_TIME, self.finishing.closed()).await };
        if self.runtime.block_on(drained).is_err() {
            self.shared.recorder.gap("a connection was still open at the end of the run");
        }
        self.shared.recorder.take()
    }

    fn listen(&self, transport: Transport, original: SocketAddr, local: SocketAddr) -> io::Result<SocketAddr> {
        let _context = self.runtime.enter();
        let endpoint = Endpoint { shared: self.shared.clone(), original, finishing: self.finishing.subscribe() };
        endpoint.open(transport, local)
    }
}

#[cfg(test)]
mod tests;
