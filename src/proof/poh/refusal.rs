//! Why a file is refused, in the reason codes that Proof-of-Harness tools share.

use std::fmt;

use serde_json::Value;

use super::value::Members;

pub type Checked<T = ()> = Result<T, Refusal>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    pub code: Code,
    /// Path of the member at fault; empty for the whole file.
    pub field: String,
    /// Reads as a sentence after `field`.
    pub reason: String,
}

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    AggregateBundleInvalid = "AGGREGATE_BUNDLE_INVALID",
    AggregateDuplicateBundleId = "AGGREGATE_DUPLICATE_BUNDLE_ID",
    AggregateDuplicateMember = "AGGREGATE_DUPLICATE_MEMBER",
    AggregateDuplicateRunId = "AGGREGATE_DUPLICATE_RUN_ID",
    AggregateMemberInvalid = "AGGREGATE_MEMBER_INVALID",
    AggregateSignerMismatch = "AGGREGATE_SIGNER_MISMATCH",
    AggregateTtlExceedsMember = "AGGREGATE_TTL_EXCEEDS_MEMBER",
    CausalAggregateMemberConflict = "CAUSAL_AGGREGATE_MEMBER_CONFLICT",
    CausalAggregateReceiptReplay = "CAUSAL_AGGREGATE_RECEIPT_REPLAY",
    CausalBindingFieldConflict = "CAUSAL_BINDING_FIELD_CONFLICT",
    CausalBindingNormalizationFailed = "CAUSAL_BINDING_NORMALIZATION_FAILED",
    CausalClockContradiction = "CAUSAL_CLOCK_CONTRADICTION",
    CausalConfidenceEvidenceInconsistent = "CAUSAL_CONFIDENCE_EVIDENCE_INCONSISTENT",
    CausalConfidenceOutOfRange = "CAUSAL_CONFIDENCE_OUT_OF_RANGE",
    CausalCycleDetected = "CAUSAL_CYCLE_DETECTED",
    CausalGraphDisconnected = "CAUSAL_GRAPH_DISCONNECTED",
    CausalHumanApprovalOrphaned = "CAUSAL_HUMAN_APPROVAL_ORPHANED",
    CausalPhaseInvalid = "CAUSAL_PHASE_INVALID",
    CausalPhaseTransitionInvalid = "CAUSAL_PHASE_TRANSITION_INVALID",
    CausalReceiptReplayDetected = "CAUSAL_RECEIPT_REPLAY_DETECTED",
    CausalReferenceDangling = "CAUSAL_REFERENCE_DANGLING",
    CausalSideEffectOrphaned = "CAUSAL_SIDE_EFFECT_ORPHANED",
    CausalSpanReuseConflict = "CAUSAL_SPAN_REUSE_CONFLICT",
    ClaimNotFound = "CLAIM_NOT_FOUND",
    CoSignatureInvalid = "CO_SIGNATURE_INVALID",
    CommitMessageInvalid = "COMMIT_MESSAGE_INVALID",
    DependencyNotConfigured = "DEPENDENCY_NOT_CONFIGURED",
    DisclosureRootMismatch = "DISCLOSURE_ROOT_MISMATCH",
    DisclosureTypeMismatch = "DISCLOSURE_TYPE_MISMATCH",
    EvidenceMismatch = "EVIDENCE_MISMATCH",
    ExpiredTtl = "EXPIRED_TTL",
    FleetSummaryMismatch = "FLEET_SUMMARY_MISMATCH",
    FutureTimestampPoisoning = "FUTURE_TIMESTAMP_POISONING",
    HashMismatch = "HASH_MISMATCH",
    IdentityConflict = "IDENTITY_CONFLICT",
    InclusionProofInvalid = "INCLUSION_PROOF_INVALID",
    InconsistentRunId = "INCONSISTENT_RUN_ID",
    InvalidDidFormat = "INVALID_DID_FORMAT",
    MalformedEnvelope = "MALFORMED_ENVELOPE",
    MissingRequiredField = "MISSING_REQUIRED_FIELD",
    // Ours alone: a claw-integrity bundle, cut off from the members that its rules need.
    NestedStrictBundle = "NESTED_STRICT_BUNDLE",
    PromptCommitmentMismatch = "PROMPT_COMMITMENT_MISMATCH",
    ProofBundleAgentMismatch = "PROOF_BUNDLE_AGENT_MISMATCH",
    RateLimitClaimInconsistent = "RATE_LIMIT_CLAIM_INCONSISTENT",
    RateLimitExceeded = "RATE_LIMIT_EXCEEDED",
    RateLimitWindowInvalid = "RATE_LIMIT_WINDOW_INVALID",
    ReceiptBindingMismatch = "RECEIPT_BINDING_MISMATCH",
    ReceiptVerificationFailed = "RECEIPT_VERIFICATION_FAILED",
    Revoked = "REVOKED",
    SchemaValidationFailed = "SCHEMA_VALIDATION_FAILED",
    SignatureInvalid = "SIGNATURE_INVALID",
    UnknownAlgo = "UNKNOWN_ALGO",
    UnknownAlgorithm = "UNKNOWN_ALGORITHM",
    UnknownEnvelopeType = "UNKNOWN_ENVELOPE_TYPE",
    UnknownEnvelopeVersion = "UNKNOWN_ENVELOPE_VERSION",
    UnknownHashAlgorithm = "UNKNOWN_HASH_ALGORITHM",
    UnknownType = "UNKNOWN_TYPE",
    UnknownVersion = "UNKNOWN_VERSION",
    UnsortedMemberArray = "UNSORTED_MEMBER_ARRAY",
    UrmMismatch = "URM_MISMATCH",
    UrmMissing = "URM_MISSING",
}

impl Code {
    pub fn because(self, field: &str, reason: impl Into<String>) -> Refusal {
        Refusal { code: self, field: field.to_owned(), reason: reason.into() }
    }

    /// Refuses with this code unless the condition holds.
    pub fn unless(self, holds: bool, field: &str, reason: &str) -> Checked {
        if holds { Ok(()) } else { Err(self.because(field, reason)) }
    }

    /// Refuses with this code unless `owner[name]` is one of these strings.
    pub fn unless_among(self, owner: &Value, name: &str, allowed: &[&str]) -> Checked {
        if allowed.iter().any(|word| owner[name] == *word) {
            return Ok(());
        }
        Err(self.because(name, format!("must be \"{}\"", allowed.join("\" or \""))))
    }
}

/// Adjusts a refusal on its way up from a nested member.
pub trait Located: Sized {
    fn at(self, parent: &str) -> Self;
    fn coded(self, code: Code) -> Self;
}

impl<T> Located for Checked<T> {
    fn at(self, parent: &str) -> Self {
        self.map_err(|refusal| Refusal { field: join(parent, &refusal.field), ..refusal })
    }

    fn coded(self, code: Code) -> Self {
        self.map_err(|refusal| Refusal { code, ..refusal })
    }
}

/// Checks every item of the array `owner[name]`, which may be absent.
pub fn each<'v>(owner: &'v Value, name: &str, mut check: impl FnMut(&'v Value) -> Checked) -> Checked {
    for (index, item) in owner.list(name).iter().enumerate() {
        if let refused @ Err(_) = check(item) {
            return refused.at(&format!("{name}[{index}]"));
        }
    }
    Ok(())
}

pub fn join(parent: &str, child: &str) -> String {
    let bare = parent.is_empty() || child.is_empty() || child.starts_with('[');
    format!("{parent}{}{child}", if bare { "" } else { "." })
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = if self.field.is_empty() { "the file" } else { &self.field };
        write!(f, "{subject} {}", self.reason)
    }
}
