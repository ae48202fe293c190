//! Reports destinations and DNS names, and diverts traffic by rewriting socket addresses.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::MetadataExt;

use hickory_proto::op::Message;
use libc::c_long;

use super::process::{self, Memory};
use super::sys::{Call, Tid};
use crate::sandbox::trace::observer::{Event, Observer, Transport};

pub const WATCHED: [c_long; 8] = [
    libc::SYS_connect,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_sendmmsg,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_recvmmsg,
    libc::SYS_getpeername,
];

const DNS_PORT: u16 = 53;
const LONGEST_DNS_MESSAGE: u64 = 4096;
const MOST_REMEMBERED: usize = 100_000;

#[derive(Default)]
pub struct Network {
    /// The destination that each loopback stand-in was opened for.
    diverted: HashMap<(Transport, SocketAddr), SocketAddr>,
    names: HashMap<IpAddr, String>,
    /// Inodes of sockets that are connected to a DNS server.
    resolvers: HashSet<u64>,
}

/// What is left to do when a socket call returns.
pub enum Unfinished {
    /// Give the program its own addresses back, as it may use them again.
    Restore(Vec<(u64, SocketAddr)>),
    Receive(Call),
}

/// Where one message's address and payload lie in the tracee.
struct Packet {
    address: u64,
    address_length: u64,
    data: u64,
    data_length: u64,
}

impl Network {
    pub fn enter(&mut self, tid: Tid, memory: &Memory, call: &Call, observer: &mut dyn Observer) -> Option<Unfinished> {
        let transport = transport(tid, call.args[0])?;
        match call.number {
            libc::SYS_connect | libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {}
            libc::SYS_getpeername => return Some(Unfinished::Receive(*call)),
            _ => return (transport == Transport::Udp).then_some(Unfinished::Receive(*call)),
        }
        let socket = process::descriptor(tid, call.args[0]).metadata().ok()?.ino();
        let mut rewritten = Vec::new();
        for packet in packets(memory, call) {
            let given = packet.peer(memory);
            let to_resolver = given.map_or(self.resolvers.contains(&socket), |address| address.port() == DNS_PORT);
            if to_resolver && call.number == libc::SYS_connect {
                if self.resolvers.len() < MOST_REMEMBERED {
                    self.resolvers.insert(socket);
                }
            } else if to_resolver && let Some((name, _)) = packet.dns(memory) {
                observer.event(tid, Event::Lookup(name));
            }
            // Resolvers connect to port 0 just to learn their own source address.
            let Some(given) = given.filter(|address| address.port() != 0) else {
                continue;
            };
            let address = canonical(given);
            let host = self.names.get(&address.ip()).cloned();
            observer.event(tid, Event::Connect { transport, address, host });
            if let Some(stand_in) = observer.divert(transport, address) {
                self.diverted.insert((transport, stand_in), address);
                write_address(memory, packet.address, given, stand_in);
                rewritten.push((packet.address, given));
            }
        }
        (!rewritten.is_empty()).then_some(Unfinished::Restore(rewritten))
    }

    pub fn leave(&mut self, tid: Tid, memory: &Memory, unfinished: Unfinished, result: i64) {
        match unfinished {
            Unfinished::Restore(addresses) => {
                for (at, given) in addresses {
                    write_address(memory, at, given, given);
                }
            }
            Unfinished::Receive(_) if result < 0 => {}
            Unfinished::Receive(mut call) => {
                if call.number == libc::SYS_recvmmsg {
                    call.args[2] = result as u64;
                }
                self.received(tid, memory, &call);
            }
        }
    }

    fn received(&mut self, tid: Tid, memory: &Memory, call: &Call) {
        let Some(transport) = transport(tid, call.args[0]) else {
            return;
        };
        for packet in packets(memory, call) {
            let Some(seen) = packet.peer(memory) else {
                continue;
            };
            let original = self.diverted.get(&(transport, canonical(seen))).copied();
            if let Some(original) = original {
                write_address(memory, packet.address, seen, original);
            }
            if original.unwrap_or(seen).port() == DNS_PORT
                && self.names.len() < MOST_REMEMBERED
                && let Some((name, addresses)) = packet.dns(memory)
            {
                self.names.extend(addresses.into_iter().map(|address| (address, name.clone())));
            }
        }
    }
}

impl Packet {
    fn peer(&self, memory: &Memory) -> Option<SocketAddr> {
        if self.address == 0 {
            return None;
        }
        let length = (self.address_length as u32 as usize).min(size_of::<libc::sockaddr_in6>());
        let bytes = memory.bytes(self.address, length)?;
        let family = u16::from_ne_bytes(*bytes.first_chunk()?);
        let port = u16::from_be_bytes(*bytes.get(2..)?.first_chunk()?);
        let ip = match i32::from(family) {
            libc::AF_INET => Ipv4Addr::from(*bytes.get(4..)?.first_chunk::<4>()?).into(),
            libc::AF_INET6 => Ipv6Addr::from(*bytes.get(8..)?.first_chunk::<16>()?).into(),
            _ => return None,
        };
        Some(SocketAddr::new(ip, port))
    }

    /// The name that a DNS message asks about, and the addresses that it gives.
    fn dns(&self, memory: &Memory) -> Option<(String, Vec<IpAddr>)> {
        let length = self.data_length.min(LONGEST_DNS_MESSAGE) as usize;
        let message = Message::from_vec(&memory.bytes(self.data, length)?).ok()?;
        let name = message.queries.first()?.name().to_lowercase().to_ascii();
        let addresses = message.answers.iter().filter_map(|answer| answer.data.ip_addr());
        Some((name.trim_end_matches('.').to_owned(), addresses.collect()))
    }

    /// Reads a `struct msghdr`, taking its first buffer for the payload.
    fn from_header(memory: &Memory, header: u64) -> Option<Self> {
        let [address, address_length, buffers] = memory.words(header)?;
        let [data, data_length] = memory.words(buffers).unwrap_or_default();
        Some(Self { address, address_length, data, data_length })
    }
}

fn packets(memory: &Memory, call: &Call) -> Vec<Packet> {
    let [_, second, third, _, fifth, sixth] = call.args;
    let length_at = |pointer| {
        let bytes = memory.bytes(pointer, 4).unwrap_or_default();
        bytes.first_chunk().map_or(0, |bytes| u32::from_ne_bytes(*bytes).into())
    };
    let one = |address, address_length, data, data_length| vec![Packet { address, address_length, data, data_length }];
    match call.number {
        libc::SYS_connect => one(second, third, 0, 0),
        libc::SYS_getpeername => one(second, length_at(third), 0, 0),
        libc::SYS_sendto => one(fifth, sixth, second, third),
        libc::SYS_recvfrom => one(fifth, length_at(sixth), second, third),
        libc::SYS_sendmsg | libc::SYS_recvmsg => Packet::from_header(memory, second).into_iter().collect(),
        _ => (0..u64::from((third as u32).min(libc::UIO_MAXIOV as u32)))
            .map(|index| second.wrapping_add(index * size_of::<libc::mmsghdr>() as u64))
            .map_while(|header| Packet::from_header(memory, header))
            .collect(),
    }
}

fn transport(tid: Tid, fd: u64) -> Option<Transport> {
    let mut name = [0; 16];
    rustix::fs::getxattr(process::descriptor(tid, fd), "system.sockprotoname", &mut name).ok()?;
    match name.first_chunk()? {
        b"TCP" | b"MPT" => Some(Transport::Tcp),
        b"UDP" => Some(Transport::Udp),
        _ => None,
    }
}

fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

/// Overwrites the socket address at `at`, which holds `old`, keeping its family.
fn write_address(memory: &Memory, at: u64, old: SocketAddr, new: SocketAddr) {
    memory.write(at + 2, &new.port().to_be_bytes());
    match (old, new.ip()) {
        (SocketAddr::V4(_), IpAddr::V4(ip)) => memory.write(at + 4, &ip.octets()),
        (SocketAddr::V4(_), IpAddr::V6(_)) => {}
        (SocketAddr::V6(_), IpAddr::V4(ip)) => memory.write(at + 8, &ip.to_ipv6_mapped().octets()),
        (SocketAddr::V6(_), IpAddr::V6(ip)) => memory.write(at + 8, &ip.octets()),
    }
}
