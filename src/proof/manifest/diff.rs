//! Which components differ between two manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::{Manifest, label};

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Such as `skill:weather`.
    pub component: String,
    pub change: Change,
    /// What changed other than a hash, such as `version "1" -> "2"`.
    pub details: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

/// Salts are ignored: two manifests of one agent can have different roots and no differences.
pub fn between(before: &Manifest, after: &Manifest) -> Vec<Difference> {
    let (before, after) = (unsalted_leaves(before), unsalted_leaves(after));
    let components: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let difference = |component: &String| {
        let (change, details) = match (before.get(component), after.get(component)) {
            (Some(old), Some(new)) if old == new => return None,
            (Some(old), Some(new)) => (Change::Changed, details(old, new)),
            (None, _) => (Change::Added, Vec::new()),
            (_, None) => (Change::Removed, Vec::new()),
        };
        Some(Difference { component: component.clone(), change, details })
    };
    components.into_iter().filter_map(difference).collect()
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.change, self.component)?;
        if self.details.is_empty() { Ok(()) } else { write!(f, " ({})", self.details.join(", ")) }
    }
}

fn unsalted_leaves(manifest: &Manifest) -> BTreeMap<String, Value> {
    let mut leaves = manifest.leaves();
    for members in leaves.iter_mut().filter_map(Value::as_object_mut) {
        members.retain(|name, _| name != "salt_b64u" && name != "leaves");
    }
    leaves.into_iter().map(|leaf| (label(&leaf), leaf)).collect()
}

fn details(old: &Value, new: &Value) -> Vec<String> {
    let members = new.as_object().into_iter().flatten();
    members
        .filter(|(name, value)| *name != "hash_b64u" && old[name] != **value)
        .map(|(name, value)| format!("{name} {} -> {value}", old[name]))
        .collect()
}
