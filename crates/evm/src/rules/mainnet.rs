//! The rules of each mainnet fork, written as changes to those of the fork before.

use pila_evm_precompiles::sets;

use super::{BlobRules, GasSchedule, OpcodeRules, Rules, StateGasSchedule};

pub(super) const FRONTIER: Rules = Rules {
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
        slotnum: false,
        deep_stack: false,
        balance_gas: 20,
        extcode_gas: 20,
        extcodehash_gas: 400,
        sload_gas: 50,
        call_gas: 40,
        create_gas: 32_000,
        selfdestruct_gas: 0,
        exp_byte_gas: 10,
    },
    // The prices of later features are here too. Nothing charges them until their rule is on.
    gas: GasSchedule {
        transaction: 21_000,
        transaction_recipient: 0,
        transaction_value: 0,
        create_transaction: 0,
        zero_byte: 4,
        nonzero_byte: 68,
        floor_zero_byte: 10,
        floor_nonzero_byte: 40,
        access_list_address: 2_400,
        access_list_slot: 1_900,
        access_list_byte: 0,
        authorization: 25_000,
        authority_write: 0,
        existing_authority_refund: 12_500,
        warm_access: 100,
        cold_account_access: 2_600,
        cold_slot_access: 2_100,
        storage_set: 20_000,
        storage_update: 5_000,
        storage_write_cold: 2_100,
        storage_clear_refund: 15_000,
        call_value: 9_000,
        call_stipend: 2_300,
        new_account: 25_000,
        selfdestruct_new_account: 0,
        selfdestruct_refund: 24_000,
        initcode_word: 0,
        code_deposit_byte: 200,
        code_deposit_word: 0,
        copy_word: 3,
        keccak_word: 6,
        log_byte: 8,
        state: None,
    },
    precompiles: sets::FRONTIER,
    calldata_floor: false,
    itemized_transaction_gas: false,
    max_transaction_gas: None,
    max_execution_gas: None,
    max_memory: crate::MEMORY_LIMIT,
    sender_has_no_code: true,
    gas_within_block_limit: true,
    access_lists: false,
    base_fee: false,
    blobs: None,
    delegation: false,
    warm_coinbase: false,
    prevrandao: false,
    transfer_logs: false,
    records_reads: false,
    net_storage_metering: false,
    storage_sentry: false,
    max_refund_divisor: 2,
    retain_one_64th: false,
    clear_empty_accounts: false,
    contract_nonce: 0,
    unpaid_code_fails: false,
    max_code_size: None,
    max_initcode_size: None,
    reserve_ef_prefix: false,
    selfdestruct_only_new: false,
    selfdestruct_keeps_balance: false,
};

pub(super) const HOMESTEAD: Rules = Rules {
    opcodes: OpcodeRules { delegatecall: true, ..FRONTIER.opcodes }, // EIP-7
    gas: GasSchedule { create_transaction: 32_000, ..FRONTIER.gas }, // EIP-2
    unpaid_code_fails: true,                                         // EIP-2
    ..FRONTIER
};

/// All of it is EIP-150.
pub(super) const TANGERINE_WHISTLE: Rules = Rules {
    opcodes: OpcodeRules {
        balance_gas: 400,
        extcode_gas: 700,
        sload_gas: 200,
        call_gas: 700,
        selfdestruct_gas: 5_000,
        ..HOMESTEAD.opcodes
    },
    retain_one_64th: true,
    gas: GasSchedule { selfdestruct_new_account: 25_000, ..HOMESTEAD.gas },
    ..HOMESTEAD
};

pub(super) const SPURIOUS_DRAGON: Rules = Rules {
    opcodes: OpcodeRules { exp_byte_gas: 50, ..TANGERINE_WHISTLE.opcodes }, // EIP-160
    clear_empty_accounts: true,                                             // EIP-161
    contract_nonce: 1,                                                      // EIP-161
    max_code_size: Some(24_576),                                            // EIP-170
    ..TANGERINE_WHISTLE
};

pub(super) const BYZANTIUM: Rules = Rules {
    opcodes: OpcodeRules {
        revert: true,      // EIP-140
        return_data: true, // EIP-211
        staticcall: true,  // EIP-214
        ..SPURIOUS_DRAGON.opcodes
    },
    precompiles: sets::BYZANTIUM,
    ..SPURIOUS_DRAGON
};

pub(super) const PETERSBURG: Rules = Rules {
    opcodes: OpcodeRules {
        shifts: true,      // EIP-145
        create2: true,     // EIP-1014
        extcodehash: true, // EIP-1052
        ..BYZANTIUM.opcodes
    },
    ..BYZANTIUM
};

pub(super) const ISTANBUL: Rules = Rules {
    opcodes: OpcodeRules {
        chainid: true,        // EIP-1344
        selfbalance: true,    // EIP-1884
        balance_gas: 700,     // EIP-1884
        extcodehash_gas: 700, // EIP-1884
        sload_gas: 800,       // EIP-1884
        ..PETERSBURG.opcodes
    },
    precompiles: sets::ISTANBUL,
    gas: GasSchedule { nonzero_byte: 16, ..PETERSBURG.gas }, // EIP-2028
    net_storage_metering: true,                              // EIP-2200
    storage_sentry: true,                                    // EIP-2200
    ..PETERSBURG
};

pub(super) const BERLIN: Rules = Rules {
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
    gas: GasSchedule { storage_update: 2_900, ..ISTANBUL.gas }, // EIP-2929
    access_lists: true,                                         // EIP-2929, EIP-2930
    ..ISTANBUL
};

pub(super) const LONDON: Rules = Rules {
    opcodes: OpcodeRules { basefee: true, ..BERLIN.opcodes }, // EIP-3198
    base_fee: true,                                           // EIP-1559
    gas: GasSchedule { storage_clear_refund: 4_800, selfdestruct_refund: 0, ..BERLIN.gas }, // EIP-3529
    max_refund_divisor: 5,   // EIP-3529
    reserve_ef_prefix: true, // EIP-3541
    ..BERLIN
};

pub(super) const PARIS: Rules = Rules {
    prevrandao: true, // EIP-4399
    ..LONDON
};

pub(super) const SHANGHAI: Rules = Rules {
    opcodes: OpcodeRules { push0: true, ..PARIS.opcodes }, // EIP-3855
    warm_coinbase: true,                                   // EIP-3651
    max_initcode_size: Some(49_152),                       // EIP-3860
    gas: GasSchedule { initcode_word: 2, ..PARIS.gas },    // EIP-3860
    ..PARIS
};

pub(super) const CANCUN: Rules = Rules {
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

pub(super) const PRAGUE: Rules = Rules {
    precompiles: sets::PRAGUE,
    calldata_floor: true, // EIP-7623
    blobs: Some(BlobRules { max_per_transaction: 9, update_fraction: 5_007_716 }), // EIP-7691
    delegation: true,     // EIP-7702
    ..CANCUN
};

pub(super) const OSAKA: Rules = Rules {
    opcodes: OpcodeRules { clz: true, ..PRAGUE.opcodes }, // EIP-7939
    precompiles: sets::OSAKA,
    blobs: Some(BlobRules { max_per_transaction: 6, update_fraction: 5_007_716 }), // EIP-7594
    max_transaction_gas: Some(1 << 24),                                            // EIP-7825
    ..PRAGUE
};

/// The state gas for one byte of new state (EIP-8037).
const STATE_BYTE: u32 = 1_530;
/// A cold access to an account, and a write to one (EIP-8038).
const COLD_ACCOUNT: u32 = 3_000;
const ACCOUNT_WRITE: u32 = 9_000;

pub(super) const AMSTERDAM: Rules = Rules {
    opcodes: OpcodeRules {
        slotnum: true,                                     // EIP-7843
        deep_stack: true,                                  // EIP-8024
        extcode_gas: 200,                                  // EIP-8038
        create_gas: (COLD_ACCOUNT + ACCOUNT_WRITE) as u16, // EIP-8038
        ..OSAKA.opcodes
    },
    gas: GasSchedule {
        // EIP-2780
        transaction: 12_000,
        transaction_recipient: COLD_ACCOUNT,
        transaction_value: 6_000,
        create_transaction: COLD_ACCOUNT + ACCOUNT_WRITE,
        authorization: 7_816,
        authority_write: ACCOUNT_WRITE,
        existing_authority_refund: 0,
        // EIP-7976 and EIP-7981
        floor_zero_byte: 64,
        floor_nonzero_byte: 64,
        access_list_byte: 64,
        // EIP-8038. A write to a slot is 10,000 beyond the access.
        access_list_address: 2_900,
        access_list_slot: 2_000,
        cold_account_access: COLD_ACCOUNT,
        storage_set: 10_100,
        storage_update: 10_100,
        storage_write_cold: 2_000,
        storage_clear_refund: 11_616,
        call_value: ACCOUNT_WRITE + OSAKA.gas.call_stipend,
        selfdestruct_new_account: ACCOUNT_WRITE,
        // EIP-8037
        new_account: 0,
        code_deposit_byte: 0,
        code_deposit_word: 6,
        state: Some(StateGasSchedule {
            slot: 64 * STATE_BYTE,
            account: 120 * STATE_BYTE,
            delegation: 23 * STATE_BYTE,
            code_byte: STATE_BYTE,
        }),
        ..OSAKA.gas
    },
    itemized_transaction_gas: true,             // EIP-2780
    transfer_logs: true,                        // EIP-7708
    records_reads: true,                        // EIP-7928
    max_code_size: Some(65_536),                // EIP-7954
    max_initcode_size: Some(131_072),           // EIP-7954
    max_transaction_gas: Some(u32::MAX as u64), // EIP-8037
    max_execution_gas: Some(1 << 24),           // EIP-8037
    selfdestruct_keeps_balance: true,           // EIP-8246
    // The second blob schedule after Osaka (EIP-7892).
    blobs: Some(BlobRules { max_per_transaction: 6, update_fraction: 11_684_671 }),
    ..OSAKA
};
