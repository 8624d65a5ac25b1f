//! Writing the state in anvil's form: JSON, gzipped, in hex.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    io::BufWriter,
};

use alloy_consensus::{ReceiptEnvelope, Transaction};
use alloy_eips::eip4895::Withdrawals;
use alloy_primitives::{Address, B256, Bytes, U64, U256};
use flate2::{Compression, write::GzEncoder};
use pila_ethereum::{Block, Error, Header, Ledger, Receipt, SignedTransaction, wallet};
use pila_evm::Account;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    RpcError,
    ethereum::rpc::Request,
    interrupt,
    jsonrpc::{Reply, Result, reply},
};

#[derive(Serialize, Deserialize)]
pub(super) struct DumpedBlock {
    pub header: Header,
    pub transactions: Vec<DumpedTransaction>,
    pub ommers: Vec<Header>,
    #[serde(default)]
    pub withdrawals: Option<Withdrawals>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DumpedTransaction {
    pub transaction: SignedTransaction,
    pub impersonated_sender: Option<Address>,
}

pub(crate) fn dump(request: &Request<'_>) -> Reply {
    #[derive(Serialize)]
    struct Written {
        block: Value,
        accounts: BTreeMap<Address, Value>,
        best_block_number: u64,
        blocks: Vec<DumpedBlock>,
        transactions: Vec<Box<serde_json::value::RawValue>>,
    }
    if request.optional(0)? == Some(true) {
        return Err(RpcError::invalid_params(
            "a dump holds only the latest state; to keep earlier ones, copy the data folder",
        ));
    }
    let ledger = request.node.ledger()?;
    let mut read = ReadKeys::new();
    let mut blocks = Vec::new();
    let mut transactions = Vec::new();
    // A fork's first block is the upstream node's, and is not held whole.
    for header in
        ledger.headers_from(ledger.spec().forked_at.map_or(0, |last| last.saturating_add(1)))
    {
        let block = ledger.block_of(header?)?;
        for result in results(&block, ledger.receipts(block.header.number)?) {
            transactions.push(reply(result)?);
        }
        if ledger.spec().forked_at.is_some() && !block.senders.is_empty() {
            interrupt::untimed(|| note_reads(&ledger, &block, &mut read))?;
        }
        blocks.push(DumpedBlock::from(block));
    }
    let account = |(address, account): (Address, Account)| {
        let slots: BTreeMap<B256, B256> =
            account.storage.into_iter().map(|(k, v)| (k.into(), v.into())).collect();
        (
            address,
            json!({ "nonce": account.nonce, "balance": account.balance, "code": account.code.bytes(), "storage": slots }),
        )
    };
    let accounts = accounts_with_reads(&ledger, read)?.into_iter().map(account).collect();
    let written = Written {
        block: environment(&ledger),
        accounts,
        best_block_number: ledger.head().number,
        blocks,
        transactions,
    };
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    serde_json::to_writer(BufWriter::new(&mut packer), &written)?;
    reply(Bytes::from(packer.finish()?))
}

/// Accounts, each with some keys of its slots.
type ReadKeys = BTreeMap<Address, BTreeSet<U256>>;

fn note_reads(ledger: &Ledger, block: &Block, read: &mut ReadKeys) -> Result<()> {
    match ledger.reads_of(block) {
        Ok(reads) => {
            reads
                .keys()
                .for_each(|(address, slots)| read.entry(address).or_default().extend(slots));
            Ok(())
        }
        // The block came from a dump, whose accounts the ledger holds itself.
        Err(Error::StateUnknown(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// The ledger's own accounts, and what its transactions `read` from a forked chain. With those, a
/// fork's dump works where there is no fork.
fn accounts_with_reads(ledger: &Ledger, read: ReadKeys) -> Result<BTreeMap<Address, Account>> {
    let state = ledger.state();
    let mut accounts = ledger.accounts()?;
    for (address, keys) in read {
        let Some(info) = state.info(address)? else { continue };
        let account = match accounts.entry(address) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Account {
                nonce: info.nonce,
                balance: info.balance,
                code: state.code_at(address)?,
                ..Account::default()
            }),
        };
        for key in keys {
            account.storage.insert(key, state.slot(address, key)?);
        }
    }
    Ok(accounts)
}

fn environment(ledger: &Ledger) -> Value {
    let head = ledger.head();
    let excess = head.excess_blob_gas.unwrap_or(0);
    let blob_fee: u64 = ledger.spec().rules_of(head).blob_base_fee(excess).saturating_to();
    json!({
        "number": U64::from(head.number),
        "beneficiary": head.beneficiary,
        "timestamp": U64::from(head.timestamp),
        "gas_limit": head.gas_limit,
        "basefee": head.base_fee_per_gas.unwrap_or(0),
        "difficulty": head.difficulty,
        "prevrandao": head.mix_hash,
        "blob_excess_gas_and_price": { "excess_blob_gas": excess, "blob_gasprice": blob_fee },
        "slot_num": 0,
    })
}

/// Traces are not stored, so there are none.
fn results(block: &Block, receipts: Vec<Receipt>) -> impl Iterator<Item = Value> {
    let mut gas_before = 0;
    block.transactions().zip(receipts).enumerate().map(move |(index, ((tx, sender), receipt))| {
        let gas_used = receipt.cumulative_gas_used.saturating_sub(gas_before);
        gas_before = receipt.cumulative_gas_used;
        json!({
            "info": {
                "transaction_hash": tx.hash(),
                "transaction_index": index,
                "from": sender,
                "to": tx.to(),
                "contract_address": tx.is_create().then(|| sender.create(tx.nonce())),
                "traces": [],
                "exit": if receipt.status.coerce_status() { "Stop" } else { "Revert" },
                "out": null,
                "nonce": tx.nonce(),
                "gas_used": gas_used,
            },
            "receipt": ReceiptEnvelope::from_typed(tx.tx_type(), receipt),
            "block_hash": block.header.hash(),
            "block_number": block.header.number,
        })
    })
}

impl From<Block> for DumpedBlock {
    fn from(block: Block) -> Self {
        let dumped = |(tx, sender): (&SignedTransaction, _)| DumpedTransaction {
            transaction: tx.clone(),
            impersonated_sender: (*tx.signature() == wallet::impersonation(sender))
                .then_some(sender),
        };
        Self {
            transactions: block.transactions().map(dumped).collect(),
            header: Header::clone(&block.header),
            ommers: block.body.ommers,
            withdrawals: block.body.withdrawals,
        }
    }
}
