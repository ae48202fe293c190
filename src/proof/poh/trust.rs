//! Whom the user trusts, and for what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::formats::CONFIG;
use super::refusal::Checked;
use super::value::Millis;

/// What a verification takes from the user.
pub struct Policy<'a> {
    pub now: Millis,
    pub allowlists: &'a Allowlists,
    /// Whether the user trusts this DID in this role, apart from the allowlists.
    pub trusts: &'a dyn Fn(&str, Role) -> bool,
    /// Like `trusts`, but the user named that very role.
    pub trusts_outright: &'a dyn Fn(&str, Role) -> bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Issuer,
    Agent,
    Committer,
    Gateway,
    WebWitness,
    Attester,
    ExecutionAttester,
    DerivationAttester,
    Auditor,
    Tool,
    CoSigner,
    PolicyIssuer,
    Approver,
    Reviewer,
    Log,
}

impl Role {
    /// The list in a `clawverify` config file that covers this role.
    pub fn allowlist(self) -> Option<&'static str> {
        match self {
            Self::Gateway => Some("gateway_receipt_signer_dids"),
            Self::WebWitness => Some("web_receipt_signer_dids"),
            Self::Attester => Some("attestation_signer_dids"),
            Self::ExecutionAttester => Some("execution_attestation_signer_dids"),
            Self::DerivationAttester => Some("derivation_attestation_signer_dids"),
            Self::Auditor => Some("audit_result_attestation_signer_dids"),
            _ => None,
        }
    }
}

/// The DIDs that a `clawverify` config file trusts, by the name of their list.
#[derive(Debug, Default)]
pub struct Allowlists(BTreeMap<String, Vec<String>>);

impl Allowlists {
    pub fn from_config(config: &Value) -> Checked<Self> {
        CONFIG.check(config)?;
        Ok(Self(Deserialize::deserialize(&config["allowlists"]).unwrap_or_default()))
    }

    pub fn dids(&self, role: Role) -> &[String] {
        role.allowlist().and_then(|name| self.0.get(name)).map_or(&[], Vec::as_slice)
    }
}
