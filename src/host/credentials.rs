//! Keeps credentials out of a pack, whose attester can read it, unless the user names their file.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use crate::manifest::Agent;
use crate::scan;
use crate::snapshot::Limits;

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
