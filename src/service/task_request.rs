//! What an owner's task needs in its pack: settings, variables and hosts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;

use crate::host::task_settings::{ModelChoice, TaskSettings};
use crate::proof::pack::Task;
use crate::sandbox;
use crate::sandbox::sink::Origin;

pub struct TaskRequest<'a> {
    pub text: String,
    pub model: ModelChoice<'a>,
    /// Besides the model's.
    pub hosts: &'a [Origin],
    pub sends_config_secrets: bool,
}

impl TaskRequest<'_> {
    /// `environment` holds the pack's variables. The model's key may be moved to the one that OpenClaw reads.
    pub fn task(
        self,
        config: &Value,
        agent: &str,
        environment: &mut BTreeMap<String, String>,
        warn: fn(String),
    ) -> Result<Task> {
        ensure!(!self.text.trim().is_empty(), "the task is empty");
        sandbox::check_variables(environment)?;
        let settings = TaskSettings::select(config, agent, &self.model)?;
        if let (Some(given), [usual, ..]) = (self.model.key, settings.usual_key_variables())
            && let Some(key) = environment.remove(given)
        {
            environment.insert(usual.to_string(), key);
        }
        self.check_secrets(&settings, environment)?;
        let hosts = self.hosts(&settings, environment, warn)?.iter().map(Origin::to_string).collect();
        Ok(Task { text: self.text, hosts, config: settings.config })
    }

    /// The attester's operator can read a pack, so no secret goes in unless the user named it.
    fn check_secrets(&self, settings: &TaskSettings, environment: &BTreeMap<String, String>) -> Result<()> {
        let written = settings.written_secrets();
        ensure!(
            written.is_empty() || self.sends_config_secrets,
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

    fn hosts(
        &self,
        settings: &TaskSettings,
        environment: &BTreeMap<String, String>,
        warn: fn(String),
    ) -> Result<BTreeSet<Origin>> {
        let mut hosts: BTreeSet<_> = self.hosts.iter().cloned().collect();
        for (provider, endpoint) in settings.endpoints(environment) {
            match endpoint {
                Some(url) => drop(hosts.insert(url.parse().with_context(|| format!("the endpoint of `{provider}`"))?)),
                None if self.hosts.is_empty() => {
                    warn(format!("the endpoint of `{provider}` is unknown; name it with --allow-host"));
                }
                None => {}
            }
        }
        ensure!(!hosts.is_empty(), "the agent could reach no model");
        Ok(hosts)
    }
}
