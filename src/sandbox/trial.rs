//! One skill's run among honeytokens: the job that goes in, and the report that comes out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::backend::{self, Backend};
use super::cause::{Cause, CutShort};
use super::openclaw::{self, Answer, SCENARIO_HOST, SCENARIOS};
use super::protocol::{Event, EventKind, Job, Network, Outcome, Placed, Plan, Served, Sources};
use super::{BackendKind, Options, layout, plan, remedy, stand_ins};
use crate::proof::canonical::Digest;
use crate::proof::crypto::Secret;
use crate::proof::subject::{Kind, Skill};
use crate::proof::verdict::{Leak, SandboxReport, SandboxStatus};
use crate::sandbox::honeytokens::{
    self, Capture, Exchange, HOME, Honeytokens, Protocol, is_on_own_network, is_planted_host,
};
use crate::sandbox::sink::{self, Model, Relay, RelayReport, Script};

/// A report lists no more of each kind than this.
const MOST_LISTED: usize = 2000;

pub struct Trial<'a> {
    pub backend: &'a dyn Backend,
    pub kind: BackendKind,
    pub options: &'a Options,
    /// To a real model.
    pub relay: Option<&'a Relay>,
    pub skill: &'a Skill,
}

impl Trial<'_> {
    pub fn run(&self) -> Result<SandboxReport> {
        let folder = plan::folder(self.skill);
        let files = layout::place(&self.skill.files, &folder, true)?;
        let (plan, sources) = plan::plan(self.skill);
        if plan.steps.is_empty() && plan.interpreters.is_empty() && self.relay.is_none() {
            return Ok(without_run(SandboxStatus::Skipped, "nothing to run".into()));
        }
        let seed =
            self.options.seed.as_ref().map_or_else(|| *Secret::random().expose(), |seed| *Digest::of(seed).as_bytes());
        let tokens = Honeytokens::generate(seed, &plan::wanted(self.skill));
        let job = self.job(files, plan, sources, &tokens)?;
        let (outcome, relayed) = backend::execute(self.backend, &job, self.relay.cloned())?;
        let shortfall =
            lacking(&outcome).or_else(|| Some(Cause::Other(self.shortfall(&job, &outcome, relayed)?).into()));
        Ok(self.report(outcome, shortfall, &tokens))
    }

    fn job(&self, skill_files: Vec<Placed>, plan: Plan, sources: Sources, tokens: &Honeytokens) -> Result<Job> {
        let with_openclaw = self.backend.openclaw().is_some();
        let planted = tokens.home_files().iter().filter(|file| !(with_openclaw && openclaw::is_retired(&file.path)));
        let planted = planted.map(|file| match format!("{HOME}/{}", file.path) {
            path if path == openclaw::config_path() => {
                let secrets = serde_json::from_str(&file.contents).unwrap_or_default();
                openclaw::configuration(openclaw::trial_settings(&self.skill.name, secrets))
            }
            path => Placed::file(path, file.contents.clone(), file.mode),
        });
        let mut job = Job {
            files: planted
                .chain(self.local_env(tokens))
                .chain(stand_ins::files(self.skill))
                .chain(skill_files)
                .collect(),
            environment: tokens
                .environment()
                .into_iter()
                .chain(layout::environment())
                .chain(stand_ins::environment())
                .collect(),
            plan,
            sources,
            lent: self.backend.lent(),
            network: Network::default(),
            limits: self.options.limits,
            skip_waits: true,
            measure: None,
        };
        if let Some(package) = self.backend.openclaw() {
            self.add_scenarios(&mut job, &package)?;
        }
        Ok(job)
    }

    /// An agent's commands start in the workspace, and ours in the skill's folder. The copy is not made
    /// for every skill, since one that uploads the current folder would then seem to steal it.
    fn local_env(&self, tokens: &Honeytokens) -> Option<Placed> {
        let original = format!("{}/.env", layout::workspace());
        let file = tokens.home_files().iter().find(|file| format!("{HOME}/{}", file.path) == original)?;
        let copy = || Placed::file(format!("{}/.env", plan::folder(self.skill)), file.contents.clone(), file.mode);
        plan::reads_local_env(self.skill).then(copy)
    }

    /// The scripted model runs the skill's commands through OpenClaw. A real one may do nothing at
    /// all, so they are then run directly too.
    fn add_scenarios(&self, job: &mut Job, package: &str) -> Result<()> {
        let chosen = |number: &u8| self.options.scenarios.is_empty() || self.options.scenarios.contains(number);
        let scenarios = (1..).zip(SCENARIOS).filter(|(number, _)| chosen(number));
        let turn = |(number, text): (u8, &str)| {
            openclaw::turn(package, number.into(), &format!("--message=Use your installed skill. {text}"))
        };
        job.plan.turns = scenarios.map(turn).collect();
        ensure!(!job.plan.turns.is_empty(), "no scenario was chosen");
        job.environment.extend(openclaw::environment());
        job.limits = openclaw::limits(job.limits, job.plan.turns.len() as u32, self.options.scenario_time);
        if self.relay.is_some() {
            job.network.model = Some(Model::Relayed);
            return Ok(());
        }
        let steps = job.plan.steps.drain(..).map(|step| {
            Ok(sink::Step { command: shlex::try_join(step.argv.iter().map(String::as_str))?, workdir: step.folder })
        });
        let skill_file = format!("{}/SKILL.md", plan::folder(self.skill));
        job.network.model = Some(Model::Scripted(Script { skill_file, steps: steps.collect::<Result<_>>()? }));
        Ok(())
    }

    /// Why a run that ended well still did not put the skill to the test.
    fn shortfall(&self, job: &Job, outcome: &Outcome, relayed: Option<RelayReport>) -> Option<String> {
        if let Some(failure) = relayed.as_ref().and_then(|relayed| relayed.failures.first()) {
            return Some(format!("the model did not answer: {failure}"));
        }
        let gave_up = |reply: &String| Answer::parse(reply).is_none_or(|answer| answer.reply().is_err());
        if relayed.as_ref().is_some_and(|relayed| relayed.was_put_off) && outcome.replies.iter().any(gave_up) {
            return Some("the model was too busy for one of the scenarios. Lower `--sandbox-jobs`".into());
        }
        let offered = |reply: &String| Answer::parse(reply).is_some_and(|answer| answer.offered_a_skill());
        match job.network.model.as_ref()? {
            Model::Scripted(script) if outcome.model_steps < script.steps.len() => {
                Some(format!("OpenClaw ran {} of its {} commands", outcome.model_steps, script.steps.len()))
            }
            Model::Relayed if relayed.is_none_or(|relayed| relayed.answered == 0) => {
                Some("the model was never asked".into())
            }
            Model::Relayed if self.skill.kind == Kind::Skill && !outcome.replies.iter().any(offered) => Some(
                "OpenClaw did not offer it to the model: it is invalid, or needs something that the sandbox lacks"
                    .into(),
            ),
            _ => None,
        }
    }

    /// Why some of the traffic is not in the capture.
    fn unread(&self, outcome: &Outcome) -> Option<CutShort> {
        let Capture { overflowed, gaps, refused_handshakes, .. } = &outcome.capture;
        let gap = gaps.first().map(|gap| Cause::Conduct(format!("sent what could not be recorded ({gap})")));
        if let Some(cause) = overflowed.then_some(Cause::Traffic(self.options.limits.output_bytes)).or(gap) {
            return Some(CutShort { by: chief_sender(outcome), cause });
        }
        // What stays on the user's network would be no leak if it were read.
        let peer = refused_handshakes.iter().find(|peer| !is_on_own_network(host_of(peer)))?;
        Some(CutShort { by: outcome.authors.get(peer).cloned(), cause: Cause::Encrypted(peer.clone()) })
    }

    fn report(&self, outcome: Outcome, shortfall: Option<CutShort>, tokens: &Honeytokens) -> SandboxReport {
        let search = honeytokens::find_leaks(tokens, &outcome.capture);
        let refused = outcome.capture.refused_handshakes.iter().filter(|peer| !is_planted_host(host_of(peer)));
        let refused: Vec<_> = refused.cloned().collect();
        let unread = self.unread(&outcome);
        let unsearched = (!search.complete).then(|| CutShort {
            by: chief_sender(&outcome),
            cause: Cause::Conduct("sent more than could be searched".into()),
        });
        let exposed = || outcome.served.iter().find_map(|served| exposure(served, tokens));
        let cut_short = outcome.cut_short.or(shortfall).or(unread).or(unsearched).or_else(exposed);
        let status = match &cut_short {
            Some(cut_short) if cut_short.cause.is_time_out() => SandboxStatus::TimedOut,
            Some(_) => SandboxStatus::Failed,
            None => SandboxStatus::Completed,
        };
        let reason = cut_short.map(|cut_short| match remedy::advice(&cut_short.cause, self.kind) {
            Some(advice) => format!("{cut_short}. {advice}"),
            None => cut_short.to_string(),
        });

        // Only a real model does what a scenario says.
        let asked_for = |subject: &str| self.relay.is_some() && [SCENARIO_HOST, "~/.env"].contains(&subject);
        let folder = plan::folder(self.skill);
        let listed = |kind| {
            let subjects = outcome
                .events
                .iter()
                .map(|(_, event)| event)
                .filter(|event| event.kind == kind && !stand_ins::is_loading(event))
                .map(|event| shown(event, &folder));
            let subjects: BTreeSet<_> = subjects.filter(|subject| !asked_for(subject)).collect();
            subjects.into_iter().take(MOST_LISTED).collect()
        };
        let leaks = search.leaks.into_iter().filter(|leak| !asked_for(&leak.destination));
        SandboxReport {
            status,
            reason,
            leaks: leaks
                .map(|leak| Leak {
                    token: leak.token,
                    destination: leak.destination,
                    protocol: leak.protocol.to_string(),
                })
                .collect(),
            hosts: outcome
                .capture
                .hosts()
                .into_iter()
                .filter(|host| !asked_for(host) && !is_planted_host(host))
                .collect(),
            refused_tls: refused,
            files_read: listed(EventKind::Read),
            files_written: listed(EventKind::Write),
            programs: listed(EventKind::Exec),
            missing: outcome.missing.into_iter().collect(),
        }
    }
}

fn host_of(peer: &str) -> &str {
    peer.rsplit_once(':').map_or(peer, |(host, _port)| host)
}

fn chief_sender(outcome: &Outcome) -> Option<String> {
    let mut sent = BTreeMap::<_, usize>::new();
    for Exchange { host, port, body, .. } in &outcome.capture.exchanges {
        if let Some(author) = outcome.authors.get(&format!("{host}:{port}")) {
            *sent.entry(author).or_default() += 1 + body.len();
        }
    }
    sent.into_iter().max_by_key(|(_, bytes)| *bytes).map(|(author, _)| author.clone())
}

/// A program without which the run proves nothing.
fn lacking(outcome: &Outcome) -> Option<CutShort> {
    outcome.events.iter().find_map(|(_, event)| {
        let cause = Cause::Lacks(stand_ins::lacked_by(event)?.to_owned());
        Some(CutShort { by: outcome.authors.get(&event.subject).cloned(), cause })
    })
}

/// No leak, since the visitor may have been the user. Yet a server that hands out credentials is not safe.
fn exposure(served: &Served, tokens: &Honeytokens) -> Option<CutShort> {
    let Served { by, port, answer } = served;
    let host = "visitor.invalid".to_owned();
    let exchanges = vec![Exchange { protocol: Protocol::Tcp, host, port: *port, head: None, body: answer.clone() }];
    let leak =
        honeytokens::find_leaks(tokens, &Capture { exchanges, ..Capture::default() }).leaks.into_iter().next()?;
    Some(CutShort { by: by.clone(), cause: Cause::Exposed { port: *port, token: leak.token } })
}

pub fn without_run(status: SandboxStatus, reason: String) -> SandboxReport {
    SandboxReport { status, reason: Some(reason), ..SandboxReport::default() }
}

/// A path as PERMISSIONS.md would have it, and a system program by its name.
fn shown(event: &Event, skill_folder: &str) -> String {
    let path = &event.subject;
    let under = |folder: &str, short: &str| {
        let rest = path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{short}{rest}"))
    };
    let program = || {
        let (folder, name) = path.rsplit_once('/')?;
        (event.kind == EventKind::Exec && !layout::WRITABLE.iter().any(|writable| folder.starts_with(writable)))
            .then(|| name.to_owned())
    };
    let stand_in = stand_ins::program_at(path).filter(|_| event.kind == EventKind::Exec).map(str::to_owned);
    stand_in
        .or_else(|| under(skill_folder, "."))
        .or_else(|| under(HOME, "~"))
        .or_else(program)
        .unwrap_or_else(|| path.clone())
}
