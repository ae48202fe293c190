//! The user's key file.

use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::State;
use super::files::{self, Draft, Visibility};
use crate::proof::canonical::json;
use crate::proof::crypto::{Did, Identity, Secret};
use crate::proof::schema::Schema;

const FILE: &str = "key.json";
const VERSION: u64 = 1;
const MAX_BYTES: u64 = 1 << 20;
static SCHEMA: Schema = Schema::new("key file", include_str!("../../schemas/key.v1.json"));

#[derive(Serialize, Deserialize)]
struct KeyFile {
    version: u64,
    /// Lets a damaged seed be noticed, and a person see which key this is.
    did: Did,
    seed_b64u: Secret,
}

impl State {
    pub fn key_path(&self) -> PathBuf {
        self.path(FILE)
    }

    pub fn existing_identity(&self) -> Result<Option<Identity>> {
        let path = self.key_path();
        let Some(bytes) = files::read_if_present(&path, MAX_BYTES)?.map(Zeroizing::new) else {
            return Ok(None);
        };
        if path.metadata()?.permissions().mode() & 0o077 != 0 {
            bail!("other users can read or change the key; run: chmod 600 {}", path.display());
        }
        parse(&bytes).with_context(|| path.display().to_string()).map(Some)
    }

    /// Makes the user's key. Returns `None`, and changes nothing, if there is one already.
    pub fn create_identity(&self) -> Result<Option<Identity>> {
        let seed = Secret::random();
        let identity = Identity::from_seed(&seed);
        let file = KeyFile { version: VERSION, did: identity.did(), seed_b64u: seed };
        let bytes = Zeroizing::new(serde_json::to_vec_pretty(&file)?);
        let created = Draft::new(&self.writable_path(FILE)?, &bytes, Visibility::Private)?.create()?;
        Ok(created.then_some(identity))
    }
}

pub fn is_key_file(path: &Path) -> bool {
    path.is_file() && files::read(path, MAX_BYTES).map(Zeroizing::new).is_ok_and(|bytes| parse(&bytes).is_ok())
}

fn parse(bytes: &[u8]) -> Result<Identity> {
    let document = json::parse_saved(bytes)?;
    SCHEMA.refuse_newer(&document["version"], VERSION)?;
    let file: KeyFile = SCHEMA.read(&document)?;
    let identity = Identity::from_seed(&file.seed_b64u);
    ensure!(identity.did() == file.did, "the key is damaged: its seed does not give its DID");
    Ok(identity)
}
