//! What happens when the translator panics. No input is known to make it, so these inject the
//! panic.

use std::cell::Cell;

use alloy_primitives::{Address, U256};

use crate::{Account, Evm, Tier, Transaction, TranslationCache, asm::assemble};

thread_local! {
    /// How many more blocks this thread translates before it panics.
    static BLOCKS_LEFT: Cell<Option<u32>> = const { Cell::new(None) };
}

/// The emitter calls this when it has recorded a block's links, but not yet appended its ops.
pub(super) fn panic_if_due() {
    let left = BLOCKS_LEFT.replace(BLOCKS_LEFT.get().and_then(|left| left.checked_sub(1)));
    assert_ne!(left, Some(0), "injected");
}

const CONTRACT: Address = Address::repeat_byte(0xc0);

/// Without input it runs a hot loop, calls itself with input, and adds that call's result to its
/// own. So an outer frame is waiting in the translation when the inner one extends it.
const CODE: &str = "
           PUSH2 2000
    again: JUMPDEST PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI
           CALLDATASIZE PUSH @inner JUMPI
           PUSH1 32 PUSH0 PUSH1 5 PUSH0 ADDRESS GAS STATICCALL POP
    inner: JUMPDEST PUSH @done CALLDATASIZE PUSH @sum JUMP
    done:  JUMPDEST PUSH0 MLOAD ADD PUSH0 MSTORE PUSH1 32 PUSH0 RETURN
    sum:   JUMPDEST DUP1 ISZERO PUSH @end JUMPI
           PUSH @back PUSH1 1 DUP3 SUB PUSH @sum JUMP
    back:  JUMPDEST ADD
    end:   JUMPDEST SWAP1 JUMP";

fn evm(tier: Tier) -> Evm {
    let mut evm = Evm::default().with_tier(tier).with_cache(TranslationCache::default());
    evm.database.insert(CONTRACT, Account::with_code(assemble(CODE).unwrap()));
    evm
}

#[test]
fn panic_at_any_block_leaves_the_code_in_the_plain_tier() {
    let tx = Transaction::call(Address::ZERO, CONTRACT, []);
    let mut plain = evm(Tier::Plain);
    let expected = plain.transact(&tx).unwrap();
    assert_eq!(U256::from_be_slice(expected.output()), U256::from(15));

    for tier in [Tier::Auto, Tier::Register] {
        for block in 0.. {
            BLOCKS_LEFT.set(Some(block));
            let mut evm = evm(tier);
            assert_eq!(evm.transact(&tx).unwrap(), expected, "{tier:?}, block {block}");
            let first = evm.tier_stats();
            if BLOCKS_LEFT.take().is_some() {
                assert_eq!(first.translator_failures, 0);
                assert!(block > 15, "only {block} blocks were translated");
                break;
            }
            assert!(first.translator_failures > 0, "{tier:?}, block {block}");

            assert_eq!(evm.transact(&tx).unwrap(), expected, "{tier:?}, block {block}, again");
            assert_eq!(evm.tier_stats().plain_gas - first.plain_gas, plain.tier_stats().plain_gas);
        }
    }
}
