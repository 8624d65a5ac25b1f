//! What a run has read about the contracts that it calls, so that the next call reads nothing.

use std::sync::Arc;

use pila_neo_format::{Hash160, manifest::Method};
use smallvec::SmallVec;

use super::Engine;
use crate::n3::{
    Contract, keys,
    natives::policy::{self, fixed_fee, is_blocked},
};

/// A script can ask for any number of contracts, but real ones call few.
const MAX_CALLEES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Callees {
    known: Vec<Callee>,
    /// The position in the storage's undo log up to which the writes have been looked at.
    mark: usize,
}

#[derive(Clone)]
struct Callee {
    hash: Hash160,
    contract: Arc<Contract>,
    is_blocked: bool,
    /// The fixed fee, or the lack of one, of each method that has been called, by its offset.
    fixed_fees: SmallVec<[(usize, Option<u64>); 4]>,
}

impl Engine {
    /// The contract with this hash, and whether it is blocked.
    pub(super) fn callee(&mut self, hash: Hash160) -> Option<(Arc<Contract>, bool)> {
        let Self { callees, storage, .. } = self;
        let may_matter =
            |key| matches!(keys::split(key), Some((keys::OWN_ID | policy::ID, _)) | None);
        if callees.known.len() == MAX_CALLEES
            || (!callees.known.is_empty() && storage.written_since(callees.mark).any(may_matter))
        {
            callees.known.clear();
        }
        callees.mark = storage.mark();
        if let Some(callee) = callees.known.iter().find(|callee| callee.hash == hash) {
            return Some((callee.contract.clone(), callee.is_blocked));
        }
        let contract = Contract::load(storage, hash)?;
        let is_blocked = is_blocked(storage, hash);
        let callee =
            Callee { hash, contract: contract.clone(), is_blocked, fixed_fees: SmallVec::new() };
        callees.known.push(callee);
        Some((contract, is_blocked))
    }

    /// The fixed fee of a method of the contract that [`Self::callee`] has just returned.
    pub(super) fn fixed_fee(&mut self, hash: Hash160, method: &Method) -> Option<u64> {
        let fees =
            &mut self.callees.known.iter_mut().find(|callee| callee.hash == hash)?.fixed_fees;
        if let Some(&(_, fee)) = fees.iter().find(|(offset, _)| *offset == method.offset) {
            return fee;
        }
        let fee = fixed_fee(&self.storage, hash, method.offset);
        fees.push((method.offset, fee));
        fee
    }

    /// Rolls back the writes since `mark`.
    pub(super) fn undo_since(&mut self, mark: usize) {
        self.storage.undo_since(mark);
        self.callees.known.clear();
    }
}
