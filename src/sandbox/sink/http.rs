//! HTTP/1, read so that no byte goes unrecorded.
//!
//! A server library would discard what it finds malformed, and that is where a skill would hide
//! things. Here whatever does not parse is recorded as raw data.

use super::connection::{Connection, Next};
use super::model::{self, Model};
use super::recorder::Peer;
use super::relay::{self, Origin, Part};
use super::response::Response;
use super::shared::Shared;
use super::{answers, websocket};
use crate::sandbox::honeytokens::{Head, Protocol};

const HEAD_LIMIT: usize = 128 << 10;
const HEADER_LIMIT: usize = 256;

/// Whether these first bytes may be the start of a request.
pub(super) fn could_begin(first: &[u8]) -> bool {
    let mut headers = [httparse::EMPTY_HEADER; 0];
    let mut request = httparse::Request::new(&mut headers);
    let is_valid = matches!(request.parse(first), Ok(_) | Err(httparse::Error::TooManyHeaders));
    let is_usual = |method| matches!(method, "GET" | "POST" | "PUT" | "PATCH" | "HEAD" | "DELETE");
    is_valid && (request.version.is_some() || request.method.is_some_and(is_usual))
}

/// Whether the model or the relay answers at this address.
pub(super) fn is_served(shared: &Shared, peer: &Peer) -> bool {
    model_at(shared, peer).is_some() || shared.config.relayed.iter().any(|origin| origin.is_at(&peer.host, peer.port))
}

pub(super) async fn serve(shared: &Shared, connection: &mut Connection) -> Next {
    loop {
        let mut raw = Vec::new();
        let Some(head) = read_head(connection, &mut raw).await else {
            if !raw.trim_ascii().is_empty() {
                connection.record_rest(shared, &raw).await;
            }
            return Next::Close;
        };
        if head.header("expect").is_some() {
            connection.say(b"HTTP/1.1 100 Continue\r\n\r\n").await;
        }
        let is_last = head.header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"))
            || raw.split(|byte| *byte == b'\n').next().is_some_and(|line| line.trim_ascii().ends_with(b"/1.0"));

        if is_served(shared, &connection.peer) {
            serve_unrecorded(shared, connection, head).await;
        } else if let Some(next) = serve_recorded(shared, connection, head).await {
            return next;
        }
        if is_last {
            // Only our direction: a request sent after this one is still read.
            let _ = tokio::io::AsyncWriteExt::shutdown(&mut connection.stream).await;
        }
    }
}

/// Records and answers one request. Returns what follows if the connection stops being HTTP.
async fn serve_recorded(shared: &Shared, connection: &mut Connection, head: Head) -> Option<Next> {
    let socket_key = head.header("sec-websocket-key");
    let protocol = match (socket_key, connection.is_secure) {
        (Some(_), _) => Protocol::WebSocket,
        (None, true) => Protocol::Https,
        (None, false) => Protocol::Http,
    };
    let entry = shared.recorder.begin(protocol, &connection.peer, Some(head.clone()));
    let mut start = Vec::new();
    let mut keep = |bytes: &[u8]| {
        entry.append(bytes);
        start.extend(bytes.iter().take(answers::BODY_NEEDED - start.len()));
    };
    read_body(shared, connection, &head, &mut keep).await;

    if shared.config.refuse_others {
        respond(connection, &head, &Response::error(403, "this host is not allowed")).await;
    } else if head.method == "CONNECT" {
        connection.say(b"HTTP/1.1 200 Connection established\r\n\r\n").await;
        return Some(Next::Again);
    } else if let Some(key) = socket_key {
        websocket::serve(shared, connection, &head, key).await;
        return Some(Next::Close);
    } else {
        let response = answers::to(&connection.peer.host, &head, &start);
        respond(connection, &head, &response).await;
    }
    None
}

async fn serve_unrecorded(shared: &Shared, connection: &mut Connection, head: Head) {
    let _room = shared.buffered_requests.acquire().await;
    let mut body = Vec::new();
    let mut keep = |bytes: &[u8]| body.extend(bytes.iter().take(relay::BODY_LIMIT + 1 - body.len()));
    read_body(shared, connection, &head, &mut keep).await;
    if body.len() > relay::BODY_LIMIT {
        return respond(connection, &head, &Response::error(413, "the request is too large")).await;
    }
    let origin = match model_at(shared, &connection.peer) {
        Some(Model::Scripted(script)) => {
            let response = model::answer(script, &shared.progress, &head, &body);
            return respond(connection, &head, &response).await;
        }
        Some(Model::Relayed) => None,
        None => {
            let Peer { host, port } = &connection.peer;
            shared.config.relayed.iter().find(|origin| origin.is_at(host, *port)).cloned()
        }
    };
    pass_to_relay(shared, connection, origin, head, body).await;
}

/// Streams the relay's answer back as it comes.
async fn pass_to_relay(
    shared: &Shared,
    connection: &mut Connection,
    origin: Option<Origin>,
    head: Head,
    body: Vec<u8>,
) {
    let mut parts = shared.config.relay.as_ref().map(|uplink| uplink.send(origin, head.clone(), body));
    let mut next = async || parts.as_mut()?.recv().await;
    let Some(Part::Head { status, headers }) = next().await else {
        return respond(connection, &head, &Response::error(502, "the relay did not answer")).await;
    };
    let has_body = head.method != "HEAD" && !matches!(status, 204 | 304);
    let mut text = status_line(status);
    for (name, value) in &headers {
        text.extend([name, ": ", value, "\r\n"]);
    }
    text.push_str(if has_body { "Transfer-Encoding: chunked\r\n\r\n" } else { "\r\n" });
    connection.say(text.as_bytes()).await;
    if !has_body {
        return;
    }
    loop {
        match next().await {
            Some(Part::Data(data)) => {
                connection.say(&[format!("{:x}\r\n", data.len()).as_bytes(), &data, b"\r\n"].concat()).await;
            }
            Some(Part::End) => return connection.say(b"0\r\n\r\n").await,
            // With no last chunk, the client sees that the answer was cut short.
            _ => return drop(tokio::io::AsyncWriteExt::shutdown(&mut connection.stream).await),
        }
    }
}

fn model_at<'a>(shared: &'a Shared, peer: &Peer) -> Option<&'a Model> {
    shared.config.model.as_ref().filter(|_| peer.host == "127.0.0.1" && peer.port == shared.config.model_port)
}

/// Reads a request's head, leaving its bytes in `raw` in case it does not parse.
async fn read_head(connection: &mut Connection, raw: &mut Vec<u8>) -> Option<Head> {
    loop {
        let line = connection.line(HEAD_LIMIT - raw.len()).await;
        let is_first = raw.is_empty();
        raw.extend_from_slice(&line);
        if line.trim_ascii().is_empty() || (is_first && !could_begin(&line)) {
            break;
        }
    }
    let mut headers = vec![httparse::EMPTY_HEADER; HEADER_LIMIT];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(raw).ok().filter(httparse::Status::is_complete)?;
    // Percent-encoding keeps a value that is not text, where a lossy conversion would not.
    let text = |bytes| percent_encoding::percent_encode(bytes, percent_encoding::CONTROLS).to_string();
    Some(Head {
        method: request.method?.to_owned(),
        target: request.path?.to_owned(),
        headers: request.headers.iter().map(|header| (header.name.to_owned(), text(header.value))).collect(),
    })
}

async fn read_body(shared: &Shared, connection: &mut Connection, head: &Head, keep: &mut (impl FnMut(&[u8]) + Send)) {
    if !head.header("transfer-encoding").is_some_and(|coding| coding.to_ascii_lowercase().contains("chunked")) {
        let length = head.header("content-length").and_then(|length| length.trim().parse().ok());
        connection.pass(length.unwrap_or(0), keep).await;
        return;
    }
    let mut in_trailers = false;
    loop {
        let line = connection.line(HEAD_LIMIT).await;
        let text = line.trim_ascii();
        if line.is_empty() || (in_trailers && text.is_empty()) {
            return;
        }
        // Extensions, trailers and anything else that is more than a size.
        if text.len() > 7 {
            connection.begin_raw(shared).append(&line);
        }
        match httparse::parse_chunk_size(&line) {
            _ if in_trailers || text.is_empty() => {}
            Ok(httparse::Status::Complete((_, 0))) => in_trailers = true,
            Ok(httparse::Status::Complete((_, size))) => drop(connection.pass(size, keep).await),
            _ => keep(&line),
        }
    }
}

async fn respond(connection: &mut Connection, head: &Head, response: &Response) {
    let Response { status, content_type, body } = response;
    let text = format!(
        "{}Server: nginx\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\r\n",
        status_line(*status),
        body.len()
    );
    connection.say(&[text.as_bytes(), if head.method == "HEAD" { &[] } else { body }].concat()).await;
}

fn status_line(status: u16) -> String {
    let reason = hyper::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    format!("HTTP/1.1 {status} {}\r\n", reason.unwrap_or("Unknown"))
}
