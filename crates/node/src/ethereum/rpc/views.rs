//! Blocks, transactions, receipts and logs in the forms of the JSON-RPC specification.

use alloy_consensus::{Eip658Value, Transaction as _, TxReceipt, transaction::Recovered};
use alloy_eips::eip4895::Withdrawals;
use alloy_primitives::{Address, B256, Bloom, Bytes, U8, U64, U128, U256};
use alloy_rlp::Encodable;
use alloy_rpc_types_eth::{Log, Transaction};
use pila_ethereum::{Block, Header, Ledger, Receipt, SealedHeader, SignedTransaction};
use serde::Serialize;

use crate::{Result, ethereum::EthereumNode};

#[derive(Serialize)]
pub(crate) struct HeaderView<'a> {
    hash: B256,
    #[serde(flatten)]
    header: &'a Header,
}

#[derive(Serialize)]
pub(crate) struct BlockView<'a> {
    #[serde(flatten)]
    header: HeaderView<'a>,
    #[serde(rename = "totalDifficulty", skip_serializing_if = "Option::is_none")]
    total_difficulty: Option<U256>,
    size: U64,
    uncles: Vec<B256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transactions: Option<Transactions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    withdrawals: Option<&'a Withdrawals>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TransactionView {
    #[serde(flatten)]
    rest: Transaction<SignedTransaction>,
    /// Null while it is pending, where the library would leave it out.
    block_timestamp: Option<U64>,
    /// What it returned. Only `evm_mine_detailed` shows this, and the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Bytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revert_reason: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Transactions {
    Hashes(Vec<B256>),
    Whole(Vec<TransactionView>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReceiptView {
    #[serde(rename = "type")]
    kind: U8,
    #[serde(flatten)]
    status: Eip658Value,
    transaction_hash: B256,
    transaction_index: U64,
    block_hash: B256,
    block_number: U64,
    /// Not in the specification. anvil gives it, as a JSON number.
    #[serde(skip_serializing_if = "Option::is_none")]
    block_timestamp: Option<u64>,
    from: Address,
    to: Option<Address>,
    contract_address: Option<Address>,
    gas_used: U64,
    cumulative_gas_used: U64,
    effective_gas_price: U128,
    #[serde(skip_serializing_if = "Option::is_none")]
    blob_gas_used: Option<U64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blob_gas_price: Option<U256>,
    logs: Vec<Log>,
    logs_bloom: Bloom,
}

impl BlockView<'_> {
    pub(crate) fn with_transactions(self, transactions: Vec<TransactionView>) -> Self {
        Self { transactions: Some(Transactions::Whole(transactions)), ..self }
    }

    pub(crate) fn without_transactions(self) -> Self {
        Self { transactions: None, ..self }
    }
}

impl ReceiptView {
    /// The wei paid for gas, without that for blobs.
    pub(crate) fn fee(&self) -> U256 {
        U256::from(self.gas_used) * U256::from(self.effective_gas_price)
    }
}

pub(crate) fn header(header: &SealedHeader) -> HeaderView<'_> {
    HeaderView { hash: header.hash(), header }
}

pub(crate) fn block<'a>(node: &EthereumNode, block: &'a Block, is_whole: bool) -> BlockView<'a> {
    BlockView {
        header: header(&block.header),
        total_difficulty: node.answers_like_anvil.then(|| block.header.total_difficulty()),
        size: U64::from(block.to_consensus().length()),
        uncles: block.body.ommers.iter().map(Header::hash_slow).collect(),
        transactions: Some(if is_whole {
            Transactions::Whole(transactions(block).map(|view| view()).collect())
        } else {
            Transactions::Hashes(block.body.transactions.iter().map(|tx| *tx.hash()).collect())
        }),
        withdrawals: block.body.withdrawals.as_ref(),
    }
}

/// The transactions of a block, of which each is made only if it is taken.
pub(crate) fn transactions(
    block: &Block,
) -> impl Iterator<Item = impl FnOnce() -> TransactionView> {
    let all = block.transactions().enumerate();
    all.map(move |(index, (tx, sender))| {
        move || transaction(tx, sender, Some((&block.header, index)))
    })
}

/// `place` is its block and its index there, once it is mined.
pub(crate) fn transaction(
    tx: &SignedTransaction,
    sender: Address,
    place: Option<(&SealedHeader, usize)>,
) -> TransactionView {
    let header = place.map(|(header, _)| header);
    let rest = Transaction {
        inner: Recovered::new_unchecked(tx.clone(), sender),
        block_hash: header.map(SealedHeader::hash),
        block_number: header.map(|header| header.number),
        block_timestamp: None,
        transaction_index: place.map(|(_, index)| index as u64),
        effective_gas_price: Some(
            tx.effective_gas_price(header.and_then(|it| it.base_fee_per_gas)),
        ),
    };
    TransactionView {
        rest,
        block_timestamp: header.map(|header| U64::from(header.timestamp)),
        output: None,
        revert_reason: None,
    }
}

/// The logs of a block's transaction, each given with its index in the block.
pub(crate) fn logs<'a>(
    block: &Block,
    index: usize,
    logs: impl Iterator<Item = (usize, &'a alloy_primitives::Log)>,
) -> Vec<Log> {
    let hash = block.body.transactions.get(index).map(|tx| *tx.hash());
    logs.map(|(log_index, inner)| log(&block.header, (index, hash), log_index, inner.clone()))
        .collect()
}

/// `transaction` is the index and the hash of the one that emitted the log.
fn log(
    header: &SealedHeader,
    transaction: (usize, Option<B256>),
    log_index: usize,
    inner: alloy_primitives::Log,
) -> Log {
    Log {
        inner,
        block_hash: Some(header.hash()),
        block_number: Some(header.number),
        block_timestamp: Some(header.timestamp),
        transaction_hash: transaction.1,
        transaction_index: Some(transaction.0 as u64),
        log_index: Some(log_index as u64),
        removed: false,
    }
}

/// Every log of a block.
pub(crate) fn logs_of(ledger: &Ledger, header: SealedHeader) -> Result<Vec<Log>> {
    let mut all = Vec::new();
    if !header.logs_bloom.is_zero() {
        let hashes = ledger.transaction_hashes(header.number)?;
        for (index, receipt) in ledger.receipts(header.number)?.into_iter().enumerate() {
            for inner in receipt.logs {
                all.push(log(&header, (index, hashes.get(index).copied()), all.len(), inner));
            }
        }
    }
    Ok(all)
}

/// The receipts of a block, of which each is made only if it is taken.
pub(crate) fn receipts<'a>(
    node: &'a EthereumNode,
    ledger: &'a Ledger,
    block: &'a Block,
    receipts: &'a [Receipt],
) -> impl Iterator<Item = impl FnOnce() -> ReceiptView> {
    let header = &block.header;
    let has_blob_price = node.answers_like_anvil && header.excess_blob_gas.is_some();
    let mut gas_so_far = 0;
    let mut logs_so_far = 0;
    block.transactions().zip(receipts).enumerate().map(move |(index, ((tx, sender), receipt))| {
        let gas_before = gas_so_far;
        let logs_before = logs_so_far;
        (gas_so_far, logs_so_far) = (receipt.cumulative_gas_used, logs_before + receipt.logs.len());
        move || ReceiptView {
            kind: U8::from(tx.tx_type() as u8),
            status: receipt.status,
            transaction_hash: *tx.hash(),
            transaction_index: U64::from(index),
            block_hash: header.hash(),
            block_number: U64::from(header.number),
            block_timestamp: node.answers_like_anvil.then_some(header.timestamp),
            from: sender,
            to: tx.to(),
            contract_address: tx.is_create().then(|| sender.create(tx.nonce())),
            gas_used: U64::from(receipt.cumulative_gas_used.saturating_sub(gas_before)),
            cumulative_gas_used: U64::from(receipt.cumulative_gas_used),
            effective_gas_price: U128::from(tx.effective_gas_price(header.base_fee_per_gas)),
            blob_gas_used: tx.blob_gas_used().map(U64::from),
            blob_gas_price: (tx.is_eip4844() || has_blob_price).then(|| {
                ledger.spec().rules_of(header).blob_base_fee(header.excess_blob_gas.unwrap_or(0))
            }),
            logs: logs(block, index, (logs_before..).zip(&receipt.logs)),
            logs_bloom: receipt.bloom(),
        }
    })
}
