//! Finds an OpenClaw install the way OpenClaw does, without Node and without changing anything.

mod agents;
mod bootstrap;
pub mod config;
mod environment;
mod layout;
mod package;
mod plugins;
mod setting_values;
mod skills;
mod tool_policy;
mod walk;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::agents::{Agent, entry as agent_entry};
use self::config::Config;
pub use self::environment::{Environment, normalize};
pub use self::layout::workspace_layout;
use self::package::PackageSource;
pub use self::package::{NAME_THE_PACKAGE, PACKAGE_VARIABLE, Package};
pub use self::setting_values::setting_values;
pub use self::skills::{FoundSkill, Skills, Source, Status};
pub use self::tool_policy::secrets;
use crate::canonical::text::decode;

/// OpenClaw's own limit for an included config file or a bootstrap file.
const MAX_TEXT_BYTES: u64 = 2 << 20;

/// One user's OpenClaw, in one profile.
#[derive(Clone)]
pub struct Install {
    pub state_dir: PathBuf,
    pub config: Config,
    pub package: Option<Package>,
    pub environment: Environment,
    /// The variables that came from a `.env` in the current folder.
    local_variables: Vec<String>,
    /// OpenClaw's own `.env` files, which need not exist.
    variable_files: Vec<PathBuf>,
    package_source: PackageSource,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("found no OpenClaw in {}; name a folder with --workspace, or a profile with --profile", .0.display())]
    NotFound(PathBuf),
    #[error("`{0}` is not a profile name: use letters, digits, `-` and `_`")]
    InvalidProfile(String),
    #[error("{}: {reason}", path.display())]
    InvalidConfig { path: PathBuf, reason: String },
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{PACKAGE_VARIABLE} names {}, which is not the openclaw package", .0.display())]
    NotAPackage(PathBuf),
    #[error("OpenClaw has no agent `{id}`; it has: {known}")]
    UnknownAgent { id: String, known: String },
    #[error("OpenClaw has several agents and no default; choose one with --agent: {known}")]
    NoDefaultAgent { known: String },
    #[error("{} leads to more than {limit} folders; look for links that lead back into it", root.display())]
    TooManyFolders { root: PathBuf, limit: usize },
    #[error("cannot tell whether OpenClaw loads the skill in {} or the one in {}; mend the first, as {doubt}", first.display(), second.display())]
    AmbiguousSkill { first: PathBuf, second: PathBuf, doubt: String },
}

impl Install {
    /// The install that `openclaw`, or `openclaw --profile NAME`, would use here, if it has any state.
    pub fn find(profile: Option<&str>) -> Result<Option<Self>, Error> {
        match Self::require(profile) {
            Err(Error::NotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    /// [`Install::find`], where finding none is an error.
    pub fn require(profile: Option<&str>) -> Result<Self, Error> {
        Self::find_in(Environment::of_process(), profile)
    }

    fn find_in(mut environment: Environment, profile: Option<&str>) -> Result<Self, Error> {
        if let Some(profile) = profile {
            environment.select_profile(profile)?;
        }
        let variable_files = variable_files(&environment);
        let local_variables = load_variable_files(&mut environment);
        let state_dir = state_dir(&environment);
        let config_path = config_path(&environment, &state_dir);
        if !state_dir.is_dir() && !config_path.exists() {
            return Err(Error::NotFound(state_dir));
        }
        let (package, package_source) = Package::find_in(&environment)?;
        let config = Config::load(&config_path, &mut environment)?;
        Ok(Self { state_dir, config, package, environment, local_variables, variable_files, package_source })
    }

    /// Whether the gateway has a variable, be it started from here or as the service that OpenClaw installs.
    pub fn gateway_has_variable(&self, name: &str) -> bool {
        let mut service = Environment::default();
        let launchd = children(&self.state_dir.join("service-env"));
        let launchd = launchd.into_iter().filter(|file| file.extension().is_some_and(|end| end == "env"));
        for file in launchd.chain([self.state_dir.join("gateway.systemd.env")]) {
            service.load_file(&file, |found| found == name);
        }
        self.environment.get(name).is_some() || service.get(name).is_some()
    }

    fn has_default_state_dir(&self) -> bool {
        let real = |dir: PathBuf| fs::canonicalize(&dir).unwrap_or(dir);
        let chosen = self.environment.path("OPENCLAW_STATE_DIR");
        chosen.is_none_or(|dir| real(dir) == real(self.environment.profile_dir("default")))
    }
}

/// The state folder alone, which can be found even while the config is broken.
pub fn state_folder(profile: Option<&str>) -> Result<PathBuf, Error> {
    let mut environment = Environment::of_process();
    if let Some(profile) = profile {
        environment.select_profile(profile)?;
    }
    load_variable_files(&mut environment);
    Ok(state_dir(&environment))
}

/// Loads the `.env` files, and returns the names that the one in the current folder set.
fn load_variable_files(environment: &mut Environment) -> Vec<String> {
    let is_harmless = |name: &str| {
        !["OPENCLAW_", "CLAW_INTEGRITY_"].iter().any(|prefix| name.starts_with(prefix))
            && !["HOME", "PATH"].contains(&name)
    };
    let (settings, shared) = (settings_dir(environment), variable_files(environment));
    let local = match environment.cwd.clone() {
        cwd if cwd == settings => Vec::new(),
        cwd => environment.load_file(&cwd.join(".env"), is_harmless),
    };
    for file in shared {
        environment.load_file(&file, |_| true);
    }
    local
}

fn variable_files(environment: &Environment) -> Vec<PathBuf> {
    let settings = settings_dir(environment);
    let is_default = settings == environment.profile_dir("default");
    let gateways = is_default.then(|| environment.home().join(".config/openclaw/gateway.env"));
    std::iter::once(settings.join(".env")).chain(gateways).collect()
}

fn state_dir(environment: &Environment) -> PathBuf {
    environment.path("OPENCLAW_STATE_DIR").unwrap_or_else(|| {
        let (current, legacy) = (environment.profile_dir("default"), environment.home().join(".clawdbot"));
        if !current.exists() && legacy.exists() { legacy } else { current }
    })
}

fn config_path(environment: &Environment, state_dir: &Path) -> PathBuf {
    environment.path("OPENCLAW_CONFIG_PATH").unwrap_or_else(|| {
        let legacy = environment.get("OPENCLAW_STATE_DIR").is_none().then(|| environment.home().join(".clawdbot"));
        let folders = std::iter::once(state_dir).chain(legacy.as_deref());
        let mut files = folders.flat_map(|dir| [dir.join("openclaw.json"), dir.join("clawdbot.json")]);
        files.find(|file| file.exists()).unwrap_or_else(|| state_dir.join("openclaw.json"))
    })
}

/// The folder of the managed skills and the shared `.env`, which follows a config kept elsewhere.
fn settings_dir(environment: &Environment) -> PathBuf {
    let beside_config = || Some(environment.path("OPENCLAW_CONFIG_PATH")?.parent()?.to_owned());
    environment.path("OPENCLAW_STATE_DIR").or_else(beside_config).unwrap_or_else(|| environment.profile_dir("default"))
}

/// Reads a small regular file. Anything else, such as a FIFO, is refused before it is opened.
fn read_text(path: &Path) -> Result<String, Error> {
    let attempt = || match fs::metadata(path)? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > MAX_TEXT_BYTES => Err(io::Error::other("it is larger than the limit of 2 MiB")),
        _ => Ok(decode(&fs::read(path)?).into_owned()),
    };
    attempt().map_err(|source| Error::Unreadable { path: path.to_owned(), source })
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read_text(path).ok()?).ok()
}

/// What a folder holds, by name. A folder that cannot be listed holds nothing.
fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests;
