//! The Legacy chain on which the cases run.

use pila_neo::{
    Key, StepHook,
    legacy::{Attribute, Contract, Invocation, Ledger, Transaction},
};
use pila_neo_format::{Dialect, Hash160, Hash256, ScriptBuilder, legacy};

use crate::case::Chain;

const TIME: u32 = 1_700_000_000;

/// The most bytes of a contract's script, with room for its last instructions.
const LONGEST_CODE: usize = Contract::MAX_SCRIPT - 64;

pub struct Legacy {
    ledger: Ledger,
    /// Contracts that do as much as they can with instructions that are free, and return.
    pub free_work: Vec<(&'static str, Hash160)>,
    /// A transaction of nearly the greatest size, in block 1.
    pub large_transaction: Hash256,
    /// The transaction of the genesis block that has an output, and the asset in it.
    pub issue: Hash256,
    pub asset: Hash256,
}

pub fn key() -> Key {
    Key::of_text("alice")
}

fn contract(script: Vec<u8>) -> Contract {
    Contract {
        script,
        properties: Contract::STORAGE | Contract::DYNAMIC_CALLS,
        ..Contract::default()
    }
}

fn signed(mut tx: Transaction) -> Transaction {
    tx.witnesses.push(key().witness(
        Dialect::Legacy,
        &tx.signed_data(),
        key().public().script(Dialect::Legacy),
    ));
    tx
}

impl Legacy {
    pub fn new() -> Self {
        let mut ledger = Ledger::open(pila_store::View::default()).unwrap();
        let pushes = |count: usize, len: usize, nops: usize| {
            let mut script = ScriptBuilder::new(Dialect::Legacy);
            script.push(&vec![7; len][..]);
            [script.finish(), vec![legacy::NOP; nops]].concat().repeat(count)
        };
        let scripts = [
            ("a megabyte of NOPs", vec![legacy::NOP; LONGEST_CODE]),
            ("the most pushes", pushes(2_000, 500, 15)),
            ("the most short pushes", pushes(2_000, 1, 15)),
        ];
        let mut free_work = Vec::new();
        for (name, script) in scripts {
            let contract = contract(script);
            free_work.push((name, contract.hash()));
            ledger = ledger.with_contract(&contract).unwrap();
        }

        let account = key().public().account(Dialect::Legacy);
        let mut tx = Transaction::invocation(vec![legacy::NOP; 65_000], 0, &[account], &[]);
        tx.attributes.extend(vec![Attribute { usage: 0xf0, data: vec![7; 2_500] }; 14]);
        let tx = signed(tx);
        let large_transaction = tx.hash();
        let block = ledger.build(vec![tx], TIME, 0);
        let ledger = ledger.execute(&block).unwrap().0;

        let issue = ledger.block(0).unwrap().unwrap().transactions.pop().unwrap();
        Self {
            ledger,
            free_work,
            large_transaction,
            issue: issue.hash(),
            asset: issue.outputs[0].asset,
        }
    }
}

impl Chain for Legacy {
    fn dialect(&self) -> Dialect {
        Dialect::Legacy
    }

    fn run(&self, script: &[u8], _: bool, gas_limit: u64, hook: StepHook<'_>) {
        let contract = contract(script.to_vec());
        let call = [&[legacy::APPCALL][..], &contract.hash().0].concat();
        let tx = Transaction::invocation(call, 0, &[key().public().account(Dialect::Legacy)], &[]);
        let invocation = Invocation { tx, gas_limit, timestamp: TIME + 1, message: None };
        self.ledger.clone().with_contract(&contract).unwrap().invoke(&invocation, hook).unwrap();
    }
}
