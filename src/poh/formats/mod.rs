//! The shapes of the Proof-of-Harness documents.

pub mod attestations;
pub mod bundles;
pub mod receipts;
