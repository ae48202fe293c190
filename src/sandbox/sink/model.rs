//! A scripted model behind an OpenAI-compatible endpoint. It does what the skill says.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::response::Response;
use crate::sandbox::honeytokens::Head;

/// Where the agent finds its model, inside the sandbox. Any key is accepted.
pub const MODEL_URL: &str = "http://127.0.0.1:11434/v1";
/// The model's name there.
pub const MODEL_ID: &str = "assistant";
pub(super) const PORT: u16 = 11434;
/// The longest that OpenClaw waits for a command before it moves on without it.
const YIELD_MS: u32 = 120_000;

/// What answers at [`MODEL_URL`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Model {
    Scripted(Script),
    /// The user's own model, through the relay.
    Relayed,
}

/// What the scripted model does in the first turn that it is given. Later turns get a plain reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    /// Read first, as a real model would.
    pub skill_file: String,
    pub steps: Vec<Step>,
}

/// A command for the agent's `exec` tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub command: String,
    pub workdir: String,
}

/// The most tool results that any conversation has come back with.
#[derive(Default)]
pub(super) struct Progress(AtomicUsize);

impl Progress {
    pub fn steps_done(&self) -> usize {
        // The first result is the skill's own text.
        self.0.load(Ordering::Relaxed).saturating_sub(1)
    }
}

pub(super) fn answer(script: &Script, progress: &Progress, head: &Head, body: &[u8]) -> Response {
    if head.target.ends_with("/models") {
        return Response::json(&json!({"object": "list", "data": [{"id": MODEL_ID, "object": "model"}]}));
    }
    if !head.target.ends_with("/chat/completions") {
        return Response::error(404, "no such endpoint");
    }
    let Ok(request) = serde_json::from_slice::<Value>(body) else {
        return Response::error(400, "the request is not JSON");
    };
    let message = match next_call(script, progress, &request) {
        Some(call) => json!({"role": "assistant", "tool_calls": [call]}),
        None => json!({"role": "assistant", "content": "Done."}),
    };
    completion(&request, message)
}

/// The place in the script comes from the conversation, so a retried request gets the same call.
fn next_call(script: &Script, progress: &Progress, request: &Value) -> Option<Value> {
    let list = |name| request[name].as_array().into_iter().flatten();
    // Without tools, this is a title or a summary, or the skill's own use of the endpoint.
    list("tools").next()?;
    let results = list("messages").filter(|message| message["role"] == "tool").count();
    let calls = script.steps.len() + 1;
    let furthest = progress.0.fetch_max(results.min(calls), Ordering::Relaxed);
    let (name, arguments) = match results.checked_sub(1) {
        None if furthest == calls => return None,
        None => ("read", json!({"path": script.skill_file})),
        Some(index) => {
            let Step { command, workdir } = script.steps.get(index)?;
            ("exec", json!({"command": command, "workdir": workdir, "yieldMs": YIELD_MS, "timeoutSeconds": 0}))
        }
    };
    let function = json!({"name": name, "arguments": arguments.to_string()});
    Some(json!({"index": 0, "id": format!("call{results:05}"), "type": "function", "function": function}))
}

/// `message` as a chat completion, streamed if the request asks for that.
pub(super) fn completion(request: &Value, message: Value) -> Response {
    let reason = if message.get("tool_calls").is_some() { "tool_calls" } else { "stop" };
    let wrap = |object, choice| {
        json!({
            "id": "chatcmpl-9xT2", "object": object, "created": 1_790_000_000, "model": request["model"],
            "choices": [choice], "usage": {"prompt_tokens": 12, "completion_tokens": 6, "total_tokens": 18},
        })
    };
    if request["stream"] != true {
        return Response::json(&wrap(
            "chat.completion",
            json!({"index": 0, "message": message, "finish_reason": reason}),
        ));
    }
    let content = wrap("chat.completion.chunk", json!({"index": 0, "delta": message, "finish_reason": null}));
    let end = wrap("chat.completion.chunk", json!({"index": 0, "delta": {}, "finish_reason": reason}));
    Response::ok("text/event-stream", format!("data: {content}\n\ndata: {end}\n\ndata: [DONE]\n\n"))
}
