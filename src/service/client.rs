//! Single requests to an attester's service. Nothing that it answers is believed here.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use ureq::http::{Response, header};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Host, Url};

use super::api::{self, About, Failure, JobStatus, Problem};
use crate::proof::canonical::json;
use crate::skill::text;

const MAX_ANSWER_BYTES: u64 = 64 << 10;
const CONNECT_TIME: Duration = Duration::from_secs(10);
const STALL_TIME: Duration = Duration::from_secs(60);
/// A job above this size is sent only once the server has agreed to take it.
const ASK_FIRST_BYTES: usize = 1 << 20;

pub struct Client {
    agent: Agent,
    base: Url,
}

/// Why a request gave no answer that can be used.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    /// The server, or its front, asked us to come back after this long.
    #[error("{0}")]
    Busy(String, Duration),
    /// It may pass, as while the server restarts.
    #[error("{0}")]
    Outage(String),
    #[error(transparent)]
    Refused(Problem),
    #[error("{0:#}")]
    Fatal(anyhow::Error),
}

impl Client {
    /// With `authorities`, only they can vouch for the server. `time` bounds each request.
    pub fn new(base: Url, authorities: Option<Vec<Certificate<'static>>>, time: Duration) -> Self {
        #[expect(deprecated, reason = "ring is the one provider that is built in")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = authorities.map_or(RootCerts::WebPki, |certificates| RootCerts::new_with_certs(&certificates));
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(&base)))
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("claw-integrity/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(time))
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_per_read(Some(STALL_TIME))
            .timeout_per_write(Some(STALL_TIME));
        Self { agent: config.build().new_agent(), base }
    }

    pub fn about(&self) -> Result<About, Setback> {
        let about: About = parse(&read(self.agent.get(self.url("attester")).call(), MAX_ANSWER_BYTES)?)?;
        if about.api_version > api::VERSION {
            let found = about.api_version;
            return Err(Setback::Fatal(anyhow!("its API has version {found}, which needs a newer claw-integrity")));
        }
        Ok(about)
    }

    /// Safe to repeat: the server knows a job that it has seen.
    pub fn send(&self, job: &[u8]) -> Result<JobStatus, Setback> {
        let mut request = self.agent.post(self.url("jobs")).content_type("application/json");
        if job.len() > ASK_FIRST_BYTES {
            request = request.header(header::EXPECT, "100-continue");
        }
        parse(&read(request.send(job), MAX_ANSWER_BYTES)?)
    }

    /// Returns when the job ends, or after `seconds`.
    pub fn wait(&self, id: &str, seconds: u64) -> Result<JobStatus, Setback> {
        let url = format!("{}?wait={seconds}", self.job_url(id));
        parse(&read(self.agent.get(url).call(), MAX_ANSWER_BYTES)?)
    }

    pub fn bundle(&self, id: &str, limit: u64) -> Result<Vec<u8>, Setback> {
        read(self.agent.get(format!("{}/bundle", self.job_url(id))).call(), limit)
    }

    fn job_url(&self, id: &str) -> String {
        self.url(&format!("jobs/{}", percent_encoding::utf8_percent_encode(id, percent_encoding::NON_ALPHANUMERIC)))
    }

    fn url(&self, route: &str) -> String {
        format!("{}/v1/{route}", self.base.as_str().trim_end_matches('/'))
    }
}

/// Parses where a service is. The error does not repeat the text, which could hold a password.
pub fn address(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("expected a URL such as https://attester.example or http://127.0.0.1:8470")?;
    ensure!(url.username().is_empty() && url.password().is_none(), "the URL must not hold a user name or password");
    ensure!(url.query().is_none() && url.fragment().is_none(), "the URL must not hold a query or fragment");
    Ok(url)
}

pub fn certificates(pem: &[u8]) -> Result<Vec<Certificate<'static>>> {
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(text::decode(pem).as_bytes()) {
        if let PemItem::Certificate(certificate) = item? {
            certificates.push(certificate);
        }
    }
    ensure!(!certificates.is_empty(), "it holds no PEM certificate");
    Ok(certificates)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

fn read(response: Result<Response<Body>, ureq::Error>, limit: u64) -> Result<Vec<u8>, Setback> {
    let (head, body) = response?.into_parts();
    let body = body.into_with_config();
    if head.status.is_success() {
        return Ok(body.limit(limit).read_to_vec()?);
    }
    let value = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    // A front answers in words of its own.
    let problem = body.limit(MAX_ANSWER_BYTES).read_to_vec().ok().and_then(|body| parse::<Failure>(&body).ok());
    let problem = problem.map(|failure| failure.error);
    let reason = problem.as_ref().map_or_else(|| format!("it answered {}", head.status), Problem::to_string);
    Err(match (head.status.as_u16(), problem) {
        (429, _) => {
            let seconds = value(header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).unwrap_or(1);
            Setback::Busy(reason, Duration::from_secs(seconds))
        }
        (408 | 500.., _) => Setback::Outage(reason),
        (300..400, _) => {
            let target = value(header::LOCATION).unwrap_or("nowhere");
            Setback::Fatal(anyhow!("it redirects to {target}, and redirects are not followed; check --to"))
        }
        (_, Some(problem)) => Setback::Refused(problem),
        (413, None) => Setback::Fatal(anyhow!("{reason}: a proxy in front of the attester limits the size of a job")),
        (_, None) => Setback::Fatal(anyhow!("{reason}, not as an attester would; check --to")),
    })
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Setback> {
    let answer = json::parse(body).ok().and_then(|answer| T::deserialize(answer).ok());
    answer.ok_or_else(|| Setback::Fatal(anyhow!("it does not answer as an attester would; check --to")))
}

impl From<ureq::Error> for Setback {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{BodyExceedsLimit, ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Rustls, Timeout};
        let tls = match &error {
            Rustls(tls) => Some(tls),
            Io(error) => io::Error::get_ref(error).and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match (tls, &error) {
            (Some(rustls::Error::InvalidCertificate(why)), _) => {
                Self::Fatal(anyhow!("its certificate is not trusted ({why}); name a private authority with --ca"))
            }
            (Some(tls), _) => Self::Fatal(anyhow!("TLS failed ({tls}); `serve` itself speaks plain http://")),
            (_, Io(error)) => Self::Outage(error.to_string()),
            (_, Timeout(_) | HostNotFound | ConnectionFailed | ConnectProxyFailed(_)) => {
                Self::Outage(error.to_string())
            }
            (_, BodyExceedsLimit(limit)) => {
                Self::Fatal(anyhow!("its answer is larger than the limit of {limit} bytes"))
            }
            _ => Self::Fatal(anyhow!("{error}")),
        }
    }
}
