//! Runs the ledgers' vectors from the folder named by `PILA_NEO_VECTORS`.

use std::{fs, path::PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Encoding, Value, legacy,
    n3::{self, Account, Invocation, Ledger, Settings},
};
use pila_neo_format::{Dialect, ScriptBuilder, syscall};
use pila_store::View;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

/// Where neo-go 0.120.0, which made the vectors, departs from the C# node. `docs/neo-chain.md` has the reasons.
const DISPUTED: &[&str] = &[
    "StdLib/jsonSerialize(9007199254740992)",
    "StdLib/jsonSerialize(1 2 1 PACKMAP)",
    "csharp-framework/Contract_Map/testInt(3)",
    "csharp-framework/Contract_Map/testBool(PUSHT)",
    "csharp-framework/Contract_Map/testByteArray2()",
    "StdLib/deserialize(x:2002)",
    "StdLib/base64UrlEncode(x:00)",
    "StdLib/base64UrlEncode(s:hello)",
    "StdLib/base64UrlEncode(x:fbfffe)",
    "StdLib/base64UrlEncode(1024 NEWBUFFER)",
    "StdLib/base64UrlDecode(x:61475673624738)",
    "StdLib/base64UrlDecode(x:313132)",
    "StdLib/base64UrlDecode(x:36383635364336633666)",
    "StdLib/base64UrlDecode(x:616263)",
    "csharp-framework/Contract_StdLib/base64UrlDecode(s:12)",
    "csharp-framework/Contract_StdLib/base58Decode(x:)",
    "csharp-framework/Contract_Crypto/bls12381Deserialize(x:010203)",
    "csharp-framework/Contract_Crypto/bls12381Deserialize(x:)",
    "csharp-framework/Contract_Crypto/bls12381Deserialize(x:ff)",
    "csharp-compiler/Contract1/testArgs1(-7)",
    "csharp-compiler/Contract_ByteArrayAssignment/testAssignmentDynamic(-7)",
    "csharp-compiler/Contract_Types/toAddress(x:0724820c7486, -7)",
    "csharp-framework/Contract_StaticStorageMap/teststoragemap_Getbyteprefix(-7)",
    "csharp-framework/Contract_Create/update(x:010203, x:)",
    "csharp-framework/Contract_Create/update(x:, s:hello)",
    "go/oracle/requestURL(s:hello, x:, s:12, 5, 3)",
    "go/oracle/requestURL(x:, x:010203, s:12, PUSHNULL, -7)",
    // The first contract by id, which on the vectors' chain was the 25th of the index.
    "csharp-framework/Contract_Create/getContractHashes()",
];

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("PILA_NEO_VECTORS").unwrap()).join(name)
}

fn lines(name: &str) -> Vec<Json> {
    let text = fs::read_to_string(path(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list(name: &str) -> Vec<Json> {
    serde_json::from_slice(&fs::read(path(name)).unwrap()).unwrap()
}

fn hex(value: &Json) -> Vec<u8> {
    const_hex::decode(value.as_str().unwrap()).unwrap()
}

fn describe(value: &Value) -> Json {
    let bytes = |kind, bytes: &[u8]| match bytes.len() {
        0..=512 => json!({ "type": kind, "value": const_hex::encode(bytes) }),
        size => {
            json!({ "type": kind, "size": size, "sha256": const_hex::encode(Sha256::digest(bytes)) })
        }
    };
    let all = |kind, items: &[Value]| json!({ "type": kind, "value": items.iter().map(describe).collect::<Vec<_>>() });
    match value {
        Value::Null => json!({ "type": "Null" }),
        Value::Boolean(truth) => json!({ "type": "Boolean", "value": truth }),
        Value::Integer(number) => json!({ "type": "Integer", "value": number.to_string() }),
        Value::Bytes(content) => bytes("ByteString", content),
        Value::Buffer(content) => bytes("Buffer", content),
        Value::Array(items) => all("Array", items),
        Value::Struct(items) => all("Struct", items),
        Value::Map(entries) => {
            let entry =
                |(key, value): &(_, _)| json!({ "key": describe(key), "value": describe(value) });
            json!({ "type": "Map", "value": entries.iter().map(entry).collect::<Vec<_>>() })
        }
        Value::Pointer(position) => json!({ "type": "Pointer", "value": position }),
        Value::Interop(_) => json!({ "type": "InteropInterface" }),
    }
}

/// The development network, once its committee has deployed the contracts.
fn deployed() -> Ledger {
    let mut ledger = Ledger::genesis(View::default(), Settings::default(), &[]).unwrap();
    let committee = Account::committee();
    for entry in list("n3/contracts/index.json") {
        let name = entry["contract"].as_str().unwrap();
        let [nef, manifest] = ["nef", "manifest.json"]
            .map(|ending| fs::read(path(&format!("n3/contracts/{name}.{ending}"))).unwrap());
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(*n3::MANAGEMENT, "deploy", &[nef[..].into(), manifest[..].into()]);
        let (tx, _) = ledger.prepare(&committee, Invocation::new(script.finish())).unwrap();
        let runs;
        (ledger, runs) = ledger.append(&committee, vec![tx], 0, 0).unwrap();
        assert_eq!(runs[0].execution.fault, None, "{name}");
        assert!(
            ledger.contract(entry["hash"].as_str().unwrap().parse().unwrap()).unwrap().is_some(),
            "{name}"
        );
        assert_eq!(json!(runs[0].execution.gas_consumed), entry["deploy_gas"], "{name}");
    }
    ledger
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn invocations_give_the_same_state_stack_notifications_and_gas() {
    let ledger = deployed();
    let mut failed = 0;
    for name in ["interop", "contract-calls"] {
        let cases = lines(&format!("n3/generated/{name}.jsonl"));
        let mut disputed = 0;
        for case in &cases {
            let execution =
                ledger.invoke(&Invocation::new(hex(&case["script"]))).unwrap().execution;
            let mut own = json!({ "name": case["name"], "script": case["script"], "state": execution.state(), "gas": execution.gas_consumed });
            if execution.fault.is_none() {
                own["stack"] =
                    execution.stack.iter().map(|item| describe(item.as_ref().unwrap())).collect();
            }
            if !execution.notifications.is_empty() {
                let event = |it: &n3::Notification| json!({ "contract": it.contract, "event": it.name, "state": describe(&Value::Array(it.state.clone())) });
                own["notifications"] = execution.notifications.iter().map(event).collect();
            }
            let is_disputed = DISPUTED.contains(&case["name"].as_str().unwrap());
            disputed += usize::from(is_disputed);
            if (own == *case) == is_disputed {
                failed += 1;
                let name = &case["name"];
                let [case, own] = [case, &own].map(|it| {
                    json!([it["state"], it["gas"], it["stack"], it["notifications"]]).to_string()
                });
                println!(
                    "{name}\n  expected {case:.400}\n  got      {own:.400} {:?}",
                    execution.fault
                );
            }
        }
        println!("{name}: {} cases, of which {disputed} follow C# against neo-go", cases.len());
    }
    assert_eq!(failed, 0);
}

#[track_caller]
fn assert_round_trip<T: Encoding>(case: &Json, hash: impl Fn(&T) -> pila_neo_format::Hash256) {
    let decoded = T::from_bytes(&hex(&case["hex"])).unwrap();
    assert_eq!(
        (json!(hash(&decoded)), decoded.to_bytes()),
        (case["hash"].clone(), hex(&case["hex"]))
    );
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn blocks_and_transactions_of_the_networks_decode_hash_and_encode_back() {
    let (of_n3, of_legacy) = (lines("n3/chain.jsonl"), lines("legacy/chain.jsonl"));
    for case in &of_n3 {
        match case["kind"].as_str().unwrap() {
            "block" => assert_round_trip(case, |block: &n3::Block| block.header.hash()),
            _ => assert_round_trip(case, n3::Transaction::hash),
        }
    }
    for case in &of_legacy {
        match case["kind"].as_str().unwrap() {
            "block" => assert_round_trip(case, |block: &legacy::Block| block.header.hash()),
            _ => assert_round_trip(case, legacy::Transaction::hash),
        }
    }
    println!("{} of N3 and {} of Legacy", of_n3.len(), of_legacy.len());
    assert!(!of_n3.is_empty() && !of_legacy.is_empty());
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn native_contracts_have_the_published_hashes_scripts_and_manifests() {
    let published = list("n3/facts/native-states.json");
    assert_eq!(published.len(), n3::native_contracts().count());
    for state in published {
        let own = n3::native_contracts().find(|it| json!(it.id) == state["id"]).unwrap();
        let manifest: Json = serde_json::from_str(&own.manifest.to_json()).unwrap();
        assert_eq!(
            json!([own.hash, BASE64_STANDARD.encode(&own.nef.script), own.nef.checksum()]),
            json!([state["hash"], state["nef"]["script"], state["nef"]["checksum"]])
        );
        for (field, expected) in state["manifest"].as_object().unwrap() {
            assert_eq!(manifest[field], *expected, "{field} of {}", own.manifest.name);
        }
    }
}

/// The fault of a script that calls a service or a method with these flags, and the GAS that it took.
fn try_with_flags(ledger: &Ledger, code: Vec<u8>, flags: i64) -> (String, u64) {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script
        .op(pila_neo_format::n3::NEWARRAY0)
        .push(flags)
        .push(&code[..])
        .syscall("System.Runtime.LoadScript");
    let execution = ledger.invoke(&Invocation::new(script.finish())).unwrap().execution;
    (execution.fault.unwrap_or_default(), execution.gas_consumed)
}

#[test]
#[ignore = "needs the vectors in PILA_NEO_VECTORS; .ci/run supplies them"]
fn services_and_native_methods_need_the_published_flags_and_fees() {
    let ledger = Ledger::genesis(View::default(), Settings::default(), &[]).unwrap();
    for service in list("n3/facts/syscalls.json") {
        let name = service["name"].as_str().unwrap();
        assert_eq!(
            json!(syscall::find(Dialect::N3, syscall::id(name)).unwrap().price),
            service["price"]
        );
        for flags in [0, 1, 4, 5] {
            let mut code = ScriptBuilder::new(Dialect::N3);
            code.syscall(name);
            let lacks_flag = service["call_flags"].as_i64().unwrap() & !flags != 0;
            assert_eq!(
                try_with_flags(&ledger, code.finish(), flags).0.contains("call flag "),
                lacks_flag,
                "{name}"
            );
        }
    }
    let facts: Json =
        serde_json::from_slice(&fs::read(path("n3/facts/native-contracts.json")).unwrap()).unwrap();
    let mut count = 0;
    for contract in facts["contracts"].as_array().unwrap() {
        for method in contract["methods"].as_array().unwrap() {
            let name = method["name"].as_str().unwrap();
            let arity = method["parameters"].as_array().unwrap().len();
            let call = |flags: i64| {
                let mut script = ScriptBuilder::new(Dialect::N3);
                let hash: pila_neo_format::Hash160 =
                    contract["hash"].as_str().unwrap().parse().unwrap();
                script.push(pila_neo_format::Argument::Array(vec![
                    pila_neo_format::Argument::Null;
                    arity
                ]));
                script.push(flags).push(name).push(hash).syscall("System.Contract.Call");
                ledger.invoke(&Invocation::new(script.finish())).unwrap().execution
            };
            let needed = method["call_flags"].as_i64().unwrap();
            for flags in 0..16 {
                assert_eq!(
                    call(flags).fault.unwrap_or_default().contains("call flag "),
                    needed & !flags != 0,
                    "{name} with {flags}"
                );
            }
            let pushes = if arity == 0 { 16 } else { arity as u64 + 1 + 2_048 } + 1 + 8 + 8;
            let fixed = 30 * (pushes + 32_768 + 1 + method["cpu_fee"].as_u64().unwrap())
                + 100_000 * method["storage_fee"].as_u64().unwrap();
            assert_eq!(call(15).gas_consumed, fixed, "{name}");
            count += 1;
        }
    }
    assert_eq!(
        count,
        n3::native_contracts().map(|it| it.manifest.abi.methods.len()).sum::<usize>()
    );
}
