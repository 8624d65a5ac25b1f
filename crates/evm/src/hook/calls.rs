//! Shows the machine's `callee` to a hook, and applies what the hook decides.

use std::{borrow::Cow, mem};

use super::{CallHook, HookState, PendingCall};
use crate::{
    CallKind, DatabaseError, Halt, Outcome,
    frames::CallStatus,
    gas::Gas,
    machine::{Machine, Stop},
};

/// Calls [`CallHook::before_call`]. Returns the callee's status if it is not to run.
pub(crate) fn before(
    machine: &mut Machine<'_>,
    hook: &mut dyn CallHook,
) -> Result<Option<CallStatus>, Stop> {
    // `CREATE` and `CREATE2` have not chosen an address yet: see `Machine::create`.
    let needs_address = machine.callee.kind.is_create() && machine.depth > 0;
    let shown = machine.callee.describe(&machine.buffers.journal, &[], machine.depth);
    let (address, code_address) = if needs_address {
        let address = machine.creation_address();
        (address, address)
    } else {
        (shown.address, shown.code_address)
    };

    let mut call = PendingCall {
        caller: shown.caller,
        address,
        code_address,
        value: shown.value,
        input: Cow::Borrowed(&[]),
        kind: shown.kind,
        is_static: machine.callee.is_static,
        gas: shown.gas,
        depth: shown.depth,
    };
    let (answer, new_input) = lend(machine, |input, state| {
        let mut lent = PendingCall { input: Cow::Borrowed(input), ..call.clone() };
        let answer = hook.before_call(&mut lent, state)?;
        let is_unchanged = matches!(lent.input, Cow::Borrowed(it) if std::ptr::eq(it, input));
        let new_input = (!is_unchanged).then(|| mem::take(&mut lent.input).into_owned());
        call = PendingCall { input: Cow::Borrowed(&[]), ..lent };
        Ok((answer, new_input))
    })?;

    machine.callee.caller = machine.account(call.caller)?;
    machine.callee.value = call.value;
    machine.callee.gas = call.gas;
    if let Some(input) = new_input {
        machine.callee.input = machine.memory.append(&input);
        machine.callee.has_appended_input = true;
    }
    if !shown.kind.is_create() || answer.is_some() {
        machine.callee.account = machine.account(call.address)?;
        machine.callee.code_account = machine.account(call.code_address)?;
        machine.callee.is_delegated &= call.code_address == code_address;
    }
    if let Some(outcome) = answer {
        return Ok(Some(adopt(machine, outcome)));
    }

    // These checks come after the hook, which may have changed the payer, its funds or the value.
    let payer = machine.buffers.journal[machine.callee.caller].info;
    let lacks_funds = shown.kind != CallKind::DelegateCall && payer.balance < call.value;
    let lacks_nonce = needs_address && payer.nonce == u64::MAX;
    let can_start = !lacks_funds && !lacks_nonce;
    if needs_address && can_start {
        machine.claim_creation_address()?;
    } else if needs_address {
        machine.callee.account = machine.account(address)?;
        machine.callee.code_account = machine.callee.account;
    }
    Ok((!can_start).then_some(CallStatus::Revert))
}

/// Calls [`CallHook::before_undo`].
#[cold]
pub(crate) fn before_undo(machine: &mut Machine<'_>, hook: &mut dyn CallHook) {
    hook.before_undo(&mut HookState(machine));
    machine.hook_buffers().lacked_gas_for_memory = false;
}

/// Calls [`CallHook::after_call`]. Returns the status that replaces `status`, if any.
pub(crate) fn after(
    machine: &mut Machine<'_>,
    hook: &mut dyn CallHook,
    status: &CallStatus,
) -> Result<Option<CallStatus>, Stop> {
    let outcome = status.clone().outcome(&machine.buffers.return_data);
    let gas_used = machine.callee_execution_gas();
    machine.hook_buffers().keeps_changes = false;
    let replacement = lend(machine, |input, state| {
        let machine = &state.0;
        let call = machine.callee.describe(&machine.buffers.journal, input, machine.depth);
        hook.after_call(&call, &outcome, gas_used, state)
    })?;
    if machine.depth == 0 {
        // The transaction cannot get back more than it paid for.
        machine.gas = Gas::new(machine.gas.left().min(machine.callee.gas));
    }
    let is_final = matches!(status, CallStatus::Halt(Halt::MemoryLimit, _));
    Ok(replacement.filter(|_| !is_final).map(|outcome| adopt(machine, outcome)))
}

/// Lends `task` the callee's input and the state together. The input is in the machine's memory,
/// which is therefore moved out meanwhile.
fn lend<T>(
    machine: &mut Machine<'_>,
    task: impl FnOnce(&[u8], &mut HookState<'_, '_>) -> Result<T, DatabaseError>,
) -> Result<T, Stop> {
    let memory = mem::take(&mut machine.memory);
    let result = task(memory.get(&machine.callee.input), &mut HookState(machine));
    machine.memory = memory;
    result.map_err(|error| machine.fail(error))
}

/// Makes the outcome's data the machine's return data.
fn adopt(machine: &mut Machine<'_>, outcome: Outcome) -> CallStatus {
    machine.buffers.return_data.clear();
    machine.buffers.return_data.extend_from_slice(outcome.output());
    match outcome {
        Outcome::Returned(_) => CallStatus::Success,
        Outcome::Reverted(_) => CallStatus::Revert,
        Outcome::Halted { halt, pc } => CallStatus::Halt(halt, pc),
    }
}
