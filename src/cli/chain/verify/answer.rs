//! What `verify` says about one file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::name;
use super::verdicts::verdict_lines;
use crate::attest::{Answer, Intact, Policy, Role};
use crate::canonical::text::printable;
use crate::cli::output::{BAD, CAUTION, GOOD};
use crate::cli::{Exit, output};

/// The answer, or why the file could not be read.
pub struct Outcome(pub Result<Answer>);

impl Outcome {
    pub fn exit(&self) -> Exit {
        match &self.0 {
            Ok(Answer::Accepted(_)) => Exit::Fine,
            Ok(Answer::Untrusted(..)) => Exit::Untrusted,
            Ok(Answer::Unmet(..)) | Ok(Answer::Invalid(_)) => Exit::No,
            Err(_) => Exit::Failed,
        }
    }

    pub fn print_line(&self, path: &Path, policy: &Policy) -> Result<()> {
        let (style, word) = match &self.0 {
            Ok(Answer::Accepted(intact)) if policy.any_signer || intact.signers.is_empty() => (GOOD, "intact"),
            Ok(Answer::Accepted(_)) => (GOOD, "authentic"),
            Ok(Answer::Untrusted(..)) => (CAUTION, "UNTRUSTED"),
            Ok(Answer::Unmet(..)) => (BAD, "REFUSED"),
            Ok(Answer::Invalid(_)) => (BAD, "INVALID"),
            Err(error) => {
                output::error(error);
                return Ok(());
            }
        };
        output::print(format_args!("{}: {style}{word}{style:#}: {}", printable(&name(path)), printable(&self.reason())))
    }

    pub fn print_in_full(&self, path: &Path, policy: &Policy) -> Result<()> {
        let Some(intact) = self.intact() else { return self.print_line(path, policy) };
        // They come first, so that "authentic" is never read as "harmless".
        if let Some(verdicts) = &intact.verdicts {
            output::print(format_args!("{}\n", verdict_lines(verdicts).join("\n")))?;
        }
        self.print_line(path, policy)?;
        let mut lines = Vec::new();
        for signer in &intact.signers {
            let trusted = if policy.trusts(signer) { "trusted" } else { "not trusted" };
            lines.push(format!("  {:<9} {}, {trusted}", signer.role.to_string(), policy.trust.describe(&signer.did)));
        }
        lines.extend(intact.root.map(|root| format!("  root      {root}")));
        lines.extend(intact.signed_at.map(|at| format!("  signed    {at}")));
        for (heading, items) in [("Checked:", &intact.checked), ("Not checked:", &intact.unchecked)] {
            lines.extend((!items.is_empty()).then(|| heading.to_owned()));
            lines.extend(items.iter().map(|item| format!("  - {item}")));
        }
        lines.iter().try_for_each(|line| output::print(printable(line)))
    }

    pub fn print_json(&self, path: &Path, policy: &Policy) -> Result<()> {
        let (status, code) = match &self.0 {
            Ok(Answer::Accepted(_)) => ("PASS", "OK"),
            Ok(Answer::Untrusted(intact, _)) => ("UNTRUSTED", intact.distrust_code.unwrap_or("SIGNER_NOT_TRUSTED")),
            Ok(Answer::Unmet(_, refusal)) | Ok(Answer::Invalid(refusal)) => ("FAIL", refusal.code),
            Err(error) => {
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
            let signers =
                signers.map(|signer| json!({"did": signer.did, "role": signer.role, "trusted": policy.trusts(signer)}));
            set("kind", json!(intact.kind));
            set("signers", signers.collect());
            set("root_b64u", json!(intact.root));
            set("signed_at", json!(intact.signed_at));
            set("checked", json!(intact.checked));
            set("unchecked", json!(intact.unchecked));
            members.extend(intact.details.clone());
        } else if let Ok(Answer::Invalid(refusal)) = &self.0 {
            members.extend(refusal.details.clone());
        }
        output::print_json_line(json!(members))
    }

    fn intact(&self) -> Option<&Intact> {
        match &self.0 {
            Ok(Answer::Accepted(intact)) | Ok(Answer::Untrusted(intact, _)) | Ok(Answer::Unmet(intact, _)) => {
                Some(intact)
            }
            Ok(Answer::Invalid(_)) | Err(_) => None,
        }
    }

    fn reason(&self) -> String {
        match &self.0 {
            Ok(Answer::Accepted(intact)) => intact.headline.clone(),
            Ok(Answer::Untrusted(intact, _)) => format!("intact, but a signer is not trusted ({})", intact.headline),
            Ok(Answer::Unmet(_, refusal)) | Ok(Answer::Invalid(refusal)) => refusal.reason.clone(),
            Err(error) => format!("{error:#}"),
        }
    }
}

/// Prints the `trust add` line for each stranger, once.
pub fn suggest_trust(answers: &[Outcome]) {
    let mut roles: BTreeMap<String, BTreeSet<Role>> = BTreeMap::new();
    for answer in answers {
        if let Ok(Answer::Untrusted(_, strangers)) = &answer.0 {
            for (did, role) in strangers {
                roles.entry(did.to_string()).or_default().insert(*role);
            }
        }
    }
    for (did, roles) in roles {
        output::suggest_trust(&did, roles);
    }
}
