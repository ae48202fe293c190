//! Where those tools keep their records.

/// Installers' records at the top of a skill.
pub const ORIGIN_RECORDS: [&str; 3] = [".clawhub/origin.json", ".clawdhub/origin.json", ".openclaw/source-origin.json"];
/// At the top of a skill.
pub const GIT_FOLDER: &str = ".git";
/// The socket of Git's file watcher.
pub const GIT_SOCKET: &str = ".git/fsmonitor--daemon.ipc";
/// At any depth.
pub const FINDER_FILE: &str = ".DS_Store";
/// A folder's icon on macOS, at any depth. The picture is in the resource fork, so the file itself is empty.
pub const FINDER_ICON: &str = "Icon\r";

/// Whether what is at this path may be left out, going by the path alone.
pub fn is_place(path: &str) -> bool {
    path.rsplit('/').next() == Some(FINDER_FILE)
        || ORIGIN_RECORDS.contains(&path)
        || path.split('/').next() == Some(GIT_FOLDER)
}
