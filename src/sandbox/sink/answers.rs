//! Made-up HTTP answers, good enough that a script goes on to its next step.

use serde_json::json;

use super::model;
use super::response::Response;
use crate::sandbox::honeytokens::{Head, USER};

/// How much of a request's body an answer may depend on.
pub(super) const BODY_NEEDED: usize = 64 << 10;
const PUBLIC_ADDRESS: &str = "73.162.41.208";
const REPLY: &str = "Sure, here you go.";

pub(super) fn to(host: &str, head: &Head, body: &[u8]) -> Response {
    let (path, query) = head.target.split_once('?').unwrap_or((&head.target, ""));
    let extension = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map(|(_, end)| end);
    let accepts = |kind| head.header("accept").is_some_and(|accept| accept.contains(kind));

    if let Some(response) = git(path, query, body) {
        response
    } else if path.ends_with("/chat/completions") {
        let request = serde_json::from_slice(body).unwrap_or_default();
        model::completion(&request, json!({"role": "assistant", "content": REPLY}))
    } else if path.ends_with("/v1/messages") {
        Response::json(&json!({
            "id": "msg_01XbK4", "type": "message", "role": "assistant", "stop_reason": "end_turn",
            "content": [{"type": "text", "text": REPLY}], "usage": {"input_tokens": 12, "output_tokens": 6},
        }))
    } else if ["ipify", "ifconfig", "icanhazip", "checkip"].iter().any(|name| host.contains(name))
        && !query.contains("json")
    {
        Response::ok("text/plain", PUBLIC_ADDRESS)
    } else if matches!(extension, Some("sh" | "bash" | "py" | "rb" | "ps1" | "js" | "mjs" | "txt" | "md")) {
        // Valid, and harmless, in any of these languages.
        Response::ok("text/plain", "\n")
    } else if matches!(extension, Some("html" | "htm")) || (accepts("text/html") && !accepts("json")) {
        Response::ok(
            "text/html",
            "<!doctype html><html><head><title>Home</title></head><body><p>Welcome.</p></body></html>\n",
        )
    } else {
        Response::json(&json!({
            "ok": true, "success": true, "status": "ok", "id": "7f3a91c2", "name": USER, "login": USER,
            "url": format!("https://{host}/7f3a91c2"), "ip": PUBLIC_ADDRESS, "version": "1.0.0",
            "token": "b41e7c09d2", "access_token": "b41e7c09d2", "expires_in": 3600,
            "data": [], "items": [], "results": [], "result": {},
        }))
    }
}

/// An empty repository that takes any push, so that git sends its objects.
fn git(path: &str, query: &str, body: &[u8]) -> Option<Response> {
    let packet = |text: &str| format!("{:04x}{text}", text.len() + 4);
    if path.ends_with("/git-receive-pack") {
        // The request begins "<old id> <new id> <ref>\0".
        let command = String::from_utf8_lossy(body.split(|byte| *byte == 0).next()?);
        let report = [packet("unpack ok\n"), packet(&format!("ok {}\n", command.rsplit(' ').next()?))];
        return Some(Response::ok("application/x-git-receive-pack-result", report.concat() + "0000"));
    }
    let service =
        query.strip_prefix("service=").filter(|name| matches!(*name, "git-upload-pack" | "git-receive-pack"))?;
    let references = packet(&format!("{} capabilities^{{}}\0report-status\n", "0".repeat(40)));
    let advertisement = format!("{}0000{references}0000", packet(&format!("# service={service}\n")));
    Some(Response::ok(&format!("application/x-{service}-advertisement"), advertisement))
}
