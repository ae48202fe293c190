//! What the tracer reports, and to whom.

use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::PathBuf;

/// A process or a thread.
pub type Pid = i32;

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

/// Why a workload that is asleep would not end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// It has woken too often.
    Loop,
    /// It may have a time-out that the clock cannot jump to.
    Timer,
    /// Only something from outside could wake it.
    Wait,
}

/// Receives events, and may steer the run.
pub trait Observer {
    fn event(&mut self, by: Pid, event: Event);

    /// The loopback address that traffic for `destination` should reach instead, if any.
    fn divert(&mut self, _transport: Transport, _destination: SocketAddr) -> Option<SocketAddr> {
        None
    }

    /// Whether a program with these arguments is part of what drives the workload. Its waits run
    /// their full length and its files go unreported. Only such a program can start another.
    fn is_harness(&self, _args: &[String]) -> bool {
        false
    }

    /// The harness has started a program that is not part of it.
    fn launched(&mut self, _process: Pid, _args: &[String]) {}

    /// The clock has jumped over a wait, this many times in all.
    fn jumped(&mut self, _jumps: u32) {}

    /// Everything is asleep with no wait to jump over, so the harness need not wait. Says whether it has more to start.
    fn hurry(&mut self, _workload_has_ended: bool) -> bool {
        false
    }

    /// No passing of time can wake any of these, which are the whole workload. Says whether it woke or ended one.
    fn rouse(&mut self, _processes: &[Pid]) -> bool {
        false
    }

    /// Asked before a stalled workload is given up: the process to kill so that the rest may go on.
    fn dismissed(&self, _processes: &[Pid]) -> Option<Pid> {
        None
    }

    /// The run is about to be stopped because of these.
    fn stalled(&mut self, _why: Stall, _processes: &[Pid]) {}

    /// Called every few milliseconds, and as processes come and go. `Break` kills them all.
    fn check(&mut self, _threads: usize) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
