//! The tracer's loop.

mod alarms;
mod child;
mod clock;
mod files;
mod filter;
mod network;
mod process;
mod sys;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};

use self::alarms::Alarms;
use self::child::Child;
use self::clock::{Clock, Wait};
use self::network::Network;
use self::process::{Memory, Status};
use self::sys::{Call, Registers, Tid, Waited};
use super::observer::{Event, Observer, Stall};
use super::run::{Ending, Options};

const CHECK_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_INTERVAL: Duration = Duration::from_millis(1);
/// Longer than TCP's delayed acknowledgement, the usual reason for silence with data under way.
const NETWORK_SETTLES: Duration = Duration::from_millis(60);
/// A server may wait this long for the client to speak first.
const GREETING_SETTLES: Duration = Duration::from_millis(300);
const STALLED_AFTER: Duration = Duration::from_secs(2);
/// A workload that wakes this often is a loop with no end.
const MOST_JUMPS: u32 = 5000;

/// `EINTR`, and the kernel's own codes for an interrupted call, which only a tracer sees.
const INTERRUPTED: [i64; 5] = [-(libc::EINTR as i64), -512, -513, -514, RESUMABLE];
/// `ERESTART_RESTARTBLOCK`: the wait goes on as `restart_syscall`.
const RESUMABLE: i64 = -516;

pub fn supervise(command: Command, options: Options, observer: &mut dyn Observer) -> io::Result<Ending> {
    let filters = filter::Filters::new(options)?;
    let mut bell = Bell::new()?;
    let child = Child::spawn(command, &filters)?;
    let now = Instant::now();
    let mut tracer = Tracer {
        observer,
        threads: HashMap::from([(child.pid, Thread::default())]),
        network: Network::default(),
        clock: Clock::default(),
        alarms: Alarms::default(),
        jumps: 0,
        started: false,
        ending: None,
        asleep: None,
        last_active: now,
        network_settled: now,
        last_check: now,
    };
    let mut first_status = None;
    loop {
        match sys::wait()? {
            Waited::NoChildren => break,
            Waited::Changed(tid, status) if libc::WIFSTOPPED(status) => tracer.stopped(tid, status),
            Waited::Changed(tid, status) => {
                if tid == child.pid {
                    first_status.get_or_insert(ExitStatus::from_raw(status));
                }
                tracer.threads.remove(&tid);
                tracer.alarms.forget(tid);
                tracer.asleep = None;
                tracer.check();
            }
            Waited::Nothing if options.skip_waits => {
                if !bell.wait(tracer.patience()) {
                    tracer.skip_ahead();
                }
            }
            Waited::Nothing => _ = bell.wait(CHECK_INTERVAL),
        }
        if tracer.last_check.elapsed() >= CHECK_INTERVAL {
            tracer.check();
            tracer.expire_waits();
        }
    }
    match (tracer.ending, first_status) {
        (Some(ending), _) => Ok(ending),
        (None, Some(status)) if tracer.started => Ok(Ending::Exited(status)),
        (None, _) => Err(child.failure()),
    }
}

struct Tracer<'a> {
    observer: &'a mut dyn Observer,
    threads: HashMap<Tid, Thread>,
    network: Network,
    clock: Clock,
    alarms: Alarms,
    jumps: u32,
    started: bool,
    /// Set once the run is being killed.
    ending: Option<Ending>,
    /// The sum of all threads' sleep counts, if all were asleep at the last look.
    asleep: Option<u64>,
    last_active: Instant,
    network_settled: Instant,
    last_check: Instant,
}

#[derive(Default)]
struct Thread {
    harness: bool,
    inside: Option<Inside>,
    /// A wait that a signal interrupted, and that the kernel may resume.
    paused: Option<Wait>,
}

/// A system call whose return the tracer wants to see.
enum Inside {
    Socket(network::Unfinished),
    Wait(Wait),
    Reading(Call),
}

impl Tracer<'_> {
    fn stopped(&mut self, tid: Tid, status: i32) {
        self.asleep = None;
        self.last_active = Instant::now();
        if !self.threads.contains_key(&tid) {
            self.adopt(tid);
        }
        if self.ending.is_some() {
            return sys::kill(tid);
        }
        let signal = libc::WSTOPSIG(status);
        match status >> 16 {
            libc::PTRACE_EVENT_SECCOMP => {
                let inside = self.enter(tid);
                if let (Some(thread), Some(_)) = (self.threads.get_mut(&tid), &inside) {
                    thread.inside = inside;
                    return sys::resume_until_return(tid);
                }
            }
            libc::PTRACE_EVENT_EXEC => self.executed(tid),
            libc::PTRACE_EVENT_CLONE | libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK => self.expect_child(tid),
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => return sys::listen(tid),
            0 if signal == libc::SIGTRAP | 0x80 => _ = self.leave(tid),
            0 => return sys::resume(tid, signal),
            _ => {}
        }
        sys::resume(tid, 0);
    }

    /// On a busy machine a child may not run for a while, and until then its parent would seem to sleep alone.
    fn expect_child(&mut self, parent: Tid) {
        if let Ok(child) = sys::event_tid(parent)
            && !self.threads.contains_key(&child)
            && Status::of(child).is_some_and(|status| !status.has_ended())
        {
            self.adopt(child);
        }
    }

    fn adopt(&mut self, tid: Tid) {
        let creator = Status::of(tid).and_then(|status| status.creator(tid));
        let creator = creator.and_then(|creator| self.threads.get(&creator));
        let harness = creator.is_some_and(|creator| creator.harness);
        self.threads.insert(tid, Thread { harness, ..Thread::default() });
        self.check();
    }

    fn executed(&mut self, tid: Tid) {
        let former = self.threads.remove(&sys::event_tid(tid).unwrap_or(tid));
        let may_be_harness = !self.started || former.is_some_and(|former| former.harness);
        let harness = may_be_harness && self.observer.is_harness(&process::arguments(tid));
        if may_be_harness && !harness {
            self.observer.launched(tid, &process::arguments(tid));
        }
        self.started = true;
        self.threads.insert(tid, Thread { harness, ..Thread::default() });
        if self.clock.has_jumped() && !harness {
            clock::bypass_vdso(tid);
        }
    }

    fn enter(&mut self, tid: Tid) -> Option<Inside> {
        let call = Registers::of(tid).ok()?.call();
        let thread = self.threads.get_mut(&tid)?;
        if call.number == libc::SYS_restart_syscall {
            return thread.paused.take().map(Inside::Wait);
        }
        if self.alarms.notice(tid, &call) {
            return None;
        }
        if clock::READINGS.iter().any(|(number, _)| *number == call.number) {
            return (self.clock.has_jumped() && !thread.harness).then_some(Inside::Reading(call));
        }
        let is_wait = clock::WAITS.iter().any(|(number, _)| *number == call.number);
        let is_socket = network::WATCHED.contains(&call.number);
        if thread.harness && !is_socket {
            return None;
        }
        let memory = match Memory::of(tid) {
            Ok(memory) => memory,
            Err(error) => {
                if error.kind() == io::ErrorKind::PermissionDenied && Registers::of(tid).is_ok() {
                    self.observer.event(tid, Event::Opaque);
                }
                return None;
            }
        };
        if is_wait {
            return self.clock.wait(&memory, &call).map(Inside::Wait);
        }
        if is_socket {
            let silence = if call.number == libc::SYS_connect { GREETING_SETTLES } else { NETWORK_SETTLES };
            self.network_settled = self.network_settled.max(Instant::now() + silence);
            return self.network.enter(tid, &memory, &call, self.observer).map(Inside::Socket);
        }
        for event in files::events(tid, &memory, &call) {
            self.observer.event(tid, event);
        }
        None
    }

    fn leave(&mut self, tid: Tid) -> Option<()> {
        let thread = self.threads.get_mut(&tid)?;
        let inside = thread.inside.take()?;
        let mut registers = Registers::of(tid).ok()?;
        let result = registers.result();
        let result = match inside {
            Inside::Socket(unfinished) => {
                self.network.leave(tid, &Memory::of(tid).ok()?, unfinished, result);
                return None;
            }
            Inside::Reading(call) => self.clock.shift(&Memory::of(tid).ok()?, &call, result),
            Inside::Wait(wait) if wait.expired && INTERRUPTED.contains(&result) => {
                wait.time_out(&Memory::of(tid).ok()?)
            }
            Inside::Wait(wait) => {
                thread.paused = (result == RESUMABLE).then_some(wait);
                return None;
            }
        };
        registers.set_result(tid, result).ok()
    }

    fn check(&mut self) {
        if self.ending.is_none() && self.observer.check(self.threads.len()).is_break() {
            self.end(Ending::Stopped);
        }
        self.last_check = Instant::now();
    }

    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.threads.keys().copied().for_each(sys::kill);
    }

    /// How long to wait for an event before looking for a chance to skip ahead.
    fn patience(&self) -> Duration {
        if self.last_active.elapsed() < CHECK_INTERVAL { IDLE_INTERVAL } else { CHECK_INTERVAL }
    }

    fn skip_ahead(&mut self) {
        if Instant::now() < self.network_settled || !self.everything_sleeps() {
            return;
        }
        let deadlines = self.threads.values().filter_map(|thread| match &thread.inside {
            Some(Inside::Wait(wait)) => wait.deadline,
            _ => None,
        });
        if let Some(deadline) = deadlines.min()
            && self.jumps < MOST_JUMPS
        {
            if !self.clock.has_jumped() {
                let shifted = self.threads.iter().filter(|(_, thread)| !thread.harness);
                shifted.for_each(|(tid, _)| clock::bypass_vdso(*tid));
            }
            self.jumps += 1;
            self.clock.jump_to(deadline);
            self.observer.jumped(self.jumps);
            return self.expire_waits();
        }
        let processes = self.processes(|_| true);
        let more_will_start = self.observer.hurry(processes.is_empty());
        if !processes.is_empty() && !self.alarms.may_ring() {
            self.stand_still(&processes, more_will_start);
        }
    }

    /// Everything is asleep, and there is no time-out to jump to.
    fn stand_still(&mut self, processes: &[Tid], more_will_start: bool) {
        let timed = |thread: &Thread| matches!(thread.inside, Some(Inside::Wait(_)));
        let timed = self.processes(|(tid, thread)| timed(thread) || !self.alarms.cannot_wake(*tid));
        if timed.is_empty() && self.observer.rouse(processes) {
            self.asleep = None;
            self.last_active = Instant::now();
            self.network_settled = self.last_active + NETWORK_SETTLES;
            return;
        }
        let is_loop = self.jumps >= MOST_JUMPS && !timed.is_empty();
        if more_will_start || (!is_loop && self.last_active.elapsed() < STALLED_AFTER) {
            return;
        }
        if let Some(pid) = self.observer.dismissed(processes) {
            return sys::kill(pid);
        }
        match &*timed {
            [] => self.observer.stalled(Stall::Wait, processes),
            timed => self.observer.stalled(if is_loop { Stall::Loop } else { Stall::Timer }, timed),
        }
        self.end(Ending::Stopped);
    }

    /// The workload's processes that have such a thread.
    fn processes(&self, is_wanted: impl Fn((&Tid, &Thread)) -> bool) -> Vec<Tid> {
        let threads = self.threads.iter().filter(|(tid, thread)| !thread.harness && is_wanted((tid, thread)));
        let process = |tid: Tid| Status::of(tid).and_then(|status| status.process()).unwrap_or(tid);
        threads.map(|(tid, _)| process(*tid)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// True when no thread, here or in a tracee, has run since the last look.
    fn everything_sleeps(&mut self) -> bool {
        let sleeps = |tid| Status::of(tid).map_or(Some(0), |status| status.sleeps());
        let all = self.threads.keys().copied().chain(process::sibling_threads());
        let now: Option<u64> = all.map(sleeps).sum();
        let before = std::mem::replace(&mut self.asleep, now);
        if now.is_none() || before.is_some_and(|_| before != now) {
            self.last_active = Instant::now();
        }
        now.is_some() && before == now
    }

    /// Ends the waits that are over by the shifted clock, though not yet by the kernel's.
    fn expire_waits(&mut self) {
        if !self.clock.has_jumped() {
            return;
        }
        let now = self.clock.now();
        for (tid, thread) in &mut self.threads {
            if let Some(Inside::Wait(wait)) = &mut thread.inside
                && !wait.expired
                && wait.deadline.is_some_and(|deadline| deadline <= now)
            {
                wait.expired = true;
                sys::interrupt(*tid);
            }
        }
    }
}

/// Rings on `SIGCHLD`, which gives `waitpid` the time-out that it lacks.
struct Bell {
    rung: UnixStream,
    handler: signal_hook::SigId,
}

impl Bell {
    fn new() -> io::Result<Self> {
        let (rung, ring) = UnixStream::pair()?;
        let handler = signal_hook::low_level::pipe::register(libc::SIGCHLD, ring)?;
        Ok(Self { rung, handler })
    }

    fn wait(&mut self, timeout: Duration) -> bool {
        let timeout = timeout.try_into().ok();
        match poll(&mut [PollFd::new(&self.rung, PollFlags::IN)], timeout.as_ref()) {
            Ok(0) => false,
            Ok(_) => self.rung.read(&mut [0; 256]).is_ok(),
            Err(_) => true,
        }
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        signal_hook::low_level::unregister(self.handler);
    }
}
