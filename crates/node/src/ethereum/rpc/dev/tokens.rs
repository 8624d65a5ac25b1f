//! Setting an ERC-20 balance or allowance, by finding the slot that holds it.

use alloy_primitives::{Address, U256};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::{Header, State, tracers::Accesses};

use crate::{
    RpcError,
    ethereum::rpc::{Request, eth::call_env::CallEnv},
    interrupt,
    jsonrpc::{Reply, Result, reply},
};

/// `balanceOf(address)`
const BALANCE_OF: [u8; 4] = [0x70, 0xa0, 0x82, 0x31];
/// `allowance(address,address)`
const ALLOWANCE: [u8; 4] = [0xdd, 0x62, 0xed, 0x3e];

/// The parameters are the owner, the token and the amount.
pub(crate) fn set_balance(request: &Request<'_>) -> Reply {
    let owner: Address = request.required(0)?;
    let getter = [&BALANCE_OF[..], &owner.into_word()[..]].concat();
    set(request, "balance", request.required(1)?, getter, request.number(2)?)
}

/// The parameters are the owner, the spender, the token and the amount.
pub(crate) fn set_allowance(request: &Request<'_>) -> Reply {
    let (owner, spender): (Address, Address) = (request.required(0)?, request.required(1)?);
    let getter = [&ALLOWANCE[..], &owner.into_word()[..], &spender.into_word()[..]].concat();
    set(request, "allowance", request.required(2)?, getter, request.number(3)?)
}

fn set(request: &Request<'_>, what: &str, token: Address, getter: Vec<u8>, amount: U256) -> Reply {
    let call = TransactionRequest::default().to(token).input(getter.into());
    reply(request.node.fetch_and_write::<_, RpcError>(|ledger, _| {
        let header = Header::clone(ledger.head());
        let env = CallEnv::on(request.node, ledger.state(), header, &call, Default::default())?;
        let (account, key) = find_slot(env, amount)?.ok_or_else(|| {
            RpcError::internal(format_args!("Unable to set ERC20 {what}, no slot found"))
        })?;
        let mut state = ledger.into_state();
        state.set_slot(account, key, amount)?;
        Ok((state.into_ledger()?, ()))
    })?)
}

/// The slot, among those that the getter reads, whose value the getter returns. It may be another
/// contract's, as some tokens keep their balances apart.
fn find_slot(
    CallEnv { mut evm, tx, .. }: CallEnv,
    amount: U256,
) -> Result<Option<(Address, U256)>> {
    let mut accesses = Accesses::default();
    evm.trace(&tx, &mut accesses)?;
    for (account, keys) in accesses.accessed {
        for key in keys {
            interrupt::check()?;
            let original = State::slot(&evm.database, account, key)?;
            let mut returns = |value: U256| -> Result<bool> {
                evm.database.set_slot(account, key, value)?;
                let execution = evm.transact(&tx)?;
                Ok(execution.is_success()
                    && execution.output().starts_with(&value.to_be_bytes::<32>()))
            };
            // If the getter gives the amount already, any slot that it ignores would pass the first test.
            if returns(amount)? && returns(amount ^ U256::ONE)? {
                return Ok(Some((account, key)));
            }
            evm.database.set_slot(account, key, original)?;
        }
    }
    Ok(None)
}
