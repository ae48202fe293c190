//! The relay's end outside the sandbox.

use std::collections::BTreeSet;
use std::io::{BufReader, Read, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{self, HeaderMap, HeaderValue, StatusCode};
use url::Url;
use zeroize::Zeroizing;

use super::error::Error;
use super::frames::{self, Part, Reply, Request};
use super::origin::{Origin, parse_url};
use crate::sandbox::sink::authority::crypto_provider;
use crate::sandbox::sink::mutex::locked;
use crate::sandbox::sink::response::Response;

const WORKERS: usize = 4;
/// Bounds what one run can spend of the user's quota.
const REQUEST_LIMIT: usize = 500;
const ANSWER_LIMIT: u64 = 64 << 20;
const CONNECT_TIME: Duration = Duration::from_secs(20);
const CALL_TIME: Duration = Duration::from_secs(600);
const BUSY: [StatusCode; 2] = [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE];
/// These describe one connection, or would choose another site behind the same address.
const HOP_HEADERS: &[&str] = &[
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Passes a sandbox's requests to named hosts, and to no other.
#[derive(Clone)]
pub struct Relay {
    model: Option<Endpoint>,
    allowed: Vec<Origin>,
}

#[derive(Clone)]
struct Endpoint {
    url: Url,
    name: String,
    /// Marked sensitive, so that it is never printed.
    authorization: Option<HeaderValue>,
}

/// What a relay did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RelayReport {
    /// Requests that were passed on and answered with success.
    pub answered: usize,
    /// Why the others were refused or failed. These hold no part of a request or its answer.
    pub failures: BTreeSet<String>,
    /// Whether the model was ever too busy for a request.
    pub was_put_off: bool,
    /// The first system prompt that was sent.
    pub system_prompt: Option<String>,
}

impl Relay {
    /// Passes chat completions, and nothing else, to the OpenAI-compatible endpoint at `url`.
    pub fn for_model(url: &str, name: &str, key: Option<Zeroizing<String>>) -> Result<Self, Error> {
        let mut url = parse_url(url)?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{}/chat/completions", if base.is_empty() { "/v1" } else { base }));
        let authorization = key.map(|key| {
            let bearer = Zeroizing::new(format!("Bearer {}", key.trim()));
            let mut value = HeaderValue::from_str(&bearer).map_err(|_| Error::Key)?;
            value.set_sensitive(true);
            Ok::<_, Error>(value)
        });
        let model = Endpoint { url, name: name.to_owned(), authorization: authorization.transpose()? };
        Ok(Self { model: Some(model), allowed: Vec::new() })
    }

    /// Passes requests to these origins as they are, with whatever credentials they carry.
    pub fn for_origins(allowed: Vec<Origin>) -> Self {
        Self { model: None, allowed }
    }

    /// Serves one sandbox until its stream ends.
    pub fn serve(&self, reader: impl Read, writer: impl Write + Send + 'static) -> RelayReport {
        let (jobs, queue) = mpsc::sync_channel(WORKERS);
        let session = Arc::new(Session {
            queue: Mutex::new(queue),
            writer: Mutex::new(Some(Box::new(writer))),
            report: Mutex::default(),
            put_off: Mutex::default(),
        });
        // Not joined: a call that outlives the sandbox must not hold up the verdict.
        for _ in 0..WORKERS {
            let session = session.clone();
            thread::spawn(move || session.work());
        }
        let mut reader = BufReader::new(reader);
        for (count, request) in std::iter::from_fn(|| frames::read::<Request>(&mut reader)).enumerate() {
            if let report @ RelayReport { system_prompt: None, .. } = &mut *locked(&session.report) {
                report.system_prompt = system_prompt(&request.body);
            }
            let id = request.id;
            match self.admit(request) {
                _ if count >= REQUEST_LIMIT => {
                    session.fail(id, 429, &format!("more than {REQUEST_LIMIT} requests in one run"))
                }
                Ok(job) => drop(jobs.send(job)),
                Err(why) => session.fail(id, 403, why),
            }
        }
        locked(&session.writer).take();
        let mut report = locked(&session.report).clone();
        report.failures.extend(locked(&session.put_off).take());
        report
    }

    /// The request to make, if this one is allowed.
    fn admit(&self, request: Request) -> Result<Job, &'static str> {
        let Request { id, origin, head, body } = request;
        let (call, is_model) = match (origin, &self.model) {
            (None, Some(model)) if head.method == "POST" && head.target == "/v1/chat/completions" => {
                (model.call(&body)?, true)
            }
            (None, Some(_)) => return Err("only chat completions are relayed to the model"),
            (Some(origin), _) if self.allowed.contains(&origin) && head.target.starts_with('/') => {
                let mut call =
                    http::Request::builder().method(head.method.as_str()).uri(format!("{origin}{}", head.target));
                for (name, value) in head.headers.iter().filter(|(name, _)| is_end_to_end(name)) {
                    call = call.header(name, value);
                }
                (call.body(body), false)
            }
            _ => return Err("a request was for a host that is not allowed"),
        };
        Ok(Job { id, call: call.map_err(|_| "a request was malformed")?, is_model })
    }
}

impl Endpoint {
    /// Nothing of the request is kept but its body, and the user's choice of model overrides that.
    fn call(&self, body: &[u8]) -> Result<http::Result<http::Request<Vec<u8>>>, &'static str> {
        let Ok(Value::Object(mut members)) = serde_json::from_slice(body) else {
            return Err("a request to the model was not a JSON object");
        };
        members.insert("model".to_owned(), self.name.clone().into());
        let mut call = http::Request::post(self.url.as_str()).header("content-type", "application/json");
        if let Some(authorization) = &self.authorization {
            call = call.header("authorization", authorization);
        }
        Ok(call.body(Value::Object(members).to_string().into_bytes()))
    }
}

struct Job {
    id: u64,
    call: http::Request<Vec<u8>>,
    is_model: bool,
}

struct Session {
    queue: Mutex<mpsc::Receiver<Job>>,
    /// `None` once the sandbox has gone.
    writer: Mutex<Option<Box<dyn Write + Send>>>,
    report: Mutex<RelayReport>,
    /// Why the model put off the latest request. That is a failure unless an answer follows.
    put_off: Mutex<Option<String>>,
}

impl Session {
    fn work(&self) {
        while let Some(job) = self.next_job() {
            self.forward(job);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let job = locked(&self.queue).recv().ok()?;
        locked(&self.writer).is_some().then_some(job)
    }

    fn forward(&self, Job { id, call, is_model }: Job) {
        let host = call.uri().host().unwrap_or_default().to_owned();
        let agent = agent(&host);
        let result = if call.body().is_empty() { agent.run(call.map(|_| ())) } else { agent.run(call) };
        let response = match result {
            Ok(response) => response,
            Err(error) => return self.fail(id, 502, &format!("cannot reach {host}: {error}")),
        };
        let status = response.status();
        if status.is_success() {
            locked(&self.report).answered += 1;
            locked(&self.put_off).take();
        } else if is_model && BUSY.contains(&status) {
            let why = format!("{host} answered {status}");
            locked(&self.report).was_put_off = true;
            *locked(&self.put_off) = Some(why.clone());
            return self.refuse(id, status.as_u16(), &why, delays(response.headers()));
        } else if is_model {
            // Providers quote the key in their errors, so the text stays outside.
            let code = if status.is_redirection() { 502 } else { status.as_u16() };
            return self.fail(id, code, &format!("{host} answered {status}"));
        }
        let is_passed = |name: &str| if is_model { name == "content-type" } else { is_end_to_end(name) };
        let headers = response.headers().iter().filter(|(name, _)| is_passed(name.as_str()));
        let headers = headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        self.reply(id, Part::Head { status: status.as_u16(), headers: headers.collect() });

        let mut body = response.into_body().into_with_config().limit(ANSWER_LIMIT).reader();
        let mut buffer = vec![0; 32 << 10];
        let last = loop {
            match body.read(&mut buffer) {
                Ok(0) => break Part::End,
                Ok(length) if self.reply(id, Part::Data(buffer[..length].to_vec())) => {}
                _ => break Part::Broken,
            }
        };
        self.reply(id, last);
    }

    fn fail(&self, id: u64, status: u16, why: &str) {
        locked(&self.report).failures.insert(why.to_owned());
        self.refuse(id, status, why, Vec::new());
    }

    fn refuse(&self, id: u64, status: u16, why: &str, mut headers: Vec<(String, String)>) {
        let Response { content_type, body, .. } = Response::error(status, why);
        headers.push(("content-type".to_owned(), content_type));
        self.reply(id, Part::Head { status, headers });
        self.reply(id, Part::Data(body));
        self.reply(id, Part::End);
    }

    /// False once nobody is listening.
    fn reply(&self, id: u64, part: Part) -> bool {
        locked(&self.writer).as_mut().is_some_and(|writer| frames::write(writer, &Reply { id, part }).is_ok())
    }
}

fn agent(host: &str) -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(crypto_provider()).build();
    let mut config = ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        // A redirect could lead anywhere.
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIME))
        .timeout_global(Some(CALL_TIME));
    if host.parse::<Origin>().is_ok_and(|origin| origin.loopback_address().is_some()) {
        config = config.proxy(None);
    }
    config.build().new_agent()
}

/// The headers that say when to try again. Only a number or a date passes, so that none can carry the key in.
fn delays(headers: &HeaderMap) -> Vec<(String, String)> {
    let delay = |name: &str| {
        let value = headers.get(name)?.to_str().ok()?;
        let is_time =
            value.parse::<f64>().is_ok() || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).is_ok();
        (is_time && value.len() <= "Thu, 01 Jan 1970 00:00:00 GMT".len()).then(|| (name.to_owned(), value.to_owned()))
    };
    ["retry-after", "retry-after-ms"].into_iter().filter_map(delay).collect()
}

fn is_end_to_end(header: &str) -> bool {
    !HOP_HEADERS.iter().any(|hop| header.eq_ignore_ascii_case(hop))
}

/// The system prompt of a request in OpenAI's or Anthropic's format.
fn system_prompt(body: &[u8]) -> Option<String> {
    let request: Value = serde_json::from_slice(body).ok()?;
    let messages = ["messages", "input"].into_iter().filter_map(|name| request[name].as_array()).flatten();
    let in_messages = messages.filter(|message| message["role"] == "system" || message["role"] == "developer");
    let mut places = [&request["system"], &request["instructions"]]
        .into_iter()
        .chain(in_messages.map(|message| &message["content"]));
    places.find_map(|content| match content {
        Value::String(text) => Some(text.clone()),
        Value::Array(blocks) => Some(blocks.iter().filter_map(|block| block["text"].as_str()).collect()),
        _ => None,
    })
}
