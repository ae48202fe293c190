//! Watches a command and all its descendants: files, programs and connections.
//!
//! A seccomp filter stops only the system calls of interest, and ptrace reads their arguments.
//! No privilege is needed. Tracing works on Linux for x86-64 and AArch64.

use std::io;
use std::process::Command;

#[cfg(target_os = "linux")]
mod linux;
mod observer;
mod run;

pub use observer::{Event, Observer, Pid, Stall, Transport};
pub use run::{Ending, Options};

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
