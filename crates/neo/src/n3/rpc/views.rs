//! Blocks, transactions and contracts in the JSON of Neo's nodes.

use crate::Encoding;
use crate::Witness;
use crate::n3::Attribute;
use crate::n3::Condition;
use crate::n3::Contract;
use crate::n3::Header;
use crate::n3::Scopes;
use crate::n3::Signer;
use crate::n3::Transaction;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pila_neo_format::Dialect;
use pila_neo_format::Hash160;
use pila_neo_format::MethodToken;
use serde_json::Value;
use serde_json::json;

/// Bytes, as every field of N3's RPC has them.
pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// An account's address.
pub fn address(account: Hash160) -> String {
    account.to_address(Dialect::N3)
}

fn witness(witness: &Witness) -> Value {
    json!({ "invocation": base64(&witness.invocation), "verification": base64(&witness.verification) })
}

/// A header. `size` is that of the header alone, or of its whole block.
pub fn header(header: &Header, size: usize) -> Value {
    json!({
        "hash": header.hash(),
        "size": size,
        "version": 0,
        "previousblockhash": header.previous,
        "merkleroot": header.merkle_root,
        "time": header.timestamp,
        "nonce": format!("{:016X}", header.nonce),
        "index": header.index,
        "primary": header.primary,
        "nextconsensus": address(header.next_consensus),
        "witnesses": [witness(&header.witness)],
    })
}

fn condition(own: &Condition) -> Value {
    let all = |conditions: &[Condition]| conditions.iter().map(condition).collect::<Vec<_>>();
    match own {
        Condition::Boolean(truth) => json!({ "type": "Boolean", "expression": truth }),
        Condition::Not(inner) => json!({ "type": "Not", "expression": condition(inner) }),
        Condition::And(inner) => json!({ "type": "And", "expressions": all(inner) }),
        Condition::Or(inner) => json!({ "type": "Or", "expressions": all(inner) }),
        Condition::ScriptHash(hash) => json!({ "type": "ScriptHash", "hash": hash }),
        Condition::Group(key) => json!({ "type": "Group", "group": key }),
        Condition::CalledByEntry => json!({ "type": "CalledByEntry" }),
        Condition::CalledByContract(hash) => json!({ "type": "CalledByContract", "hash": hash }),
        Condition::CalledByGroup(key) => json!({ "type": "CalledByGroup", "group": key }),
    }
}

/// A signer, as transactions have it and as test invocations take it.
pub fn signer(signer: &Signer) -> Value {
    let mut json = json!({ "account": signer.account, "scopes": signer.scopes.to_string() });
    let rules = signer.rules.iter().map(|rule| json!({ "action": if rule.allows { "Allow" } else { "Deny" }, "condition": condition(&rule.condition) }));
    for (scope, name, list) in [
        (Scopes::CustomContracts, "allowedcontracts", json!(signer.contracts)),
        (Scopes::CustomGroups, "allowedgroups", json!(signer.groups)),
        (Scopes::WitnessRules, "rules", rules.collect()),
    ] {
        if signer.scopes.contains(scope) {
            json[name] = list;
        }
    }
    json
}

fn attribute(attribute: &Attribute) -> Value {
    match attribute {
        Attribute::HighPriority => json!({ "type": "HighPriority" }),
        Attribute::OracleResponse { id, code, result } => {
            json!({ "type": "OracleResponse", "id": id, "code": format!("{code:?}"), "result": base64(result) })
        }
        Attribute::NotValidBefore(height) => json!({ "type": "NotValidBefore", "height": height }),
        Attribute::Conflicts(hash) => json!({ "type": "Conflicts", "hash": hash }),
        Attribute::NotaryAssisted(keys) => json!({ "type": "NotaryAssisted", "nkeys": keys }),
    }
}

/// A transaction, without the fields that tell of its block.
pub fn transaction(tx: &Transaction) -> Value {
    json!({
        "hash": tx.hash(),
        "size": tx.to_bytes().len(),
        "version": 0,
        "nonce": tx.nonce,
        "sender": address(tx.sender()),
        "sysfee": tx.system_fee.to_string(),
        "netfee": tx.network_fee.to_string(),
        "validuntilblock": tx.valid_until_block,
        "signers": tx.signers.iter().map(signer).collect::<Value>(),
        "attributes": tx.attributes.iter().map(attribute).collect::<Value>(),
        "script": base64(&tx.script),
        "witnesses": tx.witnesses.iter().map(witness).collect::<Value>(),
    })
}

/// As .NET prints its enum, which has names for some combinations.
pub(crate) fn call_flags(mut bits: u8) -> String {
    let named = [
        (15, "All"),
        (8, "AllowNotify"),
        (5, "ReadOnly"),
        (4, "AllowCall"),
        (3, "States"),
        (2, "WriteStates"),
        (1, "ReadStates"),
    ];
    let mut names = Vec::new();
    for (mask, name) in named {
        if bits & mask == mask {
            bits -= mask;
            names.insert(0, name);
        }
    }
    if names.is_empty() { "None".to_owned() } else { names.join(", ") }
}

/// The result of `getcontractstate`.
pub fn contract(contract: &Contract) -> Value {
    let token = |token: &MethodToken| {
        json!({
            "hash": token.hash,
            "method": token.method,
            "paramcount": token.parameter_count,
            "hasreturnvalue": token.has_result,
            "callflags": call_flags(token.call_flags),
        })
    };
    let nef = &contract.nef;
    json!({
        "id": contract.id,
        "updatecounter": contract.update_counter,
        "hash": contract.hash,
        "nef": {
            "magic": u32::from_le_bytes(*b"NEF3"),
            "compiler": nef.compiler,
            "source": nef.source,
            "tokens": nef.tokens.iter().map(token).collect::<Value>(),
            "script": base64(&nef.script),
            "checksum": nef.checksum(),
        },
        "manifest": contract.manifest,
    })
}
