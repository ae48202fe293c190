//! What a program needs from the host in order to start.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The loader and the shared libraries of `program`, and of the `modules` that it may load later.
///
/// The program's own loader is asked, since under Nix or Linuxbrew the system's `ldd` would find others.
pub fn shared(program: &Path, modules: &[PathBuf]) -> Vec<PathBuf> {
    let modules: Vec<_> = modules.iter().map(|module| module.as_os_str()).collect();
    let mut listing = Command::new(program);
    listing.env_clear().env("LD_TRACE_LOADED_OBJECTS", "1").env("LD_PRELOAD", modules.join(OsStr::new(":")));
    // A static program has no loader to stop it, and prints its version.
    let listing = printed(listing.arg("--version")).unwrap_or_default();
    let rows = listing.lines().filter_map(|row| Some(row.trim().rsplit_once(" (0x")?.0));
    rows.flat_map(|row| row.split(" => ")).map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}

/// The package in a Nix store that holds `path`.
pub fn nix_package(path: &Path) -> Option<&Path> {
    let is_hash = |hash: &str| hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_alphanumeric());
    path.ancestors().find(|folder| {
        let hash = folder.file_name().and_then(|name| Some(name.to_str()?.split_once('-')?.0));
        hash.is_some_and(is_hash) && folder.parent().is_some_and(|store| store.ends_with("store"))
    })
}

/// The packages that one refers to. The rest of a store may hold its users' settings and sources.
pub fn nix_closure(nix_store: &Path, package: &Path) -> Vec<PathBuf> {
    let listing = printed(Command::new(nix_store).args(["--query", "--requisites"]).arg(package)).unwrap_or_default();
    listing.lines().map(Path::new).filter_map(nix_package).map(Path::to_owned).collect()
}

/// Runs away from the current folder, which may be a skill's and tell a version manager what to start.
pub fn printed(command: &mut Command) -> Option<String> {
    let output = command.current_dir("/").stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
