//! Loading a state that is in anvil's form, as [`dump`](super::dump) describes it.

use std::{collections::BTreeMap, io::Read};

use alloy_consensus::{BlockBody, ReceiptEnvelope};
use alloy_primitives::{Address, B256, Bytes, Sealable, U64, U256, keccak256};
use flate2::read::GzDecoder;
use pila_ethereum::{Block, Header, Ledger, Receipt, SealedHeader, SignedTransaction, wallet};
use pila_evm::{Account, Code};
use serde::Deserialize;

use super::{dump::DumpedBlock, history::GENESIS_VERSION};
use crate::{
    RpcError,
    ethereum::{
        EthereumNode,
        rpc::{Request, Word},
        settings::Settings,
    },
    jsonrpc::{Reply, Result, reply},
    limits,
};

/// The prefix of the note that marks a dump as loaded. It is followed by the dump's hash.
const LOADED: &[u8] = b"dump";

#[derive(Deserialize)]
struct Dump {
    /// The hash of the dump's JSON text.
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
    request.change(|ledger| apply(ledger, dump))?;
    reply(true)
}

/// See [`Node::start_from_dump`](crate::Node::start_from_dump).
pub(crate) fn start_from_dump(node: &EthereumNode, bytes: &[u8]) -> Result<bool> {
    let dump = unpack(bytes)?;
    node.write(|ledger, _| {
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

/// Whether loading the dump at genesis gives the state and the head that the ledger had after its
/// first change. This recognises a dump that was saved in another form since, or loaded with no note.
fn was_first_change(ledger: &Ledger, dump: Dump) -> Result<bool> {
    let changed = ledger.clone().rewind(GENESIS_VERSION + 1)?;
    let loaded = apply(changed.clone().rewind(GENESIS_VERSION)?, dump)?;
    Ok(loaded.state_root()? == changed.state_root()?
        && loaded.head().hash() == changed.head().hash())
}

/// Sets the dump's accounts. A chain that has no blocks of its own yet takes the dump's too; one
/// that has keeps them.
fn apply(ledger: Ledger, mut dump: Dump) -> Result<Ledger> {
    let head = ledger.head().clone();
    let is_fork = ledger.spec().forked_at.is_some();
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

    /// A dump's blocks in order, ending with its best block; none if that is not beyond the ledger's head.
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
            let header = dumped.header.clone().seal_slow();
            let number = dumped.header.number;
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
