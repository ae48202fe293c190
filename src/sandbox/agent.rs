//! A sealed agent on its task, with its own files and secrets and no honeytokens.
//!
//! They reach the sandbox over its stdin and live in memory only, so a kill leaves nothing behind.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::backend::{self, Backend};
use super::openclaw::{self, Answer};
use super::protocol::{CutShort, EventKind, Found, Job, Network, Outcome, Plan};
use super::{Limits, Options, layout, plan};
use crate::attest::{Happening, TaskOutcome, TaskRun};
use crate::canonical::Digest;
use crate::manifest::Agent;
use crate::pack::{Pack, Task};
use crate::sink::{Origin, Relay, RelayReport};
use crate::skill::Skill;
use crate::snapshot::{Entry, File, RelPath};

/// The members of a task's config that are used. Others could load code or files from outside the root.
const SETTINGS: [&[&str]; 3] = [&["models"], &["tools"], &["agents", "defaults", "model"]];
/// Variables that start like these would change what runs, and so what the attestation means.
const RESERVED_VARIABLES: [&str; 5] = ["LD_", "NODE_OPTIONS", "NODE_PATH", "NODE_COMPILE_CACHE", "OPENCLAW_"];

pub fn run(backend: &dyn Backend, options: &Options, pack: &Pack, allowed: Vec<Origin>) -> TaskOutcome {
    let folders = skill_folders(pack.agent.skills());
    let job = match job(backend, options, pack, &folders, &allowed) {
        Ok(job) => job,
        Err(error) => return TaskOutcome::Declined { reason: format!("{error:#}") },
    };
    let mut events = vec![happening("run_start", Timestamp::now(), json!({"hosts": allowed}))];
    let run = backend::execute(backend, &job, Some(Relay::for_origins(allowed))).and_then(|(outcome, relayed)| {
        let relayed = relayed.unwrap_or_default();
        events.extend(happenings(&outcome, &relayed, events[0].at));
        conclude(&pack.agent, &folders, outcome, relayed)
    });
    events.push(happening("run_end", Timestamp::now(), json!({"completed": run.is_ok()})));
    match run {
        Ok(run) => TaskOutcome::Completed(TaskRun { events, ..run }),
        Err(error) => TaskOutcome::Failed { reason: format!("{error:#}"), events },
    }
}

fn job(backend: &dyn Backend, options: &Options, pack: &Pack, folders: &[String], allowed: &[Origin]) -> Result<Job> {
    let task = pack.task.as_ref().context("the pack has no task")?;
    let package = backend.openclaw().context("this sandbox has no OpenClaw")?;
    if let Some(name) =
        pack.environment.keys().find(|name| RESERVED_VARIABLES.iter().any(|start| name.starts_with(start)))
    {
        bail!("the variable {name} would change how OpenClaw runs");
    }
    let workspace = &pack.agent.workspace().files;
    ensure!(
        !workspace.entries().any(|(path, _)| is_in_a_skill(path)),
        "the agent has skills that its manifest does not list"
    );

    let mut files = vec![openclaw::configuration(settings(task, pack.agent.skills()))];
    for (skill, folder) in pack.agent.skills().iter().zip(folders) {
        files.extend(layout::place(&skill.files, &format!("{}/{folder}", layout::workspace()), false)?);
    }
    files.extend(layout::place(workspace, &layout::workspace(), false)?);
    Ok(Job {
        files,
        environment: pack.environment.clone().into_iter().chain(layout::environment()).collect(),
        plan: Plan { turns: vec![openclaw::turn(&package, 1, &task.text)], ..Plan::default() },
        network: Network { model: None, allowed: Some(allowed.to_vec()) },
        limits: openclaw::limits(Limits { time: options.task_time, ..options.limits }, 1, Duration::ZERO),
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

fn conclude(agent: &Agent, folders: &[String], outcome: Outcome, relayed: RelayReport) -> Result<TaskRun> {
    if let Some(CutShort::TimedOut(reason) | CutShort::Failed(reason)) = outcome.cut_short {
        let refused = outcome.capture.hosts().into_iter().map(|host| format!("{host} is not an allowed host"));
        bail!([reason].into_iter().chain(relayed.failures).chain(refused).collect::<Vec<_>>().join("; "));
    }
    let measured = outcome.measured.context("the sandbox did not measure the agent")?;
    let answer = outcome.replies.first().and_then(|printed| Answer::parse(printed));
    Ok(TaskRun {
        reply: answer.context("OpenClaw gave no reply")?.text(),
        system_prompt: relayed.system_prompt.context("no prompt reached a model")?,
        root_b64u: root(agent, folders, &measured.files)?,
        openclaw: measured.openclaw,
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
fn happenings(outcome: &Outcome, relayed: &RelayReport, start: Timestamp) -> Vec<Happening> {
    let observed = outcome.events.iter().map(|(after, event)| {
        let kind = match event.kind {
            EventKind::Read => "file_read",
            EventKind::Write => "file_write",
            EventKind::Exec => "tool_call",
            EventKind::Connect => "network_connect",
        };
        happening(kind, start.checked_add(*after).unwrap_or(start), json!(event.subject))
    });
    let traffic =
        json!({"answered": relayed.answered, "failures": relayed.failures, "refused": outcome.capture.hosts()});
    observed.chain([happening("llm_call", Timestamp::now(), traffic)]).collect()
}

fn happening(kind: &str, at: Timestamp, payload: Value) -> Happening {
    Happening { kind: kind.to_owned(), at, payload }
}
