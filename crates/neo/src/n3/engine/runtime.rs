//! What a script can learn of its own run.

use num_bigint::BigInt;

use super::{Done, InteropContext, arguments::push_repeatable, ensure};
use crate::{Value, n3::Signer};

pub(super) const ADDRESS_VERSION: u8 = 53;

const RANDOM_PRICE: u64 = 1 << 13;

impl InteropContext<'_> {
    /// How often the running script has been started in this run.
    pub(crate) fn invocation_count(&self) -> u32 {
        self.engine
            .frames
            .last()
            .and_then(|frame| self.engine.starts.get(&frame.hash))
            .copied()
            .unwrap_or(1)
    }
}

pub(super) fn call_flags(turn: &mut InteropContext<'_>) -> Done {
    let flags = turn.frame().flags;
    turn.push(flags.bits())
}

pub(super) fn executing_hash(turn: &mut InteropContext<'_>) -> Done {
    let hash = turn.frame().hash;
    turn.push(hash)
}

pub(super) fn calling_hash(turn: &mut InteropContext<'_>) -> Done {
    let caller = turn.frame().caller;
    turn.push(caller)
}

pub(super) fn time(turn: &mut InteropContext<'_>) -> Done {
    turn.engine.is_variable = true;
    turn.push(turn.engine.block()?.timestamp)
}

/// Each call gives a new array, which the script may change.
pub(super) fn container(turn: &mut InteropContext<'_>) -> Done {
    if turn.engine.transaction_fields.is_none() {
        let original = turn.item(turn.engine.transaction()?.to_value())?;
        turn.vm.heap_mut().keep(original);
        turn.engine.transaction_fields = Some(turn.items(original)?);
    }
    let fields = turn.engine.transaction_fields.clone().unwrap_or_default();
    let copy = turn.vm.heap_mut().new_array(fields);
    turn.vm.push(copy);
    Ok(())
}

/// A hash of the transaction, the block's nonce, and how many numbers were drawn before.
pub(super) fn random(turn: &mut InteropContext<'_>) -> Done {
    turn.vm.charge(RANDOM_PRICE)?;
    let engine = &mut *turn.engine;
    let hash = engine.transaction_hash.or_else(|| Some(engine.transaction().ok()?.hash()));
    (engine.transaction_hash, engine.is_variable) = (hash, true);
    let hash = hash.unwrap_or_default();
    let nonce = u128::from_le_bytes(hash.0.as_chunks().0[0])
        ^ u128::from(engine.block().map_or(0, |block| block.nonce));
    let seed = engine.env.settings.network.wrapping_add(engine.random_draws);
    engine.random_draws = engine.random_draws.wrapping_add(1);
    let number = murmur3::murmur3_x64_128(&mut &nonce.to_le_bytes()[..], seed)
        .expect("reading a slice cannot fail");
    turn.push(BigInt::from(number))
}

pub(super) fn burn_gas(turn: &mut InteropContext<'_>) -> Done {
    let datoshi: i64 = turn.pop()?;
    ensure(datoshi > 0, "the GAS to burn must be more than none")?;
    turn.vm.charge_datoshi(datoshi.unsigned_abs())
}

pub(super) fn signers(turn: &mut InteropContext<'_>) -> Done {
    // Iterators' values are under their numbers, which start at zero.
    const KEY: u64 = u64::MAX;
    let engine = &mut *turn.engine;
    engine.signers_reads = engine.signers_reads.saturating_add(1);
    push_repeatable(turn.vm, KEY, engine.signers_reads, || {
        let tx = engine.transaction().ok();
        Ok(tx.map(|tx| Value::array(tx.signers.iter().map(Signer::to_value))).into())
    })
}
