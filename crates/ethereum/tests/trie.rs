//! The stored trie against one computed afresh.

use std::collections::BTreeMap;

use alloy_primitives::{B256, keccak256};
use alloy_trie::{HashBuilder, Nibbles, proof::verify_proof};
use pila_ethereum::trie::Trie;
use pila_store::View;

const TRIE: Trie = Trie(b"t");

fn fresh_root(model: &BTreeMap<B256, Vec<u8>>) -> B256 {
    let mut builder = HashBuilder::default();
    model.iter().for_each(|(key, value)| builder.add_leaf(Nibbles::unpack(key), value));
    builder.root()
}

#[test]
fn updates_in_place_give_the_root_proofs_and_nodes_of_a_fresh_trie() {
    let mut random = fastrand::Rng::with_seed(4);
    // Keys with long common starts bring extensions and nodes too short to hash.
    let keys: Vec<B256> = (0..120_u8)
        .map(|n| match n % 3 {
            0 => keccak256([n]),
            1 => B256::with_last_byte(n),
            _ => B256::right_padding_from(&[0, n % 4, n]),
        })
        .collect();
    let (mut view, mut model) = (View::default(), BTreeMap::new());
    for round in 0..400 {
        let removes = if round % 100 < 50 { 2 } else { 9 };
        let changes: BTreeMap<_, _> = (0..random.usize(1..12))
            .map(|_| {
                let size = if random.u8(..10) < removes { 0 } else { random.usize(1..40) };
                (keys[random.usize(..keys.len())], vec![random.u8(..); size])
            })
            .collect();
        model.extend(changes.clone());
        model.retain(|_, value| !value.is_empty());
        let root = TRIE.update(&mut view, changes).unwrap();
        assert_eq!((root, TRIE.root(&view).unwrap()), (fresh_root(&model), root));

        let key = keys[random.usize(..keys.len())];
        let proof = TRIE.proof(&view, key.as_slice()).unwrap();
        verify_proof(root, Nibbles::unpack(key), model.get(&key).cloned(), &proof).unwrap();
    }
    let mut fresh = View::default();
    TRIE.update(&mut fresh, model).unwrap();
    assert!(view.scan(&[]).eq(fresh.scan(&[])), "no node is left behind");
}
