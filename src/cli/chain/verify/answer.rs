//! What `verify` says about one file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::demands::Demands;
use super::name;
use crate::attest::Role;
use crate::canonical::text::printable;
use crate::cli::output::{BAD, CAUTION, GOOD};
use crate::cli::verification::{Intact, Refusal};
use crate::cli::{Exit, output};
use crate::crypto::Did;

pub enum Answer {
    Accepted(Intact),
    /// Intact, but these signers are not trusted in these roles.
    Untrusted(Intact, Vec<(Did, Role)>),
    /// Intact, but not what the user demanded.
    Unmet(Intact, Refusal),
    Invalid(Refusal),
    Unreadable(anyhow::Error),
}

impl Answer {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Accepted(_) => Exit::Fine,
            Self::Untrusted(..) => Exit::Untrusted,
            Self::Unmet(..) | Self::Invalid(_) => Exit::No,
            Self::Unreadable(_) => Exit::Failed,
        }
    }

    pub fn print_line(&self, path: &Path, demands: &Demands) -> Result<()> {
        let (style, word) = match self {
            Self::Accepted(intact) if demands.any_signer || intact.signers.is_empty() => (GOOD, "intact"),
            Self::Accepted(_) => (GOOD, "authentic"),
            Self::Untrusted(..) => (CAUTION, "UNTRUSTED"),
            Self::Unmet(..) => (BAD, "REFUSED"),
            Self::Invalid(_) => (BAD, "INVALID"),
            Self::Unreadable(error) => {
                output::error(error);
                return Ok(());
            }
        };
        output::print(format_args!("{}: {style}{word}{style:#}: {}", printable(&name(path)), printable(&self.reason())))
    }

    pub fn print_in_full(&self, path: &Path, demands: &Demands) -> Result<()> {
        let Some(intact) = self.intact() else { return self.print_line(path, demands) };
        if !intact.verdict_lines.is_empty() {
            output::print(format_args!("{}\n", intact.verdict_lines.join("\n")))?;
        }
        self.print_line(path, demands)?;
        let mut lines = Vec::new();
        for signer in &intact.signers {
            let trusted = if demands.trusts(signer) { "trusted" } else { "not trusted" };
            lines.push(format!("  {:<9} {}, {trusted}", signer.role.to_string(), demands.trust.describe(&signer.did)));
        }
        lines.extend(intact.root.map(|root| format!("  root      {root}")));
        lines.extend(intact.signed_at.map(|at| format!("  signed    {at}")));
        for (heading, items) in [("Checked:", &intact.checked), ("Not checked:", &intact.unchecked)] {
            lines.extend((!items.is_empty()).then(|| heading.to_owned()));
            lines.extend(items.iter().map(|item| format!("  - {item}")));
        }
        lines.iter().try_for_each(|line| output::print(printable(line)))
    }

    pub fn print_json(&self, path: &Path, demands: &Demands) -> Result<()> {
        let (status, code) = match self {
            Self::Accepted(_) => ("PASS", "OK"),
            Self::Untrusted(intact, _) => ("UNTRUSTED", intact.distrust_code.unwrap_or("SIGNER_NOT_TRUSTED")),
            Self::Unmet(_, refusal) | Self::Invalid(refusal) => ("FAIL", refusal.code),
            Self::Unreadable(error) => {
                output::error(error);
                ("ERROR", "USAGE_ERROR")
            }
        };
        let mut members = serde_json::Map::new();
        let mut set = |name: &str, value| members.insert(name.to_owned(), value);
        set("file", json!(path.to_string_lossy()));
        set("status", json!(status));
        set("reason_code", json!(code));
        set("reason", json!(self.reason()));
        if let Some(intact) = self.intact() {
            let signers = intact.signers.iter();
            let signers = signers
                .map(|signer| json!({"did": signer.did, "role": signer.role, "trusted": demands.trusts(signer)}));
            set("kind", json!(intact.kind));
            set("signers", signers.collect());
            set("root_b64u", json!(intact.root));
            set("signed_at", json!(intact.signed_at));
            set("checked", json!(intact.checked));
            set("unchecked", json!(intact.unchecked));
            members.extend(intact.details.clone());
        } else if let Self::Invalid(refusal) = self {
            members.extend(refusal.details.clone());
        }
        output::print(json!(members))
    }

    fn intact(&self) -> Option<&Intact> {
        match self {
            Self::Accepted(intact) | Self::Untrusted(intact, _) | Self::Unmet(intact, _) => Some(intact),
            Self::Invalid(_) | Self::Unreadable(_) => None,
        }
    }

    fn reason(&self) -> String {
        match self {
            Self::Accepted(intact) => intact.headline.clone(),
            Self::Untrusted(intact, _) => format!("intact, but a signer is not trusted ({})", intact.headline),
            Self::Unmet(_, refusal) | Self::Invalid(refusal) => refusal.reason.clone(),
            Self::Unreadable(error) => format!("{error:#}"),
        }
    }
}

/// Prints the `trust add` line for each stranger, once.
pub fn suggest_trust(answers: &[Answer]) {
    let mut roles: BTreeMap<String, BTreeSet<Role>> = BTreeMap::new();
    for answer in answers {
        if let Answer::Untrusted(_, strangers) = answer {
            for (did, role) in strangers {
                roles.entry(did.to_string()).or_default().insert(*role);
            }
        }
    }
    for (did, roles) in roles {
        output::suggest_trust(&did, roles);
    }
}
