//! Hosts and URLs.

use url::Host;

/// The parts of a URL, of `user@host:path` or of a bare `host[:port][/path]`, as they are written.
///
/// Nothing is checked, so a part may hold a wildcard, a variable or a hole. User and password are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// Empty if there is none.
    pub scheme: &'a str,
    /// The host with its port.
    pub endpoint: &'a str,
    /// An IPv6 address keeps its brackets.
    pub host: &'a str,
    pub port: Option<&'a str>,
    /// Path, query and fragment.
    pub rest: &'a str,
    /// Clients disagree about the host: in `https://a\@b`, curl goes to `b` and Node to `a`.
    pub is_ambiguous: bool,
}

impl<'a> Address<'a> {
    pub fn of(text: &'a str) -> Self {
        let (scheme, text) =
            text.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).unwrap_or(("", text));
        let login_end = text[..text.find(['/', '?', '#']).unwrap_or(text.len())].rfind('@').map_or(0, |at| at + 1);
        let (login, text) = text.split_at(login_end);
        let (endpoint, rest) = text.split_at(text.find(['/', '?', '#', '\\']).unwrap_or(text.len()));
        let host_end = endpoint.find(']').filter(|_| endpoint.starts_with('[')).map(|at| at + 1);
        let (host, port) = endpoint.split_at(host_end.or_else(|| endpoint.find(':')).unwrap_or(endpoint.len()));
        let is_web = || ["http", "https", "ws", "wss"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
        let is_ambiguous = login.contains('\\') && is_web();
        Self { scheme, endpoint, host, port: port.strip_prefix(':'), rest, is_ambiguous }
    }
}

/// The one host that an address names, as [`normal_host`] spells it.
pub fn host_of(address: &str) -> Option<String> {
    Some(Address::of(address.trim())).filter(|address| !address.is_ambiguous).and_then(|it| normal_host(it.host))
}

/// The host that `ssh`, `scp` or `mail` connects to. For them the first colon starts a path, not a password.
pub fn remote_host(target: &str) -> &str {
    let login = if target.contains("://") { Address::of(target).host } else { target };
    match login.split_once('[') {
        Some((user, address)) if !user.contains(':') => address.split(']').next().unwrap_or(address),
        _ => login.split([':', '/']).next().and_then(|login| login.rsplit('@').next()).unwrap_or(login),
    }
}

/// In lower-case ASCII, with no final dot, and an IP address in its usual form.
pub fn normal_host(host: &str) -> Option<String> {
    let host = Host::parse(host.trim_end_matches('.')).ok()?.to_string();
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_[]:".contains(&byte)).then_some(host)
}

/// Whether `host` is `domain` or lies under it.
pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_read_from_every_kind_of_address() {
        for (address, host) in [
            ("https://API.Site.example:8443/a?b=c", "api.site.example"),
            ("https://github.com@site.example/", "site.example"),
            ("me@site.example:backup/", "site.example"),
            ("site.example/r?to=https://github.com", "site.example"),
            ("http://3405803783/", "203.0.113.7"),
            ("http://[::1]:80/", "[::1]"),
        ] {
            assert_eq!(host_of(address).as_deref(), Some(host));
        }
        assert_eq!(host_of("https://${HOST}/a"), None);
    }

    #[test]
    fn an_address_that_clients_read_differently_has_no_host() {
        assert_eq!(host_of(r"https://a.example\@b.example/"), None);
        assert_eq!(host_of(r"https://a.example\b").as_deref(), Some("a.example"));
        assert_eq!(host_of(r"smb://OFFICE\ada@a.example").as_deref(), Some("a.example"));
    }

    #[test]
    fn a_remote_host_ends_at_the_first_colon() {
        for target in ["a.example:in@b.example", "me@a.example", "me#1@a.example", "ssh://me:pw@a.example:22/in"] {
            assert_eq!(remote_host(target), "a.example", "{target}");
        }
        assert_eq!(remote_host("me@[::1]:in"), "::1");
    }
}
