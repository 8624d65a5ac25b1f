//! The Legacy ledger, through its public interface.

mod chain;
mod contracts;

use pila_neo::{
    Encoding, Key,
    legacy::{Contract, Ledger, Run, Transaction},
};
use pila_neo_format::{Dialect, Hash160, asm::assemble};
use pila_neovm::{Inspect, Item, View};

const TIME: u32 = 1_700_000_000;

struct TestChain(Ledger);

fn key() -> Key {
    Key::of_text("alice")
}

fn alice() -> Hash160 {
    key().public().account(Dialect::Legacy)
}

fn code(text: &str) -> Vec<u8> {
    assemble(Dialect::Legacy, &text.replace("SYS ", "SYSCALL Neo.")).unwrap()
}

fn hex(bytes: &[u8]) -> String {
    format!("0x{}", const_hex::encode(bytes))
}

fn show(run: &Run, item: Item) -> String {
    match run.vm.heap().view(item) {
        View::Bytes(bytes) => hex(bytes),
        View::Integer(number) => number.to_string(),
        View::Boolean(truth) => truth.to_string(),
        View::Array(items) => {
            format!("[{}]", items.iter().map(|&item| show(run, item)).collect::<Vec<_>>().join(" "))
        }
        _ => "object".to_owned(),
    }
}

/// Its results, bottom first, or its fault.
fn outcome(run: &Run) -> String {
    let results = run.vm.results().iter().map(|&item| show(run, item)).collect::<Vec<_>>();
    run.vm.fault().map_or(results.join(" "), |fault| format!("fault: {fault}"))
}

impl TestChain {
    fn new() -> Self {
        Self(Ledger::open(pila_store::View::default()).unwrap())
    }

    /// Signed by Alice, with 20,000 GAS.
    fn transaction(&self, script: Vec<u8>) -> Transaction {
        let mut tx = Transaction::invocation(
            script,
            20_000 * 100_000_000,
            &[alice()],
            &self.0.head().index.to_bytes(),
        );
        tx.witnesses.push(key().witness(
            Dialect::Legacy,
            &tx.signed_data(),
            key().public().script(Dialect::Legacy),
        ));
        tx
    }

    fn append(&mut self, tx: Transaction) -> Result<Run, pila_neo::Error> {
        let (ledger, mut runs) = self.0.clone().execute(&self.0.build(vec![tx], TIME, 5))?;
        self.0 = ledger;
        Ok(runs.remove(0))
    }

    fn execute(&mut self, text: &str) -> Run {
        self.append(self.transaction(code(text))).unwrap()
    }

    fn run(&mut self, text: &str) -> String {
        outcome(&self.execute(text))
    }

    /// Gives the assembly that calls it.
    fn deploy(&mut self, text: &str, properties: u8) -> String {
        let contract = Contract { script: code(text), properties, ..Contract::default() };
        assert_eq!(
            outcome(&self.append(self.transaction(contract.deployment())).unwrap()),
            "object"
        );
        format!("DATA 0x67 DATA {}", hex(&contract.hash().0))
    }
}
