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
    /// Added for a transaction that creates a contract.
    pub create_transaction: u32,
    /// For a zero byte of a transaction's input.
    pub zero_byte: u32,
    /// For any other byte of it.
    pub nonzero_byte: u32,
    /// For a token of input, under [`Rules::calldata_floor`](super::Rules::calldata_floor). A zero
    /// byte is one token, and any other is four.
    pub floor_token: u32,
    /// For an address in an access list.
    pub access_list_address: u32,
    /// For a storage key in an access list.
    pub access_list_slot: u32,
    /// For an EIP-7702 authorization.
    pub authorization: u32,
    /// Refunded if the account that signed it exists already.
    pub existing_authority_refund: u32,

    /// An access to a warm account or slot, under
    /// [`Rules::access_lists`](super::Rules::access_lists). The static prices of the opcodes that
    /// make one include this.
    pub warm_access: u32,
    /// An access to a cold account, in place of `warm_access`.
    pub cold_account_access: u32,
    /// An access to a cold slot, in place of `warm_access`.
    pub cold_slot_access: u32,

    /// An `SSTORE` to a slot that holds zero.
    pub storage_set: u32,
    /// An `SSTORE` to any other slot, including `cold_slot_access`.
    pub storage_update: u32,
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
    /// For a word that is copied to memory.
    pub copy_word: u32,
    /// For a word that `KECCAK256` or `CREATE2` hashes.
    pub keccak_word: u32,
    /// For a byte of a log's data.
    pub log_byte: u32,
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
