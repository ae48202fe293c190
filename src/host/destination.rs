//! Where a command's result goes, once it is known to replace nothing that the user still needs.

use std::fs::{self, OpenOptions};
use std::io::Write as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::files::{self, Draft, Visibility};
use super::keys;
use super::state::State;

/// An earlier report of a whole registry.
const EARLIER_RESULT_BYTES: u64 = 1 << 30;

/// A file, or standard output.
#[derive(Clone, Debug, Default)]
pub struct Destination(Option<PathBuf>);

/// What a command reads.
#[derive(Default)]
pub struct Inputs {
    /// Files, folders, and `-` for standard input.
    paths: Vec<PathBuf>,
    is_earlier_result: Option<fn(&[u8]) -> bool>,
}

impl Inputs {
    pub fn and<P: AsRef<Path>>(mut self, paths: impl IntoIterator<Item = P>) -> Self {
        self.paths.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Lets a command replace what it wrote into one of these folders last time.
    pub fn except(self, is_earlier_result: fn(&[u8]) -> bool) -> Self {
        Self { is_earlier_result: Some(is_earlier_result), ..self }
    }

    /// No path and `-` mean standard output.
    pub fn destination(&self, path: Option<&Path>) -> Result<Destination> {
        let Some(path) = files::named(path) else { return Ok(Destination(None)) };
        self.refuse_loss(path).with_context(|| format!("will not write {}", path.display()))?;
        Ok(Destination(Some(path.to_owned())))
    }

    fn refuse_loss(&self, path: &Path) -> Result<()> {
        // A link is written through, so both its own place and its target's count.
        let places = [place_of(path), real(path)];
        let is_in = |folder: &Path| places.iter().any(|place| place.starts_with(real(folder)));
        let state = State::locate().ok();
        ensure!(!state.iter().any(|state| is_in(&state.key_path())), "it is your key");
        let Ok(existing) = path.symlink_metadata() else { return Ok(()) };
        ensure!(!path.is_dir(), "it is a folder");
        if !existing.is_file() && !existing.is_symlink() {
            return Ok(());
        }
        ensure!(!keys::is_key_file(path), "it holds a key");
        ensure!(!state.iter().any(|state| is_in(state.folder())), "it is a record in the state folder");
        let is_earlier_result = existing.is_file()
            && self.is_earlier_result.is_some_and(|is_ours| {
                files::read(path, EARLIER_RESULT_BYTES).is_ok_and(|bytes| bytes.is_empty() || is_ours(&bytes))
            });
        for input in &self.paths {
            match files::named(Some(input)) {
                None if is_standard_input(path) => bail!("it is this command's standard input"),
                Some(input) if places.contains(&real(input)) => bail!("it is also an input of this command"),
                Some(input) if !is_earlier_result && is_in(input) => {
                    bail!("it is part of {}, which this command reads", input.display())
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Destination {
    pub fn file(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Whether two results would land in one file, or both on standard output.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.file().map(real) == other.file().map(real)
    }

    /// For work that cannot be done again, which a mistyped path must not waste.
    pub fn ensure_writable(&self) -> Result<()> {
        let path = self.file().filter(|path| !is_stream(path));
        path.map_or(Ok(()), |path| Draft::new(&followed(path), b"", Visibility::Shared).map(drop))
    }

    /// A file gets all of `bytes` or none.
    pub fn write(&self, bytes: &[u8], visibility: Visibility) -> Result<()> {
        match self.file() {
            // Renaming over /dev/null or a pipe would replace it.
            Some(path) if is_stream(path) => {
                let written = OpenOptions::new().write(true).open(path).and_then(|mut file| file.write_all(bytes));
                written.with_context(|| format!("cannot write {}", path.display()))
            }
            Some(path) => files::write(&followed(path), bytes, visibility),
            None => {
                let mut stdout = std::io::stdout().lock();
                stdout.write_all(bytes).and_then(|()| stdout.flush()).context("cannot write to standard output")
            }
        }
    }
}

fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

fn is_standard_input(path: &Path) -> bool {
    let identity = |found: fs::Metadata| (found.dev(), found.ino());
    path.metadata().is_ok_and(|file| fs::metadata("/dev/stdin").is_ok_and(|input| identity(input) == identity(file)))
}

fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| place_of(path))
}

/// The absolute path, with every link but the last resolved.
fn place_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.parent().zip(path.file_name()).map_or_else(|| path.clone(), |(folder, name)| real(folder).join(name))
}
