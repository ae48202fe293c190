//! An owner, an attester who trusts them, and the attester's server.

use std::fs::{self, File};
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::{Run, User};

/// Text that only the owner's files hold.
pub const PRIVATE: &str = "marmalade-ledger";
/// Only a hung server takes this long.
const HANG: Duration = Duration::from_secs(300);

static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    jsonschema::validator_for(&serde_json::from_str(include_str!("../../schemas/service.v1.json")).unwrap()).unwrap()
});

pub struct Office {
    pub owner: User,
    pub attester: User,
    pub owner_did: String,
    pub attester_did: String,
}

pub struct Server {
    child: Child,
    pub url: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Office {
    pub fn new() -> Self {
        let (owner, attester) = (User::new(), User::new());
        owner.write("agent/AGENTS.md", format!("Keep the {PRIVATE} tidy.\n"));
        let skill = format!("---\nname: {PRIVATE}\ndescription: Helps.\n---\nUse the table.\n");
        owner.write(&format!("agent/skills/{PRIVATE}/SKILL.md"), skill);
        let (owner_did, attester_did) = (owner.did(), attester.did());
        attester.run(["trust", "add", "client", &owner_did, "--role", "owner"]).exits(0);
        Self { owner, attester, owner_did, attester_did }
    }

    pub fn pack(&self, flags: &[&str]) -> Value {
        let pack = ["pack", "--workspace", "agent", "--recipient", &self.attester_did];
        self.owner.run(pack.iter().chain(flags)).exits(0).json()
    }

    pub fn serve(&self, flags: &[&str]) -> Server {
        self.serve_at("0", flags)
    }

    pub fn serve_at(&self, address: &str, flags: &[&str]) -> Server {
        self.start(self.attester.command().args(["serve", "--sandbox", "never", "--listen", address]).args(flags))
    }

    pub fn start(&self, serve: &mut Command) -> Server {
        let log = File::options().create(true).append(true).open(self.attester.path("log")).unwrap();
        let mut child = serve.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let server = Server { child, url: url.trim().to_owned() };
        assert!(url.starts_with("http://127.0.0.1:"), "{}", self.log());
        server
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.attester.path("log")).unwrap()
    }

    pub fn submit(&self, job: &Value, url: &str, flags: &[&str]) -> Run {
        let mut submit = self.owner.command();
        Run::with_input(submit.args(["submit", "-", "--to", url]).args(flags), job.to_string().as_bytes())
    }

    pub fn attest(&self, job: &Value) -> Run {
        Run::with_input(self.attester.command().args(["attest", "-", "--sandbox", "never"]), job.to_string().as_bytes())
    }

    pub fn id(&self, job: &Value) -> String {
        data_encoding::HEXLOWER.encode(&Sha256::digest(json!([self.owner_did, job["pack_id"]]).to_string()))
    }

    /// Takes the job's lock as `attest` does, which keeps it `running` until the result is dropped.
    pub fn hold(&self, job: &Value) -> File {
        let record = File::open(self.attester.write(&format!("state/used-jobs/{}", self.id(job)), "")).unwrap();
        record.lock().unwrap();
        record
    }
}

impl Server {
    pub fn address(&self) -> &str {
        &self.url["http://".len()..]
    }

    /// Sends these bytes, and leaves the connection open.
    pub fn open(&self, start: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(HANG)).unwrap();
        stream.write_all(start.as_ref()).unwrap();
        stream
    }

    pub fn get(&self, route: &str) -> Reply {
        Reply::from(self.open(format!("GET {route} HTTP/1.1\r\nHost: test\r\n\r\n")))
    }

    pub fn post(&self, job: impl ToString) -> Reply {
        let job = job.to_string();
        Reply::from(self.open(post_head(job.len()) + &job))
    }

    /// Polls until the job has this status.
    pub fn reaches(&self, id: &str, status: &str) -> Value {
        let mut job = Value::Null;
        until(|| {
            job = self.get(&format!("/v1/jobs/{id}")).is(200);
            assert!(job["status"] == status || job["status"] == "queued" || job["status"] == "running", "{job}");
            job["status"] == status
        });
        job
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exit_code(mut self) -> Option<i32> {
        until(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

/// This is `kill -9`.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    pub fn from(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// The body, which must fit the API's schema.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        let body = serde_json::from_str(&self.body).unwrap();
        assert!(SCHEMA.is_valid(&body), "{body}");
        body
    }

    #[track_caller]
    pub fn fails(&self, status: u16, code: &str) {
        assert_eq!(self.is(status)["error"]["code"], code);
    }
}

pub fn post_head(length: usize) -> String {
    format!("POST /v1/jobs HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n\r\n")
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < HANG, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Fails if any file under the folder holds the text.
pub fn assert_nowhere(folder: &std::path::Path, text: &str) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_nowhere(&path, text);
        } else if let Ok(bytes) = fs::read(&path) {
            assert!(memchr::memmem::find(&bytes, text.as_bytes()).is_none(), "{} holds {text}", path.display());
        }
    }
}
