//! The rules that differ between forks and chains, as data.
//!
//! Other code asks about a rule or a price by name, never about a fork. Only [`mainnet`] knows
//! which fork brought which.

mod fork;
mod mainnet;
mod schedule;

use alloy_primitives::{U256, U512};
pub use fork::{Fork, UnknownFork};
use pila_evm_precompiles::Precompile;
pub use schedule::{GasSchedule, StateGasSchedule};

use crate::opcode::{self, *};

/// The rules of one transaction. Start from a fork and change what your chain does otherwise:
///
/// ```
/// use pila_evm::{Fork, Rules};
///
/// let rules = Rules { max_code_size: None, ..Fork::Osaka.rules() };
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// What `CHAINID` gives, and what transactions must name.
    pub chain_id: u64,
    /// Which opcodes exist, and their static prices.
    pub opcodes: OpcodeRules,
    /// All other prices, and the refunds.
    pub gas: GasSchedule,
    /// The built-in contracts.
    pub precompiles: &'static [Precompile],

    /// A transaction pays at least a price set by its input's size.
    pub calldata_floor: bool,
    /// The base cost of a transaction is a sum of parts, all of which count towards that floor, and a
    /// transaction pays for reading the code that its recipient delegates to (EIP-2780).
    pub itemized_transaction_gas: bool,
    /// The highest gas limit of a transaction.
    pub max_transaction_gas: Option<u64>,
    /// The most of a transaction's gas that may go to anything but [state gas](StateGasSchedule). What
    /// its limit has above this is its reservoir.
    pub max_execution_gas: Option<u64>,
    /// The most bytes of memory that a transaction's frames may have at once. It is no rule of Ethereum, and
    /// cannot be above [`MEMORY_LIMIT`](crate::MEMORY_LIMIT).
    pub max_memory: usize,
    /// An account with code may not send transactions (EIP-3607, which holds on every fork).
    pub sender_has_no_code: bool,
    /// A transaction may offer no more gas than its block's limit. Turn it off for `eth_call`.
    pub gas_within_block_limit: bool,
    /// Accounts and slots are cold until accessed, and transactions may carry access lists.
    pub access_lists: bool,
    /// The block's base fee is burned, and transactions may name a priority fee.
    pub base_fee: bool,
    /// Transactions may carry blobs.
    pub blobs: Option<BlobRules>,
    /// Transactions may delegate accounts to code.
    pub delegation: bool,
    /// The coinbase starts warm.
    pub warm_coinbase: bool,
    /// Opcode 0x44 gives the beacon chain's randomness, not the difficulty.
    pub prevrandao: bool,
    /// Each transfer of ether between two accounts emits a log from [`SYSTEM_ADDRESS`](crate::SYSTEM_ADDRESS).
    pub transfer_logs: bool,
    /// An execution lists its [reads](crate::Execution::reads), for its block's access list.
    pub records_reads: bool,

    /// `SSTORE` is priced against the slot's value at the start of the transaction.
    pub net_storage_metering: bool,
    /// `SSTORE` fails with no more gas left than a call's stipend.
    pub storage_sentry: bool,
    /// The refund is at most the gas used divided by this.
    pub max_refund_divisor: u64,
    /// A call or creation gets at most all but one 64th of the gas left.
    pub retain_one_64th: bool,
    /// Empty accounts count as absent, and are removed once touched.
    pub clear_empty_accounts: bool,

    /// The nonce that a contract starts with.
    pub contract_nonce: u64,
    /// A creation that cannot pay to store its code fails, instead of leaving no code.
    pub unpaid_code_fails: bool,
    /// The longest code that may be deployed.
    pub max_code_size: Option<usize>,
    /// The longest init code.
    pub max_initcode_size: Option<usize>,
    /// Code that starts with 0xEF may not be deployed.
    pub reserve_ef_prefix: bool,

    /// `SELFDESTRUCT` removes only contracts that the same transaction created.
    pub selfdestruct_only_new: bool,
    /// Such a contract loses its nonce, code and storage, but no ether is burned.
    pub selfdestruct_keeps_balance: bool,
}

/// Which opcodes exist, and their static prices. This is the part of [`Rules`] that translated code
/// depends on, so it is part of a translation's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)] // Each field is named after its opcodes.
pub struct OpcodeRules {
    pub delegatecall: bool,
    pub revert: bool,
    pub return_data: bool,
    pub staticcall: bool,
    pub shifts: bool,
    pub create2: bool,
    pub extcodehash: bool,
    pub chainid: bool,
    pub selfbalance: bool,
    pub basefee: bool,
    pub push0: bool,
    pub transient_storage: bool,
    pub mcopy: bool,
    pub blobs: bool,
    pub clz: bool,
    pub slotnum: bool,
    /// `DUPN`, `SWAPN` and `EXCHANGE`.
    pub deep_stack: bool,
    pub balance_gas: u16,
    pub extcode_gas: u16,
    pub extcodehash_gas: u16,
    pub sload_gas: u16,
    pub call_gas: u16,
    pub create_gas: u16,
    pub selfdestruct_gas: u16,
    pub exp_byte_gas: u16,
}

impl OpcodeRules {
    /// The static gas of `byte`, or `None` if it is no instruction under these rules.
    pub const fn price(&self, byte: u8) -> Option<u64> {
        let exists = match byte {
            DELEGATECALL => self.delegatecall,
            REVERT => self.revert,
            RETURNDATASIZE | RETURNDATACOPY => self.return_data,
            STATICCALL => self.staticcall,
            SHL | SHR | SAR => self.shifts,
            CREATE2 => self.create2,
            EXTCODEHASH => self.extcodehash,
            CHAINID => self.chainid,
            SELFBALANCE => self.selfbalance,
            BASEFEE => self.basefee,
            PUSH0 => self.push0,
            TLOAD | TSTORE => self.transient_storage,
            MCOPY => self.mcopy,
            BLOBHASH | BLOBBASEFEE => self.blobs,
            CLZ => self.clz,
            SLOTNUM => self.slotnum,
            DUPN | SWAPN | EXCHANGE => self.deep_stack,
            INVALID => false,
            _ => true,
        };
        let Some(row) = opcode::info(byte) else { return None };
        let price = match byte {
            BALANCE => self.balance_gas as u64,
            EXTCODESIZE | EXTCODECOPY => self.extcode_gas as u64,
            EXTCODEHASH => self.extcodehash_gas as u64,
            SLOAD => self.sload_gas as u64,
            CALL | CALLCODE | DELEGATECALL | STATICCALL => self.call_gas as u64,
            CREATE | CREATE2 => self.create_gas as u64,
            SELFDESTRUCT => self.selfdestruct_gas as u64,
            _ => row.first_price,
        };
        if exists { Some(price) } else { None }
    }

    /// What `EXP` costs beyond its static price.
    #[inline]
    pub(crate) fn exponent_price(&self, exponent: U256) -> u64 {
        exponent.byte_len() as u64 * u64::from(self.exp_byte_gas)
    }
}

/// The static gas of `byte`, if it is an instruction and has that price under any [`OpcodeRules`].
pub(crate) const fn fixed_price(byte: u8) -> Option<u64> {
    /// No optional opcodes, and every price that can be set unlike Frontier's.
    const REPRICED: OpcodeRules = OpcodeRules {
        delegatecall: false,
        revert: false,
        return_data: false,
        staticcall: false,
        shifts: false,
        create2: false,
        extcodehash: false,
        chainid: false,
        selfbalance: false,
        basefee: false,
        push0: false,
        transient_storage: false,
        mcopy: false,
        blobs: false,
        clz: false,
        slotnum: false,
        deep_stack: false,
        balance_gas: u16::MAX,
        extcode_gas: u16::MAX,
        extcodehash_gas: u16::MAX,
        sload_gas: u16::MAX,
        call_gas: u16::MAX,
        create_gas: u16::MAX,
        selfdestruct_gas: u16::MAX,
        exp_byte_gas: u16::MAX,
    };
    match (REPRICED.price(byte), mainnet::FRONTIER.opcodes.price(byte)) {
        (Some(repriced), Some(first)) if repriced == first => Some(first),
        _ => None,
    }
}

/// The rules of blob transactions (EIP-4844).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlobRules {
    /// The most blobs that one transaction may carry.
    pub max_per_transaction: usize,
    /// The excess blob gas that raises the blob base fee by a factor of e.
    pub update_fraction: u64,
}

impl BlobRules {
    /// The blob base fee of a block with this excess blob gas, saturating.
    pub fn base_fee(&self, excess_blob_gas: u64) -> U256 {
        // The series must be summed in exactly this way, in integers, because its rounding is
        // consensus.
        let fraction = U512::from(self.update_fraction.max(1));
        let ceiling = fraction << 256;
        let mut sum = U512::ZERO;
        let mut term = fraction;
        let mut index = U512::ONE;
        while !term.is_zero() && sum < ceiling {
            sum += term;
            term = term * U512::from(excess_blob_gas) / (fraction * index);
            index += U512::ONE;
        }
        (sum / fraction).saturating_to()
    }
}

impl Default for Rules {
    fn default() -> Self {
        Fork::default().rules()
    }
}

impl From<Fork> for Rules {
    fn from(fork: Fork) -> Self {
        fork.rules()
    }
}
