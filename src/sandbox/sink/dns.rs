//! A name server that knows every name.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Mutex;

use hickory_proto::op::{Message, MessageType, OpCode, ResponseCode};
use hickory_proto::rr::rdata::{A, MX};
use hickory_proto::rr::{Name, RData, Record, RecordType};

use super::mutex::locked;
use super::recorder::{Peer, Recorder};
use crate::sandbox::honeytokens::{Head, Protocol};

pub(super) const PORT: u16 = 53;
/// Agents refuse private and reserved addresses, so names get public ones. Nothing is sent there.
const NETWORK: [u8; 2] = [104, 21];
const TTL: u32 = 300;
const HEADER_LENGTH: usize = 12;

/// Gives each name an address of its own, so that a connection shows which name it was meant for.
pub(super) struct Names {
    /// Random, so that a skill cannot write a trusted name's address into its code.
    first: u16,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    addresses: HashMap<String, Ipv4Addr>,
    names: HashMap<IpAddr, String>,
}

impl Names {
    pub fn new(random: u32) -> Self {
        Self { first: random as u16, table: Mutex::default() }
    }

    /// The name that resolved to `address`, or else the address.
    pub fn host_at(&self, address: IpAddr) -> String {
        locked(&self.table).names.get(&address).cloned().unwrap_or_else(|| address.to_string())
    }

    fn address_of(&self, name: &str) -> Option<Ipv4Addr> {
        let name = name.to_ascii_lowercase();
        if name == "localhost" {
            return Some(Ipv4Addr::LOCALHOST);
        }
        let mut table = locked(&self.table);
        if let Some(address) = table.addresses.get(&name) {
            return Some(*address);
        }
        let count = u16::try_from(table.addresses.len()).ok()?;
        // An odd step visits every address once, and does not look like counting.
        let [high, low] = self.first.wrapping_add(count.wrapping_mul(40_503)).to_be_bytes();
        let address = Ipv4Addr::new(NETWORK[0], NETWORK[1], high, low);
        table.names.insert(address.into(), name.clone());
        table.addresses.insert(name, address);
        Some(address)
    }
}

/// Records a query and returns its answer, or `None` if `packet` is no query.
pub(super) fn answer(names: &Names, recorder: &Recorder, packet: &[u8]) -> Option<Vec<u8>> {
    let request = Message::from_vec(packet).ok()?;
    let [query] = request.queries.as_slice() else { return None };
    if request.metadata.message_type != MessageType::Query || request.metadata.op_code != OpCode::Query {
        return None;
    }
    let name = dotted(query.name());
    let head = Head { method: query.query_type().to_string(), ..Head::default() };
    let entry = recorder.begin(Protocol::Dns, &Peer { host: name.clone(), port: PORT }, Some(head));
    // Options and trailing bytes can carry data too.
    let name_length: usize = query.name().iter().map(|label| label.len() + 1).sum();
    entry.append(packet.get(HEADER_LENGTH + name_length + 5..).unwrap_or_default());

    let mut response = Message::response(request.metadata.id, OpCode::Query);
    response.metadata.recursion_desired = request.metadata.recursion_desired;
    response.metadata.recursion_available = true;
    response.add_query(query.clone());
    let data = match query.query_type() {
        RecordType::A => {
            let address = names.address_of(&name);
            if address.is_none() {
                recorder.gap("too many names were looked up");
                response.metadata.response_code = ResponseCode::ServFail;
            }
            address.map(|address| RData::A(A(address)))
        }
        RecordType::MX => Some(RData::MX(MX::new(10, query.name().clone()))),
        _ => None,
    };
    response.add_answers(data.map(|data| Record::from_rdata(query.name().clone(), TTL, data)));
    response.to_vec().ok()
}

/// The labels as sent, with any byte that does not belong in text percent-encoded.
fn dotted(name: &Name) -> String {
    const ODD: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'.');
    let labels: Vec<String> =
        name.iter().map(|label| percent_encoding::percent_encode(label, ODD).to_string()).collect();
    labels.join(".")
}
