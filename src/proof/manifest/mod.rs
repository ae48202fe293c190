//! What exactly an agent is: its parts, each by hash, under one Merkle root.

mod agent;
pub mod diff;
mod proof;
mod tools;
pub mod urm;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use agent::{Agent, AgentError, BOOTSTRAP_FILES, Claims};
pub use proof::Proof;
pub use tools::OfferedTools;

use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::{Secret, merkle};
use crate::proof::schema::{Schema, SchemaError};

const TYPE: &str = "openclaw_prompt_integrity_v1";
const SALT_LABEL: &str = "claw-integrity/v1/leaf-salt";
static SCHEMA: Schema = Schema::new("manifest", include_str!("../../../schemas/manifest.v1.json"));

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(rename = "type")]
    format: String,
    pub agent_id: String,
    integrity_hash_b64u: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    salt_b64u: Option<Digest>,
    pub components: Components,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Components {
    pub bootstrap: Vec<Salted<BootstrapEntry>>,
    pub skills: Vec<Salted<SkillEntry>>,
    pub tools: Salted<Tools>,
    pub template: Salted<Template>,
}

/// A component, with the value that keeps its leaf from being guessed if the manifest is salted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Salted<T> {
    #[serde(flatten)]
    pub value: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    salt_b64u: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BootstrapEntry {
    pub path: String,
    pub hash_b64u: Digest,
    /// The file is a symbolic link, and the hash is of its target's name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub link: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkillEntry {
    pub name: String,
    pub hash_b64u: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tools {
    pub hash_b64u: Digest,
    pub count: usize,
    pub profile: String,
    pub covers: ToolCoverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolCoverage {
    Policy,
    PolicyAndSchemas,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    pub version: String,
    pub mode: Mode,
    pub hash_b64u: Digest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The main agent's prompt
    #[default]
    Full,
    /// A sub-agent's prompt
    Minimal,
}

/// The fingerprint of an installed OpenClaw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub version: String,
    pub commit: Option<String>,
    /// The module that builds the system prompt, if it could be found.
    pub prompt_builder_b64u: Option<Digest>,
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("the manifest's {0} are not sorted by name, or one is listed twice")]
    Order(&'static str),
    #[error("the manifest was edited: its components do not give its root")]
    Root,
}

impl Template {
    pub fn of(build: Option<&Build>, mode: Mode) -> Self {
        let version = build.map_or("none", |build| &build.version).to_owned();
        Self { version, mode, hash_b64u: Digest::of_json(&build) }
    }

    /// `None` if the manifest commits to there being no OpenClaw.
    pub fn build_version(&self) -> Option<&str> {
        (*self != Self::of(None, self.mode)).then_some(&self.version)
    }
}

impl Manifest {
    fn new(claims: Claims, bootstrap: Vec<BootstrapEntry>, skills: Vec<SkillEntry>, salt: Option<&Secret>) -> Self {
        // The salt depends on the content, so disclosing one version helps nobody guess the next.
        fn salted<T: Serialize>(value: T, salt: Option<&Secret>) -> Salted<T> {
            Salted { salt_b64u: salt.map(|secret| secret.blind(SALT_LABEL, json::jcs(&value))), value }
        }
        let mut manifest = Self {
            format: TYPE.into(),
            salt_b64u: salted(&claims.agent_id, salt).salt_b64u,
            agent_id: claims.agent_id,
            integrity_hash_b64u: [0; 32].into(),
            components: Components {
                bootstrap: bootstrap.into_iter().map(|entry| salted(entry, salt)).collect(),
                skills: skills.into_iter().map(|entry| salted(entry, salt)).collect(),
                tools: salted(claims.tools, salt),
                template: salted(claims.template, salt),
            },
        };
        manifest.integrity_hash_b64u = tree(&manifest.leaves()).root();
        manifest
    }

    pub fn is_one(document: &Value) -> bool {
        document["type"].as_str().is_some_and(|name| name.starts_with("openclaw_prompt_integrity_v"))
    }

    /// Reads a manifest, and recomputes its root.
    pub fn read(document: &Value) -> Result<Self, ManifestError> {
        if Self::is_one(document) {
            SCHEMA.refuse_newer(&document["type"], 1)?;
        }
        let manifest: Self = SCHEMA.read(document)?;
        if !manifest.components.bootstrap.is_sorted_by(|a, b| a.value.path < b.value.path) {
            return Err(ManifestError::Order("bootstrap files"));
        }
        if !manifest.components.skills.is_sorted_by(|a, b| a.value.name < b.value.name) {
            return Err(ManifestError::Order("skills"));
        }
        if tree(&manifest.leaves()).root() != manifest.root() {
            return Err(ManifestError::Root);
        }
        Ok(manifest)
    }

    pub fn root(&self) -> Digest {
        self.integrity_hash_b64u
    }

    pub fn is_salted(&self) -> bool {
        self.salt_b64u.is_some()
    }

    fn leaves(&self) -> Vec<Value> {
        fn leaf(kind: &str, component: &impl Serialize) -> Value {
            let mut leaf = json!(component);
            leaf["kind"] = kind.into();
            leaf
        }
        let Components { bootstrap, skills, tools, template } = &self.components;
        let agent =
            json!({"agent_id": self.agent_id, "leaves": bootstrap.len() + skills.len() + 3, "type": self.format});
        let mut leaves = vec![leaf("agent", &Salted { value: agent, salt_b64u: self.salt_b64u })];
        leaves.extend(bootstrap.iter().map(|entry| leaf("bootstrap", entry)));
        leaves.extend(skills.iter().map(|entry| leaf("skill", entry)));
        leaves.extend([leaf("tools", tools), leaf("template", template)]);
        leaves
    }
}

/// How a user names a leaf: `bootstrap:SOUL.md`, `skill:weather`, `tools` or `template`.
fn label(leaf: &Value) -> String {
    let kind = leaf["kind"].as_str().unwrap_or_default();
    match leaf["path"].as_str().or(leaf["name"].as_str()) {
        Some(name) => format!("{kind}:{name}"),
        None => kind.to_owned(),
    }
}

fn tree(leaves: &[Value]) -> merkle::Tree {
    merkle::Tree::new(leaves.iter().map(merkle::leaf))
}
