//! The scan of a user's skills that comes before a lock approves them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::openclaw::Package;
use crate::host::targets::{Search, Target};
use crate::inspect::Inspector;
use crate::report::{Loose, Report, Skipped};
use crate::scan::{Decision, SkillReport};
use crate::snapshot::Limits;

/// A target with its results. A package can hold several skills.
pub struct Judged<'a> {
    target: &'a Target,
    skills: Vec<SkillReport>,
    loose: Vec<Loose>,
}

pub fn search(roots: &[PathBuf]) -> Result<Search> {
    let mut search = Search::new(&Limits::default());
    // A root can be a skill itself, which an earlier scan has moved away.
    roots.iter().filter(|root| root.exists()).try_for_each(|root| search.add(root))?;
    search.targets.sort_by(|a, b| (&a.path, a.is_loose()).cmp(&(&b.path, b.is_loose())));
    search.targets.dedup_by(|a, b| (&a.path, a.is_loose()) == (&b.path, b.is_loose()));
    Ok(search)
}

/// `starting` gets the name of each skill as its turn comes.
pub fn judge<'a>(inspector: &Inspector, target: &'a Target, starting: impl Fn(&str)) -> Judged<'a> {
    let mut judged = Judged { target, skills: Vec::new(), loose: Vec::new() };
    for loaded in target.load(&Limits::default()) {
        starting(&loaded.skill.name);
        let report = SkillReport { packaging: loaded.packaging, ..inspector.inspect(&loaded.skill) };
        if loaded.loose && report.decision == Decision::Safe {
            judged.loose.push(Loose { path: report.path, files: loaded.skill.files.entries().len() });
        } else {
            judged.skills.push(report);
        }
    }
    judged
}

/// Takes out what is worth a run in the sandbox: all but OpenClaw's built-in skills that look safe.
pub fn take_for_sandbox<'a>(judged: &mut Vec<Judged<'a>>) -> Vec<&'a Target> {
    let package = Package::find();
    let is_built_in = |path: &Path| package.as_ref().is_some_and(|package| path.starts_with(&package.dir));
    let is_safe = |one: &Judged<'_>| one.skills.iter().all(|skill| skill.decision == Decision::Safe);
    judged.extract_if(.., |one| !is_built_in(&one.target.path) || !is_safe(one)).map(|one| one.target).collect()
}

pub fn report(inspector: &Inspector, search: &Search, judged: &mut [Judged<'_>]) -> Report {
    let mut report = Report::new(judged.iter().flat_map(|one| one.skills.clone()).collect(), inspector.rules_digest());
    report.loose.extend(judged.iter_mut().flat_map(|one| std::mem::take(&mut one.loose)));
    for (path, reason) in &search.skipped {
        report.skipped.push(Skipped { path: path.display().to_string(), reason: reason.to_string() });
    }
    report.sort();
    report
}

/// The flagged skills that have a folder of their own, and so can go to quarantine.
pub fn movable<'a>(judged: &'a mut [Judged<'_>]) -> Vec<(&'a Path, &'a mut SkillReport)> {
    let folders = judged.iter_mut().filter(|one| one.target.is_skill_folder());
    let skills = folders.flat_map(|one| one.skills.iter_mut().map(|skill| (&*one.target.path, skill)));
    skills.filter(|(_, skill)| skill.decision >= Decision::Suspicious).collect()
}

/// How many skills were not found safe, and are still in place.
pub fn count_unsafe(judged: &[Judged<'_>]) -> usize {
    let skills = judged.iter().flat_map(|one| &one.skills);
    skills.filter(|skill| !matches!(skill.decision, Decision::Safe | Decision::Quarantined)).count()
}
