//! Where things are inside a sandbox. Both backends present the same picture.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::protocol::Placed;
use crate::proof::snapshot::{Entry, Snapshot};
use crate::sandbox::honeytokens::{HOME, USER};

/// Our binary. Its name and arguments show in the process list, so they say nothing about it.
pub const PROGRAM: &str = "/init";
pub const SUPERVISE: &str = "multi-user";
pub const SESSION: &str = "user-session";
pub const TOOL: &str = "user-tool";
/// Folders of programs in the home.
pub const FIRST_ON_PATH: &str = "bin";
pub const LAST_ON_PATH: &str = ".local/bin";

pub const USER_ID: u32 = 1000;
/// Any address will do, since all traffic to port 53 reaches the sink.
pub const RESOLVER: &str = "192.168.1.1";
pub const CERTIFICATES: &str = "/etc/ssl/certs";
pub const CA_BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Links to the user's own interpreters and tools.
pub const USERS_PROGRAMS: &str = "/opt/local/bin";
pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
pub const OPENCLAW_PREFIX: &str = "/opt/agent";
/// The only places that can be written to. Each is a file system in memory.
pub const WRITABLE: [&str; 5] = [HOME, "/tmp", "/var/tmp", "/dev/shm", CERTIFICATES];

pub fn state_folder() -> String {
    format!("{HOME}/.openclaw")
}

pub fn workspace() -> String {
    format!("{}/workspace", state_folder())
}

pub fn environment() -> BTreeMap<String, String> {
    let path = format!("{HOME}/{FIRST_ON_PATH}:{USERS_PROGRAMS}:{SYSTEM_PATH}:{HOME}/{LAST_ON_PATH}");
    let variables = [
        ("PATH", &*path),
        ("HOME", HOME),
        ("USER", USER),
        ("LOGNAME", USER),
        ("SHELL", "/bin/bash"),
        ("LANG", "C.UTF-8"),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// The files of `snapshot`, under `folder`. Links come last, so that nothing is written through one.
pub fn place(snapshot: &Snapshot, folder: &str, always_executable: bool) -> Result<Vec<Placed>> {
    let (mut files, mut links) = (vec![Placed::folder(folder.to_owned())], Vec::new());
    for (name, entry) in snapshot.entries() {
        let path = format!("{folder}/{name}");
        match entry {
            Entry::File(file) => {
                let Some(content) = &file.content else { bail!("{name} is too large to copy in") };
                let mode = if file.executable || always_executable { 0o755 } else { 0o644 };
                files.push(Placed::file(path, content.clone(), mode));
            }
            Entry::Link { target } => links.push(Placed::link(path, target.clone())),
            Entry::Unreadable { reason } => bail!("{name}: {reason}"),
        }
    }
    files.append(&mut links);
    Ok(files)
}
