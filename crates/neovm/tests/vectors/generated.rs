//! Whole runs, compared on state, stack, steps and price, both stepped and on the fast path.

use pila_neovm::{Heap, Item, Machine, State, View, format::Dialect, legacy, n3};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

fn cases(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(folder().join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Objects are numbered as they are met, and written as a number when met again.
fn describe(heap: &Heap, dialect: Dialect, item: Item, met: &mut Vec<Item>) -> Value {
    if item.is_compound() || matches!(item, Item::Buffer(_)) {
        if let Some(number) = met.iter().position(|&other| other == item) {
            return json!({ "type": "Ref", "value": number });
        }
        met.push(item);
    }
    let bytes = |kind: &str, bytes: &[u8]| match bytes.len() {
        ..=512 => json!({ "type": kind, "value": const_hex::encode(bytes) }),
        size => {
            json!({ "type": kind, "size": size, "sha256": const_hex::encode(Sha256::digest(bytes)) })
        }
    };
    let mut inner = |item| describe(heap, dialect, item, met);
    let (kind, value) = match heap.view(item) {
        View::Null => return json!({ "type": "Null" }),
        View::Bytes(data) => {
            return bytes(if dialect == Dialect::N3 { "ByteString" } else { "ByteArray" }, data);
        }
        View::Buffer(data) => return bytes("Buffer", data),
        View::Boolean(value) => ("Boolean", json!(value)),
        View::Integer(value) => ("Integer", json!(value.to_string())),
        View::Pointer(position) => ("Pointer", json!(position)),
        View::Interop(number) => ("Interop", json!(number)),
        View::Array(items) => ("Array", items.iter().copied().map(inner).collect()),
        View::Struct(items) => ("Struct", items.iter().copied().map(inner).collect()),
        View::Map(entries) => (
            "Map",
            entries
                .into_iter()
                .map(|(key, value)| json!({ "key": inner(key), "value": inner(value) }))
                .collect(),
        ),
    };
    json!({ "type": kind, "value": value })
}

/// Compares the fields that `expected` has.
fn check<H, M: Machine<H>>(
    name: &Value,
    expected: &Value,
    datoshi_per_unit: u64,
    start: impl Fn() -> (M, H),
) -> Result<(), String> {
    for is_fast in [false, true] {
        let (mut vm, mut host) = start();
        while (if is_fast { vm.run(&mut host) } else { vm.step_into(&mut host) }) == State::Running
        {
        }
        let mut met = Vec::new();
        let actual = json!({
            "state": if vm.state() == State::Halted { "HALT" } else { "FAULT" },
            "steps": vm.steps(),
            "price": vm.gas_consumed() / datoshi_per_unit,
            "stack": vm.results().iter().map(|&item| describe(vm.heap(), vm.dialect(), item, &mut met)).collect::<Value>(),
        });
        for field in ["state", "steps", "price", "stack"] {
            if expected.get(field).is_some_and(|value| *value != actual[field]) {
                return Err(format!(
                    "{name}, fast path {is_fast}, {:?}: {field} is {}, not {}",
                    vm.fault(),
                    actual[field],
                    expected[field]
                ));
            }
        }
    }
    Ok(())
}

fn check_n3(case: &Value, expected: &Value, fork: n3::Hardfork) -> Result<(), String> {
    check(&case["name"], expected, 30, || {
        let mut vm = n3::Vm::new(fork.rules(), u64::MAX);
        vm.load(hex(&case["script"]).into());
        (vm, n3::NoServices)
    })
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn n3_agrees_with_the_reference_vm() {
    for (suite, file) in
        [("n3", "n3/generated/vm.jsonl"), ("n3-disputed", "n3/generated/vm-disputed.jsonl")]
    {
        report(
            suite,
            cases(file).iter().map(|case| check_n3(case, case, n3::Hardfork::Gorgon)).collect(),
        );
    }
}

/// Release 3.9 also freed cycles, which no hardfork governs: a node runs old blocks with today's count.
#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn n3_before_gorgon_agrees_with_release_3_9() {
    let mut cases =
        [cases("n3/generated/vm.jsonl"), cases("n3/generated/vm-disputed.jsonl")].concat();
    let total = cases.len();
    let is_about_cycles = |case: &Value| {
        ["cycle/", "refcount/"]
            .iter()
            .any(|group| case["name"].as_str().unwrap().starts_with(group))
    };
    cases.retain(|case| case.get("v3_9_0").is_none() || !is_about_cycles(case));
    println!("skipped {}: release 3.9 counted cycles otherwise", total - cases.len());
    // Where the answers differ, the vectors give no steps or price for the older one.
    report(
        "n3-faun",
        cases
            .iter()
            .map(|case| check_n3(case, case.get("v3_9_0").unwrap_or(case), n3::Hardfork::Faun))
            .collect(),
    );
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn legacy_agrees_with_the_reference_vm() {
    let check_legacy = |case: &Value| {
        check(&case["name"], case, 100_000, || {
            let mut vm = legacy::Vm::new(u64::MAX);
            vm.load(hex(&case["script"]).into());
            (
                vm,
                legacy_host(list(&case["contracts"]).iter().map(hex), case.get("message").map(hex)),
            )
        })
    };
    for (suite, file) in [
        ("legacy", "legacy/generated/vm.jsonl"),
        ("legacy-contracts", "legacy/generated/contract-calls.jsonl"),
    ] {
        report(suite, cases(file).iter().map(check_legacy).collect());
    }
}
