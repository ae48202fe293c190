//! How verdicts were reached.

use serde::{Deserialize, Serialize};

use crate::proof::canonical::Digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    pub rules_b64u: Digest,
    /// The threat indicators, if any were loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intel_b64u: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxUsed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SandboxUsed {
    pub backend: String,
    pub image: String,
    pub driver: String,
}
