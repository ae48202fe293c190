//! Reads a folder into a [`Snapshot`], each file once.
//!
//! Everything is opened relative to its folder's handle, without following links and without
//! blocking, and judged by the handle's type. So nothing swapped in midway leads outside or hangs.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::io::{self, Read as _, Seek as _};
use std::os::fd::{AsFd as _, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use sha2::{Digest as _, Sha256};

use crate::proof::snapshot::bookkeeping::{self, FINDER_ICON, Form, GIT_FOLDER, GIT_SOCKET, LeftOut};
use crate::proof::snapshot::{Entry, File, Limits, RelPath, Snapshot};

const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
/// Small enough to stay in the processor's cache between the read and the hash.
const CHUNK_BYTES: usize = 128 << 10;
/// The most files of the largest size that one skill may hold in memory.
const LARGEST_FILES_KEPT: u64 = 8;
/// Git's own files do not count against the limit on files, but against one this many times as high.
const GIT_FILES_FACTOR: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Hashes,
    Contents,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", folder.display())]
pub struct CaptureError {
    pub folder: PathBuf,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it holds more than {0} files; raise the limit with --max-files")]
    TooManyFiles(usize),
    #[error("its folders are nested more than {0} deep; raise the limit with --max-depth")]
    TooDeep(usize),
}

/// Captures a skill's folder, less its bookkeeping files. `path` itself may be a link.
pub fn folder(path: &Path, keep: Keep, limits: &Limits) -> Result<Snapshot, CaptureError> {
    tree(path, "", keep, limits)
}

/// Captures a `.git` folder that lies beside skills, with the paths that it would have in a skill.
pub fn git_folder(path: &Path, limits: &Limits) -> Result<Snapshot, CaptureError> {
    tree(path, &format!("{GIT_FOLDER}/"), Keep::Contents, limits)
}

fn tree(path: &Path, prefix: &str, keep: Keep, limits: &Limits) -> Result<Snapshot, CaptureError> {
    let walk = Walk::new(keep, limits);
    let mut files = fs::open(path, READ | OFlags::DIRECTORY, Mode::empty())
        .map_err(|errno| Cause::Io(errno.into()))
        .and_then(|handle| walk.folder(handle, prefix, 0))
        .map(Snapshot::from_iter)
        .map_err(|cause| CaptureError { folder: path.to_owned(), cause })?;
    files.leave_out(walk.left_out.into_inner().unwrap_or_else(PoisonError::into_inner));
    Ok(files)
}

/// Captures one file, or a link without following it. `None` if there is nothing at `path`.
pub fn entry(path: &Path, keep: Keep, limits: &Limits) -> Option<Entry> {
    let attempt = || {
        let name = CString::new(path.as_os_str().as_bytes())?;
        Walk::new(keep, limits).leaf(fs::CWD, &name, file_type(fs::CWD, &name)?)
    };
    match attempt() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        result => Some(result.unwrap_or_else(unreadable)),
    }
}

struct Walk<'a> {
    keep: Keep,
    limits: &'a Limits,
    names_seen: AtomicUsize,
    git_names_seen: AtomicUsize,
    bytes_kept: AtomicU64,
    history_bytes_seen: AtomicU64,
    left_out: Mutex<Vec<LeftOut>>,
}

type Found = Vec<(RelPath, Entry)>;

impl<'a> Walk<'a> {
    fn new(keep: Keep, limits: &'a Limits) -> Self {
        Self {
            keep,
            limits,
            names_seen: AtomicUsize::new(0),
            git_names_seen: AtomicUsize::new(0),
            bytes_kept: AtomicU64::new(0),
            history_bytes_seen: AtomicU64::new(0),
            left_out: Mutex::default(),
        }
    }

    fn folder(&self, handle: OwnedFd, prefix: &str, depth: usize) -> Result<Found, Cause> {
        if depth > self.limits.depth {
            return Err(Cause::TooDeep(self.limits.depth));
        }
        let mut folder = fs::Dir::new(handle).map_err(io::Error::from)?;
        let mut names = Vec::new();
        let in_git = prefix.split('/').next() == Some(GIT_FOLDER);
        for item in folder.by_ref() {
            let item = item.map_err(io::Error::from)?;
            if item.file_type() != FileType::Directory {
                self.count_file(in_git)?;
            }
            if item.file_name() != c"." && item.file_name() != c".." {
                names.push((item.file_name().to_owned(), item.file_type()));
            }
        }
        let handle = folder.fd().map_err(io::Error::from)?;
        let found: Result<Vec<Found>, Cause> = names
            .par_iter()
            .map(|(name, kind)| {
                let path = format!("{prefix}{}", name.to_string_lossy());
                match self.child(handle.as_fd(), name, *kind, &path, depth) {
                    Err(Cause::Io(error)) => Ok(vec![(RelPath::lossy(&path), unreadable(error))]),
                    other => other,
                }
            })
            .collect();
        let found: Found = found?.into_iter().flatten().collect();
        if prefix.strip_suffix('/') == Some(GIT_FOLDER) {
            found.iter().try_for_each(|_| self.count_file(false))?;
        }
        Ok(found)
    }

    fn count_file(&self, may_be_gits: bool) -> Result<(), Cause> {
        let (seen, factor) = if may_be_gits { (&self.git_names_seen, GIT_FILES_FACTOR) } else { (&self.names_seen, 1) };
        if seen.fetch_add(1, Ordering::Relaxed) >= self.limits.files.saturating_mul(factor) {
            return Err(Cause::TooManyFiles(self.limits.files));
        }
        Ok(())
    }

    fn child(
        &self,
        parent: BorrowedFd<'_>,
        name: &CStr,
        kind: FileType,
        path: &str,
        depth: usize,
    ) -> Result<Found, Cause> {
        name.to_str().map_err(|_| io::Error::other("the name is not UTF-8"))?;
        if is_folder_icon(parent, name) {
            return Ok(Vec::new());
        }
        let path: RelPath = path.parse().map_err(io::Error::other)?;
        let kind = if kind == FileType::Unknown { file_type(parent, name)? } else { kind };
        match kind {
            FileType::Socket if path.as_str() == GIT_SOCKET => Ok(Vec::new()),
            FileType::RegularFile if bookkeeping::is_place(path.as_str()) => {
                let mut handle = open_file(parent, name)?;
                if self.leaves_out(&path, &handle)? {
                    return Ok(Vec::new());
                }
                handle.rewind()?;
                Ok(vec![(path, self.file(handle)?)])
            }
            FileType::Directory => {
                let opened = fs::openat(parent, name, READ | OFlags::NOFOLLOW | OFlags::DIRECTORY, Mode::empty());
                self.folder(opened.map_err(io::Error::from)?, &format!("{path}/"), depth + 1)
            }
            _ => Ok(vec![(path, self.leaf(parent, name, kind)?)]),
        }
    }

    fn leaf(&self, parent: BorrowedFd<'_>, name: &CStr, kind: FileType) -> io::Result<Entry> {
        match kind {
            FileType::RegularFile => self.file(open_file(parent, name)?),
            FileType::Symlink => match fs::readlinkat(parent, name, Vec::new())?.into_string() {
                Ok(target) => Ok(Entry::Link { target }),
                Err(_) => Err(io::Error::other("the link's target is not UTF-8")),
            },
            FileType::Fifo => Err(io::Error::other("it is a FIFO, not a regular file")),
            FileType::Directory => Err(io::Error::other("it is a folder, not a regular file")),
            _ => Err(io::Error::other("it is a socket or a device, not a regular file")),
        }
    }

    /// Whether the file is a tool's own. It is then set aside for the scanner.
    fn leaves_out(&self, path: &RelPath, handle: &std::fs::File) -> io::Result<bool> {
        let Some(size) = Some(handle.metadata()?).filter(|found| found.is_file()).map(|found| found.len()) else {
            return Ok(false);
        };
        let forms: Vec<_> = Form::at(path).collect();
        let mut content = Vec::new();
        handle.take(forms.iter().map(|form| form.bytes_needed(size)).max().unwrap_or(0)).read_to_end(&mut content)?;
        let Some(form) = forms.iter().find(|form| form.fits(path, &content, size)) else { return Ok(false) };
        if self.keep == Keep::Contents {
            let has_room = if form.is_bulk {
                self.history_bytes_seen.fetch_add(size, Ordering::Relaxed) + size <= self.limits.history_bytes()
            } else {
                self.has_room_for(size)
            };
            if has_room {
                handle.take(size - content.len() as u64).read_to_end(&mut content)?;
            }
            let file =
                LeftOut { path: path.clone(), size, is_bulk: form.is_bulk, content: has_room.then(|| content.into()) };
            self.left_out.lock().unwrap_or_else(PoisonError::into_inner).push(file);
        }
        Ok(true)
    }

    fn file(&self, handle: std::fs::File) -> io::Result<Entry> {
        let metadata = handle.metadata()?;
        let changed = || io::Error::other("it changed while it was being read");
        if !metadata.is_file() {
            return Err(changed());
        }
        let (size, executable) = (metadata.len(), metadata.mode() & 0o100 != 0);
        // One byte more than expected shows that the file grew, without following it for ever.
        let mut reader = (&handle).take(size + 1);
        let file = if self.has_room_for(size) {
            let mut content = Vec::with_capacity(usize::try_from(size + 1).map_err(io::Error::other)?);
            reader.read_to_end(&mut content)?;
            File::new(content, executable)
        } else {
            let digest = stream_hash(&mut reader)?.into();
            File { digest, size: size + 1 - reader.limit(), executable, content: None }
        };
        let after = handle.metadata()?;
        if file.size != size || (after.mtime(), after.mtime_nsec()) != (metadata.mtime(), metadata.mtime_nsec()) {
            return Err(changed());
        }
        Ok(Entry::File(file))
    }

    fn has_room_for(&self, size: u64) -> bool {
        self.keep == Keep::Contents
            && size <= self.limits.file_bytes
            && self.bytes_kept.fetch_add(size, Ordering::Relaxed) + size
                <= self.limits.file_bytes.saturating_mul(LARGEST_FILES_KEPT)
    }
}

fn stream_hash(reader: &mut impl io::Read) -> io::Result<[u8; 32]> {
    thread_local!(static CHUNK: RefCell<Vec<u8>> = RefCell::new(vec![0; CHUNK_BYTES]));
    CHUNK.with_borrow_mut(|chunk| {
        let mut hasher = Sha256::new();
        loop {
            match reader.read(chunk)? {
                0 => return Ok(hasher.finalize().into()),
                length => hasher.update(&chunk[..length]),
            }
        }
    })
}

fn open_file(parent: BorrowedFd<'_>, name: &CStr) -> io::Result<std::fs::File> {
    Ok(fs::openat(parent, name, READ | OFlags::NOFOLLOW, Mode::empty())?.into())
}

fn is_folder_icon(parent: BorrowedFd<'_>, name: &CStr) -> bool {
    name.to_bytes() == FINDER_ICON.as_bytes()
        && fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)
            .is_ok_and(|found| FileType::from_raw_mode(found.st_mode) == FileType::RegularFile && found.st_size == 0)
}

fn file_type(parent: BorrowedFd<'_>, name: &CStr) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode))
}

fn unreadable(error: io::Error) -> Entry {
    Entry::Unreadable { reason: error.to_string() }
}
