//! What a valid PERMISSIONS.md says.

use serde::Serialize;
use serde_json::{Value, json};

use super::grant::{EVAL, EXEC, Grant, Scope};
use crate::scan::access::AccessKind;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Declaration {
    pub version: String,
    pub skill: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(rename = "permissions", serialize_with = "grouped")]
    pub grants: Vec<Grant>,
    #[serde(rename = "audit")]
    pub claims: Claims,
}

/// The `audit` section: what the author says about reviews. Nothing in it is signed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Claims {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_reviewed: Option<String>,
    pub reviewed_by: Vec<String>,
    pub scans: Vec<ClaimedScan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ClaimedScan {
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auditor: Option<String>,
}

impl Declaration {
    /// `value` is a path that starts with `/`, `~/` or `./`, a URL, or a name.
    pub fn allows(&self, kind: AccessKind, value: &str) -> bool {
        Scope::new(kind, value).is_ok_and(|scope| self.permits(&scope))
    }

    pub fn permits(&self, scope: &Scope) -> bool {
        self.grants.iter().any(|grant| grant.scope.permits(scope))
    }

    /// The environment variables that are named in full.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.grants.iter().filter_map(|grant| match &grant.scope {
            Scope::Variable(name) if !name.contains('*') => Some(name.as_str()),
            _ => None,
        })
    }
}

/// The numbers of a version, less trailing zeros, so that `1`, `1.0` and `v1.0.0` are equal.
pub fn version_numbers(version: &str) -> Option<Vec<u64>> {
    let parts = version.trim_start_matches(['v', 'V']).split('.');
    let mut numbers: Vec<u64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    while numbers.len() > 1 && numbers.last() == Some(&0) {
        numbers.pop();
    }
    Some(numbers)
}

fn grouped<S: serde::Serializer>(grants: &[Grant], serializer: S) -> Result<S::Ok, S::Error> {
    let of = |kind| grants.iter().filter(move |grant| grant.scope.kind() == kind).map(|grant| grant.text.as_str());
    let list = |kind| of(kind).collect::<Value>();
    let flag = |name| of(AccessKind::Dangerous).any(|text| text == name);
    let modules: Value = of(AccessKind::Dangerous).filter(|text| ![EVAL, EXEC].contains(text)).collect();
    json!({
        "filesystem": {"read": list(AccessKind::Read), "write": list(AccessKind::Write)},
        "network": {"hosts": list(AccessKind::Network)},
        "environment": {"read": list(AccessKind::Environment)},
        "shell": {"commands": list(AccessKind::Shell)},
        "dangerous": {"eval": flag(EVAL), "exec": flag(EXEC), "require_unsafe": modules},
    })
    .serialize(serializer)
}
