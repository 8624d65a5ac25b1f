//! Calls a compiled contract on a ledger that has nothing else.

use pila_compiler::{Contract, Interface};
use pila_neo::{StorageChange, Value, legacy, n3};
use pila_neo_format::{Argument, Dialect, ItemType, ScriptBuilder, legacy::APPCALL, n3::*};
use pila_neovm::{Heap, Inspect, Item, View};

const GAS_LIMIT: u64 = 5_000 * 100_000_000;

/// All that a call which halts leaves behind.
#[derive(Debug, PartialEq)]
pub struct Effects {
    pub result: Value,
    /// Each is its name, and then its arguments.
    pub events: Vec<Value>,
    pub stored: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

#[derive(Debug)]
pub struct Fault {
    pub reason: String,
    /// What it had logged by then. Always empty on Legacy.
    pub logs: Vec<String>,
}

pub struct Chain {
    n3: n3::Ledger,
    legacy: legacy::Ledger,
}

fn push(script: &mut ScriptBuilder, value: &Value, dialect: Dialect) {
    match value {
        Value::Boolean(truth) => script.push(*truth),
        Value::Integer(number) => script.push(number.clone()),
        Value::Buffer(bytes) if dialect == Dialect::N3 => {
            script.push(&bytes[..]).op_with(CONVERT, &[ItemType::Buffer as u8])
        }
        Value::Bytes(bytes) | Value::Buffer(bytes) => script.push(&bytes[..]),
        Value::Array(items) => {
            items.iter().rev().for_each(|item| push(script, item, dialect));
            script.push(items.len() as i64).op(dialect.opcode_named("PACK").unwrap())
        }
        _ => script.push(Argument::Null),
    };
}

/// Without their contract, which takes the first `prefix` bytes of a key.
fn stored(changes: &[StorageChange], prefix: usize) -> Vec<(Vec<u8>, Option<Vec<u8>>)> {
    let entry =
        |it: &StorageChange| (it.key[prefix..].to_vec(), it.after.as_deref().map(Vec::from));
    changes.iter().map(entry).collect()
}

/// Legacy's operations do not tell a number from its bytes, so neither does this.
fn legacy_value(heap: &Heap, item: Item) -> Value {
    match heap.view(item) {
        View::Array(items) | View::Struct(items) => {
            Value::array(items.iter().map(|&item| legacy_value(heap, item)))
        }
        View::Bytes(bytes) => num_bigint::BigInt::from_signed_bytes_le(bytes).into(),
        View::Integer(number) => number.into(),
        View::Boolean(truth) => u8::from(truth).into(),
        _ => Value::Null,
    }
}

impl Chain {
    pub fn new() -> Self {
        let view = pila_store::View::default;
        Self {
            n3: n3::Ledger::genesis(view(), n3::Settings::default(), &[]).unwrap(),
            legacy: legacy::Ledger::open(view()).unwrap(),
        }
    }

    /// Deploys `contract` and calls it.
    pub fn call(
        &self,
        contract: &Contract,
        method: &str,
        args: &[Value],
    ) -> Result<Effects, Fault> {
        let args = Value::Array(args.to_vec());
        let Interface::N3(nef, manifest) = &contract.interface else {
            return self.call_legacy(contract, method, &args);
        };
        let mut script = ScriptBuilder::new(Dialect::N3);
        let files = [Argument::Bytes(nef.to_bytes().unwrap()), manifest.to_json()[..].into()];
        push(&mut script, &args, Dialect::N3);
        script.push(15).push(method).call(*n3::MANAGEMENT, "deploy", &files);
        script.push(2).op(PICKITEM).syscall("System.Contract.Call");
        let invocation =
            n3::Invocation { gas_limit: GAS_LIMIT, ..n3::Invocation::new(script.finish()) };
        let n3::Run { execution, changes, logs, .. } = self.n3.invoke(&invocation).unwrap();
        if let Some(reason) = execution.fault {
            return Err(Fault { reason, logs: logs.into_iter().map(|it| it.1).collect() });
        }
        let [result] = &execution.stack[..] else { panic!("it left {:?}", execution.stack) };
        let own = execution.notifications.into_iter().filter(|it| it.contract != *n3::MANAGEMENT);
        let events =
            own.map(|it| Value::Array([vec![it.name.into()], it.state].concat())).collect();
        // Native contracts have negative ids.
        let changes: Vec<_> =
            changes.into_iter().filter(|it| !it.key[..4].contains(&0xff)).collect();
        Ok(Effects { result: result.clone().unwrap(), events, stored: stored(&changes, 4) })
    }

    fn call_legacy(
        &self,
        contract: &Contract,
        method: &str,
        args: &Value,
    ) -> Result<Effects, Fault> {
        const HAS_STORAGE: u8 = 1;
        let contract = legacy::Contract {
            script: contract.script.clone(),
            properties: HAS_STORAGE,
            ..Default::default()
        };
        let mut script = ScriptBuilder::new(Dialect::Legacy);
        push(&mut script, args, Dialect::Legacy);
        script.push(method).op_with(APPCALL, &contract.hash().0);
        let tx = legacy::Transaction::invocation(script.finish(), 0, &[], &[]);
        let invocation =
            legacy::Invocation { tx, gas_limit: GAS_LIMIT, timestamp: 0, message: None };
        let ledger = self.legacy.clone().with_contract(&contract).unwrap();
        let run = ledger.invoke(&invocation, &mut |_| {}).unwrap();
        if let Some(fault) = run.vm.fault() {
            return Err(Fault { reason: fault.to_string(), logs: Vec::new() });
        }
        let value = |item: Item| legacy_value(run.vm.heap(), item);
        let [result] = run.vm.results()[..] else { panic!("it did not leave one item") };
        // A zero that Legacy has worked out is stored as one byte, and a constant zero as none.
        let mut stored = stored(&run.changes, 20);
        stored
            .iter_mut()
            .filter_map(|it| it.1.as_mut())
            .filter(|it| **it == [0])
            .for_each(Vec::clear);
        Ok(Effects {
            result: value(result),
            events: run.output.notifications.iter().map(|it| value(it.state)).collect(),
            stored,
        })
    }
}
