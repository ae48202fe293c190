//! What a verifier can demand of a bundle beyond its being authentic.

use crate::proof::bundle::{Verdict, Verified};
use crate::proof::trust::{Role, Trust};
use crate::proof::verdict::Decision;

/// A demand on a bundle's signed verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Requirement {
    /// Every skill, and the bootstrap files, are attested `safe`
    Safe,
    /// Every skill that has anything to run was run to its end in a sandbox
    Sandbox,
}

#[derive(Debug, thiserror::Error)]
pub enum Unmet {
    #[error("the bundle holds no verdicts")]
    NoVerdicts,
    #[error(
        "the bundle is self-attested; to accept an owner's word about their own agent, name the key with --attester"
    )]
    SelfAttested,
    #[error("not attested safe: {0}")]
    NotSafe(String),
    #[error("no sandbox was used")]
    NoSandbox,
    #[error("no completed sandbox run: {0}")]
    NotSandboxed(String),
}

impl Requirement {
    /// Whether the signers are trusted at all is a separate question.
    pub(crate) fn check(self, bundle: &Verified, trust: &Trust) -> Result<(), Unmet> {
        let attester = bundle.attester().filter(|_| !bundle.verdicts().is_empty()).ok_or(Unmet::NoVerdicts)?;
        let failing = |passes: fn(&Verdict) -> bool| {
            let labels: Vec<_> =
                bundle.verdicts().iter().filter(|verdict| !passes(verdict)).map(Verdict::label).collect();
            if labels.is_empty() { Ok(()) } else { Err(labels.join(", ")) }
        };
        match self {
            Self::Safe => failing(|verdict| verdict.decision == Decision::Safe).map_err(Unmet::NotSafe)?,
            Self::Sandbox if bundle.method().is_none_or(|method| method.sandbox.is_none()) => {
                return Err(Unmet::NoSandbox);
            }
            Self::Sandbox => failing(|verdict| verdict.is_about_bootstrap_files() || verdict.was_sandboxed())
                .map_err(Unmet::NotSandboxed)?,
        }
        let is_only_trusted_in_general =
            trust.allows(&attester, Role::Attester) && !trust.allows_outright(&attester, Role::Attester);
        match bundle.is_self_attested() && is_only_trusted_in_general {
            true => Err(Unmet::SelfAttested),
            false => Ok(()),
        }
    }
}
