//! The raw ptrace and process calls. The safe wrappers on offer drop real-time signals and lack
//! `PTRACE_LISTEN`, and a tracer needs both.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{mem, ptr};

use libc::{c_int, c_long, c_void};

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

/// A child that has been seized, and will say why if it cannot start its program.
pub struct Child {
    pub pid: Tid,
    failure: io::PipeReader,
}

impl Child {
    /// Forks, seizes the child, and lets it run `prepare` and then `command`.
    pub fn spawn(mut command: Command, prepare: impl Fn() -> io::Result<()>) -> io::Result<Self> {
        let (mut from_parent, mut to_child) = io::pipe()?;
        let (mut failure, mut to_parent) = io::pipe()?;
        // SAFETY: the child only execs or exits. It allocates, which the C libraries of Linux
        // allow after a fork, and takes no lock that another thread holds for writing.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            drop(to_child);
            let started = (|| {
                // Only a dumpable process can be seized.
                rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::Dumpable)?;
                to_parent.write_all(&[0])?;
                from_parent.read_exact(&mut [0])?;
                prepare()?;
                Err::<(), _>(command.exec())
            })();
            let code = started.err().and_then(|error| error.raw_os_error());
            let _ = to_parent.write_all(&code.unwrap_or(libc::EINVAL).to_ne_bytes());
            // SAFETY: ends the child without running the parent's exit handlers.
            unsafe { libc::_exit(127) }
        }
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        drop(to_parent);
        failure.read_exact(&mut [0])?;
        let options = libc::PTRACE_O_EXITKILL
            | libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACEEXEC
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK;
        if let Err(error) = request(libc::PTRACE_SEIZE as _, pid, options as usize) {
            kill(pid);
            // SAFETY: a null status pointer is allowed.
            unsafe { libc::waitpid(pid, ptr::null_mut(), 0) };
            let message = format!("this system does not allow ptrace: {error}");
            return Err(io::Error::new(error.kind(), message));
        }
        to_child.write_all(&[0])?;
        Ok(Self { pid, failure })
    }

    /// Why the child ended without starting its program. Call it only in that case.
    pub fn failure(mut self) -> io::Error {
        let mut code = [0; 4];
        match self.failure.read_exact(&mut code) {
            Ok(()) => io::Error::from_raw_os_error(i32::from_ne_bytes(code)),
            Err(_) => io::Error::other("the command was killed before it started"),
        }
    }
}

/// The next state change among this thread's children and tracees.
pub fn wait() -> io::Result<Waited> {
    let mut status = 0;
    let flags = libc::__WALL | libc::__WNOTHREAD | libc::WNOHANG;
    // SAFETY: `status` outlives the call.
    match unsafe { libc::waitpid(-1, &raw mut status, flags) } {
        0 => Ok(Waited::Nothing),
        -1 => match io::Error::last_os_error() {
            error if error.raw_os_error() == Some(libc::ECHILD) => Ok(Waited::NoChildren),
            error => Err(error),
        },
        tid => Ok(Waited::Changed(tid, status)),
    }
}

// A tracee can be killed at any moment, and then these requests fail. Its death is reported by
// `wait`, so the failure needs no handling.

pub fn resume(tid: Tid, signal: c_int) {
    let _ = request(libc::PTRACE_CONT as _, tid, signal as usize);
}

/// Resumes a tracee, to stop again when its current system call returns.
pub fn resume_until_return(tid: Tid) {
    let _ = request(libc::PTRACE_SYSCALL as _, tid, 0);
}

/// Leaves a tracee stopped by job control, until `SIGCONT`.
pub fn listen(tid: Tid) {
    let _ = request(libc::PTRACE_LISTEN as _, tid, 0);
}

pub fn interrupt(tid: Tid) {
    let _ = request(libc::PTRACE_INTERRUPT as _, tid, 0);
}

pub fn kill(tid: Tid) {
    // SAFETY: takes no pointers.
    unsafe { libc::kill(tid, libc::SIGKILL) };
}

/// The id that a thread had before its `execve`.
pub fn former_tid(tid: Tid) -> io::Result<Tid> {
    let mut message: libc::c_ulong = 0;
    request(libc::PTRACE_GETEVENTMSG as _, tid, &raw mut message as usize)?;
    Ok(message as Tid)
}

pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn of(tid: Tid) -> io::Result<Self> {
        // SAFETY: the struct holds only integers.
        let mut registers = Self(unsafe { mem::zeroed() });
        registers.transfer(libc::PTRACE_GETREGSET as _, tid)?;
        Ok(registers)
    }

    pub fn set_result(mut self, tid: Tid, result: i64) -> io::Result<()> {
        *self.result_register() = result as u64;
        self.transfer(libc::PTRACE_SETREGSET as _, tid)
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

    fn transfer(&mut self, operation: c_int, tid: Tid) -> io::Result<()> {
        let mut buffer = libc::iovec { iov_base: (&raw mut self.0).cast(), iov_len: size_of_val(&self.0) };
        let set = libc::NT_PRSTATUS as usize as *mut c_void;
        // SAFETY: the kernel stays within `buffer`, which describes `self.0`.
        checked(unsafe { libc::ptrace(operation as _, tid, set, &raw mut buffer) })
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

fn request(operation: c_int, tid: Tid, data: usize) -> io::Result<()> {
    // SAFETY: callers pass a plain value, or a pointer to what the operation writes.
    checked(unsafe { libc::ptrace(operation as _, tid, ptr::null_mut::<c_void>(), data) })
}

fn checked(result: c_long) -> io::Result<()> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
