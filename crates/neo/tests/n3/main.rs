//! The N3 ledger, through its public interface.

mod calls;
mod edits;
mod fault_texts;
mod forks;
mod governance;
mod libraries;
mod management;
mod notary;
mod oracle;
mod policy;
mod runtime;
mod stopping;
mod storage;
mod transactions;
mod wallets;
mod witnesses;

use pila_neo::{
    Encoding, Error, Key, PublicKey, Value,
    n3::{
        self, Account, Execution, Invocation, Ledger, Run, Scopes, Settings, Signer, Transaction,
    },
};
use pila_neo_format::{
    Argument, Dialect, Hash160, Nef, ScriptBuilder,
    asm::assemble,
    manifest::{
        Abi, Event, Manifest, Method, Parameter, ParameterType, Party, Permission, Wildcard,
    },
};
use pila_store::View;

const ONE_GAS: i64 = 100_000_000;

/// Arguments for a call, each made from what is given.
macro_rules! arguments {
    ($($item:expr),* $(,)?) => { &[$(Argument::from($item)),*] };
}
use arguments;

/// An array of values, each made from what is given.
macro_rules! array {
    ($($item:expr),* $(,)?) => { Value::Array(vec![$(Value::from($item)),*]) };
}
use array;

const NULL: Argument = Argument::Null;

/// A chain on which Alice and Bob have 1,000 NEO and 10,000 GAS each.
struct TestChain {
    ledger: Ledger,
    /// Signs, with the scope Global.
    user: Account,
    /// Of the next block, if it is to be later than usual.
    time: u64,
}

fn account(name: &str) -> Account {
    Account::new(Key::of_text(name))
}

fn alice() -> Hash160 {
    account("alice").hash()
}

fn bob() -> Hash160 {
    account("bob").hash()
}

fn key(name: &str) -> PublicKey {
    Key::of_text(name).public()
}

fn native(name: &str) -> Hash160 {
    n3::native_contracts().find(|it| it.manifest.name.starts_with(name)).unwrap().hash
}

fn code(text: &str) -> Vec<u8> {
    assemble(Dialect::N3, &text.replace("SYS ", "SYSCALL System.")).unwrap()
}

fn call_script(contract: Hash160, method: &str, arguments: &[Argument]) -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(contract, method, arguments);
    script.finish()
}

/// Assembly that pushes a hash.
fn push(hash: Hash160) -> String {
    format!("PUSH 0x{}", const_hex::encode(hash.0))
}

/// Assembly that calls a method with so many items from the stack.
fn calling(contract: Hash160, method: &str, count: usize) -> String {
    format!("PUSH {count} PACK PUSH15 PUSH \"{method}\" {} SYS Contract.Call", push(contract))
}

fn result(execution: &Execution) -> Result<Value, String> {
    execution.fault.clone().map_or_else(
        || Ok(execution.stack.last().cloned().map(Result::unwrap).unwrap_or_default()),
        Err,
    )
}

#[track_caller]
fn assert_faults(result: Result<Value, String>, words: &str) {
    assert!(
        result.as_ref().is_err_and(|fault| fault.contains(words)),
        "{result:?} lacks {words:?}"
    );
}

/// A contract that may call anything and has the event `Told(what: Integer)`. Each method has a name,
/// a number of parameters, and its code. One returns nothing if its name starts with `_` or `on`, and
/// is safe if it starts with `safe`.
fn contract(name: &str, methods: &[(&str, usize, &str)]) -> (Nef, Manifest) {
    let mut script = Vec::new();
    let mut abi = Abi::default();
    for &(name, count, text) in methods {
        let parameters = (0..count)
            .map(|at| Parameter { name: format!("p{at}"), kind: ParameterType::Any })
            .collect();
        let return_type = match name {
            "verify" => ParameterType::Boolean,
            _ if name.starts_with('_') || name.starts_with("on") => ParameterType::Void,
            _ => ParameterType::Any,
        };
        abi.methods.push(Method {
            name: name.to_owned(),
            parameters,
            return_type,
            offset: script.len(),
            safe: name.starts_with("safe"),
        });
        script.extend(code(&format!("{text} RET")));
    }
    abi.events.push(Event {
        name: "Told".to_owned(),
        parameters: vec![Parameter { name: "what".to_owned(), kind: ParameterType::Integer }],
    });
    let permissions = vec![Permission { contract: Party::Anyone, methods: Wildcard::All }];
    (
        Nef { script, ..Nef::default() },
        Manifest { name: name.to_owned(), abi, permissions, ..Manifest::default() },
    )
}

fn files((nef, manifest): &(Nef, Manifest)) -> [Argument; 2] {
    [Argument::Bytes(nef.to_bytes().unwrap()), manifest.to_json()[..].into()]
}

impl TestChain {
    fn new() -> Self {
        let funds = [alice(), bob()].map(|account| (account, 1_000, 10_000 * ONE_GAS as u64));
        Self {
            ledger: Ledger::genesis(View::default(), Settings::default(), &funds).unwrap(),
            user: Account::committee(),
            time: 0,
        }
    }

    fn sign_as(&mut self, name: &str) -> &mut Self {
        self.user = if name == "committee" { Account::committee() } else { account(name) };
        self
    }

    fn invocation(&self, script: Vec<u8>) -> Invocation {
        let signers = vec![Signer::new(self.user.hash(), Scopes::Global)];
        Invocation {
            signers,
            timestamp: self.time,
            gas_limit: 2_000 * ONE_GAS as u64,
            ..Invocation::new(script)
        }
    }

    fn try_script(&self, script: Vec<u8>) -> Run {
        self.ledger.invoke(&self.invocation(script)).unwrap()
    }

    fn run(&self, text: &str) -> Result<Value, String> {
        result(&self.try_script(code(text)).execution)
    }

    fn call(
        &self,
        contract: Hash160,
        method: &str,
        arguments: &[Argument],
    ) -> Result<Value, String> {
        result(&self.try_script(call_script(contract, method, arguments)).execution)
    }

    #[track_caller]
    fn get(&self, contract: Hash160, method: &str, arguments: &[Argument]) -> Value {
        self.call(contract, method, arguments).unwrap()
    }

    /// All that the iterator has which a method returns.
    fn iterate(&self, contract: Hash160, method: &str, arguments: &[Argument]) -> Value {
        let mut iterator = self
            .try_script(call_script(contract, method, arguments))
            .iterators
            .into_values()
            .next()
            .unwrap();
        Value::Array(std::iter::from_fn(|| iterator.next_value().unwrap()).collect())
    }

    fn prepare(&self, script: Vec<u8>) -> Transaction {
        self.ledger.prepare(&self.user, self.invocation(script)).unwrap().0
    }

    fn append(&mut self, transactions: Vec<Transaction>) -> Result<Vec<Run>, Error> {
        let (ledger, runs) =
            self.ledger.clone().append(&Account::committee(), transactions, self.time, 7)?;
        self.ledger = ledger;
        Ok(runs)
    }

    fn mine(&mut self, count: usize) {
        (0..count).for_each(|_| drop(self.append(Vec::new()).unwrap()));
    }

    fn execute(&mut self, script: Vec<u8>) -> Execution {
        self.append(vec![self.prepare(script)]).unwrap().remove(0).execution
    }

    #[track_caller]
    fn send(&mut self, contract: Hash160, method: &str, arguments: &[Argument]) -> Value {
        result(&self.execute(call_script(contract, method, arguments))).unwrap()
    }

    #[track_caller]
    fn install(&mut self, contract: &(Nef, Manifest)) -> Hash160 {
        self.send(*n3::MANAGEMENT, "deploy", &files(contract)).items().unwrap()[2]
            .hash160()
            .unwrap()
    }

    #[track_caller]
    fn deploy(&mut self, name: &str, methods: &[(&str, usize, &str)]) -> Hash160 {
        self.install(&contract(name, methods))
    }

    /// A contract with `put(key, value)`, `get(key)`, `delete(key)`, `list(prefix, options)` and `destroy()`.
    fn deploy_map(&mut self, name: &str) -> Hash160 {
        let list = "SYS Storage.Local.Find NEWARRAY0 \
                    next: OVER SYS Iterator.Next JMPIFNOT @end DUP PUSH2 PICK SYS Iterator.Value APPEND JMP @next \
                    end: NIP";
        let destroy = calling(*n3::MANAGEMENT, "destroy", 0);
        self.deploy(
            name,
            &[
                ("put", 2, "SYS Storage.Local.Put PUSHNULL"),
                ("get", 1, "SYS Storage.Local.Get"),
                ("delete", 1, "SYS Storage.Local.Delete PUSHNULL"),
                ("list", 2, list),
                ("destroy", 0, &destroy),
            ],
        )
    }

    fn gas(&self, account: Hash160) -> i64 {
        self.get(*n3::GAS, "balanceOf", arguments![account]).integer().unwrap().try_into().unwrap()
    }

    fn stored(&self, contract: Hash160, key: &str) -> Option<Vec<u8>> {
        let id = self.ledger.contract(contract).unwrap().unwrap().id;
        self.ledger.stored(id, key.as_bytes()).unwrap().map(Into::into)
    }
}

#[test]
fn every_native_method_is_named_in_a_test() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/n3")).unwrap();
    let sources: String =
        folder.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let methods: Vec<_> = n3::native_contracts().flat_map(|it| &it.manifest.abi.methods).collect();
    let untested: Vec<_> = methods
        .iter()
        .filter(|it| !sources.contains(&format!("\"{}\"", it.name)))
        .map(|it| &it.name)
        .collect();
    assert_eq!((methods.len(), untested), (125, Vec::<&String>::new()));
}
