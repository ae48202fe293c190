//! The wizard's scan: a static pass, a sandbox pass, the results and an offer to quarantine.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::canonical::text::printable;
use crate::cli::guard::dialogue::{ask, tell};
use crate::cli::output;
use crate::cli::quarantine::move_skills;
use crate::guard::lock;
use crate::guard::skill_review::{self, Judged};
use crate::host::State;
use crate::host::quarantine::flagged::Scope;
use crate::host::targets::Target;
use crate::inspect::{self, Inspector, Selection};
use crate::report;
use crate::sandbox::{Options, Sandbox};
use crate::scan::Decision;
use crate::snapshot::Limits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Static,
    Sandbox,
}

pub struct Scan {
    pub state: State,
    pub profile: Option<String>,
    /// Where the skills are.
    pub roots: Vec<PathBuf>,
    /// What makes `scan` look there too, each word after a space.
    pub arguments: String,
    /// How many skills the last scan did not find safe, and left in place.
    pub unsafe_skills: Option<usize>,
}

impl Scan {
    pub fn run(&mut self, depth: Depth) -> Result<()> {
        let search = skill_review::search(&self.roots)?;
        if search.targets.is_empty() {
            self.unsafe_skills = Some(0);
            return output::print("Found no skills to scan.");
        }

        let mut inspector =
            Inspector::for_user(&self.state, Limits::default())?.with_baseline(inspect::user_baseline(&self.state)?);
        let mut judged = judge(&inspector, "Static scan", &search.targets.iter().collect::<Vec<_>>());
        if let Some(sandbox) = (depth == Depth::Sandbox).then(open_sandbox).flatten() {
            inspector = inspector.with_sandbox(sandbox, Selection::All);
            let to_run = skill_review::take_for_sandbox(&mut judged);
            if !judged.is_empty() {
                output::note("OpenClaw's built-in skills are run only if the static scan flags them.");
            }
            judged.extend(judge(&inspector, "Sandbox", &to_run));
        }

        let report = skill_review::report(&inspector, &search, &mut judged);
        output::print(format_args!("\n{}", report::text::render(&report, false)))?;
        output::next("For the full report", format_args!("scan --verbose{}", self.arguments));

        let outcome = self.offer_quarantine(&mut judged, &inspector);
        self.unsafe_skills = Some(skill_review::count_unsafe(&judged));
        outcome
    }

    /// Only a seen leak makes moving the default answer.
    fn offer_quarantine(&self, judged: &mut [Judged<'_>], inspector: &Inspector) -> Result<()> {
        let (profile, limits) = (self.profile.as_deref(), Limits::default());
        for (path, skill) in skill_review::movable(judged) {
            output::note("");
            let (name, decision) = (printable(&skill.name), skill.decision.name());
            let question = format!("Quarantine the {decision} skill {name}? This can be undone.");
            if ask(&question, skill.decision == Decision::Malicious)?
                && move_skills([(path, &mut *skill)], Scope::Suspicious, inspector.method(), profile, &limits)?
            {
                lock::approve_removal(&self.state, profile, &skill.name, tell)?;
            }
        }
        Ok(())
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
        let judged = skill_review::judge(inspector, target, |name| bar.set_message(printable(name).into_owned()));
        bar.inc(u64::from(!target.is_loose()));
        judged
    });
    bar.finish_with_message("");
    judged
}
