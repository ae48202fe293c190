//! The one pipeline behind `scan`, `attest` and `gate`: static rules, permissions, sandbox.

mod cache;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context as _, Result};

pub use self::cache::Cache;
use crate::attest::Method;
use crate::canonical::{Digest, json, text};
use crate::host::{State, files};
use crate::permissions;
use crate::sandbox::Sandbox;
use crate::scan::{self, Baseline, Check, Decision, Intel, Rule, SandboxReport, SandboxStatus, Scanner, SkillReport};
use crate::skill::{Kind, Skill};
use crate::snapshot::Limits;

/// In the state folder.
pub const BASELINE_FILE: &str = "baseline.json";
const INTEL_FOLDER: &str = "intel";
/// For a threat list or a baseline.
const LIST_BYTES: u64 = 64 << 20;
/// Of all the source that decides a verdict, and the versions of its dependencies.
const SCANNER_DIGEST: [u8; 32] = *include_bytes!(concat!(env!("OUT_DIR"), "/scanner.sha256"));
/// Parsers recurse into whatever nesting a stranger wrote.
const STACK_BYTES: usize = 64 << 20;

pub struct Inspector {
    scanner: Scanner,
    baseline: Baseline,
    /// The sandbox, or why there is none though one was asked for.
    sandbox: Option<(Result<Sandbox, String>, Selection)>,
    cache: Option<Cache>,
}

/// Which skills are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Selection {
    /// Every skill that has anything to run
    All,
    /// Only those that the static rules find suspicious
    Suspicious,
}

/// Every rule that a report can name.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    scan::rules().chain(permissions::RULES.iter().copied())
}

impl Inspector {
    pub fn new(scanner: Scanner) -> Self {
        Self { scanner, baseline: Baseline::default(), sandbox: None, cache: None }
    }

    /// Static checks, with the threat lists in the user's state folder.
    pub fn for_user(state: &State, limits: Limits) -> Result<Self> {
        Ok(Self::new(Scanner::new(limits).with_intel(user_intel(state)?)))
    }

    /// Only for verdicts that the baseline's owner alone will rely on.
    pub fn with_baseline(self, baseline: Baseline) -> Self {
        Self { baseline, ..self }
    }

    pub fn with_sandbox(self, sandbox: Sandbox, selection: Selection) -> Self {
        Self { sandbox: Some((Ok(sandbox), selection)), ..self }
    }

    /// A sandbox was asked for and there is none, so no selected skill can be `safe`.
    pub fn with_missing_sandbox(self, reason: String, selection: Selection) -> Self {
        Self { sandbox: Some((Err(reason), selection)), ..self }
    }

    /// The cache holds hosts and paths in the clear, so it is not for sealed packs.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.sandbox.as_ref()?.0.as_ref().ok()
    }

    /// Stands for this build's scanner and the threat lists in use.
    pub fn rules_digest(&self) -> Digest {
        let Method { rules_b64u, intel_b64u, .. } = self.method();
        intel_b64u.map_or(rules_b64u, |intel| Digest::of_json(&(rules_b64u, intel)))
    }

    /// What a signed verdict says about how it was reached.
    pub fn method(&self) -> Method {
        let sandbox = self.sandbox().map(|sandbox| sandbox.description().into());
        Method { rules_b64u: SCANNER_DIGEST.into(), intel_b64u: self.scanner.intel().digest(), sandbox }
    }

    pub fn inspect(&self, skill: &Skill) -> SkillReport {
        let mut report = self.scanner.scan(skill);
        permissions::hold(skill, &self.scanner, &mut report);
        report.sandbox = self.run(skill, &mut report);
        if report.sandbox.as_ref().is_some_and(|run| run.status != SandboxStatus::Skipped) {
            permissions::hold(skill, &self.scanner, &mut report);
        }
        let hosts = report.sandbox.iter().flat_map(|run| &run.hosts);
        let listed: Vec<_> =
            hosts.flat_map(|host| self.scanner.intel().check_text(scan::main_file(skill), 1, host)).collect();
        report.add(skill, listed);
        self.baseline.apply(&mut report);
        report.coverage.sort_unstable();
        report.mask();
        report
    }

    /// The reports are in the order of the skills.
    pub fn inspect_all(&self, skills: &[Skill]) -> Vec<SkillReport> {
        self.for_each(skills, |skill| self.inspect(skill))
    }

    /// Maps `items` in order, one to a worker at a time, so that memory follows the largest of them.
    pub fn for_each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let drain = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
        };
        let workers = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
        // Zero is one for each core.
        let workers = workers.num_threads(self.sandbox().map_or(0, Sandbox::jobs));
        let mut results = match workers.build() {
            Ok(workers) => workers.broadcast(|_| drain()).into_iter().flatten().collect(),
            Err(_) => drain(),
        };
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Runs the skill if that was asked for, and records the coverage that it gives.
    fn run(&self, skill: &Skill, report: &mut SkillReport) -> Option<SandboxReport> {
        let (sandbox, selection) = self.sandbox.as_ref()?;
        let not_run =
            |status, reason: &str| Some(SandboxReport { status, reason: Some(reason.into()), ..Default::default() });
        let sandbox = match sandbox {
            _ if skill.kind == Kind::Bootstrap => return not_run(SandboxStatus::Skipped, "it is not a skill"),
            _ if *selection == Selection::Suspicious && report.decision != Decision::Suspicious => {
                return not_run(SandboxStatus::Skipped, "only suspicious skills were selected");
            }
            Err(reason) => return not_run(SandboxStatus::Failed, reason),
            Ok(sandbox) => sandbox,
        };
        let run = match &self.cache {
            Some(cache) => {
                let key = Digest::of_json(&(report.hash_b64u, self.method().rules_b64u, sandbox.fingerprint()));
                cache.get_or_run(key, || sandbox.run(skill))
            }
            None => sandbox.run(skill),
        };
        match run.status {
            SandboxStatus::Completed if sandbox.description().model.is_some() => {
                report.coverage.extend([Check::Sandbox, Check::Model])
            }
            SandboxStatus::Completed => report.coverage.push(Check::Sandbox),
            SandboxStatus::Skipped if scan::holds_code(&skill.files) => {
                return not_run(SandboxStatus::Skipped, "its code is not of a kind that the sandbox runs");
            }
            SandboxStatus::Skipped => report.coverage.push(Check::NothingToRun),
            SandboxStatus::TimedOut | SandboxStatus::Failed => {}
        }
        Some(run)
    }
}

/// Every list in the state folder's `intel` folder.
pub fn user_intel(state: &State) -> Result<Intel> {
    let folder = state.path(INTEL_FOLDER);
    let mut intel = Intel::default();
    if folder.exists() {
        let listed = std::fs::read_dir(&folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut lists: Vec<std::path::PathBuf> = listed.with_context(|| format!("cannot read {}", folder.display()))?;
        lists.retain(|list| list.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        lists.sort();
        lists.iter().try_for_each(|list| add_intel(&mut intel, list))?;
    }
    Ok(intel)
}

pub fn add_intel(intel: &mut Intel, list: &Path) -> Result<()> {
    let name = list.file_name().unwrap_or_default().to_string_lossy();
    intel.add(&name, &text::decode(&files::read(list, LIST_BYTES)?)).with_context(|| list.display().to_string())
}

/// What the user accepted with `scan --accept`.
pub fn user_baseline(state: &State) -> Result<Baseline> {
    Ok(read_baseline(&state.path(BASELINE_FILE))?.unwrap_or_default())
}

pub fn read_baseline(path: &Path) -> Result<Option<Baseline>> {
    let read = |bytes: Vec<u8>| anyhow::Ok(Baseline::read(&json::parse_saved(&bytes)?)?);
    files::read_if_present(path, LIST_BYTES)?.map(read).transpose().with_context(|| path.display().to_string())
}
