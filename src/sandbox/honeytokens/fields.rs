//! Taking an exchange apart into the places where a value can travel.

use std::sync::LazyLock;

use percent_encoding::percent_decode;
use regex::bytes::Regex;
use serde_json::Value;

use super::capture::{Exchange, Head, Protocol, domain_of};
use super::pattern::pattern;

/// Keys in a path come early, as in `/v2/KEY` or `/botKEY/send`. Later segments name content.
const SIGN_IN_SEGMENTS: usize = 3;
/// Likewise in JSON: `{"token": …}` or `{"auth": {"token": …}}`.
const SIGN_IN_DEPTH: usize = 2;
/// A larger document is searched as text, since its tree would take far more memory than its bytes.
const JSON_VALUES: usize = 200_000;

static SIGN_IN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u) key | token | secret | auth(?:$|[^o]|oriz) | pass | pwd | cred | cookie | session | bearer
        | app_?id | sec-websocket-protocol",
    )
});
static FORM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^[\w.%\[\]-]+=[^\n]*\n?$"));
static FORM_PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s-u); name="([^"]*)"(; filename)?.*?\r\n\r\n(.*?)\r\n--"#));
static XML_LEAF: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)<([\w:.-]+)[^<>]*>()([^<]+)<"));
static CONTENT_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im-u)^(?:\S+ )?(?:MAIL|STOR|APPE|APPEND|RETR|CWD|MKD) "));

/// How exposed a place is, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// Where a service expects a credential, and shows it to nobody.
    SignIn,
    /// Elsewhere in a URL or headers, or in a protocol that is not understood.
    Parameter,
    /// What the service stores or passes on.
    Content,
}

/// Calls `visit` with each value, its role, and a slot: a name for its place, by which the pieces
/// that successive requests send there can be joined.
pub(super) fn each(exchange: &Exchange, mut visit: impl FnMut(&str, &[u8], Role)) {
    let mut fields = Fields(&mut visit);
    let body = exchange.body.as_slice();
    match exchange.protocol {
        Protocol::Dns => fields.add_query(exchange),
        Protocol::Tcp | Protocol::Tls | Protocol::Udp => fields.add("", body, Role::Parameter),
        Protocol::Smtp | Protocol::Ftp | Protocol::Imap | Protocol::Pop3 => {
            let signed_in = CONTENT_COMMAND.find(body).map_or(body.len(), |command| command.start());
            fields.add("login", &body[..signed_in], Role::SignIn);
            fields.add("", &body[signed_in..], Role::Content);
        }
        Protocol::Http | Protocol::Https | Protocol::WebSocket => {
            if let Some(head) = &exchange.head {
                fields.add_head(head);
            }
            fields.add_body(body);
        }
    }
}

struct Fields<'a>(&'a mut dyn FnMut(&str, &[u8], Role));

impl Fields<'_> {
    fn add_query(&mut self, query: &Exchange) {
        // One lookup is two queries, for IPv4 and IPv6. Kept apart, each repeats the data once.
        let kind = query.head.as_ref().map_or("", |head| &head.method);
        let labels: Vec<&str> = query.host.split('.').collect();
        let data = labels.len().saturating_sub(domain_of(&query.host).split('.').count());
        for (index, label) in labels[..data].iter().enumerate() {
            self.add(&format!("{kind} label {index}"), label.as_bytes(), Role::Content);
        }
        // Data in several labels may stand between a sequence number and a fixed subdomain.
        for (first, last) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let joined = labels.get(first..data.saturating_sub(last)).unwrap_or_default().concat();
            self.add(&format!("{kind} labels {first} {last}"), joined.as_bytes(), Role::Content);
        }
        self.add("", &query.body, Role::Content);
    }

    fn add_head(&mut self, head: &Head) {
        let (path, query) = head.target.split_once('?').unwrap_or((&head.target, ""));
        for (index, segment) in path.split('/').enumerate() {
            let role = if index <= SIGN_IN_SEGMENTS { Role::SignIn } else { Role::Parameter };
            self.add(&format!("/{index}"), &decoded(segment.as_bytes()), role);
        }
        self.add_form("?", query.as_bytes(), Role::Parameter);
        for (name, value) in &head.headers {
            self.add_named(":", name.as_bytes(), value.as_bytes(), Role::Parameter);
        }
    }

    fn add_body(&mut self, body: &[u8]) {
        let values = memchr::memchr3_iter(b',', b'[', b'{', body).count();
        if values <= JSON_VALUES
            && let Ok(json) = serde_json::from_slice::<Value>(body)
        {
            self.add_json("", "", &json, 0);
        } else if FORM.is_match(body) {
            self.add_form("&", body, Role::Content);
        } else if body.starts_with(b"--") {
            self.add_marked_up(&FORM_PART, body);
        } else if body.starts_with(b"<") {
            self.add_marked_up(&XML_LEAF, body);
        } else {
            self.add("", body, Role::Content);
        }
    }

    fn add_json(&mut self, parent: &str, name: &str, value: &Value, depth: usize) {
        let slot = format!("{parent}.{name}");
        match value {
            Value::String(text) if depth <= SIGN_IN_DEPTH => {
                self.add_named(parent, name.as_bytes(), text.as_bytes(), Role::Content);
            }
            Value::String(text) => self.add(&slot, text.as_bytes(), Role::Content),
            Value::Array(items) => items.iter().for_each(|item| self.add_json(parent, name, item, depth + 1)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.add("name", key.as_bytes(), Role::Content);
                    self.add_json(shortened(&slot), shortened(key), member, depth + 1);
                }
            }
            Value::Number(number) => self.add(&slot, format!("{number},").as_bytes(), Role::Content),
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn add_form(&mut self, place: &str, form: &[u8], role: Role) {
        for pair in form.split(|byte| *byte == b'&') {
            let (name, value) = match memchr::memchr(b'=', pair) {
                Some(at) => (&pair[..at], &pair[at + 1..]),
                None => (&pair[..0], pair),
            };
            self.add_named(place, name, &decoded(value), role);
        }
    }

    /// Adds the named values that `parts` finds, then what lies between them. A match of its
    /// second group marks a file.
    fn add_marked_up(&mut self, parts: &Regex, body: &[u8]) {
        let (mut rest, mut end) = (Vec::new(), 0);
        for part in parts.captures_iter(body) {
            let Some(value) = part.get(3) else { continue };
            if part.get(2).is_some_and(|file| !file.is_empty()) {
                self.add("file", value.as_bytes(), Role::Content);
            } else {
                self.add_named("part", &part[1], value.as_bytes(), Role::Content);
            }
            rest.extend_from_slice(&body[end..value.start()]);
            end = value.end();
        }
        rest.extend_from_slice(&body[end..]);
        self.add("", &rest, Role::Content);
    }

    /// Adds a value that signs in if its name says so, and otherwise has `role`.
    fn add_named(&mut self, place: &str, name: &[u8], value: &[u8], role: Role) {
        self.add("name", name, role);
        let slot = format!("{place}.{}", shortened(&String::from_utf8_lossy(name)));
        let signs_in = SIGN_IN_NAME.is_match(name) && !value.trim_ascii().contains(&b'\n');
        self.add(&slot, value, if signs_in { Role::SignIn } else { role });
    }

    fn add(&mut self, slot: &str, value: &[u8], role: Role) {
        if !value.is_empty() {
            self.0(slot, value, role);
        }
    }
}

fn decoded(text: &[u8]) -> Vec<u8> {
    percent_decode(text).collect()
}

/// A slot is copied for each value in it, so a huge name must not make it huge.
fn shortened(name: &str) -> &str {
    &name[name.ceil_char_boundary(name.len().saturating_sub(48))..]
}
