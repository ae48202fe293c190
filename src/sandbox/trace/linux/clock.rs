//! A clock that can jump forward.
//!
//! Time passes normally while anything is working, so network time-outs keep their meaning. When
//! everything is asleep the tracer jumps to the earliest deadline and ends that wait as timed out.
//! From the first jump on, each process's vDSO is patched to make real system calls, whose answers
//! are shifted. That needs no preloaded library, and so works for static programs too.

use std::ffi::CStr;
use std::time::Duration;

use libc::{CLOCK_MONOTONIC, CLOCK_REALTIME, c_long, clockid_t};

use super::process::{self, Memory};
use super::sys::{self, Call, Tid};

/// The clock does not jump over longer waits, which stand for "for ever".
const LONGEST_WAIT: Duration = Duration::from_secs(400 * 24 * 60 * 60);

/// How a system call states its time-out, and in which argument.
#[derive(Clone, Copy)]
pub enum Timeout {
    Milliseconds(usize),
    Timespec(usize),
    #[cfg(target_arch = "x86_64")]
    Timeval(usize),
}

pub const WAITS: &[(c_long, Timeout)] = &[
    (libc::SYS_nanosleep, Timeout::Timespec(0)),
    (libc::SYS_clock_nanosleep, Timeout::Timespec(2)),
    (libc::SYS_ppoll, Timeout::Timespec(2)),
    (libc::SYS_pselect6, Timeout::Timespec(4)),
    (libc::SYS_epoll_pwait, Timeout::Milliseconds(3)),
    (libc::SYS_epoll_pwait2, Timeout::Timespec(3)),
    (libc::SYS_rt_sigtimedwait, Timeout::Timespec(2)),
    (libc::SYS_futex, Timeout::Timespec(3)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_poll, Timeout::Milliseconds(2)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_select, Timeout::Timeval(4)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_epoll_wait, Timeout::Milliseconds(3)),
];

/// The calls that tell the time, with their names in the vDSO.
#[cfg(target_arch = "x86_64")]
pub const READINGS: &[(c_long, &CStr)] = &[
    (libc::SYS_clock_gettime, c"__vdso_clock_gettime"),
    (libc::SYS_gettimeofday, c"__vdso_gettimeofday"),
    (libc::SYS_time, c"__vdso_time"),
];
#[cfg(target_arch = "aarch64")]
pub const READINGS: &[(c_long, &CStr)] =
    &[(libc::SYS_clock_gettime, c"__kernel_clock_gettime"), (libc::SYS_gettimeofday, c"__kernel_gettimeofday")];

#[derive(Default)]
pub struct Clock {
    skipped: Duration,
}

/// A system call that is blocked until `deadline` at the latest.
#[derive(Clone, Copy)]
pub struct Wait {
    call: Call,
    /// `None` if that is too far off to jump to.
    pub deadline: Option<Duration>,
    /// The tracer has interrupted it because its time is up.
    pub expired: bool,
}

impl Clock {
    pub fn now(&self) -> Duration {
        self.read(CLOCK_MONOTONIC)
    }

    pub fn has_jumped(&self) -> bool {
        !self.skipped.is_zero()
    }

    pub fn jump_to(&mut self, deadline: Duration) {
        self.skipped += deadline.saturating_sub(self.now());
    }

    /// The wait that `call` starts, if it has a time-out.
    pub fn wait(&self, memory: &Memory, call: &Call) -> Option<Wait> {
        let (_, timeout) = WAITS.iter().find(|(number, _)| *number == call.number)?;
        let stated = match *timeout {
            Timeout::Milliseconds(at) => Duration::from_millis(u64::try_from(call.args[at] as i32).ok()?),
            Timeout::Timespec(at) => read_time(memory, call.args[at], 1)?,
            #[cfg(target_arch = "x86_64")]
            Timeout::Timeval(at) => read_time(memory, call.args[at], 1000)?,
        };
        let length = match absolute_on(call) {
            Some(clock) => stated.saturating_sub(self.read(clock)),
            None => stated,
        };
        let deadline = (length <= LONGEST_WAIT).then(|| self.now() + length);
        Some(Wait { call: *call, deadline, expired: false })
    }

    /// Shifts the answer of a call from [`READINGS`], and gives its new result.
    pub fn shift(&self, memory: &Memory, call: &Call, result: i64) -> i64 {
        let [first, second, ..] = call.args;
        match call.number {
            _ if result < 0 => {}
            libc::SYS_clock_gettime if counts_cpu_time(first as i32) => {}
            libc::SYS_clock_gettime => self.shift_in_place(memory, second, 1),
            libc::SYS_gettimeofday => self.shift_in_place(memory, first, 1000),
            _ => {
                let seconds = self.read(CLOCK_REALTIME).as_secs() as i64;
                memory.write(first, &seconds.to_ne_bytes());
                return seconds;
            }
        }
        result
    }

    fn shift_in_place(&self, memory: &Memory, at: u64, nanoseconds_a_unit: u32) {
        if let Some(time) = read_time(memory, at, nanoseconds_a_unit) {
            let time = time.saturating_add(self.skipped);
            let units = u64::from(time.subsec_nanos() / nanoseconds_a_unit);
            memory.write(at, [time.as_secs(), units].map(u64::to_ne_bytes).as_flattened());
        }
    }

    fn read(&self, clock: clockid_t) -> Duration {
        sys::time(clock) + self.skipped
    }
}

impl Wait {
    /// Leaves what the kernel would have on a time-out, and gives the call's result.
    pub fn time_out(&self, memory: &Memory) -> i64 {
        #[cfg(target_arch = "x86_64")]
        let is_select = [libc::SYS_pselect6, libc::SYS_select].contains(&self.call.number);
        #[cfg(not(target_arch = "x86_64"))]
        let is_select = self.call.number == libc::SYS_pselect6;
        if is_select {
            let [descriptors, read, write, except, remaining, _] = self.call.args;
            let empty = vec![0; (descriptors as u16 as usize).div_ceil(64) * 8];
            for set in [read, write, except] {
                memory.write(set, &empty);
            }
            memory.write(remaining, &[0; 16]);
        }
        match self.call.number {
            libc::SYS_futex => -i64::from(libc::ETIMEDOUT),
            libc::SYS_rt_sigtimedwait => -i64::from(libc::EAGAIN),
            _ => 0,
        }
    }
}

/// Makes a process ask the kernel for the time, where the tracer can shift the answer.
pub fn bypass_vdso(tid: Tid) {
    let (Some(base), Ok(memory)) = (process::vdso_address(tid), Memory::of(tid)) else {
        return;
    };
    for (number, symbol) in READINGS {
        if let Some(offset) = sys::vdso_offset(symbol) {
            memory.write(base + offset, &system_call_stub(*number as u32));
        }
    }
}

/// `mov eax, number; syscall; ret`
#[cfg(target_arch = "x86_64")]
fn system_call_stub(number: u32) -> Vec<u8> {
    [&[0xb8][..], &number.to_le_bytes(), &[0x0f, 0x05, 0xc3]].concat()
}

/// `bti c; mov x8, number; svc 0; ret`
#[cfg(target_arch = "aarch64")]
fn system_call_stub(number: u32) -> Vec<u8> {
    let code = [0xd503_245f, 0xd280_0008 | number << 5, 0xd400_0001, 0xd65f_03c0];
    code.map(u32::to_le_bytes).concat()
}

/// The clock that a call's time-out is a reading of, unless it is a length.
fn absolute_on(call: &Call) -> Option<clockid_t> {
    let [first, second] = [call.args[0] as i32, call.args[1] as i32];
    let real = match call.number {
        libc::SYS_clock_nanosleep if second & libc::TIMER_ABSTIME != 0 => first == CLOCK_REALTIME,
        libc::SYS_futex if second & libc::FUTEX_CMD_MASK == libc::FUTEX_WAIT_BITSET => {
            second & libc::FUTEX_CLOCK_REALTIME != 0
        }
        _ => return None,
    };
    Some(if real { CLOCK_REALTIME } else { CLOCK_MONOTONIC })
}

fn counts_cpu_time(clock: i32) -> bool {
    clock < 0 || [libc::CLOCK_PROCESS_CPUTIME_ID, libc::CLOCK_THREAD_CPUTIME_ID].contains(&clock)
}

fn read_time(memory: &Memory, at: u64, nanoseconds_a_unit: u32) -> Option<Duration> {
    let [seconds, units] = memory.words(at)?;
    let fraction = Duration::from_nanos(units.checked_mul(nanoseconds_a_unit.into())?);
    Duration::from_secs(seconds).checked_add(fraction)
}
