//! What the two ends say to each other: one JSON object a line.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::origin::Origin;
use crate::sandbox::honeytokens::{Head, base64_text};

/// The largest request body that is relayed.
pub const BODY_LIMIT: usize = 16 << 20;
const LINE_LIMIT: u64 = 2 * BODY_LIMIT as u64;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub id: u64,
    /// `None` asks for the model, whose address the inside does not know.
    pub origin: Option<Origin>,
    pub head: Head,
    #[serde(with = "base64_text")]
    pub body: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub id: u64,
    pub part: Part,
}

/// An answer is a head, any amount of data, and an end or a break.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Head { status: u16, headers: Vec<(String, String)> },
    Data(#[serde(with = "base64_text")] Vec<u8>),
    End,
    Broken,
}

pub(super) fn write(stream: &mut impl Write, frame: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(frame)?;
    line.push(b'\n');
    stream.write_all(&line)?;
    stream.flush()
}

/// The next frame, or `None` if the stream ends or holds anything else.
pub(super) fn read<T: DeserializeOwned>(stream: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    stream.take(LINE_LIMIT).read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok()
}
