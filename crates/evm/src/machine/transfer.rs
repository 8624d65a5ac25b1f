//! Moving ether between accounts, and the log of that (EIP-7708).

use alloy_primitives::{Address, B256, Log, U256, address, b256};

use super::Machine;
use crate::{
    state::AccountId,
    word::{self, Word},
};

/// The sender of system calls, and the emitter of the logs of ether transfers.
pub const SYSTEM_ADDRESS: Address = address!("fffffffffffffffffffffffffffffffffffffffe");

/// ERC-20's `Transfer(address,address,uint256)`, as emitted by `emitter`.
pub fn transfer_log(emitter: Address, from: Address, to: Address, value: U256) -> Log {
    const TOPIC: B256 = b256!("ddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef");
    let topics = vec![TOPIC, from.into_word(), to.into_word()];
    Log::new_unchecked(emitter, topics, B256::from(value).into())
}

impl Machine<'_> {
    /// Moves `value`, which `from` must have. Returns the log of that, if there is one.
    #[inline(always)]
    pub(crate) fn transfer(&mut self, from: AccountId, to: AccountId, value: Word) -> Option<&Log> {
        self.journal().transfer(from, to, value);
        let is_logged = !word::is_zero(value) && self.env.rules.transfer_logs && from != to;
        is_logged.then(|| self.log_transfer(from, to, value))
    }

    #[inline(never)]
    fn log_transfer(&mut self, from: AccountId, to: AccountId, value: Word) -> &Log {
        let journal = self.journal();
        let log = transfer_log(SYSTEM_ADDRESS, journal[from].address, journal[to].address, value);
        journal.logs.push_mut(log)
    }
}
