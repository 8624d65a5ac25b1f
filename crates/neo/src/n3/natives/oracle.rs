//! `OracleContract`: requests for outside data, and the callbacks that deliver the responses.

use pila_neo_format::{Dialect, Hash, Hash160, Hash256, hash160};
use pila_neovm::{Fault, Inspect};

use super::{
    ORACLE, Role, Table, USUAL, designated, gas, policy,
    slots::{Slot, number},
};
use crate::{
    Value,
    n3::{
        Block, Contract,
        engine::{Callback, Done, Flags, InteropContext, ensure},
        serialization::{deserialize, serialize_item},
    },
    storage::Storage,
    value::values,
};

pub(super) const ID: i32 = -9;

const PRICE: Slot = Slot(ID, 5);
/// By the hash of a URL.
const IDS_FOR_URL: Slot = Slot(ID, 6);
const REQUEST: Slot = Slot(ID, 7);
const NEXT_ID: Slot = Slot(ID, 9);

const MAX_USER_DATA: usize = 512;
const MAX_FOR_ONE_URL: usize = 256;
const LEAST_GAS_FOR_RESPONSE: i64 = 10_000_000;

pub(super) const TABLE: Table = Table {
    name: "OracleContract",
    id: ID,
    standards: &["NEP-30"],
    events: &[
        "OracleRequest(Id: Integer, RequestContract: Hash160, Url: String, Filter: String)",
        "OracleResponse(Id: Integer, OriginalTx: Hash256)",
    ],
    methods: &[
        ("getPrice() Integer", USUAL, Flags::READ, |ic| Ok(PRICE.number(ic.storage()).into())),
        ("setPrice(price: Integer)", USUAL, Flags::STATES, |ic| {
            policy::set(ic, PRICE, 1..=i64::MAX as u64)
        }),
        (
            "request(url: String, filter: String, callback: String, userData: Any, gasForResponse: Integer)",
            0,
            Flags::STATES_AND_NOTIFY,
            add_request,
        ),
        ("finish()", 0, Flags::ALL, finish),
        ("verify() Boolean", USUAL, Flags::NONE, |ic| {
            Ok(ic.engine.transaction().is_ok_and(|tx| tx.oracle_response().is_some()).into())
        }),
    ],
};

/// A contract's request that has no answer yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OracleRequest {
    /// The transaction that made it, or that made the first of a chain of requests.
    pub original_transaction: Hash256,
    /// The GAS for the response transaction's system fee and network fee together, in datoshi.
    pub gas_for_response: u64,
    /// The URL to fetch.
    pub url: String,
    /// A JSONPath to apply to the response.
    pub filter: Option<String>,
    /// The contract that made the request.
    pub contract: Hash160,
    method: String,
    user_data: Vec<u8>,
}

pub(super) fn initialize(storage: &mut Storage) {
    NEXT_ID.set_integer(storage, &[], 0);
    PRICE.set_integer(storage, &[], 50_000_000);
}

pub(crate) fn next_id(storage: &Storage) -> u64 {
    NEXT_ID.number(storage)
}

pub(crate) fn request(storage: &Storage, id: u64) -> Option<OracleRequest> {
    REQUEST.record(storage, &id.to_be_bytes(), |fields| {
        let [original, gas, url, filter, contract, method, user_data] = fields else { return None };
        let text = |value: &Value| String::from_utf8(value.bytes()?.to_vec()).ok();
        Some(OracleRequest {
            original_transaction: Hash(original.bytes()?.try_into().ok()?),
            gas_for_response: number(gas)?,
            url: text(url)?,
            filter: text(filter),
            contract: contract.hash160()?,
            method: text(method)?,
            user_data: user_data.bytes()?.to_vec(),
        })
    })
}

/// The pending requests with their ids, oldest first.
pub(crate) fn requests(storage: &Storage) -> impl Iterator<Item = (u64, OracleRequest)> {
    storage.scan(&REQUEST.key(&[]), false).filter_map(|(key, _)| {
        let id = u64::from_be_bytes(Slot::rest(&key).try_into().ok()?);
        Some((id, request(storage, id)?))
    })
}

/// Edits the list of a URL's pending requests, and returns its new length.
fn edit_ids(storage: &mut Storage, url: &str, edit: impl FnOnce(&mut Vec<Value>)) -> Done<usize> {
    let key = hash160(url.as_bytes()).0;
    let mut ids = IDS_FOR_URL.record(storage, &key, |ids| Some(ids.to_vec())).unwrap_or_default();
    edit(&mut ids);
    let count = ids.len();
    if count == 0 {
        IDS_FOR_URL.remove(storage, &key)
    } else {
        IDS_FOR_URL.set_record(storage, &key, &Value::Array(ids))?
    }
    Ok(count)
}

fn add_request(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (url, filter, method): (String, Option<String>, String) =
        (ic.argument(0)?, ic.argument(1)?, ic.argument(2)?);
    let (user_data, gas): (_, i64) = (ic.argument(3)?, ic.argument(4)?);
    ensure(url.len() <= 256, "the URL has more than 256 bytes")?;
    ensure(
        filter.as_ref().is_none_or(|filter| filter.len() <= 128),
        "the filter has more than 128 bytes",
    )?;
    ensure(
        method.len() <= 32 && !method.starts_with('_'),
        "the callback's name has more than 32 bytes, or starts with _",
    )?;
    ensure(gas >= LEAST_GAS_FOR_RESPONSE, "the response needs at least 0.1 GAS")?;
    let price = PRICE.number(ic.storage());
    ic.vm.charge_datoshi(price)?;
    ic.vm.charge_datoshi(gas.unsigned_abs())?;
    gas::mint(ic, *ORACLE, gas.into(), false)?;

    let contract =
        ic.frame().caller.filter(|&caller| Contract::load(ic.storage(), caller).is_some());
    let contract = contract.ok_or(Fault::Invalid("only a deployed contract may ask the oracle"))?;
    let tx = ic.engine.transaction()?.clone();
    let user_data = serialize_item(ic.vm.heap(), user_data, MAX_USER_DATA)?.1;
    let storage = ic.storage();
    let answered = tx.oracle_response().and_then(|(id, ..)| request(storage, id));
    let id = NEXT_ID.number(storage);
    let original = answered.map_or_else(|| tx.hash(), |it| it.original_transaction);
    NEXT_ID.add(storage, &[], &1.into());
    let fields = values![original, gas, &url[..], filter.clone(), contract, method, user_data];
    REQUEST.set_record(storage, &id.to_be_bytes(), &Value::Array(fields))?;
    ensure(
        edit_ids(storage, &url, |ids| ids.push(id.into()))? <= MAX_FOR_ONE_URL,
        "too many requests wait for this URL",
    )?;
    ic.emit(*ORACLE, "OracleRequest", values![id, contract, url, filter]).map(Value::from)
}

fn finish(ic: &mut InteropContext<'_>) -> Done<Value> {
    ensure(
        ic.vm.depth() == 2 && ic.invocation_count() == 1,
        "only an oracle's transaction may finish a request, and once",
    )?;
    let tx = ic.engine.transaction()?.clone();
    let (id, code, result) =
        tx.oracle_response().ok_or(Fault::Invalid("the transaction is no oracle's response"))?;
    let request = request(ic.storage(), id).ok_or(Fault::Invalid("there is no such request"))?;
    ic.emit(*ORACLE, "OracleResponse", values![id, request.original_transaction])?;
    let values = values![request.url, deserialize(&request.user_data)?, code as u8, result];
    ic.then(move |ic| {
        let arguments = values.into_iter().map(|value| ic.item(value)).collect::<Done<_>>()?;
        ic.call_back(Callback {
            caller: *ORACLE,
            contract: request.contract,
            method: &request.method,
            arguments,
            has_result: false,
        })
    });
    Ok(Value::Null)
}

/// Removes the requests that a block answered. Each request's price goes to one oracle, chosen by
/// the request's id.
pub(super) fn finish_requests(ic: &mut InteropContext<'_>, block: &Block) -> Done {
    let mut answered = Vec::new();
    let storage = ic.storage();
    for (id, ..) in block.transactions.iter().filter_map(|tx| tx.oracle_response()) {
        if let Some(request) = request(storage, id) {
            REQUEST.remove(storage, &id.to_be_bytes());
            edit_ids(storage, &request.url, |ids| ids.retain(|own| *own != id.into()))?;
            answered.push(id);
        }
    }
    if answered.is_empty() {
        return Ok(());
    }
    let nodes = designated(storage, Role::Oracle, block.header.index);
    let price = PRICE.integer(storage, &[]);
    for (index, node) in (0..).zip(&nodes) {
        let count = answered.iter().filter(|&id| id % nodes.len() as u64 == index).count();
        gas::mint(ic, node.account(Dialect::N3), &price * count, false)?;
    }
    Ok(())
}
