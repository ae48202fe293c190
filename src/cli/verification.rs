//! What `verify` asks about each file, and what it learns, whatever the kind of file.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::attest::{Role, Trust};
use crate::canonical::Digest;
use crate::crypto::Did;

pub struct Question<'a> {
    /// The file, or `-`.
    pub path: &'a Path,
    /// The file starts with a byte order mark, which was dropped.
    pub has_byte_order_mark: bool,
    pub trust: &'a Trust,
    pub now: Timestamp,
    /// The document named by `--urm`.
    pub urm: Option<&'a Value>,
    /// The document named by `--config`.
    pub config: Option<&'a Value>,
    /// For a file that has to be read beside this one.
    pub max_bytes: u64,
    /// The skill that an audit must be about.
    pub skill: Option<&'a Path>,
}

/// An intact file. `verify` itself applies trust, `--root`, `--max-age` and `--require` to it.
#[derive(Default)]
pub struct Intact {
    /// Such as `proof_bundle`.
    pub kind: &'static str,
    /// The first line of text output.
    pub headline: String,
    /// Styled lines that come before the headline, so that "authentic" is never read as "harmless".
    pub verdict_lines: Vec<String>,
    pub signers: Vec<Signer>,
    /// The reason code if a signer turns out not to be trusted.
    pub distrust_code: Option<&'static str>,
    /// The manifest root that the file commits to.
    pub root: Option<Digest>,
    /// When the file was made, if that is signed.
    pub signed_at: Option<Timestamp>,
    pub checked: Vec<String>,
    pub unchecked: Vec<String>,
    /// Further members for `--format json`.
    pub details: Map<String, Value>,
}

pub struct Signer {
    pub did: Did,
    pub role: Role,
    /// The `--config` allowlist names this key for what it signed.
    pub allowlisted: bool,
}

/// Why the answer is no.
pub struct Refusal {
    /// Such as `HASH_MISMATCH`.
    pub code: &'static str,
    pub reason: String,
    /// Further members for `--format json`.
    pub details: Map<String, Value>,
}

impl Refusal {
    pub fn new(code: &'static str, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string(), details: Map::new() }
    }
}
