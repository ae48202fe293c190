//! What a form asks of a file that a pattern cannot.

use std::io::{self, BufRead as _, Read as _};
use std::sync::LazyLock;

use data_encoding::HEXLOWER;
use regex::bytes::{Captures, Regex};
use sha1::Sha1;
use sha2::{Digest as _, Sha256};

use crate::proof::snapshot::RelPath;

/// A larger object is not inflated to its end.
const WHOLE_OBJECT_BYTES: u64 = 1 << 20;
const OBJECT_HEADER_BYTES: u64 = 32;
/// Finder grows its file by whole blocks of this size or more.
const FINDER_BLOCK_BYTES: usize = 1024;

#[derive(Clone, Copy)]
pub enum Check {
    Finder,
    Template,
    Checksum,
    Object,
    Name,
}

impl Check {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "finder" => Self::Finder,
            "template" => Self::Template,
            "checksum" => Self::Checksum,
            "object" => Self::Object,
            "name" => Self::Name,
            _ => return None,
        })
    }

    pub fn holds(self, path: &RelPath, bytes: &[u8], is_whole: bool) -> bool {
        match self {
            Self::Finder => bytes.len() % FINDER_BLOCK_BYTES == 4 && bytes.get(8..12) == bytes.get(16..20),
            Self::Template => is_template(bytes),
            Self::Checksum => !is_whole || ends_in_checksum(bytes),
            Self::Object => is_object(bytes, is_whole).unwrap_or(false),
            Self::Name => !is_whole || HEXLOWER.encode(&Sha256::digest(bytes)) == path.file_name(),
        }
    }
}

fn is_template(bytes: &[u8]) -> bool {
    // Each build of Git writes its own paths into the samples.
    static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:/[\w.+@-]+)*/bin/(?:env )?(sh|bash|dash|perl)\b").expect("the pattern is valid")
    });
    let plain = INTERPRETER.replace_all(bytes, |found: &Captures<'_>| if &found[1] == b"perl" { "perl" } else { "sh" });
    let digest = HEXLOWER.encode(&Sha256::digest(plain));
    include_str!("templates.txt").lines().any(|line| line.starts_with(&digest))
}

fn ends_in_checksum(bytes: &[u8]) -> bool {
    // With `index.skipHash`, Git writes zeros in its place.
    let is_skipped = bytes.starts_with(b"DIRC") && bytes.ends_with(&[0; 20]);
    is_skipped
        || bytes.split_last_chunk::<20>().is_some_and(|(body, sum)| Sha1::digest(body)[..] == sum[..])
        || bytes.split_last_chunk::<32>().is_some_and(|(body, sum)| Sha256::digest(body)[..] == sum[..])
}

fn is_object(bytes: &[u8], is_whole: bool) -> Option<bool> {
    let mut object =
        io::BufReader::with_capacity(OBJECT_HEADER_BYTES as usize, flate2::bufread::ZlibDecoder::new(bytes));
    let mut header = Vec::new();
    object.by_ref().take(OBJECT_HEADER_BYTES).read_until(0, &mut header).ok()?;
    let (kind, size) = str::from_utf8(header.strip_suffix(b"\0")?).ok()?.split_once(' ')?;
    if !matches!(kind, "blob" | "tree" | "commit" | "tag") || !size.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let size: u64 = size.parse().ok()?;
    if !is_whole || size > WHOLE_OBJECT_BYTES {
        return Some(true);
    }
    let mut body = Vec::new();
    object.by_ref().take(size + 1).read_to_end(&mut body).ok()?;
    Some(body.len() as u64 == size && object.get_ref().get_ref().is_empty())
}
