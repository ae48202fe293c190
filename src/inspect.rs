//! The one pipeline behind `scan`, `attest` and `gate`: static rules, permissions, sandbox.

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context as _, Result};

use crate::attest::Method;
use crate::canonical::{Digest, json, text};
use crate::host::{State, files};
use crate::scan::{self, Baseline, Intel, Rule, Scanner, SkillReport};
use crate::skill::Skill;
use crate::snapshot::Limits;

/// In the state folder.
pub const BASELINE_FILE: &str = "baseline.json";
const INTEL_FOLDER: &str = "intel";
/// For a threat list or a baseline.
const LIST_BYTES: u64 = 64 << 20;
/// Parsers recurse into whatever nesting a stranger wrote.
const STACK_BYTES: usize = 64 << 20;

pub struct Inspector {
    scanner: Scanner,
    baseline: Baseline,
}

/// Every rule that a report can name.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    scan::rules()
}

impl Inspector {
    pub fn new(scanner: Scanner) -> Self {
        Self { scanner, baseline: Baseline::default() }
    }

    /// Static checks, with the threat lists in the user's state folder.
    pub fn for_user(state: &State, limits: Limits) -> Result<Self> {
        Ok(Self::new(Scanner::new(limits).with_intel(user_intel(state)?)))
    }

    /// Only for verdicts that the baseline's owner alone will rely on.
    pub fn with_baseline(self, baseline: Baseline) -> Self {
        Self { baseline, ..self }
    }

    /// Stands for this release's rules and the threat lists in use.
    pub fn rules_digest(&self) -> Digest {
        let Method { rules_b64u, intel_b64u, .. } = self.method();
        intel_b64u.map_or(rules_b64u, |intel| Digest::of_json(&(rules_b64u, intel)))
    }

    /// What a signed verdict says about how it was reached.
    pub fn method(&self) -> Method {
        static RULES: LazyLock<Digest> = LazyLock::new(|| {
            let rules = rules().map(|rule| (rule.id, rule.severity, rule.confidence, rule.matches, rule.passes));
            Digest::of_json(&(env!("CARGO_PKG_VERSION"), rules.collect::<Vec<_>>()))
        });
        Method { rules_b64u: *RULES, intel_b64u: self.scanner.intel().digest(), sandbox: None }
    }

    pub fn inspect(&self, skill: &Skill) -> SkillReport {
        let mut report = self.scanner.scan(skill);
        self.baseline.apply(&mut report);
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
        let mut results = match workers.build() {
            Ok(workers) => workers.broadcast(|_| drain()).into_iter().flatten().collect(),
            Err(_) => drain(),
        };
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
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
