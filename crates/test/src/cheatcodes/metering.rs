//! Everything that changes or measures a test's gas: pausing it, isolating calls, and gas snapshots.
//!
//! forge pauses by putting the gas back after every instruction. With no hook on instructions, a paused frame
//! gets [`PLENTY`] of gas instead, and what it really has is kept aside until it resumes.

use alloy_primitives::{TxKind, U256};
use anyhow::{Context as _, Result, ensure};
use pila_evm::{
    Call, CallKind, DatabaseError, Halt, HookState, Isolation, Outcome, PendingCall, Transaction,
};

use super::{
    Hook,
    table::{Context, Table},
};

/// A thousand times the default gas limit. An endless loop still ends, within minutes.
const PLENTY: u64 = 1 << 40;

/// What a call to a cheatcode costs.
const WARM_CALL: u64 = 100;

/// What forge takes off a section's gas for the code that calls the cheatcodes at its ends.
const SECTION_OVERHEAD: u64 = 171;

/// The gas and the refund of the running frame, as they were when it paused.
#[derive(Clone, Copy)]
struct Frozen {
    gas: u64,
    refund: i64,
}

#[derive(Clone)]
struct Section {
    group: String,
    name: String,
    gas_at_start: u64,
}

#[derive(Clone, Default)]
pub(super) struct Metering {
    /// Is set while metering is paused.
    frozen: Option<Frozen>,
    /// The gas limit, the gas used and the refund of the last call that has ended.
    last_call: Option<(u64, u64, i64)>,
    section: Option<Section>,
    /// The gas at the end of the last section. forge starts the next one there, and projects keep its figures.
    gas_after_section: Option<u64>,
}

/// A call that is under way.
#[derive(Clone)]
pub(super) struct MeteredCall {
    pub is_static: bool,
    gas_limit: u64,
    /// The gas that its caller has kept.
    kept: u64,
    pub refund_at_start: i64,
    /// Is set if its caller was paused.
    caller_frozen: Option<Frozen>,
    input_size: usize,
    isolated: Option<Box<Isolated>>,
}

/// A call that is priced as a transaction.
#[derive(Clone)]
struct Isolated {
    isolation: Isolation,
    /// The transaction's gas limit, and the least that it pays.
    gas_limit: u64,
    floor: u64,
}

/// What a call had when it failed. It keeps that if its failure was expected.
#[derive(Clone, Copy)]
pub(super) struct FailedCallGas {
    gas_left: u64,
    refund: i64,
    lacked_gas_for_memory: bool,
}

impl FailedCallGas {
    pub(super) fn of(state: &HookState<'_, '_>) -> Self {
        Self {
            gas_left: state.gas_left(),
            refund: state.refund(),
            lacked_gas_for_memory: state.lacked_gas_for_memory(),
        }
    }

    /// forge's EVM takes the rest of a halted call's gas only after the cheatcodes have seen it, unless it ran out.
    fn unused(self, outcome: &Outcome) -> u64 {
        match outcome {
            Outcome::Halted { halt: Halt::OutOfGas, .. } if !self.lacked_gas_for_memory => 0,
            Outcome::Halted { halt: Halt::Precompile(_), .. } => 0,
            _ => self.gas_left,
        }
    }
}

impl Metering {
    fn set_frozen(&mut self, frozen: Option<Frozen>, state: &mut HookState<'_, '_>) {
        const GAS_OPCODE: u64 = 2;
        self.frozen = frozen;
        state.overrides().gas_left = frozen.map(|it| it.gas.saturating_sub(GAS_OPCODE));
    }
}

impl Hook {
    /// `will_run` is false for a call that a mock has answered.
    pub(super) fn start_metering(
        &mut self,
        call: &mut PendingCall<'_>,
        will_run: bool,
        state: &mut HookState<'_, '_>,
    ) -> Result<(), DatabaseError> {
        let mut metered = MeteredCall {
            is_static: call.is_static(),
            gas_limit: call.gas(),
            kept: state.gas_left(),
            refund_at_start: state.refund(),
            caller_frozen: self.cheats.metering.frozen,
            input_size: call.input.len(),
            isolated: None,
        };
        self.cheats.metering.gas_after_section.take_if(|_| call.depth() == 0);
        if let Some(frozen) = metered.caller_frozen {
            if call.depth() > 0 {
                let total = frozen.gas.saturating_sub(WARM_CALL);
                metered.gas_limit = call.gas().min(total - total / 64);
                metered.kept = total - metered.gas_limit;
                state.set_gas_left(metered.kept);
                call.set_gas(PLENTY);
            }
            let refund = if call.depth() > 0 { frozen.refund } else { 0 };
            self.cheats.metering.set_frozen(Some(Frozen { gas: metered.gas_limit, refund }), state);
        }
        if self.host.settings.isolate && call.depth() == 1 && will_run {
            metered.isolated = self.isolate(call, state)?;
        }
        self.calls.push(metered);
        Ok(())
    }

    fn isolate(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Box<Isolated>>, DatabaseError> {
        let to = match call.kind() {
            CallKind::Call => TxKind::Call(call.address),
            CallKind::Create => TxKind::Create,
            // A static call is no transaction, but forge makes the state cold for it.
            CallKind::StaticCall => {
                state.cool_all();
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let rules = &self.host.settings.rules;
        let tx = Transaction { to, input: call.input.to_vec().into(), ..Transaction::default() };
        let (intrinsic, floor) = tx.intrinsic_gas_and_floor(rules);
        let gas_limit = call.gas() + 21_000;
        call.set_gas(gas_limit.saturating_sub(intrinsic));
        let isolation = state.isolate();
        [call.caller, call.address, call.code_address]
            .into_iter()
            .try_for_each(|it| state.set_warm(it, true))?;
        if to.is_call() {
            let sender = state.account(call.caller)?;
            state.set_nonce(call.caller, sender.nonce.saturating_add(1))?;
        }
        Ok(Some(Box::new(Isolated { isolation, gas_limit, floor })))
    }

    /// `forgiven` is set if the call failed as the test expected.
    pub(super) fn end_metering(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        forgiven: Option<FailedCallGas>,
        state: &mut HookState<'_, '_>,
    ) -> Result<(), DatabaseError> {
        let Some(metered) = self.calls.pop() else { return Ok(()) };
        let (mut unused, mut refund) = (state.gas_left(), state.refund());
        if let Some(Isolated { isolation, gas_limit, floor }) = metered.isolated.map(|it| *it) {
            state.rejoin(isolation);
            let spent = gas_limit.saturating_sub(unused);
            let earned = (refund - metered.refund_at_start).cast_unsigned();
            let earned = earned.min(spent / self.host.settings.rules.max_refund_divisor);
            let earned = if spent - earned < floor { 0 } else { earned };
            // forge charges nothing if the call's own gas cannot pay for the transaction, as with `transfer`.
            let cost = (spent - earned).max(floor);
            unused = metered.gas_limit.checked_sub(cost).unwrap_or(metered.gas_limit);
            // The transaction has had its refund, and forge grants it to the test once more.
            refund = metered.refund_at_start + earned.cast_signed();
        } else if let Some(failed) = forgiven {
            (unused, refund) = (failed.unused(outcome), failed.refund);
        }

        let metering = &mut self.cheats.metering;
        if let Some(frozen) = metering.frozen {
            (unused, refund) = (frozen.gas, frozen.refund);
            let caller =
                metered.caller_frozen.unwrap_or(Frozen { gas: metered.kept + unused, refund });
            metering.set_frozen(Some(caller), state);
        }
        let gas_used = metered.gas_limit.saturating_sub(unused);
        if !call.kind.is_create() && forgiven.is_none() {
            metering.last_call =
                Some((metered.gas_limit, gas_used, refund - metered.refund_at_start));
        }
        state.set_gas_left(if metering.frozen.is_some() && call.depth > 0 {
            PLENTY
        } else {
            unused
        });
        state.set_refund(refund);
        self.report_gas(call, outcome, gas_used, metered.input_size, state)
    }

    /// Deeper calls are left out unless they could never be transactions, as they lack a transaction's costs.
    fn report_gas(
        &self,
        call: &Call<'_>,
        outcome: &Outcome,
        gas_used: u64,
        input_size: usize,
        state: &mut HookState<'_, '_>,
    ) -> Result<(), DatabaseError> {
        let project = &self.host.project;
        let Some(report) = project
            .gas_report
            .as_ref()
            .filter(|_| !self.is_replaying() && !self.observed.is_uncounted)
        else {
            return Ok(());
        };
        let could_be_transaction = call.kind == CallKind::Call || call.kind.is_create();
        if call.depth > 1 && could_be_transaction {
            return Ok(());
        }
        let code = state.code(call.code_address)?;
        if !call.kind.is_create() {
            report.add_call(&code, call.input, gas_used, &project.contracts);
        } else if outcome.is_success() {
            report.add_deployment(&code, input_size, gas_used, &project.contracts);
        }
        Ok(())
    }
}

impl Context<'_, '_, '_> {
    /// The gas that the caller has once this cheatcode has returned.
    fn caller_gas(&self) -> u64 {
        self.hook
            .cheats
            .metering
            .frozen
            .map_or(self.state.gas_left() + self.passed_gas, |it| it.gas)
    }

    fn set_caller_gas(&mut self, gas: u64) {
        self.passed_gas = 0;
        self.state.set_gas_left(gas);
    }

    fn last_call(&self) -> Result<(u64, u64, i64)> {
        self.hook.cheats.metering.last_call.context("no external call was made yet")
    }

    fn own_group(&self) -> String {
        self.hook.host.contract().artifact.name.clone()
    }

    fn snapshot_value(&mut self, group: Option<String>, name: String, value: U256) -> Result<()> {
        let group = group.unwrap_or_else(|| self.own_group());
        // The group becomes the name of a file.
        ensure!(!group.contains(['/', '\\', ':']), "a group's name must not be a path");
        self.hook.observed.gas_snapshots.push((group, name, value.to_string()));
        Ok(())
    }

    fn snapshot_last_call(&mut self, group: Option<String>, name: String) -> Result<u64> {
        let (_, gas_used, _) = self.last_call()?;
        self.snapshot_value(group, name, U256::from(gas_used)).map(|()| gas_used)
    }

    fn start_section(&mut self, group: Option<String>, name: String) -> Result<()> {
        let section = Section {
            group: group.unwrap_or_else(|| self.own_group()),
            name,
            gas_at_start: self.hook.cheats.metering.gas_after_section.unwrap_or(self.caller_gas()),
        };
        let open = &mut self.hook.cheats.metering.section;
        ensure!(open.is_none(), "a gas snapshot was already started");
        *open = Some(section);
        Ok(())
    }

    fn stop_section(&mut self, group: Option<String>, name: Option<String>) -> Result<u64> {
        let is_named = |it: &mut Section| {
            group.as_ref().is_none_or(|group| *group == it.group)
                && name.as_ref().is_none_or(|name| *name == it.name)
        };
        let section = self
            .hook
            .cheats
            .metering
            .section
            .take_if(is_named)
            .context("no such gas snapshot was started")?;
        let gas_at_end = self.caller_gas() + WARM_CALL;
        self.hook.cheats.metering.gas_after_section = Some(gas_at_end);
        let gas_used = section.gas_at_start.saturating_sub(gas_at_end + SECTION_OVERHEAD);
        self.snapshot_value(Some(section.group), section.name, U256::from(gas_used))
            .map(|()| gas_used)
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("pauseGasMetering", |cx, (): ()| {
        if cx.hook.cheats.metering.frozen.is_none() {
            let frozen = Frozen { gas: cx.caller_gas(), refund: cx.state.refund() };
            cx.hook.cheats.metering.set_frozen(Some(frozen), cx.state);
            cx.set_caller_gas(PLENTY);
        }
        Ok(())
    });
    table.add("resumeGasMetering", |cx, (): ()| {
        if let Some(frozen) = cx.hook.cheats.metering.frozen {
            cx.hook.cheats.metering.set_frozen(None, cx.state);
            cx.set_caller_gas(frozen.gas.saturating_sub(WARM_CALL));
            cx.state.set_refund(frozen.refund);
        }
        Ok(())
    });
    table.add("resetGasMetering", |cx, (): ()| {
        cx.hook.cheats.metering.set_frozen(None, cx.state);
        if let Some(&MeteredCall { gas_limit, refund_at_start, .. }) = cx.hook.calls.last() {
            cx.set_caller_gas(gas_limit);
            cx.state.set_refund(refund_at_start);
        }
        Ok(())
    });

    // The third field is the gas for memory, which forge always gives as zero.
    table.add("lastCallGas", |cx, (): ()| {
        cx.last_call().map(|(limit, used, refund)| (limit, used, 0_u64, refund, limit - used))
    });
    table.add("snapshotValue", |cx, (name, value): (String, U256)| {
        cx.snapshot_value(None, name, value)
    });
    table.add("snapshotValue", |cx, (group, name, value): (String, String, U256)| {
        cx.snapshot_value(Some(group), name, value)
    });
    table.add("snapshotGasLastCall", |cx, (name,): (String,)| cx.snapshot_last_call(None, name));
    table.add("snapshotGasLastCall", |cx, (group, name): (String, String)| {
        cx.snapshot_last_call(Some(group), name)
    });
    table.add("startSnapshotGas", |cx, (name,): (String,)| cx.start_section(None, name));
    table.add("startSnapshotGas", |cx, (group, name): (String, String)| {
        cx.start_section(Some(group), name)
    });
    table.add("stopSnapshotGas", |cx, (): ()| cx.stop_section(None, None));
    table.add("stopSnapshotGas", |cx, (name,): (String,)| cx.stop_section(None, Some(name)));
    table.add("stopSnapshotGas", |cx, (group, name): (String, String)| {
        cx.stop_section(Some(group), Some(name))
    });
}
