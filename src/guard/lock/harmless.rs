//! The marks of changes that tools make on their own.

use crate::proof::canonical::Digest;
use crate::proof::snapshot::RelPath;

/// `a/b.py`, for `a/__pycache__/b.cpython-311.pyc`.
pub fn bytecode_source(path: &RelPath) -> Option<String> {
    let (module, _) = path.file_name().strip_suffix(".pyc")?.split_once('.')?;
    let folder = path.as_str().strip_suffix(path.file_name())?.strip_suffix("__pycache__/")?;
    (folder.is_empty() || folder.ends_with('/')).then(|| format!("{folder}{module}.py"))
}

/// A text with CRLF throughout, and with LF.
pub fn respellings(content: &[u8]) -> Option<[String; 2]> {
    let unix = str::from_utf8(content).ok()?.replace("\r\n", "\n");
    Some([unix.replace('\n', "\r\n"), unix])
}

/// Whether converting the line endings of `content` gives the file with this hash.
pub fn respells_to(content: &[u8], hash: Digest) -> bool {
    respellings(content).is_some_and(|texts| texts.map(Digest::of).contains(&hash))
}
