//! Zip and tar packages, read in memory. Nothing is ever extracted to disk.

use std::io::{self, Cursor, Read, Write};

use bytes::Bytes;

use crate::proof::snapshot::bookkeeping::FINDER_ICON;
use crate::proof::snapshot::{Entry, File, Limits, RelPath};

/// Where the format's name is in a tar header.
const TAR_MAGIC_AT: usize = 257;
const TAR_BLOCK: usize = 512;
/// A zip's closing record, with the longest comment, is within this distance of the end.
const ZIP_TAIL_BYTES: usize = 22 + 0xffff;
const LINK_TARGET_BYTES: u64 = 4096;
/// How the file `._NAME` begins, in which macOS packs the resource fork and attributes of `NAME`.
pub const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Zip,
    Tar,
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

/// Opens archives out of one allowance of bytes and files, so that many small bombs add up.
pub struct Unpacker {
    limits: Limits,
    bytes_left: u64,
    files_left: usize,
}

/// What could be read of an archive.
#[derive(Default)]
pub struct Unpacked {
    /// In the archive's order. A name can occur twice.
    pub members: Vec<(RelPath, Entry)>,
    /// Why there may be more.
    pub fault: Option<String>,
}

impl Format {
    /// Goes by content alone.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            _ if is_tar(bytes) => Self::Tar,
            _ => return None,
        })
    }
}

/// Whether a zip follows other content. `unzip` and Python open such a file as usual.
pub fn ends_in_zip(bytes: &[u8]) -> bool {
    let tail = &bytes[bytes.len().saturating_sub(ZIP_TAIL_BYTES)..];
    memchr::memmem::find(tail, b"PK\x05\x06").is_some()
        && zip::ZipArchive::new(Cursor::new(bytes)).is_ok_and(|archive| !archive.is_empty())
}

impl Unpacker {
    pub fn new(limits: &Limits) -> Self {
        Self { limits: *limits, bytes_left: limits.unpacked_bytes, files_left: limits.files }
    }

    /// `name` is the archive's file name, from which a lone compressed file takes its own.
    pub fn unpack(&mut self, format: Format, name: &str, bytes: &Bytes) -> Unpacked {
        let mut members = Vec::new();
        let result = match format {
            Format::Zip => self.zip(bytes, &mut members),
            Format::Tar => self.tar(bytes, &mut members),
            _ => self.compressed(format, name, bytes, &mut members),
        };
        Unpacked { members, fault: result.err().map(|error| error.to_string()) }
    }

    fn zip(&mut self, bytes: &[u8], members: &mut Vec<(RelPath, Entry)>) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            self.count_member()?;
            let listed = archive.by_index_data(index)?;
            let name = listed.name()?.replace('\\', "/");
            if name.ends_with('/') && listed.size() == 0 {
                continue;
            }
            let (locked, link, size) = (listed.encrypted(), listed.is_symlink(), listed.size());
            let executable = listed.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            let entry = if locked {
                Err(io::Error::other("it is locked with a password"))
            } else if size > self.limits.file_bytes {
                Err(self.too_large())
            } else {
                archive.by_index(index).map_err(io::Error::from).and_then(|member| self.zip_member(member))
            };
            members.extend(member(&name, entry.map(|content| file_or_link(content, link, executable))));
        }
        // Other programs may read the local headers, or the other of two entries with one name.
        Ok(archive.validate_header_consistency()?)
    }

    fn zip_member(&mut self, member: impl Read) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        // The stated size can lie.
        let mut member = member.take(self.limits.file_bytes + 1);
        io::copy(&mut member, &mut Allowance { unpacker: self, content: &mut content })?;
        if member.limit() == 0 { Err(self.too_large()) } else { Ok(content) }
    }

    fn tar(&mut self, bytes: &Bytes, members: &mut Vec<(RelPath, Entry)>) -> io::Result<()> {
        let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
        // `tar --ignore-zeros` reads on past the end marker.
        archive.set_ignore_zeros(true);
        for entry in archive.entries_with_seek()? {
            self.count_member()?;
            let entry = entry?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
            let read = match entry.header().entry_type() {
                tar::EntryType::Directory | tar::EntryType::XGlobalHeader => continue,
                tar::EntryType::Symlink => Ok(Entry::Link { target }),
                // A hard link names its target from the archive's top.
                tar::EntryType::Link if !target.starts_with('/') => {
                    Ok(Entry::Link { target: "../".repeat(plain_name(&name).matches('/').count()) + &target })
                }
                tar::EntryType::Regular | tar::EntryType::Continuous => self.tar_member(&entry, bytes),
                _ => Err(io::Error::other("it is not a regular file")),
            };
            members.extend(member(&name, read));
        }
        Ok(())
    }

    fn tar_member(&self, entry: &tar::Entry<'_, impl Read>, bytes: &Bytes) -> io::Result<Entry> {
        if entry.size() > self.limits.file_bytes {
            return Err(self.too_large());
        }
        let start = usize::try_from(entry.raw_file_position()).map_err(io::Error::other)?;
        let end = start.saturating_add(usize::try_from(entry.size()).map_err(io::Error::other)?);
        if end > bytes.len() {
            return Err(io::Error::other("the archive ends in the middle of it"));
        }
        let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
        Ok(Entry::File(File::new(bytes.slice(start..end), executable)))
    }

    /// What came out before a fault is kept, so that a damaged end hides nothing before it.
    fn compressed(
        &mut self,
        format: Format,
        name: &str,
        bytes: &[u8],
        members: &mut Vec<(RelPath, Entry)>,
    ) -> io::Result<()> {
        let mut content = Vec::new();
        let result = decompress(format, bytes, &mut Allowance { unpacker: self, content: &mut content });
        let content = Bytes::from(content);
        if is_tar(&content) {
            let listed = self.tar(&content, members);
            return result.and(listed);
        }
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        if content.len() as u64 > self.limits.file_bytes {
            return result.and(Err(self.too_large()));
        }
        members.push((RelPath::lossy(stem), Entry::File(File::new(content, false))));
        result
    }

    fn count_member(&mut self) -> io::Result<()> {
        let too_many = || format!("it holds more than {} files; raise the limit with --max-files", self.limits.files);
        self.files_left = self.files_left.checked_sub(1).ok_or_else(|| io::Error::other(too_many()))?;
        Ok(())
    }

    fn too_large(&self) -> io::Error {
        io::Error::other(self.limits.file_too_large())
    }
}

impl Limits {
    /// Why a file has no content in its snapshot.
    pub fn file_too_large(&self) -> String {
        format!("it is over the limit of {} MiB a file; raise that with --max-file-size", self.file_bytes >> 20)
    }
}

/// Collects unpacked bytes until the allowance is spent.
struct Allowance<'a> {
    unpacker: &'a mut Unpacker,
    content: &'a mut Vec<u8>,
}

impl Write for Allowance<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(left) = self.unpacker.bytes_left.checked_sub(bytes.len() as u64) else {
            let limit = self.unpacker.limits.unpacked_bytes >> 20;
            let reason = format!("more than {limit} MiB would be unpacked; raise the limit with --max-unpacked-size");
            return Err(io::Error::other(reason));
        };
        self.unpacker.bytes_left = left;
        self.content.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn decompress(format: Format, mut bytes: &[u8], output: &mut Allowance<'_>) -> io::Result<()> {
    match format {
        Format::Gzip => io::copy(&mut flate2::bufread::MultiGzDecoder::new(bytes), output).map(drop),
        Format::Bzip2 => io::copy(&mut bzip2::bufread::MultiBzDecoder::new(bytes), output).map(drop),
        Format::Xz => io::copy(&mut lzma_rust2::XzReader::new(bytes, true), output).map(drop),
        _ => {
            while !bytes.is_empty() {
                io::copy(&mut ruzstd::decoding::StreamingDecoder::new(&mut bytes).map_err(io::Error::other)?, output)?;
            }
            Ok(())
        }
    }
}

/// The oldest tars have no magic, only a header whose checksum is right.
fn is_tar(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..TAR_BLOCK).filter(|block| block.contains(&0)) else { return false };
    let mut summed = tar::Header::from_byte_slice(block).clone();
    let stated = summed.cksum().ok();
    summed.set_cksum();
    block[TAR_MAGIC_AT..].starts_with(b"ustar") || (stated.is_some() && stated == summed.cksum().ok())
}

fn plain_name(name: &str) -> String {
    let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    parts.join("/")
}

/// `None` for a folder's icon.
fn member(name: &str, entry: io::Result<Entry>) -> Option<(RelPath, Entry)> {
    let mut plain = if name.starts_with('/') { name.to_owned() } else { plain_name(name) };
    if let Ok(Entry::File(File { content: Some(content), .. })) = &entry {
        match plain.rsplit('/').next().unwrap_or_default().strip_suffix(FINDER_ICON) {
            Some("") if content.is_empty() => return None,
            // It is read like the fork of any other file, under a name that a path may have.
            Some("._") if content.starts_with(APPLE_DOUBLE) => drop(plain.pop()),
            _ => {}
        }
    }
    Some(match (plain.parse(), entry) {
        (Ok(path), Ok(entry)) => (path, entry),
        (Ok(path), Err(error)) => (path, Entry::Unreadable { reason: error.to_string() }),
        (Err(error), _) => (RelPath::lossy(&plain), Entry::Unreadable { reason: format!("{error} ({name})") }),
    })
}

fn file_or_link(content: Vec<u8>, link: bool, executable: bool) -> Entry {
    match std::str::from_utf8(&content) {
        // Some programs write a link as a file, so one that could be a script is read as that.
        Ok(target) if link && content.len() as u64 <= LINK_TARGET_BYTES && !target.contains(['\n', '|', ';']) => {
            Entry::Link { target: target.to_owned() }
        }
        _ => Entry::File(File::new(content, executable)),
    }
}
