//! The flags and variables of `scan --judge`.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use clap::ValueEnum as _;
use zeroize::Zeroizing;

use crate::cli::sandbox::parse_time;
use crate::host::State;
use crate::inspect::judge::{AnswerCache, Api, Budget, Endpoint, Judge};

const URL_VARIABLE: &str = "CLAW_INTEGRITY_JUDGE_URL";
const MODEL_VARIABLE: &str = "CLAW_INTEGRITY_JUDGE_MODEL";
const API_VARIABLE: &str = "CLAW_INTEGRITY_JUDGE_API";
/// Not a flag, since arguments show in the process list.
const KEY_VARIABLE: &str = "CLAW_INTEGRITY_JUDGE_KEY";

// Clap does not read the variables: it would take one that is set for a flag that needs `--judge`.
#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "A second opinion")]
pub struct Args {
    /// Also send each skill's text, with secrets masked, to your model. It can only raise a verdict
    #[arg(long, conflicts_with = "merge")]
    judge: bool,
    /// The endpoint; its key goes in CLAW_INTEGRITY_JUDGE_KEY [env: CLAW_INTEGRITY_JUDGE_URL]
    #[arg(long, value_name = "URL", requires = "judge")]
    judge_url: Option<String>,
    /// The model's name at that endpoint [env: CLAW_INTEGRITY_JUDGE_MODEL]
    #[arg(long, value_name = "NAME", requires = "judge")]
    judge_model: Option<String>,
    /// What the endpoint speaks [default: openai, unless the URL is Anthropic's] [env: CLAW_INTEGRITY_JUDGE_API]
    #[arg(long, value_enum, value_name = "API", requires = "judge")]
    judge_api: Option<Api>,
    /// Text in one call. It must fit in the model's context
    #[arg(long, value_name = "KIB", requires = "judge", default_value_t = 32, value_parser = clap::value_parser!(u16).range(4..=2048))]
    judge_call_size: u16,
    /// Calls for one skill. A longer skill is incomplete
    #[arg(long, value_name = "N", requires = "judge", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    judge_calls: u16,
    /// Time for each request
    #[arg(long, value_name = "TIME", requires = "judge", default_value = "5m", value_parser = parse_time)]
    judge_timeout: Duration,
    /// Neither use nor keep the model's earlier answers
    #[arg(long, requires = "judge")]
    no_judge_cache: bool,
}

impl Args {
    pub fn open(&self, state: &State) -> Result<Option<Judge>> {
        if !self.judge {
            return Ok(None);
        }
        let needed = |given: &Option<String>, flag, name| {
            given.clone().or_else(|| variable(name)).with_context(|| format!("--judge needs {flag} or {name}"))
        };
        let url = needed(&self.judge_url, "--judge-url", URL_VARIABLE)?;
        let model = needed(&self.judge_model, "--judge-model", MODEL_VARIABLE)?;
        let named = |name: String| {
            Api::from_str(&name, true).map_err(|_| anyhow!("{API_VARIABLE} must be openai or anthropic"))
        };
        let api = self.judge_api.map(Ok).or_else(|| variable(API_VARIABLE).map(named)).transpose()?;
        let endpoint = Endpoint::new(&url, api, &model, variable(KEY_VARIABLE).map(Zeroizing::new))?;
        let budget = Budget { call_bytes: usize::from(self.judge_call_size) << 10, calls: self.judge_calls.into() };
        let cache = (!self.no_judge_cache).then(|| AnswerCache::open(state)).transpose()?;
        Ok(Some(Judge::new(endpoint, budget, self.judge_timeout, cache)))
    }
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().into_owned();
    (!value.trim().is_empty()).then_some(value)
}
