//! RFC 6962 trees. `rs_merkle` builds them; its own verifier accepts trailing hashes and indexes
//! past the end, so paths are checked here by the RFC's algorithm.

use rs_merkle::MerkleTree;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::proof::canonical::{Digest, json};

const LEAF_PREFIX: u8 = 0;
const NODE_PREFIX: u8 = 1;

pub struct Tree(MerkleTree<Rfc6962>);

/// The hash of a leaf that holds the RFC 8785 bytes of `value`.
pub fn leaf(value: &impl Serialize) -> Digest {
    <Rfc6962 as rs_merkle::Hasher>::hash(&json::jcs(value)).into()
}

impl Tree {
    pub fn new(leaves: impl IntoIterator<Item = Digest>) -> Self {
        let leaves: Vec<_> = leaves.into_iter().map(|leaf| *leaf.as_bytes()).collect();
        Self(MerkleTree::from_leaves(&leaves))
    }

    pub fn root(&self) -> Digest {
        self.0.root().map_or_else(|| Digest::of([]), Digest::from)
    }

    /// The audit path of a leaf, nearest sibling first.
    pub fn path(&self, index: usize) -> Vec<Digest> {
        self.0.proof(&[index]).proof_hashes().iter().copied().map(Digest::from).collect()
    }
}

/// The root that an audit path leads to, or `None` if it does not fit a tree of `size` leaves.
/// Neighbouring sizes often give the same root, so `size` must be authenticated separately.
pub fn root_from_path(leaf: Digest, index: usize, size: usize, path: &[Digest]) -> Option<Digest> {
    if index >= size {
        return None;
    }
    let (mut hash, mut index, mut last) = (*leaf.as_bytes(), index, size - 1);
    let mut siblings = path.iter().map(Digest::as_bytes);
    while last > 0 {
        if index % 2 == 1 {
            hash = node(siblings.next()?, &hash);
        } else if index < last {
            hash = node(&hash, siblings.next()?);
        }
        (index, last) = (index / 2, last / 2);
    }
    siblings.next().is_none().then(|| hash.into())
}

fn node(left: &[u8; 32], right: &[u8; 32]) -> [u8; 32] {
    Sha256::new_with_prefix([NODE_PREFIX]).chain_update(left).chain_update(right).finalize().into()
}

#[derive(Clone)]
struct Rfc6962;

impl rs_merkle::Hasher for Rfc6962 {
    type Hash = [u8; 32];

    fn hash(data: &[u8]) -> [u8; 32] {
        Sha256::new_with_prefix([LEAF_PREFIX]).chain_update(data).finalize().into()
    }

    fn concat_and_hash(left: &[u8; 32], right: Option<&[u8; 32]>) -> [u8; 32] {
        right.map_or(*left, |right| node(left, right))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The RFC's recursive definition.
    fn reference(leaves: &[Digest]) -> Digest {
        match leaves {
            [] => Digest::of([]),
            [only] => *only,
            _ => {
                let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
                Digest::of([&[1][..], reference(left).as_bytes(), reference(right).as_bytes()].concat())
            }
        }
    }

    #[test]
    fn roots_and_paths_follow_the_rfc() {
        for size in 0..=33 {
            let leaves: Vec<_> = (0..size).map(|n| leaf(&n)).collect();
            let tree = Tree::new(leaves.clone());
            assert_eq!(tree.root(), reference(&leaves));
            for (index, &own) in leaves.iter().enumerate() {
                let mut path = tree.path(index);
                assert_eq!(root_from_path(own, index, size, &path), Some(tree.root()));
                assert_ne!(root_from_path(leaf(&"other"), index, size, &path), Some(tree.root()));
                assert_eq!(root_from_path(own, size, size, &path), None);
                path.push(own);
                assert_eq!(root_from_path(own, index, size, &path), None);
            }
        }
    }
}
