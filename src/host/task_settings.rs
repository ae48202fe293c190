//! The part of an OpenClaw config that travels with a task: the agent's models and its tool policy.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};

use super::openclaw::config::{strings, text, variable_at};
use super::openclaw::{agent_entry, secrets};

/// Providers that OpenClaw knows with no settings: their endpoint, and the variables that can hold their key.
const BUILT_IN: [(&str, &str, &[&str]); 9] = [
    ("anthropic", "https://api.anthropic.com", &["ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN"]),
    ("google", "https://generativelanguage.googleapis.com", &["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    ("huggingface", "https://router.huggingface.co", &["HF_TOKEN", "HUGGINGFACE_HUB_TOKEN"]),
    ("nvidia", "https://integrate.api.nvidia.com", &["NVIDIA_API_KEY"]),
    ("ollama-cloud", "https://ollama.com", &["OLLAMA_API_KEY"]),
    ("openai", "https://api.openai.com", &["OPENAI_API_KEY"]),
    ("openrouter", "https://openrouter.ai", &["OPENROUTER_API_KEY"]),
    ("together", "https://api.together.xyz", &["TOGETHER_API_KEY"]),
    ("xai", "https://api.x.ai", &["XAI_API_KEY"]),
];
/// The provider that stands for an endpoint named by its URL.
const BY_URL: &str = "task";
/// OpenClaw wants a key even for an endpoint that takes none.
const NO_KEY: &str = "-";

/// What the user says about the model, in place of the config.
#[derive(Default)]
pub struct ModelChoice<'a> {
    /// `provider/name`, or with `url` the name at that endpoint.
    pub name: Option<&'a str>,
    pub url: Option<&'a str>,
    /// The variable that holds the key.
    pub key: Option<&'a str>,
}

/// It may hold secrets, so it has no `Debug`.
pub struct TaskSettings {
    pub config: Value,
    /// The primary model's first, then those of its fallbacks.
    providers: Vec<String>,
}

impl TaskSettings {
    /// Takes from `written`, a config with its variables unexpanded, only what `agent` needs.
    pub fn select(written: &Value, agent: &str, choice: &ModelChoice<'_>) -> Result<Self> {
        let own = agent_entry(written, agent);
        let models = match (choice.name, choice.url) {
            (Some(name), Some(_)) => vec![format!("{BY_URL}/{name}")],
            (Some(name), None) => vec![resolve_alias(written, name)?],
            (None, _) => configured_models(written, own)?,
        };
        let mut config = json!({"agents": {"defaults": {"model": {"primary": models[0], "fallbacks": models[1..]}}}});
        let providers: Vec<_> = models.iter().filter_map(|model| Some(model.split_once('/')?.0.to_owned())).collect();
        for provider in &providers {
            if let settings @ Value::Object(_) = &written["models"]["providers"][provider] {
                config["models"]["providers"][provider] = settings.clone();
            }
        }
        if let (Some(name), Some(url)) = (choice.name, choice.url) {
            let models = [json!({"id": name, "name": name})];
            config["models"]["providers"][BY_URL] =
                json!({"baseUrl": url, "api": "openai-completions", "apiKey": NO_KEY, "models": models});
        }
        // A provider with no settings reads its usual variable, and must not be given half of some.
        let is_configured = config["models"]["providers"][&providers[0]].is_object();
        if let Some(variable) = choice.key.filter(|_| is_configured) {
            let reference = format!("${{{variable}}}");
            ensure!(variable_at(&reference) == Some(variable), "--model-key takes a variable's name, in capitals");
            config["models"]["providers"][&providers[0]]["apiKey"] = reference.into();
        }
        if written["tools"].is_object() {
            config["tools"] = written["tools"].clone();
        }
        if own["tools"].is_object() {
            // The sandbox has one agent.
            config["agents"]["entries"]["main"]["tools"] = own["tools"].clone();
        }
        Ok(Self { config, providers })
    }

    /// The settings that hold a secret as plain text, by their dotted paths.
    pub fn written_secrets(&self) -> Vec<String> {
        let mut examined = self.config.clone();
        // Models' names look as random as keys do.
        examined["agents"]["defaults"].take();
        let providers = examined["models"]["providers"].as_object_mut().into_iter().flatten();
        providers.for_each(|(_, provider)| drop(provider["models"].take()));
        let found = secrets(&examined);
        let is_secret = |text: &str| found.iter().any(|secret| secret == text) && variables_in(text).next().is_none();
        let leaves = leaves(&examined, String::new()).into_iter();
        leaves.filter(|(_, value)| value.as_str().is_some_and(is_secret)).map(|(path, _)| path).collect()
    }

    /// The variables that the settings refer to.
    pub fn variables(&self) -> Result<BTreeSet<&str>> {
        let mut names = BTreeSet::new();
        for (path, value) in leaves(&self.config, String::new()) {
            match (value["source"].as_str(), value["id"].as_str()) {
                (Some("env"), Some(name)) => drop(names.insert(name)),
                (Some(source), _) => bail!(
                    "{path} comes from a secret store ({source}), which the attester does not have; \
                     put it in a variable, and for a model name that with --model-key"
                ),
                _ => names.extend(value.as_str().into_iter().flat_map(variables_in)),
            }
        }
        Ok(names)
    }

    /// The URL of each provider, where it is known.
    pub fn endpoints(&self, environment: &BTreeMap<String, String>) -> Vec<(&str, Option<String>)> {
        let filled = |url: &str| {
            let fill = |url: String, (name, value): (&String, &String)| url.replace(&format!("${{{name}}}"), value);
            environment.iter().fold(url.to_owned(), fill)
        };
        let endpoint = |provider: &str| {
            let configured = text(&self.config["models"]["providers"][provider]["baseUrl"]);
            configured.or_else(|| Some(built_in(provider)?.0)).map(filled)
        };
        self.providers.iter().map(|provider| (provider.as_str(), endpoint(provider))).collect()
    }

    /// The variables that could hold the primary model's key, if its settings name none.
    pub fn usual_key_variables(&self) -> &'static [&'static str] {
        let has_key = !self.config["models"]["providers"][&self.providers[0]]["apiKey"].is_null();
        built_in(&self.providers[0]).filter(|_| !has_key).map_or(&[], |(_, variables)| variables)
    }
}

fn built_in(provider: &str) -> Option<(&'static str, &'static [&'static str])> {
    BUILT_IN.iter().find(|(name, ..)| *name == provider).map(|&(_, url, variables)| (url, variables))
}

/// The primary model, then its fallbacks.
fn configured_models(written: &Value, own: &Value) -> Result<Vec<String>> {
    fn primary(model: &Value) -> Option<&str> {
        text(model).or_else(|| text(&model["primary"]))
    }
    let settings = [&own["model"], &written["agents"]["defaults"]["model"]];
    let (first, model) = settings.into_iter().find_map(|model| Some((primary(model)?, model))).context(
        "a task needs a model; name one with --model PROVIDER/NAME, with --model-url URL --model NAME, \
         or in the file given to --openclaw-config",
    )?;
    [first].into_iter().chain(strings(&model["fallbacks"])).map(|name| resolve_alias(written, name)).collect()
}

fn resolve_alias(written: &Value, name: &str) -> Result<String> {
    let mut known = written["agents"]["defaults"]["models"].as_object().into_iter().flatten();
    let aliased = known.find(|(_, model)| text(&model["alias"]).is_some_and(|alias| alias.eq_ignore_ascii_case(name)));
    let full = aliased.map_or(name, |(full, _)| full);
    match full.split_once('/') {
        Some((provider, model)) if !provider.is_empty() && !model.is_empty() => Ok(full.to_owned()),
        _ => bail!("the model `{name}` names no provider; write --model PROVIDER/NAME, or add --model-url"),
    }
}

/// Each plain value and each reference to a secret, with its dotted path.
fn leaves(value: &Value, path: String) -> Vec<(String, &Value)> {
    let below = |name: &dyn std::fmt::Display| format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
    match value {
        Value::Object(_) if value["source"].is_string() && value["id"].is_string() => vec![(path, value)],
        Value::Object(members) => members.iter().flat_map(|(name, member)| leaves(member, below(name))).collect(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| leaves(item, below(&index))).collect(),
        _ => vec![(path, value)],
    }
}

/// The names in each `${NAME}` that is not escaped as `$${NAME}`.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("${")
        .filter(|(at, _)| !text[..*at].ends_with('$'))
        .filter_map(|(at, _)| variable_at(&text[at..]))
}
