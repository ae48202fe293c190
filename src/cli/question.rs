//! What `verify` asks about each file.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::attest::Trust;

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
