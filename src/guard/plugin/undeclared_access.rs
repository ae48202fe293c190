//! Holds a run's tool calls to the PERMISSIONS.md of the skills that it uses.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use url::{Position, Url};

use crate::guard::tool_call::Effects;
use crate::permissions::{Declaration, is_base_variable, programs};
use crate::scan::access::{AccessKind, HOLE};

const STREAMS: [&str; 4] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

/// A skill is in use from the first call that names a file in its folder.
pub struct SkillInUse {
    pub name: String,
    pub folder: PathBuf,
    pub declaration: Option<Declaration>,
}

#[derive(Default)]
pub struct Monitor {
    pub in_use: Vec<SkillInUse>,
    reported: HashSet<String>,
}

impl Monitor {
    /// An alert for each access that no skill in use declares, once per run.
    pub fn alerts(&mut self, effects: &Effects, home: &Path) -> Vec<String> {
        // A skill that declares nothing may be the one that asked for it.
        if self.in_use.is_empty() || self.in_use.iter().any(|skill| skill.declaration.is_none()) {
            return Vec::new();
        }
        let names = self.in_use.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>().join(", ");
        let names_own_file =
            effects.paths().any(|path| self.in_use.iter().any(|skill| path.starts_with(&skill.folder)));
        let is_implied = |kind, value: &str| match kind {
            AccessKind::Read | AccessKind::Write => STREAMS.contains(&value),
            AccessKind::Environment => is_base_variable(value),
            AccessKind::Shell => names_own_file && starts_a_script(value),
            AccessKind::Network | AccessKind::Dangerous => false,
        };
        let known = effects.accesses.iter().filter(|(kind, value)| !value.contains(HOLE) && !is_implied(*kind, value));
        let undeclared =
            known.filter(|(kind, value)| !self.in_use.iter().any(|skill| skill.allows(*kind, value, home)));
        let described = undeclared.filter_map(|(kind, value)| describe(*kind, value));
        let alerts =
            described.map(|action| format!("the agent {action}, which is outside the PERMISSIONS.md of {names}"));
        alerts.filter(|alert| self.reported.insert(alert.clone())).collect()
    }
}

impl SkillInUse {
    fn allows(&self, kind: AccessKind, value: &str, home: &Path) -> bool {
        let declares =
            |spelling: &str| self.declaration.as_ref().is_some_and(|declared| declared.allows(kind, spelling));
        let below = |folder: &Path, prefix: &str| {
            Some(format!("{prefix}/{}", Path::new(value).strip_prefix(folder).ok()?.display()))
        };
        let own = below(&self.folder, ".");
        kind == AccessKind::Read && own.is_some()
            || declares(value)
            || own.into_iter().chain(below(home, "~")).any(|spelling| declares(&spelling))
    }
}

/// An interpreter, or a script run by its name. As in `permissions check`, a skill may start its own.
fn starts_a_script(program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    programs::language(name).is_some() || name.contains('.')
}

fn describe(kind: AccessKind, value: &str) -> Option<String> {
    Some(match kind {
        AccessKind::Read => format!("reads {value}"),
        AccessKind::Write => format!("writes {value}"),
        // The rest of a URL can hold a secret.
        AccessKind::Network => {
            format!("contacts {}", &Url::parse(value).ok()?[Position::BeforeHost..Position::AfterPort])
        }
        AccessKind::Environment => format!("uses the variable {value}"),
        AccessKind::Shell => format!("runs {value}"),
        AccessKind::Dangerous => return None,
    })
}
