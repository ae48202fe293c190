//! Proof bundles, the documents that they commit to, and the containers that carry them.

use serde_json::Value;

use super::{attestations, receipts};
use crate::poh::shape::Shape::*;
use crate::poh::shape::*;
use crate::poh::value::{Members, is_digits};

pub const PROOF: Shape = Envelope(
    "proof_bundle",
    &Closed(&[
        ("bundle_version", V1),
        ("bundle_id", NAME),
        ("agent_did", DID),
        ("eip8004_agent_id?", Text(is_digits, "decimal digits")),
        ("eip8004_registry?", Text(is_registry_address, "eip155:CHAIN:0xADDRESS")),
        ("urm?", URM_REFERENCE),
        ("event_chain?", non_empty(&EVENT)),
        ("receipts?", non_empty(&RECEIPT)),
        ("vir_receipts?", non_empty(&receipts::INFERENCE)),
        ("web_receipts?", non_empty(&receipts::WEB)),
        ("tool_receipts?", List(&receipts::TOOL, 0, 1000)),
        ("side_effect_receipts?", List(&receipts::SIDE_EFFECT, 0, 1000)),
        ("human_approval_receipts?", List(&receipts::APPROVAL, 0, 1000)),
        ("delegation_receipts?", List(&receipts::DELEGATION, 0, 1000)),
        ("rate_limit_claims?", List(&RATE_CLAIM, 0, 256)),
        ("attestations?", non_empty(&attestations::AGENT)),
        ("coverage_attestations?", list(&attestations::COVERAGE)),
        ("binary_semantic_evidence_attestations?", list(&attestations::BINARY_EVIDENCE)),
        ("metadata?", Open(&[("harness?", HARNESS), ("sentinels?", SENTINELS)])),
    ]),
    EXPIRING,
);

pub const URM: Shape = Closed(&[
    ("urm_version", V1),
    ("urm_id run_id", NAME),
    ("agent_did", DID),
    ("issued_at", TIME),
    (
        "harness",
        Closed(&[("id version", NAME), ("runtime?", TEXT), ("config_hash_b64u?", HASH), ("metadata?", OBJECT)]),
    ),
    ("inputs outputs", list(&URM_ITEM)),
    ("event_chain_root_hash_b64u? receipts_root_hash_b64u? proof_bundle_hash_b64u?", HASH),
    ("metadata?", OBJECT),
]);

pub const PROMPT_PACK: Shape = Closed(&[
    ("prompt_pack_version", V1),
    ("prompt_pack_id?", NAME),
    ("hash_algorithm", SHA_256),
    ("prompt_root_hash_b64u", HASH),
    ("entries", List(&PROMPT_ENTRY, 0, 256)),
]);

pub const PROMPT_REPORT: Shape = Closed(&[
    ("system_prompt_report_version", V1),
    ("report_id run_id", NAME),
    ("agent_did", DID),
    ("issued_at", TIME),
    ("hash_algorithm", SHA_256),
    ("prompt_root_hash_b64u?", HASH),
    ("calls", List(&PROMPT_CALL, 0, 512)),
]);

pub const EXPORT: Shape = Closed(&[
    ("export_version", V1),
    ("export_id", NAME),
    ("created_at issued_at expires_at?", TIME),
    ("issuer_did", DID),
    ("manifest", MANIFEST),
    ("artifacts", EXPORT_ARTIFACTS),
    ("bundle_hash_b64u signature_b64u", HASH),
    ("hash_algorithm", SHA_256),
    ("algorithm", ED25519),
    ("metadata?", OBJECT),
]);

pub const AGGREGATE: Shape = Envelope(
    "aggregate_bundle",
    &Closed(&[
        ("aggregate_version", V1),
        ("aggregate_id", NAME),
        ("created_at expires_at?", TIME),
        ("issuer_did", DID),
        ("manifest", MANIFEST),
        ("artifacts", Closed(&[("member_bundles", List(&MEMBER, 1, 1000))])),
        ("metadata", Open(&[("fleet_summary", FLEET_SUMMARY)])),
    ]),
    EXPIRING,
);

/// Older tools put unsigned notes among the gateway receipts. They count for nothing.
pub fn is_raw_receipt(receipt: &Value) -> bool {
    receipt.has("receipt_type") && !receipt.has("envelope_type")
}

const RECEIPT: Shape = Depends(|receipt| if is_raw_receipt(receipt) { &Any } else { &receipts::GATEWAY });

const MEMBER: Shape = Depends(|member| if member.has("export_version") { &EXPORT } else { &PROOF });

const URM_REFERENCE: Shape =
    Closed(&[("urm_version", V1), ("urm_id resource_type", NAME), ("resource_hash_b64u", HASH), ("metadata?", OBJECT)]);

const URM_ITEM: Shape = Closed(&[
    ("type", NAME),
    ("hash_b64u", HASH),
    ("content_type? path?", TEXT),
    ("uri?", URI),
    ("size_bytes?", COUNT),
    ("metadata?", OBJECT),
]);

const EVENT: Shape = Closed(&[
    ("event_id run_id event_type", NAME),
    ("timestamp", TIME),
    ("payload_hash_b64u event_hash_b64u", HASH),
    ("prev_hash_b64u", Nullable(&HASH)),
]);

const RATE_CLAIM: Shape = Closed(&[
    ("claim_version", V1),
    ("scope", Among("agent model tool")),
    ("scope_key run_id?", NAME),
    ("window_start window_end", TIME),
    ("max_requests observed_requests", AMOUNT),
    ("max_tokens_input? observed_tokens_input?", AMOUNT),
    ("max_tokens_output? observed_tokens_output?", AMOUNT),
]);

const HARNESS: Shape = Open(&[("id version", NAME), ("runtime?", TEXT), ("config_hash_b64u?", HASH)]);

const SENTINELS: Shape = Closed(&[
    ("interpose_active", Bool),
    ("shell_events? fs_events? net_events? net_suspicious? preload_llm_events?", AMOUNT),
    ("interpose_events? interpose_gateway? interpose_transcript?", AMOUNT),
    ("interpose_tool_calls? interpose_anomalies? vir_receipts?", AMOUNT),
    ("tls_sni_events? tls_sni_receipts? tls_decrypt_receipts?", AMOUNT),
    ("runtime_profile? runtime_hygiene? interpose_state?", OBJECT),
    ("egress_policy_receipt?", receipts::EGRESS_POLICY),
]);

const PROMPT_ENTRY: Shape = Closed(&[
    ("entry_id", Length(1, 256)),
    ("content_hash_b64u", HASH),
    ("content_type?", Length(0, 128)),
    ("size_bytes?", COUNT),
]);

const PROMPT_CALL: Shape = Closed(&[
    ("event_id", NAME),
    ("rendered_system_prompt_hash_b64u event_hash_b64u?", HASH),
    ("provider?", Length(1, 64)),
    ("model?", Length(1, 128)),
]);

const MANIFEST: Shape = Closed(&[
    ("manifest_version", V1),
    ("generated_at", TIME),
    ("entries", non_empty(&Closed(&[("path content_type", NAME), ("sha256_b64u", HASH), ("size_bytes", AMOUNT)]))),
]);

const EXPORT_ARTIFACTS: Shape = Closed(&[
    ("proof_bundle_envelope", PROOF),
    ("execution_attestation_envelopes?", list(&attestations::EXECUTION)),
    ("derivation_attestation_envelopes?", list(&attestations::DERIVATION)),
    ("audit_result_attestation_envelopes?", list(&attestations::AUDIT)),
]);

const FLEET_SUMMARY: Shape =
    Closed(&[("total_members unique_agents total_runs", Number(1.0, f64::MAX)), ("fleet_proof_tier?", TEXT)]);

fn is_registry_address(text: &str) -> bool {
    let parts = text.strip_prefix("eip155:").and_then(|rest| rest.split_once(":0x"));
    parts.is_some_and(|(chain, address)| {
        is_digits(chain) && address.len() == 40 && address.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
