//! The allowance that PDFs are read from, and what comes out.

use lopdf::Stream;

/// Parsed, a stream can take sixty times its size.
pub const LARGEST_STREAM_BYTES: usize = 4 << 20;
const UNPACKED_PER_SKILL_BYTES: usize = 64 << 20;

/// Reads PDFs out of one allowance, so that many small bombs add up.
pub struct Reader {
    pub(super) bytes_left: usize,
}

#[derive(Default)]
pub struct Reading {
    pub text: String,
    /// Attached files and scripts, with their names.
    pub attachments: Vec<(String, Vec<u8>)>,
    /// Why it may say more.
    pub unread: Option<Unread>,
}

/// The graver comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unread {
    #[error("it holds pictures")]
    Pictures,
    #[error("it has a page with no text, as a scan has")]
    PageWithoutText,
    #[error("it has a font whose letters are unknown")]
    Font,
    #[error("it is damaged")]
    Damaged,
    #[error("it is encrypted")]
    Encrypted,
    #[error("it is over a limit on the size of PDFs")]
    TooLarge,
}

impl Default for Reader {
    fn default() -> Self {
        Self { bytes_left: UNPACKED_PER_SKILL_BYTES }
    }
}

impl Reader {
    pub(super) fn unpack(&mut self, stream: &Stream) -> Result<Vec<u8>, Unread> {
        let limit = self.bytes_left.min(LARGEST_STREAM_BYTES);
        let content = stream.get_plain_content_with_limit(limit).map_err(Unread::from);
        // A stream that fails has cost work too.
        self.spend(content.as_ref().map_or(limit, |content| content.len().max(stream.content.len())))?;
        content
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), Unread> {
        self.bytes_left = self.bytes_left.saturating_sub(bytes.max(1));
        if self.bytes_left == 0 { Err(Unread::TooLarge) } else { Ok(()) }
    }
}

impl Reading {
    pub(super) fn note(&mut self, result: Result<(), Unread>) {
        self.unread = self.unread.max(result.err());
    }
}

impl From<lopdf::Error> for Unread {
    fn from(error: lopdf::Error) -> Self {
        match error {
            lopdf::Error::Decompress(lopdf::DecompressError::MemoryLimitExceeded { .. }) => Self::TooLarge,
            lopdf::Error::Decryption(_) | lopdf::Error::InvalidPassword => Self::Encrypted,
            _ => Self::Damaged,
        }
    }
}
