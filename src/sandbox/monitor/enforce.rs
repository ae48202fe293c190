//! Turns the declared files into Landlock rules.
//!
//! Landlock knows files and folders that exist, not patterns. Where the two cannot agree, the
//! user is told which way the rules differ.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible as _, PathBeneath, PathFd, Ruleset, RulesetAttr as _,
    RulesetCreated, RulesetCreatedAttr as _, make_bitflags,
};

use super::places::{Mode, Place, Places};

/// The first that can deny truncation, in Linux 6.2.
const NEEDED: ABI = ABI::V3;
const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const LIST: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadDir});
/// The most names that are looked at to find what one pattern matches.
const MAX_NAMES: usize = 200_000;

pub struct Enforced {
    pub rules: Rules,
    pub caveats: Vec<String>,
}

/// Each path, with all below it, and what may be done there.
#[derive(Default)]
pub struct Rules(Vec<(PathBuf, BitFlags<AccessFs>)>);

/// Files and folders made so that a rule could name them. Those left empty are removed again.
#[derive(Default)]
pub struct Placeholders(Vec<PathBuf>);

/// Makes `command` start under the rules.
pub fn restrict(command: &mut Command, places: &Places, placeholders: &mut Placeholders) -> Result<Enforced> {
    let write = AccessFs::from_write(NEEDED);
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(READ | write);
    let mut ruleset =
        required.and_then(Ruleset::create).context("--enforce needs Linux 6.2 or later, with Landlock turned on")?;
    let base =
        places.base.iter().map(|(mode, path)| (path.clone(), if *mode == Mode::Read { READ } else { READ | write }));
    let mut enforced = Enforced { rules: Rules(base.collect()), caveats: Vec::new() };
    // What may be written comes first, since its placeholders may be for reading too.
    for mode in [Mode::Write, Mode::Read] {
        for place in places.declared.iter().filter(|place| place.mode == mode) {
            enforced.add(place, places, placeholders).with_context(|| format!("cannot enforce `{}`", place.text))?;
        }
    }
    for (path, rights) in &enforced.rules.0 {
        let rights = if path.is_dir() { *rights } else { *rights & AccessFs::from_file(NEEDED) };
        if let (Ok(handle), false) = (PathFd::new(path), rights.is_empty()) {
            ruleset = ruleset.add_rule(PathBeneath::new(handle, rights))?;
        }
    }
    start_under(command, ruleset);
    enforced.caveats.dedup();
    Ok(enforced)
}

#[expect(unsafe_code, reason = "the rules must bind the child alone, so they are applied between fork and exec")]
fn start_under(command: &mut Command, ruleset: RulesetCreated) {
    let apply = move || ruleset.try_clone()?.restrict_self().map(drop).map_err(|_| io::ErrorKind::Other.into());
    // SAFETY: `apply` only makes system calls on a descriptor that it owns.
    unsafe { command.pre_exec(apply) };
}

impl Enforced {
    fn add(&mut self, place: &Place, places: &Places, placeholders: &mut Placeholders) -> Result<()> {
        let Place { mode, text, fixed, rest } = place;
        let rights = if *mode == Mode::Read { READ } else { AccessFs::from_write(NEEDED) };
        let is_exact = rest.levels.is_empty();
        if *mode == Mode::Write && placeholders.make(fixed, is_exact).is_err() {
            self.caveats.push(format!("`{text}` does not exist and cannot be made, so writing it is denied"));
        }
        if rest.is_whole_folder() || (is_exact && !fixed.is_dir()) {
            self.rules.0.push((fixed.clone(), rights));
            return Ok(());
        }
        let holds_home = places.home.starts_with(fixed);
        // A file that is yet to be made can only be allowed through its folder.
        let is_written = |other: &Place| other.mode == Mode::Write && other.fixed == *fixed && other.rest == *rest;
        if !is_exact && places.declared.iter().any(is_written) {
            if !holds_home {
                self.caveats.push(format!("for `{text}` the kernel allows all of {}/", places.spell(fixed)));
                self.rules.0.push((fixed.clone(), rights));
                return Ok(());
            }
            self.caveats.push(format!("for `{text}` the kernel allows only the files that exist now"));
        }
        if *mode == Mode::Read {
            self.rules.0.push((fixed.clone(), LIST));
        }
        self.rules.0.extend(matching_files(place)?.into_iter().map(|path| (path, rights)));
        Ok(())
    }
}

impl Rules {
    pub fn allow(&self, mode: Mode, path: &Path) -> bool {
        let needed = match mode {
            Mode::Read if path.is_dir() => AccessFs::ReadDir,
            Mode::Read => AccessFs::ReadFile,
            Mode::Write => AccessFs::WriteFile,
        };
        self.0.iter().any(|(top, rights)| rights.contains(needed) && path.starts_with(top))
    }
}

/// Links are not followed: what one leads to is allowed only if it is declared itself.
fn matching_files(place: &Place) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders, mut names) = (Vec::new(), vec![place.fixed.clone()], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            names += 1;
            ensure!(names <= MAX_NAMES, "it spans more than {MAX_NAMES} files; name a narrower folder");
            match (entry.file_type()?, entry.path()) {
                (kind, path) if kind.is_dir() && place.may_hold(&path) => folders.push(path),
                (kind, path) if kind.is_file() && place.covers(&path) => files.push(path),
                _ => {}
            }
        }
    }
    Ok(files)
}

impl Placeholders {
    fn make(&mut self, path: &Path, is_file: bool) -> io::Result<()> {
        let missing: Vec<_> = path.ancestors().take_while(|step| step.symlink_metadata().is_err()).collect();
        for step in missing.into_iter().rev() {
            if is_file && step == path { fs::File::create_new(step).map(drop) } else { fs::create_dir(step) }?;
            self.0.push(step.to_owned());
        }
        Ok(())
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        for path in self.0.iter().rev() {
            let is_empty_file = path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == 0);
            // A folder that the command filled stays, which is what this failure means.
            let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
        }
    }
}
