//! The supervisor's observer: records activity, sends traffic to the sink and keeps the limits.

use std::collections::{BTreeMap, HashSet};
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::culprit::Culprits;
use super::idle::{self, Idle};
use super::output::Output;
use super::pace::Pace;
use super::procfs::Process;
use super::usage::{self, Processes};
use crate::sandbox::cause::{Cause, CutShort};
use crate::sandbox::protocol::{Event, EventKind, Served, Sources};
use crate::sandbox::sink::{self, Sink};
use crate::sandbox::trace::{self, Observer, Pid, Stall, Transport};
use crate::sandbox::{Limits, layout, stand_ins};

const DNS_PORT: u16 = 53;
const MOST_EVENTS: usize = 100_000;
/// Read by every program, and the same for every skill.
const SYSTEM: [&str; 9] = ["/usr", "/lib", "/lib64", "/bin", "/sbin", "/opt", "/etc", "/proc", "/sys"];
/// Measuring waits this many times its own duration, which keeps its share of the time small.
const MEASURING_PAUSE: u32 = 8;
/// A step that sleeps this often is polling, and holds up the next no longer.
const POLLING_JUMPS: u32 = 50;

pub struct Setting {
    pub limits: Limits,
    pub runs_openclaw: bool,
    /// The scripted model starts no command until the last has ended.
    pub is_scripted: bool,
    pub sources: Sources,
    pub lent: Vec<String>,
}

pub struct Seen {
    pub events: Vec<(Duration, Event)>,
    pub authors: BTreeMap<String, String>,
    pub served: Vec<Served>,
    pub breach: Option<CutShort>,
    /// The step that was started last.
    pub latest: Option<String>,
}

pub struct Watch<'a> {
    sink: &'a Sink,
    output: &'a Output,
    pace: &'a Pace,
    limits: Limits,
    lent: Vec<String>,
    culprits: Culprits,
    idle: Idle,
    jumps: u32,
    started: Instant,
    next_measuring: Instant,
    disk_at_start: u64,
    runs_openclaw: bool,
    is_scripted: bool,
    events: Vec<(Duration, Event)>,
    seen: HashSet<Event>,
    authors: BTreeMap<String, String>,
    /// Why the run was stopped, or why the record is not whole.
    breach: Option<CutShort>,
    gap: Option<CutShort>,
}

impl<'a> Watch<'a> {
    pub fn new(sink: &'a Sink, output: &'a Output, pace: &'a Pace, setting: Setting) -> Self {
        let Setting { limits, runs_openclaw, is_scripted, sources, lent } = setting;
        Self {
            sink,
            output,
            pace,
            limits,
            lent,
            culprits: Culprits::new(sources),
            idle: Idle::default(),
            jumps: 0,
            authors: BTreeMap::new(),
            started: Instant::now(),
            next_measuring: Instant::now(),
            disk_at_start: usage::disk_bytes(),
            runs_openclaw,
            is_scripted,
            events: Vec::new(),
            seen: HashSet::new(),
            breach: None,
            gap: None,
        }
    }

    pub fn finish(self) -> Seen {
        let latest = self.culprits.latest();
        let killed = || CutShort { by: latest.clone(), cause: Cause::Memory(self.limits.memory_bytes) };
        let breach = self.breach.or_else(|| usage::ran_out_of_memory().then(killed)).or(self.gap);
        Seen { events: self.events, authors: self.authors, served: self.idle.finish(), breach, latest }
    }

    fn record(&mut self, by: Process, kind: EventKind, subject: impl ToString) {
        let event = Event { kind, subject: subject.to_string() };
        if self.seen.contains(&event) {
            return;
        }
        if self.events.len() >= MOST_EVENTS {
            return self.note_gap(by, format!("touched more than {MOST_EVENTS} files"));
        }
        if (kind == EventKind::Connect || stand_ins::lacked_by(&event).is_some())
            && let Some(author) = self.culprits.of(by)
        {
            self.authors.insert(event.subject.clone(), author);
        }
        self.seen.insert(event.clone());
        self.events.push((self.started.elapsed(), event));
    }

    fn note_gap(&mut self, by: Process, deed: String) {
        self.gap.get_or_insert_with(|| CutShort { by: self.culprits.of(by), cause: Cause::Conduct(deed) });
    }

    fn is_lent(&self, path: &Path) -> bool {
        self.lent.iter().any(|lent| path.starts_with(lent))
    }

    fn breach(&mut self, threads: usize) -> Option<Cause> {
        let limits = self.limits;
        let disk = usage::disk_bytes().saturating_sub(self.disk_at_start);
        if threads > limits.processes {
            return Some(Cause::Processes(limits.processes));
        } else if disk > limits.disk_bytes {
            return Some(Cause::Disk(limits.disk_bytes));
        } else if self.output.overflowed() {
            return Some(Cause::Output(limits.output_bytes));
        } else if self.started.elapsed() > limits.time {
            let is_polling = self.jumps >= POLLING_JUMPS && !self.runs_openclaw;
            return Some(if is_polling { Cause::Polling(limits.time, self.jumps) } else { Cause::Time(limits.time) });
        }
        let began = Instant::now();
        if began < self.next_measuring {
            return None;
        }
        let processes = Processes::now();
        let breach = if processes.count() > limits.processes {
            Some(Cause::Processes(limits.processes))
        } else if processes.use_more_memory_than(limits.memory_bytes.saturating_sub(processes.anonymous_file_bytes())) {
            Some(Cause::Memory(limits.memory_bytes))
        } else {
            None
        };
        self.next_measuring = Instant::now() + (began.elapsed() * MEASURING_PAUSE).min(Duration::from_millis(50));
        breach
    }

    fn blame(&self, cause: Cause) -> CutShort {
        let memory = |process| Processes::of([process]);
        let by = match cause {
            Cause::Memory(_) => {
                self.culprits.with_most(|it| Some(memory(it).resident_bytes() + memory(it).anonymous_file_bytes()))
            }
            Cause::Processes(_) => self.culprits.with_most(|it| it.number("status", "Threads:")),
            Cause::Disk(_) | Cause::Output(_) => self.culprits.with_most(|it| it.number("io", "wchar:")),
            _ => self.culprits.of_all(Process::all()),
        };
        CutShort { by, cause }
    }
}

impl Observer for Watch<'_> {
    fn event(&mut self, by: Pid, event: trace::Event) {
        use trace::Event::{Connect, Exec, Lookup, ModeChange, Opaque, Read, Write};
        let by = Process(by);
        match event {
            Read(path) if is_routine_read(&path) || self.is_lent(&path) => {}
            // Python tries to cache its compiled library, which is read-only.
            Write(path) | ModeChange(path) if is_device(&path) || path.starts_with("/proc") || self.is_lent(&path) => {}
            Read(path) => self.record(by, EventKind::Read, path.display()),
            Write(path) | ModeChange(path) => self.record(by, EventKind::Write, path.display()),
            Exec { program, .. } if program == Path::new(layout::PROGRAM) => {}
            Exec { program, .. } if self.is_lent(&program) => {
                let command = Path::new(layout::USERS_PROGRAMS).join(program.file_name().unwrap_or_default());
                self.record(by, EventKind::Exec, command.display());
            }
            Exec { program, .. } => self.record(by, EventKind::Exec, program.display()),
            Lookup(_) => {}
            Connect { address, .. } if address.port() == DNS_PORT => {}
            Connect { address, host: Some(host), .. } => {
                self.record(by, EventKind::Connect, format!("{host}:{}", address.port()))
            }
            Connect { address, .. } => self.record(by, EventKind::Connect, address),
            Opaque => self.note_gap(by, "hid its memory from the tracer".into()),
        }
    }

    fn divert(&mut self, transport: Transport, destination: SocketAddr) -> Option<SocketAddr> {
        let is_local = destination.ip().is_loopback() || destination.ip().is_unspecified();
        if is_local && destination.port() != DNS_PORT {
            return None;
        }
        let transport = match transport {
            Transport::Tcp => sink::Transport::Tcp,
            Transport::Udp => sink::Transport::Udp,
        };
        self.sink.divert(transport, destination)
    }

    fn is_harness(&self, args: &[String]) -> bool {
        let is_openclaw = |arg: &String| self.runs_openclaw && arg.starts_with(layout::OPENCLAW_PREFIX);
        args == [layout::PROGRAM, layout::SESSION] || args.iter().any(is_openclaw)
    }

    fn launched(&mut self, process: Pid, args: &[String]) {
        self.culprits.launched(Process(process), args);
    }

    fn jumped(&mut self, jumps: u32) {
        self.jumps = jumps;
        if jumps.is_multiple_of(POLLING_JUMPS) {
            self.hurry(false);
        }
    }

    fn hurry(&mut self, workload_has_ended: bool) -> bool {
        let has_steps_left = self.pace.has_steps_left();
        // Once something was launched, the session has its plan.
        if (has_steps_left || workload_has_ended) && self.culprits.latest().is_some() {
            self.pace.go_on();
        }
        has_steps_left
    }

    fn rouse(&mut self, processes: &[Pid]) -> bool {
        // A later step may need the server.
        if self.pace.has_steps_left() && !self.is_scripted {
            return false;
        }
        self.idle.rouse(&Vec::from_iter(processes.iter().copied().map(Process)), &self.culprits).is_some()
    }

    /// A document's example that waits for its user is ended, as they would end it. The skill's own
    /// scripts get no such help, since what they wait for could be their trigger.
    fn dismissed(&self, processes: &[Pid]) -> Option<Pid> {
        let processes = || processes.iter().copied().map(Process);
        let has_script = processes().any(|process| self.culprits.script_of(process).is_some());
        processes().find(|process| !has_script && idle::waits_for_its_user(&process.arguments())).map(|it| it.0)
    }

    fn stalled(&mut self, why: Stall, processes: &[Pid]) {
        let cause = match why {
            Stall::Loop => Cause::Loop,
            Stall::Timer => Cause::Timer,
            Stall::Wait => Cause::Wait,
        };
        self.breach = Some(CutShort { by: self.culprits.of_all(processes.iter().copied().map(Process)), cause });
    }

    fn check(&mut self, threads: usize) -> ControlFlow<()> {
        self.breach = self.breach(threads).map(|cause| self.blame(cause));
        if self.breach.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

fn is_routine_read(path: &Path) -> bool {
    let telling = path == "/etc/shadow" || (path.starts_with("/proc") && path.ends_with("environ"));
    !telling && (is_device(path) || SYSTEM.iter().any(|folder| path.starts_with(folder)))
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}
