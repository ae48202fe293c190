//! Showing that one component is under a root, and nothing about the others.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization as _;

use super::{Manifest, label, tree};
use crate::proof::canonical::Digest;
use crate::proof::crypto::merkle;
use crate::proof::schema::{Schema, SchemaError};

const TYPE: &str = "claw_integrity_proof_v1";
static SCHEMA: Schema = Schema::new("inclusion proof", include_str!("../../../schemas/proof.v1.json"));

#[derive(Debug, Serialize, Deserialize)]
pub struct Proof {
    #[serde(rename = "type")]
    format: String,
    root_b64u: Digest,
    index: usize,
    leaf: Value,
    path: Vec<Digest>,
    /// Leaf 0, which is what authenticates the number of leaves.
    agent_leaf: Value,
    agent_path: Vec<Digest>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProofError {
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("the manifest has no component {wanted:?}; it has {}", available.join(", "))]
    NoSuchComponent { wanted: String, available: Vec<String> },
    #[error("the proof does not lead to its root")]
    Broken,
}

impl Proof {
    /// `component` is `bootstrap:PATH`, `skill:NAME`, `tools` or `template`.
    pub fn new(manifest: &Manifest, component: &str) -> Result<Self, ProofError> {
        let leaves = manifest.leaves();
        let wanted: String = match component.split_once(':') {
            Some((kind @ ("tools" | "template"), _)) => kind.into(),
            Some(("skills", name)) => format!("skill:{name}").nfc().collect(),
            _ => component.nfc().collect(),
        };
        let Some(index) = (1..leaves.len()).find(|&index| label(&leaves[index]) == wanted) else {
            return Err(ProofError::NoSuchComponent { wanted, available: leaves[1..].iter().map(label).collect() });
        };
        let tree = tree(&leaves);
        Ok(Self {
            format: TYPE.into(),
            root_b64u: tree.root(),
            index,
            leaf: leaves[index].clone(),
            path: tree.path(index),
            agent_leaf: leaves[0].clone(),
            agent_path: tree.path(0),
        })
    }

    pub fn is_one(document: &Value) -> bool {
        document["type"].as_str().is_some_and(|name| name.starts_with("claw_integrity_proof_v"))
    }

    /// Reads a proof that leads to the root that it states. The caller must know that root from elsewhere.
    pub fn read(document: &Value) -> Result<Self, ProofError> {
        SCHEMA.refuse_newer(&document["type"], 1)?;
        let proof: Self = SCHEMA.read(document)?;
        let size = usize::deserialize(&proof.agent_leaf["leaves"]).map_err(|_| ProofError::Broken)?;
        let leads_to_root =
            |leaf, index, path| merkle::root_from_path(merkle::leaf(leaf), index, size, path) == Some(proof.root_b64u);
        match leads_to_root(&proof.agent_leaf, 0, &proof.agent_path)
            && leads_to_root(&proof.leaf, proof.index, &proof.path)
        {
            true => Ok(proof),
            false => Err(ProofError::Broken),
        }
    }

    pub fn root(&self) -> Digest {
        self.root_b64u
    }

    pub fn component(&self) -> String {
        label(&self.leaf)
    }

    pub fn leaf(&self) -> &Value {
        &self.leaf
    }
}
