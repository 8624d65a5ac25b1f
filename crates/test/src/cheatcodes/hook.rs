//! The hook on a test's calls. It answers those to the cheatcodes, and applies earlier cheatcodes to the others.

use std::sync::Arc;

use alloy_primitives::{Address, Bytes, Log, Selector, map::B256Map};
use alloy_sol_types::{Revert, SolError, SolValue};
use parking_lot::Mutex;
use pila_ethereum::console::{self, CONSOLE};
use pila_evm::{Call, CallHook, CallKind, Code, DatabaseError, HookState, Outcome, PendingCall};

use super::{
    CHEATS, Cheatcodes, FAILED_SLOT, lacking,
    metering::{FailedCallGas, MeteredCall},
    table::{Cheatcode, Context, TABLE},
};
use crate::{
    executor::Host,
    logs,
    reasons::cheatcode_error,
    state::{SharedState, State},
};

/// The most logs that are kept for one transaction's report.
const MAX_LOGS: usize = 100_000;

/// What the hook has noticed in one transaction.
#[derive(Clone, Default)]
pub(crate) struct Observations {
    /// If the project keeps them: all logs, also those of calls that failed.
    pub logs: Vec<Log>,
    /// The message about a cheatcode that pila lacks. It fails the test, even if the test catches the revert.
    pub missing_cheatcode: Option<String>,
    pub skip_reason: Option<String>,
    /// An assertion that does not revert has failed.
    pub is_flagged: bool,
    /// What the last assertion that failed has reverted with.
    pub failed_assertion: Option<Bytes>,
    /// The account whose call reverted first.
    pub reverter: Option<Address>,
    /// The group, the name and the value of each gas snapshot.
    pub gas_snapshots: Vec<(String, String, String)>,
    /// The database, if a cheatcode has replaced it.
    pub new_database: Option<State>,
    /// In a replay: the code that has run.
    pub codes: B256Map<Code>,
    /// The transaction is no run of the test, and so stays out of the gas report.
    pub is_uncounted: bool,
    /// How many of the journal's logs have been looked at.
    seen_logs: usize,
    external_calls: usize,
}

#[derive(Clone)]
pub(crate) struct Hook {
    pub host: Arc<Host>,
    pub cheats: Cheatcodes,
    pub database: SharedState,
    pub observed: Observations,
    /// The calls that are under way, without those to cheatcodes.
    pub(super) calls: Vec<MeteredCall>,
    /// The gas of the call that has just failed.
    failed: Option<FailedCallGas>,
    /// In a replay: the outcomes of the external cheatcodes, in order. All checkpoints share them.
    transcript: Option<Arc<Mutex<Vec<Outcome>>>>,
}

fn is_to(address: Address, target: Address, kind: CallKind) -> bool {
    address == target && !kind.is_create()
}

impl Hook {
    pub(crate) fn new(host: Arc<Host>, cheats: Cheatcodes, database: SharedState) -> Self {
        let observed = Observations::default();
        Self { host, cheats, database, observed, calls: Vec::new(), failed: None, transcript: None }
    }

    /// From now on every transaction is the same one. Its external cheatcodes run only the first time.
    pub(crate) fn start_replay(&mut self) {
        self.transcript = Some(Arc::default());
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.transcript.is_some()
    }

    pub(super) fn replace_database(&mut self, state: State) {
        self.database.set(state.clone());
        self.observed.new_database = Some(state);
    }

    pub(super) fn keep_log(&mut self, log: impl FnOnce() -> Option<Log>) {
        if self.host.project.keeps_logs && self.observed.logs.len() < MAX_LOGS {
            self.observed.logs.extend(log());
        }
    }

    fn start_transaction(
        &mut self,
        call: &PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<(), DatabaseError> {
        self.calls.clear();
        self.cheats.environment.apply(state);
        self.cheats.recording.apply(state);
        // A test may give storage to an account that has nothing else.
        state.overrides().keeps_empty_accounts = true;
        // In forge only a creation uses up a nonce of its sender.
        let sender = state.account(call.caller)?;
        let unused = u64::from(!call.kind().is_create());
        state.set_unjournaled(call.caller, sender.balance, sender.nonce - unused)
    }

    /// Takes up the logs and the accesses of the code that has run since the hook was last called.
    fn catch_up(&mut self, state: &mut HookState<'_, '_>) {
        let count = state.logs().len();
        let first = std::mem::replace(&mut self.observed.seen_logs, count).min(count);
        for log in &state.logs()[first..] {
            self.keep_log(|| Some(log.clone()));
            self.cheats.recording.see_log(log);
            self.cheats.emits.see_log(log);
        }
        self.cheats.recording.see_accesses(state);
    }

    fn call_cheatcode(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Outcome, DatabaseError> {
        let selector = call.input.first_chunk::<4>().map(Selector::from);
        let Some(cheatcode) = selector.and_then(|it| TABLE.get(it)) else {
            return Ok(self.refuse(selector.unwrap_or_default()));
        };
        let Some(transcript) = self.transcript.clone().filter(|_| cheatcode.is_external) else {
            return self.run_cheatcode(cheatcode, call, state);
        };
        let index = self.observed.external_calls;
        self.observed.external_calls += 1;
        let mut transcript = transcript.lock();
        if transcript.len() <= index {
            transcript.push(self.run_cheatcode(cheatcode, call, state)?);
        }
        Ok(transcript[index].clone())
    }

    fn run_cheatcode(
        &mut self,
        cheatcode: &Cheatcode,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Outcome, DatabaseError> {
        let (caller, depth, passed_gas) = (call.caller, call.depth(), call.gas());
        let mut cx = Context { hook: self, state, caller, depth, passed_gas, revert: None };
        let result = (cheatcode.handler)(&mut cx, &call.input[4..]);
        if cx.passed_gas != passed_gas {
            call.set_gas(cx.passed_gas);
        }
        Ok(match (result, cx.revert) {
            (Ok(_), Some(data)) => Outcome::Reverted(data),
            (Ok(output), None) if output.is_empty() => Outcome::Returned(Bytes::new()),
            (Ok(output), None) => Outcome::Returned(output.into()),
            (Err(error), _) => match error.downcast::<DatabaseError>() {
                Ok(error) => return Err(error),
                Err(error) => Outcome::Reverted(cheatcode_error(format!(
                    "vm.{}: {error:#}",
                    cheatcode.name()
                ))),
            },
        })
    }

    /// A selector that is no cheatcode at all only reverts, since a fuzzed address may be this one.
    fn refuse(&mut self, selector: Selector) -> Outcome {
        let declared = || self.host.project.contracts.declared_cheatcode(selector);
        let Some(signature) = lacking::signature(selector).or_else(declared) else {
            return Outcome::Reverted(cheatcode_error(format!(
                "unknown cheatcode with selector {selector}"
            )));
        };
        let message = format!("pila does not have the cheatcode vm.{signature}");
        self.observed.missing_cheatcode.get_or_insert_with(|| message.clone());
        Outcome::Reverted(cheatcode_error(message))
    }

    /// Applies expectations, pranks and mocks to a call or creation. Returns its outcome if it is not to run.
    fn shape_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        let Cheatcodes { reverts, calls, pranks, mocks, .. } = &mut self.cheats;
        reverts.see_call(call.depth());
        calls.see_call(call);
        if let Some(refusal) = pranks.start_call(call, state)? {
            return Ok(Some(refusal));
        }
        mocks.answer(call, state)
    }

    /// Checks the expectations that end with a call. Returns what replaces its outcome.
    fn check_expectations(&mut self, call: &Call<'_>, outcome: &Outcome) -> Option<Outcome> {
        let Cheatcodes { reverts, emits, calls, .. } = &mut self.cheats;
        let failure = |message| Some(Outcome::Reverted(cheatcode_error(message)));
        if let Some(message) = emits.take_violation() {
            return failure(message);
        }
        if let Some(replacement) = reverts.end_call(call, outcome, &self.host) {
            return replacement;
        }
        if !outcome.is_success() {
            return None;
        }
        calls.see_creation(call, outcome);
        let is_static = self.calls.last().is_some_and(|it| it.is_static);
        if !call.kind.is_create()
            && !is_static
            && let Err(message) = emits.end_call(call.depth, &self.host.project.contracts)
        {
            // forge gives this one message no selector.
            return Some(Outcome::Reverted(message.abi_encode().into()));
        }
        if call.depth > 0 {
            return None;
        }
        calls.end_transaction().and_then(|()| emits.end_transaction()).err().and_then(failure)
    }

    fn end_transaction(&mut self, state: &mut HookState<'_, '_>) -> Result<(), DatabaseError> {
        self.observed.is_flagged |= !state.storage(CHEATS, FAILED_SLOT)?.is_zero();
        // `vm.store` can make the refund negative. forge then reads it as unsigned, and grants the most it may.
        if state.refund() < 0 {
            state.set_refund(i64::MAX);
        }
        Ok(())
    }
}

impl CallHook for Hook {
    fn before_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        if call.depth() == 0 {
            self.start_transaction(call, state)?;
        }
        self.catch_up(state);
        if is_to(call.address, CHEATS, call.kind()) {
            return self.call_cheatcode(call, state).map(Some);
        } else if is_to(call.address, CONSOLE, call.kind()) {
            if self.host.settings.isolate
                && call.depth() == 1
                && call.kind() == CallKind::StaticCall
            {
                state.cool_all();
            }
            // forge-std's `assumePayable` counts on the console's refusing a plain transfer.
            if !console::is_overload(&call.input) {
                let refusal = Revert::from("the console has no function with this selector");
                return Ok(Some(Outcome::Reverted(refusal.abi_encode().into())));
            }
            self.keep_log(|| Some(logs::text_event(CONSOLE, &console::line(&call.input)?)));
            return Ok(None);
        }
        let answer = self.shape_call(call, state)?;
        if self.is_replaying() && !call.kind().is_create() {
            let code = state.code(call.code_address)?;
            self.observed.codes.insert(code.hash(), code);
        }
        self.start_metering(call, answer.is_none(), state)?;
        Ok(answer)
    }

    fn before_undo(&mut self, state: &mut HookState<'_, '_>) {
        self.catch_up(state);
        self.failed = Some(FailedCallGas::of(state));
    }

    fn after_call(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        _gas_used: u64,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        let failed = self.failed.take();
        if !outcome.is_success() {
            self.observed.reverter.get_or_insert(call.address);
        }
        if is_to(call.address, CHEATS, call.kind) || is_to(call.address, CONSOLE, call.kind) {
            return Ok(self.cheats.reverts.end_cheatcode(call, outcome, &self.host));
        }
        self.catch_up(state);
        if self.is_replaying() && call.kind.is_create() {
            let code = state.code(call.address)?;
            self.observed.codes.insert(code.hash(), code);
        }
        self.cheats.pranks.end_call(call.depth, state);
        let replacement = self.check_expectations(call, outcome);
        let is_forgiven = replacement.as_ref().is_some_and(Outcome::is_success);
        let refund_at_start = self.calls.last().map(|it| it.refund_at_start);
        self.end_metering(call, outcome, failed.filter(|_| is_forgiven), state)?;
        // forge checks expectations after a call is committed, so one that breaks them loses only its refund.
        if outcome.is_success() && replacement.is_some() && !is_forgiven && call.depth > 0 {
            state.keep_changes();
            refund_at_start.inspect(|&refund| state.set_refund(refund));
        }
        if is_forgiven && call.kind.is_create() && call.depth > 0 {
            // Solidity takes the address zero for a failure, and no contract is there to stand for.
            state.set_created_address(Address::with_last_byte(1))?;
        }
        if call.depth == 0 {
            self.end_transaction(state)?;
        }
        Ok(replacement)
    }
}
