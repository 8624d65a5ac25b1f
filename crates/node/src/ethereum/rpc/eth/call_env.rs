//! Setting up an EVM for a call that is never mined.

use std::collections::BTreeMap;

use alloy_eips::BlockId;
use alloy_primitives::{Address, Bytes, U64, U256};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{Header, State, evm_block, request_input, rules_of_call};
use pila_evm::{Blobs, Code, Evm, Execution, InvalidTransaction, Rules, Transaction};
use serde::Deserialize;

use super::block_overrides::BlockOverrides;
use crate::{
    RpcError,
    ethereum::{
        EthereumNode, gas_limit,
        rpc::{Word, lookup::find_state},
    },
    jsonrpc::{Result, RpcAccess},
};

pub(crate) type StateOverrides = BTreeMap<Address, AccountOverride>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct AccountOverride {
    balance: Option<U256>,
    nonce: Option<U64>,
    code: Option<Bytes>,
    state: Option<BTreeMap<Word, Word>>,
    state_diff: Option<BTreeMap<Word, Word>>,
    move_precompile_to_address: Option<Address>,
}

pub(super) fn override_state(state: &mut State, overrides: &StateOverrides) -> Result<()> {
    for (&address, account) in overrides {
        if account.state.is_some() && account.state_diff.is_some() {
            return Err(RpcError::invalid_params(format_args!(
                "{address} has both state and stateDiff"
            )));
        }
        if account.nonce.is_some() || account.balance.is_some() {
            state.edit(address, |info| {
                info.nonce = account.nonce.map_or(info.nonce, |nonce| nonce.to());
                info.balance = account.balance.unwrap_or(info.balance);
            })?;
        }
        if let Some(code) = &account.code {
            state.set_code(address, Code::new(code.clone()))?;
        }
        if account.state.is_some() {
            state.clear_storage(address)?;
        }
        for (key, value) in account.state.iter().chain(&account.state_diff).flatten() {
            state.set_slot(address, key.value, value.value)?;
        }
    }
    Ok(())
}

/// A precompile whose account is overridden in any way stops being one there.
pub(super) fn override_precompiles(evm: &mut Evm<State>, overrides: &StateOverrides) -> Result<()> {
    for (&address, account) in overrides {
        let destination = account.move_precompile_to_address;
        if evm.rules().precompiles.iter().any(|precompile| precompile.address() == address) {
            evm.move_precompile(address, destination);
        } else if destination.is_some() {
            return Err(RpcError::failed(format_args!("account {address} is not a precompile")));
        }
    }
    Ok(())
}

/// An EVM and a transaction, ready to run.
pub(crate) struct CallEnv {
    pub evm: Evm<State>,
    pub tx: Transaction,
    /// The most gas that the run may burn.
    pub gas_cap: u64,
}

/// What a request changes for its own run.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Overrides {
    pub state_overrides: Option<StateOverrides>,
    pub block_overrides: Option<BlockOverrides>,
}

impl CallEnv {
    /// Any account may send, with any nonce. A call that names no price is free. One that names no
    /// gas gets all that the block's limit and the sender's funds allow.
    pub(crate) fn new(
        node: &EthereumNode,
        block: BlockId,
        call: &TransactionRequest,
        overrides: Overrides,
    ) -> Result<Self> {
        let (state, header) = find_state(node, block)?;
        Self::on(node, state, header, call, overrides)
    }

    /// [`Self::new`], on a given state and in the block with this header.
    pub(crate) fn on(
        node: &EthereumNode,
        mut state: State,
        mut header: Header,
        call: &TransactionRequest,
        overrides: Overrides,
    ) -> Result<Self> {
        let spec_rules = state.ledger().spec().rules_of(&header);
        let cap = gas_limit::for_calls(node, state.ledger(), &header);
        let accounts = overrides.state_overrides.unwrap_or_default();
        let block_overrides = overrides.block_overrides.unwrap_or_default();
        if block_overrides.beacon_root.is_some() || block_overrides.withdrawals.is_some() {
            return Err(RpcError::invalid_params(
                "only eth_simulateV1 takes the block overrides beaconRoot and withdrawals",
            ));
        }
        override_state(&mut state, &accounts)?;
        block_overrides.apply(&mut header);
        state.override_block_hashes(block_overrides.block_hash.unwrap_or_default());
        let mut block = evm_block(&header, &spec_rules);
        block.blob_base_fee = block_overrides.blob_base_fee.unwrap_or(block.blob_base_fee);
        if block_overrides.number.is_some() {
            block.number = header.number;
        }

        let sender = call.from.unwrap_or_default();
        let value = call.value.unwrap_or_default();
        let is_development = state.ledger().spec().development.is_some();
        if is_development && call.from.is_none() && !value.is_zero() {
            state
                .edit(sender, |account| account.balance = account.balance.saturating_add(value))?;
        }
        let tip = call.max_priority_fee_per_gas;
        // A transaction that a node has shown has both kinds of price. A call goes by EIP-1559's.
        let is_legacy = call.gas_price.is_some() && !call.has_eip1559_fields();
        let gas_price = call
            .max_fee_per_gas
            .or(call.gas_price)
            .or(tip.map(|tip| tip.saturating_add(block.base_fee.into())))
            .unwrap_or(0);
        if tip.is_some_and(|tip| tip > gas_price) {
            return Err(InvalidTransaction::PriorityFeeAbovePrice.into());
        }
        let spare = state.info(sender)?.unwrap_or_default().balance.saturating_sub(value);
        let affordable =
            spare.checked_div(U256::from(gas_price)).map_or(cap, |gas| gas.saturating_to());
        let hashes = call.blob_versioned_hashes.clone();
        let hashes =
            hashes.or(call.sidecar.as_ref().map(|sidecar| sidecar.versioned_hashes().collect()));
        let max_fee = U256::from(call.max_fee_per_blob_gas.unwrap_or(0));
        let tx = Transaction {
            sender,
            to: call.to.unwrap_or_default(),
            value,
            input: request_input(call)?,
            gas_limit: call.gas.unwrap_or_else(|| {
                // Too little for any transaction would be blamed on the gas, not on the funds.
                let wanted = if affordable < 21_000 { cap } else { affordable };
                wanted.min(cap).min(block.gas_limit)
            }),
            gas_price,
            nonce: None,
            chain_id: call.chain_id,
            access_list: call
                .access_list
                .clone()
                .filter(|list| spec_rules.evm.access_lists || !list.is_empty()),
            max_priority_fee: (spec_rules.evm.base_fee && !is_legacy).then(|| tip.unwrap_or(0)),
            blobs: hashes
                .filter(|hashes| !hashes.is_empty())
                .map(|hashes| Blobs { hashes, max_fee }),
            authorizations: call.authorization_list.clone().filter(|list| !list.is_empty()),
        };
        // geth shows a free call no base fee, and anvil the real one.
        if gas_price == 0 && block_overrides.base_fee.is_none() && !is_development {
            block.base_fee = 0;
        }
        if tx.blobs.is_some() && max_fee.is_zero() {
            block.blob_base_fee = U256::ZERO;
        }
        let rules = rules_of_call(spec_rules.evm, false);
        let mut env =
            Self { evm: state.into_evm().with_rules(rules).with_block(block), tx, gas_cap: cap };
        // anvil runs a call at any price, where geth refuses one between zero and the base fee.
        let is_lenient = is_development || node.answers_like_anvil;
        waive_base_fee(&mut env.evm, &mut env.tx, is_lenient);
        override_precompiles(&mut env.evm, &accounts)?;
        if let Some(capped) = gas_limit::try_within(&mut env.evm, &env.tx, cap)? {
            check_gas_cap(&capped, cap, cap)?;
            // Code can read its gas, and so end early in the capped run but loop in the real one.
            // So only a developer's call runs with more than the cap.
            if node.shared.access != RpcAccess::Developer {
                env.tx.gas_limit = cap;
            }
        }
        Ok(env)
    }

    /// anvil estimates a transfer to an account without code whatever the sender's balance.
    pub(super) fn fund_plain_transfer(&mut self, node: &EthereumNode) -> Result<()> {
        let state = &mut self.evm.database;
        if node.answers_like_anvil
            && self.tx.input.is_empty()
            && let Some(&to) = self.tx.to.to()
            && !state.info(to)?.is_some_and(|account| account.has_code())
        {
            state.edit(self.tx.sender, |account| account.balance = U256::MAX >> 1)?;
        }
        Ok(())
    }
}

/// Lets a transaction with no price run under a base fee, which `BASEFEE` still gives. With `at_any_price`,
/// that holds for every price below the base fee.
pub(super) fn waive_base_fee(evm: &mut Evm<State>, tx: &mut Transaction, at_any_price: bool) {
    let is_low = tx.gas_price < evm.block.base_fee.into() && (at_any_price || tx.gas_price == 0);
    if is_low && tx.max_priority_fee.unwrap_or(0) <= tx.gas_price {
        evm.set_rules(Rules { base_fee: false, ..*evm.rules() });
        tx.max_priority_fee = None;
    }
}

/// Refuses a call that was given only the `gas` left under `limit`, and failed for lack of more.
pub(super) fn check_gas_cap(execution: &Execution, gas: u64, limit: u64) -> Result<()> {
    if !execution.is_success() && gas_limit::has_run_out(execution, gas / 8 * 7) {
        return Err(RpcError::limit(format_args!(
            "out of gas: this node lets a request burn at most {limit} gas"
        )));
    }
    Ok(())
}
