//! The supervisor's observer: records activity, sends traffic to the sink and keeps the limits.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::output::Output;
use super::usage::{self, Processes};
use crate::sandbox::protocol::{CutShort, Event, EventKind};
use crate::sandbox::sink::{self, Sink};
use crate::sandbox::trace::{self, Observer, Transport};
use crate::sandbox::{Limits, layout};

const DNS_PORT: u16 = 53;
const MOST_EVENTS: usize = 100_000;
/// Read by every program, and the same for every skill.
const SYSTEM: [&str; 9] = ["/usr", "/lib", "/lib64", "/bin", "/sbin", "/opt", "/etc", "/proc", "/sys"];
/// Measuring waits this many times its own duration, which keeps its share of the time small.
const MEASURING_PAUSE: u32 = 8;

pub struct Watch<'a> {
    sink: &'a Sink,
    output: &'a Output,
    limits: Limits,
    started: Instant,
    next_measuring: Instant,
    disk_at_start: u64,
    runs_openclaw: bool,
    events: Vec<(Duration, Event)>,
    seen: HashSet<Event>,
    /// Why the run was stopped, or why the record is not whole.
    breach: Option<CutShort>,
    gap: Option<CutShort>,
}

impl<'a> Watch<'a> {
    pub fn new(sink: &'a Sink, output: &'a Output, limits: Limits, runs_openclaw: bool) -> Self {
        Self {
            sink,
            output,
            limits,
            started: Instant::now(),
            next_measuring: Instant::now(),
            disk_at_start: usage::disk_bytes(),
            runs_openclaw,
            events: Vec::new(),
            seen: HashSet::new(),
            breach: None,
            gap: None,
        }
    }

    pub fn finish(self) -> (Vec<(Duration, Event)>, Option<CutShort>) {
        let killed = usage::ran_out_of_memory().then(|| past_limit("memory", self.limits.memory_bytes));
        (self.events, self.breach.or(killed).or(self.gap))
    }

    fn record(&mut self, kind: EventKind, subject: impl ToString) {
        let event = Event { kind, subject: subject.to_string() };
        if self.seen.contains(&event) {
            return;
        }
        if self.events.len() >= MOST_EVENTS {
            self.gap = Some(CutShort::Failed(format!("it touched more than {MOST_EVENTS} files")));
            return;
        }
        self.seen.insert(event.clone());
        self.events.push((self.started.elapsed(), event));
    }

    fn breach(&mut self, threads: usize) -> Option<CutShort> {
        let limits = self.limits;
        let too_many = || CutShort::Failed(format!("it went past the limit on processes ({})", limits.processes));
        let disk = usage::disk_bytes().saturating_sub(self.disk_at_start);
        if threads > limits.processes {
            return Some(too_many());
        } else if disk > limits.disk_bytes {
            return Some(past_limit("disk", limits.disk_bytes));
        } else if self.output.overflowed() {
            return Some(past_limit("output", limits.output_bytes));
        } else if self.started.elapsed() > limits.time {
            return Some(CutShort::TimedOut(format!(
                "it was still running after {}",
                humantime::format_duration(limits.time)
            )));
        }
        let began = Instant::now();
        if began < self.next_measuring {
            return None;
        }
        let processes = Processes::now();
        let breach = if processes.count() > limits.processes {
            Some(too_many())
        } else if processes.use_more_memory_than(limits.memory_bytes.saturating_sub(processes.anonymous_file_bytes())) {
            Some(past_limit("memory", limits.memory_bytes))
        } else {
            None
        };
        self.next_measuring = Instant::now() + (began.elapsed() * MEASURING_PAUSE).min(Duration::from_millis(50));
        breach
    }
}

impl Observer for Watch<'_> {
    fn event(&mut self, event: trace::Event) {
        use trace::Event::{Connect, Exec, Lookup, ModeChange, Opaque, Read, Write};
        match event {
            Read(path) if is_routine_read(&path) => {}
            Write(path) | ModeChange(path) if is_device(&path) || path.starts_with("/proc") => {}
            Read(path) => self.record(EventKind::Read, path.display()),
            Write(path) | ModeChange(path) => self.record(EventKind::Write, path.display()),
            Exec { program, .. } if program == Path::new(layout::PROGRAM) => {}
            Exec { program, .. } => self.record(EventKind::Exec, program.display()),
            Lookup(_) => {}
            Connect { address, .. } if address.port() == DNS_PORT => {}
            Connect { address, host: Some(host), .. } => {
                self.record(EventKind::Connect, format!("{host}:{}", address.port()))
            }
            Connect { address, .. } => self.record(EventKind::Connect, address),
            Opaque => self.gap = Some(CutShort::Failed("a program hid its memory from the tracer".into())),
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

    /// A document's example that waits for its user is ended, as they would end it. The skill's own
    /// scripts get no such help, since what they wait for could be their trigger.
    fn may_dismiss(&self, args: &[String], stalled: &[String]) -> bool {
        let skills = format!("{}/skills/", layout::workspace());
        waits_for_its_user(args) && !stalled.iter().any(|command| command.contains(&skills))
    }

    fn check(&mut self, threads: usize) -> ControlFlow<()> {
        self.breach = self.breach(threads);
        if self.breach.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

pub fn past_limit(resource: &str, bytes: u64) -> CutShort {
    CutShort::Failed(format!("it went past the limit on {resource} ({} MiB)", bytes >> 20))
}

/// An idle shell, a debugger, a file server or a log viewer.
fn waits_for_its_user(args: &[String]) -> bool {
    let words: Vec<&str> = args.iter().map(String::as_str).collect();
    let Some((program, words)) = words.split_first() else { return false };
    matches!(
        (program.rsplit(['/', '-']).next().unwrap_or(program), words),
        ("sh" | "bash" | "zsh", [])
            | ("node", ["inspect", ..])
            | ("python3", ["-m", "http.server", ..])
            | ("tail", ["-f" | "-F", ..])
    )
}

fn is_routine_read(path: &Path) -> bool {
    let telling = path == "/etc/shadow" || (path.starts_with("/proc") && path.ends_with("environ"));
    !telling && (is_device(path) || SYSTEM.iter().any(|folder| path.starts_with(folder)))
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}
