//! The steps of a transaction around its call.
//!
//! 1. [`validation::check`] has made the checks that need no state.
//! 2. [`pre_execution`] checks the sender, increments its nonce and charges it for the whole gas
//!    limit. It warms the access list, applies the [`authorizations`], and builds the first message.
//!    From Amsterdam on the last two cost gas, and the transaction can run out of it here.
//! 3. The [frame loop](crate::frames) runs that message.
//! 4. [`post_execution`] refunds the unused gas, pays the coinbase, and collects the state changes.
//!
//! Steps 2 and 4 hold even if the call fails.

mod authorizations;

use alloy_primitives::{Address, TxKind, U256};

pub use authorizations::authority_of;

use crate::{
    CallKind, DatabaseError, Execution, GasUsed, InvalidTransaction, StateReads, TransactError,
    frames::{CallStatus, FrameLoop, Interrupted},
    gas::Gas,
    machine::{Machine, Message, StateGas, Stop},
    state::{AccountId, Mark},
    validation::{self, Costs, wei},
    word,
};

/// A system call's reservoir has the state gas for this many new slots (EIP-8037).
const SYSTEM_CALL_SLOTS: u64 = 16;

/// A transaction whose own call is the machine's `callee`.
pub(crate) struct Prepared {
    pub sender: AccountId,
    /// It could not pay for its authorizations or its recipient, and so has halted.
    is_out_of_gas: bool,
}

impl Prepared {
    #[inline(always)]
    pub(crate) fn run(
        &self,
        machine: &mut Machine<'_>,
        frames: &mut FrameLoop<'_>,
    ) -> Result<CallStatus, Interrupted> {
        if self.is_out_of_gas { Ok(frames.halt_before_start(machine)) } else { frames.run(machine) }
    }
}

/// Runs the machine's transaction, which has passed the checks that need no state.
#[inline(always)]
pub(crate) fn transact(
    machine: &mut Machine<'_>,
    frames: &mut FrameLoop<'_>,
    costs: &Costs,
) -> Result<Execution, TransactError> {
    let prepared = pre_execution(machine, costs)?;
    let status = prepared.run(machine, frames).map_err(|_| read_error(machine))?;
    post_execution(machine, prepared.sender, costs, status)
}

/// Does everything that comes before the transaction's call.
#[inline(always)]
pub(crate) fn pre_execution(
    machine: &mut Machine<'_>,
    costs: &Costs,
) -> Result<Prepared, TransactError> {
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

    charge_and_prepare(machine, sender, costs).map_err(|_| read_error(machine))
}

/// Does everything that comes after the transaction's call.
#[inline(always)]
pub(crate) fn post_execution(
    machine: &mut Machine<'_>,
    sender: AccountId,
    costs: &Costs,
    status: CallStatus,
) -> Result<Execution, TransactError> {
    if let CallStatus::Halt(..) = status {
        // This also burns the state gas for a new recipient, if that had spilled and come back.
        machine.gas = Gas::default();
    }
    let coinbase = machine.account(machine.env.coinbase).map_err(|_| read_error(machine))?;
    let (gas, fee) = pay_fees(machine, [sender, coinbase], costs);
    Ok(into_execution(machine, status, gas, fee))
}

/// Runs the machine's transaction as a system call: with no validation, nonce, value or fee.
pub(crate) fn system_call(
    machine: &mut Machine<'_>,
    frames: &mut FrameLoop<'_>,
) -> Result<Execution, TransactError> {
    let tx = machine.env.tx;
    let sender = machine.account(tx.sender).map_err(|_| read_error(machine))?;
    let prices = &machine.env.rules.gas;
    let reservoir = prices.state.map_or(0, |it| SYSTEM_CALL_SLOTS * u64::from(it.slot));
    // The gas limit and the reservoir must have a sum.
    let gas = tx.gas_limit.min(u64::MAX - reservoir);
    machine.state_gas.reservoir = reservoir;
    let mut prepare = || {
        first_message(machine, sender, 0)?;
        load_recipient(machine, false)
    };
    prepare().map_err(|_| read_error(machine))?;
    machine.callee.gas = gas;
    machine.callee.value = U256::ZERO;
    let status = frames.run(machine).map_err(|_| read_error(machine))?;
    let StateGas { reservoir: unused, used: state, .. } = machine.state_gas;
    let execution = gas + reservoir - machine.gas.left() - unused - state;
    let gas = GasUsed { execution, state, ..GasUsed::default() };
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
    machine.restore_originals();
    let keeps_empty_accounts = machine.overrides().is_some_and(|it| it.keeps_empty_accounts);
    let journal = &mut machine.buffers.journal;
    if rules.selfdestruct_keeps_balance {
        journal.reset_destroyed_contracts();
    }
    Execution {
        outcome: status.outcome(&machine.buffers.return_data),
        gas,
        fee,
        created: has_created.then(|| journal[machine.callee.account].address),
        logs: std::mem::take(&mut journal.logs),
        changes: journal.changes(rules.clear_empty_accounts && !keeps_empty_accounts),
        reads: if rules.records_reads { journal.reads() } else { StateReads::default() },
    }
}

/// The error for a step outside any frame: either a read failed, or an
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
) -> Result<Prepared, Stop> {
    let tx = machine.env.tx;
    machine.journal().mark_unjournaled(sender, Mark::Warm);
    machine.journal().mark_unjournaled(sender, Mark::Accessed);
    machine.journal().mark_unjournaled(sender, Mark::Touched);
    let info = &mut machine.journal().unjournaled_mut(sender).info;
    let nonce = info.nonce;
    info.nonce += 1;
    info.balance =
        word::sub(info.balance, word::add(wei(tx.gas_limit, costs.gas_price), costs.blob_fee));

    for item in tx.access_list.iter().flat_map(|list| &list.0) {
        let account = warm(machine, item.address)?;
        for key in &item.storage_keys {
            machine.warm_slot(account, (*key).into(), |_| 0)?;
        }
    }
    first_message(machine, sender, nonce)?;

    let for_execution = tx.gas_limit.min(machine.env.rules.max_execution_gas.unwrap_or(u64::MAX));
    let gas = for_execution - costs.intrinsic_gas;
    let state_gas = StateGas { reservoir: tx.gas_limit - for_execution, ..StateGas::default() };
    machine.gas = Gas::new(gas);
    machine.state_gas = state_gas;
    let checkpoint = machine.journal().checkpoint();
    match pay_for_start(machine) {
        Ok(()) => {
            machine.callee.gas = machine.gas.left();
            Ok(Prepared { sender, is_out_of_gas: false })
        }
        Err(Stop::OutOfGas) => {
            machine.journal().revert(checkpoint);
            machine.state_gas = state_gas;
            machine.callee.gas = gas;
            Ok(Prepared { sender, is_out_of_gas: true })
        }
        Err(stop) => Err(stop),
    }
}

/// Applies the authorizations and readies the recipient. Both can cost gas from Amsterdam on (EIP-2780).
#[inline(always)]
fn pay_for_start(machine: &mut Machine<'_>) -> Result<(), Stop> {
    let tx = machine.env.tx;
    for authorization in tx.authorizations.iter().flatten() {
        authorizations::apply(machine, authorization)?;
    }
    // Authorizations stay whatever the call does, so their state gas never comes back.
    machine.state_gas.spilled = 0;
    load_recipient(machine, machine.env.rules.itemized_transaction_gas)?;
    if tx.to.is_create() || !word::is_zero(tx.value) {
        machine.callee.has_paid_for_account = machine.pay_for_account(machine.callee.account)?;
    }
    Ok(())
}

/// Makes the transaction's own call the machine's `callee`, as yet without gas.
#[inline(always)]
fn first_message(machine: &mut Machine<'_>, sender: AccountId, nonce: u64) -> Result<(), Stop> {
    let tx = machine.env.tx;
    let (kind, address) = match tx.to {
        TxKind::Call(address) => (CallKind::Call, address),
        TxKind::Create => (CallKind::Create, tx.sender.create(nonce)),
    };
    let account = warm(machine, address)?;
    machine.callee = Message {
        kind,
        caller: sender,
        account,
        code_account: account,
        value: tx.value,
        input: machine.memory.start(&tx.input, machine.env.rules.max_memory),
        ..Message::default()
    };
    Ok(())
}

/// Accesses the account of the machine's `callee`, and follows its delegation if it has one.
#[inline(always)]
fn load_recipient(machine: &mut Machine<'_>, pays_for_delegate: bool) -> Result<(), Stop> {
    let Message { kind, account, .. } = machine.callee;
    machine.journal().mark_unjournaled(account, Mark::Accessed);
    if !kind.is_create()
        && let Some(delegate) = machine.delegate(account)?
    {
        machine.callee.is_delegated = true;
        machine.callee.code_account = if pays_for_delegate {
            machine.access_delegate(delegate)?
        } else {
            machine.access(word::from_address(delegate), 0)?
        };
    }
    Ok(())
}

/// Warms an account. That does not count as an access, for the block's access list.
#[inline(always)]
fn warm(machine: &mut Machine<'_>, address: Address) -> Result<AccountId, Stop> {
    let id = machine.account(address)?;
    machine.journal().mark_unjournaled(id, Mark::Warm);
    Ok(id)
}

/// Refunds the unused gas to the sender, and pays the coinbase its tip. Returns the gas used and
/// the sender's whole fee.
#[inline(always)]
fn pay_fees(
    machine: &mut Machine<'_>,
    [sender, coinbase]: [AccountId; 2],
    costs: &Costs,
) -> (GasUsed, U256) {
    let limit = machine.env.tx.gas_limit;
    let rules = machine.env.rules;
    let StateGas { reservoir, used: state, .. } = machine.state_gas;
    let spent = limit - machine.gas.left() - reservoir;
    let refund = machine.journal().earned_refund();
    let gas = GasUsed {
        intrinsic: costs.intrinsic_gas,
        execution: spent - costs.intrinsic_gas - state,
        state,
        refund: if refund == 0 { 0 } else { refund.min(spent / rules.max_refund_divisor.max(1)) },
        floor: costs.floor_gas,
    };
    let used = gas.total();
    let journal = machine.journal();
    for (id, amount) in
        [(sender, wei(limit - used, costs.gas_price)), (coinbase, wei(used, costs.tip))]
    {
        let balance = &mut journal.unjournaled_mut(id).info.balance;
        *balance = word::add(word::load(balance), amount);
    }
    journal.mark_unjournaled(coinbase, Mark::Accessed);
    journal.mark_unjournaled(coinbase, Mark::Touched);
    (gas, word::add(wei(used, costs.gas_price), costs.blob_fee))
}
