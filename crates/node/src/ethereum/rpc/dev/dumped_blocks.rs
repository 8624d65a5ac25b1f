//! The blocks, transactions and receipts of a dump, in the forms that anvil's releases have written.

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive};

use alloy_consensus::{EMPTY_ROOT_HASH, ReceiptEnvelope, Transaction};
use alloy_eips::BlockNumHash;
use alloy_eips::eip4895::Withdrawals;
use alloy_primitives::{Address, B256, Sealed, U256, keccak256};
use pila_ethereum::{Block, Header, Ledger, Receipt, SealedHeader, SignedTransaction};
use serde::{Deserialize, Serialize, de::Error as _};
use serde_json::{Value, value::RawValue};

use crate::{
    Event,
    ethereum::rpc::eth::blobs::{self, Sidecar},
    jsonrpc::Result,
};

/// Early releases put a transaction under the name of its type. These are in the order of the types'
/// numbers.
const TYPE_NAMES: [&str; 5] = ["Legacy", "EIP2930", "EIP1559", "EIP4844", "EIP7702"];

#[derive(Serialize, Deserialize)]
struct DumpedBlock<T> {
    header: Header,
    transactions: Vec<T>,
    ommers: Vec<Header>,
    withdrawals: Option<Withdrawals>,
}

#[derive(Serialize)]
struct DumpedTransaction<'a> {
    transaction: WithBlobs<'a>,
    impersonated_sender: Option<Address>,
}

#[derive(Serialize)]
struct WithBlobs<'a> {
    #[serde(flatten)]
    tx: &'a SignedTransaction,
    #[serde(flatten)]
    sidecar: Option<Sidecar>,
}

#[derive(Serialize, Deserialize)]
struct DumpedResult {
    info: DumpedInfo,
    receipt: ReceiptEnvelope,
    block_hash: B256,
    block_number: u64,
}

#[derive(Serialize, Deserialize)]
struct DumpedInfo {
    transaction_hash: B256,
    transaction_index: usize,
    from: Address,
    #[serde(flatten, skip_deserializing)]
    derived: DerivedInfo,
}

/// The fields that anvil requires, and that follow from a transaction and its receipt.
#[derive(Default, Serialize)]
struct DerivedInfo {
    to: Option<Address>,
    contract_address: Option<Address>,
    /// Traces are not stored, so there are none.
    traces: [(); 0],
    exit: &'static str,
    out: (),
    nonce: u64,
    gas_used: u64,
}

/// In place of an impersonated sender's signature, pila and anvil both write one whose `s` is 0 or 1.
fn is_impersonated(tx: &SignedTransaction) -> bool {
    tx.signature().s() <= U256::ONE
}

pub(super) fn write_block(out: &mut Vec<u8>, ledger: &Ledger, block: &Block) -> Result<()> {
    let mut transactions = Vec::new();
    for (tx, sender) in block.transactions() {
        transactions.push(DumpedTransaction {
            transaction: WithBlobs { tx, sidecar: blobs::sidecar_of(ledger, tx)? },
            impersonated_sender: is_impersonated(tx).then_some(sender),
        });
    }
    let dumped = DumpedBlock {
        header: Header::clone(&block.header),
        transactions,
        ommers: block.body.ommers.clone(),
        withdrawals: block.body.withdrawals.clone(),
    };
    Ok(serde_json::to_writer(out, &dumped)?)
}

/// Appends the results of a block's transactions to the items of a JSON array.
pub(super) fn write_results(out: &mut Vec<u8>, ledger: &Ledger, block: &Block) -> Result<()> {
    let receipts = ledger.receipts(block.header.number)?;
    let mut gas_before = 0;
    for (index, ((tx, sender), receipt)) in block.transactions().zip(receipts).enumerate() {
        let derived = DerivedInfo {
            to: tx.to(),
            contract_address: tx.is_create().then(|| sender.create(tx.nonce())),
            exit: if receipt.status.coerce_status() { "Stop" } else { "Revert" },
            nonce: tx.nonce(),
            gas_used: receipt.cumulative_gas_used.saturating_sub(gas_before),
            ..DerivedInfo::default()
        };
        gas_before = receipt.cumulative_gas_used;
        let transaction_hash = *tx.hash();
        let mut result = DumpedResult {
            info: DumpedInfo { transaction_hash, transaction_index: index, from: sender, derived },
            receipt: ReceiptEnvelope::from_typed(tx.tx_type(), receipt),
            block_hash: block.header.hash(),
            block_number: block.header.number,
        };
        // anvil hashes an impersonated transaction together with its sender, and needs the result
        // under that hash. Clients know pila's hash, so it is written under both.
        let anvil_hash = is_impersonated(tx)
            .then(|| keccak256([&alloy_rlp::encode(tx), sender.as_slice()].concat()))
            .filter(|&hash| hash != transaction_hash);
        for hash in [transaction_hash].into_iter().chain(anvil_hash) {
            result.info.transaction_hash = hash;
            out.extend((!out.is_empty()).then_some(b','));
            serde_json::to_writer(&mut *out, &result)?;
        }
    }
    Ok(())
}

/// What could be read of a dump's blocks.
#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    pub blocks: Vec<(Block, Vec<Receipt>)>,
    pub blobs: Vec<Sidecar>,
    pub omissions: Omissions,
}

/// For each part of a dump that was left out: how many of them, and why the first was.
#[derive(Default)]
pub(super) struct Omissions(BTreeMap<&'static str, (usize, String)>);

impl Omissions {
    pub(super) fn add(&mut self, part: &'static str, cause: impl Display) {
        self.0.entry(part).or_insert_with(|| (0, cause.to_string())).0 += 1;
    }

    pub(super) fn into_warnings(self) -> impl Iterator<Item = Event> {
        self.0.into_iter().map(|(part, (count, cause))| {
            Event::Warning(format!(
                "the dump's accounts were loaded, but not {part} ({count} in all): {cause}"
            ))
        })
    }
}

/// By block number and index in the block.
type Results = BTreeMap<(u64, usize), Vec<DumpedResult>>;

pub(super) fn read(
    blocks: Vec<Box<RawValue>>,
    results: Vec<Box<RawValue>>,
    numbers: RangeInclusive<u64>,
) -> History {
    let mut history = History::default();
    let mut by_place = Results::new();
    // The transaction of a result that cannot be read is reported below, as having no receipt.
    for result in results {
        if let Ok(result) = serde_json::from_str::<DumpedResult>(result.get()) {
            let place = (result.block_number, result.info.transaction_index);
            by_place.entry(place).or_default().push(result);
        }
    }
    let mut by_number = BTreeMap::<_, Vec<_>>::new();
    for block in blocks {
        match serde_json::from_str::<DumpedBlock<Box<RawValue>>>(block.get()) {
            Ok(block) if !numbers.contains(&block.header.number) => {
                if block.header.number < *numbers.start() && !block.transactions.is_empty() {
                    let cause =
                        format_args!("the chain has a block {} already", block.header.number);
                    history.omissions.add("some of its blocks", cause);
                }
            }
            Ok(block) => {
                let hash = block.header.hash_slow();
                by_number.entry(block.header.number).or_default().push((hash, block));
            }
            Err(error) => history.omissions.add("some of its blocks", error),
        }
    }

    // Each start of anvil adds a genesis block, and a reorganisation leaves blocks behind. So the chain
    // is followed back from its last block.
    let mut parent_hash = None;
    for (number, mut rivals) in by_number.into_iter().rev() {
        let at = rivals.iter().position(|(hash, _)| Some(*hash) == parent_hash);
        let (hash, dumped) = rivals.swap_remove(at.unwrap_or(rivals.len() - 1));
        parent_hash = Some(dumped.header.parent_hash);
        let header = Sealed::new_unchecked(without_gaps(dumped.header), hash);
        let mut block = Block::empty(SealedHeader::foreign(header));
        block.body.withdrawals = dumped.withdrawals.or(block.body.withdrawals);
        let mut receipts = Vec::new();
        for (index, text) in dumped.transactions.iter().enumerate() {
            let results = by_place.remove(&(number, index)).unwrap_or_default();
            match read_mined(text, results, hash) {
                Ok((tx, sidecar, result)) => {
                    block.body.transactions.push(tx);
                    block.senders.push(result.info.from);
                    receipts.push(result.receipt.into_receipt());
                    history.blobs.extend(sidecar);
                }
                Err(error) => {
                    let cause = format_args!("transaction {index} of block {number}: {error}");
                    history.omissions.add("some of its transactions", cause);
                }
            }
        }
        history.blocks.push((block, receipts));
    }
    history.blocks.reverse();
    history
}

/// The block on which a dump's blocks were mined. `None` if they start with a genesis.
pub(super) fn parent_of_first(blocks: &[Box<RawValue>]) -> Option<BlockNumHash> {
    let blocks =
        blocks.iter().map(|block| serde_json::from_str::<DumpedBlock<&RawValue>>(block.get()));
    let first = blocks.flatten().map(|block| block.header).min_by_key(|header| header.number)?;
    Some(BlockNumHash::new(first.number.checked_sub(1)?, first.parent_hash))
}

/// Early releases left out optional fields that come before others, which RLP cannot store.
fn without_gaps(mut header: Header) -> Header {
    fn fill<T>(field: &mut Option<T>, default: T, is_needed: &mut bool) {
        if *is_needed {
            field.get_or_insert(default);
        }
        *is_needed = field.is_some();
    }
    let is_needed = &mut header.slot_number.is_some();
    fill(&mut header.block_access_list_hash, B256::ZERO, is_needed);
    fill(&mut header.requests_hash, B256::ZERO, is_needed);
    fill(&mut header.parent_beacon_block_root, B256::ZERO, is_needed);
    fill(&mut header.excess_blob_gas, 0, is_needed);
    fill(&mut header.blob_gas_used, 0, is_needed);
    fill(&mut header.withdrawals_root, EMPTY_ROOT_HASH, is_needed);
    fill(&mut header.base_fee_per_gas, 0, is_needed);
    header
}

/// `results` are all that the dump has for the transaction's place.
fn read_mined(
    text: &RawValue,
    results: Vec<DumpedResult>,
    block_hash: B256,
) -> serde_json::Result<(SignedTransaction, Option<Sidecar>, DumpedResult)> {
    let (tx, sidecar) = read_transaction(serde_json::from_str(text.get())?)?;
    let fit =
        |it: &DumpedResult| (it.block_hash == block_hash, it.info.transaction_hash == *tx.hash());
    let result = results.into_iter().max_by_key(fit);
    let result = result.ok_or_else(|| serde_json::Error::custom("it has no readable receipt"))?;
    let signature = *tx.signature();
    let hash = result.info.transaction_hash;
    let tx = SignedTransaction::new_unchecked(tx.into_typed_transaction(), signature, hash);
    Ok((tx, sidecar, result))
}

fn read_transaction(mut tx: Value) -> serde_json::Result<(SignedTransaction, Option<Sidecar>)> {
    if let Some(inner) = tx.get_mut("transaction") {
        tx = inner.take();
    }
    for (kind, name) in TYPE_NAMES.iter().enumerate() {
        if let Some(inner) = tx.get_mut(name).filter(|inner| inner.is_object()) {
            tx = inner.take();
            tx["type"] = format!("{kind:#x}").into();
        }
    }
    let sidecar = tx.get("blobs").and_then(|_| Sidecar::deserialize(&tx).ok());
    Ok((SignedTransaction::deserialize(tx)?, sidecar))
}
