//! Neo's methods, called in this process.

mod chain;
mod development;
mod invocations;
mod neow3j;
mod oracle;

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding, Key,
    n3::{self, Account, Ledger, Scopes, Signer, Transaction},
};
use pila_neo_format::{
    Argument, Dialect, Hash160, Nef, ScriptBuilder, asm::assemble, manifest::Manifest,
};
use pila_node::{NeoOptions, Node, Options};
use pila_store::Store;
use serde_json::{Value, json};

struct TestNode(Node);

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn committee() -> Hash160 {
    Account::committee().hash()
}

fn stranger() -> Hash160 {
    Account::new(Key::of_text("stranger")).hash()
}

fn call_script(contract: Hash160, method: &str, arguments: &[Argument]) -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(contract, method, arguments);
    script.finish()
}

impl TestNode {
    fn new() -> Self {
        Self::with(NeoOptions::default())
    }

    fn with(neo: NeoOptions) -> Self {
        Self(Node::open(Store::temporary(), Options { neo, ..Options::default() }).unwrap())
    }

    #[track_caller]
    fn ask(&self, method: &str, params: Value) -> Value {
        self.0.neo_request(method, params).unwrap()
    }

    #[track_caller]
    fn error_code(&self, method: &str, params: Value) -> i64 {
        self.0.neo_request(method, params).unwrap_err().code
    }

    fn ledger(&self) -> Ledger {
        Ledger::open(self.0.store().synced()).unwrap().unwrap()
    }

    /// Signed by the committee.
    fn prepare(&self, script: Vec<u8>) -> Transaction {
        self.ledger().prepare(&Account::committee(), n3::Invocation::new(script)).unwrap().0
    }

    /// Gives the transaction's hash.
    #[track_caller]
    fn send(&self, contract: Hash160, method: &str, arguments: &[Argument]) -> Value {
        let tx = self.prepare(call_script(contract, method, arguments));
        let hash = self.ask("sendrawtransaction", json!([base64(tx.to_bytes())]))["hash"].take();
        assert_eq!(
            self.ask("getapplicationlog", json!([hash]))["executions"][0]["exception"],
            Value::Null
        );
        hash
    }

    fn deploy(&self, assembly: &str, manifest: &str) -> Hash160 {
        let nef = Nef { script: assemble(Dialect::N3, assembly).unwrap(), ..Nef::default() };
        self.send(
            *n3::MANAGEMENT,
            "deploy",
            &[Argument::Bytes(nef.to_bytes().unwrap()), manifest.into()],
        );
        nef.contract_hash(committee(), &Manifest::from_json(manifest).unwrap().name)
    }

    fn deploy_example(&self, name: &str) -> Hash160 {
        let read = |ending| {
            std::fs::read_to_string(format!(
                "{}/../../examples/n3/{name}.{ending}",
                env!("CARGO_MANIFEST_DIR")
            ))
            .unwrap()
        };
        self.deploy(&read("asm"), &read("manifest.json"))
    }
}
