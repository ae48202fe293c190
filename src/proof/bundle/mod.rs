//! Signed proof bundles: writing them, verifying them, and whom to believe.
//!
//! The owner signs a [`statement`] about what is to be checked. The attester signs an
//! [`attestation`] about what it found. A bundle holds both, and whatever they bind by hash.

mod attestation;
pub mod audit;
mod error;
mod events;
mod explain;
pub mod foreign;
mod intact;
mod job;
mod local;
mod policy;
mod private_report;
mod requirement;
mod statement;
mod task;
mod trust;
mod verdict;
mod verify;

pub use attestation::{Method, SandboxUsed};
pub use events::Happening;
pub use explain::{tally, unsigned};
pub use intact::{Intact, Objection, Refusal};
pub use job::{AcceptedJob, JobError, accept_job, seal_job};
pub use local::{Run, sign_agent, sign_run, sign_verdicts};
pub use policy::{Answer, LocalAgent, Policy};
pub use private_report::{OpenError, PrivateReport};
pub use requirement::Requirement;
pub use task::{TaskClaim, TaskOutcome, TaskRun};
pub use trust::{Role, Trust};
pub use verdict::Verdict;
pub use verify::{Verified, is_bundle, verify};

/// How far two honest machines' clocks may be apart.
const CLOCK_SKEW: jiff::SignedDuration = jiff::SignedDuration::from_mins(5);

/// 128 random bits as 32 hexadecimal digits.
fn random_id() -> String {
    data_encoding::HEXLOWER.encode(&crate::crypto::Secret::random().expose()[..16])
}

/// The `harness` member of what we sign.
fn harness() -> serde_json::Value {
    serde_json::json!({"id": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}

#[cfg(test)]
mod tests;
