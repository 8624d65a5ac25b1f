//! Edits to accounts, to the next block and to the mempool.

use alloy_primitives::{Address, Bytes, U256};
use pila_ethereum::{Error, Spec, State};
use pila_evm::Code;

use crate::{
    RpcError,
    ethereum::{
        mempool::stored,
        mining::edit_settings,
        rpc::{Hash, Request, Word},
        settings::Settings,
    },
    jsonrpc::{Reply, Result, reply},
    limits,
};

/// Less would leave no room for any transaction.
const LEAST_GAS_LIMIT: u64 = 21_000;

fn edit(request: &Request<'_>, edit: impl Fn(&mut State) -> Result<(), Error>) -> Result<()> {
    request.node.fetch_and_write(|ledger, _| {
        let mut state = ledger.into_state();
        edit(&mut state)?;
        Ok((state.into_ledger()?, ()))
    })
}

pub(crate) fn set_balance(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    let wei = request.number(1)?;
    reply(edit(request, |state| state.edit(address, |account| account.balance = wei))?)
}

pub(crate) fn add_balance(request: &Request<'_>) -> Reply {
    let (address, wei): (_, U256) = (request.required(0)?, request.number(1)?);
    reply(edit(request, |state| {
        state.edit(address, |it| it.balance = it.balance.saturating_add(wei))
    })?)
}

pub(crate) fn set_nonce(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    let nonce = request.number(1)?;
    edit(request, |state| state.edit(address, |account| account.nonce = nonce))?;
    reply(request.node.mine_if_automatic()?)
}

pub(crate) fn set_code(request: &Request<'_>) -> Reply {
    let (address, code): (_, Bytes) = (request.required(0)?, request.required(1)?);
    reply(edit(request, |state| state.set_code(address, Code::new(code.clone())))?)
}

pub(crate) fn set_slot(request: &Request<'_>) -> Reply {
    let (address, key, value): (_, Word, Word) =
        (request.required(0)?, request.required(1)?, request.required(2)?);
    edit(request, |state| state.set_slot(address, key.value, value.value))?;
    reply(true)
}

pub(crate) fn set_chain_id(request: &Request<'_>) -> Reply {
    let chain_id = request.number(0)?;
    reply(edit(request, |state| {
        state.set_spec(Spec { chain_id, ..state.ledger().spec().clone() });
        Ok(())
    })?)
}

/// Makes `ecrecover` give an account for a signature, whatever the hash. anvil takes the two as one list.
pub(crate) fn impersonate_signature(request: &Request<'_>) -> Reply {
    let (signature, signer): (Bytes, Address) = match request.required(0) {
        Ok(pair) => pair,
        Err(_) => (request.required(0)?, request.required(1)?),
    };
    if signature.len() != 65 {
        return Err(RpcError::invalid_params("a signature has 65 bytes: r, s and v"));
    }
    reply(request.change(|ledger| {
        let mut spec = ledger.spec().clone();
        spec.impersonated_signatures.insert(signature, signer);
        if spec.impersonated_signatures.len() > limits::LIST_LENGTH {
            let most = limits::LIST_LENGTH;
            return Err(RpcError::limit(format_args!("a chain may impersonate {most} signatures")));
        }
        let mut state = ledger.into_state();
        state.set_spec(spec);
        Ok(state.into_ledger()?)
    })?)
}

fn set(request: &Request<'_>, edit: impl FnOnce(&mut Settings)) -> Result<()> {
    request.change(|ledger| Ok(edit_settings(ledger, edit)?))
}

pub(crate) fn set_coinbase(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    reply(set(request, |settings| settings.coinbase = address)?)
}

pub(crate) fn set_gas_limit(request: &Request<'_>) -> Reply {
    let limit = request.number(0)?;
    if limit < LEAST_GAS_LIMIT {
        return Err(RpcError::invalid_params(format_args!(
            "a block needs room for {LEAST_GAS_LIMIT} gas"
        )));
    }
    set(request, |settings| settings.gas_limit = Some(limit))?;
    reply(true)
}

pub(crate) fn set_base_fee(request: &Request<'_>) -> Reply {
    let fee = request.number(0)?;
    reply(set(request, |settings| settings.next_base_fee = Some(fee))?)
}

pub(crate) fn set_prevrandao(request: &Request<'_>) -> Reply {
    let word: Word = request.required(0)?;
    reply(set(request, |settings| settings.next_prevrandao = Some(word.value.into()))?)
}

/// Returns its hash, or null if it was not in the mempool.
pub(crate) fn drop_transaction(request: &Request<'_>) -> Reply {
    let Hash(hash) = request.required(0)?;
    reply(request.write(|mut ledger, _| {
        let found = stored::find(&ledger, hash)?;
        found.iter().try_for_each(|pooled| stored::remove(&mut ledger, pooled))?;
        Ok((ledger, found.map(|_| hash)))
    })?)
}

fn drop_those_of(request: &Request<'_>, sender: Option<Address>) -> Reply {
    reply(request.change(|mut ledger| {
        stored::remove_if(&mut ledger, |pooled| {
            sender.is_none_or(|sender| sender == pooled.sender)
        })?;
        Ok(ledger)
    })?)
}

pub(crate) fn drop_all(request: &Request<'_>) -> Reply {
    drop_those_of(request, None)
}

pub(crate) fn drop_from(request: &Request<'_>) -> Reply {
    drop_those_of(request, Some(request.required(0)?))
}
