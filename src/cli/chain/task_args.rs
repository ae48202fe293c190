//! The flags with which `pack` gives an agent a task.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::cli::agent_args::Loaded;
use crate::cli::{input, output};
use crate::host::openclaw::Environment;
use crate::host::openclaw::config::Config;
use crate::host::task_settings::ModelChoice;
use crate::proof::pack::Task;
use crate::sandbox::sink::Origin;
use crate::service::TaskRequest;
use crate::skill::text;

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

    pub fn task(&self, loaded: &Loaded, environment: &mut BTreeMap<String, String>) -> Result<Option<Task>> {
        let text = match (&self.task, &self.task_file) {
            (Some(text), _) => text.clone(),
            (None, Some(path)) => text::decode(&input::read(path, MAX_TASK_BYTES)?).replace("\r\n", "\n"),
            (None, None) => return Ok(None),
        };
        let model =
            ModelChoice { name: self.model.as_deref(), url: self.model_url.as_deref(), key: self.model_key.as_deref() };
        let request =
            TaskRequest { text, model, hosts: &self.hosts, sends_config_secrets: self.include_config_secrets };
        request.task(&self.config(loaded)?, &loaded.layout.agent, environment, output::warn).map(Some)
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
}
