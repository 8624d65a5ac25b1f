//! What an account holds, and what it has sent and received.

use std::collections::{BTreeMap, HashMap};

use alloy_primitives::hex;
use pila_neo::{
    Value as Item,
    n3::{
        GAS, Invocation, Ledger, NEO, Standard,
        rpc::views::{address, base64},
    },
};
use pila_neo_format::{Argument, Dialect, Hash160, Hash256, ScriptBuilder};
use pila_neovm::DATOSHI_PER_GAS;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Unknown, invoke::invocation, parameters::Parameters};
use crate::{
    RpcError,
    interrupt::should_stop,
    jsonrpc::{Reply, Result, reply},
    limits,
    neo::{NeoNode, now, rpc::Request},
};

const WEEK_IN_MILLISECONDS: u64 = 7 * 86_400_000;

/// The limit for each call of a token. One request calls many tokens, any of which may loop forever.
const GAS_PER_TOKEN_CALL: u64 = DATOSHI_PER_GAS;

/// A token's contract, which is asked for whatever it keeps in a form of its own.
struct Token<'a> {
    node: &'a NeoNode,
    ledger: &'a Ledger,
    hash: Hash160,
}

impl Token<'_> {
    /// Null if it faults.
    fn ask(&self, method: &str, arguments: &[Argument]) -> Result<Item> {
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(self.hash, method, arguments);
        let invocation = Invocation {
            gas_limit: GAS_PER_TOKEN_CALL,
            ..invocation(self.node, self.ledger, script.finish())?
        };
        Ok(self
            .ledger
            .invoke_until(&invocation, &should_stop)?
            .execution
            .stack
            .pop()
            .and_then(Result::ok)
            .unwrap_or_default())
    }

    /// `None` if it has been destroyed.
    fn describe(&self) -> Result<Option<Value>> {
        let Some(contract) = self.ledger.contract(self.hash)? else { return Ok(None) };
        let symbol = self.ask("symbol", &[])?;
        let decimals = self.ask("decimals", &[])?.integer().unwrap_or_default();
        let symbol = String::from_utf8_lossy(symbol.bytes().unwrap_or_default());
        Ok(Some(
            json!({ "assethash": self.hash, "name": contract.manifest.name, "symbol": symbol, "decimals": decimals.to_string() }),
        ))
    }

    /// `None` if the account holds none.
    fn balance(&self, arguments: &[Argument]) -> Result<Option<String>> {
        Ok(self
            .ask("balanceOf", arguments)?
            .integer()
            .filter(|it| it.bits() > 0)
            .map(|it| it.to_string()))
    }

    fn share_of(&self, account: Hash160, id: &[u8], is_divisible: bool) -> Result<Option<String>> {
        if is_divisible {
            return self.balance(&[account.into(), id.into()]);
        }
        Ok((self.ask("ownerOf", &[id.into()])?.hash160() == Some(account)).then(|| "1".to_owned()))
    }
}

/// The assets and tokens that an account may hold, in order, each with the last block that moved it.
fn holdings(
    node: &NeoNode,
    ledger: &Ledger,
    standard: Standard,
    account: Hash160,
) -> Result<Vec<(Hash160, Vec<u8>, u32)>> {
    let own = ledger.holdings(standard, account, limits::TOKEN_RESULTS)?;
    let Some((upstream, fork)) = node.upstream.as_ref().zip(ledger.fork()) else { return Ok(own) };
    let forked_at = fork.point().index;
    let natives = [*NEO, *GAS].into_iter().filter(|_| standard == Standard::Nep17);
    let remote = upstream.holdings(standard, account)?.into_iter();
    // Of two entries for one token, the later replaces the earlier.
    let all: BTreeMap<_, _> = natives
        .map(|asset| (asset, Vec::new(), forked_at))
        .chain(remote.map(|(asset, token, block)| (asset, token, block.min(forked_at))))
        .chain(own)
        .map(|(asset, token, block)| ((asset, token), block))
        .collect();
    let all = all.into_iter().map(|((asset, token), block)| (asset, token, block));
    Ok(all.take(limits::TOKEN_RESULTS).collect())
}

pub(super) fn unclaimed_gas(request: &Request<'_>) -> Reply {
    let account = request.account(0)?;
    reply(
        json!({ "unclaimed": request.node.ledger()?.unclaimed_gas(account)?.to_string(), "address": address(account) }),
    )
}

pub(super) fn nep17_balances(request: &Request<'_>) -> Reply {
    let ledger = &request.node.ledger()?;
    let account = request.account(0)?;
    let mut balances = Vec::new();
    for (hash, _, block) in holdings(request.node, ledger, Standard::Nep17, account)? {
        let token = Token { node: request.node, ledger, hash };
        if let Some((amount, mut json)) = token.balance(&[account.into()])?.zip(token.describe()?) {
            (json["amount"], json["lastupdatedblock"]) = (amount.into(), block.into());
            balances.push(json);
        }
    }
    reply(json!({ "address": address(account), "balance": balances }))
}

pub(super) fn nep11_balances(request: &Request<'_>) -> Reply {
    let ledger = &request.node.ledger()?;
    let account = request.account(0)?;
    let mut balances = Vec::new();
    for of_asset in
        holdings(request.node, ledger, Standard::Nep11, account)?.chunk_by(|a, b| a.0 == b.0)
    {
        let token = Token { node: request.node, ledger, hash: of_asset[0].0 };
        let mut held = Vec::new();
        let Some(mut json) = token.describe()? else { continue };
        for (_, id, block) in of_asset {
            let amount = token.share_of(account, id, json["decimals"] != "0")?;
            held.extend(amount.map(|amount| json!({ "tokenid": hex::encode(id), "amount": amount, "lastupdatedblock": block })));
        }
        if !held.is_empty() {
            json["tokens"] = held.into();
            balances.push(json);
        }
    }
    reply(json!({ "address": address(account), "balance": balances }))
}

#[derive(Serialize)]
struct TransferLists<'a> {
    address: String,
    sent: Vec<ListedTransfer<'a>>,
    received: Vec<ListedTransfer<'a>>,
}

#[derive(Serialize)]
struct ListedTransfer<'a> {
    timestamp: u64,
    assethash: Hash160,
    transferaddress: Option<&'a str>,
    amount: String,
    blockindex: u32,
    transfernotifyindex: u32,
    txhash: Hash256,
    #[serde(skip_serializing_if = "Option::is_none")]
    tokenid: Option<String>,
}

/// By default those of the last week.
fn transfers(request: &Request<'_>, standard: Standard) -> Reply {
    let ledger = request.node.ledger()?;
    let account = request.account(0)?;
    let start =
        request.optional_number(1)?.unwrap_or(now(&ledger)?.saturating_sub(WEEK_IN_MILLISECONDS));
    let end = request.optional_number(2)?.unwrap_or(u64::MAX);
    if end < start {
        return Err(RpcError::invalid_params("the end is before the start"));
    }
    let transfers = ledger.transfers(standard, account, start..=end, limits::TOKEN_RESULTS)?;
    // An address takes longer to write than the rest of a transfer, and most come many times.
    let mut addresses = HashMap::new();
    for other in transfers.iter().filter_map(|transfer| transfer.other) {
        addresses.entry(other).or_insert_with(|| address(other));
    }
    let mut lists = TransferLists { address: address(account), sent: vec![], received: vec![] };
    for transfer in &transfers {
        let list = if transfer.is_received { &mut lists.received } else { &mut lists.sent };
        list.push(ListedTransfer {
            timestamp: transfer.timestamp,
            assethash: transfer.asset,
            transferaddress: transfer.other.map(|other| &addresses[&other][..]),
            amount: transfer.amount.to_string(),
            blockindex: transfer.block,
            transfernotifyindex: transfer.index,
            txhash: transfer.container,
            tokenid: (standard == Standard::Nep11).then(|| hex::encode(&transfer.token)),
        });
    }
    reply(lists)
}

pub(super) fn nep17_transfers(request: &Request<'_>) -> Reply {
    transfers(request, Standard::Nep17)
}

pub(super) fn nep11_transfers(request: &Request<'_>) -> Reply {
    transfers(request, Standard::Nep11)
}

pub(super) fn nep11_properties(request: &Request<'_>) -> Reply {
    const TEXTS: [&str; 4] = ["name", "description", "image", "tokenURI"];
    let ledger = &request.node.ledger()?;
    let id = hex::decode(request.required::<String>(1)?).map_err(RpcError::invalid_params)?;
    let token = Token { node: request.node, ledger, hash: request.contract(0, ledger)?.hash };
    let Item::Map(entries) = token.ask("properties", &[id[..].into()])? else {
        return Err(Unknown::StorageItem.into());
    };
    let property = |(name, value): &(Item, Item)| {
        let name = String::from_utf8_lossy(name.bytes()?).into_owned();
        let bytes = value
            .bytes()
            .map(Vec::from)
            .or_else(|| value.integer().map(|it| it.to_signed_bytes_le()));
        let shown = bytes.map(|bytes| {
            if TEXTS.contains(&&name[..]) {
                String::from_utf8_lossy(&bytes).into_owned()
            } else {
                base64(bytes)
            }
        });
        (shown.is_some() || *value == Item::Null).then(|| (name, shown.into()))
    };
    reply(entries.iter().filter_map(property).collect::<Map<_, _>>())
}
