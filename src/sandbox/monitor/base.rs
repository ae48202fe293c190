//! The files without which no program starts. They need no declaration.

use std::path::{Path, PathBuf};

const SYSTEM: &str = "/bin /lib /lib32 /lib64 /nix/store /proc /sbin /snap /sys/devices/system /sys/fs/cgroup \
    /sys/kernel/mm /usr /dev/random /dev/urandom /run/systemd/resolve";
/// In `/etc`: the loader, name lookup, time, locale and public certificates.
const SETTINGS: &str = "alternatives bindresvport.blacklist ca-certificates crypto-policies fonts gai.conf gitconfig \
    gnutls group host.conf hosts inputrc ld.so.cache ld.so.preload locale.alias localtime magic mime.types \
    nsswitch.conf os-release passwd perl pki/ca-trust pki/tls/certs pki/tls/openssl.cnf protocols resolv.conf \
    services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone";
const DEVICES: &str = "/dev/full /dev/null /dev/tty /dev/zero";
/// The parts of an installation that hold code, as opposed to the user's data.
const INSTALLATION: &str = "bin lib lib64 libexec pyvenv.cfg ssl/cacert.pem ssl/cert.pem ssl/openssl.cnf";
/// The same for pyenv, rbenv, asdf and their like.
const VERSION_MANAGER: &str = "bin installs lib libexec plugins pyenv.d rbenv.d shims version versions";

pub fn readable() -> Vec<PathBuf> {
    let settings = SETTINGS.split(' ').map(|name| Path::new("/etc").join(name));
    let in_etc = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    let python = in_etc.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"));
    SYSTEM.split(' ').map(PathBuf::from).chain(settings).chain(python.map(|entry| entry.path())).collect()
}

/// Devices, and whatever the command's own output and errors go to.
pub fn writable() -> Vec<PathBuf> {
    DEVICES.split(' ').chain(["/dev/stdout", "/dev/stderr"]).map(PathBuf::from).collect()
}

/// The code that a program needs, wherever it is installed.
pub fn installation(program: &Path) -> Vec<PathBuf> {
    let mut paths = vec![program.to_owned()];
    for program in [Some(program.to_owned()), program.canonicalize().ok()].into_iter().flatten() {
        let Some((folder, root)) = program.parent().and_then(|folder| Some((folder, folder.parent()?))) else {
            continue;
        };
        let parts = match folder.file_name().and_then(|name| name.to_str()) {
            Some("bin") => INSTALLATION,
            Some("shims") => VERSION_MANAGER,
            _ => continue,
        };
        paths.extend(parts.split(' ').map(|part| root.join(part)));
    }
    paths
}

/// The folder of the version manager that `program` is a stand-in from.
pub fn version_manager(program: &Path) -> Option<&Path> {
    program.parent().filter(|folder| folder.ends_with("shims"))?.parent()
}

/// A process's environment and memory, in which the withheld variables could be found.
pub fn is_process_secret(path: &Path) -> bool {
    path.starts_with("/proc") && (path.ends_with("environ") || path.ends_with("mem"))
}
