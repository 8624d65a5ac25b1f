//! The scopes of an EVM call: stack, state variables, memory, storage, events and context.

use alloy_primitives::{Address, Log, U256};
use foldhash::HashMap;
use pila_evm::{CallKind, Database, FrameView, SlotView};

use super::{Layout, Run, tracer::storage_key, variables};
use crate::{Row, Scope, program::Program, text::hex};

const MAX_ROWS: usize = 512;

pub(super) fn all<D: Database>(run: &Run<D>, depth: usize) -> Vec<Scope> {
    let scope = |name, rows| Scope { name, rows };
    let frame = run.paused.frame(depth);
    let program = run.state.stack.iter().find(|it| it.depth == depth).map(|it| &it.program);
    let owner =
        frame.map(|it| it.call.address).zip(program).or(run.root.as_ref().map(|it| (it.0, &it.1)));
    let own_address = owner.map(|it| it.0);
    let logs = run
        .result
        .as_deref()
        .and_then(|it| it.as_ref().ok())
        .map_or(run.paused.logs(), |it| &it.logs);

    let is_creation = frame.map_or(run.paused.transaction().to.is_create(), |it| {
        matches!(it.call.kind, CallKind::Create | CallKind::Create2)
    });

    let mut scopes = Vec::new();
    scopes.extend(frame.map(|it| {
        scope(
            "Stack",
            it.stack.iter().rev().enumerate().map(|(index, &it)| word(index, it)).collect(),
        )
    }));
    scopes.extend(
        owner
            .and_then(|(address, program)| state(run, address, program, is_creation))
            .map(|rows| scope("State", rows)),
    );
    scopes.extend(frame.map(|it| scope("Memory", memory(&it))));
    scopes.push(scope("Storage", slots(run.paused.storage().collect(), own_address, true)));
    let transient = slots(run.paused.transient_storage().collect(), own_address, false);
    scopes.extend((!transient.is_empty()).then(|| scope("Transient", transient)));
    scopes.push(scope("Events", events(run, logs, own_address)));
    scopes.extend(frame.map(|it| scope("Context", context(run, &it))));
    scopes
}

/// Words of up to 128 bits, probably amounts, are shown in decimal. Larger ones, probably addresses
/// or hashes, are shown in hex.
pub(super) fn word(name: impl ToString, word: U256) -> Row {
    let decimal = word.to_string();
    let hex = format!("{word:#x}");
    match word.bit_len() {
        ..=3 => Row::new(name, decimal),
        4..=128 => Row::new(name, decimal).with_detail(hex),
        _ => Row { number: Some(decimal), ..Row::new(name, hex) },
    }
}

fn state<D: Database>(
    run: &Run<D>,
    address: Address,
    program: &Program,
    is_creation: bool,
) -> Option<Vec<Row>> {
    let contract = &run.shared.contracts.all[program.contract?];
    let given = contract.layout.as_deref();
    let Some(build) = &contract.solidity else {
        let mut rows = storage_rows(run, address, given?);
        // What follows creation code is the constructor's arguments.
        if let Some(appended) = program.code.get(contract.code.len()..).filter(|_| !is_creation) {
            rows.extend(given?.vyper_immutables(appended));
        }
        return Some(rows);
    };
    let mut rows = build.layout(given).map(|it| storage_rows(run, address, it)).unwrap_or_default();
    rows.extend(variables::fixed_rows(build, contract, program));
    Some(rows).filter(|rows| given.is_some() || !rows.is_empty())
}

/// The rows of the variables that a layout places in an account's storage.
pub(super) fn storage_rows<D: Database>(
    run: &Run<D>,
    address: Address,
    layout: &Layout,
) -> Vec<Row> {
    let own = run.paused.storage().filter(|it| it.address == address);
    let used: HashMap<_, _> = own.map(|it| (it.key, [it.original, it.value])).collect();
    run.hook.iter().for_each(|hook| hook.activate());
    let stored =
        |slot| run.evm.borrow_mut().database.storage(address, slot).ok().map(|value| [value; 2]);
    layout.rows(address, &run.shared.contracts.preimages, &mut |slot| {
        used.get(&slot).copied().or_else(|| stored(slot))
    })
}

/// A large memory shows only its start and its end, where the newest data is.
fn memory(frame: &FrameView<'_>) -> Vec<Row> {
    let count = frame.memory.len() / 32;
    let row = |index: usize| {
        Row::new(
            format!("{:#06x}", 32 * index),
            const_hex::encode(&frame.memory[32 * index..][..32]),
        )
    };
    if count <= MAX_ROWS {
        return (0..count).map(row).collect();
    }
    (0..MAX_ROWS / 2)
        .map(row)
        .chain([Row::rest(count - MAX_ROWS)])
        .chain((count - MAX_ROWS / 2..count).map(row))
        .collect()
}

/// If there are too many slots, only those that were accessed for the first time most recently are
/// shown.
fn slots(all: Vec<SlotView>, own: Option<Address>, is_lasting: bool) -> Vec<Row> {
    let (hidden, shown) = all.split_at(all.len().saturating_sub(MAX_ROWS));
    let row = |it: &SlotView| {
        let key = word("", it.key).value;
        Row {
            was: (it.original != it.value).then(|| word("", it.original).value),
            slot: is_lasting.then(|| const_hex::encode(storage_key(it.address, it.key))),
            ..word(
                if own == Some(it.address) { key } else { format!("{:#} [{key}]", it.address) },
                it.value,
            )
        }
    };
    (!hidden.is_empty())
        .then(|| Row::rest(hidden.len()))
        .into_iter()
        .chain(shown.iter().map(row))
        .collect()
}

fn events<D>(run: &Run<D>, logs: &[Log], own: Option<Address>) -> Vec<Row> {
    let row = |(index, log): (usize, &Log)| {
        let emitter = run.tracer_state.emitters.by_log.get(index).copied().unwrap_or_default();
        let row = Row::new(index, run.shared.contracts.event(emitter, log));
        if own == Some(log.address) {
            row
        } else {
            row.with_detail(format!("from {}", log.address))
        }
    };
    logs.iter().enumerate().skip(logs.len().saturating_sub(MAX_ROWS)).map(row).collect()
}

fn context<D>(run: &Run<D>, frame: &FrameView<'_>) -> Vec<Row> {
    let call = frame.call;
    let is_running = frame.call.depth + 1 == run.paused.depth();
    let callee = run.tracer_state.callee(call.depth);
    let decoded = run.shared.contracts.abi.as_ref().and_then(|abi| abi.call(callee, call.input));
    let rows = [
        Some(Row::new("address", call.address)),
        (call.code_address != call.address).then(|| Row::new("code", call.code_address)),
        Some(Row::new("caller", call.caller)),
        Some(Row::new("origin", run.paused.transaction().sender)),
        Some(Row::new("value", call.value).with_detail("wei")),
        decoded.map(|text| Row::new("call", text)),
        Some(Row::new("input", hex(call.input))),
        is_running.then(|| Row::new("return data", hex(run.paused.return_data()))),
        Some(Row::new("depth", call.depth)),
        Some(Row::new("gas left", frame.gas_left)),
        run.state.state_gas.map(|_| Row::new("reservoir", run.paused.reservoir())),
    ];
    rows.into_iter().flatten().collect()
}
