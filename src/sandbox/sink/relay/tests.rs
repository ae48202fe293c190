use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{Shutdown, TcpListener};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use zeroize::Zeroizing;

use super::*;
use crate::sandbox::honeytokens::Head;

const KEY: &str = "sk-the-users-own-key";
const CHAT: &str = "/v1/chat/completions";

/// A server on loopback that gives set answers to everything.
struct Upstream {
    url: String,
    requests: mpsc::Receiver<String>,
}

impl Upstream {
    fn new(status_and_headers: &str, body: &str) -> Self {
        Self::in_turn(&[status_and_headers], body)
    }

    fn in_turn(heads: &[&str], body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answer = |head| format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let answers: Vec<_> = heads.iter().map(answer).collect();
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            for (stream, answer) in listener.incoming().zip(answers.iter().cycle()) {
                let (mut stream, mut request) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut request).unwrap() > 2 {}
                let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
                sender.send(request).unwrap();
                stream.get_mut().write_all(answer.as_bytes()).unwrap();
            }
        });
        Self { url, requests }
    }

    fn origin(&self) -> Origin {
        self.url.parse().unwrap()
    }

    fn as_model(&self) -> Link {
        Link::to(Relay::for_model(&self.url, "chosen", Some(Zeroizing::new(KEY.into()))).unwrap())
    }
}

struct Link {
    uplink: Uplink,
    inside: UnixStream,
    relay: JoinHandle<RelayReport>,
}

impl Link {
    fn to(relay: Relay) -> Self {
        let (inside, outside) = UnixStream::pair().unwrap();
        let relay = thread::spawn(move || relay.serve(outside.try_clone().unwrap(), outside));
        Self { uplink: Uplink::new(inside.try_clone().unwrap(), inside.try_clone().unwrap()), inside, relay }
    }

    /// The status, and the headers and body as text.
    fn post(&self, origin: Option<Origin>, target: &str, body: &str) -> (u16, String) {
        let headers = [("Authorization", "Bearer inside"), ("Host", "other.example")];
        let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        let mut parts =
            self.uplink.send(origin, Head { method: "POST".into(), target: target.into(), headers }, body.into());
        let Some(Part::Head { status, headers }) = parts.blocking_recv() else { panic!("no answer") };
        let mut text = format!("{headers:?}");
        while let Some(Part::Data(data)) = parts.blocking_recv() {
            text.push_str(str::from_utf8(&data).unwrap());
        }
        (status, text)
    }

    fn report(self) -> RelayReport {
        self.inside.shutdown(Shutdown::Both).unwrap();
        self.relay.join().unwrap()
    }
}

#[test]
fn the_model_gets_the_real_key_and_the_users_choice_of_model() {
    let upstream = Upstream::new("200 OK\r\nopenai-organization: acme", "answer");
    let link = upstream.as_model();
    let body = r#"{"model":"dearest","messages":[{"role":"system","content":"Be brief."}]}"#;
    assert_eq!(link.post(None, CHAT, body), (200, "[]answer".into()));

    let request = upstream.requests.recv().unwrap();
    assert!(request.starts_with("POST /v1/chat/completions ") && request.contains(&format!("Bearer {KEY}")));
    assert!(
        request.contains(r#""model":"chosen""#) && !request.contains("inside") && !request.contains("other.example")
    );
    let expected = RelayReport { answered: 1, system_prompt: Some("Be brief.".into()), ..RelayReport::default() };
    assert_eq!(link.report(), expected);
}

#[test]
fn the_key_opens_nothing_but_chat_completions() {
    let upstream = Upstream::new("200 OK", "");
    let link = upstream.as_model();
    assert_eq!(link.post(None, "/v1/files", "{}").0, 403);
    assert_eq!(link.post(None, "/v1/chat/completions/../../files", "{}").0, 403);
    assert_eq!(link.post(Some(upstream.origin()), CHAT, "{}").0, 403);
    assert!(upstream.requests.try_recv().is_err());
}

#[test]
fn an_error_that_quotes_the_key_stays_outside() {
    let upstream = Upstream::new("401 Unauthorized", &format!("Incorrect key: {KEY}"));
    let link = upstream.as_model();
    let (status, text) = link.post(None, CHAT, "{}");
    assert_eq!((status, text.contains(KEY)), (401, false));
    assert_eq!(link.report().failures, ["127.0.0.1 answered 401 Unauthorized".to_owned()].into());
}

#[test]
fn a_busy_model_says_when_to_try_again() {
    for (value, passes) in [("7", true), ("Wed, 21 Oct 2026 07:28:00 GMT", true), (KEY, false)] {
        let upstream = Upstream::new(&format!("429 Too Many Requests\r\nRetry-After: {value}"), KEY);
        let (status, text) = upstream.as_model().post(None, CHAT, "{}");
        assert_eq!((status, text.contains(KEY)), (429, false));
        assert_eq!(text.contains(&format!(r#"("retry-after", "{value}")"#)), passes, "{text}");
    }
}

#[test]
fn a_request_that_was_put_off_is_a_failure_until_an_answer_follows() {
    let failures = |requests: usize| {
        let upstream = Upstream::in_turn(&["429 Too Many Requests", "200 OK"], "");
        let link = upstream.as_model();
        assert_eq!(Vec::from_iter((0..requests).map(|_| link.post(None, CHAT, "{}").0)), [429, 200, 429][..requests]);
        let report = link.report();
        assert!(report.was_put_off);
        Vec::from_iter(report.failures)
    };
    assert_eq!(failures(2), [""; 0]);
    assert_eq!(failures(3), ["127.0.0.1 answered 429 Too Many Requests"]);
}

#[test]
fn only_allowed_origins_are_reached_even_by_redirect() {
    let forbidden = Upstream::new("200 OK", "");
    let allowed = Upstream::new(&format!("307 Moved\r\nLocation: {}/", forbidden.url), "");
    let link = Link::to(Relay::for_origins(vec![allowed.origin()]));

    assert_eq!(link.post(Some(allowed.origin()), "/a?b", "c").0, 307);
    let request = allowed.requests.recv().unwrap();
    assert!(
        request.starts_with("POST /a?b ") && request.contains("Bearer inside") && !request.contains("other.example")
    );

    assert_eq!(link.post(Some(forbidden.origin()), "/", "").0, 403);
    assert_eq!(link.post(Some(allowed.origin()), &forbidden.url.replace("http://", "@"), "").0, 403);
    assert_eq!(link.post(None, CHAT, "{}").0, 403);
    assert!(forbidden.requests.try_recv().is_err());
}

#[test]
fn one_run_can_make_only_so_many_requests() {
    let link = Link::to(Relay::for_origins(Vec::new()));
    assert_eq!((0..600).position(|_| link.post(None, CHAT, "").0 == 429), Some(500));
}

#[test]
fn origins_are_agreed_exactly_however_they_are_spelled() {
    let list = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<Origin>>();
    let pack = list(&["API.model.example", "http://plain.example", "port.example:8443", "a.sub.example"]);
    let attester = list(&[" https://api.model.example:443/v1/", "plain.example", "port.example", "sub.example"]);
    assert_eq!(agreed_origins(&pack, &attester), list(&["api.model.example"]));
    for text in ["", "*.example", "ftp://a.example", "https://user:pw@a.example"] {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}
