//! The first traced process, which starts each step. It holds no secret, so the supervisor never
//! has to fork while a workload is watching.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::os::fd::AsFd as _;
use std::os::unix::process::CommandExt as _;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::process::{self, Resource};
use serde::{Deserialize, Serialize};

use super::later::StartUp;
use super::rlimit::{MOST_OPEN_FILES, lower_limit};
use crate::sandbox::protocol::{self, Interpreter, Plan, Step};

/// How long a step may hold up the next. It goes on running: it may be a server that the next needs.
const PATIENCE: Duration = Duration::from_secs(5);

/// The longest output of an OpenClaw turn that is kept.
const LONGEST_REPLY: u64 = 16 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    pub replies: Vec<String>,
    /// How the turn after those failed, if one did.
    pub failed_turn: Option<String>,
    /// What kept a step from running.
    pub problem: Option<String>,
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
    let lacking = lacking.map(|lacking| format!("the sandbox has no {} to run {}", lacking.name, lacking.file));
    let start_up = StartUp::now();
    let mut summary = Summary::default();
    let turns = plan.turns.iter().try_for_each(|turn| take_turn(turn).map(|reply| summary.replies.push(reply)));
    summary.failed_turn = turns.err().map(|error| error.to_string());
    if plan.ends_with_turns {
        // -1 is every process of this sandbox but the supervisor and the caller.
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(-1), nix::sys::signal::SIGKILL);
    } else {
        let run_all = |steps: &[Step], earlier| steps.iter().filter_map(start).fold(earlier, first_problem);
        let problem = run_all(&plan.steps, lacking);
        summary.problem = run_all(&StartUp::now().steps_since(&start_up), problem);
    }
    Ok(protocol::send(&mut control, &summary)?)
}

fn first_problem(earlier: Option<String>, problem: String) -> Option<String> {
    earlier.or(Some(problem))
}

fn is_present(interpreter: &Interpreter) -> bool {
    let mut probe = command(&interpreter.probe);
    probe.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn start(step: &Step) -> Option<String> {
    let mut child = match command(step).spawn() {
        Ok(child) => child,
        // A lacking interpreter is reported by its probe, with the file that needed it.
        Err(error) if error.kind() == io::ErrorKind::NotFound && fs::exists(&step.folder).unwrap_or(false) => {
            return None;
        }
        Err(error) => return Some(format!("cannot start {}: {error}", step.argv[0])),
    };
    let (ended, wait) = mpsc::channel();
    thread::spawn(move || ended.send(child.wait()));
    let _ = wait.recv_timeout(PATIENCE);
    None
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
