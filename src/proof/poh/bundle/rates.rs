//! Claims that a run, or a fleet, stayed within its rate limits.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::value::Members;

const CLAIMS: &str = "rate_limit_claims";
const METERS: [(&str, &str); 3] = [
    ("max_requests", "observed_requests"),
    ("max_tokens_input", "observed_tokens_input"),
    ("max_tokens_output", "observed_tokens_output"),
];

pub fn verify(inquiry: &mut Inquiry, payload: &Value, run: &Run) -> Checked {
    each(payload, CLAIMS, |claim| {
        Code::RateLimitWindowInvalid.unless(
            claim.time("window_start") <= claim.time("window_end"),
            "window_start",
            "is after window_end",
        )?;
        for (limit, observed) in METERS {
            Code::RateLimitClaimInconsistent.unless(
                claim.has(limit) == claim.has(observed),
                limit,
                "and its observed value must come together",
            )?;
            Code::RateLimitExceeded.unless(
                claim.number(observed) <= claim.number(limit),
                observed,
                "is over the limit",
            )?;
        }
        let same_run = claim["run_id"].as_str().zip(run.id).is_none_or(|(claimed, id)| claimed == id);
        Code::RateLimitClaimInconsistent.unless(same_run, "run_id", "is not the run of the event chain")?;
        inquiry.checked("rate claims");
        Ok(())
    })
}

/// Use summed over many bundles, for each agent, scope and window.
#[derive(Default)]
pub struct Totals<'v>(BTreeMap<[&'v str; 5], Usage>);

struct Usage {
    limits: [Option<f64>; 3],
    observed: [f64; 3],
}

impl<'v> Totals<'v> {
    pub fn add(&mut self, payload: &'v Value) -> Checked {
        each(payload, CLAIMS, |claim| {
            let key = [
                payload.text("agent_did"),
                claim.text("scope"),
                claim.text("scope_key"),
                claim.text("window_start"),
                claim.text("window_end"),
            ];
            let limits = METERS.map(|(limit, _)| claim.number(limit));
            let usage = self.0.entry(key).or_insert(Usage { limits, observed: [0.0; 3] });
            for (total, (_, observed)) in usage.observed.iter_mut().zip(METERS) {
                *total += claim.number(observed).unwrap_or_default();
            }
            Code::RateLimitClaimInconsistent.unless(
                usage.limits == limits,
                "",
                "states other limits than an earlier claim on that window",
            )
        })
    }

    pub fn check(&self) -> Checked {
        for Usage { limits, observed } in self.0.values() {
            let within = limits.iter().zip(observed).all(|(limit, total)| limit.is_none_or(|limit| *total <= limit));
            Code::RateLimitExceeded.unless(within, "", "add up to more than a rate limit allows")?;
        }
        Ok(())
    }
}
