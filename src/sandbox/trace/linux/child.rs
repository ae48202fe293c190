//! Starting the first tracee.
//!
//! `Command::spawn` cannot do it: that returns only after `execve`, which the filters stop for a
//! tracer that must be attached by then.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use nix::unistd::{ForkResult, fork};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

use super::filter::Filters;
use super::sys::{self, Tid};

/// A child that has been seized, and will say why if it cannot start its program.
pub struct Child {
    pub pid: Tid,
    failure: PipeReader,
}

impl Child {
    /// Forks, seizes the child, and lets it run `command` under `filters`.
    ///
    /// Few things are safe after a fork among threads, so this takes data and no code to run.
    #[expect(unsafe_code, reason = "the child must be seized between fork and exec")]
    pub fn spawn(mut command: Command, filters: &Filters) -> io::Result<Self> {
        let (from_parent, mut to_child) = io::pipe()?;
        let (mut failure, mut to_parent) = io::pipe()?;
        // SAFETY: the child runs only `exec_once_seized`, and neither returns nor unwinds into the caller.
        let ForkResult::Parent { child } = (unsafe { fork() })? else {
            drop(to_child);
            let start = AssertUnwindSafe(|| exec_once_seized(&mut command, filters, from_parent, &mut to_parent));
            let code = catch_unwind(start).ok().and_then(|started| started.err()?.raw_os_error());
            let _ = to_parent.write_all(&code.unwrap_or(libc::EINVAL).to_ne_bytes());
            // SAFETY: ends the child without running the parent's exit handlers.
            unsafe { libc::_exit(127) }
        };
        let pid = child.as_raw();
        drop(to_parent);
        failure.read_exact(&mut [0])?;
        if let Err(error) = sys::seize(pid) {
            sys::kill(pid);
            let _ = nix::sys::wait::waitpid(child, None);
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

/// Runs in the forked child, where a lock that another thread held is never released.
///
/// All is plain system calls but `exec`. That allocates, which the C libraries of Linux allow after
/// a fork; it reads the environment, which only unsafe code locks for writing; and it runs the
/// command's `pre_exec` hooks, whose authors have promised that they are fit for this place.
fn exec_once_seized(
    command: &mut Command,
    filters: &Filters,
    mut from_parent: PipeReader,
    to_parent: &mut PipeWriter,
) -> io::Result<()> {
    // Only a dumpable process can be seized.
    set_dumpable_behavior(DumpableBehavior::Dumpable)?;
    to_parent.write_all(&[0])?;
    from_parent.read_exact(&mut [0])?;
    filters.install()?;
    Err(command.exec())
}
