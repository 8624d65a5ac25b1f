//! `eth_simulateV1`: blocks of unsigned calls, built on a ledger that is never committed.

use alloy_consensus::TxType;
use alloy_primitives::{Bytes, Log, Signature, U64, U256};
use alloy_rpc_types_eth::TransactionRequest;
use parking_lot::MutexGuard;
use pila_ethereum::{
    Builder, Error, Header, Rejection, SignedTransaction, State, evm_transaction,
    tracers::SimulatedLogs, transaction_type, typed_transaction,
};
use pila_evm::{Execution, InvalidTransaction, Rules};
use serde::{Deserialize, Serialize};

use super::{
    block_overrides::BlockOverrides,
    call_env::{
        StateOverrides, check_gas_cap, override_precompiles, override_state, waive_base_fee,
    },
};
use crate::{
    RpcError,
    ethereum::{
        gas_limit,
        rpc::{
            Request,
            lookup::{find_header, find_ledger, find_state, header_not_found},
            views,
        },
    },
    jsonrpc::{REVERTED, Reply, Result, reply},
    limits,
    shared::Shared,
};

/// Seconds between blocks that name no time.
const SLOT: u64 = 12;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    block_state_calls: Vec<Plan>,
    #[serde(default)]
    trace_transfers: bool,
    #[serde(default)]
    validation: bool,
    #[serde(default)]
    return_full_transactions: bool,
}

/// One block, as it is asked for.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Plan {
    block_overrides: Option<BlockOverrides>,
    state_overrides: Option<StateOverrides>,
    calls: Option<Vec<TransactionRequest>>,
}

#[derive(Serialize)]
struct SimulatedBlock<'a> {
    #[serde(flatten)]
    block: views::BlockView<'a>,
    calls: Vec<SimulatedCall>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SimulatedCall {
    status: U64,
    return_data: Bytes,
    gas_used: U64,
    /// The gas used before the refund.
    max_used_gas: U64,
    logs: Vec<alloy_rpc_types_eth::Log>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

struct Simulation<'a> {
    shared: &'a Shared,
    logs: SimulatedLogs,
    validates: bool,
    /// The most gas that all its calls may burn, and how much of that is left.
    gas_cap: u64,
    gas_left: u64,
}

pub(crate) fn simulate(request: &Request<'_>) -> Reply {
    let payload: Payload = request.required(0)?;
    if payload.block_state_calls.is_empty() {
        return Err(RpcError::invalid_params("empty input"));
    }
    let node = request.node;
    let (mut state, _turn) = base_state(request)?;
    let gas_cap = gas_limit::for_calls(node, state.ledger(), state.ledger().head());
    let mut simulation = Simulation {
        shared: &node.shared,
        logs: SimulatedLogs::default(),
        validates: payload.validation,
        gas_cap,
        gas_left: gas_cap,
    };
    simulation.logs.shows_transfers = payload.trace_transfers;
    let mut blocks = Vec::new();
    for plan in without_gaps(state.ledger().head(), payload.block_state_calls)? {
        let overrides = plan.block_overrides.unwrap_or_default();
        simulation.logs.count = 0;
        let mut builder =
            simulation.open(state, &overrides, &plan.state_overrides.unwrap_or_default())?;
        let runs = plan.calls.into_iter().flatten().map(|call| simulation.run(&mut builder, call));
        let runs = runs.collect::<Result<Vec<_>>>()?;
        let built = builder.finish(Vec::new(), overrides.withdrawals.unwrap_or_default().0)?;

        let mut calls = Vec::new();
        for (index, (execution, logs)) in runs.into_iter().enumerate() {
            let gas = execution.gas;
            let error = RpcError::of_outcome(&execution.outcome);
            calls.push(SimulatedCall {
                status: U64::from(error.is_none()),
                return_data: if error.is_none() || node.answers_like_anvil {
                    execution.output().to_vec().into()
                } else {
                    Bytes::new()
                },
                gas_used: U64::from(gas.total()),
                max_used_gas: U64::from(gas.spent().max(gas.floor)),
                logs: views::logs(
                    &built.block,
                    index,
                    logs.iter().map(|(index, log)| (*index, log)),
                ),
                error: error.map(|error| match error.code {
                    _ if node.answers_like_anvil => RpcError::new(-3200, "execution failed"),
                    REVERTED => error,
                    _ => RpcError { code: -32015, ..error },
                }),
            });
        }
        blocks.push(reply(SimulatedBlock {
            block: views::block(node, &built.block, payload.return_full_transactions),
            calls,
        })?);
        state = built.detached_state.unwrap_or_else(|| built.ledger.into_state());
        // Below the block of a fork, `BLOCKHASH` would ask the upstream node.
        state
            .override_block_hashes([(built.block.header.number, built.block.header.hash())].into());
    }
    reply(blocks)
}

/// The state to build on, and the lock of [`find_ledger`] if its trie had to be rewound.
///
/// Only a state root needs the trie. anvil computes none, and a development chain does so only on its
/// latest block, where no rewinding is needed.
fn base_state<'a>(request: &Request<'a>) -> Result<(State, Option<MutexGuard<'a, ()>>)> {
    let (node, block) = (request.node, request.block(1)?);
    let ledger = node.ledger()?;
    let header = find_header(node, &ledger, block)?.ok_or_else(header_not_found)?;
    let is_old = header.number != ledger.head().number;
    if node.answers_like_anvil || (is_old && ledger.spec().development.is_some()) {
        let (state, _) = find_state(node, header.number.into())?;
        return Ok((state.detach(header), None));
    }
    let (ledger, turn) = find_ledger(node, block)?;
    Ok((ledger.into_state(), turn))
}

/// Returns every block a time, and puts empty blocks where numbers are skipped.
fn without_gaps(base: &Header, plans: Vec<Plan>) -> Result<Vec<Plan>> {
    let mut all = Vec::new();
    let mut last_time = base.timestamp;
    for plan in plans {
        let last = base.number.saturating_add(all.len() as u64);
        let asked = plan.block_overrides.as_ref().and_then(|overrides| overrides.number);
        let number = asked.map_or(last.saturating_add(1), |number| number.saturating_to());
        if number <= last {
            return Err(RpcError::new(
                -38020,
                format_args!("block numbers must be in order: {number} <= {last}"),
            ));
        }
        if number - base.number > limits::SIMULATED_BLOCKS {
            return Err(RpcError::new(
                -38026,
                format_args!("too many blocks: the most is {}", limits::SIMULATED_BLOCKS),
            ));
        }
        for mut plan in (last + 1..number).map(|_| Plan::default()).chain([plan]) {
            let usual = U64::from(last_time.saturating_add(SLOT));
            let time: u64 =
                plan.block_overrides.get_or_insert_default().time.get_or_insert(usual).to();
            if time <= last_time {
                let message = format!("block timestamps must be in order: {time} <= {last_time}");
                return Err(RpcError::new(-38021, message));
            }
            last_time = time;
            all.push(plan);
        }
    }
    Ok(all)
}

impl Simulation<'_> {
    fn open(
        &self,
        mut state: State,
        overrides: &BlockOverrides,
        accounts: &StateOverrides,
    ) -> Result<Builder> {
        let ledger = state.ledger();
        let parent = ledger.head();
        let time = overrides.time.unwrap_or_default().to();
        let mut rules = ledger.next_rules(time);
        (rules.evm.sender_has_no_code, rules.evm.max_transaction_gas) = (false, None);
        let usual = ledger.next_header(time);
        let mut header = Header {
            beneficiary: parent.beneficiary,
            gas_limit: parent.gas_limit,
            difficulty: if rules.proof_of_work { parent.difficulty } else { U256::ZERO },
            base_fee_per_gas: usual
                .base_fee_per_gas
                .map(|fee| if self.validates { fee } else { 0 }),
            ..usual
        };
        overrides.apply(&mut header);
        override_state(&mut state, accounts)?;
        state.override_block_hashes(overrides.block_hash.clone().unwrap_or_default());
        let mut builder = Builder::with_rules(state, header, rules)?;
        let block = &mut builder.evm.block;
        block.blob_base_fee = overrides.blob_base_fee.unwrap_or(block.blob_base_fee);
        override_precompiles(&mut builder.evm, accounts)?;
        Ok(builder)
    }

    /// Runs a call as the block's next transaction. Returns the logs to show, too.
    fn run(
        &mut self,
        builder: &mut Builder,
        mut call: TransactionRequest,
    ) -> Result<(Execution, Vec<(usize, Log)>)> {
        let sender = call.from.unwrap_or_default();
        let nonce = builder.evm.database.info(sender)?.unwrap_or_default().nonce;
        let left = builder.header().gas_limit - builder.header().gas_used;
        let gas = call.gas.unwrap_or(left);
        if gas > left {
            return Err(RpcError::new(
                -38015,
                format_args!("block gas limit reached: remaining: {left}, required: {gas}"),
            ));
        }
        call.gas = Some(gas.min(self.gas_left));
        call.nonce.get_or_insert(nonce);
        call.chain_id.get_or_insert(builder.rules.evm.chain_id);
        let usual = if builder.rules.evm.base_fee { TxType::Eip1559 } else { TxType::Legacy };
        let unsigned = typed_transaction(&call, transaction_type(&call, usual))?;
        let mut tx = evm_transaction(&unsigned, sender);

        let evm = &mut builder.evm;
        let (rules, blob_base_fee): (Rules, _) = (*evm.rules(), evm.block.blob_base_fee);
        // Without validation even the last nonce may send, and wraps around.
        let wraps = !self.validates && nonce == u64::MAX;
        if !self.validates {
            tx.nonce = None;
            waive_base_fee(evm, &mut tx, false);
            tx.blobs
                .iter_mut()
                .filter(|it| it.max_fee.is_zero())
                .for_each(|it| it.max_fee = blob_base_fee);
        } else if nonce == u64::MAX && tx.nonce == Some(nonce) {
            return Err(refusal(Rejection::Invalid(InvalidTransaction::NonceExhausted).into()));
        }
        if wraps {
            evm.database.edit(sender, |account| account.nonce -= 1)?;
        }
        self.shared.count_evm(evm, &tx).map_err(|error| refusal(error.into()))?;
        let execution = evm.trace(&tx, &mut self.logs).map_err(|error| refusal(error.into()))?;
        evm.set_rules(rules);
        if gas > self.gas_left {
            check_gas_cap(&execution, self.gas_left, self.gas_cap)?;
        }

        let blank = Signature::new(U256::ZERO, U256::ZERO, false);
        builder.include(SignedTransaction::new_unhashed(unsigned, blank), sender, &execution)?;
        if wraps {
            builder.evm.database.edit(sender, |account| account.nonce = 0)?;
        }
        self.gas_left -= execution.gas_used();
        Ok((execution, std::mem::take(&mut self.logs.logs)))
    }
}

/// This method has error codes of its own.
fn refusal(error: Error) -> RpcError {
    use InvalidTransaction::*;
    let code = match &error {
        Error::Rejected(Rejection::Invalid(cause)) => match cause {
            NonceTooLow { .. } => -38010,
            NonceTooHigh { .. } => -38011,
            PriceBelowBaseFee { .. } => -38012,
            GasLimitTooLow { .. } => -38013,
            InsufficientFunds { .. } | CostOverflow => -38014,
            InitCodeTooLarge { .. } => -38025,
            PriorityFeeAbovePrice => -32602,
            _ => -32603,
        },
        _ => return error.into(),
    };
    RpcError { code, ..error.into() }
}
