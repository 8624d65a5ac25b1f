//! The N3 chain on which the cases run.

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Key, StepHook,
    n3::{
        self, Account, Condition, Invocation, Ledger, Rule, Scopes, Settings, Signer, Transaction,
    },
};
use pila_neo_format::{
    Argument, Dialect, Hash160, Hash256, MethodToken, Nef, ScriptBuilder, asm::assemble,
};
use pila_neovm::DATOSHI_PER_GAS;
use serde_json::json;

use crate::case::Chain;

/// So many groups, with the rest of a manifest, fill its 65,535 bytes.
const GROUPS: usize = 350;

const TWO_YEARS: u64 = 2 * 365 * 86_400_000;

/// The methods of the contract [`N3::large`]: names, numbers of parameters, and code.
const METHODS: [(&str, usize, &str); 3] = [
    ("check", 1, "SYSCALL System.Runtime.CheckWitness RET"),
    // Takes a contract, a method and arguments, and makes that call as the contract's own.
    ("call", 3, "PUSH15 ROT ROT SYSCALL System.Contract.Call RET"),
    // The same, and then throws, which undoes the call.
    ("callAndThrow", 3, "PUSH15 ROT ROT SYSCALL System.Contract.Call THROW"),
];

pub struct N3 {
    ledger: Ledger,
    /// A contract with the most groups.
    pub large: Hash160,
    /// A mined transaction with as many keys in its signers' rules as fit, and one with as many items
    /// there as a script can hold. Each is alone in its block.
    pub with_most_keys: (Hash256, u32),
    pub with_most_items: (Hash256, u32),
    /// An account that was blocked long ago.
    pub blocked: Hash160,
}

/// The committee's one key, which is also a candidate.
pub fn key() -> Key {
    Settings::development_key()
}

/// A signer whose rules have `conditions` groups in all, none of them any contract's.
fn signer_with_rules(account: Hash160, conditions: usize) -> Signer {
    let groups = vec![Condition::Group(key().public()); conditions];
    let any_of = |all: &[Condition]| Condition::Or(all.to_vec());
    let inner: Vec<_> = groups.chunks(16).map(any_of).collect();
    let rules = inner.chunks(16).map(|all| Rule { allows: true, condition: any_of(all) }).collect();
    Signer { rules, ..Signer::new(account, Scopes::WitnessRules) }
}

fn call(contract: Hash160, method: &str, arguments: &[Argument]) -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.call(contract, method, arguments);
    script.finish()
}

/// Each method is a name, a number of parameters and an offset.
pub fn manifest(
    name: &str,
    methods: &[(&str, usize, usize)],
    groups: &[serde_json::Value],
) -> String {
    let method = |&(name, count, offset): &(&str, usize, usize)| {
        let parameters: Vec<_> =
            (0..count).map(|at| json!({ "name": format!("p{at}"), "type": "Any" })).collect();
        let result = if name.starts_with("on") { "Void" } else { "Any" };
        json!({ "name": name, "parameters": parameters, "returntype": result, "offset": offset, "safe": false })
    };
    let events = json!([{ "name": "Told", "parameters": [{ "name": "what", "type": "Any" }] }, { "name": "Rang", "parameters": [] }]);
    let manifest = json!({
        "name": name, "groups": groups, "features": {}, "supportedstandards": [], "trusts": [], "extra": null,
        "abi": { "methods": methods.iter().map(method).collect::<Vec<_>>(), "events": events },
        "permissions": [{ "contract": "*", "methods": "*" }],
    });
    manifest.to_string()
}

pub fn nef(script: Vec<u8>) -> Nef {
    let symbol = MethodToken {
        hash: *n3::GAS,
        method: "symbol".to_owned(),
        parameter_count: 0,
        has_result: true,
        call_flags: 15,
    };
    Nef { script, tokens: vec![symbol], ..Nef::default() }
}

fn deployment(nef: &Nef, manifest: &str) -> Vec<u8> {
    call(*n3::MANAGEMENT, "deploy", &[Argument::Bytes(nef.to_bytes().unwrap()), manifest.into()])
}

/// Mines a transaction of the committee's, which must halt.
fn mine(ledger: &mut Ledger, script: Vec<u8>, signer: Option<Signer>) -> (Hash256, u32) {
    let committee = Account::committee();
    let index = ledger.head().index + 1;
    let tx = Transaction {
        nonce: index,
        system_fee: 1_200 * DATOSHI_PER_GAS,
        valid_until_block: index,
        signers: vec![signer.unwrap_or(Signer::new(committee.hash(), Scopes::Global))],
        script,
        ..Transaction::default()
    };
    let tx = ledger.sign(&committee, tx).unwrap();
    let hash = tx.hash();
    let (next, runs) = ledger.clone().append(&committee, vec![tx], 0, 0).unwrap();
    assert_eq!(runs[0].execution.fault, None);
    *ledger = next;
    (hash, index)
}

impl N3 {
    pub fn new() -> Self {
        let mut ledger =
            Ledger::genesis(pila_store::View::default(), Settings::default(), &[]).unwrap();
        let committee = Account::committee().hash();

        let mut script = Vec::new();
        let mut methods = Vec::new();
        for (name, count, text) in METHODS {
            methods.push((name, count, script.len()));
            script.extend(assemble(Dialect::N3, text).unwrap());
        }
        let nef = nef(script);
        let large = nef.contract_hash(committee, "Large");
        let group = |at| {
            let key = Key::of_text(&format!("group {at}"));
            json!({ "pubkey": key.public(), "signature": BASE64_STANDARD.encode(key.sign(&large.0)) })
        };
        let groups: Vec<_> = (0..GROUPS).map(group).collect();
        mine(&mut ledger, deployment(&nef, &manifest("Large", &methods, &groups)), None);

        let blocked = Hash160::default();
        mine(&mut ledger, call(*n3::POLICY, "blockAccount", &[blocked.into()]), None);
        let one = assemble(Dialect::N3, "PUSH1").unwrap();
        let with_most_keys =
            mine(&mut ledger, one.clone(), Some(signer_with_rules(committee, 2_900)));
        let with_most_items = mine(&mut ledger, one, Some(signer_with_rules(committee, 600)));
        Self { ledger, large, with_most_keys, with_most_items, blocked }
    }
}

/// The accounts that sign with rules, in the cases that ask for large signers.
pub fn account_with_rules(at: u8) -> Hash160 {
    pila_neo_format::hash160(&[at])
}

impl Chain for N3 {
    fn dialect(&self) -> Dialect {
        Dialect::N3
    }

    /// The script is deployed by the invocation itself, which then calls it.
    fn run(&self, script: &[u8], has_large_signers: bool, gas_limit: u64, hook: StepHook<'_>) {
        let committee = Account::committee().hash();
        let payment = script.len();
        let nef = nef([script, &assemble(Dialect::N3, "CLEAR RET").unwrap()].concat());
        let manifest = manifest("Case", &[("main", 0, 0), ("onNEP17Payment", 3, payment)], &[]);
        let start = call(nef.contract_hash(committee, "Case"), "main", &[]);
        let script =
            [deployment(&nef, &manifest), assemble(Dialect::N3, "DROP").unwrap(), start].concat();

        let mut signers: Vec<_> = [committee, key().public().account(Dialect::N3)]
            .map(|it| Signer::new(it, Scopes::Global))
            .into();
        if has_large_signers {
            signers.push(signer_with_rules(account_with_rules(0), 600));
        }
        let timestamp = self.ledger.head().timestamp + TWO_YEARS;
        let invocation = Invocation {
            signers,
            gas_limit,
            timestamp,
            lists_changes: false,
            ..Invocation::new(script)
        };
        self.ledger.invoke_with(&invocation, hook).unwrap();
    }
}
