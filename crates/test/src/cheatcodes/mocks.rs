//! Answering calls in place of their callees.

use std::{collections::VecDeque, sync::Arc};

use alloy_primitives::{Address, Bytes, Selector, U256, map::AddressMap};
use anyhow::Result;
use pila_evm::{CallKind, Code, DatabaseError, HookState, Outcome, PendingCall, opcode::STOP};

use super::table::{Context, Parameters, Table};

#[derive(Clone)]
struct Mock {
    /// The start of the call data.
    input: Bytes,
    value: Option<U256>,
    /// The answers to the next calls. The last one is given for good.
    answers: VecDeque<Outcome>,
}

#[derive(Clone, Default)]
pub(super) struct Mocks {
    answers: Arc<AddressMap<Vec<Mock>>>,
    /// The callee, its whole call data or only a selector, and the account whose code runs instead.
    redirections: Vec<(Address, Bytes, Address)>,
    /// The next creation reverts with its own init code.
    intercepts_creation: bool,
}

/// The account that the call instruction has named.
pub(super) fn target_of(call: &PendingCall<'_>) -> Address {
    let is_borrowed = matches!(call.kind(), CallKind::DelegateCall | CallKind::CallCode);
    if is_borrowed { call.code_address } else { call.address }
}

impl Mocks {
    pub(super) fn answer(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        if call.kind().is_create() {
            let is_intercepted = std::mem::take(&mut self.intercepts_creation);
            return Ok(is_intercepted.then(|| Outcome::Reverted(call.input.to_vec().into())));
        }
        let target = target_of(call);
        let redirections = self.redirections.iter().filter(|(from, input, _)| {
            *from == target && (input[..] == *call.input || call.input.get(..4) == Some(input))
        });
        if let Some((.., to)) = redirections.max_by_key(|(_, input, _)| input.len()) {
            call.code_address = *to;
        }

        let Some(mocks) = self.answers.get(&target) else { return Ok(None) };
        let moved = (call.kind() != CallKind::DelegateCall).then_some(call.value);
        let fitting = mocks.iter().enumerate().filter(|(_, mock)| {
            call.input.starts_with(&mock.input)
                && mock.value.is_none_or(|value| Some(value) == moved)
        });
        let Some((index, mock)) =
            fitting.max_by_key(|(_, mock)| (mock.input.len(), mock.value.is_some()))
        else {
            return Ok(None);
        };
        let Some(answer) = mock.answers.front().cloned() else { return Ok(None) };
        if let Some(value) = moved.filter(|value| !value.is_zero()) {
            let Some(rest) = state.account(call.caller)?.balance.checked_sub(value) else {
                return Ok(Some(Outcome::Reverted(Bytes::new())));
            };
            if answer.is_success() {
                state.set_balance(call.caller, rest)?;
                let balance = state.account(call.address)?.balance;
                state.set_balance(call.address, balance.saturating_add(value))?;
            }
        }
        if mock.answers.len() > 1 {
            Arc::make_mut(&mut self.answers).entry(target).or_default()[index].answers.pop_front();
        }
        Ok(Some(answer))
    }
}

impl Context<'_, '_, '_> {
    fn mock(
        &mut self,
        target: Address,
        value: Option<U256>,
        input: Bytes,
        answers: impl IntoIterator<Item = Outcome>,
    ) -> Result<()> {
        // Solidity refuses to call an account that has no code.
        if !self.account(target)?.has_code() {
            self.state.set_code(target, Code::new([STOP]))?;
        }
        let mocks = Arc::make_mut(&mut self.hook.cheats.mocks.answers).entry(target).or_default();
        mocks.retain(|it| (&it.input, it.value) != (&input, value));
        mocks.push(Mock { input, value, answers: answers.into_iter().collect() });
        Ok(())
    }
}

/// Adds the overloads that take the call data as bytes, or as a selector.
fn register_for<I: Into<Bytes>>(table: &mut Table)
where
    (Address, I, Bytes): Parameters,
    (Address, U256, I, Bytes): Parameters,
{
    for (name, reverts) in [("mockCall", false), ("mockCallRevert", true)] {
        let outcome = if reverts { Outcome::Reverted } else { Outcome::Returned };
        table.add(name, move |cx, (to, input, data): (Address, I, Bytes)| {
            cx.mock(to, None, input.into(), [outcome(data)])
        });
        table.add(name, move |cx, (to, value, input, data): (Address, U256, I, Bytes)| {
            cx.mock(to, Some(value), input.into(), [outcome(data)])
        });
    }
}

pub(super) fn register(table: &mut Table) {
    register_for::<Bytes>(table);
    register_for::<Selector>(table);
    table.add("mockCalls", |cx, (to, input, outputs): (Address, Bytes, Vec<Bytes>)| {
        cx.mock(to, None, input, outputs.into_iter().map(Outcome::Returned))
    });
    table.add(
        "mockCalls",
        |cx, (to, value, input, outputs): (Address, U256, Bytes, Vec<Bytes>)| {
            cx.mock(to, Some(value), input, outputs.into_iter().map(Outcome::Returned))
        },
    );
    table.add("mockFunction", |cx, (from, to, input): (Address, Address, Bytes)| {
        let redirections = &mut cx.hook.cheats.mocks.redirections;
        redirections.retain(|it| (it.0, &it.1) != (from, &input));
        redirections.push((from, input, to));
        Ok(())
    });
    table.add("clearMockedCalls", |cx, (): ()| {
        cx.hook.cheats.mocks.answers = Arc::default();
        Ok(())
    });
    table.add("interceptInitcode", |cx, (): ()| {
        cx.hook.cheats.mocks.intercepts_creation = true;
        Ok(())
    });
}
