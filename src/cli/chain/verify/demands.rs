//! What the user asks of a file beyond its being intact.

use jiff::{SignedDuration, Timestamp};

use super::answer::Answer;
use crate::attest::{Requirement, Role, Trust, Verified};
use crate::canonical::Digest;
use crate::cli::verification::{Intact, Refusal, Signer};
use crate::manifest::{Agent, diff};

pub struct Demands {
    pub trust: Trust,
    pub any_signer: bool,
    pub root: Option<Digest>,
    /// The agent on this machine that the file must be about.
    pub agent: Option<Agent>,
    /// Its settings that a root covers only in part.
    pub unchecked_settings: Vec<String>,
    pub max_age: Option<SignedDuration>,
    pub requirements: Vec<Requirement>,
    pub now: Timestamp,
}

impl Demands {
    /// `bundle` is present if the file is one of our own bundles.
    pub fn judge(&self, mut intact: Intact, bundle: Option<&Verified>) -> Answer {
        let met = self
            .check_pins(&intact)
            .and_then(|()| self.check_root(&mut intact, bundle))
            .and_then(|()| self.check_age(&intact))
            .and_then(|()| self.check_requirements(bundle));
        if self.any_signer && !intact.signers.is_empty() {
            intact.unchecked.insert(0, "who signed: --any-signer accepts a key that anyone could have made".into());
        }
        // A key that vouches for its own run must have been named an attester outright.
        let is_stranger = |signer: &&Signer| match signer.role {
            Role::Attester if intact.distrust_code.is_some() && !signer.allowlisted => {
                !self.trust.allows_outright(&signer.did, signer.role)
            }
            _ => !self.trusts(signer),
        };
        let strangers: Vec<_> =
            intact.signers.iter().filter(is_stranger).map(|signer| (signer.did, signer.role)).collect();
        match met {
            Err(refusal) => Answer::Unmet(intact, refusal),
            Ok(()) if self.any_signer || (strangers.is_empty() && intact.distrust_code.is_none()) => {
                Answer::Accepted(intact)
            }
            Ok(()) => Answer::Untrusted(intact, strangers),
        }
    }

    pub fn trusts(&self, signer: &Signer) -> bool {
        signer.allowlisted || self.trust.allows(&signer.did, signer.role)
    }

    fn check_pins(&self, intact: &Intact) -> Result<(), Refusal> {
        for role in [Role::Owner, Role::Attester].into_iter().filter(|&role| self.trust.pins_role(role)) {
            let mut signers = intact.signers.iter().filter(|signer| signer.role == role).peekable();
            if signers.peek().is_none() {
                return Err(Refusal::new(
                    "SIGNER_MISMATCH",
                    format_args!("--{role} was given, but no {role} signed this"),
                ));
            }
            if let Some(other) = signers.find(|signer| self.trust.pins_out(&signer.did, role)) {
                return Err(Refusal::new(
                    "SIGNER_MISMATCH",
                    format_args!("the {role} is {}, not the key given with --{role}", other.did),
                ));
            }
        }
        Ok(())
    }

    fn check_root(&self, intact: &mut Intact, bundle: Option<&Verified>) -> Result<(), Refusal> {
        let mismatch = |reason: String| Err(Refusal::new("ROOT_MISMATCH", reason));
        let Some(root) = intact.root else {
            let is_demanded = self.root.is_some() || self.agent.is_some();
            return if is_demanded { mismatch("the file commits to no agent's root".into()) } else { Ok(()) };
        };
        match self.root {
            Some(wanted) if wanted != root => {
                return mismatch(format!("it is about the agent with root {root}, not {wanted}"));
            }
            Some(_) => intact.checked.push("the root is the one given with --root".into()),
            None => {}
        }
        let Some(agent) = &self.agent else { return Ok(()) };
        if !self.unchecked_settings.is_empty() {
            let paths = self.unchecked_settings.join(", ");
            intact
                .unchecked
                .push(format!("whatever could be a secret in these settings, which a root leaves out: {paths}"));
        }
        let here = agent.manifest();
        // A manifest in the clear can be compared whatever its salts.
        match bundle.and_then(Verified::manifest).map(|signed| diff::between(signed, here)) {
            Some(differences) if !differences.is_empty() => {
                let differences: Vec<_> = differences.iter().map(ToString::to_string).collect();
                return mismatch(format!("it is not about the agent as it is now: {}", differences.join("; ")));
            }
            None if here.root() != root => {
                return mismatch(format!(
                    "it is not about this agent, whose root is {}; --tools, --mode and --salt must be as when it was made",
                    here.root()
                ));
            }
            _ => {}
        }
        // These lie outside the root, but a verdict on other files meets no demand. A job's hash is blinded.
        let in_the_clear = bundle.filter(|bundle| bundle.manifest().is_some() && !self.requirements.is_empty());
        let judged = in_the_clear.and_then(|bundle| bundle.verdicts().iter().find(|it| it.is_about_bootstrap_files()));
        if judged.is_some_and(|verdict| verdict.subject.hash_b64u != agent.workspace().files.hash()) {
            return mismatch("IDENTITY.md, BOOTSTRAP.md or a hook has changed since the verdicts".into());
        }
        intact.checked.push("it is about the agent that you named, as it is on disk now".into());
        intact
            .unchecked
            .insert(0, "later changes to IDENTITY.md, hooks, USER.md and memory, which are outside the root".into());
        Ok(())
    }

    fn check_age(&self, intact: &Intact) -> Result<(), Refusal> {
        match (self.max_age, intact.signed_at) {
            (Some(_), None) => Err(Refusal::new("TOO_OLD", "--max-age was given, but the file has no signed time")),
            (Some(max_age), Some(at)) if self.now.duration_since(at) > max_age => {
                Err(Refusal::new("TOO_OLD", format_args!("it was signed at {at}, more than {max_age:#} ago")))
            }
            _ => Ok(()),
        }
    }

    fn check_requirements(&self, bundle: Option<&Verified>) -> Result<(), Refusal> {
        const CODE: &str = "REQUIREMENT_NOT_MET";
        self.requirements.iter().try_for_each(|requirement| {
            let bundle = bundle
                .ok_or_else(|| Refusal::new(CODE, "--require needs the signed verdicts of a claw-integrity bundle"))?;
            requirement.check(bundle, &self.trust).map_err(|unmet| Refusal::new(CODE, unmet))
        })
    }
}
