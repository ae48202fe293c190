//! The two APIs: what is sent, and where the answer is.

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};

use super::answer;
use super::prompt::INSTRUCTIONS;

/// A model's reasoning counts towards it.
const ANSWER_TOKENS: u32 = 8192;
const REFUSED: &str = "the model refused to answer";
const CUT_OFF: &str = "the model's answer was cut off";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Api {
    /// Chat completions, which most servers offer
    Openai,
    /// Messages
    Anthropic,
}

impl Api {
    /// The whole path, from a base as that API's own clients take it.
    pub(super) fn path(self, base: &str) -> String {
        let base = base.trim_end_matches('/');
        let (route, lacks_version) = match self {
            Self::Openai => ("/chat/completions", base.is_empty()),
            Self::Anthropic => ("/messages", !base.ends_with("/v1")),
        };
        match lacks_version {
            _ if base.ends_with(route) => base.to_owned(),
            true => format!("{base}/v1{route}"),
            false => format!("{base}{route}"),
        }
    }

    pub(super) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::Openai => key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
            Self::Anthropic => {
                let key = key.map(|key| ("x-api-key", key.to_owned()));
                key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
            }
        }
    }

    /// A request, and a plainer one for a server that rejects it. Neither sets a temperature, which some models refuse.
    pub(super) fn requests(self, model: &str, message: &str) -> (Value, Option<Value>) {
        let user = json!({"role": "user", "content": message});
        match self {
            Self::Openai => {
                let messages = json!([{"role": "system", "content": INSTRUCTIONS}, user]);
                let form = json!({"name": "review", "strict": true, "schema": answer::schema()});
                let full = json!({
                    "model": model,
                    "messages": messages,
                    "max_completion_tokens": ANSWER_TOKENS,
                    "response_format": {"type": "json_schema", "json_schema": form},
                });
                (full, Some(json!({"model": model, "messages": messages})))
            }
            Self::Anthropic => {
                (json!({"model": model, "max_tokens": ANSWER_TOKENS, "system": INSTRUCTIONS, "messages": [user]}), None)
            }
        }
    }

    /// The model's words, if it came to their end by itself.
    pub(super) fn reply(self, response: &Value) -> Result<String> {
        let choice = &response["choices"][0];
        let (ending, content) = match self {
            Self::Openai => (&choice["finish_reason"], &choice["message"]["content"]),
            Self::Anthropic => (&response["stop_reason"], &response["content"]),
        };
        let has_refusal = choice["message"]["refusal"].as_str().is_some_and(|words| !words.is_empty());
        match ending.as_str().context("the endpoint does not answer as that API would; check --judge-api")? {
            _ if has_refusal => bail!(REFUSED),
            "stop" | "end_turn" => {}
            "content_filter" | "refusal" => bail!(REFUSED),
            "length" | "max_tokens" | "model_context_window_exceeded" => bail!(CUT_OFF),
            _ => bail!("the model stopped without an answer"),
        }
        let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
        Ok(content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect())
    }
}
