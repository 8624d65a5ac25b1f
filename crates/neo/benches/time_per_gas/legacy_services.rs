//! The cases of Legacy's services. A service has the same cases under each of its names.

use pila_neo_format::{Dialect, syscall};

use crate::{
    case::{Case, case, push},
    legacy_chain::{Legacy, key},
    legacy_opcodes::{doubled, full_map, megabyte, packed},
};

pub fn cases(chain: &Legacy) -> Vec<Case> {
    let under = |service: syscall::Syscall| {
        let name = service.name.split_once('.').map_or("", |(_, name)| name);
        cases_of(chain, name).into_iter().map(move |case| Case {
            subject: service.name.to_owned(),
            body: case.body.replace('!', &format!("SYSCALL {}", service.name)),
            ..case
        })
    };
    syscall::all(Dialect::Legacy).flat_map(under).collect()
}

/// A service that takes what `setup` leaves, and gives one item.
fn on(setup: &str) -> Case {
    case("", "", setup, "DUP ! DROP")
}

/// In a body, `!` stands for the system call. The array under the operands is there to be counted
/// again, as each service causes a new count of items.
fn cases_of(chain: &Legacy, name: &str) -> Vec<Case> {
    let cases = match name.split_once('.').unwrap_or_default() {
        ("ExecutionEngine" | "Runtime" | "Cryptography", method) => runtime(method),
        ("Storage" | "StorageContext", method) => storage(method),
        ("Enumerator" | "Iterator", method) => enumerators(method),
        ("Contract", method) => contracts(chain, method),
        _ => vec![chain_data(chain, name)],
    };
    let ballast = packed("PUSH0 NEWARRAY", 900);
    cases
        .into_iter()
        .map(|case| Case { setup: format!("{ballast} {}", case.setup), ..case })
        .collect()
}

fn runtime(method: &str) -> Vec<Case> {
    let large_array = format!("{} {} PUSH 1000 PACK", doubled(7, 10), "DUP ".repeat(999));
    let serialized = |item: &str| format!("{item} SYSCALL Neo.Runtime.Serialize");
    let signature = key().sign(b"another message");
    let named = |what: &str, case: Case| Case { operands: what.to_owned(), ..case };
    match method {
        "CheckWitness" => vec![on(&push(key().public().as_bytes()))],
        "Notify" => {
            vec![case("", "", &full_map(), "DUP !"), case("", "a megabyte", &megabyte(7), "DUP !")]
        }
        "Log" => vec![
            case("", "", &megabyte(7), "DUP !"),
            case("", "not UTF-8", &megabyte(0xff), "DUP !"),
        ],
        "Serialize" => vec![named("a megabyte", on(&large_array)), named("a map", on(&full_map()))],
        "Deserialize" => vec![
            named("a megabyte", on(&serialized(&large_array))),
            named("a map", on(&serialized(&full_map()))),
        ],
        "Secp256k1Recover" | "Secp256r1Recover" => {
            let operands = format!(
                "{} PUSH1 {} {}",
                push(&[7; 32]),
                push(&signature[32..]),
                push(&signature[..32])
            );
            vec![case("", "", "", &format!("{operands} ! DROP"))]
        }
        _ => vec![case("", "", "", "! DROP")],
    }
}

const CONTEXT: &str = "SYSCALL Neo.Storage.GetContext";

fn storage(method: &str) -> Vec<Case> {
    let stored = format!("{} PUSH \"key\" {CONTEXT} SYSCALL Neo.Storage.Put", megabyte(7));
    vec![match method {
        "Get" => case("", "a megabyte", &stored, &format!("PUSH \"key\" {CONTEXT} ! DROP")),
        "Put" => case("", "", &stored, &format!("PUSH1 PUSH1 {CONTEXT} !")),
        "PutEx" => case("", "", &megabyte(0), &format!("DUP PUSH1 PUSH1 {CONTEXT} !")),
        "Delete" => case("", "the longest key", &megabyte(7), &format!("DUP {CONTEXT} !")),
        "Find" => case(
            "",
            "the longest prefix",
            &format!("{CONTEXT} {}", megabyte(7)),
            "OVER OVER SWAP ! DROP",
        ),
        "AsReadOnly" => on(CONTEXT),
        _ => case("", "", "", "! DROP"),
    }]
}

fn enumerators(method: &str) -> Vec<Case> {
    let over_map = format!("{} SYSCALL Neo.Iterator.Create", full_map());
    let joined = format!("{over_map} {}", "DUP SYSCALL Neo.Iterator.Concat ".repeat(1_000));
    let stored = format!(
        "{} PUSH \"key\" {CONTEXT} SYSCALL Neo.Storage.Put PUSH0 {CONTEXT} SYSCALL Neo.Storage.Find",
        megabyte(7)
    );
    let started =
        |iterator: &str| on(&format!("{iterator} DUP SYSCALL Neo.Enumerator.Next THROWIFNOT"));
    match method {
        "Create" => vec![
            on("PUSH 1024 NEWARRAY"),
            Case {
                operands: "a map".to_owned(),
                ..case(
                    "",
                    "",
                    &full_map(),
                    "DUP SYSCALL Neo.Iterator.Create DROP PUSH0 NEWARRAY ! DROP",
                )
            },
        ],
        "Next" | "Key" | "Value" => vec![
            Case { operands: "1,000 joined".to_owned(), ..started(&joined) },
            Case { operands: "a stored megabyte".to_owned(), ..started(&stored) },
        ],
        "Concat" => vec![case("", "", &over_map, "DUP DUP ! DROP")],
        _ => vec![on(&over_map)],
    }
}

fn contracts(chain: &Legacy, method: &str) -> Vec<Case> {
    let largest = format!("{} SYSCALL Neo.Blockchain.GetContract", push(&chain.free_work[0].1.0));
    let description = "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 PUSH5 PUSH0";
    vec![match method {
        "Create" | "Migrate" => {
            case("", "a megabyte", &megabyte(0x61), &format!("{description} PUSH8 PICK ! DROP"))
        }
        "Destroy" => case("", "", "", "!"),
        "GetStorageContext" => {
            on(&format!("{description} PUSH 0x6161 SYSCALL Neo.Contract.Create"))
        }
        _ => on(&largest),
    }]
}

fn chain_data(chain: &Legacy, name: &str) -> Case {
    let get = |key: &[u8], what: &str| format!("{} SYSCALL Neo.Blockchain.Get{what}", push(key));
    let block = get(&[1], "Block");
    let tx = get(&chain.large_transaction.0, "Transaction");
    let first =
        |tx: &str, parts: &str| format!("{tx} SYSCALL Neo.Transaction.Get{parts} PUSH0 PICKITEM");
    let contract = chain.free_work[0].1.0;
    let asset = get(&chain.asset.0, "Asset");
    match name.split_once('.').unwrap_or_default() {
        ("Blockchain", "GetHeight" | "GetValidators") => case("", "", "", "! DROP"),
        ("Blockchain", "GetHeader" | "GetBlock") => on("PUSH1"),
        ("Blockchain", "GetTransaction" | "GetTransactionHeight") => {
            on(&push(&chain.large_transaction.0))
        }
        ("Blockchain", "GetAsset") => on(&push(&chain.asset.0)),
        ("Blockchain", _) | ("Account", "IsStandard") => on(&push(&contract)),
        ("Block", "GetTransaction") => case("", "", &block, "PUSH1 OVER ! DROP"),
        ("Header" | "Block", _) => on(&block),
        ("Transaction" | "InvocationTransaction", _) => on(&tx),
        ("Attribute", _) => on(&first(&tx, "Attributes")),
        ("Witness", _) => on(&first(&tx, "Witnesses")),
        ("Output", _) => on(&first(&get(&chain.issue.0, "Transaction"), "Outputs")),
        // No coins move on this chain, so no transaction has an input.
        ("Input", _) => on(&tx).faulting("that part of a transaction"),
        ("Account", "GetBalance") => case(
            "",
            "",
            &get(&contract, "Account"),
            &format!("{} OVER ! DROP", push(&chain.asset.0)),
        ),
        ("Account", _) => on(&get(&contract, "Account")),
        ("Asset", "Create") => {
            let account = push(&contract);
            let owner = push(key().public().as_bytes());
            case(
                "",
                "",
                "",
                &format!("{account} {account} {owner} PUSH8 PUSHM1 PUSH \"name\" PUSH 96 ! DROP"),
            )
        }
        ("Asset", "Renew") => case("", "for no years, which is free", &asset, "PUSH0 OVER ! DROP"),
        _ => on(&asset),
    }
}
