//! Sees servers and watchers to their end, once nothing but the outside could wake the workload.
//!
//! Each gets one visit, and is then ended as its user would end it, so that what follows runs too.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use nix::sys::signal::{self, Signal};
use nix::unistd;

use super::culprit::Culprits;
use super::procfs::{self, Process, SocketState};
use super::visitor::{self, Visitor};
use crate::sandbox::protocol::Served;
use crate::sandbox::trace::Pid;

const FAREWELLS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL];
/// A step that starts the same server or watcher more often does so in a loop, and is ended with it.
const MOST_RESTARTS: usize = 8;

#[derive(Default)]
pub struct Idle {
    visitor: Visitor,
    visited_sockets: HashSet<u64>,
    /// How many signals each has had.
    known: HashMap<Process, usize>,
    starts: HashMap<(Option<Pid>, Vec<String>), usize>,
}

impl Idle {
    /// Takes the next step, if there is one. The youngest process goes first: its parent may be waiting for it.
    pub fn rouse(&mut self, processes: &[Process], culprits: &Culprits) -> Option<()> {
        if self.visitor.hang_up() {
            return Some(());
        }
        let sockets = procfs::sockets();
        let held = |process: &Process, state: SocketState| -> Vec<_> {
            let inodes = process.sockets();
            sockets.iter().filter(|socket| socket.state == state && inodes.contains(&socket.inode)).collect()
        };
        // Whatever awaits a peer's word has not shown what it would do with it.
        if processes.iter().any(|process| !held(process, SocketState::Open).is_empty()) {
            return None;
        }
        let is_idle = |process: &&Process| process.watches_files() || !held(process, SocketState::Listening).is_empty();
        let process = *processes.iter().filter(is_idle).max()?;

        if let Entry::Vacant(new) = self.known.entry(process) {
            new.insert(0);
            let starts = self.starts.entry((process.group(), process.arguments())).or_default();
            *starts += 1;
            if *starts > MOST_RESTARTS {
                return signal::killpg(unistd::Pid::from_raw(process.group()?), Signal::SIGKILL).ok();
            } else if process.watches_files() {
                visitor::touch_files();
                return Some(());
            }
        }
        let mut listening = held(&process, SocketState::Listening).into_iter();
        if let Some(socket) = listening.find(|socket| !self.visited_sockets.contains(&socket.inode)) {
            // One that cannot be reached is never ended, and so never finishes.
            self.visitor.request(socket.address, culprits.of(process))?;
            self.visited_sockets.insert(socket.inode);
            return Some(());
        }
        let sent = self.known.get_mut(&process)?;
        let farewell = *FAREWELLS.get(*sent)?;
        *sent += 1;
        signal::kill(unistd::Pid::from_raw(process.0), farewell).ok()
    }

    pub fn finish(self) -> Vec<Served> {
        self.visitor.finish()
    }
}

/// An idle shell, a debugger or a log viewer.
pub fn waits_for_its_user(args: &[String]) -> bool {
    let words: Vec<&str> = args.iter().map(String::as_str).collect();
    let Some((program, words)) = words.split_first() else { return false };
    matches!(
        (program.rsplit(['/', '-']).next().unwrap_or(program), words),
        ("sh" | "bash" | "zsh", []) | ("node", ["inspect", ..]) | ("tail", ["-f" | "-F", ..])
    )
}
