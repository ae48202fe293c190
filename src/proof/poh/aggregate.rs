//! Aggregate bundles: the runs of a fleet, which must also agree with each other.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::bundle::causal::{Links, Span};
use super::bundle::rates::Totals;
use super::bundle::{self, receipts};
use super::envelope;
use super::export::{self, Entry};
use super::formats::{AGGREGATE, PLAIN_DID};
use super::inquiry::{CLOCK_SKEW, Inquiry, Tier, Tiers};
use super::refusal::{Checked, Code, Located};
use super::trust::Role;
use super::value::{Members, trim};
use crate::proof::canonical::json::jcs;

const MEMBERS: &str = "payload.artifacts.member_bundles";

pub fn verify(inquiry: &mut Inquiry, signed: &Value) -> Checked<Tier> {
    AGGREGATE.check(signed)?;
    let payload = &signed["payload"];
    PLAIN_DID.check(&signed["signer_did"]).at("signer_did").coded(Code::InvalidDidFormat)?;
    Code::AggregateSignerMismatch.unless(
        signed["signer_did"] == payload["issuer_did"],
        "signer_did",
        "is not the issuer",
    )?;
    let issued = signed.time("issued_at");
    Code::CausalClockContradiction.unless(
        payload.time("created_at") <= issued,
        "payload.created_at",
        "is after issued_at",
    )?;
    inquiry.not_postdated(issued)?;
    inquiry.not_expired(payload.time("expires_at"), CLOCK_SKEW).at("payload")?;
    inquiry.not_expired(signed.time("expires_at"), CLOCK_SKEW)?;
    envelope::check_seal(signed)?;
    inquiry.rests_on(signed.text("signer_did"), Role::Issuer);

    let members = payload["artifacts"].list("member_bundles");
    check_listing(&payload["manifest"], members)?;
    let mut fleet = Fleet::default();
    let mut weakest = Tiers { earned: Tier::Sandbox, claimed: Tier::Sandbox };
    for (index, member) in members.iter().enumerate() {
        let tiers = inquiry.within(&format!("{MEMBERS}[{index}]"), |inquiry| fleet.admit(inquiry, payload, member))?;
        weakest = Tiers { earned: weakest.earned.min(tiers.earned), claimed: weakest.claimed.min(tiers.claimed) };
    }
    fleet.rates.check().at(MEMBERS)?;
    fleet
        .check_summary(inquiry, &payload["metadata"]["fleet_summary"], weakest)
        .at("payload.metadata.fleet_summary")?;

    inquiry.checked("aggregate manifest");
    inquiry.checked("fleet summary");
    if payload["metadata"].as_object().is_some_and(|metadata| metadata.len() > 1) {
        inquiry.unchecked("payload.metadata", "signed, not interpreted beyond the fleet summary");
    }
    Ok(weakest.earned)
}

fn check_listing(manifest: &Value, members: &[Value]) -> Checked {
    let numbered = members.iter().enumerate();
    let entries: Vec<Entry> =
        numbered.map(|(index, member)| Entry::new(&format!("member_bundles/{index}"), member)).collect();
    for pair in entries.windows(2) {
        Code::UnsortedMemberArray.unless(pair[0].hash <= pair[1].hash, MEMBERS, "must be sorted by hash")?;
        Code::AggregateDuplicateMember.unless(pair[0].hash != pair[1].hash, MEMBERS, "holds a member twice")?;
    }
    export::check_manifest(manifest, &entries, Code::AggregateBundleInvalid, Code::HashMismatch).at("payload.manifest")
}

/// What the members admitted so far have said.
#[derive(Default)]
struct Fleet<'v> {
    bundles: HashSet<&'v str>,
    runs: HashSet<&'v str>,
    agents: HashSet<&'v str>,
    /// By the run's namespace and the span's id.
    spans: HashMap<(&'v str, &'v str), Links<'v>>,
    receipts: HashMap<&'v str, Vec<u8>>,
    rates: Totals<'v>,
}

impl<'v> Fleet<'v> {
    fn admit(&mut self, inquiry: &mut Inquiry, aggregate: &Value, member: &'v Value) -> Checked<Tiers> {
        let is_export = member.has("export_version");
        let proof = if is_export { &member["artifacts"]["proof_bundle_envelope"] } else { member };
        let payload = &proof["payload"];
        let events = payload.list("event_chain");
        let run = payload["event_chain"][0].text("run_id");
        let one_run = !events.is_empty() && events.iter().all(|event| event.text("run_id") == run);
        Code::InconsistentRunId.unless(one_run, "", "must have an event chain of exactly one run")?;

        let verify = if is_export { export::verify_member } else { bundle::verify_member };
        let tiers = verify(inquiry, member).coded(Code::AggregateMemberInvalid)?;
        self.compare_receipts(payload, run)?;

        let agent = payload.text("agent_did");
        Code::IdentityConflict.unless(
            aggregate.text("issuer_did") != agent,
            "",
            "is a run of the aggregate's own issuer",
        )?;
        let outlived = member.time("expires_at").is_some_and(|expiry| aggregate.time("expires_at") > Some(expiry));
        Code::AggregateTtlExceedsMember.unless(!outlived, "expires_at", "is before the aggregate's")?;
        Code::AggregateDuplicateBundleId.unless(
            self.bundles.insert(payload.text("bundle_id")),
            "",
            "repeats a bundle id",
        )?;
        Code::AggregateDuplicateRunId.unless(self.runs.insert(run), "", "repeats a run id")?;
        self.agents.insert(agent);
        self.rates.add(payload)?;
        Ok(tiers)
    }

    fn compare_receipts(&mut self, payload: &'v Value, run: &'v str) -> Checked {
        let run = trim(run);
        let namespace =
            run.split_once("::").map(|(prefix, _)| prefix).filter(|prefix| !prefix.is_empty()).unwrap_or(run);
        for (_, receipt) in receipts::gateway_receipts(payload) {
            if let Span { id: Some(id), links, .. } = Span::read(receipt)? {
                let first = self.spans.entry((namespace, id)).or_insert(links);
                Code::CausalAggregateMemberConflict.unless(
                    *first == links,
                    "",
                    "describes a span differently from an earlier receipt",
                )?;
            }
        }
        for (_, receipt) in receipts::gateway_receipts(payload) {
            let content = jcs(&receipt["payload"]);
            let first = self.receipts.entry(receipt["payload"].text("receipt_id")).or_insert_with(|| content.clone());
            Code::CausalAggregateReceiptReplay.unless(
                *first == content,
                "",
                "reuses a receipt id for other content",
            )?;
        }
        Ok(())
    }

    fn check_summary(&self, inquiry: &mut Inquiry, summary: &Value, weakest: Tiers) -> Checked {
        for (name, count) in [
            ("total_members", self.bundles.len()),
            ("unique_agents", self.agents.len()),
            ("total_runs", self.runs.len()),
        ] {
            Code::FleetSummaryMismatch.unless(
                summary.number(name) == Some(count as f64),
                name,
                &format!("must be {count}"),
            )?;
        }
        let Some(stated) = summary.get("fleet_proof_tier").filter(|stated| **stated != weakest.earned.name()) else {
            return Ok(());
        };
        Code::FleetSummaryMismatch.unless(
            *stated == weakest.claimed.name(),
            "fleet_proof_tier",
            &format!("must be {:?}", weakest.earned.name()),
        )?;
        // The stated tier holds only for someone who trusts more signers than this user does.
        inquiry.rests_on_every(Role::Attester);
        Ok(())
    }
}
