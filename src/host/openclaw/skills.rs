//! Every skill root of an agent, and which copy of each skill OpenClaw uses.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use feruca::{Collator, Tailoring};
use rayon::prelude::*;

use super::agents::Agent;
use super::config::{strings, text};
use super::error::Error;
use super::install::{Install, settings_dir};
use super::plugins::Origin;
use super::read::read_json;
use super::walk::{Candidate, SKILL_FILE, SkillRoot, Source, Walk};
use crate::skill::front_matter::FrontMatter;
use crate::skill::text::decode;

/// The skills below a list of roots, whether OpenClaw uses them or not.
#[derive(Clone, Debug, Default)]
pub struct Skills {
    pub found: Vec<FoundSkill>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FoundSkill {
    /// From the front matter, or else the folder. It can hold any character.
    pub name: String,
    /// The skill's folder. If the way there has a link, the folder to which it leads.
    pub dir: PathBuf,
    pub source: Source,
    pub status: Status,
    /// Why OpenClaw might skip a skill that counts as loaded.
    pub doubt: Option<String>,
    skill_key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// Offered to the model wherever the programs and variables that it requires are present.
    Active,
    /// Switched off by this setting.
    Disabled(String),
    /// The skill in this folder has the same name and wins.
    Shadowed(PathBuf),
    /// The loader leaves it out, for this reason.
    Skipped(String),
}

/// What the config says about loading.
struct Rules {
    max_per_folder: usize,
    max_per_root: usize,
    max_file_bytes: u64,
    refuse_hard_links: bool,
    link_targets: Vec<PathBuf>,
}

impl Skills {
    /// The skills of a folder with no config. A config could raise any of OpenClaw's limits, and a
    /// copy has no hard links, so neither leaves a skill out here.
    pub fn of_workspace(workspace: &Path) -> Result<Self, Error> {
        let rules = Rules {
            max_per_folder: usize::MAX,
            max_per_root: usize::MAX,
            max_file_bytes: 64 << 20,
            refuse_hard_links: false,
            link_targets: Vec::new(),
        };
        Self::load(&workspace_roots(workspace), &rules)
    }

    pub fn active(&self) -> impl Iterator<Item = &FoundSkill> {
        self.found.iter().filter(|skill| skill.status == Status::Active)
    }

    fn load(roots: &[SkillRoot], rules: &Rules) -> Result<Self, Error> {
        let mut skills = Self::default();
        let mut winners: HashMap<String, PathBuf> = HashMap::new();
        let mut seen = HashSet::new();
        for root in roots {
            for loaded in load_root(root, rules)?.into_iter().rev() {
                let Loaded { mut skill, candidate } = loaded;
                // Two roots or links can lead to one folder.
                if !seen.insert((candidate.real_dir, skill.name.clone(), skill.status == Status::Active)) {
                    continue;
                }
                let place = candidate.dir.display();
                if let Status::Skipped(reason) = &skill.status {
                    skills.warnings.push(format!("OpenClaw skips the skill in {place}: {reason}"));
                } else if let Some(winner) = winners.get(&skill.name) {
                    let (name, by) = (&skill.name, winner.display());
                    skills.warnings.push(format!("the skill `{name}` in {place} is shadowed by the one in {by}"));
                    skill.status = Status::Shadowed(winner.clone());
                } else {
                    skills.warnings.extend(
                        skill.doubt.iter().map(|doubt| format!("OpenClaw may skip the skill in {place}: {doubt}")),
                    );
                    winners.insert(skill.name.clone(), skill.dir.clone());
                }
                skills.found.push(skill);
            }
        }
        skills.found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(skills)
    }
}

impl Install {
    /// The agent's skill roots, the strongest first. They need not exist.
    pub fn skill_roots(&self, agent: &Agent) -> Vec<SkillRoot> {
        let environment = &self.environment;
        let mut roots = workspace_roots(&agent.workspace);
        let mut add = |dir, source| roots.push(SkillRoot { dir, source });
        if self.has_default_state_dir() {
            add(environment.user_home().join(".agents/skills"), Source::Personal);
        }
        add(settings_dir(environment).join("skills"), Source::Managed);
        add(agent.data_dir.join("workshop-skills"), Source::Workshop);
        let shipped = self.package.as_ref().map(|package| package.dir.join("skills"));
        if let Some(bundled) = environment.path("OPENCLAW_BUNDLED_SKILLS_DIR").or(shipped) {
            if self.system_agent().as_ref() == Some(&agent.id) {
                add(bundled.with_file_name("custodian-skills"), Source::Custodian);
            }
            add(bundled, Source::Bundled);
        }
        for (dir, origin) in self.plugin_skill_dirs(agent) {
            add(dir, if origin == Origin::Bundled { Source::BundledPlugin } else { Source::Plugin });
        }
        let extra: Vec<&str> = strings(self.config.get("skills.load.extraDirs")).collect();
        for dir in extra.into_iter().rev() {
            add(environment.resolve(dir), Source::Extra);
        }
        roots
    }

    /// Every skill that the agent's roots hold, by name.
    pub fn skills(&self, agent: &Agent) -> Result<Skills, Error> {
        self.skills_in(agent, &self.skill_roots(agent))
    }

    /// The folders of the skills that the agent gains by working in a task folder.
    pub fn task_skills(&self, agent: &Agent, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let own: HashSet<String> = self.skills(agent)?.active().map(|skill| skill.name.clone()).collect();
        let found = self.skills_in(agent, &workspace_roots(folder))?;
        Ok(found.active().filter(|skill| !own.contains(&skill.name)).map(|skill| skill.dir.clone()).collect())
    }

    fn skills_in(&self, agent: &Agent, roots: &[SkillRoot]) -> Result<Skills, Error> {
        let limit = |name: &str, default| self.config.get("skills.limits")[name].as_u64().unwrap_or(default);
        let link_targets = strings(self.config.get("skills.load.allowSymlinkTargets"));
        let rules = Rules {
            max_per_folder: limit("maxCandidatesPerRoot", 300) as usize,
            max_per_root: limit("maxSkillsLoadedPerSource", 200) as usize,
            max_file_bytes: limit("maxSkillFileBytes", 256_000),
            refuse_hard_links: self.environment.get("OPENCLAW_NIX_MODE") != Some("1"),
            link_targets: link_targets.filter_map(|dir| fs::canonicalize(self.environment.resolve(dir)).ok()).collect(),
        };
        let mut skills = Skills::load(roots, &rules)?;
        for skill in skills.found.iter_mut().filter(|skill| skill.status == Status::Active) {
            if let Some(setting) = self.disabling_setting(agent, skill) {
                skill.status = Status::Disabled(setting);
            }
        }
        Ok(skills)
    }

    fn disabling_setting(&self, agent: &Agent, skill: &FoundSkill) -> Option<String> {
        let chosen = self.agent_setting(agent, "skills");
        if chosen.is_array() && !strings(chosen).any(|name| name == skill.name) {
            return Some("the agent's `skills` list".to_owned());
        }
        let settings = self.config.value.get("skills")?;
        let installed_as = || {
            let origin = read_json(&skill.dir.join(".openclaw/source-origin.json"))?;
            text(&origin["slug"]).map(str::to_owned)
        };
        let key = skill.skill_key.clone().or_else(installed_as).unwrap_or_else(|| skill.name.clone());
        if settings["entries"][&key]["enabled"] == false {
            return Some(format!("skills.entries.{key}.enabled"));
        }
        let allowed: Vec<&str> = strings(&settings["allowBundled"]).collect();
        let is_allowed =
            allowed.is_empty() || allowed.contains(&key.as_str()) || allowed.contains(&skill.name.as_str());
        (matches!(skill.source, Source::Bundled | Source::Custodian) && !is_allowed)
            .then(|| "skills.allowBundled".to_owned())
    }
}

struct Loaded {
    skill: FoundSkill,
    candidate: Candidate,
}

fn workspace_roots(workspace: &Path) -> Vec<SkillRoot> {
    vec![
        SkillRoot { dir: workspace.join("skills"), source: Source::Workspace },
        SkillRoot { dir: workspace.join(".agents/skills"), source: Source::Project },
    ]
}

/// The skills of one root. Of two with one name, the later wins.
fn load_root(root: &SkillRoot, rules: &Rules) -> Result<Vec<Loaded>, Error> {
    let walk = Walk { root, max_per_folder: rules.max_per_folder, link_targets: &rules.link_targets };
    let candidates = walk.candidates()?.into_par_iter().with_min_len(64);
    let mut loaded: Vec<Loaded> =
        candidates.map(|candidate| load(candidate, root.source, rules)).collect::<Result<_, _>>()?;

    // A root that is a skill itself hides the skills below it.
    if let Some(top) = loaded.pop_if(|last| last.candidate.route.is_empty() && last.skill.status == Status::Active) {
        return Ok(vec![top]);
    }
    // The order matters only in these two cases, and the collation tables are slow to load.
    let names: HashSet<&str> = loaded.iter().map(|one| one.skill.name.as_str()).collect();
    if names.len() < loaded.len() || loaded.len() > rules.max_per_root {
        let mut collator = Collator::new(Tailoring::default(), false, true);
        loaded.sort_by(|a, b| collator.collate(&a.candidate.route, &b.candidate.route));
    }
    let certain = loaded.iter_mut().filter(|one| one.skill.status == Status::Active && one.skill.doubt.is_none());
    for surplus in certain.skip(rules.max_per_root) {
        surplus.skill.status =
            Status::Skipped("its root has more skills than skills.limits.maxSkillsLoadedPerSource".to_owned());
    }
    Ok(loaded)
}

fn load(candidate: Candidate, source: Source, rules: &Rules) -> Result<Loaded, Error> {
    let header = match candidate.refusal {
        Some(reason) => Err(reason.to_owned()),
        None => read_header(&candidate, source, rules)?,
    };
    let (header, mut refusal) =
        header.map_or_else(|reason| (FrontMatter::default(), Some(reason)), |header| (header, None));
    let mut doubt = None;
    match header.skipped {
        Some(skip) if skip.is_certain() => refusal = Some(skip.to_string()),
        other => doubt = other.map(|skip| skip.to_string()),
    }
    let folder_name = || candidate.dir.file_name().unwrap_or_default().to_string_lossy().trim().to_owned();
    let skill = FoundSkill {
        name: header.name.unwrap_or_else(folder_name),
        dir: if candidate.is_linked && candidate.refusal.is_none() {
            candidate.real_dir.clone()
        } else {
            candidate.dir.clone()
        },
        source,
        status: refusal.map_or(Status::Active, Status::Skipped),
        doubt,
        skill_key: header.metadata.skill_key,
    };
    Ok(Loaded { skill, candidate })
}

/// The front matter, or why OpenClaw would not open the file.
fn read_header(candidate: &Candidate, source: Source, rules: &Rules) -> Result<Result<FrontMatter, String>, Error> {
    let path = candidate.dir.join(SKILL_FILE);
    let unreadable = |source| Error::Unreadable { path: path.clone(), source };
    let mut file = fs::symlink_metadata(&path).map_err(unreadable)?;
    if file.is_symlink() {
        match fs::canonicalize(&path) {
            Ok(target) if target.starts_with(&candidate.real_dir) => file = fs::metadata(target).map_err(unreadable)?,
            _ => return Ok(Err(format!("its {SKILL_FILE} is a link that leads nowhere or out of the skill"))),
        }
    }
    Ok(if !file.is_file() {
        Err(format!("its {SKILL_FILE} is not a regular file"))
    } else if file.nlink() > 1 && rules.refuse_hard_links && !source.ships_with_openclaw() {
        Err(format!("its {SKILL_FILE} is a hard link"))
    } else if file.len() > rules.max_file_bytes {
        Err(format!("its {SKILL_FILE} is over {} bytes", rules.max_file_bytes))
    } else {
        match fs::read(&path).map_err(unreadable)?.as_slice() {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(format!("its {SKILL_FILE} is saved as UTF-16, not UTF-8")),
            bytes => Ok(FrontMatter::parse(&decode(bytes))),
        }
    })
}
