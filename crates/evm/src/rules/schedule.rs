//! The prices that depend on operands, on state or on the transaction.

/// Prices and refunds, in gas, beyond each opcode's static price.
///
/// Translated code reads these as it runs, so EVMs whose schedules differ still share translations.
/// The static prices, which translation adds up, are in [`OpcodeRules`](super::OpcodeRules). The
/// formula for memory expansion is fixed.
///
/// ```
/// use pila_evm::{Fork, Rules};
///
/// let mut rules: Rules = Fork::Osaka.rules();
/// rules.gas.storage_set = 100_000;
/// ```
// The fields have 32 bits so that a price times a length cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GasSchedule {
    /// The intrinsic gas of any transaction.
    pub transaction: u32,
    /// Added for a transaction that calls an account other than its sender.
    pub transaction_recipient: u32,
    /// Added if such a transaction sends ether.
    pub transaction_value: u32,
    /// Added for a transaction that creates a contract.
    pub create_transaction: u32,
    /// For a zero byte of a transaction's input.
    pub zero_byte: u32,
    /// For any other byte of it.
    pub nonzero_byte: u32,
    /// For a zero byte of input, under [`Rules::calldata_floor`](super::Rules::calldata_floor).
    pub floor_zero_byte: u32,
    /// For any other byte, under that floor.
    pub floor_nonzero_byte: u32,
    /// For an address in an access list.
    pub access_list_address: u32,
    /// For a storage key in an access list.
    pub access_list_slot: u32,
    /// For a byte of an access list's addresses and keys. It adds to the floor too.
    pub access_list_byte: u32,
    /// For an EIP-7702 authorization.
    pub authorization: u32,
    /// Added if it is the transaction's first write to the account that signed it.
    pub authority_write: u32,
    /// Refunded if that account exists already.
    pub existing_authority_refund: u32,

    /// An access to a warm account or slot, under
    /// [`Rules::access_lists`](super::Rules::access_lists). The static prices of the opcodes that
    /// make one include this.
    pub warm_access: u32,
    /// An access to a cold account, in place of `warm_access`.
    pub cold_account_access: u32,
    /// An `SLOAD` of a cold slot, in place of `warm_access`.
    pub cold_slot_access: u32,

    /// An `SSTORE` to a slot that holds zero.
    pub storage_set: u32,
    /// An `SSTORE` to any other slot.
    pub storage_update: u32,
    /// Added for an `SSTORE` to a cold slot.
    pub storage_write_cold: u32,
    /// Refunded for setting a slot to zero.
    pub storage_clear_refund: u32,

    /// Added for a call that sends ether.
    pub call_value: u32,
    /// The free gas that such a call gives its callee. It is capped at `call_value`, or calls would
    /// create gas.
    pub call_stipend: u32,
    /// Added for a call that brings an account into existence.
    pub new_account: u32,
    /// Added for a `SELFDESTRUCT` that brings its beneficiary into existence.
    pub selfdestruct_new_account: u32,
    /// Refunded for a `SELFDESTRUCT`.
    pub selfdestruct_refund: u32,

    /// For a word of init code.
    pub initcode_word: u32,
    /// For a byte of deployed code.
    pub code_deposit_byte: u32,
    /// For a word of deployed code.
    pub code_deposit_word: u32,
    /// For a word that is copied to memory.
    pub copy_word: u32,
    /// For a word that `KECCAK256` or `CREATE2` hashes.
    pub keccak_word: u32,
    /// For a byte of a log's data.
    pub log_byte: u32,

    /// The prices of new state, if that has gas of its own.
    pub state: Option<StateGasSchedule>,
}

/// The prices in *state gas* (EIP-8037), which pays for making the state larger.
///
/// A sender pays for it as for any gas. But it does not count against
/// [`Rules::max_execution_gas`](super::Rules::max_execution_gas), a block adds it up apart, and it comes
/// back in full if the transaction does not keep the new state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateGasSchedule {
    /// For a storage slot that held zero.
    pub slot: u32,
    /// For a new account.
    pub account: u32,
    /// For delegating an account that had no code (EIP-7702).
    pub delegation: u32,
    /// For a byte of deployed code.
    pub code_byte: u32,
}

impl GasSchedule {
    /// What a cold account costs beyond a static price that includes a warm access.
    #[inline(always)]
    pub(crate) fn cold_account_surcharge(&self) -> u64 {
        self.cold_account_access.saturating_sub(self.warm_access).into()
    }

    /// What a cold slot costs beyond a static price that includes a warm access.
    #[inline(always)]
    pub(crate) fn cold_slot_surcharge(&self) -> u64 {
        self.cold_slot_access.saturating_sub(self.warm_access).into()
    }

    #[inline(always)]
    pub(crate) fn stipend(&self) -> u64 {
        self.call_stipend.min(self.call_value).into()
    }
}
