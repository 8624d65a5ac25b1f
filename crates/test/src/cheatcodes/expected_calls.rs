//! `vm.expectCall` and `vm.expectCreate`: calls and creations that must be made before the test ends.

use std::fmt::Write;

use alloy_primitives::{Address, Bytes, U256};
use anyhow::{Result, ensure};
use pila_evm::{Call, CallKind, Outcome, PendingCall};

use super::{
    mocks::target_of,
    table::{Context, Table},
};

#[derive(Clone, Default)]
struct ExpectedCall {
    target: Address,
    /// The start of the call data.
    input: Bytes,
    value: Option<U256>,
    gas: Option<u64>,
    min_gas: Option<u64>,
    /// The exact number of calls, if that was given.
    count: Option<u64>,
    /// Otherwise the least number: how often the same call was expected.
    least: u64,
    seen: u64,
}

impl ExpectedCall {
    fn describe_failure(&self) -> String {
        let times = |count: u64| format!("{count} time{}", if count == 1 { "" } else { "s" });
        let mut text = format!("expected call to {} with data {}", self.target, self.input);
        self.value.inspect(|value| _ = write!(text, ", value {value}"));
        self.gas.inspect(|gas| _ = write!(text, ", gas {gas}"));
        self.min_gas.inspect(|gas| _ = write!(text, ", minimum gas {gas}"));
        format!(
            "{text} to be called {}, but was called {}",
            times(self.count.unwrap_or(self.least)),
            times(self.seen)
        )
    }
}

#[derive(Clone, Default)]
pub(super) struct ExpectedCalls {
    calls: Vec<ExpectedCall>,
    /// The kind, the creator and the deployed code.
    creations: Vec<(CallKind, Address, Bytes)>,
}

impl ExpectedCalls {
    pub(super) fn see_call(&mut self, call: &PendingCall<'_>) {
        for expected in self.calls.iter_mut().filter(|_| !call.kind().is_create()) {
            let moved = if call.kind() == CallKind::DelegateCall { None } else { Some(call.value) };
            let matches = expected.target == target_of(call)
                && call.input.starts_with(&expected.input)
                && expected.value.is_none_or(|value| Some(value) == moved)
                && expected.gas.is_none_or(|gas| gas == call.gas())
                && expected.min_gas.is_none_or(|gas| gas <= call.gas());
            expected.seen += u64::from(matches);
        }
    }

    pub(super) fn see_creation(&mut self, call: &Call<'_>, outcome: &Outcome) {
        let is_it = |(kind, creator, code): &(CallKind, Address, Bytes)| {
            (*kind, *creator, &code[..]) == (call.kind, call.caller, outcome.output())
        };
        if let Some(index) = self.creations.iter().position(is_it) {
            self.creations.remove(index);
        }
    }

    pub(super) fn end_transaction(&self) -> Result<(), String> {
        let is_unmet =
            |it: &&ExpectedCall| it.count.map_or(it.seen < it.least, |count| it.seen != count);
        if let Some(unmet) = self.calls.iter().find(is_unmet) {
            return Err(unmet.describe_failure());
        }
        let Some((kind, creator, code)) = self.creations.first() else { return Ok(()) };
        let opcode = if *kind == CallKind::Create { "CREATE" } else { "CREATE2" };
        Err(format!(
            "expected {opcode} call by address {creator:#x} for bytecode {code} but not found"
        ))
    }
}

impl Context<'_, '_, '_> {
    fn expect_call(&mut self, mut new: ExpectedCall, count: Option<u64>) -> Result<()> {
        if new.value.is_some_and(|value| !value.is_zero()) {
            let stipend = 2_300;
            new.gas = new.gas.map(|gas| gas.saturating_add(stipend));
            new.min_gas = new.min_gas.map(|gas| gas.saturating_add(stipend));
        }
        let calls = &mut self.hook.cheats.calls.calls;
        let Some(earlier) =
            calls.iter_mut().find(|it| it.target == new.target && it.input == new.input)
        else {
            calls.push(ExpectedCall { count, least: 1, ..new });
            return Ok(());
        };
        ensure!(count.is_none(), "counted expected calls can only be set once");
        ensure!(
            earlier.count.is_none(),
            "cannot overwrite a counted expectCall with a non-counted expectCall"
        );
        earlier.least += 1;
        Ok(())
    }
}

fn call(target: Address, value: Option<U256>, input: Bytes) -> ExpectedCall {
    ExpectedCall { target, value, input, ..ExpectedCall::default() }
}

pub(super) fn register(table: &mut Table) {
    let name = "expectCall";
    table
        .add(name, |cx, (to, input): (Address, Bytes)| cx.expect_call(call(to, None, input), None));
    table.add(name, |cx, (to, input, count): (Address, Bytes, u64)| {
        cx.expect_call(call(to, None, input), Some(count))
    });
    table.add(name, |cx, (to, value, input): (Address, U256, Bytes)| {
        cx.expect_call(call(to, Some(value), input), None)
    });
    table.add(name, |cx, (to, value, input, count): (Address, U256, Bytes, u64)| {
        cx.expect_call(call(to, Some(value), input), Some(count))
    });
    for (name, is_exact) in [("expectCall", true), ("expectCallMinGas", false)] {
        let with_gas = move |to, value, gas: u64, input| ExpectedCall {
            gas: is_exact.then_some(gas),
            min_gas: (!is_exact).then_some(gas),
            ..call(to, Some(value), input)
        };
        table.add(name, move |cx, (to, value, gas, input): (Address, U256, u64, Bytes)| {
            cx.expect_call(with_gas(to, value, gas, input), None)
        });
        table.add(
            name,
            move |cx, (to, value, gas, input, count): (Address, U256, u64, Bytes, u64)| {
                cx.expect_call(with_gas(to, value, gas, input), Some(count))
            },
        );
    }
    for (name, kind) in [("expectCreate", CallKind::Create), ("expectCreate2", CallKind::Create2)] {
        table.add(name, move |cx, (code, creator): (Bytes, Address)| {
            cx.hook.cheats.calls.creations.push((kind, creator, code));
            Ok(())
        });
    }
}
