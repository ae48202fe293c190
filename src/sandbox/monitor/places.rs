//! The declared file patterns, as real places on this machine.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::permissions::{Declaration, PathPattern, Root, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
}

pub struct Places {
    pub home: PathBuf,
    pub skill: PathBuf,
    pub working: PathBuf,
    pub declared: Vec<Place>,
    /// Open to every skill, with all that lies below.
    pub base: Vec<(Mode, PathBuf)>,
}

/// One entry, from one starting folder.
pub struct Place {
    pub mode: Mode,
    pub text: String,
    /// The part before any wildcard, with links resolved.
    pub fixed: PathBuf,
    /// The rest, which may be empty.
    pub rest: PathPattern,
}

impl Places {
    pub fn new(skill: &Path, declaration: &Declaration) -> Result<Self> {
        let mut places = Self {
            home: resolved(&std::env::home_dir().context("there is no home folder")?),
            skill: skill.canonicalize().with_context(|| format!("cannot read {}", skill.display()))?,
            working: std::env::current_dir().context("cannot read the current folder")?,
            declared: Vec::new(),
            base: Vec::new(),
        };
        let mut declared = Vec::new();
        for grant in &declaration.grants {
            let (mode, pattern) = match &grant.scope {
                Scope::Read(pattern) => (Mode::Read, pattern),
                Scope::Write(pattern) => (Mode::Write, pattern),
                _ => continue,
            };
            let (fixed, rest) = pattern.levels.split_at(pattern.fixed_levels().len());
            for start in places.starts(pattern) {
                let fixed = start.ancestors().nth(pattern.up).unwrap_or(Path::new("/")).join(fixed.join("/"));
                let rest = PathPattern { root: Root::Relative, up: 0, levels: rest.to_vec() };
                declared.push(Place { mode, text: grant.text.clone(), fixed, rest });
            }
        }
        // A link that the skill shipped, or could have made in an earlier run, must not widen an entry.
        let could_plant = |link: &Path| {
            link.starts_with(&places.skill)
                || declared.iter().any(|place| place.mode == Mode::Write && place.is_above(link))
        };
        let fixed: Vec<_> = declared.iter().map(|place| trusted_resolution(&place.fixed, could_plant)).collect();
        let declared =
            declared.into_iter().zip(fixed).filter_map(|(place, fixed)| Some(Place { fixed: fixed?, ..place }));
        places.declared = declared.collect();
        Ok(places)
    }

    pub fn allow(&mut self, mode: Mode, paths: impl IntoIterator<Item = PathBuf>) {
        let real = paths.into_iter().filter_map(|path| path.canonicalize().ok());
        self.base.extend(real.map(|path| (mode, path)));
    }

    pub fn is_declared(&self, mode: Mode, path: &Path) -> bool {
        let is_on_the_way = |place: &Place| match mode {
            Mode::Read => place.fixed == path || (place.may_hold(path) && path.is_dir()),
            Mode::Write => place.fixed.starts_with(path) && !path.exists(),
        };
        self.declared.iter().any(|place| place.mode == mode && (place.covers(path) || is_on_the_way(place)))
    }

    pub fn is_base(&self, mode: Mode, path: &Path) -> bool {
        self.base.iter().any(|(own, folder)| (*own == mode || *own == Mode::Write) && path.starts_with(folder))
    }

    /// The path as a declaration would spell it.
    pub fn spell(&self, path: &Path) -> String {
        let from = |start: &Path, name: &str| Some(Path::new(name).join(path.strip_prefix(start).ok()?));
        let spelled = from(&self.skill, ".").or_else(|| from(&self.home, "~").filter(|_| self.home.parent().is_some()));
        spelled.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    fn starts(&self, pattern: &PathPattern) -> Vec<&Path> {
        // Run from the home folder, `./**` must not come to mean `~/**`.
        let sweeps_home = pattern.fixed_levels().is_empty()
            && self.working.ancestors().nth(pattern.up).is_none_or(|start| self.home.starts_with(start));
        match pattern.root {
            Root::System => vec![Path::new("/")],
            Root::Home => vec![&self.home],
            Root::Relative if sweeps_home || self.working == self.skill => vec![&self.skill],
            Root::Relative => vec![&self.skill, &self.working],
        }
    }
}

impl Place {
    pub fn covers(&self, path: &Path) -> bool {
        self.below(path).is_some_and(|below| self.rest.covers(&below))
    }

    /// Whether something that this covers could lie in `folder`.
    pub fn may_hold(&self, folder: &Path) -> bool {
        self.below(folder).is_some_and(|below| {
            let mut start = self.rest.clone();
            std::iter::from_fn(|| start.levels.pop().map(|_| start.covers(&below))).any(|covers| covers)
                || self.rest.covers(&below)
        })
    }

    fn is_above(&self, path: &Path) -> bool {
        path != self.fixed && path.starts_with(&self.fixed) && !self.rest.levels.is_empty()
    }

    fn below(&self, path: &Path) -> Option<PathPattern> {
        let below = path.strip_prefix(&self.fixed).ok()?.to_string_lossy();
        // A real name that holds `*` is no wildcard.
        Some(PathPattern::new(&format!("./{}/.", below.replace('*', "\u{fffd}"))))
    }
}

/// `None` if the way there leads through a link that `could_plant` suspects.
fn trusted_resolution(path: &Path, could_plant: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let is_suspect = |step: &Path| step.is_symlink() && could_plant(step);
    (!path.ancestors().any(is_suspect)).then(|| resolved(path))
}

/// With links resolved as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let real = |start: &Path| {
        Some(start.canonicalize().ok()?.components().chain(path.strip_prefix(start).ok()?.components()).collect())
    };
    path.ancestors().find_map(real).unwrap_or_else(|| path.into())
}
