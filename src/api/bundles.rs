use jiff::Timestamp;

use super::Error;
use crate::attest::{self, Requirement, Role, Trust};
use crate::canonical::{Digest, json};
use crate::crypto::Did;
use crate::snapshot::Limits;

/// Whom [`verify`] believes, and what it demands.
#[derive(Clone, Debug)]
pub struct Policy {
    trust: Trust,
    requirements: Vec<Requirement>,
}

/// What an authentic bundle says. Authentic is not harmless: demand that with [`Policy::require`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attested {
    /// The agent's root, to compare with [`Manifest::root`](super::Manifest::root). A bundle of a plain scan has none.
    pub root: Option<Digest>,
    /// When the attester began, in seconds since 1970. A bundle never expires, so judge its age yourself.
    pub signed_at: i64,
}

impl Policy {
    /// Believes this owner and this attester, and nobody else. They may be one key.
    pub fn new(owner: Did, attester: Did) -> Self {
        let mut trust = Trust::default();
        trust.pin(Role::Owner, owner);
        trust.pin(Role::Attester, attester);
        Self { trust, requirements: Vec::new() }
    }

    /// Adds a demand on the signed verdicts.
    #[must_use]
    pub fn require(mut self, requirement: Requirement) -> Self {
        self.requirements.push(requirement);
        self
    }
}

/// Checks a bundle that `attest` or `scan --bundle` wrote, as `claw-integrity verify` does.
pub fn verify(bundle: &[u8], policy: &Policy) -> Result<Attested, Error> {
    let limit = Limits::default().bundle_bytes;
    if bundle.len() as u64 > limit {
        return Err(Error::Unreadable(format!("the bundle is larger than the limit of {} MiB", limit >> 20)));
    }
    let document = json::parse_saved(bundle).map_err(|error| Error::Invalid(error.to_string()))?;
    let bundle = attest::verify(&document, Timestamp::now()).map_err(|error| Error::Invalid(error.to_string()))?;
    if bundle.attester().is_none() {
        return Err(Error::Refused("no attester signed this bundle".into()));
    }
    if let Some((did, role)) = bundle.untrusted_signer(&policy.trust) {
        return Err(Error::Refused(format!("the {role} is {did}, whom the policy does not name")));
    }
    for requirement in &policy.requirements {
        requirement.check(&bundle, &policy.trust).map_err(|unmet| Error::Refused(unmet.to_string()))?;
    }
    Ok(Attested { root: bundle.root(), signed_at: bundle.signed_at().as_second() })
}
