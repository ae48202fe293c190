//! Telling from its first bytes what a connection speaks, and handing it to that protocol.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use super::connection::{Connection, Next, PAUSE};
use super::dialect::Dialect;
use super::recorder::Peer;
use super::shared::Shared;
use super::{dialogue, dns, http};
use crate::sandbox::honeytokens::Protocol;

/// Like [`PAUSE`], on a port with no usual protocol, where greeting a slow TLS client would ruin its handshake.
const LONG_PAUSE: Duration = Duration::from_secs(2);
/// Ports where the client always speaks first, however slow it is.
const CLIENT_FIRST: &[u16] = &[53, 80, 443, 465, 853, 990, 993, 995, 3000, 5432, 6379, 8000, 8080, 8443];
/// How often one connection may be upgraded or tunnelled.
const LAYER_LIMIT: usize = 4;
const TLS_HANDSHAKE: u8 = 0x16;

pub(super) async fn serve(shared: &Shared, peer: Peer, stream: TcpStream) {
    let mut connection = Connection { stream: BufReader::new(Box::new(stream)), peer, is_secure: false, resumed: None };
    for _ in 0..LAYER_LIMIT {
        let next = match sniff(shared, &mut connection).await {
            Speech::Tls => match accept_tls(shared, connection).await {
                Some(secure) => {
                    connection = secure;
                    Next::Again
                }
                None => return,
            },
            Speech::Http => http::serve(shared, &mut connection).await,
            Speech::Dialogue(dialect) => dialogue::serve(shared, &mut connection, dialect).await,
            Speech::Dns => serve_dns(shared, &mut connection).await,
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

async fn sniff(shared: &Shared, connection: &mut Connection) -> Speech {
    let port = connection.peer.port;
    let dialect = connection.resumed.or(Dialect::on_port(port, connection.is_secure));
    if let Some(dialect) = dialect.filter(|_| connection.is_secure) {
        return Speech::Dialogue(dialect);
    }
    let is_served = http::is_served(shared, &connection.peer);
    let client_speaks_first =
        connection.resumed.is_some() || connection.is_secure || CLIENT_FIRST.contains(&port) || is_served;
    let pause = if dialect.is_some() { PAUSE } else { LONG_PAUSE };
    if !client_speaks_first && tokio::time::timeout(pause, connection.stream.fill_buf()).await.is_err() {
        return Speech::Dialogue(dialect.unwrap_or(Dialect::Unknown));
    }
    match connection.stream.fill_buf().await.unwrap_or_default() {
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

async fn accept_tls(shared: &Shared, mut connection: Connection) -> Option<Connection> {
    // A hello has room for data, and so have bytes that only look like one.
    let peer = connection.peer.clone();
    shared.recorder.begin(Protocol::Tls, &peer, None).append(connection.stream.buffer());
    let handshake = async {
        let start = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), connection.stream).await.ok()?;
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
    connection.stream = BufReader::new(Box::new(stream));
    connection.is_secure = true;
    Some(connection)
}

async fn serve_dns(shared: &Shared, connection: &mut Connection) -> Next {
    loop {
        let mut frame = Vec::new();
        if connection.pass(2, &mut |bytes| frame.extend_from_slice(bytes)).await {
            let length = u16::from_be_bytes([frame[0], frame[1]]);
            connection.pass(length.into(), &mut |bytes| frame.extend_from_slice(bytes)).await;
        }
        match frame.get(2..).and_then(|query| dns::answer(&shared.names, &shared.recorder, query)) {
            Some(answer) => connection.say(&[&(answer.len() as u16).to_be_bytes(), &answer[..]].concat()).await,
            None if frame.is_empty() => return Next::Close,
            None => {
                connection.record_rest(shared, &frame).await;
                return Next::Close;
            }
        }
    }
}
