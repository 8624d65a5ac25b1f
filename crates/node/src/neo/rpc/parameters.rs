//! Parameters in the forms that Neo's clients send.

use std::{fmt::Display, str::FromStr, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use num_bigint::BigInt;
use pila_neo::{
    Encoding, PublicKey, Witness,
    n3::{Condition, Contract, Ledger, Rule, Scopes, Signer, Transaction},
};
use pila_neo_format::{Argument, Dialect, FormatError, Hash160, Hash256, binary::Reader};
use serde::Deserialize;
use serde_json::Value;

use super::Unknown;
use crate::{RpcError, jsonrpc::Result, neo::rpc::Request};

/// An integer of 32 bytes has 78 digits.
const MAX_DIGITS: usize = 80;

pub(super) fn invalid(what: impl Display) -> RpcError {
    RpcError::invalid_params(format_args!("Invalid params - {what}"))
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| invalid("a string is missing"))
}

fn parse<T: FromStr<Err: Display>>(value: &Value) -> Result<T> {
    text(value)?.parse().map_err(invalid)
}

fn base64(value: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text(value)?).map_err(|_| invalid("the bytes are not in base64"))
}

/// An address, or a hash.
fn account(value: &Value) -> Result<Hash160> {
    if text(value)?.len() == 34 {
        Hash160::from_address(text(value)?, Dialect::N3).map_err(invalid)
    } else {
        parse(value)
    }
}

/// Null is an empty list.
fn list<T>(value: &Value, item: impl FnMut(&Value) -> Result<T>) -> Result<Vec<T>> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => items.iter().map(item).collect(),
        _ => Err(invalid("an array is missing")),
    }
}

fn truth(value: &Value) -> Result<bool> {
    match value {
        Value::Null => Ok(false),
        Value::Bool(truth) => Ok(*truth),
        Value::Number(number) => Ok(number.as_f64() != Some(0.0)),
        _ => text(value)?.to_lowercase().parse().map_err(invalid),
    }
}

fn integer(value: &Value) -> Result<BigInt> {
    let digits = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let number =
        Some(digits).filter(|it| it.len() <= MAX_DIGITS).and_then(|it| it.parse::<BigInt>().ok());
    number
        .filter(|it| it.to_signed_bytes_le().len() <= 32)
        .ok_or_else(|| invalid("not an integer of up to 32 bytes"))
}

/// Read without making a map, as every call has several.
#[derive(Deserialize)]
struct Parameter {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    value: Value,
}

pub(super) fn argument(parameter: &Value) -> Result<Argument> {
    typed_argument(text(&parameter["type"])?, &parameter["value"])
}

fn typed_argument(kind: &str, value: &Value) -> Result<Argument> {
    Ok(match &kind.to_ascii_lowercase()[..] {
        _ if value.is_null() => Argument::Null,
        "boolean" => truth(value)?.into(),
        "integer" => integer(value)?.into(),
        "bytearray" | "signature" => Argument::Bytes(base64(value)?),
        "string" => text(value)?.into(),
        "hash160" => account(value)?.into(),
        "hash256" => parse::<Hash256>(value)?.into(),
        "publickey" => parse::<PublicKey>(value)?.as_bytes().into(),
        "array" => Argument::Array(list(value, argument)?),
        "map" => Argument::Map(list(value, |entry| {
            Ok((argument(&entry["key"])?, argument(&entry["value"])?))
        })?),
        _ => return Err(invalid("no value of this type can be passed")),
    })
}

fn condition(json: &Value) -> Result<Condition> {
    Ok(match text(&json["type"])? {
        "Boolean" => Condition::Boolean(truth(&json["expression"])?),
        "Not" => Condition::Not(condition(&json["expression"])?.into()),
        "And" => Condition::And(list(&json["expressions"], condition)?),
        "Or" => Condition::Or(list(&json["expressions"], condition)?),
        "ScriptHash" => Condition::ScriptHash(parse(&json["hash"])?),
        "Group" => Condition::Group(parse(&json["group"])?),
        "CalledByEntry" => Condition::CalledByEntry,
        "CalledByContract" => Condition::CalledByContract(parse(&json["hash"])?),
        "CalledByGroup" => Condition::CalledByGroup(parse(&json["group"])?),
        _ => return Err(invalid("a witness condition's type is unknown")),
    })
}

fn rule(json: &Value) -> Result<Rule> {
    let allows = ["Deny", "Allow"].iter().position(|action| json["action"] == *action);
    Ok(Rule {
        allows: allows.ok_or_else(|| invalid("a rule's action is Allow or Deny"))? == 1,
        condition: condition(&json["condition"])?,
    })
}

fn signer(json: &Value) -> Result<(Signer, Witness)> {
    if json.is_string() {
        return Ok((Signer::new(account(json)?, Scopes::CalledByEntry), Witness::default()));
    }
    let own = json.get("signer").unwrap_or(json);
    let scopes = match own["scopes"].as_u64() {
        Some(bits) => u8::try_from(bits)
            .ok()
            .and_then(Scopes::from_bits)
            .ok_or_else(|| invalid("the scope is unknown"))?,
        None => parse(&own["scopes"])?,
    };
    let signer = Signer {
        account: account(&own["account"])?,
        scopes,
        contracts: list(&own["allowedcontracts"], parse)?,
        groups: list(&own["allowedgroups"], parse)?,
        rules: list(&own["rules"], rule)?,
    };
    let script = |name| {
        json.get("witness")
            .unwrap_or(json)
            .get(name)
            .filter(|it| !it.is_null())
            .map_or(Ok(Vec::new()), base64)
    };
    // Decoding the binary form checks all of Neo's limits, so they need no second check here.
    let signer = Signer::from_bytes(&signer.to_bytes()).map_err(invalid)?;
    Ok((
        signer,
        Witness { invocation: script("invocation")?, verification: script("verification")? },
    ))
}

/// What Neo's methods read from a request.
pub(super) trait Parameters {
    /// Null if it is absent.
    fn json(&self, at: usize) -> Result<Value>;

    fn flag(&self, at: usize) -> Result<bool> {
        truth(&self.json(at)?)
    }

    fn bytes(&self, at: usize) -> Result<Vec<u8>> {
        base64(&self.json(at)?)
    }

    fn optional_bytes(&self, at: usize) -> Result<Option<Vec<u8>>> {
        Some(self.json(at)?).filter(|json| !json.is_null()).as_ref().map(base64).transpose()
    }

    fn integer(&self, at: usize) -> Result<BigInt> {
        integer(&self.json(at)?)
    }

    /// A transaction that may lack some or all of its witnesses.
    fn unsigned_transaction(&self, at: usize) -> Result<Transaction> {
        let read = |reader: &mut Reader<'_>| {
            let mut tx = Transaction::read_unsigned(reader)?;
            let count = if reader.0.is_empty() {
                0
            } else {
                reader.length(tx.signers.len(), "the witnesses")?
            };
            tx.witnesses = (0..count).map(|_| Witness::read(reader)).collect::<Result<_, _>>()?;
            Ok::<_, FormatError>(tx)
        };
        read(&mut Reader(&self.bytes(at)?)).map_err(RpcError::invalid_params)
    }

    /// A block's index, which may be given by the block's hash.
    fn block_index(&self, at: usize, ledger: &Ledger) -> Result<u32>;

    fn decoded<T: Encoding>(&self, at: usize) -> Result<T> {
        T::from_bytes(&self.bytes(at)?).map_err(invalid)
    }

    fn hash(&self, at: usize) -> Result<Hash256> {
        parse(&self.json(at)?)
    }

    fn account(&self, at: usize) -> Result<Hash160> {
        account(&self.json(at)?)
    }

    fn arguments(&self, at: usize) -> Result<Vec<Argument>>;

    fn signers(&self, at: usize) -> Result<(Vec<Signer>, Vec<Witness>)> {
        let json = self.json(at)?;
        if json.as_array().is_some_and(|signers| signers.len() > 16) {
            return Err(invalid("there may be 16 signers"));
        }
        Ok(list(&json, signer)?.into_iter().unzip())
    }

    /// [`Self::contract`]'s hash. A hash or an address is taken as it is, even if no contract has it.
    fn contract_hash(&self, at: usize, ledger: &Ledger) -> Result<Hash160> {
        self.account(at).or_else(|_| self.contract(at, ledger).map(|contract| contract.hash))
    }

    /// By its hash, its address, its id or its name.
    fn contract(&self, at: usize, ledger: &Ledger) -> Result<Arc<Contract>> {
        let json = self.json(at)?;
        let id = json.as_i64().or_else(|| json.as_str()?.parse().ok());
        let found = match (account(&json), id) {
            (Ok(hash), _) => ledger.contract(hash)?,
            (_, Some(id)) => id.try_into().map_or(Ok(None), |id| ledger.contract_by_id(id))?,
            _ => ledger.contract_named(text(&json)?)?,
        };
        Ok(found.ok_or(Unknown::Contract)?)
    }
}

impl Parameters for Request<'_> {
    fn json(&self, at: usize) -> Result<Value> {
        Ok(self.optional(at)?.unwrap_or_default())
    }

    fn block_index(&self, at: usize, ledger: &Ledger) -> Result<u32> {
        if self.json(at)?.as_str().is_some_and(|text| text.len() >= 64) {
            Ok(ledger.index_of(self.hash(at)?)?.ok_or(Unknown::Block)?)
        } else {
            self.number(at)
        }
    }

    fn arguments(&self, at: usize) -> Result<Vec<Argument>> {
        let parameters: Vec<Parameter> = self.optional(at)?.unwrap_or_default();
        parameters.iter().map(|it| typed_argument(&it.kind, &it.value)).collect()
    }
}
