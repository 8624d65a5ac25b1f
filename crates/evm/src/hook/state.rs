//! What a hook can read and change.

use alloy_primitives::{Address, Log, U256};

use crate::{
    AccountInfo, Block, Code, DatabaseError,
    machine::{Machine, Stop},
    state::{AccountId, Mark, SlotId},
};

/// A [`CallHook`](crate::CallHook)'s view of the running transaction's state and block.
///
/// Reads see the transaction's changes so far. Writes are journaled like a contract's, and appear
/// in [`Execution::changes`](crate::Execution::changes). Neither costs gas, nor warms an account or
/// a slot. An account that is empty at the end of the transaction is removed with its storage
/// (EIP-161).
pub struct HookState<'a, 'm>(pub(super) &'a mut Machine<'m>);

impl HookState<'_, '_> {
    /// The account's nonce, balance and code hash. An absent account reads as an empty one.
    pub fn account(&mut self, address: Address) -> Result<AccountInfo, DatabaseError> {
        let id = self.load(|machine| machine.account(address))?;
        Ok(self.0.journal()[id].info)
    }

    /// The account's code, which is empty if it has none.
    pub fn code(&mut self, address: Address) -> Result<Code, DatabaseError> {
        let id = self.load(|machine| machine.account(address))?;
        self.load(|machine| Ok(machine.code(id)?.cloned().unwrap_or_default()))
    }

    /// The present value of a storage slot.
    pub fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        let owner = self.load(|machine| machine.account(address))?;
        let slot = self.slot(owner, key)?;
        Ok(self.0.journal().storage[slot].value)
    }

    /// Sets the account's balance.
    pub fn set_balance(&mut self, address: Address, balance: U256) -> Result<(), DatabaseError> {
        let id = self.touch(address)?;
        self.0.journal().set_balance(id, balance);
        Ok(())
    }

    /// Sets the account's nonce.
    pub fn set_nonce(&mut self, address: Address, nonce: u64) -> Result<(), DatabaseError> {
        let id = self.touch(address)?;
        self.0.journal().set_nonce(id, nonce);
        Ok(())
    }

    /// Replaces the account's code. Frames that are running the old code finish with it.
    pub fn set_code(&mut self, address: Address, code: Code) -> Result<(), DatabaseError> {
        let id = self.touch(address)?;
        self.0.journal().set_code(id, code);
        Ok(())
    }

    /// Sets a storage slot. A later `SSTORE` is priced as if a contract had made this write.
    pub fn set_storage(
        &mut self,
        address: Address,
        key: U256,
        value: U256,
    ) -> Result<(), DatabaseError> {
        let owner = self.touch(address)?;
        let slot = self.slot(owner, key)?;
        self.0.journal().store(slot, value);
        Ok(())
    }

    /// The transaction's logs so far, without those of calls that failed.
    pub fn logs(&self) -> &[Log] {
        &self.0.buffers.journal.logs
    }

    /// The block, as instructions see it now.
    pub fn block(&self) -> &Block {
        self.0.env.block
    }

    /// Changes what instructions see of the block, until the transaction ends. No revert undoes
    /// that. The transaction's fees, their recipient and [`Evm::block`](crate::Evm::block) stay as
    /// they were.
    pub fn block_mut(&mut self) -> &mut Block {
        self.0.env.block
    }

    fn touch(&mut self, address: Address) -> Result<AccountId, DatabaseError> {
        let id = self.load(|machine| machine.account(address))?;
        self.0.journal().mark(id, Mark::Touched);
        Ok(id)
    }

    fn slot(&mut self, owner: AccountId, key: U256) -> Result<SlotId, DatabaseError> {
        let found = self.0.journal().storage.find(owner, key);
        found.or_else(|vacancy| self.load(|machine| machine.load_slot(vacancy, owner, key)))
    }

    /// Runs a load that charges no gas, and so can fail only in the database.
    fn load<T>(
        &mut self,
        load: impl FnOnce(&mut Machine<'_>) -> Result<T, Stop>,
    ) -> Result<T, DatabaseError> {
        load(self.0).map_err(|_| self.0.database_error.take().expect("a failed read has a cause"))
    }
}
