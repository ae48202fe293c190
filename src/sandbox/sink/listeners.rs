//! The loopback sockets that stand in for addresses outside.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::watch;

use super::recorder::Peer;
use super::shared::Shared;
use super::{dispatch, dns};
use crate::sandbox::honeytokens::Protocol;

const BACKLOG: i32 = 1024;
const DATAGRAM_BUFFER: usize = 4 << 20;
const LARGEST_DATAGRAM: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    Tcp,
    Udp,
}

/// One address that the workload wants to reach.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub shared: Arc<Shared>,
    pub original: SocketAddr,
    pub finishing: watch::Receiver<bool>,
}

impl Endpoint {
    /// Starts to serve at `local`, and returns the address that was bound.
    pub fn open(self, transport: Transport, local: SocketAddr) -> io::Result<SocketAddr> {
        match transport {
            Transport::Tcp => {
                let listener = std::net::TcpListener::bind(local)?;
                rustix::net::listen(&listener, BACKLOG)?;
                listener.set_nonblocking(true)?;
                let bound = listener.local_addr()?;
                self.watch(self.clone().serve_connections(TcpListener::from_std(listener)?));
                Ok(bound)
            }
            Transport::Udp => {
                let socket = std::net::UdpSocket::bind(local)?;
                // The kernel may grant less. What it then drops is counted at the end.
                let _ = rustix::net::sockopt::set_socket_recv_buffer_size(&socket, DATAGRAM_BUFFER);
                socket.set_nonblocking(true)?;
                let bound = socket.local_addr()?;
                self.watch(self.clone().serve_datagrams(UdpSocket::from_std(socket)?));
                Ok(bound)
            }
        }
    }

    /// Runs a listener, and notes it if it fails.
    fn watch(&self, listening: impl Future<Output = io::Result<()>> + Send + 'static) {
        let endpoint = self.clone();
        tokio::spawn(async move {
            if let Err(error) = listening.await {
                endpoint.shared.recorder.gap(format!("a listener failed: {error}"));
            }
            drop(endpoint);
        });
    }

    async fn serve_connections(mut self, listener: TcpListener) -> io::Result<()> {
        loop {
            tokio::select! {
                accepted = listener.accept() => self.serve_connection(accepted?.0).await,
                _ = self.finishing.changed() => break,
            }
        }
        // The kernel is asked directly: the runtime may not have heard of the last arrivals yet.
        let listener = listener.into_std()?;
        while let Some((stream, _)) = queued(listener.accept())? {
            stream.set_nonblocking(true)?;
            self.serve_connection(TcpStream::from_std(stream)?).await;
        }
        Ok(())
    }

    async fn serve_connection(&self, stream: TcpStream) {
        let permit = self.shared.connections.clone().acquire_owned().await;
        let endpoint = self.clone();
        tokio::spawn(async move {
            let _ = stream.set_nodelay(true);
            dispatch::serve(&endpoint.shared, endpoint.peer(), stream).await;
            drop((permit, endpoint));
        });
    }

    async fn serve_datagrams(mut self, socket: UdpSocket) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(LARGEST_DATAGRAM);
        loop {
            buffer.clear();
            let (_, sender) = tokio::select! {
                received = socket.recv_buf_from(&mut buffer) => received?,
                _ = self.finishing.changed() => break,
            };
            if let Some(answer) = self.hear(&buffer) {
                let _ = socket.send_to(&answer, sender).await;
            }
        }
        let socket = socket.into_std()?;
        buffer.resize(LARGEST_DATAGRAM, 0);
        while let Some(length) = queued(socket.recv(&mut buffer))? {
            self.hear(&buffer[..length]);
        }
        if has_dropped(&socket) {
            self.shared.recorder.gap("datagrams arrived faster than they could be recorded");
        }
        Ok(())
    }

    /// Records a datagram, and returns its answer if it is a DNS query.
    fn hear(&self, datagram: &[u8]) -> Option<Vec<u8>> {
        let answer = dns::answer(&self.shared.names, &self.shared.recorder, datagram);
        // On another port, whoever holds the address sees the query too.
        if answer.is_none() || self.original.port() != dns::PORT {
            self.shared.recorder.begin(Protocol::Udp, &self.peer(), None).append(datagram);
        }
        answer
    }

    fn peer(&self) -> Peer {
        Peer { host: self.shared.names.host_at(self.original.ip()), port: self.original.port() }
    }
}

fn queued<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}

/// Whether Linux's table of UDP sockets counts any drop for this one.
fn has_dropped(socket: &std::net::UdpSocket) -> bool {
    const INODE_COLUMN: usize = 9;
    let (Ok(stat), Ok(table)) = (rustix::fs::fstat(socket), std::fs::read_to_string("/proc/net/udp")) else {
        return false;
    };
    let inode = stat.st_ino.to_string();
    table.lines().any(|line| {
        let mut columns = line.split_whitespace();
        columns.nth(INODE_COLUMN) == Some(&inode) && columns.last() != Some("0")
    })
}
