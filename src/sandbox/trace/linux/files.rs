//! Turns system calls that take paths into events.

use std::fs;
use std::path::{Path, PathBuf};

use libc::c_long;

use super::process::{self, Memory};
use super::sys::{Call, Tid};
use crate::sandbox::trace::observer::Event;

/// One path that a call takes: the positions of its folder descriptor and of its text.
#[derive(Clone, Copy)]
struct Operand(Option<usize>, usize, Use);

#[derive(Clone, Copy)]
enum Use {
    /// Opens it, with the flags in the next argument.
    Open,
    /// Opens it, with the flags in a struct that the next argument points to.
    OpenHow,
    /// Runs it, with `argv` in the next argument.
    Exec,
    /// Gives its contents another name.
    Alias,
    /// Changes what it leads to.
    Change,
    /// Changes the permission bits of what it leads to.
    Chmod,
    /// Makes the name, unless it is taken.
    Create,
    /// Takes the name away.
    Remove,
    /// Makes the name, taken or not.
    Replace,
}

use Use::{Alias, Change, Chmod, Create, Exec, Open, OpenHow, Remove, Replace};

const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
const SYS_FCHMODAT2: c_long = 452;
const RENAME_AT: &[Operand] = &[Operand(Some(0), 1, Remove), Operand(Some(2), 3, Replace)];

const CALLS: &[(c_long, &[Operand])] = &[
    (libc::SYS_openat, &[Operand(Some(0), 1, Open)]),
    (libc::SYS_openat2, &[Operand(Some(0), 1, OpenHow)]),
    (libc::SYS_execve, &[Operand(None, 0, Exec)]),
    (libc::SYS_execveat, &[Operand(Some(0), 1, Exec)]),
    (libc::SYS_truncate, &[Operand(None, 0, Change)]),
    (libc::SYS_fchmodat, &[Operand(Some(0), 1, Chmod)]),
    (SYS_FCHMODAT2, &[Operand(Some(0), 1, Chmod)]),
    (libc::SYS_mkdirat, &[Operand(Some(0), 1, Create)]),
    (libc::SYS_mknodat, &[Operand(Some(0), 1, Create)]),
    (libc::SYS_symlinkat, &[Operand(Some(1), 2, Create)]),
    (libc::SYS_linkat, &[Operand(Some(0), 1, Alias), Operand(Some(2), 3, Create)]),
    (libc::SYS_unlinkat, &[Operand(Some(0), 1, Remove)]),
    (SYS_RENAMEAT, RENAME_AT),
    (libc::SYS_renameat2, RENAME_AT),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, &[Operand])] = &[
    (libc::SYS_open, &[Operand(None, 0, Open)]),
    (libc::SYS_creat, &[Operand(None, 0, Change)]),
    (libc::SYS_chmod, &[Operand(None, 0, Chmod)]),
    (libc::SYS_mkdir, &[Operand(None, 0, Create)]),
    (libc::SYS_mknod, &[Operand(None, 0, Create)]),
    (libc::SYS_symlink, &[Operand(None, 1, Create)]),
    (libc::SYS_link, &[Operand(None, 0, Alias), Operand(None, 1, Create)]),
    (libc::SYS_unlink, &[Operand(None, 0, Remove)]),
    (libc::SYS_rmdir, &[Operand(None, 0, Remove)]),
    (libc::SYS_rename, &[Operand(None, 0, Remove), Operand(None, 1, Replace)]),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, &[Operand])] = &[];

pub fn watched() -> impl Iterator<Item = c_long> {
    CALLS.iter().chain(OLDER_CALLS).map(|(number, _)| *number)
}

/// What `call` is about to do to files.
pub fn events(tid: Tid, memory: &Memory, call: &Call) -> Vec<Event> {
    let known = CALLS.iter().chain(OLDER_CALLS).find(|(number, _)| *number == call.number);
    let operands = known.map_or(&[][..], |(_, operands)| operands);
    let of_operand = |operand: &Operand| operand.events(tid, memory, call);
    operands.iter().filter_map(of_operand).flatten().collect()
}

impl Operand {
    fn events(self, tid: Tid, memory: &Memory, call: &Call) -> Option<Vec<Event>> {
        let Self(folder, text, usage) = self;
        let folder = folder.map(|index| call.args[index]);
        let path = absolute(tid, folder, &memory.path(call.args[text])?)?;
        let next = call.args[text + 1];
        let exists = || path.symlink_metadata().is_ok();
        let event = match usage {
            Open => return Some(opened(&path, next)),
            OpenHow => return Some(opened(&path, memory.words::<1>(next)?[0])),
            Exec if path.is_file() => Event::Exec { program: named(&path), args: memory.arguments(next) },
            Alias => Event::Read(path.canonicalize().ok()?),
            Change => Event::Write(resolved(&path)),
            Chmod => Event::ModeChange(resolved(&path)),
            Create if !exists() => Event::Write(named(&path)),
            Remove if exists() => Event::Write(named(&path)),
            Replace => Event::Write(named(&path)),
            Exec | Create | Remove => return None,
        };
        Some(vec![event])
    }
}

fn opened(path: &Path, flags: u64) -> Vec<Event> {
    let flags = flags as i32;
    let target = path.canonicalize().ok();
    if flags & libc::O_PATH != 0 || (target.is_none() && flags & libc::O_CREAT == 0) {
        return Vec::new();
    }
    let mode = flags & libc::O_ACCMODE;
    let reads = target.is_some() && mode != libc::O_WRONLY;
    let writes = target.is_none() || mode != libc::O_RDONLY || flags & libc::O_TRUNC != 0;
    let path = target.unwrap_or_else(|| resolved(path));
    let read = reads.then(|| Event::Read(path.clone()));
    read.into_iter().chain(writes.then_some(Event::Write(path))).collect()
}

/// A path that means to the tracer what `path` means to the tracee.
fn absolute(tid: Tid, folder: Option<u64>, path: &Path) -> Option<PathBuf> {
    let own = PathBuf::from(format!("/proc/{tid}"));
    let personal = [
        ("/proc/self", ""),
        ("/proc/thread-self", ""),
        ("/dev/fd", "fd"),
        ("/dev/stdin", "fd/0"),
        ("/dev/stdout", "fd/1"),
        ("/dev/stderr", "fd/2"),
    ];
    for (prefix, replacement) in personal {
        if let Ok(rest) = path.strip_prefix(prefix) {
            return Some(own.join(replacement).join(rest).components().collect());
        }
    }
    if path.is_absolute() {
        return Some(path.to_owned());
    }
    let base = match folder {
        Some(fd) if fd as i32 != libc::AT_FDCWD => process::descriptor(tid, fd),
        _ => own.join("cwd"),
    };
    if path.as_os_str().is_empty() {
        return Some(base.canonicalize().unwrap_or(base));
    }
    Some(fs::read_link(base).ok()?.join(path))
}

/// Where a write to `path` lands, even through a link to a file that is yet to be made.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match fs::read_link(path) {
        Ok(target) => named(&path.with_file_name(target)),
        Err(_) => named(path),
    })
}

/// `path` with the links in its folder resolved.
fn named(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    match folder.zip(path.file_name()) {
        Some((folder, name)) => folder.join(name),
        None => path.components().collect(),
    }
}
