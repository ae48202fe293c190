//! `verify`, for Proof-of-Harness files that other tools made.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::input;
use super::question::Question;
use crate::attest::{Intact, Refusal, Role, Signer};
use crate::poh::{self, Allowlists, Evidence, Kind, OutsideUrm, Policy};

/// The outer error means that the question could not be answered.
pub fn verify(document: &Value, question: &Question<'_>) -> Result<Result<Intact, Refusal>> {
    let Some(kind) = poh::recognise(document) else {
        if document.get("urm_version").is_some() {
            return Ok(Err(Refusal::new(
                "UNKNOWN_KIND",
                "a URM is not signed; verify its bundle and name this file with --urm",
            )));
        }
        return Ok(Err(Refusal::new(
            "UNKNOWN_KIND",
            "this is not a bundle, attestation, proof, audit or commit signature",
        )));
    };
    ensure!(
        !question.has_byte_order_mark,
        "the file starts with a byte order mark, which Proof-of-Harness tools refuse; save it as UTF-8 without one"
    );
    let allowlists = question.config.map(Allowlists::from_config).transpose().context("--config")?.unwrap_or_default();
    let beside = match (kind, question.urm) {
        (Kind::ProofBundle, None) => urm_beside(question.path, question.max_bytes)?,
        _ => None,
    };
    let urm = question.urm.map(OutsideUrm::Named).or(beside.as_ref().map(OutsideUrm::Beside));
    let policy = Policy {
        now: question.now.as_millisecond(),
        allowlists: &allowlists,
        trusts: &|did, role| did.parse().is_ok_and(|did| question.trust.allows(&did, our_role(role))),
        trusts_outright: &|did, role| did.parse().is_ok_and(|did| question.trust.allows_outright(&did, our_role(role))),
    };
    Ok(match poh::verify(kind, document, urm, &policy) {
        Ok(evidence) => Ok(describe(kind, &evidence, &allowlists)?),
        Err(refusal) => Err(Refusal {
            details: members([("kind", json!(kind.name())), ("field", json!(refusal.field))]),
            ..Refusal::new(refusal.code.name(), &refusal)
        }),
    })
}

/// Reads `X-urm.json`, if the bundle is `X-bundle.json` and there is one.
fn urm_beside(bundle: &Path, max_bytes: u64) -> Result<Option<Value>> {
    let stem = bundle.file_name().and_then(|name| name.to_str()?.strip_suffix("-bundle.json"));
    let path = stem.map(|stem| bundle.with_file_name(format!("{stem}-urm.json"))).filter(|path| path.exists());
    path.map(|path| input::read_json(&path, max_bytes)).transpose()
}

fn our_role(role: poh::Role) -> Role {
    use poh::Role::*;
    match role {
        Issuer | Agent | Committer | PolicyIssuer | Approver => Role::Owner,
        Gateway | WebWitness | Attester | ExecutionAttester | DerivationAttester | Tool | CoSigner | Log => {
            Role::Attester
        }
        Auditor | Reviewer => Role::Auditor,
    }
}

fn describe(kind: Kind, evidence: &Evidence, allowlists: &Allowlists) -> Result<Intact> {
    let mut signers: Vec<Signer> = Vec::new();
    let mut unchecked: Vec<String> = evidence.unchecked.iter().cloned().collect();
    let mut strangers: BTreeSet<poh::Role> = BTreeSet::new();
    for signer in &evidence.signers {
        // Pinning an attester must find the one whose word raised the tier.
        if signer.required || (signer.trusted && signer.role == poh::Role::Attester) {
            let allowlisted = allowlists.dids(signer.role).contains(&signer.did);
            signers.push(Signer { did: signer.did.parse()?, role: our_role(signer.role), allowlisted });
        }
        if !signer.trusted && (!signer.required || signer.role == poh::Role::Gateway) {
            strangers.insert(signer.role);
        }
    }
    if !strangers.is_empty() {
        let roles: Vec<String> =
            strangers.iter().filter_map(|role| Some(json!(role).as_str()?.replace('_', " "))).collect();
        unchecked
            .push(format!("who holds the untrusted keys, which raise no tier, in these roles: {}", roles.join(", ")));
    }
    unchecked.extend(evidence.unsigned.iter().map(|note| format!("unsigned: {note}")));

    let label = kind.name().replace("_sig", "_signature").replace('_', " ");
    let headline = match evidence.tier {
        Some(tier) => format!("Proof-of-Harness {label}, tier {}", tier.name()),
        None => format!("Proof-of-Harness {label}"),
    };
    Ok(Intact {
        kind: kind.name(),
        headline,
        signers,
        distrust_code: evidence.distrust(allowlists).map(poh::Code::name),
        signed_at: evidence.signed_at.and_then(|time| Timestamp::from_millisecond(time).ok()),
        checked: evidence.checked.iter().map(ToString::to_string).collect(),
        unchecked,
        details: members([
            ("proof_tier", json!(evidence.tier.map(poh::Tier::name))),
            ("signatures", json!(evidence.signers)),
            ("unsigned", json!(evidence.unsigned)),
        ]),
        ..Intact::default()
    })
}

fn members<const N: usize>(members: [(&str, Value); N]) -> Map<String, Value> {
    members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
