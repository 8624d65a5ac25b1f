//! Loading a chain that is in anvil's form, as [`dump`](super::dump) writes it.
//!
//! A dump's accounts must be readable. The form of its history has changed with anvil's releases, so
//! what cannot be read of that is left out, with a warning.

use std::{collections::BTreeMap, io::Read};

use alloy_primitives::{Address, B256, Bytes, Sealable, U64, U256, keccak256};
use flate2::read::GzDecoder;
use pila_ethereum::{Block, Header, Ledger, SealedHeader, State};
use pila_evm::{Account, Code};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    dumped_blocks::{self, History},
    dumped_states::EarlierStates,
    history::GENESIS_VERSION,
};
use crate::{
    Event, ForkOptions, RpcError,
    ethereum::{
        EthereumNode,
        genesis::is_default_gas_limit,
        rpc::{Request, Word, eth::blobs},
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
    blocks: Option<Vec<Box<RawValue>>>,
    transactions: Option<Vec<Box<RawValue>>>,
    historical_states: Option<Vec<(B256, Box<RawValue>)>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct DumpedEnvironment {
    number: U64,
    timestamp: U64,
    gas_limit: Option<U256>,
    #[serde(alias = "coinbase")]
    beneficiary: Address,
}

#[derive(Deserialize)]
struct DumpedAccount {
    nonce: U64,
    balance: U256,
    code: Bytes,
    storage: BTreeMap<Word, Word>,
}

impl DumpedEnvironment {
    /// The settings for the blocks after the dump's. A gas limit or a coinbase that was chosen for this node stays.
    fn continue_in(self, mut settings: Settings) -> Settings {
        let dumped_limit = self.gas_limit.map(|limit| limit.saturating_to());
        if let Some(limit) = dumped_limit.filter(|&limit| limit > 0 && !is_default_gas_limit(limit))
            && settings.gas_limit.is_some_and(is_default_gas_limit)
        {
            settings.gas_limit = Some(limit);
        }
        if settings.coinbase.is_zero() {
            settings.coinbase = self.beneficiary;
        }
        Settings { next_base_fee: None, ..settings }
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
    reply(request.write(|ledger, events| Ok((apply(ledger, dump, events)?, true)))?)
}

/// See [`Node::start_from_dump`](crate::Node::start_from_dump).
pub(crate) fn start_from_dump(node: &EthereumNode, bytes: &[u8]) -> Result<bool> {
    let dump = unpack(bytes)?;
    node.write(|ledger, events| {
        if ledger.version()? == GENESIS_VERSION {
            return Ok((apply(ledger, dump, events)?, true));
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

impl ForkOptions {
    /// If a dump is of a fork, a new fork for which no block is named starts where that one did. The dump's
    /// blocks would not fit on a later one.
    pub fn prefer_start_of(&mut self, dump: &[u8]) {
        let is_unnamed =
            self.block_number.is_none() && self.blocks_back == 0 && self.transaction.is_none();
        if self.upstream.is_some() && is_unnamed {
            // A dump that cannot be read is refused when it is loaded.
            let blocks = unpack(dump).ok().and_then(|dump| dump.blocks).unwrap_or_default();
            self.preferred_block = dumped_blocks::parent_of_first(&blocks);
        }
    }
}

/// Whether loading the dump at genesis gives the state and the head that the ledger had after its
/// first changes. This recognises a dump that was saved in another form since, or loaded with no note.
fn was_first_change(ledger: &Ledger, dump: Dump) -> Result<bool> {
    let loaded = apply(ledger.clone().rewind(GENESIS_VERSION)?, dump, &mut Vec::new())?;
    let changed = ledger.clone().rewind(loaded.version()?)?;
    Ok(loaded.state_root()? == changed.state_root()?
        && loaded.head().hash() == changed.head().hash())
}

/// Sets the dump's accounts. A chain that has no blocks of its own yet takes the dump's too; one
/// that has keeps them.
fn apply(ledger: Ledger, mut dump: Dump, events: &mut Vec<Event>) -> Result<Ledger> {
    let is_fresh = ledger.head().number == ledger.first_header()?.number;
    let History { mut blocks, blobs, mut omissions } =
        if is_fresh { dump.read_history(&ledger)? } else { History::default() };
    let has_blocks = !blocks.is_empty();
    let mut earlier = EarlierStates::new(dump.historical_states.take().unwrap_or_default());
    let mut state = earlier.adopt(ledger, &mut blocks, &mut omissions)?.into_state();
    earlier.remove_accounts(&mut state, |address| !dump.accounts.contains_key(address))?;
    state.set_note(&dump.note_name(), Vec::new());
    set_accounts(&mut state, dump.accounts, is_fresh)?;
    blobs.iter().for_each(|sidecar| blobs::keep(&mut state, sidecar));
    if has_blocks {
        dump.block.unwrap_or_default().continue_in(Settings::read(&state)?).write(&mut state)?;
    }
    events.extend(omissions.into_warnings());
    Ok(state.adopt(&blocks)?)
}

fn set_accounts(
    state: &mut State,
    accounts: BTreeMap<Address, DumpedAccount>,
    is_fresh: bool,
) -> Result<()> {
    let is_fork = state.ledger().spec().forked_at.is_some();
    for (address, DumpedAccount { nonce, balance, code, storage }) in accounts {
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
    Ok(())
}

impl Dump {
    fn note_name(&self) -> Vec<u8> {
        [LOADED, self.hash.as_slice()].concat()
    }

    /// A dump's blocks, ending with its best block; none if that is not beyond the ledger's head.
    fn read_history(&mut self, ledger: &Ledger) -> Result<History> {
        let environment = self.block.unwrap_or_default();
        let best = self.best_block_number.unwrap_or(environment.number).to::<u64>();
        if best > i64::MAX as u64 {
            return Err(unreadable("its block number is out of range"));
        }
        let is_ahead = best > ledger.head().number;
        let first =
            if is_ahead { ledger.spec().forked_at.map_or(0, |last| last + 1) } else { best + 1 };
        let mut history = dumped_blocks::read(
            self.blocks.take().unwrap_or_default(),
            self.transactions.take().unwrap_or_default(),
            first..=best,
        );
        if is_ahead && history.blocks.last().is_none_or(|(block, _)| block.header.number < best) {
            let time = ledger.head().timestamp.max(environment.timestamp.to());
            let header = Header { number: best, ..ledger.next_header(time) };
            let block = Block::empty(SealedHeader::foreign(header.seal_slow()));
            history.blocks.push((block, Vec::new()));
        }
        Ok(history)
    }
}
