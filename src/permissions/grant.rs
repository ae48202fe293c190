//! One entry of a declaration, and what it covers.

use super::path::PathPattern;
use super::programs;
use super::url::{UrlError, UrlPattern};
use crate::scan::access::AccessKind;
use crate::skill::glob;

#[derive(Clone, Debug)]
pub struct Grant {
    /// As it was written.
    pub text: String,
    pub line: usize,
    pub scope: Scope,
}

/// What is granted or needed. Either may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Read(PathPattern),
    Write(PathPattern),
    Url(UrlPattern),
    /// A lookup or a connection that was seen.
    Host {
        name: String,
        port: Option<u16>,
    },
    Variable(String),
    Program(String),
    /// [`EVAL`], [`EXEC`] or the name of a module.
    Dangerous(String),
}

pub const EVAL: &str = "eval";
pub const EXEC: &str = "exec";
/// Spellings of this machine, which a connection does not tell apart.
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

impl Scope {
    pub fn new(kind: AccessKind, text: &str) -> Result<Self, UrlError> {
        Ok(match kind {
            AccessKind::Read => Self::Read(PathPattern::new(text)),
            AccessKind::Write => Self::Write(PathPattern::new(text)),
            AccessKind::Network => Self::Url(UrlPattern::new(text)?),
            AccessKind::Environment => Self::Variable(text.to_owned()),
            AccessKind::Shell => Self::Program(text.rsplit('/').next().unwrap_or(text).to_owned()),
            AccessKind::Dangerous => Self::Dangerous(text.strip_prefix("node:").unwrap_or(text).to_owned()),
        })
    }

    /// From `host`, `host:port`, `[address]:port` or a bare IPv6 address.
    pub fn host(text: &str) -> Self {
        if text.parse::<std::net::Ipv6Addr>().is_ok() {
            return Self::Host { name: format!("[{text}]"), port: None };
        }
        // A name that was looked up may hold any character, so none of it is dropped as a user or a path.
        let split = text.rsplit_once(':').and_then(|(name, port)| Some((name, Some(port.parse().ok()?))));
        let (name, port) = split.unwrap_or((text, None));
        Self::Host { name: name.trim_end_matches('.').to_owned(), port }
    }

    pub fn kind(&self) -> AccessKind {
        match self {
            Self::Read(_) => AccessKind::Read,
            Self::Write(_) => AccessKind::Write,
            Self::Url(_) | Self::Host { .. } => AccessKind::Network,
            Self::Variable(_) => AccessKind::Environment,
            Self::Program(_) => AccessKind::Shell,
            Self::Dangerous(_) => AccessKind::Dangerous,
        }
    }

    /// Whether all of `other` lies within this.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(own), Self::Read(path)) | (Self::Write(own), Self::Write(path)) => own.covers(path),
            (Self::Url(own), Self::Url(url)) => own.covers(url),
            (Self::Url(own), Self::Host { name, port }) => {
                own.covers_host(name, *port)
                    || (LOOPBACK.contains(&name.as_str()) && LOOPBACK.iter().any(|alias| own.covers_host(alias, *port)))
            }
            (Self::Variable(own), Self::Variable(name)) => glob::name(own, name),
            (Self::Program(own), Self::Program(name)) => {
                glob::name(own, name) || programs::family(own) == programs::family(name)
            }
            _ => self == other,
        }
    }

    /// [`covers`](Self::covers), and also the folders that must be listed or made on the way.
    pub fn permits(&self, other: &Self) -> bool {
        self.covers(other)
            || match (self, other) {
                (Self::Read(own), Self::Read(folder)) => own.is_found_in(folder),
                (Self::Write(own), Self::Write(folder)) => own.is_made_under(folder),
                // Python's module for starting processes says nothing that `exec` does not.
                (Self::Dangerous(own), Self::Dangerous(module)) => own == EXEC && module == "subprocess",
                _ => false,
            }
    }

    /// Whether this leaves nothing of its kind to declare.
    pub fn is_unlimited(&self) -> bool {
        match self {
            Self::Read(path) | Self::Write(path) => path.is_everything(),
            Self::Url(url) => url.host() == glob::ANY_DEPTH && url.path == [glob::ANY_DEPTH],
            Self::Variable(name) | Self::Program(name) => name == "*",
            Self::Host { .. } | Self::Dangerous(_) => false,
        }
    }

    /// Whether `other`, whose wildcards stand for text that is not known, could turn out to be covered.
    pub fn may_cover(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(own), Self::Read(path)) | (Self::Write(own), Self::Write(path)) => own.may_cover(path),
            (Self::Url(own), Self::Url(url)) => own.may_cover(url),
            (Self::Variable(own), Self::Variable(name)) | (Self::Program(own), Self::Program(name)) => {
                glob::overlap(own, name)
            }
            _ => false,
        }
    }
}

/// What reports call a kind of access.
pub fn kind_name(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "read",
        AccessKind::Write => "write",
        AccessKind::Network => "network",
        AccessKind::Environment => "environment",
        AccessKind::Shell => "shell",
        AccessKind::Dangerous => "dangerous",
    }
}

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Read(path) | Self::Write(path) => path.fmt(f),
            Self::Url(url) => url.fmt(f),
            Self::Host { name, port: Some(port) } => write!(f, "{name}:{port}"),
            Self::Host { name, .. } | Self::Variable(name) | Self::Program(name) | Self::Dangerous(name) => name.fmt(f),
        }
    }
}
