//! What an update asks for that its predecessor did not.

use serde::Serialize;
use serde_json::Value;

use super::declaration::version_numbers;
use super::summary::{Item, front_matter, summary};
use super::{FILE, read};
use crate::skill::Skill;

#[derive(Debug, Serialize)]
pub struct Change {
    /// New or wider, riskiest first.
    pub added: Vec<Item>,
    pub removed: Vec<Item>,
    /// The old version had a valid PERMISSIONS.md, and the new one has none.
    pub declaration_dropped: bool,
    /// The permissions differ, and the version rose neither in PERMISSIONS.md nor in SKILL.md.
    pub version_not_bumped: bool,
}

impl Change {
    pub fn between(old: &Skill, new: &Skill) -> Self {
        let (before, after) = (summary(old), summary(new));
        let declaration_dropped = read(&old.files).declaration().is_some() && read(&new.files).declaration().is_none();
        let added = beyond(&after, &before);
        let mut removed = beyond(&before, &after);
        // Without its declaration a skill has not given anything up. It has stopped saying.
        removed.retain(|item| !(declaration_dropped && item.source == FILE));
        let versions: Vec<_> = versions(old).into_iter().zip(versions(new)).collect();
        let rose = |(old, new): &(Option<String>, Option<String>)| match (old, new) {
            (Some(old), Some(new)) => version_numbers(old).zip(version_numbers(new)).map_or(old != new, |(a, b)| a < b),
            (None, new) => new.is_some(),
            (Some(_), None) => false,
        };
        let has_changed = !added.is_empty() || !removed.is_empty();
        let version_not_bumped = has_changed && !versions.iter().any(rose);
        Self { added, removed, declaration_dropped, version_not_bumped }
    }
}

fn beyond(items: &[Item], others: &[Item]) -> Vec<Item> {
    items.iter().filter(|item| !others.iter().any(|other| other.covers(item))).cloned().collect()
}

/// That of the declaration, and that of the skill.
fn versions(skill: &Skill) -> [Option<String>; 2] {
    let front = front_matter(&skill.files);
    let own = front.field("version").or_else(|| front.field("metadata")?.get("version"));
    let text = |version: &Value| version.as_str().map_or_else(|| version.to_string(), str::to_owned);
    [read(&skill.files).declaration().map(|declaration| declaration.version.clone()), own.map(text)]
}
