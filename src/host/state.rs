use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use etcetera::BaseStrategy as _;

use super::files;

pub const HOME_VARIABLE: &str = "CLAW_INTEGRITY_HOME";

/// The folder that holds the user's key, trust list and other records.
#[derive(Clone, Debug)]
pub struct State {
    folder: PathBuf,
}

impl State {
    /// Finds the folder without creating it.
    pub fn locate() -> Result<Self> {
        let folder = match std::env::var_os(HOME_VARIABLE).filter(|value| !value.is_empty()) {
            Some(folder) => std::path::absolute(folder)?,
            None => etcetera::base_strategy::choose_native_strategy()
                .with_context(|| format!("there is no home folder; set {HOME_VARIABLE}"))?
                .data_dir()
                .join("claw-integrity"),
        };
        Ok(Self { folder })
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where `name` is, for reading.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Where `name` is, with the folders above it created.
    pub fn writable_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        files::create_private_folder(path.parent().unwrap_or(&self.folder))?;
        Ok(path)
    }

    /// Makes other commands that ask for `name` wait until the result is dropped or this process dies.
    pub fn exclusive(&self, name: &str) -> Result<File> {
        let path = self.writable_path(&format!("mutex/{name}"))?;
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.with_context(|| format!("cannot lock {}", path.display()))
    }
}
