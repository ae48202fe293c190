//! Keeps credentials out of a pack, whose attester can read it, unless the user names their variable or file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::openclaw::Install;
use super::{dotenv, files};
use crate::proof::manifest::Agent;
use crate::proof::snapshot::Limits;
use crate::scan;
use crate::skill::text;

const MAX_ENV_FILE_BYTES: u64 = 1 << 20;

/// Every variable in `file`, and those named, whose values come from our environment or from OpenClaw's.
pub fn variables(
    file: Option<&Path>,
    names: &[String],
    model_key: Option<&String>,
    install: Option<&Install>,
) -> Result<BTreeMap<String, String>> {
    let mut environment = BTreeMap::new();
    if let Some(path) = file {
        for assignment in dotenv::assignments(&text::decode(&files::read_input(path, MAX_ENV_FILE_BYTES)?)) {
            let (name, value) = assignment.with_context(|| path.display().to_string())?;
            environment.insert(name.to_owned(), value.into_owned());
        }
    }
    let key = model_key.filter(|name| !environment.contains_key(*name));
    for (flag, name) in names.iter().map(|name| ("--env", name)).chain(key.map(|name| ("--model-key", name))) {
        // Neither message repeats a value, which could be a secret.
        ensure!(
            dotenv::is_variable_name(name),
            "{flag} takes a variable's name alone, and reads its value from your environment"
        );
        let in_openclaw = || Some(install?.environment.get(name)?.to_owned());
        let value = std::env::var(name).ok().or_else(in_openclaw).with_context(|| match flag {
            // A key that was given in place of its variable can look like a name.
            "--model-key" => format!("{flag}: no variable of that name is set"),
            _ => format!("{flag} {name}: that variable is not set, or is not text"),
        })?;
        environment.insert(name.clone(), value);
    }
    Ok(environment)
}

/// How many of the agent's files hold credentials. Each must be among `named`.
pub fn ensure_named(agent: &Agent, named: &[PathBuf], limits: &Limits) -> Result<usize> {
    let real = |path: &PathBuf| path.canonicalize().with_context(|| format!("--include-file {}", path.display()));
    let named: Vec<_> = named.iter().map(real).collect::<Result<_>>()?;
    let (mut included, mut causes, mut flags) = (0, Vec::new(), String::new());
    for subject in agent.subjects() {
        for (file, what) in scan::credential_files(&subject.files, limits) {
            let path = Path::new(&subject.path).join(file);
            if path.canonicalize().is_ok_and(|real| named.contains(&real)) {
                included += 1;
            } else {
                causes.push(format!("{} ({what})", path.display()));
                flags += &format!(" --include-file {}", shlex::try_quote(&path.to_string_lossy())?);
            }
        }
    }
    if !causes.is_empty() {
        bail!(
            "the attester could read the credentials in {}. Move them out of the agent and pass what it needs with \
             --env, or send them with{flags}",
            causes.join(", ")
        );
    }
    Ok(included)
}
