//! The plugin's protocol for one run: each line of JSON gets a reply.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent_run::{AgentRun, Findings, Start};
use crate::guard::caller::UserKey;
use crate::guard::config::guard_settings::OnDrift;
use crate::guard::journal::{self, Alert};
use crate::guard::lock::{self, TOOL_POLICY};
use crate::guard::tool_call::ToolCall;
use crate::host::State;
use crate::host::openclaw::Install;
use crate::skill::text::printable;

const PROTOCOL: u32 = 1;
/// The most changes that a message in the chat lists.
const LISTED_CHANGES: usize = 5;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Message {
    Start(Start),
    ModelInput { provider: Option<String>, model: Option<String>, tools: Option<Value> },
    ToolCall(ToolCall),
    End { success: bool },
}

#[derive(Default, Serialize)]
pub struct Reply {
    block: Option<String>,
    alerts: Vec<String>,
}

pub struct Session {
    state: State,
    on_drift: OnDrift,
    agent: Option<String>,
    /// The script that the calling OpenClaw was started from.
    entry: Option<PathBuf>,
    user_key: UserKey,
    run: Option<AgentRun>,
    reply: Reply,
}

impl Session {
    pub fn open(
        protocol: u32,
        home: PathBuf,
        on_drift: OnDrift,
        agent: Option<String>,
        entry: Option<PathBuf>,
        user_key: UserKey,
    ) -> Result<Self> {
        ensure!(protocol == PROTOCOL, "the plugin is from another version; run `claw-integrity setup`");
        Ok(Self { state: State::at(home), on_drift, agent, entry, user_key, run: None, reply: Reply::default() })
    }

    /// Signs a run whose end OpenClaw never reported.
    pub fn close(self) -> Result<()> {
        self.run.map_or(Ok(()), |mut run| run.finish(None, self.user_key))
    }

    pub fn answer(&mut self, line: &str) -> Reply {
        let message = serde_json::from_str(line).context("the plugin's message was not understood");
        if let Err(error) = message.and_then(|message| self.handle(message)) {
            self.block(Alert::Failure, &format!("claw-integrity failed: {error:#}"));
        }
        std::mem::take(&mut self.reply)
    }

    fn handle(&mut self, message: Message) -> Result<()> {
        let user_key = self.user_key;
        match message {
            Message::Start(start) => self.start(start),
            Message::ModelInput { provider, model, tools } => {
                self.run()?.model_input(json!({"provider": provider, "model": model}), tools.as_ref())?;
            }
            Message::ToolCall(call) => match self.run()?.tool_call(&call) {
                Ok(alerts) => alerts.iter().for_each(|alert| self.alert(Alert::UndeclaredAccess, alert)),
                Err(objection) => {
                    self.block(Alert::BlockedCall, &format!("claw-integrity blocked `{}`: {objection}", call.tool))
                }
            },
            Message::End { success } => self.run()?.finish(Some(success), user_key)?,
        }
        Ok(())
    }

    fn start(&mut self, start: Start) {
        let agent = self.agent.as_ref().map(|id| format!(" --agent {id}")).unwrap_or_default();
        let findings = self.run().and_then(|run| run.start(start));
        // What cannot be read cannot be said to match its lock.
        let unreadable =
            |error| Findings { changes: vec![format!("it could not be checked: {error:#}")], ..Findings::default() };
        let Findings { changes, discarded, unchecked } = findings.unwrap_or_else(unreadable);
        if !discarded.is_empty() {
            let files = listed(&discarded.iter().map(|path| path.display().to_string()).collect::<Vec<_>>());
            let message = format!("deleted Python bytecode that is not pinned, so that the source runs: {files}");
            self.alert(Alert::Bytecode, &message);
        }
        if self.run.as_ref().is_some_and(|run| !run.is_locked()) {
            let remedy = format!("run `claw-integrity lock{agent}`");
            self.alert(Alert::NotLocked, &format!("this agent has no lock, so changes to it go unnoticed; {remedy}"));
        }
        if !unchecked.is_empty() {
            let gap = format!("the lock holds these settings only in part: {}", listed(&unchecked));
            let command = format!("claw-integrity lock --only {TOOL_POLICY}{agent}");
            self.alert(Alert::NotLocked, &format!("{gap}. See that they are right, then run `{command}`"));
        }
        if changes.is_empty() {
            return;
        }
        let listed = listed(&changes);
        let message =
            format!("the agent is not as its owner approved it: {listed}. See `claw-integrity check{agent}`.");
        match self.on_drift {
            OnDrift::Warn => self.alert(Alert::Drift, &message),
            OnDrift::Block => {
                self.run = None;
                self.block(Alert::Drift, &format!("claw-integrity stopped this run, as {message}"));
            }
        }
    }

    fn run(&mut self) -> Result<&mut AgentRun> {
        let run = match self.run.take() {
            Some(run) => run,
            None => {
                let mut install = Install::require(None)?;
                self.entry.iter().for_each(|entry| install.use_running_package(entry));
                lock::recall_package(&self.state, &mut install, self.agent.as_deref());
                AgentRun::new(self.state.clone(), install, self.agent.as_deref())?
            }
        };
        Ok(self.run.insert(run))
    }

    fn block(&mut self, kind: Alert, message: &str) {
        self.alert(kind, message);
        self.reply.block = Some(printable(message).into_owned());
    }

    fn alert(&mut self, kind: Alert, message: &str) {
        let unlogged = journal::log_alert(&self.state, self.agent.as_deref(), kind, message).err();
        self.reply.alerts.push(printable(message).into_owned());
        self.reply.alerts.extend(unlogged.map(|error| format!("{error:#}")));
    }
}

fn listed(items: &[String]) -> String {
    match items.split_at_checked(LISTED_CHANGES) {
        Some((first, rest)) if !rest.is_empty() => format!("{}; and {} more", first.join("; "), rest.len()),
        _ => items.join("; "),
    }
}
