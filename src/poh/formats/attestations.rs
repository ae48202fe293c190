//! Attestations: what a third party signs about an agent, a run, a binary or a model.

use crate::poh::shape::Shape::*;
use crate::poh::shape::*;

/// An item of a bundle's `attestations`, which is about the agent and names no run.
pub const AGENT: Shape = Closed(&[
    ("attestation_id", NAME),
    ("attestation_type", Among("owner third_party")),
    ("attester_did subject_did", DID),
    ("expires_at?", TIME),
    ("signature_b64u", HASH),
]);

pub const EXECUTION: Shape = Envelope(
    "execution_attestation",
    &Closed(&[
        ("attestation_version", V1),
        ("attestation_id run_id", NON_BLANK),
        ("execution_type", Among("sandbox_execution tee_execution")),
        ("agent_did attester_did", PLAIN_DID),
        ("proof_bundle_hash_b64u", HASH),
        ("harness?", Closed(&[("id? version? runtime?", TEXT), ("config_hash_b64u?", BASE64URL)])),
        ("runtime_metadata?", Open(&[("tee?", ENCLAVE)])),
        ("issued_at expires_at?", TIME),
        ("metadata?", OBJECT),
    ]),
    LASTING,
);

pub const DERIVATION: Shape = Envelope(
    "derivation_attestation",
    &Closed(&[
        ("derivation_version", V1),
        ("derivation_id", NAME),
        ("issued_at", TIME),
        ("input_model output_model", MODEL),
        (
            "transform",
            Closed(&[("kind", NAME), ("code_hash_b64u? params_hash_b64u?", HASH), ("build_steps?", list(&TEXT))]),
        ),
        ("artifacts?", list(&Closed(&[("type", NAME), ("hash_b64u", HASH), ("uri? content_type?", TEXT)]))),
        ("execution?", EXECUTION_REFERENCE),
        ("clawlogs?", LOG_ENTRY),
        ("metadata?", OBJECT),
    ]),
    LASTING,
);

pub const AUDIT: Shape = Envelope(
    "audit_result_attestation",
    &Closed(&[
        ("audit_version", V1),
        ("audit_id", NAME),
        ("issued_at expires_at?", TIME),
        ("model", MODEL),
        ("derivation_attestation_hash_b64u?", HASH),
        ("audit_pack?", Closed(&[("pack_hash_b64u", HASH), ("pack_id? pack_version?", TEXT)])),
        ("audit_code", Closed(&[("code_hash_b64u", HASH), ("repo_uri?", URI), ("commit_sha? uri?", TEXT)])),
        (
            "dataset",
            Closed(&[
                ("dataset_id", NAME),
                ("dataset_hash_b64u", HASH),
                ("access", Among("public confidential")),
                ("uri?", TEXT),
            ]),
        ),
        ("protocol", Closed(&[("name", NAME), ("config_hash_b64u", HASH), ("seed?", NUMBER)])),
        ("result", Closed(&[("status", Among("pass fail warn")), ("results_hash_b64u", HASH), ("summary?", OBJECT)])),
        ("execution?", EXECUTION_REFERENCE),
        ("clawlogs?", LOG_ENTRY),
        ("metadata?", OBJECT),
    ]),
    LASTING,
);

pub const COVERAGE: Shape = Envelope(
    "coverage_attestation",
    &Closed(&[
        ("attestation_version", V1),
        ("attestation_id run_id", NAME),
        ("agent_did sentinel_did", DID),
        ("issued_at", TIME),
        ("binding", Closed(&[("event_chain_root_hash_b64u", HASH)])),
        ("metrics", COVERAGE_METRICS),
        ("metadata?", OBJECT),
    ]),
    EXPIRING,
);

pub const BINARY_EVIDENCE: Shape = Envelope(
    "binary_semantic_evidence",
    &Closed(&[
        ("evidence_version", V1),
        ("binary_hash_b64u", HASH),
        ("binary_profile", BINARY_PROFILE),
        ("extracted_claims", Closed(&[("network_egress dynamic_code_generation", Among("PRESENT ABSENT UNKNOWN"))])),
        ("causality_metrics", Closed(&[("merkle_chain_intact unattested_children_spawned", Bool)])),
        (
            "forensic_metrics",
            Closed(&[("static_analysis_budget_exhausted parser_timeout", Bool), ("normalized_regions_scanned", COUNT)]),
        ),
        ("metadata?", OBJECT),
    ]),
    LASTING,
);

pub const INCLUSION_PROOF: Shape = Closed(&[
    ("proof_version", V1),
    ("log_id", NAME),
    ("tree_size", AMOUNT),
    ("leaf_hash_b64u root_hash_b64u", HASH),
    ("audit_path", list(&HASH)),
    ("root_published_at", TIME),
    ("root_signature", Closed(&[("signer_did", DID), ("sig_b64u", HASH)])),
    ("metadata?", OBJECT),
]);

pub const MODEL: Shape = Closed(&[
    ("model_identity_version", V1),
    ("tier", Among("closed_opaque closed_provider_manifest openweights_hashable tee_measured")),
    ("model", Closed(&[("provider name", NAME), ("family? endpoint? region? deployment_id? revision?", TEXT)])),
    ("gateway_observed?", MODEL_OBSERVATION),
    (
        "artifacts?",
        Closed(&[
            ("provider_manifest?", MODEL_MANIFEST),
            ("openweights?", MODEL_WEIGHTS),
            ("tee_measurement?", MODEL_MEASUREMENT),
        ]),
    ),
    ("metadata?", OBJECT),
]);

const RESOURCE: Shape = Closed(&[("resource_type", NAME), ("resource_hash_b64u", HASH), ("uri?", TEXT)]);

const EXECUTION_REFERENCE: Shape = Closed(&[("execution_attestation_hash_b64u? proof_bundle_hash_b64u?", HASH)]);

const LOG_ENTRY: Shape = Closed(&[("log_entry_hash_b64u?", HASH), ("inclusion_proof?", INCLUSION_PROOF)]);

const ENCLAVE: Shape = Closed(&[
    ("attestation_type", Among("sgx_quote tdx_quote sev_snp_report nitro_attestation_doc generic_tee")),
    ("root_id tcb_version", NAME),
    ("evidence_ref", RESOURCE),
    ("nonce_binding_b64u?", HASH),
    (
        "measurements",
        Closed(&[
            ("measurement_hash_b64u runtime_digest_b64u?", HASH),
            ("kernel_digest_b64u? model_weights_digest_b64u?", HASH),
        ]),
    ),
    (
        "tcb?",
        Closed(&[
            ("status?", Among("up_to_date out_of_date configuration_needed revoked unknown")),
            ("advisory_ids?", list(&NAME)),
        ]),
    ),
    ("metadata?", OBJECT),
]);

const COVERAGE_METRICS: Shape = Closed(&[
    (
        "lineage",
        Closed(&[("root_pid", POSITIVE), ("processes_tracked unmonitored_spawns", COUNT), ("escapes_suspected", Bool)]),
    ),
    ("egress", Closed(&[("connections_total unmediated_connections", COUNT)])),
    (
        "liveness",
        Closed(&[
            ("status", Among("continuous interrupted")),
            ("uptime_ms max_gap_ms", COUNT),
            ("heartbeat_interval_ms", POSITIVE),
        ]),
    ),
]);

const BINARY_PROFILE: Shape = Closed(&[
    ("target_architecture", Among("x86_64 arm64 x86 arm riscv64 unknown")),
    ("linkage", Among("STATIC DYNAMIC UNKNOWN")),
    ("symbols", Among("STRIPPED INTACT UNKNOWN")),
    ("is_sip_protected", Bool),
]);

const MODEL_OBSERVATION: Shape = Closed(&[
    ("gateway_id", DID),
    ("observed_at", TIME),
    ("request_id? provider_response_fingerprint?", TEXT),
    ("transport?", Closed(&[("provider_api?", TEXT), ("http_status? latency_ms?", AMOUNT)])),
]);

const MODEL_MANIFEST: Shape = Closed(&[
    ("manifest_type", Among("provider_build_manifest")),
    ("hash_b64u", HASH),
    ("uri? content_type?", TEXT),
    ("signature?", Closed(&[("signer_did", DID), ("signature_envelope_ref", RESOURCE)])),
]);

const MODEL_WEIGHTS: Shape = Closed(&[
    ("weights_format?", TEXT),
    ("weights?", list(&Closed(&[("hash_b64u", HASH), ("file_name?", TEXT), ("size_bytes?", AMOUNT)]))),
    ("tokenizer? config? serving_code?", OBJECT),
]);

const MODEL_MEASUREMENT: Shape =
    Closed(&[("attestation_type?", TEXT), ("attestation_report_ref?", RESOURCE), ("measurement? tcb?", OBJECT)]);
