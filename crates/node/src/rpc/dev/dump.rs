//! The state in anvil's form: JSON, gzipped, in hex.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    io::{BufWriter, Read},
};

use alloy_consensus::{BlockBody, ReceiptEnvelope, Transaction};
use alloy_eips::eip4895::Withdrawals;
use alloy_primitives::{Address, B256, Bytes, Sealable, U64, U256, keccak256};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use pila_ethereum::{Block, Error, Header, Ledger, Receipt, SealedHeader, SignedTransaction};
use pila_evm::{Account, Code};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::history::GENESIS_VERSION;
use crate::{
    Node, Result, RpcError, interrupt, limits,
    rpc::{Reply, Request, Word, reply},
    settings::Settings,
    wallet,
};

/// Then a dump's hash. The note is there once that dump has been loaded.
const LOADED: &[u8] = b"dump";

#[derive(Deserialize)]
struct Dump {
    /// Of its JSON text.
    #[serde(skip)]
    hash: B256,
    block: Option<DumpedEnvironment>,
    accounts: BTreeMap<Address, DumpedAccount>,
    best_block_number: Option<U64>,
    #[serde(default)]
    blocks: Vec<DumpedBlock>,
    #[serde(default)]
    transactions: Vec<DumpedResult>,
}

#[derive(Deserialize)]
struct DumpedEnvironment {
    timestamp: U64,
}

#[derive(Deserialize)]
struct DumpedAccount {
    nonce: U64,
    balance: U256,
    code: Bytes,
    storage: BTreeMap<Word, Word>,
}

#[derive(Serialize, Deserialize)]
struct DumpedBlock {
    header: Header,
    transactions: Vec<DumpedTransaction>,
    ommers: Vec<Header>,
    #[serde(default)]
    withdrawals: Option<Withdrawals>,
}

#[derive(Serialize, Deserialize)]
struct DumpedTransaction {
    transaction: SignedTransaction,
    impersonated_sender: Option<Address>,
}

#[derive(Deserialize)]
struct DumpedResult {
    info: DumpedInfo,
    receipt: ReceiptEnvelope,
    block_number: u64,
}

#[derive(Deserialize)]
struct DumpedInfo {
    transaction_hash: B256,
    transaction_index: usize,
    from: Address,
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
    let (mut blocks, mut transactions) = (Vec::new(), Vec::new());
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
    let (state, mut accounts) = (ledger.state(), ledger.accounts()?);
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

fn unreadable(cause: impl std::fmt::Display) -> RpcError {
    RpcError::invalid_params(format_args!("failed to decode state dump: {cause}"))
}

/// A dump may also be plain JSON, as anvil writes it to a file.
fn unpack(bytes: &[u8]) -> Result<Dump> {
    const GZIP: [u8; 2] = [0x1f, 0x8b];
    let parse = |text: &[u8]| {
        Ok(Dump { hash: keccak256(text), ..serde_json::from_slice(text).map_err(unreadable)? })
    };
    if !bytes.starts_with(&GZIP) {
        return parse(bytes);
    }
    let mut text = Vec::new();
    GzDecoder::new(bytes).take(limits::DUMP_SIZE + 1).read_to_end(&mut text).map_err(unreadable)?;
    if text.len() as u64 > limits::DUMP_SIZE {
        return Err(RpcError::limit(format_args!(
            "a dump may have {} MiB",
            limits::DUMP_SIZE >> 20
        )));
    }
    parse(&text)
}

pub(crate) fn load(request: &Request<'_>) -> Reply {
    let dump = unpack(&request.required::<Bytes>(0)?)?;
    request.node.change(|ledger| apply(ledger, dump))?;
    reply(true)
}

impl Node {
    /// Loads a dump, gzipped or not, into a chain that has not changed since its genesis. A chain
    /// that has loaded the same dump before is left as it is, and any other is an error. Gives
    /// whether the dump was loaded now.
    pub fn start_from_dump(&self, bytes: &[u8]) -> Result<bool> {
        let dump = unpack(bytes)?;
        self.write(|ledger, _| {
            if ledger.version()? == GENESIS_VERSION {
                return Ok((apply(ledger, dump)?, true));
            }
            let note = dump.note_name();
            if ledger.state().note(&note)?.is_some() {
                return Ok((ledger, false));
            }
            if !was_first_change(&ledger, dump)? {
                return Err(RpcError::failed(
                    "the stored chain has changed, and did not start from this dump; leave the flag \
                     out, or start a new chain with another --data or with --temp",
                ));
            }
            let mut state = ledger.into_state();
            state.set_note(&note, Vec::new());
            Ok((state.into_ledger()?, false))
        })
    }
}

/// Whether loading the dump at genesis gives the state and the head that the ledger had after its
/// first change. This knows a dump that was saved in another form since, or loaded with no note.
fn was_first_change(ledger: &Ledger, dump: Dump) -> Result<bool> {
    let changed = ledger.clone().rewind(GENESIS_VERSION + 1)?;
    let loaded = apply(changed.clone().rewind(GENESIS_VERSION)?, dump)?;
    Ok(loaded.state_root()? == changed.state_root()?
        && loaded.head().hash() == changed.head().hash())
}

/// Sets the dump's accounts. A chain that has no blocks of its own yet takes the dump's too; one
/// that has keeps them.
fn apply(ledger: Ledger, mut dump: Dump) -> Result<Ledger> {
    let (head, is_fork) = (ledger.head().clone(), ledger.spec().forked_at.is_some());
    let is_fresh = head.number == ledger.first_header()?.number;
    let blocks = if is_fresh { dump.take_blocks(&ledger)? } else { Vec::new() };
    let mut state = ledger.into_state();
    state.set_note(&dump.note_name(), Vec::new());
    for (address, DumpedAccount { nonce, balance, code, storage }) in dump.accounts {
        // A fork's dump has only the slots that its transactions used.
        if !is_fork {
            state.clear_storage(address)?;
        }
        // Transactions that stay in the chain must not become valid again.
        let used = if is_fresh { 0 } else { state.info(address)?.unwrap_or_default().nonce };
        let storage = storage.into_iter().map(|(key, value)| (key.value, value.value)).collect();
        state.insert(
            address,
            &Account { nonce: used.max(nonce.to()), balance, code: Code::new(code), storage },
        )?;
    }
    if !blocks.is_empty() {
        Settings { next_base_fee: None, ..Settings::read(&state)? }.write(&mut state)?;
    }
    Ok(state.adopt(&blocks)?)
}

impl Dump {
    fn note_name(&self) -> Vec<u8> {
        [LOADED, self.hash.as_slice()].concat()
    }

    /// Its blocks in order, ending with its best; none if that is not beyond the ledger's head.
    fn take_blocks(&mut self, ledger: &Ledger) -> Result<Vec<(Block, Vec<Receipt>)>> {
        let best = self.best_block_number.unwrap_or_default().to::<u64>();
        if best <= ledger.head().number {
            return Ok(Vec::new());
        }
        if best > i64::MAX as u64 {
            return Err(unreadable("its block number is out of range"));
        }
        let first = ledger.spec().forked_at.map_or(0, |last| last + 1);
        let mut results: BTreeMap<_, _> = self
            .transactions
            .drain(..)
            .map(|it| ((it.block_number, it.info.transaction_index), it))
            .collect();
        let mut blocks = BTreeMap::new();
        for dumped in
            self.blocks.drain(..).filter(|block| (first..=best).contains(&block.header.number))
        {
            let (header, number) = (dumped.header.clone().seal_slow(), dumped.header.number);
            // A header with gaps among its optional fields would not be read back as it is stored.
            if alloy_rlp::decode_exact(alloy_rlp::encode(&dumped.header)).ok()
                != Some(dumped.header)
            {
                return Err(unreadable(format_args!("the header of block {number} is incomplete")));
            }
            let mut block = Block::empty(SealedHeader::foreign(header));
            let withdrawals = dumped.withdrawals.or(block.body.withdrawals);
            block.body = BlockBody { transactions: Vec::new(), ommers: Vec::new(), withdrawals };
            let mut receipts = Vec::new();
            for (index, dumped) in dumped.transactions.into_iter().enumerate() {
                let missing =
                    || unreadable(format_args!("a transaction of block {number} has no receipt"));
                let DumpedResult { info, receipt, .. } =
                    results.remove(&(number, index)).ok_or_else(missing)?;
                let own = *dumped.transaction.signature();
                let signature = dumped.impersonated_sender.map_or(own, wallet::impersonation);
                let unsigned = dumped.transaction.into_typed_transaction();
                block.body.transactions.push(SignedTransaction::new_unchecked(
                    unsigned,
                    signature,
                    info.transaction_hash,
                ));
                block.senders.push(info.from);
                receipts.push(receipt.into_receipt());
            }
            blocks.insert(number, (block, receipts));
        }
        blocks.entry(best).or_insert_with(|| {
            let time = self
                .block
                .as_ref()
                .map_or(0, |block| block.timestamp.to())
                .max(ledger.head().timestamp);
            let header = Header { number: best, ..ledger.next_header(time) };
            (Block::empty(SealedHeader::foreign(header.seal_slow())), Vec::new())
        });
        Ok(blocks.into_values().collect())
    }
}
