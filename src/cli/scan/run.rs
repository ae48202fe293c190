//! One scan, from the paths to the report.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Args;
use crate::attest;
use crate::canonical::Digest;
use crate::cli::{input, output};
use crate::host::files::Visibility;
use crate::host::openclaw::Install;
use crate::host::targets::{self, Loaded, Search};
use crate::host::{self, State};
use crate::inspect::{self, Inspector};
use crate::report::{Loose, Report, Shard, Skipped};
use crate::scan::{Baseline, Decision, Scanner, SkillReport};
use crate::skill::Kind;
use crate::snapshot::Limits;

/// Work that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// What became of one skill.
enum Outcome {
    Judged(Box<SkillReport>),
    Loose(Loose),
    OtherShard,
}

pub fn scan(args: &Args) -> Result<Report> {
    let (state, limits) = (State::locate()?, args.limits.limits());
    let Search { targets, skipped, .. } = search(args, &limits)?;
    let mut intel = inspect::user_intel(&state)?;
    args.intel.iter().try_for_each(|list| inspect::add_intel(&mut intel, list))?;
    let baseline = if args.bundle.is_some() { Baseline::default() } else { args.baseline.load(&state, &targets)? };
    let inspector = Inspector::new(Scanner::new(limits).with_intel(intel)).with_baseline(baseline);

    let progress = progress_bar(targets.len());
    let outcomes = inspector.for_each(&targets, |target| {
        let outcomes: Vec<_> = target.load(&limits).into_iter().map(|loaded| judge(args, &inspector, loaded)).collect();
        progress.inc(1);
        if progress.is_hidden() && progress.elapsed() > PATIENCE {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        outcomes
    });
    progress.finish_and_clear();

    let mut report = Report::new(Vec::with_capacity(targets.len()), inspector.rules_digest());
    let mut hashes = Vec::new();
    for (hash, outcome) in outcomes.into_iter().flatten() {
        hashes.extend(hash);
        match outcome {
            Outcome::Judged(skill) => report.skills.push(*skill),
            Outcome::Loose(files) => report.loose.push(files),
            Outcome::OtherShard => {}
        }
    }
    hashes.sort_unstable();
    report.shard = args.shard.map(|part| Shard { part, run_b64u: Digest::of_json(&hashes) });
    let skipped =
        skipped.into_iter().map(|(path, reason)| Skipped { path: path.display().to_string(), reason: reason.into() });
    report.skipped.extend(skipped);
    report.sort();
    if args.baseline.accept {
        args.baseline.accept(&state, &mut report)?;
    }
    if let Some(path) = &args.bundle {
        let signer = input::identity(&state)?;
        let bundle = attest::sign_verdicts(&signer, Kind::Skill, &report.skills, inspector.method(), host::now())?;
        output::save_json(Some(path), &bundle, Visibility::Shared)?;
    }
    Ok(report)
}

fn search(args: &Args, limits: &Limits) -> Result<Search> {
    let paths = if args.paths.is_empty() { default_roots(args)? } else { args.paths.clone() };
    let mut search = Search::new(limits);
    for path in &paths {
        match output::file_of(Some(path)) {
            Some(path) => search.add(path)?,
            None => search.add_piped(input::read(path, limits.file_bytes)?),
        }
    }
    // A skill that is named twice, or lies under two paths, is judged once.
    search.targets.sort_by(|a, b| (&a.path, a.is_loose()).cmp(&(&b.path, b.is_loose())));
    search.targets.dedup_by(|a, b| (&a.path, a.is_loose()) == (&b.path, b.is_loose()));
    if args.skills_only {
        let loose = search.targets.extract_if(.., |target| target.is_loose());
        search.skipped.extend(loose.map(|target| (target.path, "files that belong to no skill")));
    }
    match &args.paths[..] {
        _ if !search.targets.is_empty() => Ok(search),
        [] => bail!("found no skills of OpenClaw, Claude Code or Codex, and none in ./skills; name a folder to scan"),
        paths => bail!("found no files in {}", paths.iter().map(output::quoted).collect::<Vec<_>>().join(", ")),
    }
}

fn default_roots(args: &Args) -> Result<Vec<PathBuf>> {
    let install = match args.profile.as_deref() {
        None => Install::find(None)?,
        profile => Some(Install::require(profile)?),
    };
    if install.as_ref().is_some_and(|install| install.package.is_none()) {
        output::warn("the openclaw package was not found, so its bundled skills are not scanned");
    }
    Ok(targets::default_roots(install.as_ref()))
}

/// In a sharded scan, also gives the skill's hash.
fn judge(args: &Args, inspector: &Inspector, loaded: Loaded) -> (Option<Digest>, Outcome) {
    let Loaded { skill, loose, packaging } = loaded;
    let hash = args.shard.map(|_| skill.files.hash());
    if args.shard.zip(hash).is_some_and(|(part, hash)| !part.holds(&hash)) {
        return (hash, Outcome::OtherShard);
    }
    let report = SkillReport { packaging, ..inspector.inspect(&skill) };
    let outcome = match (loose, report.decision) {
        (true, Decision::Safe) if report.accepted.is_empty() => {
            Outcome::Loose(Loose { path: report.path, files: skill.files.entries().len() })
        }
        (true, _) => {
            Outcome::Judged(Box::new(SkillReport { name: format!("loose files in {}", report.name), ..report }))
        }
        (false, _) => Outcome::Judged(Box::new(report)),
    };
    (hash, outcome)
}

fn progress_bar(skills: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("Scanning {bar:30} {pos}/{len}, {eta} left").expect("the template is valid");
    ProgressBar::with_draw_target(Some(skills as u64), ProgressDrawTarget::hidden()).with_style(style)
}
