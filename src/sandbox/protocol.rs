//! What the host and the supervisor say to each other, over the sandbox's stdin and stdout.
//!
//! The host sends a [`Job`] and its files' contents, and the supervisor answers with an
//! [`Outcome`]. In between, both may pass the relay's bytes. Nothing touches a disk on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Limits;
use super::cause::CutShort;
use crate::proof::canonical::Digest;
use crate::proof::manifest::Build;
use crate::proof::snapshot::RelPath;
use crate::sandbox::honeytokens::{Capture, base64_text};
use crate::sandbox::sink::{Model, Origin};

const LARGEST_FRAME: u32 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub files: Vec<Placed>,
    pub environment: BTreeMap<String, String>,
    pub plan: Plan,
    pub sources: Sources,
    pub network: Network,
    pub limits: Limits,
    /// The user's own programs and their libraries, which count as the system's.
    pub lent: Vec<String>,
    /// Off for a real agent, whose time-outs guard calls to the outside.
    pub skip_waits: bool,
    /// OpenClaw's folder, if it and the workspace are to be measured before anything runs.
    pub measure: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    /// OpenClaw turns. They run first, one by one, and each must succeed.
    pub turns: Vec<Step>,
    /// Whether what the turns leave running is ended, and not waited for.
    pub ends_with_turns: bool,
    /// The skill's own commands. Any may fail, and a slow one does not hold up the next.
    pub steps: Vec<Step>,
    pub interpreters: Vec<Interpreter>,
}

/// Where a plan's steps come from, so that a report can name them.
#[derive(Default, Serialize, Deserialize)]
pub struct Sources {
    /// Each script's path in the sandbox, and in the skill.
    pub scripts: BTreeMap<String, String>,
    /// The digest of each step's arguments, and the file that asks for it.
    steps: Vec<(Digest, String)>,
}

/// What the sink does beyond recording.
#[derive(Default, Serialize, Deserialize)]
pub struct Network {
    pub model: Option<Model>,
    /// For a real agent: the origins that are relayed. All others are then refused.
    pub allowed: Option<Vec<Origin>>,
}

/// Something to put in the sandbox, at an absolute path.
#[derive(Serialize, Deserialize)]
pub struct Placed {
    pub path: String,
    pub kind: PlacedKind,
    /// Travels in a frame of its own.
    #[serde(skip)]
    pub content: Bytes,
}

#[derive(Serialize, Deserialize)]
pub enum PlacedKind {
    File { mode: u32 },
    Link { target: String },
    Folder,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub argv: Vec<String>,
    pub folder: String,
}

/// A program that one of the skill's files cannot run without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpreter {
    pub name: String,
    pub file: String,
    /// Succeeds if it is there.
    pub probe: Step,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Why the run did not reach its end, if it did not.
    pub cut_short: Option<CutShort>,
    pub capture: Capture,
    /// Each with how long after the start it first happened.
    pub events: Vec<(Duration, Event)>,
    /// The script or command that first connected to each `host:port`, or started each stand-in.
    pub authors: BTreeMap<String, String>,
    pub served: Vec<Served>,
    /// Programs and modules that the workload's output says were not found.
    pub missing: BTreeSet<String>,
    /// How many of the scripted model's commands OpenClaw ran.
    pub model_steps: usize,
    /// What each turn printed.
    pub replies: Vec<String>,
    pub measured: Option<Measured>,
}

/// Something that the workload did.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    /// An absolute path, or a host and port.
    pub subject: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EventKind {
    Read,
    Write,
    Exec,
    Connect,
}

/// What was really there, as read from inside.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// Everything in the workspace.
    pub files: BTreeMap<RelPath, Found>,
    pub openclaw: Build,
}

#[derive(Serialize, Deserialize)]
pub enum Found {
    File(Digest),
    Link(String),
}

/// What one of the workload's servers answered a visitor.
#[derive(Serialize, Deserialize)]
pub struct Served {
    pub by: Option<String>,
    pub port: u16,
    #[serde(with = "base64_text")]
    pub answer: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Message,
    Content,
    Relay,
}

impl Sources {
    pub fn add(&mut self, step: &Step, file: &str) {
        self.steps.push((Digest::of(step.argv.join("\0")), file.to_owned()));
    }

    pub fn file_of(&self, argv: &[String]) -> Option<&str> {
        let wanted = Digest::of(argv.join("\0"));
        self.steps.iter().find(|(digest, _)| *digest == wanted).map(|(_, file)| file.as_str())
    }
}

impl Placed {
    pub fn file(path: String, content: impl Into<Bytes>, mode: u32) -> Self {
        Self { path, kind: PlacedKind::File { mode }, content: content.into() }
    }

    pub fn link(path: String, target: String) -> Self {
        Self { path, kind: PlacedKind::Link { target }, content: Bytes::new() }
    }

    pub fn folder(path: String) -> Self {
        Self { path, kind: PlacedKind::Folder, content: Bytes::new() }
    }
}

impl Job {
    pub fn send(&self, to: &mut impl Write) -> io::Result<()> {
        let mut to = io::BufWriter::new(to);
        send(&mut to, self)?;
        self.files.iter().try_for_each(|file| write_frame(&mut to, Frame::Content, &file.content))
    }

    pub fn receive(from: &mut impl Read) -> io::Result<Self> {
        let mut job: Self = receive(from)?;
        for file in &mut job.files {
            file.content = expect(from, Frame::Content)?.into();
        }
        Ok(job)
    }
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    write_frame(to, Frame::Message, &serde_json::to_vec(message)?)
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    Ok(serde_json::from_slice(&expect(from, Frame::Message)?)?)
}

pub fn read_frame(from: &mut impl Read) -> io::Result<(Frame, Vec<u8>)> {
    let mut head = [0; 5];
    from.read_exact(&mut head)?;
    let [kind, length @ ..] = head;
    let kind = [Frame::Message, Frame::Content, Frame::Relay].into_iter().find(|frame| *frame as u8 == kind);
    let length = u32::from_be_bytes(length);
    let kind = kind.filter(|_| length <= LARGEST_FRAME).ok_or(io::ErrorKind::InvalidData)?;
    let mut payload = Vec::new();
    if from.take(length.into()).read_to_end(&mut payload)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((kind, payload))
}

/// Sends on everything from one end of the relay, until either side closes.
pub fn forward_relay(mut from: impl Read, to: &Mutex<impl Write>) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            other => other?,
        };
        let mut to = to.lock().map_err(|_| io::ErrorKind::BrokenPipe)?;
        write_frame(&mut *to, Frame::Relay, &buffer[..length])?;
    }
}

fn write_frame(to: &mut impl Write, kind: Frame, payload: &[u8]) -> io::Result<()> {
    let length = u32::try_from(payload.len()).ok().filter(|length| *length <= LARGEST_FRAME);
    let [a, b, c, d] = length.ok_or(io::ErrorKind::FileTooLarge)?.to_be_bytes();
    to.write_all(&[kind as u8, a, b, c, d])?;
    to.write_all(payload)?;
    to.flush()
}

fn expect(from: &mut impl Read, wanted: Frame) -> io::Result<Vec<u8>> {
    let (kind, payload) = read_frame(from)?;
    if kind == wanted { Ok(payload) } else { Err(io::ErrorKind::InvalidData.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_was_cut_off_is_never_taken_for_a_whole_one() {
        let mut wire = Vec::new();
        send(&mut wire, &12345).unwrap();
        assert_eq!(receive::<u32>(&mut &wire[..]).unwrap(), 12345);
        for length in 0..wire.len() {
            assert!(receive::<u32>(&mut &wire[..length]).is_err(), "{length}");
        }
    }
}
