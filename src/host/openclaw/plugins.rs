//! The plugins of an install: which are on, and which skills they bring.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agents::Agent;
use super::config::{strings, text};
use super::environment::normalize;
use super::install::Install;
use super::read::{children, read_json, read_text};
use crate::skill::front_matter::json5;

const MANIFEST: &str = "openclaw.plugin.json";
/// Other tools' plugin formats, which OpenClaw loads as bundles of skills.
const BUNDLE_MANIFESTS: [&str; 4] =
    [".codex-plugin/plugin.json", ".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json"];

/// A plugin that OpenClaw can see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    pub id: String,
    pub dir: PathBuf,
    pub origin: Origin,
    pub enabled: bool,
    pub skill_dirs: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Named in `plugins.load.paths`.
    Config,
    Workspace,
    Installed,
    Bundled,
}

impl Install {
    /// The user's plugins, and those of OpenClaw's own that bring skills. The first with an id wins.
    pub fn plugins(&self, agent: &Agent) -> Vec<Plugin> {
        let configured = strings(self.config.get("plugins.load.paths"))
            .map(|path| self.environment.resolve(path))
            .flat_map(|dir| if manifest(&dir).is_some() { vec![dir] } else { children(&dir) });
        let npm_projects = children(&self.state_dir.join("npm/projects"));
        let installed = children(&self.state_dir.join("extensions"))
            .into_iter()
            .chain(npm_projects.iter().flat_map(|project| dependencies(project)))
            .chain(children(&self.state_dir.join("git")).into_iter().map(|dir| dir.join("repo")));
        let bundled = self.package.iter().flat_map(|package| children(&package.dir.join("dist/extensions")));
        let mentions_skills =
            |dir: &PathBuf| read_text(&dir.join(MANIFEST)).is_ok_and(|text| text.contains("\"skills\""));
        let candidates = configured
            .map(|dir| (dir, Origin::Config))
            .chain(installed.map(|dir| (dir, Origin::Installed)))
            .chain(bundled.filter(mentions_skills).map(|dir| (dir, Origin::Bundled)))
            .chain(
                children(&agent.workspace.join(".openclaw/extensions")).into_iter().map(|dir| (dir, Origin::Workspace)),
            );

        let mut plugins: Vec<Plugin> = Vec::new();
        for plugin in candidates.filter_map(|(dir, origin)| self.plugin_at(dir, origin)) {
            if plugins.iter().all(|seen| seen.id != plugin.id) {
                plugins.push(plugin);
            }
        }
        plugins
    }

    /// The skill folders of the plugins that are on, the strongest first.
    pub(super) fn plugin_skill_dirs(&self, agent: &Agent) -> Vec<(PathBuf, Origin)> {
        if self.config.get("plugins.enabled") == false {
            return Vec::new();
        }
        let plugins = self.plugins(agent);
        let enabled = plugins.iter().filter(|plugin| plugin.enabled);
        let mut dirs: Vec<_> =
            enabled.flat_map(|plugin| plugin.skill_dirs.iter().map(|dir| (dir.clone(), plugin.origin))).collect();
        // OpenClaw links the plugin skills that it loaded last, which reveals a plugin that only its database lists.
        let known: Vec<PathBuf> = plugins.iter().filter_map(|plugin| fs::canonicalize(&plugin.dir).ok()).collect();
        let linked = children(&self.state_dir.join("plugin-skills")).into_iter().filter(|link| link.is_symlink());
        let unknown = linked
            .filter_map(|link| fs::canonicalize(link).ok())
            .filter(|dir| !known.iter().any(|plugin| dir.starts_with(plugin)));
        dirs.extend(unknown.map(|dir| (dir, Origin::Installed)));
        dirs
    }

    /// Whether the config switches a plugin on, given whether it is on when nothing mentions it.
    pub fn is_plugin_enabled(&self, id: &str, origin: Origin, by_default: bool) -> bool {
        let settings = self.config.get("plugins");
        let lists = |list: &str| strings(&settings[list]).any(|listed| listed.eq_ignore_ascii_case(id));
        let switch = settings["entries"][id]["enabled"].as_bool();
        if settings["enabled"] == false || lists("deny") || switch == Some(false) {
            return false;
        }
        if settings["slots"]["memory"] == id || settings["slots"]["contextEngine"] == id {
            return true;
        }
        if strings(&settings["allow"]).next().is_some() && !lists("allow") {
            return false;
        }
        switch == Some(true)
            || match origin {
                Origin::Config | Origin::Installed => true,
                Origin::Workspace => lists("allow"),
                Origin::Bundled => by_default,
            }
    }

    fn plugin_at(&self, dir: PathBuf, origin: Origin) -> Option<Plugin> {
        let (manifest, is_bundle) = manifest(&dir)?;
        let id = if is_bundle {
            let name = text(&manifest["name"]).or_else(|| dir.file_name()?.to_str())?.to_lowercase();
            let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("-")
        } else {
            text(&manifest["id"])?.to_owned()
        };
        let declared = strings(&manifest["skills"]).chain(text(&manifest["skills"]));
        let implied = if is_bundle { &["skills", "commands", ".cursor/commands"][..] } else { &[] };
        let mut skill_dirs: Vec<PathBuf> = Vec::new();
        for path in declared.chain(implied.iter().copied()).map(|path| normalize(&dir.join(path))) {
            if path.starts_with(&dir) && path.is_dir() && !skill_dirs.contains(&path) {
                skill_dirs.push(path);
            }
        }
        let channel_is_on =
            strings(&manifest["channels"]).any(|channel| self.config.get("channels")[channel]["enabled"] == true);
        let enabled = self.is_plugin_enabled(&id, origin, manifest["enabledByDefault"] == true || channel_is_on);
        Some(Plugin { id, dir, origin, enabled, skill_dirs })
    }
}

/// A folder's plugin manifest, and whether it is in another tool's format.
fn manifest(dir: &Path) -> Option<(Value, bool)> {
    let read = |name: &str| json5::parse(&read_text(&dir.join(name)).ok()?).ok();
    let bundle =
        || BUNDLE_MANIFESTS.into_iter().find_map(read).or_else(|| dir.join("skills").is_dir().then_some(Value::Null));
    read(MANIFEST).map(|manifest| (manifest, false)).or_else(|| Some((bundle()?, true)))
}

/// The folders of the packages that an npm project depends on directly.
fn dependencies(project: &Path) -> Vec<PathBuf> {
    let manifest = read_json(&project.join("package.json")).unwrap_or_default();
    let names = manifest["dependencies"].as_object().into_iter().flatten();
    names.map(|(name, _)| project.join("node_modules").join(name)).collect()
}
