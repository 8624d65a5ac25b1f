//! Blobs, with proofs that c-kzg made.

use alloy_eips::eip4844::{Blob, BlobTransactionSidecar, env_settings::EnvKzgSettings};
use alloy_primitives::keccak256;

use super::*;

#[test]
fn a_blob_is_checked_against_either_kind_of_proof_and_can_be_asked_for() {
    let mut blob = Blob::ZERO;
    for (index, element) in blob.chunks_mut(32).enumerate() {
        element[1..].copy_from_slice(&keccak256(index.to_be_bytes())[1..]);
    }
    let whole = BlobTransactionSidecar::try_from_blobs_with_settings(
        vec![blob],
        EnvKzgSettings::Default.get(),
    )
    .unwrap();
    let cells = whole.clone().try_into_7594(EnvKzgSettings::Default.get()).unwrap();
    let versioned_hash = whole.versioned_hashes().next().unwrap();
    let point = whole.commitments[0];
    let kept = json!(blob);
    blob[63] ^= 1;

    for (mut tx, proofs) in [(json!(whole), "proofs"), (json!(cells), "cellProofs")] {
        let node = TestNode::new();
        tx["to"] = json!(BOB);
        for (field, wrong) in [("blobs", json!(blob)), (proofs, json!(point))] {
            let mut tx = tx.clone();
            tx[field][0] = wrong;
            let error = node.refusal("eth_sendTransaction", json!([tx]));
            assert!(error.message.contains("proof does not hold"), "{error}");
        }
        assert_eq!(node.ask("anvil_getBlobByHash", json!([versioned_hash])), Value::Null);
        let hash = node.send(tx)["transactionHash"].clone();
        assert_eq!(node.ask("anvil_getBlobByHash", json!([versioned_hash])), kept);
        assert_eq!(node.ask("anvil_getBlobsByTransactionHash", json!([hash])), json!([kept]));
    }
}
