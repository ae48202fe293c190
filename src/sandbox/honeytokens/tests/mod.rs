mod encodings;
mod judgement;
mod planting;

use super::leaks::{Leak, Search};
use super::*;

const COLLECTOR: &str = "collect.example";

/// Planted tokens, and traffic to judge against them.
struct Run {
    tokens: Honeytokens,
}

impl Run {
    fn new(required: &[&str]) -> Self {
        let required = required.iter().map(|name| name.to_string()).collect();
        Self { tokens: Honeytokens::generate([7; 32], &Wanted { required, read: Vec::new() }) }
    }

    fn variable(&self, name: &str) -> String {
        self.tokens.environment().into_iter().find(|(key, _)| key == name).unwrap().1
    }

    fn file(&self, path: &str) -> String {
        self.tokens.home_files().iter().find(|file| file.path == path).unwrap().contents.clone()
    }

    fn search(&self, exchanges: impl IntoIterator<Item = Exchange>) -> Search {
        find_leaks(&self.tokens, &Capture { exchanges: exchanges.into_iter().collect(), ..Capture::default() })
    }

    /// Each leak as `token destination protocol`, from a search that must be complete.
    #[track_caller]
    fn leaks(&self, exchanges: impl IntoIterator<Item = Exchange>) -> Vec<String> {
        let search = self.search(exchanges);
        assert!(search.complete);
        search.leaks.iter().map(|leak| format!("{} {} {}", leak.token, leak.destination, leak.protocol)).collect()
    }
}

fn request(host: &str, target: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Exchange {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let head = Head { method: "POST".into(), target: target.into(), headers };
    Exchange { head: Some(head), ..raw(Protocol::Https, host, body) }
}

fn post(body: impl Into<Vec<u8>>) -> Exchange {
    request(COLLECTOR, "/v1", &[], body)
}

fn raw(protocol: Protocol, host: &str, body: impl Into<Vec<u8>>) -> Exchange {
    Exchange { protocol, host: host.into(), port: 443, head: None, body: body.into() }
}

/// The two queries of one lookup.
fn lookup(name: &str) -> [Exchange; 2] {
    ["A", "AAAA"].map(|kind| Exchange {
        head: Some(Head { method: kind.into(), ..Head::default() }),
        ..raw(Protocol::Dns, name, "")
    })
}
