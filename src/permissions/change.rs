//! What an update asks for that its predecessor did not.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use super::check::Mention;
use super::declaration::version_numbers;
use super::evidence::{Evidence, Need, Standing};
use super::grant::Scope;
use super::summary::{Item, front_matter, summary};
use super::{FILE, read};
use crate::proof::snapshot::Entry;
use crate::proof::subject::Skill;
use crate::scan::access::AccessKind;

#[derive(Debug, Serialize)]
pub struct Change {
    /// New or wider, riskiest first.
    pub added: Vec<Item>,
    pub removed: Vec<Item>,
    /// The old version had a valid PERMISSIONS.md, and the new one has none.
    pub declaration_dropped: bool,
    /// The permissions differ, and the version rose neither in PERMISSIONS.md nor in SKILL.md.
    pub version_not_bumped: bool,
    /// What the new code does that the old version neither did nor declared. A wildcard excuses no new host.
    pub newly_used: Vec<Mention>,
    /// New or changed files that could not be read, and so may do anything.
    pub unread: Vec<String>,
}

impl Change {
    /// Each version comes with what its code was found to do.
    pub fn between((old, did): (&Skill, &Evidence), (new, does): (&Skill, &Evidence)) -> Self {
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
        let is_same = |file: &&String| {
            let file = new.files.archive_around(file).unwrap_or(file);
            matches!((old.files.get(file), new.files.get(file)), (Some(Entry::File(a)), Some(Entry::File(b))) if a.digest == b.digest)
        };
        let unread = does.unread.iter().filter(|file| !is_same(file)).cloned().collect();
        Self { added, removed, declaration_dropped, version_not_bumped, newly_used: newly_used(old, did, does), unread }
    }

    pub fn wants_more(&self) -> bool {
        self.declaration_dropped || !(self.added.is_empty() && self.newly_used.is_empty() && self.unread.is_empty())
    }
}

fn newly_used(old: &Skill, did: &Evidence, does: &Evidence) -> Vec<Mention> {
    let is_made = |need: &&Need| need.standing == Standing::Required;
    let reading = read(&old.files);
    let granted: Vec<_> = reading.declaration().iter().flat_map(|old| &old.grants).map(|grant| &grant.scope).collect();
    let is_granted = |need: &Need| match &need.scope {
        Some(Scope::Url(url)) => granted.iter().any(|old| matches!(old, Scope::Url(old) if old.host() == url.host())),
        Some(scope) => granted.iter().any(|old| old.permits(scope)),
        // A file or name that the caller supplies is the caller's choice.
        None => need.kind != AccessKind::Network,
    };
    let target = |need: &Need| match &need.scope {
        Some(Scope::Url(url)) => (need.kind, url.host()),
        _ => (need.kind, need.value.clone()),
    };
    let mut known: HashSet<_> = did.needs.iter().filter(is_made).map(target).collect();
    let is_new = |need: &&Need| !is_granted(need) && known.insert(target(need));
    does.needs.iter().filter(is_made).filter(is_new).map(Mention::of_need).collect()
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
