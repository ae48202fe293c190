//! Watches a command and all its descendants: files, programs and connections.
//!
//! A seccomp filter stops only the system calls of interest, and ptrace reads their arguments.
//! No privilege is needed. Tracing works on Linux for x86-64 and AArch64.

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

#[cfg(target_os = "linux")]
mod linux;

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

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Deny the system calls that reach past a sandbox or blind the tracer.
    pub confine: bool,
    /// Whenever everything is asleep, move the clock to the next time-out.
    pub skip_waits: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every process ended by itself. Holds the first one's status.
    Exited(ExitStatus),
    /// The observer stopped the run.
    Stopped,
    /// These commands would have waited for ever. Only with [`Options::skip_waits`].
    Stalled(Vec<String>),
}

/// Runs `command` until it and all its background processes have ended, or the observer stops it.
///
/// The calling thread must have no other child processes.
#[cfg(target_os = "linux")]
pub fn supervise(command: Command, options: Options, observer: &mut dyn Observer) -> io::Result<Ending> {
    linux::supervise(command, options, observer)
}

#[cfg(not(target_os = "linux"))]
pub fn supervise(_: Command, _: Options, _: &mut dyn Observer) -> io::Result<Ending> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "tracing a command needs Linux"))
}

#[cfg(all(test, target_os = "linux"))]
mod tests;
