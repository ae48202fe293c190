//! What the tracer reports, and to whom.

use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::PathBuf;

/// Something that a traced process did, or tried and was then denied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Opened an existing file or folder. The path is absolute, with links resolved.
    Read(PathBuf),
    /// Created, changed, moved or removed a path.
    Write(PathBuf),
    /// Changed a path's permission bits, which Landlock cannot deny.
    ModeChange(PathBuf),
    /// Started a program. Its last path component is as the caller named it, link or not.
    Exec { program: PathBuf, args: Vec<String> },
    /// Asked a DNS server about a name.
    Lookup(String),
    /// Connected or sent to an address. `host` is the name that DNS gave that address for.
    Connect { transport: Transport, address: SocketAddr, host: Option<String> },
    /// Made its memory unreadable, so that some of its accesses were not seen.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Transport {
    Tcp,
    Udp,
}

/// Receives events, and may steer the run.
pub trait Observer {
    fn event(&mut self, event: Event);

    /// The loopback address that traffic for `destination` should reach instead, if any.
    fn divert(&mut self, _transport: Transport, _destination: SocketAddr) -> Option<SocketAddr> {
        None
    }

    /// Whether a program with these arguments is part of what drives the workload. Its waits run
    /// their full length and its files go unreported. Only such a program can start another.
    fn is_harness(&self, _args: &[String]) -> bool {
        false
    }

    /// Asked when all of `stalled` would wait for ever: whether to kill this one of them and go on.
    fn may_dismiss(&self, _args: &[String], _stalled: &[String]) -> bool {
        false
    }

    /// Called every few milliseconds, and as processes come and go. `Break` kills them all.
    fn check(&mut self, _threads: usize) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
