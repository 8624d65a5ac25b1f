//! Finding transactions with no index: those of an address, a contract's creation, and a sender's with a
//! given nonce. In a fork, only the fork's own blocks are searched.

use std::ops::RangeInclusive;

use alloy_consensus::Transaction;
use alloy_primitives::{Address, U64};
use pila_ethereum::{Block, Error, Ledger, SealedHeader, SignedTransaction};
use pila_evm::AccountInfo;
use serde::Serialize;
use serde_json::json;

use super::{block_calls, otterscan::TimedReceipt};
use crate::{
    ethereum::{
        EthereumNode,
        rpc::{
            Request,
            views::{self, TransactionView},
        },
    },
    interrupt,
    jsonrpc::{Reply, Result, reply},
    limits,
};

/// The blocks that may have transactions of this chain's own.
fn own_blocks(ledger: &Ledger) -> Result<RangeInclusive<u64>> {
    Ok(ledger.first_header()?.number.saturating_add(1)..=ledger.head().number)
}

/// A block that came from a dump without its state cannot be run again.
fn can_be_traced(ledger: &Ledger, header: &SealedHeader) -> bool {
    header.has_known_state() && ledger.spec().forked_at < Some(header.number)
}

/// The callee, or the new contract.
fn recipient(tx: &SignedTransaction, sender: Address) -> Address {
    tx.to().unwrap_or_else(|| sender.create(tx.nonce()))
}

/// The indexes of a block's transactions that have a call from or to `address`.
fn involving(
    node: &EthereumNode,
    ledger: &Ledger,
    header: &SealedHeader,
    address: Address,
) -> Result<Vec<usize>> {
    if !can_be_traced(ledger, header) {
        let block = ledger.block_of(header.clone())?;
        let all = block.transactions().enumerate();
        let found = all.filter(|(_, (tx, from))| [*from, recipient(tx, *from)].contains(&address));
        return Ok(found.map(|(index, _)| index).collect());
    }
    let calls = block_calls::of_block(node, ledger, header)?;
    let found = calls.iter().enumerate().filter(|(_, calls)| {
        calls.iter().any(|call| call.from == address || call.to == Some(address))
    });
    Ok(found.map(|(index, _)| index).collect())
}

/// The newest transaction comes first, and so does the newest page.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    txs: Vec<TransactionView>,
    receipts: Vec<TimedReceipt>,
    first_page: bool,
    last_page: bool,
}

pub(crate) fn before(request: &Request<'_>) -> Reply {
    reply(search(request, true)?)
}

pub(crate) fn after(request: &Request<'_>) -> Reply {
    reply(search(request, false)?)
}

/// The parameters are an address, the block to start beyond (0 for the chain's end), and the length of a
/// page. A block is never split, so a page may be longer.
fn search(request: &Request<'_>, is_backwards: bool) -> Result<Page> {
    let node = request.node;
    let (address, start): (Address, u64) = (request.required(0)?, request.number(1)?);
    let length = request.number::<usize>(2)?.min(limits::LIST_LENGTH);
    let ledger = node.ledger()?;
    let (first, head) = own_blocks(&ledger)?.into_inner();
    let (headers, starts_at_end) = if is_backwards {
        let last = start.wrapping_sub(1).min(head);
        (Box::new(ledger.headers_back_from(last)) as Box<dyn Iterator<Item = _>>, last == head)
    } else {
        let next = start.saturating_add(1);
        (Box::new(ledger.headers_from(next.max(first))) as _, next <= first)
    };
    let mut page = Page::default();
    let mut reaches_end = true;
    for header in headers {
        let header: SealedHeader = header?;
        if header.number < first {
            break;
        }
        if page.txs.len() >= length {
            reaches_end = false;
            break;
        }
        interrupt::check()?;
        let indexes = involving(node, &ledger, &header, address)?;
        if !indexes.is_empty() {
            page.add(node, &ledger, &ledger.block_of(header)?, &indexes, is_backwards)?;
        }
    }
    (page.first_page, page.last_page) = (starts_at_end, reaches_end);
    if !is_backwards {
        page.txs.reverse();
        page.receipts.reverse();
        (page.first_page, page.last_page) = (reaches_end, starts_at_end);
    }
    Ok(page)
}

impl Page {
    /// `indexes` are in ascending order.
    fn add(
        &mut self,
        node: &EthereumNode,
        ledger: &Ledger,
        block: &Block,
        indexes: &[usize],
        is_backwards: bool,
    ) -> Result<()> {
        let start = self.txs.len();
        let timestamp = U64::from(block.header.timestamp);
        let receipts = ledger.receipts(block.header.number)?;
        let all = views::transactions(block).zip(views::receipts(node, ledger, block, &receipts));
        for (_, (tx, receipt)) in all.enumerate().filter(|it| indexes.binary_search(&it.0).is_ok())
        {
            self.txs.push(tx());
            self.receipts.push(TimedReceipt { receipt: receipt(), timestamp });
        }
        if is_backwards {
            self.txs[start..].reverse();
            self.receipts[start..].reverse();
        }
        Ok(())
    }
}

/// Finds the block whose transaction made `has_happened` true of an account, and returns what `find`
/// finds in it.
///
/// A binary search of the states usually gives that block. Edits can mislead it, and a dump's blocks have
/// no states, so if it fails every block is tried, newest first.
fn find_change<T>(
    ledger: &Ledger,
    address: Address,
    has_happened: impl Fn(AccountInfo) -> bool,
    find: impl Fn(SealedHeader) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let has_happened_by = |number| match ledger.state_at(number) {
        Err(Error::StateUnknown(_)) => Ok::<_, Error>(false),
        state => Ok(has_happened(state?.info(address)?.unwrap_or_default())),
    };
    let (first, head) = own_blocks(ledger)?.into_inner();
    if first > head || !has_happened_by(head)? {
        return Ok(None);
    }
    let (mut low, mut high) = (first, head);
    while low < high {
        let middle = low.midpoint(high);
        if has_happened_by(middle)? { high = middle } else { low = middle + 1 }
    }
    for header in ledger.header(low)?.map(Ok).into_iter().chain(ledger.headers_back_from(head)) {
        interrupt::check()?;
        if let Some(found) = find(header?)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Null for an account that has no code now, or that no transaction made.
pub(crate) fn contract_creator(request: &Request<'_>) -> Reply {
    let address = request.required(0)?;
    let ledger = request.node.ledger()?;
    let find = |header: SealedHeader| {
        if !can_be_traced(&ledger, &header) {
            let block = ledger.block_of(header)?;
            let found = block
                .transactions()
                .find(|&(tx, sender)| tx.is_create() && recipient(tx, sender) == address);
            return Ok(found.map(|(tx, sender)| (*tx.hash(), sender)));
        }
        let calls = block_calls::of_block(request.node, &ledger, &header)?;
        let mut creations = calls.iter().flatten().filter(|call| call.kind.is_create());
        let found = creations.rfind(|call| call.to == Some(address) && !call.has_failed());
        Ok(found.and_then(|call| Some((call.place?.transaction_hash, call.from))))
    };
    let found = find_change(&ledger, address, |account| account.has_code(), find)?;
    reply(found.map(|(hash, creator)| json!({ "hash": hash, "creator": creator })))
}

/// The block of the mined transaction with this sender and nonce, and its index there.
fn find_sent(ledger: &Ledger, sender: Address, nonce: u64) -> Result<Option<(Block, usize)>> {
    let find = |header| {
        let block = ledger.block_of(header)?;
        let index =
            block.transactions().position(|(tx, from)| from == sender && tx.nonce() == nonce);
        Ok(index.map(|index| (block, index)))
    };
    find_change(ledger, sender, |account| account.nonce > nonce, find)
}

pub(crate) fn hash_by_nonce(request: &Request<'_>) -> Reply {
    let found = find_sent(&request.node.ledger()?, request.required(0)?, request.number(1)?)?;
    reply(found.map(|(block, index)| *block.body.transactions[index].hash()))
}

/// It may be in the mempool, too.
pub(crate) fn transaction_by_nonce(request: &Request<'_>) -> Reply {
    let node = request.node;
    let (sender, nonce) = (request.required(0)?, request.number(1)?);
    let (ledger, pooled) = node.mempool.list(node, Some(sender))?;
    if let Some(pooled) = pooled.iter().find(|pooled| pooled.tx.nonce() == nonce) {
        return reply(views::transaction(&pooled.tx, sender, None));
    }
    reply(find_sent(&ledger, sender, nonce)?.map(|(block, index)| {
        views::transaction(&block.body.transactions[index], sender, Some((&block.header, index)))
    }))
}
