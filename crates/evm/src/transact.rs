//! The steps of a transaction around its call.
//!
//! 1. [`validation::check`] has made the checks that need no state.
//! 2. [`pre_execution`] checks the sender, increments its nonce and charges it for the whole gas
//!    limit. It warms the access list, applies the authorizations, and builds the first message.
//! 3. The [frame loop](crate::frames) runs that message.
//! 4. [`post_execution`] refunds the unused gas, pays the coinbase, and collects the state changes.
//!
//! Steps 2 and 4 hold even if the call fails, so their changes bypass the journal's undo log.

use alloy_eip7702::SignedAuthorization;
use alloy_primitives::{Address, TxKind, U256, uint};
use pila_evm_precompiles::recover_signer;

use crate::{
    CallKind, Code, DatabaseError, Execution, GasUsed, InvalidTransaction, TransactError,
    frames::{CallStatus, FrameLoop},
    machine::{Machine, Message, Stop},
    state::{AccountId, Mark},
    validation::{self, Costs, wei},
    word,
};

/// Runs the machine's transaction, which has passed the checks that need no state.
#[inline(always)]
pub(crate) fn transact(
    machine: &mut Machine<'_>,
    frames: &mut FrameLoop<'_>,
    costs: &Costs,
) -> Result<Execution, TransactError> {
    let sender = pre_execution(machine, costs)?;
    let status = frames.run(machine).map_err(|_| read_error(machine))?;
    post_execution(machine, sender, costs, status)
}

/// Does everything that comes before the transaction's call. Returns the sender.
#[inline(always)]
pub(crate) fn pre_execution(
    machine: &mut Machine<'_>,
    costs: &Costs,
) -> Result<AccountId, TransactError> {
    let tx = machine.env.tx;
    let rules = machine.env.rules;
    let sender = machine.account(tx.sender).map_err(|_| read_error(machine))?;
    let can_pay = machine.journal().can_pay(sender, costs.max_cost);
    validation::check_nonce(machine.env.expected_nonce, machine.journal()[sender].info.nonce)?;
    if !can_pay {
        let balance = machine.journal()[sender].info.balance;
        return Err(
            InvalidTransaction::InsufficientFunds { balance, needed: costs.max_cost }.into()
        );
    }
    if rules.sender_has_no_code
        && machine.journal()[sender].info.has_code()
        && machine.delegate(sender).map_err(|_| read_error(machine))?.is_none()
    {
        return Err(InvalidTransaction::SenderHasCode.into());
    }

    charge_and_prepare(machine, sender, costs).map_err(|_| read_error(machine))?;
    Ok(sender)
}

/// Does everything that comes after the transaction's call.
#[inline(always)]
pub(crate) fn post_execution(
    machine: &mut Machine<'_>,
    sender: AccountId,
    costs: &Costs,
    status: CallStatus,
) -> Result<Execution, TransactError> {
    let (gas, fee) = pay_fees(machine, sender, costs).map_err(|_| read_error(machine))?;
    Ok(into_execution(machine, status, gas, fee))
}

/// Runs the machine's transaction as a system call: with no validation, nonce, value or fee.
pub(crate) fn system_call(
    machine: &mut Machine<'_>,
    frames: &mut FrameLoop<'_>,
) -> Result<Execution, TransactError> {
    let tx = machine.env.tx;
    let sender = machine.account(tx.sender).map_err(|_| read_error(machine))?;
    first_message(machine, sender, 0, tx.gas_limit).map_err(|_| read_error(machine))?;
    machine.callee.value = U256::ZERO;
    let status = frames.run(machine).map_err(|_| read_error(machine))?;
    let gas = GasUsed { execution: tx.gas_limit - machine.gas.left(), ..GasUsed::default() };
    Ok(into_execution(machine, status, gas, U256::ZERO))
}

#[inline(always)]
fn into_execution(
    machine: &mut Machine<'_>,
    status: CallStatus,
    gas: GasUsed,
    fee: U256,
) -> Execution {
    let tx = machine.env.tx;
    let rules = machine.env.rules;
    let has_created = tx.to.is_create() && matches!(status, CallStatus::Success);
    let journal = &mut machine.buffers.journal;
    Execution {
        outcome: status.outcome(&machine.buffers.return_data),
        gas,
        fee,
        created: has_created.then(|| journal[machine.callee.account].address),
        logs: std::mem::take(&mut journal.logs),
        changes: journal.changes(rules.clear_empty_accounts),
    }
}

/// The error for a step outside any frame. No gas is charged there, so either a read failed, or an
/// access list of millions of entries reached [`RECORD_LIMIT`](crate::RECORD_LIMIT).
#[cold]
fn read_error(machine: &mut Machine<'_>) -> TransactError {
    let too_long = || DatabaseError::new("the access list is too long to hold in memory");
    machine.database_error.take().unwrap_or_else(too_long).into()
}

/// Makes the changes that hold even if the call fails, and then builds the first message.
#[inline(always)]
fn charge_and_prepare(
    machine: &mut Machine<'_>,
    sender: AccountId,
    costs: &Costs,
) -> Result<(), Stop> {
    let tx = machine.env.tx;
    machine.journal().mark_unjournaled(sender, Mark::Warm);
    machine.journal().mark_unjournaled(sender, Mark::Touched);
    let info = &mut machine.journal().unjournaled_mut(sender).info;
    let nonce = info.nonce;
    info.nonce += 1;
    info.balance =
        word::sub(info.balance, word::add(wei(tx.gas_limit, costs.gas_price), costs.blob_fee));

    for item in tx.access_list.iter().flat_map(|list| &list.0) {
        let account = warm(machine, item.address)?;
        for key in &item.storage_keys {
            machine.access_slot(account, (*key).into(), |_| 0)?;
        }
    }
    for authorization in tx.authorizations.iter().flatten() {
        authorize(machine, authorization)?;
    }
    first_message(machine, sender, nonce, tx.gas_limit - costs.intrinsic_gas)
}

/// Makes the transaction's own call the machine's `callee`.
#[inline(always)]
fn first_message(
    machine: &mut Machine<'_>,
    sender: AccountId,
    nonce: u64,
    gas: u64,
) -> Result<(), Stop> {
    let tx = machine.env.tx;
    let (kind, address) = match tx.to {
        TxKind::Call(address) => (CallKind::Call, address),
        TxKind::Create => (CallKind::Create, tx.sender.create(nonce)),
    };
    let account = warm(machine, address)?;
    let delegate = if kind.is_create() { None } else { machine.delegate(account)? };
    machine.callee = Message {
        kind,
        is_static: false,
        is_delegated: delegate.is_some(),
        has_appended_input: false,
        caller: sender,
        account,
        code_account: delegate.map_or(Ok(account), |delegate| warm(machine, delegate))?,
        value: tx.value,
        gas,
        input: machine.memory.start(&tx.input),
        output: 0..0,
    };
    Ok(())
}

#[inline(always)]
fn warm(machine: &mut Machine<'_>, address: Address) -> Result<AccountId, Stop> {
    let id = machine.account(address)?;
    machine.journal().mark_unjournaled(id, Mark::Warm);
    Ok(id)
}

/// Applies an authorization, or skips it if it is invalid (EIP-7702).
#[inline(never)]
fn authorize(machine: &mut Machine<'_>, authorization: &SignedAuthorization) -> Result<(), Stop> {
    let chain_id = authorization.chain_id;
    let is_for_this_chain =
        chain_id.is_zero() || chain_id == word::from_u64(machine.env.rules.chain_id);
    if !is_for_this_chain || authorization.nonce == u64::MAX {
        return Ok(());
    }
    let Some(authority) = signer(authorization) else { return Ok(()) };
    let id = warm(machine, authority)?;
    let refund = machine.env.rules.gas.existing_authority_refund;
    let is_contract = machine.code(id)?.is_some_and(|code| code.delegate().is_none());
    let journal = machine.journal();
    if is_contract || journal[id].info.nonce != authorization.nonce {
        return Ok(());
    }
    if journal[id].exists() {
        journal.refund += u64::from(refund);
    }
    let delegate = authorization.address;
    journal.set_code_unjournaled(
        id,
        if delegate.is_zero() { Code::default() } else { Code::delegation(delegate) },
    );
    journal.unjournaled_mut(id).info.nonce += 1;
    journal.mark_unjournaled(id, Mark::Touched);
    Ok(())
}

fn signer(authorization: &SignedAuthorization) -> Option<Address> {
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

/// Refunds the unused gas to the sender, and pays the coinbase its tip. Returns the gas used and
/// the sender's whole fee.
#[inline(always)]
fn pay_fees(
    machine: &mut Machine<'_>,
    sender: AccountId,
    costs: &Costs,
) -> Result<(GasUsed, U256), Stop> {
    let limit = machine.env.tx.gas_limit;
    let rules = machine.env.rules;
    let spent = limit - machine.gas.left();
    let refund = machine.journal().refund;
    let gas = GasUsed {
        intrinsic: costs.intrinsic_gas,
        execution: spent - costs.intrinsic_gas,
        refund: if refund == 0 { 0 } else { refund.min(spent / rules.max_refund_divisor.max(1)) },
        floor: costs.floor_gas,
    };
    let used = gas.total();
    let coinbase = machine.account(machine.env.coinbase)?;
    let journal = machine.journal();
    for (id, amount) in
        [(sender, wei(limit - used, costs.gas_price)), (coinbase, wei(used, costs.tip))]
    {
        let balance = &mut journal.unjournaled_mut(id).info.balance;
        *balance = word::add(word::load(balance), amount);
    }
    journal.mark_unjournaled(coinbase, Mark::Touched);
    Ok((gas, word::add(wei(used, costs.gas_price), costs.blob_fee)))
}
