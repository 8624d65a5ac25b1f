//! The blobs that come with transactions. Every node checks them, and a developer's node keeps them.
//!
//! Each is a note in the state, so a revert or a reset gives its space back.

use alloy_consensus::Transaction;
use alloy_eips::{
    eip4844::{BYTES_PER_BLOB, Blob, BlobTransactionSidecar, Bytes48, kzg_to_versioned_hash},
    eip7594::{BlobTransactionSidecarEip7594, BlobTransactionSidecarVariant},
};
use alloy_primitives::{B256, Bytes};
use pila_ethereum::{Ledger, SignedTransaction, State};
use pila_evm_precompiles::{CELLS_PER_BLOB, verify_blob};

use crate::{
    RpcError,
    ethereum::rpc::{Hash, Request},
    interrupt,
    jsonrpc::{Reply, Result, RpcAccess, reply},
};

pub(crate) type Sidecar = BlobTransactionSidecarVariant;

/// The note holds the blob, its commitment, and its proofs.
fn note_name(versioned_hash: B256) -> Vec<u8> {
    [b"blob", versioned_hash.as_slice()].concat()
}

/// Each blob with its commitment and its proofs; `None` if their numbers do not agree.
fn parts(sidecar: &Sidecar) -> Option<impl Iterator<Item = ((&Blob, &Bytes48), &[Bytes48])>> {
    let (blobs, commitments, proofs, per_blob) = match sidecar {
        Sidecar::Eip4844(it) => (&it.blobs, &it.commitments, &it.proofs, 1),
        Sidecar::Eip7594(it) => (&it.blobs, &it.commitments, &it.cell_proofs, CELLS_PER_BLOB),
    };
    (commitments.len() == blobs.len() && proofs.len() == blobs.len() * per_blob)
        .then(|| blobs.iter().zip(commitments).zip(proofs.chunks(per_blob)))
}

/// Refuses a sidecar that does not prove the blobs with these versioned hashes.
pub(super) fn check(sidecar: &Sidecar, hashes: &[B256]) -> Result<()> {
    let invalid = |cause: &str| RpcError::rejected(format_args!("invalid blobs: {cause}"));
    let parts = parts(sidecar).ok_or_else(|| invalid("a commitment or a proof is missing"))?;
    if !sidecar.versioned_hashes().eq(hashes.iter().copied()) {
        return Err(invalid("the versioned hashes are not those of the commitments"));
    }
    for ((blob, commitment), proofs) in parts {
        interrupt::check()?;
        let proofs: Vec<_> = proofs.iter().map(|proof| proof.0).collect();
        if !verify_blob(blob.as_slice(), commitment, &proofs) {
            return Err(invalid("a KZG proof does not hold"));
        }
    }
    Ok(())
}

pub(crate) fn keep(state: &mut State, sidecar: &Sidecar) {
    for ((blob, commitment), proofs) in parts(sidecar).into_iter().flatten() {
        let mut note = [blob.as_slice(), commitment.as_slice()].concat();
        note.extend(proofs.iter().flatten());
        state.set_note(&note_name(kzg_to_versioned_hash(commitment.as_slice())), note);
    }
}

/// Stores the blobs of a transaction that is about to be submitted, so that they are there once it is mined.
pub(super) fn store(request: &Request<'_>, sidecar: Option<&Sidecar>) -> Result<()> {
    let is_developer = request.node.shared.access == RpcAccess::Developer;
    let Some(sidecar) = sidecar.filter(|_| is_developer) else { return Ok(()) };
    request.change(|ledger| {
        let mut state = ledger.into_state();
        keep(&mut state, sidecar);
        Ok(state.into_ledger()?)
    })
}

/// The notes of all of a transaction's blobs; `None` if it has none, or one is not kept.
fn notes_of(ledger: &Ledger, tx: &SignedTransaction) -> Result<Option<Vec<pila_store::Bytes>>> {
    let Some(hashes) = tx.blob_versioned_hashes() else { return Ok(None) };
    let state = ledger.state();
    hashes.iter().map(|hash| Ok(state.note(&note_name(*hash))?)).collect()
}

pub(crate) fn sidecar_of(ledger: &Ledger, tx: &SignedTransaction) -> Result<Option<Sidecar>> {
    let Some(notes) = notes_of(ledger, tx)? else { return Ok(None) };
    let (mut blobs, mut commitments, mut proofs) = (Vec::new(), Vec::new(), Vec::new());
    for note in &notes {
        let Some((blob, points)) = note.split_first_chunk() else { return Ok(None) };
        let mut points = points.as_chunks::<48>().0.iter().map(Bytes48::from);
        blobs.push(Blob::from(blob));
        commitments.extend(points.next());
        proofs.extend(points);
    }
    Ok(Some(if proofs.len() == blobs.len() {
        Sidecar::Eip4844(BlobTransactionSidecar { blobs, commitments, proofs })
    } else {
        Sidecar::Eip7594(BlobTransactionSidecarEip7594 { blobs, commitments, cell_proofs: proofs })
    }))
}

fn blob_of(mut note: pila_store::Bytes) -> Bytes {
    note.truncate(BYTES_PER_BLOB);
    note.into()
}

pub(crate) fn by_hash(request: &Request<'_>) -> Reply {
    let Hash(hash) = request.required(0)?;
    reply(request.node.ledger()?.into_state().note(&note_name(hash))?.map(blob_of))
}

pub(crate) fn by_transaction(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let Hash(hash) = request.required(0)?;
    let Some((mined, index)) = request.node.recent_blocks.find(&ledger, hash)? else {
        return reply(());
    };
    let notes = notes_of(&ledger, &mined.block.body.transactions[index])?;
    reply(notes.map(|notes| notes.into_iter().map(blob_of).collect::<Vec<_>>()))
}
