//! What a hook can read and change.

use alloy_primitives::{Address, Log, U256};

use super::{Access, MAX_GAS, Overrides};
use crate::{
    AccountInfo, Block, Code, DatabaseError,
    gas::Gas,
    machine::{Machine, Stop},
    state::{AccountId, Mark, SlotId},
};

/// A [`CallHook`](crate::CallHook)'s view of the running transaction's state and block.
///
/// Reads see the transaction's changes so far. Writes are journaled like a contract's, and appear
/// in [`Execution::changes`](crate::Execution::changes). Neither costs gas, nor warms an account or
/// a slot. An account that is empty at the end of the transaction is removed with its storage
/// (EIP-161), unless the [`Overrides`] keep it.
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

    /// Sets the account's balance and nonce with no undo record, so that they outlast a frame that fails.
    pub fn set_unjournaled(
        &mut self,
        address: Address,
        balance: U256,
        nonce: u64,
    ) -> Result<(), DatabaseError> {
        let id = self.load(|machine| machine.account(address))?;
        self.0.journal().mark_unjournaled(id, Mark::Touched);
        let info = &mut self.0.journal().unjournaled_mut(id).info;
        (info.balance, info.nonce) = (balance, nonce);
        Ok(())
    }

    /// Makes an account warm, as an access does, or cold.
    pub fn set_warm(&mut self, address: Address, is_warm: bool) -> Result<(), DatabaseError> {
        let id = self.load(|machine| machine.account(address))?;
        if is_warm {
            self.0.journal().mark(id, Mark::Warm);
        } else {
            self.0.journal().clear_mark(id, Mark::Warm);
        }
        Ok(())
    }

    /// Makes a slot warm, as an access does, or cold. `SSTORE` prices a slot that has been made cold as if the
    /// transaction had started with its present value.
    pub fn set_slot_warm(
        &mut self,
        address: Address,
        key: U256,
        is_warm: bool,
    ) -> Result<(), DatabaseError> {
        let owner = self.load(|machine| machine.account(address))?;
        let slot = self.slot(owner, key)?;
        if !is_warm {
            self.cool_slot(slot);
        } else if !self.0.journal().storage[slot].warm {
            self.0.journal().warm_slot(slot);
        }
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

    /// After a creation: changes the address that its creator is given if it counts as a success.
    pub fn set_created_address(&mut self, address: Address) -> Result<(), DatabaseError> {
        self.0.callee.account = self.load(|machine| machine.account(address))?;
        Ok(())
    }

    /// After a call that has succeeded: keeps its changes even if its outcome is replaced by a failure.
    pub fn keep_changes(&mut self) {
        self.0.hook_buffers().keeps_changes = true;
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

    /// What instructions see in place of the transaction's and the block's own values.
    pub fn overrides(&mut self) -> &mut Overrides {
        &mut self.0.hook_buffers().overrides
    }

    /// The accesses since the last time, of the kinds that the [`Overrides`] ask for, and in their order. Those
    /// of calls that failed are among them.
    pub fn take_accesses(&mut self) -> Vec<Access> {
        std::mem::take(&mut self.0.hook_buffers().accesses)
    }

    /// Before a call, the gas that the caller has kept. After one, the gas that goes back to the caller.
    pub fn gas_left(&self) -> u64 {
        self.0.gas.left()
    }

    /// Changes [`Self::gas_left`]. It has no effect before the transaction's own call.
    pub fn set_gas_left(&mut self, gas: u64) {
        self.0.gas = Gas::new(gas.min(MAX_GAS));
    }

    /// In [`CallHook::before_undo`](crate::CallHook::before_undo): whether the call ran out of gas as it
    /// expanded its memory.
    pub fn lacked_gas_for_memory(&self) -> bool {
        self.0.buffers.hook.as_ref().is_some_and(|it| it.lacked_gas_for_memory)
    }

    /// The refund so far, before its cap. It is negative if `SSTORE` has taken back a refund for a slot that
    /// the hook had cleared. At the end of the transaction that counts as none.
    pub fn refund(&self) -> i64 {
        self.0.buffers.journal.refund
    }

    /// Changes [`Self::refund`].
    pub fn set_refund(&mut self, refund: i64) {
        self.0.buffers.journal.refund = refund;
    }

    pub(super) fn cool_slot(&mut self, id: SlotId) {
        let slot = &mut self.0.journal().storage[id];
        slot.warm = false;
        let original = std::mem::replace(&mut slot.original, slot.value);
        if original != slot.value {
            self.0.hook_buffers().true_originals.push((id, original));
        }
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
    pub(super) fn load<T>(
        &mut self,
        load: impl FnOnce(&mut Machine<'_>) -> Result<T, Stop>,
    ) -> Result<T, DatabaseError> {
        load(self.0).map_err(|_| self.0.database_error.take().expect("a failed read has a cause"))
    }
}
