//! `hook`: the plugin's end of one run. Each line of JSON on stdin gets a line of JSON on stdout.

use std::io::BufRead as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::journal::{self, Alert};
use super::watch::{Findings, Start, Watch};
use crate::canonical::text::printable;
use crate::cli::{Exit, output};
use crate::guard::tool_call::ToolCall;
use crate::guard::wiring::OnDrift;
use crate::host::openclaw::Install;
use crate::host::{State, lock};
use crate::lock::TOOL_POLICY;

const PROTOCOL: u32 = 1;
/// The most changes that a message in the chat lists.
const LISTED_CHANGES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    protocol: u32,
    #[arg(long)]
    home: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    on_drift: OnDrift,
    #[arg(long)]
    agent: Option<String>,
    /// The script that the calling OpenClaw was started from
    #[arg(long)]
    entry: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Message {
    Start(Start),
    ModelInput { provider: Option<String>, model: Option<String>, tools: Option<Value> },
    ToolCall(ToolCall),
    End { success: bool },
}

#[derive(Default, Serialize)]
struct Reply {
    block: Option<String>,
    alerts: Vec<String>,
}

struct Session {
    args: Args,
    state: State,
    watch: Option<Watch>,
    reply: Reply,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        ensure!(self.protocol == PROTOCOL, "the plugin is from another version; run `claw-integrity setup`");
        let mut session =
            Session { state: State::at(self.home.clone()), args: self, watch: None, reply: Reply::default() };
        for line in std::io::stdin().lock().lines().map_while(Result::ok) {
            if output::print(json!(session.answer(&line))).is_err() {
                break;
            }
        }
        // OpenClaw went away without reporting the end of the run.
        session.watch.map_or(Ok(()), |mut watch| watch.finish(None))?;
        Ok(Exit::Fine)
    }
}

impl Session {
    fn answer(&mut self, line: &str) -> Reply {
        let message = serde_json::from_str(line).context("the plugin's message was not understood");
        if let Err(error) = message.and_then(|message| self.handle(message)) {
            self.block(Alert::Failure, &format!("claw-integrity failed: {error:#}"));
        }
        std::mem::take(&mut self.reply)
    }

    fn handle(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Start(start) => self.start(start),
            Message::ModelInput { provider, model, tools } => {
                self.watch()?.model_input(json!({"provider": provider, "model": model}), tools.as_ref())?;
            }
            Message::ToolCall(call) => match self.watch()?.tool_call(&call) {
                Ok(alerts) => alerts.iter().for_each(|alert| self.alert(Alert::UndeclaredAccess, alert)),
                Err(objection) => {
                    self.block(Alert::BlockedCall, &format!("claw-integrity blocked `{}`: {objection}", call.tool))
                }
            },
            Message::End { success } => self.watch()?.finish(Some(success))?,
        }
        Ok(())
    }

    fn start(&mut self, start: Start) {
        let agent = self.args.agent.as_ref().map(|id| format!(" --agent {id}")).unwrap_or_default();
        let findings = self.watch().and_then(|watch| watch.start(start));
        // What cannot be read cannot be said to match its lock.
        let unreadable =
            |error| Findings { changes: vec![format!("it could not be checked: {error:#}")], ..Findings::default() };
        let Findings { changes, discarded, unchecked } = findings.unwrap_or_else(unreadable);
        if !discarded.is_empty() {
            let files = listed(&discarded.iter().map(|path| path.display().to_string()).collect::<Vec<_>>());
            self.alert(
                Alert::Bytecode,
                &format!("deleted Python bytecode that is not pinned, so that the source runs: {files}"),
            );
        }
        if self.watch.as_ref().is_some_and(|watch| !watch.is_locked()) {
            self.alert(
                Alert::NotLocked,
                &format!("this agent has no lock, so changes to it go unnoticed; run `claw-integrity lock{agent}`"),
            );
        }
        if !unchecked.is_empty() {
            let (paths, command) = (listed(&unchecked), format!("claw-integrity lock --only {TOOL_POLICY}{agent}"));
            self.alert(
                Alert::NotLocked,
                &format!(
                    "the lock holds these settings only in part: {paths}. See that they are right, then run `{command}`"
                ),
            );
        }
        if changes.is_empty() {
            return;
        }
        let listed = listed(&changes);
        let message =
            format!("the agent is not as its owner approved it: {listed}. See `claw-integrity check{agent}`.");
        match self.args.on_drift {
            OnDrift::Warn => self.alert(Alert::Drift, &message),
            OnDrift::Block => {
                self.watch = None;
                self.block(Alert::Drift, &format!("claw-integrity stopped this run, as {message}"));
            }
        }
    }

    fn watch(&mut self) -> Result<&mut Watch> {
        let watch = match self.watch.take() {
            Some(watch) => watch,
            None => {
                let mut install = Install::require(None)?;
                self.args.entry.iter().for_each(|entry| install.use_running_package(entry));
                lock::recall_package(&self.state, &mut install, self.args.agent.as_deref());
                Watch::new(self.state.clone(), install, self.args.agent.as_deref())?
            }
        };
        Ok(self.watch.insert(watch))
    }

    fn block(&mut self, kind: Alert, message: &str) {
        self.alert(kind, message);
        self.reply.block = Some(printable(message).into_owned());
    }

    fn alert(&mut self, kind: Alert, message: &str) {
        let unlogged = journal::log_alert(&self.state, self.args.agent.as_deref(), kind, message).err();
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
