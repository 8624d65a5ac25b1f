//! Mining ahead, moving the clock, and going back.

use pila_neo::n3::Ledger;

use crate::{
    RpcError,
    jsonrpc::{Reply, Result, reply},
    limits,
    neo::{CLOCK, now, read_note, rpc::Request},
};

/// The key of the count of snapshots. It is outside the chain's history, so that no id is given twice.
const SNAPSHOTS_TAKEN: &[u8] = b"nn";

/// The latest time, in milliseconds. Clients keep times as doubles or as signed integers.
const LAST_TIME: u64 = 1 << 53;

/// Moves the clock ahead. It counts from the last block's time, if that is later than the clock.
fn advance_clock(ledger: Ledger, seconds: u64) -> Result<Ledger> {
    let now = now(&ledger)?;
    let later = now.max(ledger.head().timestamp).saturating_add(seconds.saturating_mul(1_000));
    if later > LAST_TIME {
        return Err(RpcError::invalid_params("the clock does not go that far"));
    }
    let offset = read_note::<i64>(&ledger, CLOCK)?.saturating_add_unsigned(later - now);
    Ok(ledger.with_note(CLOCK, offset.to_string().into())?)
}

/// Returns the new count of blocks.
pub(super) fn mine(request: &Request<'_>) -> Reply {
    // Bounds the memory of one commit, and lets other writers in between.
    const AT_ONCE: u64 = 1_000;
    let node = request.node;
    let count = request.optional_number(0)?.unwrap_or(1);
    let interval = request.optional_number(1)?.filter(|&seconds| seconds > 0);
    if count > limits::NEO_MINED_BLOCKS {
        return Err(RpcError::limit(format_args!(
            "one request may mine {} blocks",
            limits::NEO_MINED_BLOCKS
        )));
    }
    for done in (0..count).step_by(AT_ONCE as usize) {
        node.mine(AT_ONCE.min(count - done), |ledger| match interval {
            Some(seconds) => advance_clock(ledger, seconds),
            None => Ok(ledger),
        })?;
    }
    reply(node.ledger()?.head().index + 1)
}

/// Returns the clock's new time, in milliseconds.
pub(super) fn increase_time(request: &Request<'_>) -> Reply {
    let seconds = request.number(0)?;
    reply(request.write_neo(|ledger, _| {
        let ledger = advance_clock(ledger, seconds)?;
        let time = now(&ledger)?;
        Ok((ledger, time))
    })?)
}

/// A snapshot is a note that holds the version before its own. Going back to that version so removes
/// it, and every later one.
fn note_name(id: u64) -> Vec<u8> {
    format!("snapshot {id}").into()
}

pub(super) fn snapshot(request: &Request<'_>) -> Reply {
    reply(request.write_neo(|mut ledger, _| {
        let stored = ledger.view_mut().get(SNAPSHOTS_TAKEN)?;
        let id = stored.map_or(Ok(0), |json| serde_json::from_slice::<u64>(&json))? + 1;
        ledger.view_mut().set(SNAPSHOTS_TAKEN, id.to_string());
        let version = ledger.version()?.to_string();
        Ok((ledger.with_note(&note_name(id), version.into())?, id))
    })?)
}

pub(super) fn revert(request: &Request<'_>) -> Reply {
    let id = request.number(0)?;
    let has_reverted = request.write_neo(|ledger, _| {
        Ok(match read_note(&ledger, &note_name(id))? {
            Some(version) => (ledger.rewind(version)?, true),
            None => (ledger, false),
        })
    })?;
    request.node.page_ends.lock().clear();
    reply(has_reverted)
}
