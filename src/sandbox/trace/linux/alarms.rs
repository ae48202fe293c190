//! Whatever else than a wait's own time-out could wake a sleeping workload.

use std::collections::HashSet;
use std::fs;

use libc::c_long;

use super::clock::{self, Timeout};
use super::process::{self, Status};
use super::sys::{Call, Tid};

/// Kernel timers. They run in real time, whatever the shifted clock says.
pub const TIMERS: &[c_long] = &[
    libc::SYS_setitimer,
    libc::SYS_timer_settime,
    libc::SYS_timerfd_settime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_alarm,
];
/// `SO_RCVTIMEO` and its form for 64-bit time, with which a plain `accept` is a sleep.
pub const SOCKET_TIMEOUTS: [i32; 2] = [libc::SO_RCVTIMEO, 66];

/// Calls that only another process can end. The tracer follows a resumed wait that has a time-out.
const UNTIMED: &[c_long] = &[
    libc::SYS_wait4,
    libc::SYS_waitid,
    libc::SYS_rt_sigsuspend,
    libc::SYS_restart_syscall,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_pause,
];
const RECEIVES: [c_long; 6] =
    [libc::SYS_accept, libc::SYS_accept4, libc::SYS_read, libc::SYS_readv, libc::SYS_recvfrom, libc::SYS_recvmsg];

#[derive(Default)]
pub struct Alarms {
    /// A timer is its process's, and outlives both the thread that set it and an `execve`.
    processes: HashSet<Tid>,
    /// Descriptors can be handed on, so these hold for the whole run.
    timer_descriptor: bool,
    socket_timeout: bool,
}

impl Alarms {
    /// Whether `call` sets one.
    pub fn notice(&mut self, tid: Tid, call: &Call) -> bool {
        if call.number == libc::SYS_setsockopt {
            self.socket_timeout = true;
        } else if TIMERS.contains(&call.number) {
            self.processes.extend(Status::of(tid).and_then(|status| status.process()));
            self.timer_descriptor |= call.number == libc::SYS_timerfd_settime;
        } else {
            return false;
        }
        true
    }

    pub fn forget(&mut self, ended: Tid) {
        self.processes.remove(&ended);
    }

    pub fn may_ring(&self) -> bool {
        !self.processes.is_empty()
    }

    /// Whether time alone can never wake this sleeping thread. A call that is not known here may.
    pub fn cannot_wake(&self, tid: Tid) -> bool {
        if self.timer_descriptor {
            return false;
        }
        let Some(call) = process::blocked_in(tid) else {
            return Status::of(tid).is_some_and(|status| status.has_ended());
        };
        if RECEIVES.contains(&call.number) {
            let source = fs::read_link(process::descriptor(tid, call.args[0])).unwrap_or_default();
            return match source.to_string_lossy().split_once(':') {
                Some(("socket", _)) => !self.socket_timeout,
                Some(("pipe" | "anon_inode", _)) => true,
                _ => false,
            };
        }
        match clock::WAITS.iter().find(|(number, _)| *number == call.number) {
            Some((_, Timeout::Milliseconds(at))) => (call.args[*at] as i32) < 0,
            Some((_, Timeout::Timespec(at))) => call.args[*at] == 0,
            #[cfg(target_arch = "x86_64")]
            Some((_, Timeout::Timeval(at))) => call.args[*at] == 0,
            None => UNTIMED.contains(&call.number),
        }
    }
}
