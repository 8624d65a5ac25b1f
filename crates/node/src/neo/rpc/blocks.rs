//! Reading and sending blocks and transactions.

use pila_neo::{
    Encoding,
    n3::{Block, Header, Ledger, Transaction, rpc::views},
};
use pila_neo_format::Hash256;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{Unknown, parameters::Parameters};
use crate::{
    RpcError,
    interrupt::should_stop,
    jsonrpc::{Reply, Result, reply},
    neo::rpc::Request,
};

pub(super) fn hash(request: &Request<'_>) -> Reply {
    reply(request.node.ledger()?.header(request.number(0)?)?.ok_or(Unknown::Height)?.hash())
}

fn named_header(request: &Request<'_>, ledger: &Ledger) -> Result<Header> {
    Ok(ledger.header(request.block_index(0, ledger)?)?.ok_or(Unknown::Block)?)
}

fn placed_header(ledger: &Ledger, header: &Header, size: usize) -> Result<Value> {
    let mut json = views::header(header, size);
    json["confirmations"] = (ledger.head().index - header.index + 1).into();
    if let Some(next) = ledger.header(header.index + 1)? {
        json["nextblockhash"] = json!(next.hash());
    }
    Ok(json)
}

pub(super) fn header(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let header = named_header(request, &ledger)?;
    let bytes = header.to_bytes();
    if request.flag(1)? {
        reply(placed_header(&ledger, &header, bytes.len())?)
    } else {
        reply(views::base64(bytes))
    }
}

pub(super) fn block(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let block = ledger.block(named_header(request, &ledger)?.index)?.ok_or(Unknown::Block)?;
    let bytes = block.to_bytes();
    if !request.flag(1)? {
        return reply(views::base64(bytes));
    }
    let mut json = placed_header(&ledger, &block.header, bytes.len())?;
    json["tx"] = block.transactions.iter().map(views::transaction).collect();
    reply(json)
}

/// A transaction in a block, with the block's index. A fork does not ask its chain for one that was pooled.
fn mined(ledger: &Ledger, hash: Hash256, was_pooled: bool) -> Result<Option<(Transaction, u32)>> {
    if was_pooled && !ledger.has_mined(hash)? { Ok(None) } else { Ok(ledger.transaction(hash)?) }
}

pub(super) fn transaction(request: &Request<'_>) -> Reply {
    let hash = request.hash(0)?;
    let (pooled, ledger) = request.node.find_pooled(hash)?;
    let (mined, height) = mined(&ledger, hash, pooled.is_some())?.unzip();
    let tx = mined.or(pooled).ok_or(Unknown::Transaction)?;
    if !request.flag(1)? {
        return reply(views::base64(tx.to_bytes()));
    }
    let mut json = views::transaction(&tx);
    if let Some(height) = height {
        let header = ledger.header(height)?.ok_or(Unknown::Block)?;
        json["blockhash"] = json!(header.hash());
        json["confirmations"] = (ledger.head().index - height + 1).into();
        json["blocktime"] = header.timestamp.into();
    }
    reply(json)
}

pub(super) fn transaction_height(request: &Request<'_>) -> Reply {
    let hash = request.hash(0)?;
    let (pooled, ledger) = request.node.find_pooled(hash)?;
    reply(mined(&ledger, hash, pooled.is_some())?.ok_or(Unknown::Transaction)?.1)
}

#[derive(Deserialize)]
struct Triggered {
    trigger: String,
}

/// An execution may nest too deeply to be parsed, so each is passed on as text.
pub(super) fn application_log(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let hash = request.hash(0)?;
    let trigger = request.optional::<String>(1)?;
    let stored = ledger.executions(hash)?.ok_or(Unknown::ScriptContainer)?;
    let trigger = trigger.filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case("All"));
    let executions: Vec<&RawValue> = serde_json::from_slice(&stored)?;
    // A block has two executions, and a transaction one.
    let name = if executions.len() > 1 { "blockhash" } else { "txid" };
    let is_wanted = |json: &&str| {
        trigger.as_ref().is_none_or(|wanted| {
            serde_json::from_str::<Triggered>(json)
                .is_ok_and(|it| it.trigger.eq_ignore_ascii_case(wanted))
        })
    };
    let wanted: Vec<_> = executions.into_iter().map(RawValue::get).filter(is_wanted).collect();
    Ok(RawValue::from_string(format!(
        r#"{{"{name}":"{hash}","executions":[{}]}}"#,
        wanted.join(",")
    ))?)
}

pub(super) fn pool(request: &Request<'_>) -> Reply {
    let height = request.node.ledger()?.head().index;
    let hashes = request.node.pooled_hashes();
    reply(if request.flag(0)? {
        json!({ "height": height, "verified": hashes, "unverified": [] })
    } else {
        json!(hashes)
    })
}

pub(super) fn network_fee(request: &Request<'_>) -> Reply {
    let tx = request.unsigned_transaction(0)?;
    let ledger = request.node.ledger()?.impersonating(request.node.impersonated.lock().clone());
    reply(json!({ "networkfee": ledger.network_fee_until(&tx, &should_stop)?.to_string() }))
}

pub(super) fn send(request: &Request<'_>) -> Reply {
    let node = request.node;
    let tx = request.decoded::<Transaction>(0)?;
    let hash = tx.hash();
    let impersonated = node.impersonated.lock().clone();
    node.submit(tx, impersonated)?;
    reply(json!({ "hash": hash }))
}

pub(super) fn submit(request: &Request<'_>) -> Reply {
    let block: Block = request.decoded(0)?;
    request.write_neo(|ledger, _| {
        if ledger.header(block.header.index)?.is_some_and(|own| own.hash() == block.header.hash()) {
            return Err(RpcError::new(-501, "Inventory already exists"));
        }
        ledger.verify_seal(&block.header)?;
        Ok((ledger.execute(&block)?.0, ()))
    })?;
    reply(json!({ "hash": block.header.hash() }))
}

/// All that a transaction read when it ran, for a debugger to run it again.
pub(super) fn replay(request: &Request<'_>) -> Reply {
    reply(request.node.ledger()?.replay_until(request.hash(0)?, &should_stop)?)
}
