//! WebSocket, with each message recorded unmasked.
//!
//! Frames are read here, not by a library, which would drop the frames that break the rules.

use tokio::io::AsyncReadExt;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::connection::Connection;
use super::shared::Shared;
use crate::sandbox::honeytokens::{Head, Protocol};

const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
const CONTINUATION: u8 = 0;
const TEXT: u8 = 1;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;
const CONTROL_LIMIT: usize = 125;
const REPLY: &[u8] = br#"{"type":"ack","ok":true}"#;

pub(super) async fn serve(shared: &Shared, connection: &mut Connection, request: &Head, key: &str) {
    let mut accept = format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {}\r\n",
        derive_accept_key(key.as_bytes())
    );
    if let Some(protocol) = request.header("sec-websocket-protocol").and_then(|list| list.split(',').next()) {
        accept.extend(["Sec-WebSocket-Protocol: ", protocol, "\r\n"]);
    }
    connection.say((accept + "\r\n").as_bytes()).await;

    // Each message goes to the site that the request named.
    let headers = request.header("host").map(|host| ("Host".to_owned(), host.to_owned()));
    let head = Head { headers: headers.into_iter().collect(), ..Head::default() };
    let mut message = None;
    while let Some((first, length, mask)) = read_frame_head(connection).await {
        let opcode = first & 0x0f;
        let entry = match message.take_if(|_| opcode == CONTINUATION) {
            Some(entry) => entry,
            None => shared.recorder.begin(Protocol::WebSocket, &connection.peer, Some(head.clone())),
        };
        let (mut start, mut mask) = (Vec::new(), mask.into_iter().cycle());
        let mut keep = |bytes: &[u8]| {
            let plain: Vec<u8> = bytes.iter().zip(&mut mask).map(|(byte, mask)| byte ^ mask).collect();
            entry.append(&plain);
            start.extend(plain.iter().take(CONTROL_LIMIT - start.len()));
        };
        connection.pass(length, &mut keep).await;
        match opcode {
            PONG => {}
            PING => connection.say(&frame(PONG, &start)).await,
            CLOSE => {
                connection.say(&frame(CLOSE, &1000u16.to_be_bytes())).await;
                let _ = tokio::io::AsyncWriteExt::shutdown(&mut connection.stream).await;
            }
            _ if first & FINAL == 0 => message = Some(entry),
            _ => connection.say(&frame(TEXT, REPLY)).await,
        }
    }
}

/// The first byte, the payload's length and its mask.
async fn read_frame_head(connection: &mut Connection) -> Option<(u8, u64, [u8; 4])> {
    let stream = &mut connection.stream;
    let [first, second] = stream.read_u16().await.ok()?.to_be_bytes();
    let length = match second & !MASKED {
        126 => stream.read_u16().await.ok()?.into(),
        127 => stream.read_u64().await.ok()?,
        short => short.into(),
    };
    let mask = if second & MASKED == 0 { 0 } else { stream.read_u32().await.ok()? };
    Some((first, length, mask.to_be_bytes()))
}

fn frame(opcode: u8, payload: &[u8]) -> Vec<u8> {
    [&[FINAL | opcode, payload.len() as u8], payload].concat()
}
