//! URL patterns, compared part by part so that no wildcard reaches from one part into the next.

use std::fmt;

use url::Url;

use crate::skill::address::Address;
use crate::skill::glob::{self, ANY_DEPTH};

/// A normalised URL, with or without wildcards. User, query and fragment are no part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UrlPattern {
    /// `*` for any.
    scheme: String,
    labels: Vec<String>,
    port: Port,
    pub path: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Port {
    /// That of the scheme.
    Usual,
    Number(u16),
    Any,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("it has no protocol")]
    NoScheme,
    #[error("{0}")]
    Malformed(#[from] url::ParseError),
}

impl UrlPattern {
    pub fn new(text: &str) -> Result<Self, UrlError> {
        let text = if text == "*" { "*://*:*" } else { text };
        let Address { scheme, endpoint, host, port, rest, is_ambiguous } = Address::of(text);
        if scheme.is_empty() {
            return Err(UrlError::NoScheme);
        } else if is_ambiguous {
            return Err(url::ParseError::InvalidDomainCharacter.into());
        }
        let is_any_port = port == Some("*");
        let known_scheme = if scheme == "*" { "https" } else { scheme };
        let url = Url::parse(&format!("{known_scheme}://{}{rest}", if is_any_port { host } else { endpoint }))?;
        let host = url.host_str().ok_or(url::ParseError::EmptyHost)?.to_ascii_lowercase();
        Ok(Self {
            scheme: if scheme == "*" { scheme } else { url.scheme() }.to_owned(),
            labels: labels(if host == "*" { ANY_DEPTH } else { &host }),
            port: match url.port() {
                _ if is_any_port => Port::Any,
                Some(port) if Some(port) != usual_port(url.scheme()) => Port::Number(port),
                _ => Port::Usual,
            },
            path: path_levels(url.path()),
        })
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.covers_origin(other) && glob::levels(&self.path, &other.path)
    }

    /// Whether `other`, whose wildcards stand for text that is not known, could turn out to be covered.
    pub fn may_cover(&self, other: &Self) -> bool {
        glob::overlap(&self.scheme, &other.scheme)
            && glob::overlap(&self.host(), &other.host())
            && (self.port == other.port || self.port == Port::Any || other.port == Port::Any)
            && glob::overlap(&self.path.join("/"), &other.path.join("/"))
    }

    /// For a lookup or a connection, which show no scheme or path.
    pub fn covers_host(&self, host: &str, port: Option<u16>) -> bool {
        let port_fits = |port| match self.port {
            Port::Any => true,
            Port::Number(own) => own == port,
            Port::Usual if self.scheme == "*" => matches!(port, 80 | 443),
            Port::Usual => usual_port(&self.scheme).is_none_or(|own| own == port),
        };
        glob::levels(&self.labels, &labels(&host.to_ascii_lowercase())) && port.is_none_or(port_fits)
    }

    pub fn covers_origin(&self, other: &Self) -> bool {
        glob::name(&self.scheme, &other.scheme)
            && glob::levels(&self.labels, &other.labels)
            && (self.port == Port::Any || self.port == other.port)
    }

    pub fn host(&self) -> String {
        self.labels.join(".").replace("*.**", ANY_DEPTH)
    }

    /// Whether anyone could register a host that matches.
    pub fn is_any_host(&self) -> bool {
        let fixed = self.labels.iter().rev().take_while(|label| !label.contains('*')).count();
        let ending = self.labels[self.labels.len() - fixed..].join(".");
        let is_public = |suffix: psl2::compat::Suffix<'_>| {
            suffix.as_bytes() == ending.as_bytes() && suffix.typ() == Some(psl2::Type::Icann)
        };
        fixed < self.labels.len() && (fixed == 0 || psl2::compat::suffix(ending.as_bytes()).is_some_and(is_public))
    }

    pub fn is_unencrypted(&self) -> bool {
        matches!(self.scheme.as_str(), "http" | "ws" | "ftp")
    }

    /// Scheme, host and port.
    pub fn origin(&self) -> String {
        let host = Some(self.host()).filter(|host| host != ANY_DEPTH).unwrap_or_else(|| "*".into());
        match self.port {
            Port::Usual => format!("{}://{host}", self.scheme),
            Port::Number(port) => format!("{}://{host}:{port}", self.scheme),
            Port::Any => format!("{}://{host}:*", self.scheme),
        }
    }
}

impl fmt::Display for UrlPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.join("/");
        let path = path.strip_suffix("*/**").or_else(|| path.strip_suffix(ANY_DEPTH)).map(|start| format!("{start}*"));
        write!(f, "{}/{}", self.origin(), path.unwrap_or_else(|| self.path.join("/")))
    }
}

fn labels(host: &str) -> Vec<String> {
    // `**.example.com` takes at least one label, so it is not example.com itself.
    let label = |label: &str| if label == ANY_DEPTH { vec!["*".into(), ANY_DEPTH.into()] } else { vec![label.into()] };
    host.trim_end_matches('.').split('.').flat_map(label).collect()
}

/// No path, a final `/` and a final `*` all take in whatever lies below.
fn path_levels(path: &str) -> Vec<String> {
    let mut levels: Vec<_> = path.split('/').filter(|level| !level.is_empty()).flat_map(glob::expand).collect();
    if path.is_empty() || path.ends_with(['/', '*']) {
        if path.ends_with("/*") {
            levels.pop();
        }
        levels.push(ANY_DEPTH.into());
    }
    levels.dedup_by(|one, other| one == ANY_DEPTH && other == ANY_DEPTH);
    levels
}

fn usual_port(scheme: &str) -> Option<u16> {
    Some(match scheme {
        "http" | "ws" => 80,
        "https" | "wss" => 443,
        "ftp" => 21,
        "ssh" | "sftp" => 22,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::skill::glob::tests::seeded;

    fn covers(pattern: &str, url: &str) -> bool {
        UrlPattern::new(url).is_ok_and(|url| UrlPattern::new(pattern).unwrap().covers(&url))
    }

    #[test]
    fn urls_are_compared_by_their_parts() {
        for (pattern, url, expected) in [
            ("https://api.a.example/*", "https://API.a.example.:443/v1/users?id=1", true),
            ("https://api.a.example/*", "http://api.a.example/", false),
            ("https://api.a.example/*", "https://api.a.example:8443/", false),
            ("https://api.a.example/*", r"https://api.a.example\@b.example/", false),
            ("http://localhost:*", "http://localhost:8080/health", true),
            ("wss://live.a.example", "wss://live.a.example/feed", true),
            ("https://*.a.example/assets/*", "https://eu.a.example/assets/img/1.png", true),
            ("https://*.a.example/assets/*", "https://x.eu.a.example/assets/1", false),
            ("https://*.a.example/assets/*", "https://a.example/assets/1", false),
            ("https://*.a.example/assets/*", "https://eu.a.example/assets/%2e%2e/admin", false),
            ("https://*.a.example/assets/*", "https://eu.a.example/assets-old/1", false),
            ("https://**.a.example", "https://x.eu.a.example", true),
            ("https://**.a.example", "https://a.example", false),
            ("https://api.*.a.example/v1/*", "https://api.eu.a.example/v1/x", true),
            ("https://a.example/*/items", "https://a.example/1/2/items", false),
            ("https://a.example/v1", "https://a.example/v1/x", false),
            ("https://b\u{fc}cher.example", "https://xn--bcher-kva.example/", true),
            ("https://*", "https://x.y.example/z", true),
            ("*", "ssh://x.example:2222", true),
        ] {
            assert_eq!(covers(pattern, url), expected, "{pattern} and {url}");
        }
    }

    #[test]
    fn a_wildcard_under_a_public_suffix_is_any_host() {
        for (pattern, expected) in [
            ("*", true),
            ("https://*.com", true),
            ("https://*.co.uk", true),
            ("https://api.example.*", true),
            ("https://*.example.com", false),
            ("http://localhost", false),
        ] {
            assert_eq!(UrlPattern::new(pattern).unwrap().is_any_host(), expected, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_host_named_elsewhere_in_a_url_gains_nothing(
            host in r"[a-z]{1,5}\.good\.example",
            before in r"(evil\.invalid(/|\\|\?|#|/@|\\@|#@|:443/))?",
            after in r"(@|:443@|:\*@|\.|-)evil\.invalid",
        ) {
            let pattern = "https://*.good.example/*";
            let (honest, disguised) = (format!("https://{host}/a"), format!("https://{before}{host}{after}/a"));
            prop_assert!(covers(pattern, &honest));
            prop_assert!(!covers(pattern, &disguised));
        }

        #[test]
        fn a_host_wildcard_is_one_label(labels in prop::collection::vec("[a-z]{1,3}", 0..4)) {
            let url = format!("https://{}a.example", labels.iter().map(|label| format!("{label}.")).collect::<String>());
            prop_assert_eq!(covers("https://*.a.example", &url), labels.len() == 1);
        }

        #[test]
        fn a_pattern_reads_back_from_its_text(
            text in r"(https|ssh|\*)://(\*|(\*\.|\*\*\.|a\.)?b\.example)(:\*|:443|:81)?(/(a|a\*|\*\*)){0,3}(/|/\*)?",
        ) {
            let pattern = UrlPattern::new(&text).unwrap();
            prop_assert!(UrlPattern::new(&pattern.to_string()).unwrap().covers(&pattern));
        }
    }
}
