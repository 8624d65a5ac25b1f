//! Mapping keys. Storage has only their hashes, so the keys are recorded when a run hashes them.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{U256, keccak256};
use pila_evm::{Database, Evm, Paused, Step, Tracer, Transaction, opcode::KECCAK256};

use super::{SessionHook, resume};

const MAX_STEPS: u64 = 2_000_000;
const MAX_INPUTS: usize = 50_000;
const MAX_KEY_SIZE: usize = 256;

/// Inputs of `KECCAK256` that may be a mapping's key together with the mapping's slot.
#[derive(Clone, Default)]
pub struct Preimages {
    /// Solidity hashes a key and then the slot; Vyper, the slot and then a key.
    by_end: BTreeMap<U256, BTreeSet<Vec<u8>>>,
    by_start: BTreeMap<U256, BTreeSet<Vec<u8>>>,
    count: usize,
}

struct Recorder<'a>(&'a mut Preimages, u64);

impl Preimages {
    /// Records the preimages in a transaction's first two million steps. No state is changed.
    pub fn record<D: Database>(&mut self, evm: &mut Evm<D>, tx: &Transaction) {
        self.record_hooked(evm, None, tx);
    }

    /// [`Self::record`], for a transaction that may have a hook.
    pub fn record_hooked<D: Database>(
        &mut self,
        evm: &mut Evm<D>,
        mut hook: Option<Box<dyn SessionHook>>,
        tx: &Transaction,
    ) {
        // An invalid transaction hashes nothing. Its error is reported when it is really run.
        resume(evm, &mut hook, &mut Paused::new(tx.clone()), &mut Recorder(self, 0)).ok();
    }

    /// Each known key of the mapping at `slot`, with the slot of its value.
    pub(super) fn entries(
        &self,
        slot: U256,
        is_slot_first: bool,
    ) -> impl Iterator<Item = (&[u8], U256)> {
        let inputs = if is_slot_first { &self.by_start } else { &self.by_end }.get(&slot);
        inputs.into_iter().flatten().map(move |input| {
            (
                if is_slot_first { &input[32..] } else { &input[..input.len() - 32] },
                keccak256(input).into(),
            )
        })
    }

    fn note(&mut self, input: &[u8]) -> Option<()> {
        let (start, end) = (input.first_chunk::<32>()?, input.last_chunk::<32>()?);
        if input.len() == 64 {
            self.by_start.entry(U256::from_be_bytes(*start)).or_default().insert(input.to_vec());
        }
        self.count += usize::from(
            self.by_end.entry(U256::from_be_bytes(*end)).or_default().insert(input.to_vec()),
        );
        Some(())
    }
}

impl Tracer for Recorder<'_> {
    fn pauses(&mut self, step: &Step<'_>) -> bool {
        if let (KECCAK256, [.., size, offset]) = (step.opcode, step.stack)
            && let size @ 32.. = size.saturating_to::<usize>()
            && size <= 32 + MAX_KEY_SIZE
            && let Some(input) =
                step.memory.get(offset.saturating_to()..).and_then(|rest| rest.get(..size))
        {
            self.0.note(input);
        }
        self.1 += 1;
        self.1 > MAX_STEPS || self.0.count >= MAX_INPUTS
    }
}
