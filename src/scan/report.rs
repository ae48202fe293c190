use serde::{Deserialize, Serialize};

use super::Finding;
use crate::canonical::Digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkillReport {
    pub name: String,
    pub path: String,
    pub hash_b64u: Digest,
    pub decision: Decision,
    pub risk: f64,
    pub confidence: f64,
    pub coverage: Vec<Check>,
    pub findings: Vec<Finding>,
    pub sandbox: Option<SandboxReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Safe,
    Incomplete,
    Suspicious,
    Malicious,
    Quarantined,
}

/// Something that was checked to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Static,
    /// The skill has a PERMISSIONS.md and was held to it.
    Permissions,
    /// A sandbox run completed.
    Sandbox,
    /// The sandbox was asked, and the skill has nothing that it could run.
    NothingToRun,
    /// A real model acted on the skill's prose in the sandbox.
    Model,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SandboxReport {
    pub status: SandboxStatus,
    pub leaks: Vec<Leak>,
    pub hosts: Vec<String>,
    /// Why the status is not `completed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused_tls: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_read: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_written: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxStatus {
    Completed,
    TimedOut,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Leak {
    /// The variable or file that the honeytoken was planted in, never its value.
    pub token: String,
    pub destination: String,
    pub protocol: String,
}
