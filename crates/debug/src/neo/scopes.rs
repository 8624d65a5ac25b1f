//! The scopes of a NeoVM context: stacks, slots, storage, events and context.

use itertools::Itertools;
use num_bigint::BigInt;
use pila_neo::{StorageChange, display};
use pila_neo_format::{Dialect, Hash, Hash160, manifest::ParameterType};
use pila_neovm::{ContextView, Inspect, Item, View};

use super::Run;
use crate::{Row, Scope, source::Slot, text::printable};

const MAX_ROWS: usize = 512;
const WIDTH: usize = 200;

pub(super) fn all(run: &Run, depth: usize) -> Vec<Scope> {
    let (vm, host_view) = (run.steppable.machine(), run.steppable.host_view());
    let scope = |name, rows| Scope { name, rows };
    let view = vm.context(depth);
    let top_first = |items: &[Item]| {
        items
            .iter()
            .rev()
            .enumerate()
            .map(|(index, &it)| item(vm, index, it, ParameterType::Any))
            .collect()
    };
    let mut scopes = vec![scope("Stack", top_first(view.map_or(vm.results(), |it| it.stack)))];
    if let Some(view) = &view {
        let known = run.shared.contracts.iter().find(|it| it.0 == *view.script).map(|it| &*it.2);
        let pc = run.state.stack.get(depth).map_or(view.position, |it| it.pc);
        let variables = known.and_then(|map| map.variables_at(pc));
        let arguments = variables.map_or(&[][..], |it| &it.arguments);
        let locals = variables.and_then(|it| it.locals_at(pc));
        if vm.dialect() == Dialect::N3 {
            let declared =
                if run.state.has_ended() { Vec::new() } else { declared_parameters(run, depth) };
            let arguments = if arguments.is_empty() { &declared } else { arguments };
            let statics = known.map_or(&[][..], |map| &map.statics);
            let [arguments, statics] =
                [arguments, statics].map(|it| Some(it).filter(|it| !it.is_empty()));
            scopes.push(scope("Arguments", slots(vm, view.arguments, arguments)));
            scopes.push(scope("Locals", slots(vm, view.locals, locals.as_deref())));
            scopes.push(scope("Statics", slots(vm, view.statics, statics)));
        } else {
            // Legacy's compilers keep a call's arguments, and then its locals, in an array on the alt stack.
            let frame = view.alt_stack.last().map(|&it| vm.heap().view(it));
            if let (Some(View::Array(items)), false) =
                (frame, arguments.is_empty() && locals.is_none())
            {
                let (first, rest) = items.split_at(arguments.len().min(items.len()));
                scopes.extend([
                    scope("Arguments", slots(vm, first, Some(arguments))),
                    scope("Locals", slots(vm, rest, locals.as_deref())),
                ]);
            }
            scopes.push(scope("Alt stack", top_first(view.alt_stack)));
        }
    }
    // A fault undoes everything.
    let has_faulted = vm.fault().is_some();
    let undone = |(name, size, it): (_, _, StorageChange)| {
        (
            name,
            size,
            if has_faulted { StorageChange { after: it.before.clone(), ..it } } else { it },
        )
    };
    scopes.push(scope(
        "Storage",
        host_view
            .storage(vm, MAX_ROWS)
            .into_iter()
            .map(undone)
            .map(|it| stored(vm.dialect(), it))
            .collect(),
    ));
    let events = if has_faulted { 0 } else { host_view.counts().1 };
    scopes.push(scope(
        "Events",
        (events.saturating_sub(MAX_ROWS)..events)
            .map(|index| Row::new(index, host_view.event(vm, index)))
            .collect(),
    ));
    scopes.extend(view.map(|view| scope("Context", context(run, depth, &view))));
    scopes
}

/// The parameters that the manifest declares, if the context runs a public method with that many
/// arguments.
fn declared_parameters(run: &Run, depth: usize) -> Vec<Slot> {
    let vm = run.steppable.machine();
    let stack = &run.state.stack;
    let is_dispatched = depth > 0 && stack[depth - 1].is_dispatcher_of(&stack[depth]);
    let entry = stack[depth - usize::from(is_dispatched)].entry;
    let count = vm.context(depth).map_or(0, |it| it.arguments.len());
    let manifest = run.steppable.host_view().script(vm, depth).and_then(|it| it.manifest);
    let mut methods = manifest.into_iter().flat_map(|it| &it.abi.methods);
    let method = methods.find(|it| Some(it.offset as u32) == entry && it.parameters.len() == count);
    let parameters = method.into_iter().flat_map(|it| &it.parameters).enumerate();
    parameters.map(|(index, it)| Slot { index, name: it.name.clone(), kind: it.kind }).collect()
}

/// Formats an item by its declared type. An account is shown only as its address.
pub(super) fn brief(vm: &dyn Inspect, item: Item, kind: ParameterType, width: usize) -> String {
    match (kind, vm.heap().view(item)) {
        (ParameterType::Hash160, View::Bytes(bytes)) if let Ok(hash) = bytes.try_into() => {
            Hash::<20>(hash).to_address(vm.dialect())
        }
        _ => display::typed(vm.heap(), vm.dialect(), item, kind, width),
    }
}

/// The integer that NeoVM would read from these bytes, if they are short enough to be an amount.
fn as_number(bytes: &[u8]) -> Option<String> {
    (bytes.len() <= 16).then(|| BigInt::from_signed_bytes_le(bytes).to_string())
}

fn item(vm: &dyn Inspect, name: impl ToString, item: Item, kind: ParameterType) -> Row {
    let row = Row::new(name, brief(vm, item, kind, WIDTH));
    match vm.heap().view(item) {
        _ if vm.heap().huge_integer_size(item).is_some() => row,
        View::Bytes(bytes)
            if let Some(number) = as_number(bytes).filter(|_| row.value.starts_with("0x")) =>
        {
            Row { number: Some(number.clone()), ..row.with_detail(format!("= {number}")) }
        }
        _ => row,
    }
}

/// If the slots' names are known, those without one are left out: they hold the compiler's temporaries, or
/// variables that are out of scope. Otherwise every slot is shown, by its number.
fn slots(vm: &dyn Inspect, items: &[Item], names: Option<&[Slot]>) -> Vec<Row> {
    let row = |(index, &value): (usize, &Item)| match names {
        Some(names) => {
            let slot = names.iter().find(|it| it.index == index)?;
            let namesakes = names.iter().filter(|it| it.name == slot.name && it.index < index);
            // Without scopes, a method may list two variables of one name.
            let name = match namesakes.count() {
                0 => slot.name.clone(),
                earlier => format!("{} ({})", slot.name, earlier + 1),
            };
            Some(item(vm, name, value, slot.kind))
        }
        None => Some(item(vm, index, value, ParameterType::Any)),
    };
    items.iter().enumerate().filter_map(row).collect()
}

fn stored(dialect: Dialect, (contract, owner_size, entry): (String, usize, StorageChange)) -> Row {
    let key = entry.key.get(owner_size..).unwrap_or_default();
    // Most keys are an account behind a short prefix.
    let key = match key.split_last_chunk::<20>() {
        Some((prefix, &account))
            if prefix.len() <= 12 && !key.iter().all(|it| matches!(it, b' '..=b'~')) =>
        {
            let prefix =
                if prefix.is_empty() { String::new() } else { display::bytes(prefix, WIDTH) + " " };
            prefix + &Hash::<20>(account).to_address(dialect)
        }
        _ => display::bytes(key, WIDTH),
    };
    let show = |bytes: Option<&[u8]>| {
        let Some(bytes) = bytes else { return ("nothing".to_owned(), String::new()) };
        let text = display::bytes(bytes, WIDTH);
        match as_number(bytes) {
            Some(number) if text.starts_with("0x") => (number, text),
            Some(number) => (text, format!("= {number}")),
            None => (text, String::new()),
        }
    };
    let (value, detail) = show(entry.after.as_deref());
    Row {
        was: (entry.before != entry.after).then(|| printable(&show(entry.before.as_deref()).0)),
        slot: Some(const_hex::encode(&entry.key)),
        ..Row::new(format!("{contract} {key}"), value).with_detail(detail)
    }
}

fn context(run: &Run, depth: usize, view: &ContextView<'_>) -> Vec<Row> {
    let (vm, host_view) = (run.steppable.machine(), run.steppable.host_view());
    let script = |name: &str, depth: usize| {
        let loaded = host_view.script(vm, depth)?;
        Some(Row::new(name, loaded.hash).with_detail(loaded.manifest.map_or("", |it| &it.name)))
    };
    let is_other = |&index: &usize| {
        vm.context(index).is_some_and(|it| it.instance != view.instance || it.script != view.script)
    };
    let signers =
        host_view.signers().into_iter().map(|it: Hash160| it.to_address(vm.dialect())).join(", ");
    let flags = host_view.script(vm, depth).and_then(|it| it.call_flags).map(|flags| {
        let names =
            ["ReadStates", "WriteStates", "AllowCall", "AllowNotify"].into_iter().enumerate();
        names.filter(|(bit, _)| flags >> bit & 1 == 1).map(|it| it.1).join(", ")
    });
    let rows = [
        script("script", depth),
        (0..depth).rev().find(is_other).and_then(|caller| script("caller", caller)),
        script("entry script", 0),
        Some(Row::new("signers", if signers.is_empty() { "none" } else { &signers })),
        flags.map(|flags| Row::new("call flags", flags)),
        Some(Row::new("depth", depth)),
        Some(Row::new("GAS left", run.shared.vm.amount(vm.gas_left()))),
    ];
    rows.into_iter().flatten().collect()
}
