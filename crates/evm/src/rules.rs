//! What each fork changed. Other code asks about a rule by name, never about a fork.

use std::{fmt, str::FromStr};

use alloy_primitives::{U256, U512};
use pila_evm_precompiles::{Precompile, sets};

use crate::opcode::{self, *};

/// A mainnet fork that changed the EVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Fork {
    Frontier,
    Homestead,
    TangerineWhistle,
    SpuriousDragon,
    Byzantium,
    Petersburg,
    Istanbul,
    Berlin,
    London,
    Paris,
    Shanghai,
    Cancun,
    Prague,
    #[default]
    Osaka,
}

impl Fork {
    /// Oldest first.
    pub const ALL: [Self; 14] = [
        Self::Frontier,
        Self::Homestead,
        Self::TangerineWhistle,
        Self::SpuriousDragon,
        Self::Byzantium,
        Self::Petersburg,
        Self::Istanbul,
        Self::Berlin,
        Self::London,
        Self::Paris,
        Self::Shanghai,
        Self::Cancun,
        Self::Prague,
        Self::Osaka,
    ];

    /// The rules that mainnet had from this fork on.
    pub const fn rules(self) -> Rules {
        match self {
            Self::Frontier => FRONTIER,
            Self::Homestead => HOMESTEAD,
            Self::TangerineWhistle => TANGERINE_WHISTLE,
            Self::SpuriousDragon => SPURIOUS_DRAGON,
            Self::Byzantium => BYZANTIUM,
            Self::Petersburg => PETERSBURG,
            Self::Istanbul => ISTANBUL,
            Self::Berlin => BERLIN,
            Self::London => LONDON,
            Self::Paris => PARIS,
            Self::Shanghai => SHANGHAI,
            Self::Cancun => CANCUN,
            Self::Prague => PRAGUE,
            Self::Osaka => OSAKA,
        }
    }

    /// Its other names, and those of later forks that left the EVM as it was.
    const fn aliases(self) -> &'static [&'static str] {
        match self {
            Self::Frontier => &["FrontierThawing"],
            Self::Homestead => &["Dao"],
            Self::TangerineWhistle => &["EIP150", "Tangerine"],
            Self::SpuriousDragon => &["EIP158", "Spurious"],
            Self::Petersburg => &["ConstantinopleFix"],
            Self::Istanbul => &["MuirGlacier"],
            Self::London => &["ArrowGlacier", "GrayGlacier"],
            Self::Paris => &["Merge"],
            Self::Shanghai => &["Shapella"],
            Self::Cancun => &["Dencun"],
            Self::Prague => &["Pectra"],
            Self::Osaka => &["Fusaka"],
            Self::Byzantium | Self::Berlin => &[],
        }
    }
}

impl fmt::Display for Fork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A name that is no mainnet fork's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownFork {
    /// Constantinople as specified had EIP-1283, which Petersburg removed in the same block.
    #[error("Constantinople never ran on mainnet; Petersburg took its place")]
    Constantinople,
    /// Any other name.
    #[error("no fork is named {0:?}; the forks are {all}", all = Fork::ALL.map(|f| f.to_string()).join(", "))]
    Other(String),
}

impl FromStr for Fork {
    type Err = UnknownFork;

    /// Ignores letter case, spaces, hyphens and underscores.
    fn from_str(text: &str) -> Result<Self, UnknownFork> {
        let bare = text.replace([' ', '-', '_'], "");
        let is = |name: &str| name.eq_ignore_ascii_case(&bare);
        if is("Constantinople") {
            return Err(UnknownFork::Constantinople);
        }
        Self::ALL
            .into_iter()
            .find(|fork| is(&fork.to_string()) || fork.aliases().iter().any(|alias| is(alias)))
            .ok_or_else(|| UnknownFork::Other(text.to_owned()))
    }
}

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
    /// The built-in contracts.
    pub precompiles: &'static [Precompile],

    /// Intrinsic gas for a non-zero byte of input.
    pub nonzero_byte_gas: u64,
    /// Intrinsic gas added for a creation.
    pub create_transaction_gas: u64,
    /// A transaction pays at least a price set by its input's size.
    pub calldata_floor: bool,
    /// The highest gas limit of a transaction.
    pub max_transaction_gas: Option<u64>,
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

    /// `SSTORE` is priced against the slot's value at the start of the transaction.
    pub net_storage_metering: bool,
    /// `SSTORE` fails with no more gas left than a call's stipend.
    pub storage_sentry: bool,
    /// The refund for clearing a slot.
    pub storage_clear_refund: u64,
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
    /// Gas for each word of init code.
    pub initcode_word_gas: u64,
    /// Code that starts with 0xEF may not be deployed.
    pub reserve_ef_prefix: bool,

    /// Gas for a `SELFDESTRUCT` that brings its beneficiary into being.
    pub selfdestruct_new_account_gas: u64,
    /// The refund for a `SELFDESTRUCT`.
    pub selfdestruct_refund: u64,
    /// `SELFDESTRUCT` removes only contracts that the same transaction created.
    pub selfdestruct_only_new: bool,
}

/// The part of [`Rules`] that translated code depends on.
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
    pub balance_gas: u16,
    pub extcode_gas: u16,
    pub extcodehash_gas: u16,
    pub sload_gas: u16,
    pub call_gas: u16,
    pub selfdestruct_gas: u16,
    pub exp_byte_gas: u16,
}

impl OpcodeRules {
    /// The static gas of `byte`, or `None` if it is no instruction under these rules.
    pub fn price(&self, byte: u8) -> Option<u64> {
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
            INVALID => false,
            _ => true,
        };
        let price = match byte {
            BALANCE => self.balance_gas.into(),
            EXTCODESIZE | EXTCODECOPY => self.extcode_gas.into(),
            EXTCODEHASH => self.extcodehash_gas.into(),
            SLOAD => self.sload_gas.into(),
            CALL | CALLCODE | DELEGATECALL | STATICCALL => self.call_gas.into(),
            SELFDESTRUCT => self.selfdestruct_gas.into(),
            _ => opcode::info(byte)?.first_price,
        };
        exists.then_some(price)
    }

    /// What `EXP` costs beyond its static price.
    #[inline]
    pub(crate) fn exponent_price(&self, exponent: U256) -> u64 {
        exponent.byte_len() as u64 * u64::from(self.exp_byte_gas)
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
        // The series must be summed in integers exactly so; its rounding is consensus.
        let fraction = U512::from(self.update_fraction.max(1));
        let ceiling = fraction << 256;
        let (mut sum, mut term, mut index) = (U512::ZERO, fraction, U512::ONE);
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

const FRONTIER: Rules = Rules {
    chain_id: 1,
    opcodes: OpcodeRules {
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
        balance_gas: 20,
        extcode_gas: 20,
        extcodehash_gas: 400,
        sload_gas: 50,
        call_gas: 40,
        selfdestruct_gas: 0,
        exp_byte_gas: 10,
    },
    precompiles: sets::FRONTIER,
    nonzero_byte_gas: 68,
    create_transaction_gas: 0,
    calldata_floor: false,
    max_transaction_gas: None,
    sender_has_no_code: true,
    gas_within_block_limit: true,
    access_lists: false,
    base_fee: false,
    blobs: None,
    delegation: false,
    warm_coinbase: false,
    prevrandao: false,
    net_storage_metering: false,
    storage_sentry: false,
    storage_clear_refund: 15_000,
    max_refund_divisor: 2,
    retain_one_64th: false,
    clear_empty_accounts: false,
    contract_nonce: 0,
    unpaid_code_fails: false,
    max_code_size: None,
    max_initcode_size: None,
    initcode_word_gas: 0,
    reserve_ef_prefix: false,
    selfdestruct_new_account_gas: 0,
    selfdestruct_refund: 24_000,
    selfdestruct_only_new: false,
};

const HOMESTEAD: Rules = Rules {
    opcodes: OpcodeRules { delegatecall: true, ..FRONTIER.opcodes }, // EIP-7
    create_transaction_gas: 32_000,                                  // EIP-2
    unpaid_code_fails: true,                                         // EIP-2
    ..FRONTIER
};

/// All of it is EIP-150.
const TANGERINE_WHISTLE: Rules = Rules {
    opcodes: OpcodeRules {
        balance_gas: 400,
        extcode_gas: 700,
        sload_gas: 200,
        call_gas: 700,
        selfdestruct_gas: 5_000,
        ..HOMESTEAD.opcodes
    },
    retain_one_64th: true,
    selfdestruct_new_account_gas: 25_000,
    ..HOMESTEAD
};

const SPURIOUS_DRAGON: Rules = Rules {
    opcodes: OpcodeRules { exp_byte_gas: 50, ..TANGERINE_WHISTLE.opcodes }, // EIP-160
    clear_empty_accounts: true,                                             // EIP-161
    contract_nonce: 1,                                                      // EIP-161
    max_code_size: Some(24_576),                                            // EIP-170
    ..TANGERINE_WHISTLE
};

const BYZANTIUM: Rules = Rules {
    opcodes: OpcodeRules {
        revert: true,      // EIP-140
        return_data: true, // EIP-211
        staticcall: true,  // EIP-214
        ..SPURIOUS_DRAGON.opcodes
    },
    precompiles: sets::BYZANTIUM,
    ..SPURIOUS_DRAGON
};

const PETERSBURG: Rules = Rules {
    opcodes: OpcodeRules {
        shifts: true,      // EIP-145
        create2: true,     // EIP-1014
        extcodehash: true, // EIP-1052
        ..BYZANTIUM.opcodes
    },
    ..BYZANTIUM
};

const ISTANBUL: Rules = Rules {
    opcodes: OpcodeRules {
        chainid: true,        // EIP-1344
        selfbalance: true,    // EIP-1884
        balance_gas: 700,     // EIP-1884
        extcodehash_gas: 700, // EIP-1884
        sload_gas: 800,       // EIP-1884
        ..PETERSBURG.opcodes
    },
    precompiles: sets::ISTANBUL,
    nonzero_byte_gas: 16,       // EIP-2028
    net_storage_metering: true, // EIP-2200
    storage_sentry: true,       // EIP-2200
    ..PETERSBURG
};

const BERLIN: Rules = Rules {
    // EIP-2929: these are the prices of a warm access.
    opcodes: OpcodeRules {
        balance_gas: 100,
        extcode_gas: 100,
        extcodehash_gas: 100,
        sload_gas: 100,
        call_gas: 100,
        ..ISTANBUL.opcodes
    },
    precompiles: sets::BERLIN,
    access_lists: true, // EIP-2929, EIP-2930
    ..ISTANBUL
};

const LONDON: Rules = Rules {
    opcodes: OpcodeRules { basefee: true, ..BERLIN.opcodes }, // EIP-3198
    base_fee: true,                                           // EIP-1559
    storage_clear_refund: 4_800,                              // EIP-3529
    max_refund_divisor: 5,                                    // EIP-3529
    selfdestruct_refund: 0,                                   // EIP-3529
    reserve_ef_prefix: true,                                  // EIP-3541
    ..BERLIN
};

const PARIS: Rules = Rules {
    prevrandao: true, // EIP-4399
    ..LONDON
};

const SHANGHAI: Rules = Rules {
    opcodes: OpcodeRules { push0: true, ..PARIS.opcodes }, // EIP-3855
    warm_coinbase: true,                                   // EIP-3651
    max_initcode_size: Some(49_152),                       // EIP-3860
    initcode_word_gas: 2,                                  // EIP-3860
    ..PARIS
};

const CANCUN: Rules = Rules {
    opcodes: OpcodeRules {
        transient_storage: true, // EIP-1153
        mcopy: true,             // EIP-5656
        blobs: true,             // EIP-4844, EIP-7516
        ..SHANGHAI.opcodes
    },
    precompiles: sets::CANCUN,
    blobs: Some(BlobRules { max_per_transaction: 6, update_fraction: 3_338_477 }), // EIP-4844
    selfdestruct_only_new: true,                                                   // EIP-6780
    ..SHANGHAI
};

const PRAGUE: Rules = Rules {
    precompiles: sets::PRAGUE,
    calldata_floor: true, // EIP-7623
    blobs: Some(BlobRules { max_per_transaction: 9, update_fraction: 5_007_716 }), // EIP-7691
    delegation: true,     // EIP-7702
    ..CANCUN
};

const OSAKA: Rules = Rules {
    opcodes: OpcodeRules { clz: true, ..PRAGUE.opcodes }, // EIP-7939
    precompiles: sets::OSAKA,
    blobs: Some(BlobRules { max_per_transaction: 6, update_fraction: 5_007_716 }), // EIP-7594
    max_transaction_gas: Some(1 << 24),                                            // EIP-7825
    ..PRAGUE
};
