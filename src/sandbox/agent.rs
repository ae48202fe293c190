//! A sealed agent on its task, with its own files and secrets and no honeytokens.
//!
//! They reach the sandbox over its stdin and live in memory only, so a kill leaves nothing behind.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::backend::{self, Backend};
use super::openclaw::{self, Answer};
use super::protocol::{EventKind, Found, Job, Network, Outcome, Placed, Plan, Sources};
use super::{Limits, Options, layout, plan};
use crate::proof::bundle::{Happening, SandboxUsed, TaskOutcome, TaskRun};
use crate::proof::canonical::Digest;
use crate::proof::manifest::Agent;
use crate::proof::pack::{Pack, Task};
use crate::proof::snapshot::{Entry, File, RelPath};
use crate::proof::subject::Skill;
use crate::sandbox::honeytokens::{Capture, Exchange, Protocol};
use crate::sandbox::sink::{Origin, Relay, RelayReport};

/// The members of a task's config that are used. Others could load code or files from outside the root.
const SETTINGS: [&[&str]; 4] =
    [&["models"], &["tools"], &["agents", "defaults", "model"], &["agents", "entries", "main", "tools"]];
/// Variables that start like these would change what runs, and so what the attestation means.
const RESERVED_VARIABLES: [&str; 5] = ["LD_", "NODE_OPTIONS", "NODE_PATH", "NODE_COMPILE_CACHE", "OPENCLAW_"];
/// A file, since arguments show in the machine's process list.
const TASK_FILE: &str = "/tmp/message.txt";

/// Refuses the variables that no task may run with.
pub fn check_variables(environment: &BTreeMap<String, String>) -> Result<()> {
    for (name, value) in environment {
        let is_reserved = RESERVED_VARIABLES.iter().any(|start| name.starts_with(start));
        ensure!(!is_reserved, "a task cannot have the variable {name}, which would change how OpenClaw runs");
        ensure!(!value.contains('\0'), "the variable {name} holds a NUL character");
    }
    Ok(())
}

pub fn run(
    backend: &dyn Backend,
    options: &Options,
    used: SandboxUsed,
    pack: &Pack,
    allowed: Vec<Origin>,
) -> TaskOutcome {
    let folders = skill_folders(pack.agent.skills());
    let job = match job(backend, options, pack, &folders, &allowed) {
        Ok(job) => job,
        Err(error) => return TaskOutcome::Declined { reason: format!("{error:#}") },
    };
    let mut events = vec![happening("run_start", Timestamp::now(), json!({"hosts": allowed}))];
    let relay = Relay::for_origins(allowed.clone());
    let run = backend::execute(backend, &job, Some(relay)).and_then(|(outcome, relayed)| {
        let (relayed, refused) = (relayed.unwrap_or_default(), refused_hosts(&outcome.capture, &allowed));
        events.extend(happenings(&outcome, &relayed, &refused, events[0].at));
        conclude(&pack.agent, &folders, outcome, &relayed, used).map_err(|error| {
            let refused = refused.iter().map(|host| format!("{host} is not an allowed host"));
            let causes = [format!("{error:#}")].into_iter().chain(relayed.failures).chain(refused);
            anyhow!(causes.collect::<Vec<_>>().join("; "))
        })
    });
    events.push(happening("run_end", Timestamp::now(), json!({"completed": run.is_ok()})));
    match run {
        Ok(run) => TaskOutcome::Completed(Box::new(TaskRun { events, ..run })),
        Err(error) => TaskOutcome::Failed { reason: format!("{error:#}"), events },
    }
}

fn job(backend: &dyn Backend, options: &Options, pack: &Pack, folders: &[String], allowed: &[Origin]) -> Result<Job> {
    let task = pack.task.as_ref().context("the pack has no task")?;
    let package = backend.openclaw().context("this sandbox has no OpenClaw")?;
    check_variables(&pack.environment)?;
    let workspace = &pack.agent.workspace().files;
    ensure!(
        !workspace.entries().any(|(path, _)| is_in_a_skill(path)),
        "the agent has skills that its manifest does not list"
    );

    let message = Placed::file(TASK_FILE.into(), task.text.clone(), 0o600);
    let mut files = vec![openclaw::configuration(settings(task, pack.agent.skills())), message];
    let turn = openclaw::turn(&package, 1, &format!("--message-file={TASK_FILE}"));
    for (skill, folder) in pack.agent.skills().iter().zip(folders) {
        files.extend(layout::place(&skill.files, &format!("{}/{folder}", layout::workspace()), false)?);
    }
    files.extend(layout::place(workspace, &layout::workspace(), false)?);
    Ok(Job {
        files,
        environment: pack
            .environment
            .clone()
            .into_iter()
            .chain(layout::environment())
            .chain(openclaw::environment())
            .collect(),
        plan: Plan { turns: vec![turn], ends_with_turns: true, ..Plan::default() },
        network: Network { model: None, allowed: Some(allowed.to_vec()) },
        limits: openclaw::limits(Limits { time: options.task_time, ..options.limits }, 1, Duration::ZERO),
        sources: Sources::default(),
        lent: backend.lent(),
        skip_waits: false,
        measure: Some(package),
    })
}

fn settings(task: &Task, skills: &[Skill]) -> Value {
    let names: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
    let mut settings = json!({"agents": {"defaults": {"skills": names}}});
    for path in SETTINGS {
        if let Some(value) = path.iter().try_fold(&task.config, |value, key| value.get(key)) {
            *path.iter().fold(&mut settings, |value, key| &mut value[key]) = value.clone();
        }
    }
    settings
}

/// Relative to the workspace, and all different.
fn skill_folders(skills: &[Skill]) -> Vec<String> {
    let mut taken = HashSet::new();
    let folder = |(index, skill)| match plan::folder_name(skill) {
        name if taken.insert(name.clone()) => format!("skills/{name}"),
        name => format!("skills/{name}.{index}"),
    };
    skills.iter().enumerate().map(folder).collect()
}

fn is_in_a_skill(path: &RelPath) -> bool {
    matches!(path.as_str().split('/').next(), Some("skills" | ".agents"))
}

/// The hosts that the agent looked up or called, and did not get to.
fn refused_hosts(capture: &Capture, allowed: &[Origin]) -> BTreeSet<String> {
    let is_allowed = |exchange: &&Exchange| {
        let host = exchange.host.to_ascii_lowercase();
        allowed.iter().any(|origin| match exchange.protocol {
            Protocol::Dns => origin.host() == host,
            _ => origin.is_at(&host, exchange.port),
        })
    };
    let exchanges = capture.exchanges.iter().filter(|exchange| !is_allowed(exchange)).cloned().collect();
    Capture { exchanges, ..Capture::default() }.hosts().into_iter().collect()
}

fn conclude(
    agent: &Agent,
    folders: &[String],
    outcome: Outcome,
    relayed: &RelayReport,
    sandbox: SandboxUsed,
) -> Result<TaskRun> {
    if let Some(cut_short) = outcome.cut_short {
        bail!("{cut_short}");
    }
    ensure!(relayed.answered > 0, "no model answered");
    let measured = outcome.measured.context("the sandbox did not measure the agent")?;
    let answer = outcome.replies.first().and_then(|printed| Answer::parse(printed));
    Ok(TaskRun {
        reply: answer.context("OpenClaw gave no reply")?.reply()?,
        system_prompt: relayed.system_prompt.clone().context("no prompt reached a model")?,
        root_b64u: root(agent, folders, &measured.files)?,
        openclaw: measured.openclaw,
        sandbox,
        events: Vec::new(),
    })
}

/// The root, if the files as they lay inside give it.
fn root(agent: &Agent, folders: &[String], found: &BTreeMap<RelPath, Found>) -> Result<Digest> {
    let entry = |found: &Found| match found {
        Found::File(digest) => Entry::File(File { digest: *digest, size: 0, executable: false, content: None }),
        Found::Link(target) => Entry::Link { target: target.clone() },
    };
    let as_found = |subject: &Skill, prefix: &str| {
        let under =
            |(path, found): (&RelPath, _)| Some((path.as_str().strip_prefix(prefix)?.parse().ok()?, entry(found)));
        Skill { files: found.iter().filter_map(under).collect(), ..subject.clone() }
    };
    let skills =
        agent.skills().iter().zip(folders).map(|(skill, folder)| as_found(skill, &format!("{folder}/"))).collect();
    Ok(Agent::matching(agent.manifest().clone(), as_found(agent.workspace(), ""), skills)?.manifest().root())
}

/// Timed from `start`, since a remote engine's clock is not ours.
fn happenings(
    outcome: &Outcome,
    relayed: &RelayReport,
    refused: &BTreeSet<String>,
    start: Timestamp,
) -> Vec<Happening> {
    let observed = outcome.events.iter().map(|(after, event)| {
        let kind = match event.kind {
            EventKind::Read => "file_read",
            EventKind::Write => "file_write",
            EventKind::Exec => TaskRun::PROGRAM,
            EventKind::Connect => "network_connect",
        };
        happening(kind, start.checked_add(*after).unwrap_or(start), json!(event.subject))
    });
    let now = Timestamp::now();
    let refused = refused.iter().map(|host| happening(TaskRun::REFUSED_HOST, now, json!(host)));
    let traffic = json!({"answered": relayed.answered, "failures": relayed.failures});
    observed.chain(refused).chain([happening("llm_call", now, traffic)]).collect()
}

fn happening(kind: &str, at: Timestamp, payload: Value) -> Happening {
    Happening { kind: kind.to_owned(), at, payload }
}
