//! Proof-of-Harness files that other tools made.
