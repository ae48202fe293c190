//! Receipts: what a gateway, a tool, a witness or the agent recorded about one step of a run.

use super::attestations::{INCLUSION_PROOF, MODEL};
use crate::poh::shape::Shape::*;
use crate::poh::shape::*;
use crate::poh::value::Members;

pub const GATEWAY: Shape = Envelope(
    "gateway_receipt",
    &Closed(&[
        ("receipt_version", V1),
        ("receipt_id gateway_id provider model", NAME),
        ("request_hash_b64u response_hash_b64u", HASH),
        ("tokens_input tokens_output latency_ms", AMOUNT),
        ("timestamp", TIME),
        ("binding?", BINDING),
        ("metadata?", GATEWAY_METADATA),
    ]),
    EXPIRING,
);

/// The bounds within which a gateway's figures are believed.
pub const GATEWAY_FIGURES: Shape =
    Open(&[("tokens_input tokens_output", Integer(0.0, 10_000_000.0)), ("latency_ms", Integer(0.0, 3_600_000.0))]);

pub const WEB: Shape = Envelope(
    "web_receipt",
    &Closed(&[
        ("receipt_version", V1),
        ("receipt_id witness_id", NAME),
        ("source", Among("chatgpt_web claude_web gemini_web other")),
        ("request_hash_b64u response_hash_b64u session_hash_b64u?", HASH),
        ("timestamp", TIME),
        ("binding?", BINDING),
        ("transparency?", Closed(&[("inclusion_proof?", INCLUSION_PROOF), ("anchor_id? anchor_uri?", NAME)])),
        ("metadata?", OBJECT),
    ]),
    EXPIRING,
);

pub const TOOL: Shape = Depends(|receipt| match (receipt.text("envelope_version"), receipt.text("receipt_version")) {
    ("", "2") => &TOOL_V2,
    ("", _) => &TOOL_V1,
    ("2", _) => &CO_SIGNED_TOOL,
    _ => &Envelope("tool_receipt", &TOOL_V1, EXPIRING),
});

pub const SIDE_EFFECT: Shape = Open(&[
    ("receipt_version", V1),
    ("receipt_id", NAME),
    ("effect_class", Among("network_egress filesystem_write external_api_write")),
    ("target_digest? request_digest? response_digest? vendor_id?", TEXT),
    ("hash_algorithm", HASH_NAME),
    ("bytes_written?", AMOUNT),
    ("agent_did", DID),
    ("timestamp", TIME),
    ("binding?", OBJECT),
]);

pub const APPROVAL: Shape = Open(&[
    ("receipt_version", V1),
    ("receipt_id", NAME),
    ("approval_type", Among("explicit_approve explicit_deny auto_approve timeout_deny")),
    ("scope_hash_b64u? plan_hash_b64u? policy_hash_b64u? approver_subject?", TEXT),
    ("capability_minted?", Bool),
    ("agent_did", DID),
    ("timestamp", TIME),
    ("binding?", OBJECT),
]);

pub const DELEGATION: Shape = Open(&[
    ("receipt_version", V1),
    ("receipt_id", NAME),
    ("delegator_did delegate_did", DID),
    ("task_description_hash_b64u delegate_bundle_hash_b64u", HASH),
    ("delegation_policy?", TEXT),
    ("hash_algorithm", HASH_NAME),
    ("delegated_at completed_at?", TIME),
    ("binding?", OBJECT),
]);

/// A verifiable inference receipt, bare or signed.
pub const INFERENCE: Shape = Depends(|receipt| {
    if receipt.has("envelope_type") && !receipt.has("receipt_version") {
        &Envelope("vir_receipt", &BARE_INFERENCE, LASTING)
    } else {
        &BARE_INFERENCE
    }
});

pub const EGRESS_POLICY: Shape = Envelope(
    "egress_policy_receipt",
    &Closed(&[
        ("receipt_version policy_version", V1),
        ("receipt_id", NAME),
        ("policy_hash_b64u effective_policy_hash_b64u?", HASH),
        ("proofed_mode direct_provider_access_blocked", True),
        ("clawproxy_url", URI),
        ("allowed_proxy_destinations allowed_child_destinations", non_empty(&HOST_PATTERN)),
        ("blocked_attempt_count", COUNT),
        ("blocked_attempts_observed", Bool),
        ("hash_algorithm", SHA_256),
        ("agent_did", DID),
        ("timestamp", TIME),
        ("binding", Closed(&[("run_id", NAME), ("event_hash_b64u", HASH)])),
        ("transparency?", TRANSPARENCY),
    ]),
    LASTING,
);

pub const TRANSPARENCY: Shape = Closed(&[
    ("inclusion_proof", INCLUSION_PROOF),
    ("consistency_proof?", CONSISTENCY_PROOF),
    ("anchor_id?", NON_BLANK),
    ("anchor_uri?", URI),
]);

const CONSISTENCY_PROOF: Shape = Closed(&[
    ("proof_version", V1),
    ("log_id", NON_BLANK),
    ("from_tree_size to_tree_size", POSITIVE),
    ("from_root_hash_b64u to_root_hash_b64u", HASH),
    ("consistency_path", list(&HASH)),
    ("metadata?", OBJECT),
]);

const HOST_PATTERN: Shape = Text(
    |host| {
        !host.is_empty()
            && host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'*' | b':' | b'-'))
    },
    "a lower-case host pattern",
);

const BINDING: Shape = Closed(&[
    ("run_id? nonce? policy_hash?", NAME),
    ("event_hash_b64u? token_scope_hash_b64u?", HASH),
    ("span_id? spanId? parent_span_id? parentSpanId? tool_span_id? toolSpanId?", NAME),
    ("phase?", Among("setup planning reasoning execution observation reflection teardown")),
    ("attribution_confidence? attributionConfidence?", NUMBER),
]);

const GATEWAY_METADATA: Shape = Open(&[
    ("model_identity?", MODEL),
    ("model_identity_hash_b64u? x402_payment_auth_hash_b64u?", HASH),
    ("audit_result_refs?", list(&Closed(&[("resource_hash_b64u", HASH), ("resource_type? uri?", TEXT)]))),
    ("x402_payment_ref? x402_currency? x402_network?", NAME),
    ("x402_amount_minor?", COUNT),
    ("log_inclusion_proof?", INCLUSION_PROOF),
    ("kinematic_fingerprint?", TIMING_FINGERPRINT),
    ("sentinel_anomaly_report?", ANOMALY_REPORT),
]);

const TIMING_FINGERPRINT: Shape = Closed(&[
    ("ttft_ms itl_p50_ms itl_p95_ms itl_stddev_ms total_duration_ms?", NUMBER),
    ("chunk_count total_tokens?", INTEGER),
    ("burst_signature_b64u hardware_inferred?", TEXT),
    ("confidence_score?", Number(0.0, 1.0)),
]);

const ANOMALY_REPORT: Shape = Closed(&[
    ("threat_score", Number(0.0, 100.0)),
    (
        "anomaly_type",
        Among("benign prompt_injection_suspected data_exfiltration_topology alien_trajectory model_impersonation"),
    ),
    ("global_prevalence?", INTEGER),
    ("nearest_neighbors?", list(&TEXT)),
    ("confidence?", Number(0.0, 1.0)),
]);

const TOOL_STATUS: Shape = Among("success error timeout");

const TOOL_V1: Shape = Closed(&[
    ("receipt_version", V1),
    ("receipt_id tool_name args_hash_b64u result_hash_b64u agent_did", NAME),
    ("tool_version?", TEXT),
    ("result_status?", TOOL_STATUS),
    ("hash_algorithm", SHA_256),
    ("timestamp", TIME),
    ("latency_ms", AMOUNT),
    ("binding?", Open(&[("run_id? event_hash_b64u? nonce? policy_hash? token_scope_hash_b64u?", TEXT)])),
]);

const TOOL_V2: Shape = Closed(&[
    ("receipt_version", Among("2")),
    ("receipt_id tool_name", NAME),
    ("tool_version?", TEXT),
    ("args_hash_b64u result_hash_b64u args_salt_b64u result_salt_b64u", HASH),
    ("result_status?", TOOL_STATUS),
    ("hash_algorithm", HASH_NAME),
    ("agent_did", DID),
    ("timestamp", TIME),
    ("latency_ms", AMOUNT),
    ("binding?", BINDING),
    ("args_disclosure? result_disclosure?", DISCLOSURE),
]);

const CO_SIGNED_TOOL: Shape = Envelope(
    "tool_receipt",
    &TOOL_V2,
    &[("envelope_version", Among("2")), ("expires_at?", TIME), ("co_signatures?", List(&CO_SIGNATURE, 0, 16))],
);

const CO_SIGNATURE: Shape = Closed(&[
    ("signature_b64u", HASH),
    ("algorithm", ED25519),
    ("signer_did", DID),
    ("issued_at", TIME),
    ("role", Among("proxy approver auditor supervisor")),
]);

const DISCLOSURE_SCHEME: Shape = Among("vir_v2_typed_lexicographical");

const DISCLOSURE: Shape = Closed(&[
    ("disclosure_algorithm", DISCLOSURE_SCHEME),
    ("merkle_root_b64u", HASH),
    ("redacted_leaf_hashes_b64u", list(&HASH)),
    (
        "disclosed_leaves",
        Table(&Closed(&[
            ("type", Among("string number boolean null array object")),
            ("value", Any),
            ("salt_b64u", HASH),
        ])),
    ),
]);

const SCALAR_DISCLOSURE: Shape = Closed(&[
    ("disclosure_algorithm", DISCLOSURE_SCHEME),
    ("merkle_root_b64u", HASH),
    ("redacted_leaf_hashes_b64u", list(&HASH)),
    (
        "disclosed_leaves",
        Table(&Closed(&[("type", Among("string number boolean null")), ("value", Any), ("salt_b64u", HASH)])),
    ),
]);

const CAPTURE_SOURCE: Shape = Among("tls_decrypt gateway interpose preload sni");
const TOKEN: Shape = Length(8, MANY);

const BARE_INFERENCE: Shape = Depends(|receipt| match receipt.text("receipt_version") {
    "2" => &INFERENCE_V2,
    _ => &INFERENCE_V1,
});

const INFERENCE_V1: Shape = Open(&[
    ("receipt_version", V1),
    ("receipt_id provider model", NAME),
    ("source", CAPTURE_SOURCE),
    ("request_hash_b64u response_hash_b64u model_claimed? model_observed?", TEXT),
    ("tokens_input tokens_output latency_ms", AMOUNT),
    ("agent_did", DID),
    ("timestamp", TIME),
    ("binding?", Open(&[("run_id? nonce?", NAME), ("event_hash_b64u?", TOKEN)])),
    (
        "transport_attestation?",
        Closed(&[
            ("source?", CAPTURE_SOURCE),
            ("keylog_present? cipher_spool_present?", Bool),
            ("decrypted_match?", Nullable(&Bool)),
        ]),
    ),
    (
        "process_attestation?",
        Closed(&[("harness_attestation_hash?", Nullable(&TEXT)), ("harness_recheck_match? interpose_active?", Bool)]),
    ),
    ("semantic_attestation?", Closed(&[("tool_calls_count? side_effect_receipts_count? event_chain_len?", AMOUNT)])),
    (
        "selective_disclosure?",
        Open(&[
            ("merkle_root_b64u?", HASH),
            ("leaf_hashes_b64u?", list(&TOKEN)),
            ("disclosed_leaves?", Table(&TOKEN)),
            ("redacted_fields?", list(&NAME)),
        ]),
    ),
    ("merkle_disclosure?", Closed(&[("chain_hash?", NAME), ("event_count?", AMOUNT)])),
    ("metadata?", OBJECT),
]);

const INFERENCE_V2: Shape = Open(&[
    ("receipt_version", Among("2")),
    ("receipt_id provider model?", NAME),
    ("source", CAPTURE_SOURCE),
    ("model_claimed model_observed", TEXT),
    ("request_hash_b64u? response_hash_b64u?", TOKEN),
    ("tokens_input? tokens_output? latency_ms?", AMOUNT),
    ("agent_did", DID),
    ("timestamp", TIME),
    (
        "binding?",
        Open(&[
            ("run_id? nonce? scope?", NAME),
            ("event_hash_b64u? scope_hash_b64u?", TOKEN),
            ("subject? subject_did?", DID),
        ]),
    ),
    (
        "legal_binding",
        Closed(&[
            ("nonce scope_hash_b64u policy_hash_b64u?", TOKEN),
            ("subject_did", DID),
            ("job_id? contract_id? jurisdiction?", TEXT),
        ]),
    ),
    (
        "evidence_conflicts?",
        list(&Closed(&[
            ("field", NAME),
            ("authoritative_source divergent_source", CAPTURE_SOURCE),
            ("authoritative_value divergent_value", Any),
        ])),
    ),
    ("selective_disclosure", SCALAR_DISCLOSURE),
    ("metadata?", OBJECT),
]);
