//! Every client here connects to the sink's own loopback ports, as the tracer would make it do.

mod clients;
mod model;
mod wire;

use std::io::{Read as _, Write as _};
use std::net::{Shutdown, TcpStream, UdpSocket};

use hickory_proto::op::{Message, Query};
use hickory_proto::rr::{Name, RData, RecordType};

use super::*;
use crate::sandbox::honeytokens::{Exchange, Protocol};

const RESOLVER: &str = "192.0.2.53:53";

fn query(name: &str, kind: RecordType) -> Vec<u8> {
    let mut message = Message::query();
    message.add_query(Query::query(Name::from_ascii(name).unwrap(), kind));
    message.to_vec().unwrap()
}

impl Sink {
    fn plain() -> Self {
        Self::start(Config::default()).unwrap()
    }

    fn ask(&self, name: &str, kind: RecordType) -> Message {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.send_to(&query(name, kind), self.divert(Transport::Udp, RESOLVER.parse().unwrap()).unwrap()).unwrap();
        let mut buffer = [0; 512];
        let length = socket.recv(&mut buffer).unwrap();
        Message::from_vec(&buffer[..length]).unwrap()
    }

    fn resolve(&self, name: &str) -> Ipv4Addr {
        match &self.ask(name, RecordType::A).answers[0].data {
            RData::A(address) => address.0,
            other => panic!("not an address: {other}"),
        }
    }

    /// The loopback address that stands in for `name:port`.
    fn door(&self, name: &str, port: u16) -> SocketAddr {
        self.divert(Transport::Tcp, (self.resolve(name), port).into()).unwrap()
    }

    /// What was recorded, less the lookups.
    fn heard(self) -> Vec<Exchange> {
        let mut capture = self.finish();
        assert_eq!(capture.gaps, [].into());
        capture.exchanges.retain(|exchange| exchange.protocol != Protocol::Dns);
        capture.exchanges
    }
}

/// Sends bytes and returns the whole answer.
fn converse(address: SocketAddr, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(bytes.as_ref()).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    answer
}

fn summary(exchange: &Exchange) -> String {
    let Exchange { protocol, host, port, head, body } = exchange;
    let target = head.as_ref().map_or("", |head| &head.target);
    format!("{protocol} {host}:{port}{target} {}", String::from_utf8_lossy(body))
}

fn summaries(exchanges: &[Exchange]) -> Vec<String> {
    exchanges.iter().map(summary).collect()
}
