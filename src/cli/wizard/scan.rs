//! The wizard's scan: a static pass, a sandbox pass, the results and an offer to quarantine.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::Wizard;
use crate::canonical::text::printable;
use crate::cli::guard::change::ask;
use crate::cli::output;
use crate::cli::quarantine::{Scope, move_skills};
use crate::host::openclaw::Package;
use crate::host::targets::{Search, Target};
use crate::inspect::{self, Inspector, Selection};
use crate::report::{self, Loose, Report, Skipped};
use crate::sandbox::{Options, Sandbox};
use crate::scan::{Decision, SkillReport};
use crate::snapshot::Limits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Static,
    Sandbox,
}

/// A target with its results. A package can hold several skills.
struct Judged<'a> {
    target: &'a Target,
    skills: Vec<SkillReport>,
    loose: Vec<Loose>,
}

impl Wizard {
    pub(super) fn scan(&mut self, depth: Depth) -> Result<()> {
        let limits = Limits::default();
        let mut search = Search::new(&limits);
        // A root can be a skill itself, which an earlier scan has moved away.
        self.roots.iter().filter(|root| root.exists()).try_for_each(|root| search.add(root))?;
        search.targets.sort_by(|a, b| (&a.path, a.is_loose()).cmp(&(&b.path, b.is_loose())));
        search.targets.dedup_by(|a, b| (&a.path, a.is_loose()) == (&b.path, b.is_loose()));
        if search.targets.is_empty() {
            self.unsafe_skills = Some(0);
            return output::print("Found no skills to scan.");
        }

        let mut inspector =
            Inspector::for_user(&self.state, limits)?.with_baseline(inspect::user_baseline(&self.state)?);
        let mut judged = judge(&inspector, "Static scan", &search.targets.iter().collect::<Vec<_>>());
        if let Some(sandbox) = (depth == Depth::Sandbox).then(open_sandbox).flatten() {
            inspector = inspector.with_sandbox(sandbox, Selection::All);
            let package = Package::find();
            let is_built_in = |path: &Path| package.as_ref().is_some_and(|package| path.starts_with(&package.dir));
            let to_run = judged.extract_if(.., |one| !is_built_in(&one.target.path) || !one.is_safe());
            let to_run: Vec<&Target> = to_run.map(|one| one.target).collect();
            if !judged.is_empty() {
                output::note("OpenClaw's built-in skills are run only if the static scan flags them.");
            }
            judged.extend(judge(&inspector, "Sandbox", &to_run));
        }

        let mut report =
            Report::new(judged.iter().flat_map(|one| one.skills.clone()).collect(), inspector.rules_digest());
        report.loose.extend(judged.iter_mut().flat_map(|one| std::mem::take(&mut one.loose)));
        let skipped = search.skipped.iter();
        report.skipped.extend(
            skipped.map(|(path, reason)| Skipped { path: path.display().to_string(), reason: reason.to_string() }),
        );
        report.sort();
        output::print(format_args!("\n{}", report::text::render(&report, false)))?;
        output::next("For the full report", format_args!("scan --verbose{}", self.scan_arguments));

        let outcome = self.offer_quarantine(&mut judged, &inspector);
        let is_left = |skill: &&SkillReport| !matches!(skill.decision, Decision::Safe | Decision::Quarantined);
        self.unsafe_skills = Some(judged.iter().flat_map(|one| &one.skills).filter(is_left).count());
        outcome
    }

    /// Only a seen leak makes moving the default answer.
    fn offer_quarantine(&self, judged: &mut [Judged<'_>], inspector: &Inspector) -> Result<()> {
        for Judged { target, skills, .. } in judged.iter_mut().filter(|one| one.target.is_skill_folder()) {
            for skill in skills.iter_mut().filter(|skill| skill.decision >= Decision::Suspicious) {
                output::note("");
                let (name, decision) = (printable(&skill.name), skill.decision.name());
                let question = format!("Quarantine the {decision} skill {name}? This can be undone.");
                if ask(&question, skill.decision == Decision::Malicious)? {
                    let (method, profile) = (inspector.method(), self.profile.as_deref());
                    let chosen = [(&*target.path, &mut *skill)];
                    if move_skills(chosen, Scope::Suspicious, method, profile, &Limits::default())? {
                        self.approve_removal(&skill.name)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Judged<'_> {
    fn is_safe(&self) -> bool {
        self.skills.iter().all(|skill| skill.decision == Decision::Safe)
    }
}

fn open_sandbox() -> Option<Sandbox> {
    let failed = |error: &anyhow::Error| output::warn(format_args!("{error:#}. So these results are static only."));
    Sandbox::open(Options::default()).inspect_err(failed).ok()
}

fn judge<'a>(inspector: &Inspector, phase: &'static str, targets: &[&'a Target]) -> Vec<Judged<'a>> {
    let style = ProgressStyle::with_template("{prefix:12} {bar:30} {pos}/{len} {wide_msg}").expect("a valid template");
    let skills = targets.iter().filter(|target| !target.is_loose()).count();
    let bar = ProgressBar::new(skills as u64).with_style(style).with_prefix(phase);
    bar.enable_steady_tick(Duration::from_millis(200));
    let judged = inspector.for_each(targets, |&target| {
        let mut judged = Judged { target, skills: Vec::new(), loose: Vec::new() };
        for loaded in target.load(&Limits::default()) {
            bar.set_message(printable(&loaded.skill.name).into_owned());
            let report = SkillReport { packaging: loaded.packaging, ..inspector.inspect(&loaded.skill) };
            if loaded.loose && report.decision == Decision::Safe {
                judged.loose.push(Loose { path: report.path, files: loaded.skill.files.entries().len() });
            } else {
                judged.skills.push(report);
            }
        }
        bar.inc(u64::from(!target.is_loose()));
        judged
    });
    bar.finish_with_message("");
    judged
}
