//! revm, set up from pila's types, with its results in a form that both share.

use std::collections::BTreeMap;

use pila_evm::{
    Block, Execution, Fork, Halt, InMemoryDatabase, Outcome, Rules, Transaction,
    primitives::{Address, B256, Bytes, Log, U256},
};
use revm::{
    Context, ExecuteEvm, MainBuilder, MainContext, MainnetEvm,
    context::{
        BlockEnv, CfgEnv, TxEnv,
        result::{ExecutionResult, ResultAndState},
    },
    context_interface::{block::BlobExcessGasAndPrice, either::Either},
    database::InMemoryDB,
    handler::MainnetContext,
    primitives::hardfork::SpecId,
    state::{AccountInfo, Bytecode},
};

/// A closure that runs the transaction, each time from `state`. Of `rules`, only the caps on gas count.
pub fn revm(
    fork: Fork,
    rules: &Rules,
    block: &Block,
    state: &InMemoryDatabase,
    tx: &Transaction,
) -> impl FnMut() -> Option<ResultAndState> + use<> {
    let next_nonce = state.get(tx.sender).map_or(0, |account| account.nonce);
    let mut evm = evm(fork, block, database(fork, state));
    let cap = rules.max_execution_gas.or(rules.max_transaction_gas);
    evm.ctx.cfg.tx_gas_limit_cap = Some(cap.unwrap_or(u64::MAX));
    evm.ctx.tx = tx_env(tx, next_nonce);
    move || evm.replay().ok()
}

pub fn evm(
    fork: Fork,
    block: &Block,
    database: InMemoryDB,
) -> MainnetEvm<MainnetContext<InMemoryDB>> {
    let context = Context::mainnet().with_db(database).with_cfg(CfgEnv::new_with_spec(spec(fork)));
    context.with_block(block_env(block)).build_mainnet()
}

/// revm's copy of `state`, with all code hashed and analysed.
pub fn database(fork: Fork, state: &InMemoryDatabase) -> InMemoryDB {
    let mut database = InMemoryDB::default();
    for (address, account) in state.accounts() {
        let code = match account.code.delegate() {
            Some(delegate) if fork.rules().delegation => Bytecode::new_eip7702(delegate),
            _ => Bytecode::new_legacy(account.code.bytes().clone()),
        };
        database.insert_account_info(
            address,
            AccountInfo::new(account.balance, account.nonce, account.code.hash(), code),
        );
        for (key, value) in &account.storage {
            database.insert_account_storage(address, *key, *value).expect("memory cannot fail");
        }
    }
    database
}

fn spec(fork: Fork) -> SpecId {
    use SpecId::*;
    let specs = [
        FRONTIER,
        HOMESTEAD,
        TANGERINE,
        SPURIOUS_DRAGON,
        BYZANTIUM,
        PETERSBURG,
        ISTANBUL,
        BERLIN,
        LONDON,
        MERGE,
        SHANGHAI,
        CANCUN,
        PRAGUE,
        OSAKA,
        AMSTERDAM,
    ];
    specs[fork as usize]
}

fn block_env(block: &Block) -> BlockEnv {
    BlockEnv {
        number: U256::from(block.number),
        beneficiary: block.coinbase,
        timestamp: U256::from(block.timestamp),
        gas_limit: block.gas_limit,
        basefee: block.base_fee,
        difficulty: block.difficulty,
        prevrandao: Some(block.prevrandao),
        blob_excess_gas_and_price: Some(BlobExcessGasAndPrice {
            excess_blob_gas: 0,
            blob_gasprice: block.blob_base_fee.saturating_to(),
        }),
        slot_num: block.slot_number,
    }
}

pub fn tx_env(tx: &Transaction, next_nonce: u64) -> TxEnv {
    let parts = [
        true,
        tx.access_list.is_some(),
        tx.max_priority_fee.is_some(),
        tx.blobs.is_some(),
        tx.authorizations.is_some(),
    ];
    let blobs = tx.blobs.clone().unwrap_or_default();
    TxEnv {
        tx_type: parts.iter().rposition(|&is_present| is_present).unwrap_or(0) as u8,
        caller: tx.sender,
        gas_limit: tx.gas_limit,
        gas_price: tx.gas_price,
        kind: tx.to,
        value: tx.value,
        data: tx.input.clone(),
        nonce: tx.nonce.unwrap_or(next_nonce),
        chain_id: Some(tx.chain_id.unwrap_or(1)),
        access_list: tx.access_list.clone().unwrap_or_default(),
        gas_priority_fee: tx.max_priority_fee,
        blob_hashes: blobs.hashes,
        max_fee_per_blob_gas: blobs.max_fee.saturating_to(),
        authorization_list: tx.authorizations.iter().flatten().cloned().map(Either::Left).collect(),
    }
}

/// Each account's nonce, balance, code hash and non-zero slots.
pub type Accounts = BTreeMap<Address, (u64, U256, B256, BTreeMap<U256, U256>)>;

pub fn accounts_of_pila(state: &InMemoryDatabase) -> Accounts {
    let accounts = state.accounts().map(|(address, account)| {
        let storage = account.storage.iter().map(|(key, value)| (*key, *value)).collect();
        (address, (account.nonce, account.balance, account.code.hash(), storage))
    });
    accounts.collect()
}

/// revm's database keeps accounts that have become empty, which are left out here.
#[cfg_attr(not(feature = "benchmarks"), allow(dead_code))]
pub fn accounts_of_revm(state: &InMemoryDB) -> Accounts {
    let accounts = state.cache.accounts.iter().filter_map(|(address, account)| {
        let info = account.info().filter(|info| !info.is_empty())?;
        let slots = account.storage.iter().filter(|(_, value)| !value.is_zero());
        let storage = slots.map(|(key, value)| (*key, *value)).collect();
        Some((*address, (info.nonce, info.balance, info.code_hash, storage)))
    });
    accounts.collect()
}

/// All that consensus sees of a transaction. That leaves out the cause of a halt, which clients
/// name differently when several apply.
#[derive(Debug, PartialEq, Eq)]
pub struct Summary {
    pub status: &'static str,
    output: Bytes,
    /// What the sender pays for, and from Amsterdam on the block's execution gas and state gas.
    gas: [u64; 3],
    logs: Vec<Log>,
    state: Accounts,
}

fn gas(fork: Fork, paid: u64, [execution, state]: [u64; 2]) -> [u64; 3] {
    if fork.rules().gas.state.is_some() { [paid, execution, state] } else { [paid, 0, 0] }
}

impl Summary {
    fn new(
        status: &'static str,
        output: &[u8],
        gas: [u64; 3],
        logs: &[Log],
        state: &InMemoryDatabase,
    ) -> Self {
        Self {
            status,
            output: output.to_vec().into(),
            gas,
            logs: logs.to_vec(),
            state: accounts_of_pila(state),
        }
    }

    pub fn of_pila(execution: &Execution, fork: Fork, before: &InMemoryDatabase) -> Self {
        let status = match execution.outcome {
            Outcome::Returned(_) => "success",
            Outcome::Reverted(_) => "revert",
            Outcome::Halted { halt: Halt::MemoryLimit, .. } => "memory limit",
            Outcome::Halted { .. } => "halt",
        };
        let mut state = before.clone();
        state.commit(&execution.changes);
        let gas =
            gas(fork, execution.gas_used(), [execution.gas.block_execution(), execution.gas.state]);
        Self::new(status, execution.output(), gas, &execution.logs, &state)
    }

    pub fn of_revm(
        ResultAndState { result, state }: &ResultAndState,
        fork: Fork,
        before: &InMemoryDatabase,
    ) -> Self {
        let (status, logs) = match result {
            ExecutionResult::Success { logs, .. } => ("success", &logs[..]),
            ExecutionResult::Revert { .. } => ("revert", &[][..]),
            ExecutionResult::Halt { .. } => ("halt", &[][..]),
        };
        let mut summary = Self::new(
            status,
            result.output().map_or(&[], |output| output),
            gas(
                fork,
                result.tx_gas_used(),
                [result.gas().block_regular_gas_used(), result.gas().block_state_gas_used()],
            ),
            logs,
            before,
        );
        for (address, account) in state.iter().filter(|(_, account)| account.is_touched()) {
            let mut storage = summary.state.remove(address).map(|old| old.3).unwrap_or_default();
            if account.is_selfdestructed()
                || (account.is_empty() && fork.rules().clear_empty_accounts)
            {
                continue;
            }
            storage.extend(account.storage.iter().map(|(key, slot)| (*key, slot.present_value)));
            storage.retain(|_, value| !value.is_zero());
            summary.state.insert(
                *address,
                (account.info.nonce, account.info.balance, account.info.code_hash, storage),
            );
        }
        summary
    }
}
