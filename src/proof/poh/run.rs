//! The run that the rest of a bundle must be about.

use std::collections::HashSet;

use serde_json::Value;

use super::refusal::{Checked, Code};
use super::value::Members;

pub struct Run<'v> {
    pub agent: &'v str,
    pub bundle_id: &'v str,
    /// `None` if the bundle has no event chain.
    pub id: Option<&'v str>,
    pub events: &'v [Value],
    pub hashes: HashSet<&'v str>,
}

impl Run<'_> {
    /// Requires a `binding` that names this run and one of its events.
    pub fn require_binding(&self, binding: &Value) -> Checked {
        let mismatch = Code::ReceiptBindingMismatch;
        mismatch.unless(
            self.id == Some(binding.text("run_id")),
            "binding.run_id",
            "is not the run of the event chain",
        )?;
        mismatch.unless(
            self.has_event(binding.text("event_hash_b64u")),
            "binding.event_hash_b64u",
            "is not an event of the chain",
        )
    }

    pub fn has_event(&self, hash: &str) -> bool {
        self.hashes.contains(hash)
    }

    pub fn require_agent(&self, receipt: &Value) -> Checked {
        Code::ProofBundleAgentMismatch.unless(
            receipt.text("agent_did") == self.agent,
            "agent_did",
            "is not the bundle's agent",
        )
    }
}
