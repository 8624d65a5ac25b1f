//! neo-vm's own tests, which drive a debugger and look at every stack.

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neovm::{
    Fault, Heap, Inspect, Item, Machine, State, View,
    format::{Dialect, Hash160, hash160, syscall},
    legacy, n3,
};
use serde_json::json;

use super::*;

fn tests(under: &str) -> Vec<Value> {
    let paths = walkdir::WalkDir::new(folder().join(under))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let file: Value = serde_json::from_str(
            std::fs::read_to_string(&path).unwrap().trim_start_matches('\u{feff}'),
        )
        .unwrap();
        let named = |test: &Value| json!({ "name": format!("{}: {}", path.file_name().unwrap().display(), test["name"]), "test": test });
        list(&file["tests"]).iter().map(named).collect::<Vec<_>>()
    };
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .flat_map(read)
        .collect()
}

fn bytes(value: &Value) -> Vec<u8> {
    let text = value.as_str().unwrap_or_default();
    if text.starts_with("0x") { hex(value) } else { BASE64_STANDARD.decode(text).unwrap() }
}

fn matches(heap: &Heap, item: Item, expected: &Value) -> bool {
    let value = &expected["value"];
    let all = |items: &[Item]| {
        items.len() == list(value).len()
            && items.iter().zip(list(value)).all(|(&item, expected)| matches(heap, item, expected))
    };
    match (expected["type"].as_str().unwrap().to_lowercase().as_str(), heap.view(item)) {
        ("null", View::Null) | ("interop", View::Interop(_)) => true,
        ("boolean", View::Boolean(actual)) => *value == actual,
        ("integer", View::Integer(actual)) => {
            value.to_string().trim_matches('"') == actual.to_string()
        }
        ("pointer", View::Pointer(actual)) => *value == actual,
        ("string", View::Bytes(actual)) => value.as_str().unwrap().as_bytes() == actual,
        ("bytestring" | "bytearray", View::Bytes(actual)) | ("buffer", View::Buffer(actual)) => {
            bytes(value) == actual
        }
        ("array", View::Array(items)) | ("struct", View::Struct(items)) => all(items),
        ("map", View::Map(entries)) => {
            let expected = value.as_object().unwrap();
            let has = |&(key, item): &(Item, Item)| {
                expected
                    .iter()
                    .any(|(name, value)| is_key(heap, key, name) && matches(heap, item, value))
            };
            entries.len() == expected.len() && entries.iter().all(has)
        }
        _ => false,
    }
}

/// Keys are written as the hex of their bytes.
fn is_key(heap: &Heap, key: Item, name: &str) -> bool {
    let expected = const_hex::decode(name).unwrap();
    match heap.view(key) {
        View::Bytes(actual) => actual == expected,
        View::Integer(actual) => actual == num_bigint::BigInt::from_signed_bytes_le(&expected),
        View::Boolean(actual) => actual == (expected == [1]),
        _ => false,
    }
}

fn compare(vm: &dyn Inspect, result: &Value) -> Result<(), String> {
    let require = |holds: bool, what: &str| {
        if holds { Ok(()) } else { Err(format!("{what} differs ({:?})", vm.fault())) }
    };
    let same = |items: Vec<Item>, expected: &Value, what: &str| {
        require(
            items.len() == list(expected).len()
                && items.iter().zip(list(expected)).all(|(&item, it)| matches(vm.heap(), item, it)),
            what,
        )
    };
    let top_first = |items: &[Item]| items.iter().rev().copied().collect();
    let state = match vm.state() {
        State::Running => "break",
        State::Halted => "halt",
        State::Faulted => "fault",
    };
    require(result["state"].as_str().unwrap().eq_ignore_ascii_case(state), "the state")?;
    if (vm.state(), vm.dialect()) == (State::Faulted, Dialect::N3) {
        return Ok(());
    }
    same(top_first(vm.results()), &result["resultStack"], "the result")?;
    require(vm.depth() == list(&result["invocationStack"]).len(), "the depth")?;
    for (number, expected) in list(&result["invocationStack"]).iter().rev().enumerate() {
        let context = vm.context(number).unwrap();
        require(expected["instructionPointer"] == context.position, "the position")?;
        // A name, or a number.
        let next = expected["nextInstruction"].as_str().unwrap();
        let actual =
            context.script.get(context.position).copied().or(vm.dialect().opcode_named("RET"));
        require(
            actual == vm.dialect().opcode_named(next).or(next.parse().ok()),
            "the next instruction",
        )?;
        require(
            expected.get("scriptHash").is_none_or(|hash| bytes(hash) == hash160(context.script).0),
            "the script",
        )?;
        same(top_first(context.stack), &expected["evaluationStack"], "the stack")?;
        same(top_first(context.alt_stack), &expected["altStack"], "the alt stack")?;
        for (slots, name) in [
            (context.statics, "staticFields"),
            (context.locals, "localVariables"),
            (context.arguments, "arguments"),
        ] {
            same(slots.to_vec(), &expected[name], name)?;
        }
    }
    Ok(())
}

fn debug<H, M: Machine<H>>(
    named: &Value,
    vm: &mut M,
    host: &mut H,
    also: impl Fn(&M, &Value) -> bool,
) -> Result<(), String> {
    for (number, step) in list(&named["test"]["steps"]).iter().enumerate() {
        for action in list(&step["actions"]) {
            match action.as_str().unwrap().to_lowercase().as_str() {
                "execute" => vm.run(host),
                "stepinto" => vm.step_into(host),
                "stepover" => vm.step_over(host),
                "stepout" => vm.step_out(host),
                other => panic!("unknown action {other}"),
            };
        }
        let outcome = compare(vm, &step["result"]).and(if also(vm, &step["result"]) {
            Ok(())
        } else {
            Err("the count differs".into())
        });
        outcome.map_err(|what| format!("{}, step {number}: {what}", named["name"]))?;
    }
    Ok(())
}

struct TestServices;

impl n3::Host for TestServices {
    fn syscall(&mut self, vm: &mut n3::Vm, id: u32) -> Result<(), Fault> {
        match id {
            0x7777_7777 => vm.push(Item::Interop(vm.steps())),
            0xadde_adde => {
                let message = vm.heap_mut().new_bytes(b"error");
                vm.throw(self, message)?;
            }
            _ => return Err(Fault::no_service(Dialect::N3, id)),
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn n3_passes() {
    let run = |named: &Value| {
        let piece = |piece: &Value| {
            Dialect::N3
                .opcode_named(piece.as_str().unwrap())
                .map_or_else(|| hex(piece), |opcode| vec![opcode])
        };
        let script: Vec<u8> = list(&named["test"]["script"]).iter().flat_map(piece).collect();
        let mut vm = n3::Vm::new(n3::Rules::default(), u64::MAX);
        if !script.is_empty() {
            vm.load(script.into());
        }
        let has_count = |vm: &n3::Vm, result: &Value| {
            vm.state() == State::Faulted
                || result.get("refs").is_none_or(|refs| *refs == vm.item_count())
        };
        debug(named, &mut vm, &mut TestServices, has_count)
    };
    report("n3-upstream", tests("n3/upstream").iter().map(run).collect());
}

/// Adds the script container to the services that need no chain.
struct WithContainer {
    basic: BasicHost,
    has_script_table: bool,
}

impl legacy::Host for WithContainer {
    fn syscall(&mut self, vm: &mut legacy::Vm, id: u32) -> Result<(), Fault> {
        if id == syscall::id("System.ExecutionEngine.GetScriptContainer")
            && self.basic.message.is_some()
        {
            vm.push(Item::Interop(0));
            return Ok(());
        }
        self.basic.syscall(vm, id)
    }

    fn script(&mut self, hash: Hash160) -> Option<Script> {
        self.basic.script(hash)
    }

    fn allows_dynamic_calls(&mut self, _: Hash160) -> bool {
        self.has_script_table
    }
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn legacy_passes() {
    let run = |named: &Value| {
        let test = &named["test"];
        let contracts = list(&test["scriptTable"]).iter().map(|entry| bytes(&entry["script"]));
        let basic = legacy_host(contracts, test.get("message").map(bytes));
        let mut host = WithContainer { basic, has_script_table: test.get("scriptTable").is_some() };
        let mut vm = legacy::Vm::new(u64::MAX);
        vm.load(bytes(&test["script"]).into());
        debug(named, &mut vm, &mut host, |_, _| true)
    };
    report("legacy-upstream", tests("legacy/upstream").iter().map(run).collect());
}
