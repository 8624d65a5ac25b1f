//! The `System.Runtime` syscalls through which a script learns about its own run.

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

pub(super) fn call_flags(ic: &mut InteropContext<'_>) -> Done {
    let flags = ic.frame().flags;
    ic.push(flags.bits())
}

pub(super) fn executing_hash(ic: &mut InteropContext<'_>) -> Done {
    let hash = ic.frame().hash;
    ic.push_hash(Some(hash))
}

pub(super) fn calling_hash(ic: &mut InteropContext<'_>) -> Done {
    let caller = ic.frame().caller;
    ic.push_hash(caller)
}

pub(super) fn time(ic: &mut InteropContext<'_>) -> Done {
    ic.engine.is_variable = true;
    ic.push(ic.engine.block()?.timestamp)
}

/// Each call gives a new array, which the script may change.
pub(super) fn container(ic: &mut InteropContext<'_>) -> Done {
    if ic.engine.transaction_fields.is_none() {
        let original = ic.item(ic.engine.transaction()?.to_value())?;
        ic.vm.heap_mut().keep(original);
        ic.engine.transaction_fields = Some(ic.items(original)?);
    }
    let fields = ic.engine.transaction_fields.clone().unwrap_or_default();
    let copy = ic.vm.heap_mut().new_array(fields);
    ic.vm.push(copy);
    Ok(())
}

/// A hash of the transaction, the block's nonce, and how many numbers were drawn before.
pub(super) fn random(ic: &mut InteropContext<'_>) -> Done {
    ic.vm.charge(RANDOM_PRICE)?;
    let engine = &mut *ic.engine;
    let hash = engine.transaction_hash.or_else(|| Some(engine.transaction().ok()?.hash()));
    engine.transaction_hash = hash;
    engine.is_variable = true;
    let hash = hash.unwrap_or_default();
    let nonce = u128::from_le_bytes(hash.0.as_chunks().0[0])
        ^ u128::from(engine.block().map_or(0, |block| block.nonce));
    let seed = engine.env.settings.network.wrapping_add(engine.random_draws);
    engine.random_draws = engine.random_draws.wrapping_add(1);
    let number = murmur3::murmur3_x64_128(&mut &nonce.to_le_bytes()[..], seed)
        .expect("reading a slice cannot fail");
    ic.push(BigInt::from(number))
}

pub(super) fn burn_gas(ic: &mut InteropContext<'_>) -> Done {
    let datoshi: i64 = ic.pop()?;
    ensure(datoshi > 0, "the GAS to burn must be more than none")?;
    ic.vm.charge_datoshi(datoshi.unsigned_abs())
}

pub(super) fn signers(ic: &mut InteropContext<'_>) -> Done {
    // The key for lazy copies of this result. Iterators use their own numbers as keys, and those
    // start at zero.
    const KEY: u64 = u64::MAX;
    let engine = &mut *ic.engine;
    engine.signers_reads = engine.signers_reads.saturating_add(1);
    push_repeatable(ic.vm, KEY, engine.signers_reads, || {
        let tx = engine.transaction().ok();
        Ok(tx.map(|tx| Value::array(tx.signers.iter().map(Signer::to_value))).into())
    })
}
