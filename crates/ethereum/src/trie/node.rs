//! A node of the trie, in the encoding that is hashed.

use alloy_rlp::{EMPTY_STRING_CODE, Encodable, Header};
use alloy_trie::nodes::RlpNode;

/// Keys are in nibbles, one to a byte.
pub(super) enum Node {
    Leaf {
        key: Vec<u8>,
        value: Vec<u8>,
    },
    Extension {
        key: Vec<u8>,
        child: RlpNode,
    },
    /// A branch has no value if this is empty.
    Branch {
        children: Box<[Option<RlpNode>; 16]>,
        value: Vec<u8>,
    },
}

/// Hex-prefix encoding: two nibbles to a byte, after a nibble that flags a leaf and an odd length.
pub(super) fn compact(nibbles: &[u8], is_leaf: bool) -> Vec<u8> {
    let (odd, pairs) = nibbles.split_at(nibbles.len() % 2);
    let first = u8::from(is_leaf) << 5 | odd.first().map_or(0, |nibble| 0x10 | nibble);
    [first].into_iter().chain(pairs.chunks(2).map(|pair| pair[0] << 4 | pair[1])).collect()
}

pub(super) fn nibbles(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).collect()
}

/// Takes one whole item, with its header, off the front.
fn take_item<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut after_header = *rest;
    let header = Header::decode(&mut after_header).ok()?;
    rest.split_off(..rest.len() - after_header.len() + header.payload_length)
}

fn payload(mut item: &[u8]) -> Option<&[u8]> {
    Header::decode_bytes(&mut item, false).ok()
}

impl Node {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut items = Vec::with_capacity(544);
        match self {
            Self::Leaf { key, value } => {
                compact(key, true)[..].encode(&mut items);
                value[..].encode(&mut items);
            }
            Self::Extension { key, child } => {
                compact(key, false)[..].encode(&mut items);
                items.extend_from_slice(child);
            }
            Self::Branch { children, value } => {
                for child in children.iter() {
                    items.extend_from_slice(child.as_deref().unwrap_or(&[EMPTY_STRING_CODE]));
                }
                value[..].encode(&mut items);
            }
        }
        let header = Header { list: true, payload_length: items.len() };
        let mut encoded = Vec::with_capacity(header.length_with_payload());
        header.encode(&mut encoded);
        encoded.extend_from_slice(&items);
        encoded
    }

    pub(super) fn decode(mut encoded: &[u8]) -> Option<Self> {
        let mut rest = Header::decode_bytes(&mut encoded, true).ok()?;
        let first = take_item(&mut rest)?;
        let second = take_item(&mut rest)?;
        if rest.is_empty() {
            let key = nibbles(payload(first)?);
            let flags = *key.first()?;
            let key = key[2 - usize::from(flags & 1)..].to_vec();
            return Some(if flags & 2 == 0 {
                Self::Extension {
                    child: RlpNode::from_raw(second).filter(|_| !key.is_empty())?,
                    key,
                }
            } else {
                Self::Leaf { key, value: payload(second)?.to_vec() }
            });
        }
        let mut children = Box::<[Option<RlpNode>; 16]>::default();
        for (nibble, child) in children.iter_mut().enumerate() {
            let item = if nibble < 2 { [first, second][nibble] } else { take_item(&mut rest)? };
            if item != [EMPTY_STRING_CODE] {
                *child = Some(RlpNode::from_raw(item)?);
            }
        }
        Some(Self::Branch { children, value: payload(rest)?.to_vec() })
    }
}
