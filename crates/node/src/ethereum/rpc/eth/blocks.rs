//! Blocks, transactions and receipts.

use alloy_consensus::ReceiptEnvelope;
use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, Sealable, U64};
use pila_ethereum::{Block, Header, Ledger, SealedHeader, SignedTransaction};
use serde_json::json;

use crate::{
    ethereum::{
        EthereumNode,
        rpc::{Hash, Request, lookup::find_block, views, views::ReceiptView},
    },
    jsonrpc::{Reply, Result, reply},
};

/// Answers about the block that the first parameter names, or with null if there is none.
pub(super) fn about_block(
    request: &Request<'_>,
    answer: impl FnOnce(&Ledger, &Block) -> Reply,
) -> Reply {
    match find_block(request.node, request.required_block(0)?)? {
        Some((ledger, block)) => answer(&ledger, &block),
        None => reply(()),
    }
}

pub(crate) fn number(request: &Request<'_>) -> Reply {
    reply(U64::from(request.node.ledger()?.head().number))
}

pub(crate) fn block(request: &Request<'_>) -> Reply {
    let is_whole = request.optional(1)?.unwrap_or(false);
    about_block(request, |_, block| reply(views::block(request.node, block, is_whole)))
}

pub(crate) fn receipts(request: &Request<'_>) -> Reply {
    about_block(request, |ledger, block| {
        let receipts = ledger.receipts(block.header.number)?;
        reply(
            views::receipts(request.node, ledger, block, &receipts)
                .map(|view| view())
                .collect::<Vec<_>>(),
        )
    })
}

pub(crate) fn transaction_count(request: &Request<'_>) -> Reply {
    about_block(request, |_, block| reply(U64::from(block.senders.len())))
}

pub(crate) fn uncle_count(request: &Request<'_>) -> Reply {
    about_block(request, |_, block| reply(U64::from(block.body.ommers.len())))
}

pub(crate) fn uncle(request: &Request<'_>) -> Reply {
    let index: usize = request.number(1)?;
    about_block(request, |_, block| {
        let uncle = block.body.ommers.get(index).cloned();
        let uncle = uncle.map(|header| Block::empty(SealedHeader::foreign(header.seal_slow())));
        reply(uncle.as_ref().map(|uncle| views::block(request.node, uncle, false)))
    })
}

pub(crate) fn transaction_at(request: &Request<'_>) -> Reply {
    let index = request.number(1)?;
    about_block(request, |_, block| {
        let found = block.transactions().nth(index);
        reply(
            found.map(|(tx, sender)| views::transaction(tx, sender, Some((&block.header, index)))),
        )
    })
}

pub(crate) fn raw_transaction_at(request: &Request<'_>) -> Reply {
    let index: usize = request.number(1)?;
    about_block(request, |_, block| {
        reply(block.body.transactions.get(index).map(|tx| Bytes::from(tx.encoded_2718())))
    })
}

/// Erigon's method, which anvil answers with the whole block.
pub(crate) fn header(request: &Request<'_>) -> Reply {
    about_block(request, |_, block| reply(views::block(request.node, block, false)))
}

type Found = (SignedTransaction, Address, Option<(SealedHeader, usize)>);

/// The transaction that the first parameter names, whether it is mined or in the mempool.
fn find_transaction(request: &Request<'_>) -> Result<Option<Found>> {
    let Hash(hash) = request.required(0)?;
    let (ledger, pooled) = request.node.mempool.find(request.node, hash)?;
    Ok(match request.node.recent_blocks.find(&ledger, hash)? {
        Some((mined, index)) => {
            let Block { header, body, senders } = &mined.block;
            Some((body.transactions[index].clone(), senders[index], Some((header.clone(), index))))
        }
        None => pooled.map(|pooled| (pooled.tx, pooled.sender, None)),
    })
}

pub(crate) fn transaction(request: &Request<'_>) -> Reply {
    reply(find_transaction(request)?.map(|(tx, sender, place)| {
        views::transaction(&tx, sender, place.as_ref().map(|(header, index)| (header, *index)))
    }))
}

pub(crate) fn raw_transaction(request: &Request<'_>) -> Reply {
    reply(find_transaction(request)?.map(|(tx, ..)| Bytes::from(tx.encoded_2718())))
}

pub(super) fn find_receipt(
    node: &EthereumNode,
    ledger: &Ledger,
    hash: B256,
) -> Result<Option<ReceiptView>> {
    let Some((mined, index)) = node.recent_blocks.find(ledger, hash)? else { return Ok(None) };
    Ok(views::receipts(node, ledger, &mined.block, mined.receipts(ledger)?)
        .nth(index)
        .map(|view| view()))
}

pub(crate) fn receipt(request: &Request<'_>) -> Reply {
    reply(find_receipt(request.node, &request.node.ledger()?, request.required::<Hash>(0)?.0)?)
}

pub(crate) fn raw_header(request: &Request<'_>) -> Reply {
    about_block(request, |_, block| reply(Bytes::from(alloy_rlp::encode::<&Header>(&block.header))))
}

pub(crate) fn raw_block(request: &Request<'_>) -> Reply {
    about_block(request, |_, block| reply(Bytes::from(alloy_rlp::encode(block.to_consensus()))))
}

pub(crate) fn raw_receipts(request: &Request<'_>) -> Reply {
    about_block(request, |ledger, block| {
        let typed = block.body.transactions.iter().zip(ledger.receipts(block.header.number)?);
        let typed = typed.map(|(tx, receipt)| ReceiptEnvelope::from_typed(tx.tx_type(), receipt));
        reply(typed.map(|receipt| json!(Bytes::from(receipt.encoded_2718()))).collect::<Vec<_>>())
    })
}
