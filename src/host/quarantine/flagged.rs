//! Which of the scanned skills go to quarantine, each with a signed verdict.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Entry, Quarantine};
use crate::attest::{self, Method};
use crate::crypto::Identity;
use crate::host;
use crate::host::capture::{self, Keep};
use crate::scan::{Decision, SkillReport};
use crate::skill::Kind;
use crate::snapshot::Limits;

/// Which verdicts move a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// Skills that the sandbox saw leak a credential
    Malicious,
    /// Suspicious skills too
    Suspicious,
}

pub struct Flagged<'a> {
    skills: Vec<(PathBuf, &'a mut SkillReport)>,
    /// How many suspicious skills are outside the scope.
    pub spared: usize,
}

impl<'a> Flagged<'a> {
    pub fn among(skills: impl IntoIterator<Item = (&'a Path, &'a mut SkillReport)>, scope: Scope) -> Self {
        let mut flagged = Self { skills: Vec::new(), spared: 0 };
        for (path, report) in skills {
            match (report.decision, scope) {
                (Decision::Malicious, _) | (Decision::Suspicious, Scope::Suspicious) => {
                    // Moving a link would leave the skill itself where other links still reach it.
                    flagged.skills.push((path.canonicalize().unwrap_or_else(|_| path.to_owned()), report));
                }
                (Decision::Suspicious, Scope::Malicious) => flagged.spared += 1,
                _ => {}
            }
        }
        // A folder goes before any skill inside it, which then goes with it.
        flagged.skills.sort_by(|(a, _), (b, _)| a.cmp(b));
        flagged
    }

    pub fn is_empty(&self) -> bool {
        self.skills.is_empty()
    }

    /// Marks each skill that moved as quarantined, and says whether all did. `tried` hears of each move as it ends.
    pub fn move_to(
        self,
        quarantine: &mut Quarantine,
        signer: &Identity,
        method: &Method,
        limits: &Limits,
        tried: impl Fn(&Path, Result<&Entry>),
    ) -> bool {
        let (wanted, mut moved) = (self.skills.len(), Vec::<PathBuf>::new());
        for (path, report) in self.skills {
            let has_gone = moved.iter().any(|folder| path.starts_with(folder)) || {
                let entry = ensure_unchanged(&path, report, limits).and_then(|()| {
                    let (reports, now) = (std::slice::from_ref(&*report), host::now());
                    let verdict = attest::sign_verdicts(signer, Kind::Skill, reports, method.clone(), now)?;
                    quarantine.admit(&path, report, &verdict, now)
                });
                let is_admitted = entry.is_ok();
                tried(&path, entry);
                is_admitted
            };
            if has_gone {
                report.decision = Decision::Quarantined;
                moved.push(path);
            }
        }
        moved.len() == wanted
    }
}

/// The verdict that is stored must be about the files that are stored.
fn ensure_unchanged(path: &Path, report: &SkillReport, limits: &Limits) -> Result<()> {
    if path.is_dir() {
        let hash = capture::folder(path, Keep::Hashes, limits)?.hash();
        ensure!(hash == report.hash_b64u, "it has changed since it was scanned; scan it again");
    }
    Ok(())
}
