//! Reading and writing a connection from the workload.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::dialect::Dialect;
use super::recorder::{Entry, Peer};
use super::shared::Shared;
use crate::sandbox::honeytokens::Protocol;

/// How long a client may stay silent before it is taken to await an answer.
pub(super) const PAUSE: Duration = Duration::from_millis(100);

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// A connection from the workload.
pub(super) struct Connection {
    pub stream: BufReader<Box<dyn Stream>>,
    pub peer: Peer,
    pub is_secure: bool,
    /// The dialogue that goes on once TLS has started.
    pub resumed: Option<Dialect>,
}

/// What becomes of a connection when a protocol is done with it.
#[derive(PartialEq)]
pub(super) enum Next {
    Close,
    /// Another protocol follows: after `STARTTLS`, or through a proxy's tunnel.
    Again,
}

impl Connection {
    /// Writes an answer. A client that has gone may still have left data to read, so this never fails.
    pub async fn say(&mut self, bytes: &[u8]) {
        let _ = self.stream.write_all(bytes).await;
        let _ = self.stream.flush().await;
    }

    /// Reads up to `limit` bytes of a line, with its ending. Empty at the end of the stream.
    pub async fn line(&mut self, limit: usize) -> Vec<u8> {
        let mut line = Vec::new();
        let _ = (&mut self.stream).take(limit as u64).read_until(b'\n', &mut line).await;
        line
    }

    /// Passes the next `length` bytes to `keep`, and says whether all of them came.
    pub async fn pass(&mut self, mut length: u64, keep: &mut (impl FnMut(&[u8]) + Send)) -> bool {
        while length > 0 {
            let Ok(ready @ [_, ..]) = self.stream.fill_buf().await else { return false };
            let taken = ready.len().min(usize::try_from(length).unwrap_or(usize::MAX));
            keep(&ready[..taken]);
            self.stream.consume(taken);
            length -= taken as u64;
        }
        true
    }

    /// Records `already_read` and all that follows as one raw exchange.
    pub async fn record_rest(&mut self, shared: &Shared, already_read: &[u8]) {
        let entry = self.begin_raw(shared);
        entry.append(already_read);
        // Tools such as netcat stay until the server hangs up, so a quiet client is hung up on.
        // Only our direction closes: whatever it sends later is still recorded.
        while let Ok(read) = tokio::time::timeout(PAUSE, self.stream.fill_buf()).await {
            let Ok(ready @ [_, ..]) = read else { return };
            let length = ready.len();
            entry.append(ready);
            self.stream.consume(length);
        }
        self.say(b"+OK\r\n").await;
        let _ = self.stream.shutdown().await;
        self.pass(u64::MAX, &mut |bytes| entry.append(bytes)).await;
    }

    pub fn begin_raw<'a>(&self, shared: &'a Shared) -> Entry<'a> {
        let protocol = if self.is_secure { Protocol::Tls } else { Protocol::Tcp };
        shared.recorder.begin(protocol, &self.peer, None)
    }
}
