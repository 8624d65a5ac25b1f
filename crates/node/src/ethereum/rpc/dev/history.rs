//! Going back: to a snapshot, or by some blocks.

use alloy_primitives::{Bytes, U64, keccak256};
use alloy_rpc_types_eth::TransactionRequest;
use pila_ethereum::Ledger;
use serde::Deserialize;

use super::{abis, clock::check_block_count};
use crate::{
    RpcError,
    ethereum::{
        mempool::stored,
        mining::{PendingBlock, edit_settings},
        rpc::{
            Request,
            eth::sending::{open_raw, sign_or_impersonate},
        },
    },
    jsonrpc::{Reply, Result, reply},
};

/// The key of the count of snapshots. It is outside the state's history, so that no id is given twice.
const SNAPSHOTS_TAKEN: &[u8] = b"ns";

pub(super) const GENESIS_VERSION: u64 = 1;

/// A snapshot is a note in the state that holds the version before its own. Going back to that
/// version so removes it, and every later one.
fn note_name(id: u64) -> Vec<u8> {
    [b"snapshot", &id.to_be_bytes()[..]].concat()
}

fn decode(stored: Option<pila_store::Bytes>) -> Result<Option<u64>> {
    stored.map(|bytes| alloy_rlp::decode_exact(bytes).map_err(RpcError::internal)).transpose()
}

/// Goes back to a version, and removes the pooled transactions that arrived after it.
fn rewind(before: Ledger, version: u64) -> Result<Ledger> {
    let mut ledger = before.clone().rewind(version)?;
    abis::remove_undone(&before, &mut ledger)?;
    stored::remove_arrived_after(&mut ledger, version)?;
    Ok(ledger)
}

pub(crate) fn snapshot(request: &Request<'_>) -> Reply {
    reply(request.write(|mut ledger, _| {
        let id = decode(ledger.view().get(SNAPSHOTS_TAKEN)?)?.unwrap_or(0);
        let version = ledger.version()?;
        ledger.view_mut().set(SNAPSHOTS_TAKEN, alloy_rlp::encode(id + 1));
        let mut state = ledger.into_state();
        state.set_note(&note_name(id), alloy_rlp::encode(version));
        Ok((state.into_ledger()?, U64::from(id)))
    })?)
}

pub(crate) fn revert(request: &Request<'_>) -> Reply {
    let id = request.number(0)?;
    reply(request.write(|ledger, _| {
        Ok(match decode(ledger.state().note(&note_name(id))?)? {
            Some(version) => (rewind(ledger, version)?, true),
            None => (ledger, false),
        })
    })?)
}

fn without_last(ledger: Ledger, depth: u64) -> Result<Ledger> {
    let first = ledger.first_header()?.number;
    let head = ledger.head().number;
    if depth > head - first {
        return Err(RpcError::invalid_params(format_args!(
            "the chain has only {} blocks to take back",
            head - first
        )));
    }
    let version = ledger.version_at(head - depth)?;
    rewind(ledger, version)
}

pub(crate) fn roll_back(request: &Request<'_>) -> Reply {
    let depth = request.optional_number(0)?.unwrap_or(1);
    reply(request.change(|ledger| without_last(ledger, depth))?)
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Replacement {
    Raw(Bytes),
    Described(Box<TransactionRequest>),
}

/// Replaces the last blocks with as many new ones. Each transaction names its block among those.
pub(crate) fn reorganise(request: &Request<'_>) -> Reply {
    #[derive(Deserialize)]
    struct Options {
        depth: u64,
        #[serde(default, alias = "txBlockPairs")]
        tx_block_pairs: Vec<(Replacement, u64)>,
    }
    let (depth, replacements) = match request.required::<Options>(0) {
        Ok(options) => (options.depth, options.tx_block_pairs),
        Err(_) => (request.number(0)?, request.optional(1)?.unwrap_or_default()),
    };
    if replacements.iter().any(|(_, block)| *block >= depth) {
        return Err(RpcError::invalid_params("a transaction names a block beyond the depth"));
    }
    reply(request.write(|ledger, events| {
        // Without a mark of their own, empty blocks of the same second would be the same blocks.
        let mark = keccak256(ledger.head().hash());
        let ledger = without_last(ledger, check_block_count(depth)?)?;
        let mut ledger = edit_settings(ledger, |settings| settings.next_prevrandao = Some(mark))?;
        for block in 0..depth {
            let mut pending = PendingBlock::new(ledger, &[], request.node.mining_policy)?;
            for (replacement, _) in replacements.iter().filter(|(_, own)| *own == block) {
                let state = &pending.builder.evm.database;
                let header = pending.builder.header();
                let (tx, sender) = match replacement {
                    Replacement::Raw(bytes) => open_raw(state.ledger(), bytes)?,
                    Replacement::Described(described) => {
                        let (mut described, sender) =
                            (*described.clone(), described.from.unwrap_or_default());
                        described
                            .nonce
                            .get_or_insert(state.info(sender)?.unwrap_or_default().nonce);
                        described.gas.get_or_insert(header.gas_limit - header.gas_used);
                        (sign_or_impersonate(request.node, state.ledger(), described)?, sender)
                    }
                };
                pending.add(tx, sender)?;
            }
            ledger = pending.finish(events)?;
        }
        Ok((ledger, ()))
    })?)
}
