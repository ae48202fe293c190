//! The names of members that several checks read.

pub const POLICY: &str = "policy_binding";
pub const DATA_HANDLING: &str = "data_handling";
pub const MEASUREMENT: &str = "runner_measurement";
pub const RUNNER_RECEIPT: &str = "runner_attestation_receipt";
pub const SIGNOFFS: &str = "reviewer_signoff_receipts";
pub const EGRESS: &str = "sentinels.egress_policy_receipt";
pub const POLICY_HASH: &str = "effective_policy_hash_b64u";

/// The hashes in a runner's measurement.
pub const ARTIFACTS: &str = "preload_hash_b64u node_preload_sentinel_hash_b64u sentinel_shell_hash_b64u \
                             sentinel_shell_policy_hash_b64u interpose_library_hash_b64u";
