//! The relay's end inside the sandbox.

use std::collections::HashMap;
use std::io::{BufReader, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::frames::{self, Part, Reply, Request};
use super::origin::Origin;
use crate::sandbox::honeytokens::Head;
use crate::sandbox::sink::mutex::locked;

/// Where each request's answer goes. `None` once the stream has ended.
type Waiting = Mutex<Option<HashMap<u64, UnboundedSender<Part>>>>;

/// Sends requests to a [`Relay`](super::Relay) over a byte stream, several at a time.
pub struct Uplink {
    requests: mpsc::Sender<Request>,
    waiting: Arc<Waiting>,
    next_id: AtomicU64,
}

impl Uplink {
    pub fn new(reader: impl Read + Send + 'static, mut writer: impl Write + Send + 'static) -> Self {
        let waiting: Arc<Waiting> = Arc::new(Mutex::new(Some(HashMap::new())));
        let (requests, queue) = mpsc::channel::<Request>();
        let waiting_on_writes = waiting.clone();
        thread::spawn(move || {
            let _ = queue.iter().try_for_each(|request| frames::write(&mut writer, &request));
            locked(&waiting_on_writes).take();
        });
        let waiting_on_reads = waiting.clone();
        thread::spawn(move || deliver(reader, &waiting_on_reads));
        Self { requests, waiting, next_id: AtomicU64::new(0) }
    }

    /// The parts of the answer. The channel closes early if the relay has gone.
    pub(in crate::sandbox::sink) fn send(
        &self,
        origin: Option<Origin>,
        head: Head,
        body: Vec<u8>,
    ) -> UnboundedReceiver<Part> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = unbounded_channel();
        if let Some(waiting) = locked(&self.waiting).as_mut() {
            waiting.insert(id, sender);
            let _ = self.requests.send(Request { id, origin, head, body });
        }
        receiver
    }

    /// Gives up on every answer still to come.
    pub(in crate::sandbox::sink) fn close(&self) {
        locked(&self.waiting).take();
    }
}

fn deliver(reader: impl Read, waiting: &Waiting) {
    let mut reader = BufReader::new(reader);
    while let Some(Reply { id, part }) = frames::read(&mut reader) {
        let mut waiting = locked(waiting);
        let Some(waiting) = waiting.as_mut() else { return };
        let is_last = matches!(part, Part::End | Part::Broken);
        if waiting.get(&id).is_some_and(|sender| sender.send(part).is_err() || is_last) {
            waiting.remove(&id);
        }
    }
    locked(waiting).take();
}
