//! The first traced process, which starts each step. It holds no secret, so the supervisor never
//! has to fork while a workload is watching.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::os::fd::AsFd as _;
use std::os::unix::process::CommandExt as _;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{self, Resource};
use serde::{Deserialize, Serialize};

use super::later::StartUp;
use super::procfs::Process;
use super::rlimit::{MOST_OPEN_FILES, lower_limit};
use crate::sandbox::cause::{Cause, CutShort};
use crate::sandbox::protocol::{self, Interpreter, Plan, Step};

/// How long a busy step may hold up the next. It goes on running: it may be a server that the next needs.
const PATIENCE: Duration = Duration::from_secs(5);

/// The longest output of an OpenClaw turn that is kept.
const LONGEST_REPLY: u64 = 16 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    pub replies: Vec<String>,
    /// How the turn after those failed, if one did.
    pub failed_turn: Option<String>,
    /// What kept a step from running.
    pub problem: Option<CutShort>,
}

/// Runs the plan on stdin, and answers there with a [`Summary`].
pub fn session() -> Result<()> {
    ensure!(process::getppid().is_some_and(|parent| parent.is_init()), "this command runs only inside a sandbox");
    let mut control = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let plan: Plan = protocol::receive(&mut control)?;
    lower_limit(Resource::Nofile, MOST_OPEN_FILES);
    // If memory runs out, the kernel should take the workload and leave the supervisor.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");

    let lacking = plan.interpreters.iter().find(|interpreter| !is_present(interpreter));
    let lacking =
        lacking.map(|lacking| CutShort { by: Some(lacking.file.clone()), cause: Cause::Lacks(lacking.name.clone()) });
    let start_up = StartUp::now();
    let mut summary = Summary::default();
    let turns = plan.turns.iter().try_for_each(|turn| take_turn(turn).map(|reply| summary.replies.push(reply)));
    summary.failed_turn = turns.err().map(|error| error.to_string());
    if plan.ends_with_turns {
        // -1 is every process of this sandbox but the supervisor and the caller.
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(-1), nix::sys::signal::SIGKILL);
        return Ok(protocol::send(&mut control, &summary)?);
    }
    let runner = Runner::listening_to(control.try_clone()?);
    let problem = runner.run_all(&plan.steps);
    let after_steps = StartUp::now();
    let later_problem = runner.run_all(&after_steps.steps_since(&start_up));
    summary.problem = lacking.or(problem).or(later_problem);
    protocol::send(&mut control, &summary)?;

    // What was still running may add to the start-up files as well.
    while Process::all().len() > 1 && runner.wakings.recv().is_ok() {}
    runner.run_all(&StartUp::now().steps_since(&after_steps));
    Ok(())
}

struct Runner {
    /// The process that has ended, or `None` when the supervisor says that everything is asleep.
    wakings: mpsc::Receiver<Option<u32>>,
    waker: mpsc::Sender<Option<u32>>,
}

impl Runner {
    fn listening_to(mut supervisor: File) -> Self {
        let (waker, wakings) = mpsc::channel();
        let on_word = waker.clone();
        thread::spawn(move || while supervisor.read_exact(&mut [0]).is_ok() && on_word.send(None).is_ok() {});
        Self { wakings, waker }
    }

    /// Gives the first problem.
    fn run_all(&self, steps: &[Step]) -> Option<CutShort> {
        steps.iter().filter_map(|step| self.start(step)).reduce(|first, _| first)
    }

    fn start(&self, step: &Step) -> Option<CutShort> {
        self.wakings.try_iter().for_each(drop);
        let mut child = match command(step).spawn() {
            Ok(child) => child,
            // A lacking interpreter is reported by its probe, with the file that needed it.
            Err(error) if error.kind() == io::ErrorKind::NotFound && fs::exists(&step.folder).unwrap_or(false) => {
                return None;
            }
            Err(error) => return Some(Cause::Other(format!("cannot start {}: {error}", step.argv[0])).into()),
        };
        let (id, waker, until) = (child.id(), self.waker.clone(), Instant::now() + PATIENCE);
        thread::spawn(move || (child.wait(), waker.send(Some(id))));
        let next = || self.wakings.recv_timeout(until.saturating_duration_since(Instant::now()));
        while next().is_ok_and(|ended| ended.is_some_and(|ended| ended != id)) {}
        None
    }
}

fn is_present(interpreter: &Interpreter) -> bool {
    let mut probe = command(&interpreter.probe);
    probe.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn take_turn(turn: &Step) -> Result<String> {
    let mut child = command(turn).stdout(Stdio::piped()).spawn()?;
    let mut reply = Vec::new();
    child.stdout.take().map(|stdout| stdout.take(LONGEST_REPLY).read_to_end(&mut reply)).transpose()?;
    let status = child.wait()?;
    ensure!(status.success(), status);
    Ok(String::from_utf8_lossy(&reply).into_owned())
}

fn command(step: &Step) -> Command {
    let mut command = Command::new(&step.argv[0]);
    // In a group of its own, a script's `kill 0` spares the other steps.
    command.args(&step.argv[1..]).current_dir(&step.folder).stdin(Stdio::null()).process_group(0);
    command
}
