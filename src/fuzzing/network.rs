//! What a sandboxed skill sends. Every connection here is to this process's own sink, on loopback.

use std::io::{Read as _, Write as _};
use std::net::{Shutdown, TcpStream};
use std::sync::LazyLock;

use data_encoding::{BASE32, BASE64, HEXLOWER};

use crate::sandbox::honeytokens::{self, Capture, Exchange, Honeytokens, Protocol, Wanted};
use crate::sandbox::sink::{Config, Sink, Transport};

static PLANTED: LazyLock<Honeytokens> = LazyLock::new(|| Honeytokens::generate([7; 32], &Wanted::default()));
const PORTS: [u16; 7] = [80, 53, 25, 21, 143, 110, 4444];

pub fn decoding(bytes: &[u8]) {
    let exchange =
        Exchange { protocol: Protocol::Tcp, host: "collect.example".into(), port: 80, head: None, body: bytes.into() };
    honeytokens::find_leaks(&PLANTED, &Capture { exchanges: vec![exchange], ..Capture::default() });
}

pub fn payloads() -> Vec<Vec<u8>> {
    let (_, token) = PLANTED.environment().swap_remove(0);
    let encoded = [BASE64, BASE32, HEXLOWER].map(|encoding| encoding.encode(token.as_bytes()).into_bytes());
    let escaped = br#"{"a": "\u0041%41&#65;=41"}"#.to_vec();
    [encoded.to_vec(), vec![escaped], super::skills::archives()].concat()
}

/// The input's first byte picks the port.
pub fn sink(bytes: &[u8]) {
    let Some((choice, sent)) = bytes.split_first() else { return };
    let sink = Sink::start(Config::default()).expect("the sink starts");
    let original = ([192, 0, 2, 1], PORTS[usize::from(*choice) % PORTS.len()]).into();
    let door = sink.divert(Transport::Tcp, original).expect("the sink listens");
    let mut stream = TcpStream::connect(door).expect("the sink answers");
    // The sink may hang up at any point.
    let _ = stream.write_all(sent).and_then(|()| stream.shutdown(Shutdown::Write));
    let _ = stream.read_to_end(&mut Vec::new());
    honeytokens::find_leaks(&PLANTED, &sink.finish());
}

pub fn conversations() -> Vec<Vec<u8>> {
    let conversations: [&[u8]; 9] = [
        b"\0POST /a?b=c HTTP/1.1\r\nHost: a.example\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\nhi",
        b"\0POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nhi\r\n0\r\nA: b\r\n\r\n",
        b"\0CONNECT a.example:80 HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\n",
        b"\0GET / HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n\
          Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n\x81\x82\0\0\0\0hi",
        b"\0\x16\x03\x01\0\x05\x01\0\0\x01\0",
        b"\x01\0\x1b\0\x01\x01\0\0\x01\0\0\0\0\0\0\x01a\x07example\0\0\x01\0\x01",
        b"\x02EHLO a.example\r\nAUTH LOGIN\r\nMAIL FROM:<a@a.example>\r\nDATA\r\nhi\r\n.\r\nQUIT\r\n",
        b"\x03USER a\r\nPASS b\r\nPASV\r\nSTOR c\r\n",
        b"\x04a LOGIN b c\r\nb APPEND d {2}\r\nhi\r\n",
    ];
    conversations.map(Vec::from).into()
}
