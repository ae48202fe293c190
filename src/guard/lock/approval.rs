//! Taking one change into a lock.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::change::{Cause, UPGRADE};
use super::drift::between;
use super::pins::{Pins, TOOL_POLICY, TOOL_PREFIX, Texts};

/// Takes the present state of the component that the user named, with or without its kind, into the lock.
pub fn approve(locked: &mut Pins, now: &Pins, wanted: &str) -> Result<()> {
    let mut names = upgraded(locked, now);
    if wanted != UPGRADE || names.is_empty() {
        names = vec![named(locked, now, wanted)?];
    }
    for name in names {
        if name == TOOL_POLICY {
            locked.settings.clone_from(&now.settings);
        }
        match now.components.get(&name) {
            Some(component) => locked.components.insert(name, component.clone()),
            None => locked.components.remove(&name),
        };
    }
    // Until then, the rest of an upgrade must still be told apart from tampering.
    if now.openclaw_version.is_some() && upgraded(locked, now).is_empty() {
        locked.openclaw_version.clone_from(&now.openclaw_version);
    }
    Ok(())
}

fn upgraded(locked: &Pins, now: &Pins) -> Vec<String> {
    let changes = between(locked, now, [&Texts::default(); 2]).into_iter();
    changes.filter(|change| change.cause == Cause::Upgrade).map(|change| change.component).collect()
}

fn named(locked: &Pins, now: &Pins, wanted: &str) -> Result<String> {
    let mut names: BTreeSet<&str> = locked.components.keys().chain(now.components.keys()).map(String::as_str).collect();
    names.retain(|name| locked.flags.tools == now.flags.tools || !name.starts_with(TOOL_PREFIX));
    if names.contains(wanted) {
        return Ok(wanted.to_owned());
    }
    let bare = wanted.trim_start_matches("./").trim_end_matches('/');
    let (kind, bare) = match bare.split_once('/') {
        Some(("skills", name)) => (Some("skill"), name),
        Some(("hooks", name)) => (Some("hook"), name),
        _ => (None, bare),
    };
    let fits = |(own_kind, name): (&str, &str)| name == bare && kind.is_none_or(|kind| kind == own_kind);
    let matching: Vec<&str> = names.into_iter().filter(|name| name.split_once(':').is_some_and(fits)).collect();
    match matching[..] {
        [name] => Ok(name.to_owned()),
        [] => bail!("nothing named {wanted:?} is locked or present; `claw-integrity check` lists what changed"),
        _ => bail!("{wanted:?} could mean {}; give the full name", matching.join(" or ")),
    }
}
