//! Mining on demand, and moving the clock.

use std::ops::Range;

use alloy_primitives::U64;
use pila_ethereum::{Ledger, messages};
use serde::Deserialize;

use crate::{
    RpcError,
    ethereum::{
        mining,
        mining::edit_settings,
        rpc::{Request, array::Array, traces::block_calls, views},
        settings::Settings,
    },
    jsonrpc::{Output, Reply, Result, reply},
    limits,
};

/// A time above this is in milliseconds: in seconds it would be past the year 30000.
const LEAST_MILLISECONDS: u64 = 1_000_000_000_000;

/// Edits the settings, and returns what `edit` does.
fn edit<T>(
    request: &Request<'_>,
    edit: impl FnOnce(&mut Settings, &Ledger) -> Result<T>,
) -> Result<T> {
    request.write(|ledger, _| {
        let mut settings = Settings::read(&ledger.state())?;
        let result = edit(&mut settings, &ledger)?;
        Ok((edit_settings(ledger, |stored| *stored = settings)?, result))
    })
}

fn check_not_past(ledger: &Ledger, time: u64) -> Result<()> {
    let last = ledger.head().timestamp;
    if time < last {
        return Err(RpcError::invalid_params(format_args!(
            "timestamp {time} is lower than the previous block's timestamp, {last}"
        )));
    }
    Ok(())
}

pub(super) fn check_block_count(count: u64) -> Result<u64> {
    if count > limits::MINED_BLOCKS {
        return Err(RpcError::limit(format_args!(
            "one request may mine {} blocks",
            limits::MINED_BLOCKS
        )));
    }
    Ok(count)
}

pub(crate) fn mine(request: &Request<'_>) -> Reply {
    let count = check_block_count(request.optional_number(0)?.unwrap_or(1))?;
    reply(request.node.mine(count, request.optional_number(1)?.filter(|&interval| interval > 0))?)
}

pub(crate) fn mine_at(request: &Request<'_>) -> Reply {
    mine_as_asked(request)?;
    reply(U64::ZERO)
}

/// Answers with the new blocks, in which each transaction has its output.
pub(crate) fn mine_detailed(request: &Request<'_>, out: &mut Output) -> Result<()> {
    let node = request.node;
    let numbers = mine_as_asked(request)?;
    let ledger = node.ledger()?;
    let mut blocks = Array::open(out)?;
    for number in numbers {
        let Some(block) = ledger.block(number)? else { break };
        let calls = block_calls::of_block(node, &ledger, &block.header)?;
        let transactions = views::transactions(&block).zip(calls.iter()).map(|(view, calls)| {
            let mut view = view();
            view.output = calls.first().map(|top| top.output.clone());
            let failed = calls.first().filter(|top| top.has_failed());
            view.revert_reason = failed.and_then(|top| messages::anvil_revert_reason(&top.output));
            view
        });
        blocks.push(views::block(node, &block, false).with_transactions(transactions.collect()))?;
    }
    blocks.close()
}

/// Takes a time, or an object with a time and a number of blocks. Returns the new blocks' numbers.
fn mine_as_asked(request: &Request<'_>) -> Result<Range<u64>> {
    #[derive(Deserialize)]
    struct Options {
        timestamp: Option<U64>,
        blocks: Option<U64>,
    }
    let (time, count) = match request.optional::<Options>(0) {
        Ok(Some(options)) => {
            (options.timestamp.map(|time| time.to()), options.blocks.map_or(1, |count| count.to()))
        }
        _ => (request.optional_number(0)?, 1),
    };
    let first = check_block_count(count)?.min(1);
    let start = request.write(|mut ledger, events| {
        let start = ledger.head().number.saturating_add(1);
        if let Some(time) = time {
            check_not_past(&ledger, time)?;
            ledger = edit_settings(ledger, |settings| settings.next_timestamp = Some(time))?;
        }
        Ok((mining::mine(ledger, first, None, request.node.mining_policy, events)?, start))
    })?;
    request.node.mine(count - first, None)?;
    Ok(start..start.saturating_add(count))
}

/// Returns how far ahead the clock now is.
pub(crate) fn increase_time(request: &Request<'_>) -> Reply {
    let seconds: u64 = request.number(0)?;
    reply(edit(request, |settings, ledger| {
        // The machine's clock may have been set back since the last block.
        let lag = ledger.head().timestamp.saturating_sub(settings.now());
        settings.clock_offset += i128::from(lag) + i128::from(seconds);
        settings.next_timestamp = settings.next_timestamp.map(|time| time.saturating_add(seconds));
        Ok(settings.clock_offset)
    })?)
}

/// Returns how far the clock moved ahead.
pub(crate) fn set_time(request: &Request<'_>) -> Reply {
    let time: u64 = request.number(0)?;
    let time = if time > LEAST_MILLISECONDS { time / 1_000 } else { time };
    reply(edit(request, |settings, ledger| {
        check_not_past(ledger, time)?;
        let moved = time.saturating_sub(settings.now());
        settings.set_clock(time);
        settings.next_timestamp = None;
        Ok(moved)
    })?)
}

pub(crate) fn set_next_timestamp(request: &Request<'_>) -> Reply {
    let time = request.number(0)?;
    reply(edit(request, |settings, ledger| {
        settings.next_timestamp = Some(time);
        check_not_past(ledger, time)
    })?)
}

pub(crate) fn set_interval(request: &Request<'_>) -> Reply {
    let seconds = request.number(0)?;
    edit(request, |settings, _| Ok(settings.interval.replace(seconds)))?;
    reply(())
}

pub(crate) fn remove_interval(request: &Request<'_>) -> Reply {
    reply(edit(request, |settings, ledger| {
        let was_set = settings.interval.take().is_some();
        // In anvil an interval leaves the clock behind the chain, and the next block is then a second later.
        if was_set && request.node.answers_like_anvil {
            settings.set_clock(settings.now().max(ledger.head().timestamp.saturating_add(1)));
        }
        Ok(was_set)
    })?)
}

pub(crate) fn genesis_time(request: &Request<'_>) -> Reply {
    reply(request.node.ledger()?.first_header()?.timestamp)
}
