//! `verify`, for Proof-of-Harness files that other tools made.

use anyhow::Result;
use serde_json::Value;

use super::verification::{Intact, Question, Refusal};

/// The outer error means that the question could not be answered.
pub fn verify(_document: &Value, _question: &Question<'_>) -> Result<Result<Intact, Refusal>> {
    Ok(Err(Refusal::new("UNKNOWN_KIND", "this is not a claw-integrity bundle, proof or audit")))
}
