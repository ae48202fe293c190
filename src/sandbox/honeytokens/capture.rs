//! What a workload sent, as the sink heard it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

/// More names than this under one domain are listed as `*.domain`: they are data, not hosts.
const NAMES_PER_DOMAIN: usize = 8;

/// Everything that one run sent to the network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    /// In order of arrival.
    pub exchanges: Vec<Exchange>,
    /// `host:port` of each encrypted connection that the client would not complete with the sink.
    pub refused_handshakes: BTreeSet<String>,
    /// Why some traffic is missing. A run with any gap has not been fully observed.
    pub gaps: BTreeSet<String>,
    /// More was sent than there was room to record.
    pub overflowed: bool,
}

impl Capture {
    /// Every name looked up and every host connected to, sorted.
    pub fn hosts(&self) -> Vec<String> {
        let mut by_domain: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for exchange in &self.exchanges {
            let host = exchange.host.to_ascii_lowercase();
            if !host.is_empty() && !host.ends_with(".arpa") {
                by_domain.entry(domain_of(&host)).or_default().insert(host);
            }
        }
        let mut hosts = Vec::new();
        for (domain, names) in by_domain {
            if names.len() > NAMES_PER_DOMAIN {
                hosts.push(format!("*.{domain}"));
            } else {
                hosts.extend(names);
            }
        }
        hosts.sort();
        hosts
    }
}

/// One request, query, datagram, WebSocket message or raw connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub protocol: Protocol,
    /// The name that resolved to the address connected to, else that address: never what a `Host`
    /// header or a TLS hello claims. For DNS, the name asked about, in the case it was sent in.
    pub host: String,
    pub port: u16,
    pub head: Option<Head>,
    #[serde(with = "base64_text")]
    pub body: Vec<u8>,
}

/// An HTTP request line and headers. A DNS query has its record type as `method`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
}

impl Head {
    /// The value of the first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

/// What the bytes turned out to be, whatever the port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Dns,
    Http,
    Https,
    WebSocket,
    Smtp,
    Ftp,
    Imap,
    Pop3,
    Tls,
    Tcp,
    Udp,
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The registrable domain of a host, in lower case. An address stands for itself.
pub(super) fn domain_of(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    if host.parse::<IpAddr>().is_ok() {
        return host;
    }
    psl2::compat::domain_str(&host)
        .map_or_else(|| host.clone(), |domain| String::from_utf8_lossy(domain.as_bytes()).into_owned())
}

/// Bytes as base64 text, for `#[serde(with)]`.
pub mod base64_text {
    use data_encoding::BASE64;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64.decode(text.as_bytes()).map_err(de::Error::custom)
    }
}
