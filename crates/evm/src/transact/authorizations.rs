//! A transaction's authorizations, by which accounts delegate to code (EIP-7702).

use alloy_eip7702::SignedAuthorization;
use alloy_primitives::{Address, U256, uint};
use pila_evm_precompiles::recover_signer;

use crate::{
    Code,
    machine::{Machine, Stop},
    state::{AccountId, Mark},
    word,
};

/// Applies an authorization, or skips it if it is invalid.
#[inline(never)]
pub(super) fn apply(
    machine: &mut Machine<'_>,
    authorization: &SignedAuthorization,
) -> Result<(), Stop> {
    let chain_id = authorization.chain_id;
    let is_for_this_chain =
        chain_id.is_zero() || chain_id == word::from_u64(machine.env.rules.chain_id);
    if !is_for_this_chain || authorization.nonce == u64::MAX {
        return Ok(());
    }
    let Some(authority) = authority_of(authorization) else { return Ok(()) };
    let id = machine.access(word::from_address(authority), 0)?;
    let is_contract = machine.code(id)?.is_some_and(|code| code.delegate().is_none());
    if is_contract || machine.journal()[id].info.nonce != authorization.nonce {
        return Ok(());
    }

    let delegate = Some(authorization.address).filter(|address| !address.is_zero());
    charge(machine, id, delegate.is_some())?;
    let journal = machine.journal();
    journal.set_code(id, delegate.map(Code::delegation).unwrap_or_default());
    journal.set_nonce(id, authorization.nonce + 1);
    journal.mark(id, Mark::Touched);
    if delegate.is_some() {
        journal.mark(id, Mark::Delegated);
    }
    Ok(())
}

/// Charges or refunds the part of an authorization's price that depends on the authority's account.
fn charge(machine: &mut Machine<'_>, authority: AccountId, delegates: bool) -> Result<(), Stop> {
    let tx = machine.env.tx;
    let prices = &machine.env.rules.gas;
    let account = &machine.buffers.journal[authority];
    let original = account.original.unwrap_or_default();
    let exists = account.exists();
    // The sender's nonce has risen already, and so has that of an earlier authority.
    let is_written = account.info.nonce != original.nonce
        || (tx.to.to() == Some(&account.address) && !tx.value.is_zero());
    let is_new_delegation = delegates && !original.has_code() && !account.is(Mark::Delegated);

    if exists {
        machine.journal().refund += i64::from(prices.existing_authority_refund);
    }
    if !is_written {
        machine.gas.charge(prices.authority_write.into())?;
    }
    if let Some(state) = &prices.state {
        let for_account = if exists { 0 } else { state.account };
        let for_delegation = if is_new_delegation { state.delegation } else { 0 };
        machine.charge_state_gas(u64::from(for_account) + u64::from(for_delegation))?;
    }
    Ok(())
}

/// The account that has signed an authorization, if its signature is valid.
pub fn authority_of(authorization: &SignedAuthorization) -> Option<Address> {
    const HALF_ORDER: U256 =
        uint!(0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0_U256);
    let signature =
        authorization.signature().ok().filter(|signature| signature.s() <= HALF_ORDER)?;
    recover_signer(
        authorization.signature_hash(),
        signature.as_bytes().first_chunk()?,
        signature.v(),
    )
}
