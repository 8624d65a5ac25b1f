//! A Merkle Patricia trie whose nodes are stored under their paths and updated in place.
//!
//! An update reads and writes only the nodes on the way to its keys, and leaves no garbage.

mod node;
mod root;

use alloy_primitives::{B256, Bytes, keccak256};
use alloy_trie::{EMPTY_ROOT_HASH, nodes::RlpNode};
use node::{Node, compact, nibbles};
use pila_store::View;
pub use root::state_root;

use crate::{Error, Result};

/// The trie whose nodes are under a prefix of the store's keys.
///
/// An update recurses once for each nibble that two keys share, so keys should be hashes.
#[derive(Clone, Copy, Debug)]
pub struct Trie<'a>(pub &'a [u8]);

/// A whole key in nibbles, and its new value. An empty value removes it.
type Change = (Vec<u8>, Vec<u8>);

/// A child of the branch that is being updated.
#[derive(Default)]
enum Child {
    #[default]
    None,
    Stored(RlpNode),
    Unstored(Node),
}

impl Trie<'_> {
    /// The root hash.
    pub fn root(self, view: &View) -> Result<B256> {
        Ok(view.get(&self.key(&[]))?.map_or(EMPTY_ROOT_HASH, keccak256))
    }

    /// Sets the values of distinct keys, and returns the new root hash. An empty value removes a key.
    pub fn update<K: AsRef<[u8]>>(
        self,
        view: &mut View,
        changes: impl IntoIterator<Item = (K, Vec<u8>)>,
    ) -> Result<B256> {
        let mut changes: Vec<Change> =
            changes.into_iter().map(|(key, value)| (nibbles(key.as_ref()), value)).collect();
        changes.sort_unstable();
        let root = self.load(view, &[])?;
        let encoded = self.apply(view, &mut Vec::new(), root, &changes)?.map(|root| root.encode());
        let hash = encoded.as_ref().map_or(EMPTY_ROOT_HASH, keccak256);
        view.put(self.key(&[]), encoded.map(Into::into));
        Ok(hash)
    }

    /// The nodes from the root to a key, or to where it would be (EIP-1186).
    pub fn proof(self, view: &View, key: &[u8]) -> Result<Vec<Bytes>> {
        let path = nibbles(key);
        let mut depth = 0;
        let mut proof = Vec::new();
        while let Some(node) = self.load(view, &path[..depth])? {
            // A short node is part of its parent.
            proof
                .extend(Some(node.encode().into()).filter(|n: &Bytes| depth == 0 || n.len() >= 32));
            depth += match node {
                Node::Branch { .. } if depth < path.len() => 1,
                Node::Extension { key, .. } if path[depth..].starts_with(&key) => key.len(),
                _ => break,
            };
        }
        Ok(proof)
    }

    fn key(self, path: &[u8]) -> Vec<u8> {
        [self.0, &compact(path, false)].concat()
    }

    fn load(self, view: &View, path: &[u8]) -> Result<Option<Node>> {
        let decode = |encoded: pila_store::Bytes| Node::decode(&encoded).ok_or_else(damaged);
        view.get(&self.key(path))?.map(decode).transpose()
    }

    /// Takes a child out of the store, to be changed or moved.
    fn take(self, view: &mut View, path: &[u8], child: Child) -> Result<Option<Node>> {
        Ok(match child {
            Child::None => None,
            Child::Unstored(node) => Some(node),
            Child::Stored(_) => {
                let node = self.load(view, path)?.ok_or_else(damaged)?;
                view.remove(self.key(path));
                Some(node)
            }
        })
    }

    fn store(self, view: &mut View, path: &[u8], node: &Node) -> RlpNode {
        let encoded = node.encode();
        let reference = RlpNode::from_rlp(&encoded);
        view.set(self.key(path), encoded);
        reference
    }

    /// What the node at `path` becomes. All below it is stored; the node is left to the caller,
    /// which may yet merge it into its parent.
    fn apply(
        self,
        view: &mut View,
        path: &mut Vec<u8>,
        node: Option<Node>,
        changes: &[Change],
    ) -> Result<Option<Node>> {
        let depth = path.len();
        match (&node, changes) {
            (_, []) => return Ok(node),
            (Some(Node::Leaf { key, .. }), [(changed, _)]) if *key != changed[depth..] => {}
            (None | Some(Node::Leaf { .. }), [(key, value)]) => {
                let leaf = Node::Leaf { key: key[depth..].to_vec(), value: value.clone() };
                return Ok((!value.is_empty()).then_some(leaf));
            }
            _ => {}
        }
        let (mut children, mut value) = spread(node);
        for group in changes.chunk_by(|(a, _), (b, _)| a.get(depth) == b.get(depth)) {
            let Some(&nibble) = group[0].0.get(depth) else {
                value.clone_from(&group[0].1);
                continue;
            };
            let child = &mut children[usize::from(nibble)];
            path.push(nibble);
            let old = self.take(view, path, std::mem::take(child))?;
            *child = self.apply(view, path, old, group)?.map_or(Child::None, Child::Unstored);
            path.pop();
        }
        self.gather(view, path, children, value)
    }

    /// The smallest node that has these children and this value.
    fn gather(
        self,
        view: &mut View,
        path: &[u8],
        children: [Child; 16],
        value: Vec<u8>,
    ) -> Result<Option<Node>> {
        let count = children.iter().filter(|child| !matches!(child, Child::None)).count();
        if count == 0 {
            return Ok((!value.is_empty()).then_some(Node::Leaf { key: Vec::new(), value }));
        }
        let mut references = Box::<[Option<RlpNode>; 16]>::default();
        for (nibble, child) in (0..).zip(children) {
            let below = || [path, &[nibble]].concat();
            references[usize::from(nibble)] = match child {
                Child::None => None,
                only if count == 1 && value.is_empty() => {
                    let longer = |key: Vec<u8>| [&[nibble], &key[..]].concat();
                    return Ok(self.take(view, &below(), only)?.map(|node| match node {
                        Node::Leaf { key, value } => Node::Leaf { key: longer(key), value },
                        Node::Extension { key, child } => {
                            Node::Extension { key: longer(key), child }
                        }
                        Node::Branch { .. } => {
                            let child = self.store(view, &below(), &node);
                            Node::Extension { key: vec![nibble], child }
                        }
                    }));
                }
                Child::Stored(reference) => Some(reference),
                Child::Unstored(node) => Some(self.store(view, &below(), &node)),
            };
        }
        Ok(Some(Node::Branch { children: references, value }))
    }
}

fn damaged() -> Error {
    Error::damaged("a node of the state trie")
}

/// Any node as a branch, which may have too few children to be one.
fn spread(node: Option<Node>) -> ([Child; 16], Vec<u8>) {
    let mut children = <[Child; 16]>::default();
    match node {
        None => {}
        Some(Node::Branch { children, value }) => {
            return (children.map(|child| child.map_or(Child::None, Child::Stored)), value);
        }
        Some(Node::Leaf { key, value }) if key.is_empty() => return (children, value),
        Some(Node::Leaf { mut key, value }) => {
            let nibble = usize::from(key.remove(0));
            children[nibble] = Child::Unstored(Node::Leaf { key, value });
        }
        Some(Node::Extension { mut key, child }) => {
            let nibble = usize::from(key.remove(0));
            children[nibble] = if key.is_empty() {
                Child::Stored(child)
            } else {
                Child::Unstored(Node::Extension { key, child })
            };
        }
    }
    (children, Vec::new())
}
