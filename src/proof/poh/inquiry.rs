//! What one verification has established so far.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::refusal::{Checked, Code, Located, Refusal, join};
use super::trust::{Allowlists, Policy, Role};
use super::value::Millis;

/// How far another machine's clock may be from ours.
pub const CLOCK_SKEW: Millis = 5 * 60 * 1000;

/// What is known of an intact file.
#[derive(Debug)]
pub struct Evidence {
    pub tier: Option<Tier>,
    pub signed_at: Option<Millis>,
    pub signers: Vec<Signer>,
    /// The kinds of component that were verified.
    pub checked: BTreeSet<&'static str>,
    pub unchecked: BTreeSet<String>,
    /// Members that anyone could have changed without breaking a signature.
    pub unsigned: BTreeSet<String>,
}

impl Evidence {
    /// The reference verifier's code for the first required signer who is missing from its allowlist.
    pub fn distrust(&self, allowlists: &Allowlists) -> Option<Code> {
        let mut strangers = self.signers.iter().filter(|signer| signer.required && !signer.trusted);
        strangers.find(|signer| signer.role.allowlist().is_some()).map(|signer| match signer.role {
            Role::Attester => Code::FleetSummaryMismatch,
            role if allowlists.dids(role).is_empty() => Code::DependencyNotConfigured,
            Role::Gateway if self.tier.is_some() => Code::ReceiptVerificationFailed,
            _ => Code::ClaimNotFound,
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Signer {
    pub did: String,
    pub role: Role,
    pub trusted: bool,
    /// Whether the file stands or falls by this signer's word.
    pub required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    SelfSigned,
    Gateway,
    Sandbox,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::SelfSigned => "self",
            Self::Gateway => "gateway",
            Self::Sandbox => "sandbox",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tiers {
    /// By the signers whom the user trusts.
    pub earned: Tier,
    /// If every signer were trusted.
    pub claimed: Tier,
}

impl Tiers {
    pub fn raise(&mut self, tier: Tier, trusted: bool) {
        self.claimed = self.claimed.max(tier);
        if trusted {
            self.earned = self.earned.max(tier);
        }
    }
}

pub struct Inquiry<'a> {
    policy: &'a Policy<'a>,
    /// Path of the nested document being read.
    scope: String,
    /// The agent whose bundle is being read.
    agent: Option<String>,
    signers: BTreeMap<(Role, String), Signer>,
    checked: BTreeSet<&'static str>,
    unchecked: BTreeSet<String>,
    unsigned: BTreeSet<String>,
    objection: Option<Refusal>,
}

impl<'a> Inquiry<'a> {
    pub fn new(policy: &'a Policy<'a>) -> Self {
        Self {
            policy,
            scope: String::new(),
            agent: None,
            signers: BTreeMap::new(),
            checked: BTreeSet::new(),
            unchecked: BTreeSet::new(),
            unsigned: BTreeSet::new(),
            objection: None,
        }
    }

    pub fn now(&self) -> Millis {
        self.policy.now
    }

    /// Runs checks on a nested member, so that notes and refusals name it.
    pub fn within<T>(&mut self, member: &str, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let inner = join(&self.scope, member);
        let outer = std::mem::replace(&mut self.scope, inner);
        let outcome = check(self);
        self.scope = outer;
        outcome.at(member)
    }

    /// Keeps a refusal for the end, so that a fault with a well-known code is reported first.
    pub fn object(&mut self, outcome: Checked) {
        if self.objection.is_none() {
            self.objection = outcome.at(&self.scope).err();
        }
    }

    pub fn set_agent(&mut self, did: &str) {
        self.agent = Some(did.to_owned());
    }

    /// Records a good signature, and tells whether its signer is trusted in that role.
    pub fn signed_by(&mut self, did: &str, role: Role) -> bool {
        // Trusting an agent must not let it vouch for its own run.
        let vouches_for_itself = role.allowlist().is_some() && self.agent.as_deref() == Some(did);
        let trusts = if vouches_for_itself { self.policy.trusts_outright } else { self.policy.trusts };
        let trusted = self.policy.allowlists.dids(role).iter().any(|listed| listed == did) || trusts(did, role);
        let signer = Signer { did: did.to_owned(), role, trusted, required: false };
        self.signers.entry((role, did.to_owned())).or_insert(signer).trusted &= trusted;
        trusted
    }

    /// Like `signed_by`, for a signer without whom the file is not accepted.
    pub fn rests_on(&mut self, did: &str, role: Role) -> bool {
        let trusted = self.signed_by(did, role);
        self.signers.entry((role, did.to_owned())).and_modify(|signer| signer.required = true);
        trusted
    }

    pub fn rests_on_every(&mut self, role: Role) {
        for signer in self.signers.values_mut().filter(|signer| signer.role == role) {
            signer.required = true;
        }
    }

    pub fn checked(&mut self, component: &'static str) {
        self.checked.insert(component);
    }

    pub fn unchecked(&mut self, member: &str, remark: &str) {
        self.unchecked.insert(self.note(member, remark));
    }

    pub fn unsigned(&mut self, member: &str, remark: &str) {
        self.unsigned.insert(self.note(member, remark));
    }

    pub fn not_expired(&self, expiry: Option<Millis>, skew: Millis) -> Checked {
        Code::ExpiredTtl.unless(expiry.is_none_or(|expiry| self.now() <= expiry + skew), "expires_at", "has passed")
    }

    pub fn not_postdated(&self, issued: Option<Millis>) -> Checked {
        Code::FutureTimestampPoisoning.unless(issued <= Some(self.now() + CLOCK_SKEW), "issued_at", "is in the future")
    }

    pub fn conclude(self, tier: Option<Tier>, signed_at: Option<Millis>) -> Checked<Evidence> {
        let Self { signers, checked, unchecked, unsigned, objection, .. } = self;
        let signers = signers.into_values().collect();
        objection.map_or(Ok(Evidence { tier, signed_at, signers, checked, unchecked, unsigned }), Err)
    }

    fn note(&self, member: &str, remark: &str) -> String {
        match (join(&self.scope, member), remark) {
            (path, "") => path,
            (path, _) if member.is_empty() || path.is_empty() => remark.to_owned(),
            (path, _) => format!("{path} ({remark})"),
        }
    }
}
