//! Finds the files of a skill that hold working credentials.

use std::collections::BTreeMap;

use super::contents::Contents;
use super::services::{StoreKind, store_at};
use crate::proof::snapshot::{Limits, Snapshot};
use crate::skill::text::{self, Holding, secrets_in};

/// These hold settings far more often than a login, so their content decides.
const MOSTLY_SETTINGS: [&str; 4] = [".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc"];

/// Each such file, and what shows it. An archive stands for its members.
pub fn credential_files(files: &Snapshot, limits: &Limits) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for member in Contents::open(files, limits).members.iter().filter(|member| !member.bytes.is_empty()) {
        let archive = files.archive_around(&member.path);
        let by_name = || {
            let store =
                store_at(&member.path.replace('!', "/")).filter(|store| store.kind == StoreKind::Credentials)?;
            (!MOSTLY_SETTINGS.iter().any(|name| member.path.ends_with(name))).then(|| store.label.to_owned())
        };
        let by_content = || {
            let text = text::decode(&member.bytes);
            let secret =
                secrets_in(&text, Holding::of_file(&member.path)).into_iter().find(|secret| secret.looks_real)?;
            Some(format!("line {}", text[..secret.bytes.start].matches('\n').count() + 1))
        };
        if let Some(what) = by_name().or_else(by_content) {
            let what = archive.map_or(what.clone(), |archive| format!("{}: {what}", &member.path[archive.len() + 1..]));
            found.entry(archive.unwrap_or(&member.path).to_owned()).or_insert(what);
        }
    }
    found
}
