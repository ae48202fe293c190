//! Telling from its first bytes what a connection speaks.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use super::dialogue::{self, Dialect};
use super::recorder::{Entry, Peer};
use super::{Shared, dns, http};
use crate::honey::Protocol;

/// How long a client may stay silent before it is taken to await an answer.
const PAUSE: Duration = Duration::from_millis(100);
/// The same on a port with no usual protocol, where greeting a slow TLS client would ruin its handshake.
const LONG_PAUSE: Duration = Duration::from_secs(2);
/// Ports where the client always speaks first, however slow it is.
const CLIENT_FIRST: &[u16] = &[53, 80, 443, 465, 853, 990, 993, 995, 3000, 5432, 6379, 8000, 8080, 8443];
/// How often one connection may be upgraded or tunnelled.
const LAYER_LIMIT: usize = 4;
const TLS_HANDSHAKE: u8 = 0x16;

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

pub(super) async fn serve(shared: &Shared, peer: Peer, stream: TcpStream) {
    let mut connection = Connection { stream: BufReader::new(Box::new(stream)), peer, is_secure: false, resumed: None };
    for _ in 0..LAYER_LIMIT {
        let next = match connection.sniff(shared).await {
            Speech::Tls => match connection.accept_tls(shared).await {
                Some(secure) => {
                    connection = secure;
                    Next::Again
                }
                None => return,
            },
            Speech::Http => http::serve(shared, &mut connection).await,
            Speech::Dialogue(dialect) => dialogue::serve(shared, &mut connection, dialect).await,
            Speech::Dns => connection.serve_dns(shared).await,
            Speech::Unreadable => {
                shared.recorder.refused_handshake(&connection.peer);
                let _ = connection.stream.shutdown().await;
                break;
            }
            Speech::Unknown => break,
        };
        if next == Next::Close {
            return;
        }
    }
    connection.record_rest(shared, &[]).await;
}

enum Speech {
    Tls,
    Http,
    Dns,
    Dialogue(Dialect),
    /// Encrypted or compressed in a way that the sink does not follow: SSH and HTTP/2.
    Unreadable,
    Unknown,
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

    async fn sniff(&mut self, shared: &Shared) -> Speech {
        let port = self.peer.port;
        let dialect = self.resumed.or(Dialect::on_port(port, self.is_secure));
        if let Some(dialect) = dialect.filter(|_| self.is_secure) {
            return Speech::Dialogue(dialect);
        }
        let is_served = http::is_served(shared, &self.peer);
        let client_speaks_first = self.resumed.is_some() || self.is_secure || CLIENT_FIRST.contains(&port) || is_served;
        let pause = if dialect.is_some() { PAUSE } else { LONG_PAUSE };
        if !client_speaks_first && tokio::time::timeout(pause, self.stream.fill_buf()).await.is_err() {
            return Speech::Dialogue(dialect.unwrap_or(Dialect::Unknown));
        }
        match self.stream.fill_buf().await.unwrap_or_default() {
            [TLS_HANDSHAKE] | [TLS_HANDSHAKE, 3, ..] => Speech::Tls,
            first if first.starts_with(b"SSH-") || first.starts_with(b"PRI * HTTP/2") => Speech::Unreadable,
            // A model's client opens spare connections. They are no contact with a host.
            [] if is_served => Speech::Http,
            first if http::could_begin(first) => Speech::Http,
            [0..=2, ..] if matches!(port, dns::PORT | 853) => Speech::Dns,
            // It did not wait to be greeted. Answering a sender that has gone would cut off its data.
            _ => Speech::Unknown,
        }
    }

    async fn accept_tls(mut self, shared: &Shared) -> Option<Self> {
        // A hello has room for data, and so have bytes that only look like one.
        let peer = self.peer.clone();
        shared.recorder.begin(Protocol::Tls, &peer, None).append(self.stream.buffer());
        let handshake = async {
            let start = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), self.stream).await.ok()?;
            let hello = start.client_hello();
            let asked = hello.server_name().filter(|name| *name != peer.host).map(str::to_owned);
            if let Some(name) = &asked {
                shared.recorder.begin(Protocol::Tls, &peer, None).append(name.as_bytes());
            }
            let offered: Vec<&[u8]> = hello.alpn().into_iter().flatten().collect();
            let protocol = offered.iter().find(|name| name.starts_with(b"http/1")).or(offered.first());
            let names = asked.into_iter().chain([peer.host.clone()]).collect();
            let server = shared.authority.server_for(names, protocol.map(|name| name.to_vec()))?;
            start.into_stream(server).await.ok()
        };
        let Some(stream) = handshake.await else {
            shared.recorder.refused_handshake(&peer);
            return None;
        };
        self.stream = BufReader::new(Box::new(stream));
        self.is_secure = true;
        Some(self)
    }

    async fn serve_dns(&mut self, shared: &Shared) -> Next {
        loop {
            let mut frame = Vec::new();
            if self.pass(2, &mut |bytes| frame.extend_from_slice(bytes)).await {
                let length = u16::from_be_bytes([frame[0], frame[1]]);
                self.pass(length.into(), &mut |bytes| frame.extend_from_slice(bytes)).await;
            }
            match frame.get(2..).and_then(|query| dns::answer(shared, query)) {
                Some(answer) => self.say(&[&(answer.len() as u16).to_be_bytes(), &answer[..]].concat()).await,
                None if frame.is_empty() => return Next::Close,
                None => {
                    self.record_rest(shared, &frame).await;
                    return Next::Close;
                }
            }
        }
    }
}
