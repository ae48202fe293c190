//! The files that `setup` keeps in the state folder: the plugin, a copy of this binary, and what to undo.
//!
//! OpenClaw runs the copy, so that moving or upgrading the command cannot break a running agent.

use std::fs;
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use crate::canonical::Digest;
use crate::cli::{input, output};
use crate::guard::edit::Edit;
use crate::guard::wiring::{BINARY, PLUGIN_FILES, PLUGIN_FOLDER};
use crate::host::State;
use crate::host::files::{self, Visibility};
use crate::schema::Schema;

const RECORDS: &str = "setup";
static RECORD: Schema = Schema::new("setup record", include_str!("../../../schemas/setup.v1.json"));

/// Marks a config as set up, and holds the user's settings that had to give way.
#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    config: PathBuf,
    pub restore: Vec<Edit>,
}

impl Record {
    pub fn load(state: &State, config: &Path) -> Result<Self> {
        let path = state.path(&Self::name(config));
        if !path.exists() {
            return Ok(Self { version: 1, config: config.to_owned(), restore: Vec::new() });
        }
        let document = input::read_json(&path, 16 << 20)?;
        let record = RECORD.refuse_newer(&document["version"], 1).and_then(|()| RECORD.read(&document));
        record.with_context(|| path.display().to_string())
    }

    pub fn save(&self, state: &State) -> Result<()> {
        files::write_json(&state.writable_path(&Self::name(&self.config))?, self, Visibility::Private)
    }

    /// Deletes the record, and the files too if no other profile uses them.
    pub fn retire(self, state: &State) -> Result<()> {
        let mut obsolete = vec![state.path(&Self::name(&self.config))];
        let mut records = fs::read_dir(state.path(RECORDS)).into_iter().flatten().flatten();
        if records.all(|record| record.path() == obsolete[0]) {
            obsolete.extend([PLUGIN_FOLDER, BINARY].map(|name| state.path(name)));
        }
        for path in obsolete.iter().filter(|path| path.exists()) {
            let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    fn name(config: &Path) -> String {
        format!("{RECORDS}/{}.json", Digest::of(config.as_os_str().as_encoded_bytes()))
    }
}

pub fn has_this_binary(state: &State) -> bool {
    let own = std::env::current_exe().and_then(fs::read);
    matches!((own, fs::read(state.path(BINARY))), (Ok(own), Ok(copy)) if own == copy)
}

pub fn has_this_plugin(state: &State) -> bool {
    let folder = state.path(PLUGIN_FOLDER);
    PLUGIN_FILES.iter().all(|(name, text)| fs::read(folder.join(name)).is_ok_and(|found| found == text.as_bytes()))
}

pub fn copy_binary(state: &State) -> Result<()> {
    let own = std::env::current_exe().context("cannot find this program's file")?;
    let copy = state.writable_path(BINARY)?;
    files::write(&copy, &files::read(&own, u64::MAX)?, Visibility::Private)?;
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o700))
        .with_context(|| format!("cannot write {}", copy.display()))
}

/// Call before writing a lock. A copy from before locks had a key would refuse it as newer, and stop every run.
pub fn prepare_for_new_lock(state: &State) -> Result<()> {
    if !state.has_lock_key() && state.path(BINARY).exists() && !has_this_binary(state) {
        copy_binary(state)?;
        output::note("Updated the plugin's copy of this program, so that it can read the new lock.");
    }
    Ok(())
}

pub fn write_plugin(state: &State) -> Result<()> {
    PLUGIN_FILES.iter().try_for_each(|(name, text)| {
        files::write(&state.writable_path(&format!("{PLUGIN_FOLDER}/{name}"))?, text.as_bytes(), Visibility::Private)
    })
}

/// Why OpenClaw would refuse to run `command` as its install policy, and so refuse every install.
pub fn distrust(command: &Path) -> Option<String> {
    let user = rustix::process::getuid().as_raw();
    command.ancestors().find_map(|path| {
        let found = fs::metadata(path).ok()?;
        let is_sticky = found.is_dir() && found.mode() & 0o1000 != 0;
        if found.mode() & 0o022 != 0 && !is_sticky {
            Some(format!("others can write to {0}; run `chmod go-w {0}`", output::quoted(path)))
        } else {
            (found.uid() != 0 && found.uid() != user).then(|| format!("{} belongs to another user", path.display()))
        }
    })
}
