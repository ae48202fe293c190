//! The ptrace and process calls. Some are made raw: the safe wrappers on offer drop real-time
//! signals, lack `PTRACE_LISTEN`, and leave registers uninitialised for a 32-bit tracee.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::time::Duration;
use std::{io, mem, ptr};

use libc::{c_int, c_long, c_void};
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use rustix::io::Errno;
use rustix::process::WaitOptions;

pub type Tid = libc::pid_t;

/// A system call's number and arguments, as they were on entry.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub number: c_long,
    pub args: [u64; 6],
}

pub enum Waited {
    Changed(Tid, c_int),
    Nothing,
    NoChildren,
}

/// Starts to trace a process and all that it will start. They die if the tracer does.
pub fn seize(pid: Tid) -> io::Result<()> {
    let options = Options::PTRACE_O_EXITKILL
        | Options::PTRACE_O_TRACESYSGOOD
        | Options::PTRACE_O_TRACESECCOMP
        | Options::PTRACE_O_TRACEEXEC
        | Options::PTRACE_O_TRACECLONE
        | Options::PTRACE_O_TRACEFORK
        | Options::PTRACE_O_TRACEVFORK;
    Ok(ptrace::seize(Pid::from_raw(pid), options)?)
}

/// The next state change among this thread's children and tracees.
pub fn wait() -> io::Result<Waited> {
    let flags = libc::__WALL | libc::__WNOTHREAD | libc::WNOHANG;
    match rustix::process::wait(WaitOptions::from_bits_retain(flags as u32)) {
        Ok(Some((tid, status))) => Ok(Waited::Changed(tid.as_raw_nonzero().get(), status.as_raw())),
        Ok(None) => Ok(Waited::Nothing),
        Err(Errno::CHILD) => Ok(Waited::NoChildren),
        Err(error) => Err(error.into()),
    }
}

// A tracee can be killed at any moment, and then these requests fail. Its death is reported by
// `wait`, so the failure needs no handling.

pub fn resume(tid: Tid, signal: c_int) {
    // SAFETY: this request takes its data for a signal's number, and follows no pointer.
    unsafe { libc::ptrace(libc::PTRACE_CONT, tid, ptr::null_mut::<c_void>(), signal as usize) };
}

/// Resumes a tracee, to stop again when its current system call returns.
pub fn resume_until_return(tid: Tid) {
    let _ = ptrace::syscall(Pid::from_raw(tid), None);
}

/// Leaves a tracee stopped by job control, until `SIGCONT`.
pub fn listen(tid: Tid) {
    // SAFETY: this request ignores its address and data.
    unsafe { libc::ptrace(libc::PTRACE_LISTEN, tid, ptr::null_mut::<c_void>(), 0_usize) };
}

pub fn interrupt(tid: Tid) {
    let _ = ptrace::interrupt(Pid::from_raw(tid));
}

pub fn kill(tid: Tid) {
    let _ = signal::kill(Pid::from_raw(tid), Signal::SIGKILL);
}

/// The other id in an event: the one that a thread had before its `execve`, or that of its new child.
pub fn event_tid(tid: Tid) -> io::Result<Tid> {
    Ok(ptrace::getevent(Pid::from_raw(tid))? as Tid)
}

enum Direction {
    FromTracee,
    ToTracee,
}

pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn of(tid: Tid) -> io::Result<Self> {
        // SAFETY: the struct holds only integers.
        let mut registers = Self(unsafe { mem::zeroed() });
        registers.transfer(Direction::FromTracee, tid)?;
        Ok(registers)
    }

    pub fn set_result(mut self, tid: Tid, result: i64) -> io::Result<()> {
        *self.result_register() = result as u64;
        self.transfer(Direction::ToTracee, tid)
    }

    pub fn result(&mut self) -> i64 {
        *self.result_register() as i64
    }

    #[cfg(target_arch = "x86_64")]
    pub fn call(&self) -> Call {
        let r = &self.0;
        Call { number: r.orig_rax as c_long, args: [r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9] }
    }

    #[cfg(target_arch = "aarch64")]
    pub fn call(&self) -> Call {
        Call { number: self.0.regs[8] as c_long, args: std::array::from_fn(|index| self.0.regs[index]) }
    }

    fn result_register(&mut self) -> &mut u64 {
        #[cfg(target_arch = "x86_64")]
        return &mut self.0.rax;
        #[cfg(target_arch = "aarch64")]
        return &mut self.0.regs[0];
    }

    fn transfer(&mut self, direction: Direction, tid: Tid) -> io::Result<()> {
        let request = match direction {
            Direction::FromTracee => libc::PTRACE_GETREGSET,
            Direction::ToTracee => libc::PTRACE_SETREGSET,
        };
        let mut buffer = libc::iovec { iov_base: (&raw mut self.0).cast(), iov_len: size_of_val(&self.0) };
        let set = libc::NT_PRSTATUS as usize as *mut c_void;
        // SAFETY: both requests stay within `buffer`, which describes `self.0`, where any bits are valid.
        let result = unsafe { libc::ptrace(request, tid, set, &raw mut buffer) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

/// A clock's reading, as the kernel compares it with absolute time-outs.
pub fn time(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Where a function lies in the vDSO, which is the same image in every process.
pub fn vdso_offset(symbol: &CStr) -> Option<u64> {
    // SAFETY: both strings end in NUL, and the addresses are only subtracted.
    unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        let vdso = libc::dlopen(c"linux-vdso.so.1".as_ptr(), flags);
        if vdso.is_null() {
            return None;
        }
        let address = libc::dlsym(vdso, symbol.as_ptr()) as u64;
        address.checked_sub(libc::getauxval(libc::AT_SYSINFO_EHDR))
    }
}
