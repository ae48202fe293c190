//! A scheme, host and port that the relay may reach.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use url::Url;

use super::error::Error;

/// Written as a URL, or as a bare host for HTTPS. It matches exactly: no subdomains, no patterns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(Url);

/// The origins that both a pack and its attester allow.
pub fn agreed_origins(pack: &[Origin], attester: &[Origin]) -> Vec<Origin> {
    pack.iter().filter(|origin| attester.contains(origin)).cloned().collect()
}

impl Origin {
    pub fn is_at(&self, host: &str, port: u16) -> bool {
        let is_same_host = match self.loopback_address() {
            Some(address) => host.parse() == Ok(address.ip()),
            None => self.host() == host,
        };
        is_same_host && self.0.port_or_known_default() == Some(port)
    }

    pub(in crate::sandbox::sink) fn loopback_address(&self) -> Option<SocketAddr> {
        let address: IpAddr = match self.host() {
            "localhost" => Ipv4Addr::LOCALHOST.into(),
            host => host.parse().ok()?,
        };
        address.is_loopback().then_some(SocketAddr::new(address, self.0.port_or_known_default()?))
    }

    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }
}

/// Parses an address as a user writes it, keeping its path.
pub(super) fn parse_url(text: &str) -> Result<Url, Error> {
    let text = text.trim();
    let url = if text.contains("://") { Url::parse(text)? } else { Url::parse(&format!("https://{text}"))? };
    if !matches!(url.scheme(), "http" | "https") {
        Err(Error::Address("must use http or https"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(Error::Address("must not hold a user name or password"))
    } else if url.host_str().is_none_or(|host| host.contains('*')) {
        Err(Error::Address("must name one host, with no wildcard"))
    } else {
        Ok(url)
    }
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self(Url::parse(&parse_url(text)?.origin().ascii_serialization())?))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.as_str().trim_end_matches('/'))
    }
}

impl TryFrom<String> for Origin {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
