//! The flags with which `pack` gives an agent a task.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;

use crate::canonical::text;
use crate::cli::agent_args::Loaded;
use crate::cli::{input, output};
use crate::host::openclaw::Environment;
use crate::host::openclaw::config::Config;
use crate::host::task_settings::{ModelChoice, TaskSettings};
use crate::pack::Task;
use crate::sandbox;
use crate::sink::Origin;

const MAX_TASK_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Task", group(clap::ArgGroup::new("a_task").args(["task", "task_file"])))]
pub struct TaskArgs {
    /// Have the attester run the agent on this message
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// Read that message from a file, which keeps it out of the process list
    #[arg(long, value_name = "FILE")]
    task_file: Option<PathBuf>,
    /// Let the running agent reach this host, besides its model's
    #[arg(long = "allow-host", value_name = "HOST|URL", requires = "a_task")]
    hosts: Vec<Origin>,
    /// PROVIDER/NAME, or with --model-url the name there [default: the agent's model]
    #[arg(long, value_name = "NAME", requires = "a_task")]
    model: Option<String>,
    /// An OpenAI-compatible endpoint, as the attester reaches it
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
    /// Include this variable, and use it as the model's key
    #[arg(long, value_name = "NAME", requires = "a_task")]
    pub model_key: Option<String>,
    /// Take the model and tool policy of a --workspace agent from this openclaw.json
    #[arg(long, value_name = "FILE", requires_all = ["a_task", "workspace"])]
    openclaw_config: Option<PathBuf>,
    /// Include the keys that are written out in the model and tool settings
    #[arg(long, requires = "a_task")]
    include_config_secrets: bool,
}

impl TaskArgs {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.task_file.iter().chain(&self.openclaw_config)
    }

    /// `environment` holds the pack's variables. The model's key may be moved to the one that OpenClaw reads.
    pub fn task(&self, loaded: &Loaded, environment: &mut BTreeMap<String, String>) -> Result<Option<Task>> {
        let text = match (&self.task, &self.task_file) {
            (Some(text), _) => text.clone(),
            (None, Some(path)) => text::decode(&input::read(path, MAX_TASK_BYTES)?).replace("\r\n", "\n"),
            (None, None) => return Ok(None),
        };
        ensure!(!text.trim().is_empty(), "the task is empty");
        sandbox::check_variables(environment)?;

        let choice =
            ModelChoice { name: self.model.as_deref(), url: self.model_url.as_deref(), key: self.model_key.as_deref() };
        let settings = TaskSettings::select(&self.config(loaded)?, &loaded.layout.agent, &choice)?;
        if let (Some(given), [usual, ..]) = (&self.model_key, settings.usual_key_variables())
            && let Some(key) = environment.remove(given)
        {
            environment.insert(usual.to_string(), key);
        }
        self.check_secrets(&settings, environment)?;
        let hosts = self.hosts(&settings, environment)?.iter().map(Origin::to_string).collect();
        Ok(Some(Task { text, hosts, config: settings.config }))
    }

    fn config(&self, loaded: &Loaded) -> Result<Value> {
        Ok(match (&self.openclaw_config, &loaded.install) {
            (Some(path), _) => {
                ensure!(path.exists(), "--openclaw-config: {} does not exist", path.display());
                Config::load(&std::path::absolute(path)?, &mut Environment::of_process())?.written
            }
            (None, Some(install)) => install.config.written.clone(),
            (None, None) => Value::Null,
        })
    }

    /// The attester's operator can read a pack, so no secret goes in unless the user named it.
    fn check_secrets(&self, settings: &TaskSettings, environment: &BTreeMap<String, String>) -> Result<()> {
        let written = settings.written_secrets();
        ensure!(
            written.is_empty() || self.include_config_secrets,
            "the config has a secret in {}, which the attester could read; add --include-config-secrets to send it, \
             or --model-key NAME to give the model another key",
            written.join(", ")
        );
        let lacking = settings.variables()?.into_iter().filter(|name| !environment.contains_key(*name));
        let flags: Vec<_> = lacking.map(|name| format!("--env {name}")).collect();
        ensure!(
            flags.is_empty(),
            "the model or tool settings use variables that are not in the pack; add {}",
            flags.join(" ")
        );
        match settings.usual_key_variables() {
            usual @ [first, ..] if !usual.iter().any(|name| environment.contains_key(*name)) => {
                bail!(
                    "the pack holds no key for the model, and OpenClaw's saved sign-ins do not travel; add --env {first}"
                )
            }
            _ => Ok(()),
        }
    }

    fn hosts(&self, settings: &TaskSettings, environment: &BTreeMap<String, String>) -> Result<BTreeSet<Origin>> {
        let mut hosts: BTreeSet<_> = self.hosts.iter().cloned().collect();
        for (provider, endpoint) in settings.endpoints(environment) {
            match endpoint {
                Some(url) => drop(hosts.insert(url.parse().with_context(|| format!("the endpoint of `{provider}`"))?)),
                None if self.hosts.is_empty() => {
                    output::warn(format_args!("the endpoint of `{provider}` is unknown; name it with --allow-host"));
                }
                None => {}
            }
        }
        ensure!(!hosts.is_empty(), "the agent could reach no model");
        Ok(hosts)
    }
}
