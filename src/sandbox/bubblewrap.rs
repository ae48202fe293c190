//! A sandbox made of Linux namespaces, which sees the host's system folders and nothing else of it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read as _, Write as _};
use std::os::fd::{AsRawFd as _, OwnedFd};
use std::os::unix::fs::MetadataExt as _;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::UNIX_EPOCH;

use anyhow::{Context as _, Result, bail, ensure};

use super::backend::{Backend, Ceiling, Instance};
use super::layout::{self, NODE_PREFIX, OPENCLAW_PREFIX, PROGRAM, USER_ID};
use crate::host::openclaw::Package;
use crate::proof::canonical::Digest;
use crate::sandbox::honeytokens::{HOME, HOSTNAME, USER};

const SYSTEM_FOLDERS: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/// Parts of those that hold an administrator's own files.
const HIDDEN: [&str; 4] = ["/usr/local/etc", "/usr/local/src", "/usr/local/var", "/usr/src"];
/// The parts of `/etc` that programs need and that say nothing about the machine's users.
const SYSTEM_SETTINGS: [&str; 9] = [
    "/etc/alternatives",
    "/etc/crypto-policies",
    "/etc/ld.so.cache",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/openssl.cnf",
];
const NOBODY: u32 = 65534;

pub struct Bubblewrap {
    bwrap: PathBuf,
    /// Versions before 0.7 cannot cap a file system's size, and leave that to the supervisor.
    can_size: bool,
    /// Programs from outside the system folders: where each is, and where it appears.
    extras: Vec<(PathBuf, PathBuf)>,
    openclaw: Option<String>,
}

impl Bubblewrap {
    pub fn open(with_openclaw: bool) -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "it runs on Linux only");
        let bwrap = which::which("bwrap").ok().context("`bwrap` is not on PATH")?;
        let help = Command::new(&bwrap).arg("--help").output().context("cannot run `bwrap`")?;
        let can_size = String::from_utf8_lossy(&help.stdout).contains("--size");
        let mut backend = Self { bwrap, can_size, extras: Vec::new(), openclaw: None };
        if with_openclaw {
            backend.add_openclaw()?;
        } else if !["/usr/bin/node", "/usr/local/bin/node"].iter().any(|node| in_system_folders(node.as_ref()))
            && let Ok(node) = which::which("node")
        {
            backend.add_node(&node);
        }
        backend.probe()?;
        Ok(backend)
    }

    fn add_openclaw(&mut self) -> Result<()> {
        let package = Package::find().context("OpenClaw is not installed here (`npm install -g openclaw`)")?;
        self.add_node(&package.node().context("`node` is not on PATH")?);
        let root = package.install_root();
        let inside = Path::new(OPENCLAW_PREFIX).join("node_modules");
        self.openclaw = Some(inside.join(package.dir.strip_prefix(root)?).to_string_lossy().into_owned());
        self.extras.push((root.to_owned(), inside));
        Ok(())
    }

    /// Adds a Node from a version manager or conda: the program and its own libraries, not their folders.
    fn add_node(&mut self, node: &Path) {
        let Ok(node) = node.canonicalize() else { return };
        let prefix = Path::new(NODE_PREFIX);
        let listing = Command::new("ldd").arg(&node).output().map(|output| output.stdout).unwrap_or_default();
        for line in String::from_utf8_lossy(&listing).lines() {
            if let Some((name, rest)) = line.trim().split_once(" => ")
                && let Some((library, _address)) = rest.rsplit_once(" (")
                && !in_system_folders(library.as_ref())
            {
                self.extras.push((library.into(), prefix.join("lib").join(name)));
            }
        }
        self.extras.push((node, prefix.join("bin/node")));
    }

    /// Shows that namespaces are allowed here, and that our binary runs in one.
    fn probe(&self) -> Result<()> {
        let output = self.command(1 << 20)?.arg("--version").stdin(Stdio::null()).output()?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!("it cannot start a sandbox here: {}", complaint.trim());
        }
        Ok(())
    }

    fn command(&self, disk_bytes: u64) -> Result<Command> {
        let (mut command, extras) = self.unprivileged()?;
        // A group of its own keeps Ctrl-C from it, for a caller that lets running jobs finish.
        command.env_clear().current_dir("/").process_group(0);
        let id = USER_ID.to_string();
        command.args(["--unshare-all", "--unshare-user", "--uid", &id, "--gid", &id, "--hostname", HOSTNAME]);
        command.args(["--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        command.args(self.mounts(disk_bytes, &extras));

        let mut inherited = Vec::new();
        let mut copy_in = |source: OwnedFd, mode: &str, path: &str| {
            command.args(["--perms", mode, "--file", &source.as_raw_fd().to_string(), path]);
            inherited.push(source);
        };
        // A copy, since a mount would show the workload where the binary is kept.
        copy_in(File::open("/proc/self/exe").context("cannot read our own binary")?.into(), "0555", PROGRAM);
        for (path, text) in settings() {
            let (reader, mut writer) = io::pipe()?;
            writer.write_all(text.as_bytes())?;
            copy_in(reader.into(), "0644", path);
        }
        command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", PROGRAM]);
        inherit(&mut command, inherited);
        Ok(command)
    }

    /// A command that ends in `bwrap`, and the paths at which it finds the extras. It never runs as
    /// root, whose files, the device nodes among them, would be the workload's own.
    fn unprivileged(&self) -> Result<(Command, Vec<PathBuf>)> {
        let mut command = Command::new(&self.bwrap);
        let sources: Vec<_> = self.extras.iter().map(|(source, _)| source.clone()).collect();
        if !rustix::process::geteuid().is_root() {
            return Ok((command, sources));
        }
        let is_open = |folder: &Path| folder.metadata().is_ok_and(|folder| folder.mode() & 0o001 != 0);
        if sources.iter().all(|source| source.ancestors().skip(1).all(is_open)) {
            command.uid(NOBODY).gid(NOBODY);
            return Ok((command, sources));
        }
        // Some lie in root's home, so an outer bubblewrap first puts them where anyone can reach them.
        let staged: Vec<_> = (0..sources.len()).map(|index| PathBuf::from(format!("/dev/shm/{index}"))).collect();
        command.args(["--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/dev/shm"]);
        for (source, staged) in sources.iter().zip(&staged) {
            command.arg("--ro-bind").args([source, staged]);
        }
        command.arg(which::which("setpriv").context("as root, it needs `setpriv` from util-linux")?);
        command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]).arg("--clear-groups").arg(&self.bwrap);
        Ok((command, staged))
    }

    fn mounts(&self, disk_bytes: u64, extras: &[PathBuf]) -> Vec<OsString> {
        let mut arguments: Vec<OsString> = Vec::new();
        let mut add =
            |words: &[&dyn AsRef<std::ffi::OsStr>]| arguments.extend(words.iter().map(|word| word.as_ref().into()));
        for folder in SYSTEM_FOLDERS {
            match fs::read_link(folder) {
                Ok(target) => add(&[&"--symlink", &target, &folder]),
                Err(_) => add(&[&"--ro-bind-try", &folder, &folder]),
            }
        }
        for folder in HIDDEN.iter().filter(|folder| fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir())) {
            add(&[&"--tmpfs", folder, &"--remount-ro", folder]);
        }
        for setting in SYSTEM_SETTINGS {
            add(&[&"--ro-bind-try", &setting, &setting]);
        }
        for (source, (_, inside)) in extras.iter().zip(&self.extras) {
            add(&[&"--ro-bind", source, inside]);
        }
        add(&[&"--proc", &"/proc", &"--dev", &"/dev"]);
        for folder in layout::WRITABLE {
            if self.can_size {
                add(&[&"--size", &disk_bytes.to_string()]);
            }
            add(&[&"--tmpfs", &folder]);
        }
        arguments
    }
}

impl Backend for Bubblewrap {
    /// There is no image, so this names the system and changes when programs are added to it.
    fn image(&self) -> String {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
        let folders = ["/usr/bin", "/usr/local/bin", "/etc/ld.so.cache"].map(Path::new);
        let changed = |path: &Path| path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
        let times: Vec<_> =
            folders.into_iter().chain(self.extras.iter().map(|(source, _)| &**source)).map(changed).collect();
        let state = data_encoding::HEXLOWER.encode(&Digest::of(format!("{times:?}")).as_bytes()[..6]);
        format!("host:{}:{state}", name.unwrap_or("Linux").trim_matches('"'))
    }

    fn openclaw(&self) -> Option<String> {
        self.openclaw.clone()
    }

    fn launch(&self, ceiling: &Ceiling, channel: UnixStream) -> Result<Box<dyn Instance + '_>> {
        let mut command = self.command(ceiling.disk_bytes)?;
        command.arg(layout::SUPERVISE).stderr(Stdio::piped());
        command.stdin(OwnedFd::from(channel.try_clone()?)).stdout(OwnedFd::from(channel));
        Ok(Box::new(command.spawn().context("cannot run `bwrap`")?))
    }
}

impl Instance for Child {
    /// Stderr closes once the supervisor is dead, and with it the kernel ends the whole namespace.
    fn destroy(mut self: Box<Self>) -> String {
        let _ = (self.kill(), self.wait());
        let mut complaint = String::new();
        let _ = self.stderr.take().map(|mut stderr| stderr.read_to_string(&mut complaint));
        complaint
    }
}

fn settings() -> [(&'static str, String); 6] {
    [
        ("/etc/passwd", format!("root:x:0:0:root:/root:/bin/bash\n{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\n")),
        ("/etc/group", format!("root:x:0:\n{USER}:x:{USER_ID}:\n")),
        ("/etc/hostname", format!("{HOSTNAME}\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost\n127.0.1.1 {HOSTNAME}\n::1 localhost\n")),
        ("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".to_owned()),
        ("/etc/resolv.conf", format!("nameserver {}\n", layout::RESOLVER)),
    ]
}

fn in_system_folders(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)))
}

/// Leaves `descriptors` open in this child alone, while other threads start theirs.
#[allow(unsafe_code)]
fn inherit(command: &mut Command, descriptors: Vec<OwnedFd>) {
    let keep_open =
        move || Ok(descriptors.iter().try_for_each(|fd| rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::empty()))?);
    // SAFETY: `fcntl` is async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(keep_open) };
}
