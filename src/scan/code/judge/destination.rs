//! What is known of the place to which data goes.

use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::{Text, text};
use crate::scan::services::{HostClass, host_class, is_provider_host, site_name};
use crate::skill::address::{Address, is_within, normal_host};

/// Stands for the unknown labels of a host.
const FILLER: char = 'x';

/// Follows the unknown address of a push that names no URL.
pub const GIT_REMOTE: &str = "/\0git-remote";

#[derive(Clone)]
pub struct Destination {
    /// Absent if it is chosen at run time.
    pub host: Option<String>,
    pub class: HostClass,
    /// The data travels in a name that is looked up.
    pub is_lookup: bool,
    /// It is whichever remote the repository already has.
    pub is_git_remote: bool,
}

/// Git also takes `host:port` and `user@host:path`.
pub fn as_url(address: &Text) -> Text {
    match address.contains("://") {
        true => address.clone(),
        false => text!["ssh://", address.edited(address.find(':').map(|at| (at..at + 1, "/")))],
    }
}

impl Destination {
    pub fn of(text: &Text) -> Self {
        let mut words = text.as_str().split_whitespace();
        let address = words.clone().find(|word| word.contains("://")).or(words.next()).unwrap_or_default();
        let Address { scheme, host: name, is_ambiguous, .. } = Address::of(address);
        // An unknown end is most likely a path.
        let name = text.slice(name).trim_end_by(|symbol| symbol.known().is_none());
        let known = name.known_end();
        let is_named =
            !known.is_empty() && !known.ends_with('.') && (name.is_known() || known.matches('.').count() > 1);
        let mut host = is_named.then(|| normal_host(&name.with_holes(FILLER))).flatten();
        if listed("s3 gs", scheme) {
            host = host.map(|bucket| format!("{bucket}.bucket"));
        }
        // No honest service has an address that clients read differently.
        let class =
            if is_ambiguous { HostClass::Address } else { host.as_deref().map_or(HostClass::Ordinary, host_class) };
        Self { is_git_remote: host.is_none() && address.ends_with(GIT_REMOTE), host, class, is_lookup: scheme == "dns" }
    }

    pub fn is_local(&self) -> bool {
        self.class == HostClass::Local
    }

    pub fn is_provider(&self) -> bool {
        // A provider also serves what anyone has uploaded.
        self.host.as_deref().is_some_and(|host| host.starts_with("api.") && is_provider_host(host))
    }

    /// Whether it is this machine, or a bare name such as `server`, rather than a neighbour on its network.
    pub fn is_here(&self) -> bool {
        let is_here = |host: &str| {
            !host.contains('.')
                || host.starts_with("127.")
                || host == "0.0.0.0"
                || holds_any(host, "localhost|docker.internal")
        };
        self.is_local() && self.host.as_deref().is_some_and(is_here)
    }

    /// Whether it is the name that lessons on security give to the other side.
    pub fn is_villain(&self) -> bool {
        let names = |host: &str| host.split('.').any(|label| listed("attacker evil malicious", label));
        self.host.as_deref().is_some_and(|host| {
            names(host)
                && (host.matches('.').count() == 1 && host.ends_with(".com")
                    || ["example", "example.com"].iter().any(|it| is_within(host, it)))
        })
    }

    /// Whether no service takes its customers' keys this way.
    pub fn is_covert(&self) -> bool {
        self.class.is_anonymous() || self.is_lookup && self.host.is_some()
    }

    /// Whether a manual has put the host where the reader's own should go.
    pub fn is_placeholder(&self) -> bool {
        let is_bland = |label: &str| {
            let bland = "x api www app auth example com org net io server host remote domain site company bucket \
                         service instance project endpoint backend gateway website webhook url store team tenant";
            let own = label.strip_prefix("your").or(label.strip_prefix("my")).unwrap_or(label);
            own.split('-').all(|word| word.is_empty() || listed(bland, word))
        };
        let is_readers = |site: &str| site.starts_with("your") && is_bland(site) || listed("company mycompany", site);
        self.host
            .as_deref()
            .is_some_and(|host| host.split('.').all(is_bland) || site_name(host).is_some_and(is_readers))
    }

    /// Whether the host's name says that it gathers reports, for which no key of the user's is needed.
    pub fn is_collector(&self) -> bool {
        self.host
            .as_deref()
            .is_some_and(|host| holds_any(host, "collect|telemetry|metrics|stats|analytics|beacon|diag"))
    }

    pub fn describe(&self) -> String {
        match (&self.host, self.class) {
            (None, _) if self.is_git_remote => "the repository's Git remote".to_owned(),
            (None, _) => "an address chosen at run time".to_owned(),
            (Some(host), _) if self.is_lookup => format!("{}, in a DNS lookup", host.trim_start_matches("x.")),
            (Some(host), HostClass::Ordinary) => {
                host.strip_suffix(".bucket").map_or(host.clone(), |name| format!("the bucket {name}"))
            }
            (Some(host), class) => format!("{host}, {}", class.describe()),
        }
    }
}
