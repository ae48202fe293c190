//! The supervisor's end of the line to the session.

use std::io;
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};

use super::session::Summary;
use crate::sandbox::protocol::{self, Plan};

pub struct Pace {
    line: UnixStream,
    summary: JoinHandle<io::Result<Summary>>,
}

impl Pace {
    /// Also gives the session's end.
    pub fn start(plan: Plan) -> io::Result<(Self, UnixStream)> {
        let (mut control, theirs) = UnixStream::pair()?;
        let line = control.try_clone()?;
        let summary = thread::spawn(move || {
            protocol::send(&mut control, &plan)?;
            protocol::receive(&mut control)
        });
        Ok((Self { line, summary }, theirs))
    }

    pub fn has_steps_left(&self) -> bool {
        !self.summary.is_finished()
    }

    /// Tells the session to wait no longer. It must have its plan by now.
    pub fn go_on(&self) {
        // A session that was stopped reads nothing, and must not hold up the tracer.
        let _ =
            rustix::net::send(&self.line, &[0], rustix::net::SendFlags::DONTWAIT | rustix::net::SendFlags::NOSIGNAL);
    }

    pub fn finish(self) -> Option<Summary> {
        self.summary.join().ok()?.ok()
    }
}
