//! What `/proc` tells about a traced thread.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::sys::{Call, Tid};

const PATH_MAX: usize = libc::PATH_MAX as usize;
const MOST_ARGUMENTS: u64 = 64;

/// A tracee's address space. Unlike `process_vm_writev`, this also writes to read-only pages.
pub struct Memory(File);

impl Memory {
    pub fn of(tid: Tid) -> io::Result<Self> {
        let path = format!("/proc/{tid}/mem");
        File::options().read(true).write(true).open(path).map(Self)
    }

    /// Up to `length` bytes: fewer if the mapping ends first.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read = self.0.read_at(&mut bytes, address).ok()?;
        bytes.truncate(read);
        Some(bytes)
    }

    pub fn words<const N: usize>(&self, address: u64) -> Option<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.0.read_exact_at(words.as_flattened_mut(), address).ok()?;
        Some(words.map(u64::from_ne_bytes))
    }

    pub fn path(&self, address: u64) -> Option<PathBuf> {
        Some(OsString::from_vec(self.c_string(address)?).into())
    }

    /// The start of an `argv` array.
    pub fn arguments(&self, address: u64) -> Vec<String> {
        (0..MOST_ARGUMENTS)
            .map_while(|index| self.words(address.wrapping_add(8 * index)))
            .map_while(|[pointer]| self.c_string(pointer))
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .collect()
    }

    /// Writes if it can. The kernel refuses a bad address to the tracee's own call too.
    pub fn write(&self, address: u64, bytes: &[u8]) {
        let _ = self.0.write_all_at(bytes, address);
    }

    fn c_string(&self, address: u64) -> Option<Vec<u8>> {
        let mut bytes = self.bytes(address, PATH_MAX)?;
        bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
        Some(bytes)
    }
}

/// The text of `/proc/TID/status`.
pub struct Status(String);

impl Status {
    pub fn of(tid: Tid) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{tid}/status")).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The process that a new thread belongs to, or that a new process was forked from.
    pub fn creator(&self, tid: Tid) -> Option<Tid> {
        match self.process()? {
            group if group == tid => self.field("PPid:")?.parse().ok(),
            group => Some(group),
        }
    }

    pub fn process(&self) -> Option<Tid> {
        self.field("Tgid:")?.parse().ok()
    }

    pub fn has_ended(&self) -> bool {
        self.field("State:").is_some_and(|state| state.starts_with(['Z', 'X']))
    }

    /// How often the thread has gone to sleep, if it is asleep now.
    pub fn sleeps(&self) -> Option<u64> {
        if self.field("State:")?.starts_with(['R', 'D']) {
            return None;
        }
        self.field("voluntary_ctxt_switches:")?.parse().ok()
    }

    fn field(&self, name: &str) -> Option<&str> {
        let value = self.0.lines().find_map(|line| line.strip_prefix(name));
        value.map(str::trim)
    }
}

pub fn arguments(tid: Tid) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{tid}/cmdline")).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.split_terminator('\0').map(str::to_owned).collect()
}

/// The system call that a sleeping thread is in.
pub fn blocked_in(tid: Tid) -> Option<Call> {
    let text = fs::read_to_string(format!("/proc/{tid}/syscall")).ok()?;
    let (number, rest) = text.split_once(' ')?;
    let words = rest.split(' ').map_while(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    Some(Call { number: number.parse().ok()?, args: *words.collect::<Vec<_>>().first_chunk()? })
}

pub fn descriptor(tid: Tid, fd: u64) -> PathBuf {
    format!("/proc/{tid}/fd/{}", fd as i32).into()
}

pub fn vdso_address(tid: Tid) -> Option<u64> {
    let auxv = fs::read(format!("/proc/{tid}/auxv")).ok()?;
    let (pairs, _) = auxv.as_chunks::<8>().0.as_chunks::<2>();
    let is_vdso = |[key, _]: &&[[u8; 8]; 2]| u64::from_ne_bytes(*key) == libc::AT_SYSINFO_EHDR;
    pairs.iter().find(is_vdso).map(|[_, value]| u64::from_ne_bytes(*value))
}

/// The other threads of the tracer's own process.
pub fn sibling_threads() -> impl Iterator<Item = Tid> {
    let own = rustix::thread::gettid().as_raw_nonzero().get();
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).filter(move |tid| *tid != own)
}
