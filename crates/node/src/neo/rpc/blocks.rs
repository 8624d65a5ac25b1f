//! Reading and sending blocks and transactions.

use pila_neo::{
    Encoding, Witness,
    n3::{Block, Header, Ledger, Transaction, rpc::views},
};
use pila_neo_format::binary::Reader;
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
    let is_hash = request.json(0)?.as_str().is_some_and(|text| text.len() >= 64);
    let index = if is_hash { ledger.index_of(request.hash(0)?)? } else { Some(request.number(0)?) };
    Ok(ledger.header(index.ok_or(Unknown::Block)?)?.ok_or(Unknown::Block)?)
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

pub(super) fn transaction(request: &Request<'_>) -> Reply {
    let node = request.node;
    let hash = request.hash(0)?;
    // The mempool is read first, as a transaction leaves it only once its block can be seen.
    let pooled = node.mempool.as_ref().and_then(|mempool| mempool.find(hash));
    let ledger = node.ledger()?;
    let (mined, height) = ledger.transaction(hash)?.unzip();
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
    reply(request.node.ledger()?.transaction(request.hash(0)?)?.ok_or(Unknown::Transaction)?.1)
}

/// An execution may nest too deeply to be parsed, so each is passed on as text.
pub(super) fn application_log(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let hash = request.hash(0)?;
    let trigger = request.optional::<String>(1)?;
    let stored = ledger.executions(hash)?.ok_or(Unknown::ScriptContainer)?;
    let start = trigger
        .filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case("All"))
        .map(|it| format!(r#"{{"trigger":"{it}""#))
        .unwrap_or_default();
    let executions: Vec<&RawValue> = serde_json::from_slice(&stored)?;
    let is_wanted =
        |json: &&str| json.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(&start));
    let wanted: Vec<_> = executions.into_iter().map(RawValue::get).filter(is_wanted).collect();
    let name = if ledger.index_of(hash)?.is_some() { "blockhash" } else { "txid" };
    Ok(RawValue::from_string(format!(
        r#"{{"{name}":"{hash}","executions":[{}]}}"#,
        wanted.join(",")
    ))?)
}

/// Outside a cluster, a transaction is in a block before its sender is answered.
pub(super) fn pool(request: &Request<'_>) -> Reply {
    let height = request.node.ledger()?.head().index;
    let hashes = request.node.mempool.as_ref().map_or(Vec::new(), |mempool| mempool.hashes());
    reply(if request.flag(0)? {
        json!({ "height": height, "verified": hashes, "unverified": [] })
    } else {
        json!(hashes)
    })
}

pub(super) fn network_fee(request: &Request<'_>) -> Reply {
    let bytes = request.bytes(0)?;
    let read = |reader: &mut Reader<'_>| {
        let mut tx = Transaction::read_unsigned(reader)?;
        let count = if reader.0.is_empty() {
            0
        } else {
            reader.length(tx.signers.len(), "the witnesses")?
        };
        tx.witnesses = (0..count).map(|_| Witness::read(reader)).collect::<Result<_, _>>()?;
        Ok::<_, pila_neo_format::FormatError>(tx)
    };
    let tx = read(&mut Reader(&bytes)).map_err(RpcError::invalid_params)?;
    reply(
        json!({ "networkfee": request.node.ledger()?.network_fee_until(&tx, &should_stop)?.to_string() }),
    )
}

pub(super) fn send(request: &Request<'_>) -> Reply {
    let node = request.node;
    let tx = request.decoded::<Transaction>(0)?;
    let hash = tx.hash();
    node.submit(tx)?;
    reply(json!({ "hash": hash }))
}

pub(super) fn submit(request: &Request<'_>) -> Reply {
    let block: Block = request.decoded(0)?;
    request.write_neo(|ledger, _| {
        if ledger.index_of(block.header.hash())?.is_some() {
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
