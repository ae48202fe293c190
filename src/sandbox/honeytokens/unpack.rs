//! Compressed data inside captured bytes: at any offset, and perhaps cut short.
//!
//! An archive needs no reader of its own. Tar and stored zip members hold their files as they are,
//! and each compressed zip member or git object begins with a mark that is found like any other.

use std::io::{self, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::pattern;

/// Anything shorter cannot hold a compressed secret.
const SHORTEST: usize = 20;
const GUESSED_RATIO: usize = 64;
/// Enough for `xz -9`.
const XZ_MEMORY_KIB: u32 = 80 << 10;

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xs-u) \x1f\x8b\x08 | \x78[\x01\x5e\x9c\xda] | BZh[1-9]1AY&SY | \xfd7zXZ\x00 | \x28\xb5\x2f\xfd
        | PK\x03\x04.\x00 | 7z\xbc\xaf\x27\x1c | Rar!\x1a\x07 | Salted__ | age-encryption\.org/v1\n",
    )
});

#[derive(Clone, Copy)]
pub(super) enum Packing {
    Gzip,
    Zlib,
    Deflate,
    Bzip2,
    Xz,
    Zstd,
    Brotli,
    ZipMember,
    /// Deflate that a zip header vouches for.
    ZipDeflate,
    /// Encrypted, or in a format that is not read here.
    Opaque,
}

pub(super) struct Unpacked {
    pub bytes: Vec<u8>,
    /// How much input was read.
    pub consumed: usize,
    /// False if there is content that `bytes` does not show. Damaged input shows all that it has.
    pub whole: bool,
}

/// Each place where packed data may begin.
pub(super) fn candidates(bytes: &[u8]) -> impl Iterator<Item = (usize, Packing)> {
    let marked = MARKS.find_iter(bytes).map(|mark| {
        let packing = match mark.as_bytes()[0] {
            0x1f => Packing::Gzip,
            0x78 => Packing::Zlib,
            b'B' => Packing::Bzip2,
            0xfd => Packing::Xz,
            0x28 => Packing::Zstd,
            b'P' => Packing::ZipMember,
            _ => Packing::Opaque,
        };
        (mark.start(), packing)
    });
    // These two have no mark, so they are tried only where a value begins.
    let unmarked = [(0, Packing::Deflate), (0, Packing::Brotli)];
    let unmarked = (!bytes.is_ascii()).then_some(unmarked).into_iter().flatten();
    marked.chain(unmarked).filter(|(start, _)| bytes.len() - start >= SHORTEST)
}

impl Packing {
    /// Unpacks at most `limit` bytes.
    pub fn open(self, packed: &[u8], limit: usize) -> Unpacked {
        let mut rest = packed;
        let mut bytes = Vec::new();
        // Noise can pass for a format without a mark, and must not use up the limit.
        let is_guess = self.is_guess();
        let limit = if is_guess { limit.min(packed.len() * GUESSED_RATIO) } else { limit };
        let readable = self.read(&mut rest, &mut bytes, limit).is_some();
        if is_guess && bytes.len() > limit {
            bytes.clear();
        }
        let whole = readable && bytes.len() <= limit;
        Unpacked { consumed: packed.len() - rest.len(), whole, bytes }
    }

    fn is_guess(self) -> bool {
        matches!(self, Self::Deflate | Self::Brotli)
    }

    fn read(self, input: &mut &[u8], output: &mut Vec<u8>, limit: usize) -> Option<()> {
        let decoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(input)),
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
            Self::Deflate | Self::ZipDeflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(input)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(input, 512)),
            Self::Zstd => match ruzstd::decoding::StreamingDecoder::new(input) {
                Ok(decoder) => Box::new(decoder),
                Err(_) => return Some(()),
            },
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(input, false, XZ_MEMORY_KIB)),
            Self::ZipMember => return read_zip_member(input, output, limit),
            Self::Opaque => return None,
        };
        match decoder.take(limit as u64 + 1).read_to_end(output) {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => None,
            // Noise often decodes for a while. Without a mark, only a proper end shows real data.
            Err(_) if self.is_guess() => {
                output.clear();
                Some(())
            }
            // Any other error means that the data ends here. What came before it is kept.
            _ => Some(()),
        }
    }
}

fn read_zip_member(input: &mut &[u8], output: &mut Vec<u8>, limit: usize) -> Option<()> {
    const ENCRYPTED: usize = 1;
    let header = input.get(..30)?;
    let field = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
    let packing = match field(8) {
        _ if field(6) & ENCRYPTED != 0 => return None,
        8 => Packing::ZipDeflate,
        // Stored, or packed in a format that has its own mark.
        0 | 12 | 93 | 95 => return Some(()),
        _ => return None,
    };
    *input = input.get(30 + field(26) + field(28)..)?;
    packing.read(input, output, limit)
}
