//! The rules of each mainnet fork, written as changes to those of the fork before.

use pila_evm_precompiles::sets;

use super::{BlobRules, GasSchedule, OpcodeRules, Rules};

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
        balance_gas: 20,
        extcode_gas: 20,
        extcodehash_gas: 400,
        sload_gas: 50,
        call_gas: 40,
        selfdestruct_gas: 0,
        exp_byte_gas: 10,
    },
    // The prices of later features are here too. Nothing charges them until their rule is on.
    gas: GasSchedule {
        transaction: 21_000,
        create_transaction: 0,
        zero_byte: 4,
        nonzero_byte: 68,
        floor_token: 10,
        access_list_address: 2_400,
        access_list_slot: 1_900,
        authorization: 25_000,
        existing_authority_refund: 12_500,
        warm_access: 100,
        cold_account_access: 2_600,
        cold_slot_access: 2_100,
        storage_set: 20_000,
        storage_update: 5_000,
        storage_clear_refund: 15_000,
        call_value: 9_000,
        call_stipend: 2_300,
        new_account: 25_000,
        selfdestruct_new_account: 0,
        selfdestruct_refund: 24_000,
        initcode_word: 0,
        code_deposit_byte: 200,
        copy_word: 3,
        keccak_word: 6,
        log_byte: 8,
    },
    precompiles: sets::FRONTIER,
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
    max_refund_divisor: 2,
    retain_one_64th: false,
    clear_empty_accounts: false,
    contract_nonce: 0,
    unpaid_code_fails: false,
    max_code_size: None,
    max_initcode_size: None,
    reserve_ef_prefix: false,
    selfdestruct_only_new: false,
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
    access_lists: true, // EIP-2929, EIP-2930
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
