//! The clock, and what else shapes the next block. It is kept with the state, so a restart keeps it
//! and a revert undoes it.

use std::time::SystemTime;

use alloy_primitives::{Address, B256, keccak256};
use pila_ethereum::{Header, Ledger, State};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const NOTE: &[u8] = b"settings";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Seconds that the chain's clock is ahead of the machine's.
    pub clock_offset: i128,
    /// Each block is this much later than the last, whatever the clock says.
    pub interval: Option<u64>,
    pub next_timestamp: Option<u64>,
    pub next_base_fee: Option<u64>,
    pub next_prevrandao: Option<B256>,
    pub gas_limit: Option<u64>,
    pub coinbase: Address,
    /// No two blocks of a development chain share a second.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub distinct_timestamps: bool,
    /// The `safe` block is this far behind the head, and the `finalized` one twice as far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slots_in_an_epoch: Option<u64>,
}

pub(crate) fn wall_clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}

impl Settings {
    pub(crate) fn read(state: &State) -> Result<Self> {
        let stored = state.note(NOTE)?;
        stored.map_or(Ok(Self::default()), |bytes| {
            serde_json::from_slice(&bytes).map_err(Error::internal)
        })
    }

    pub(crate) fn write(&self, state: &mut State) -> Result<()> {
        state.set_note(NOTE, serde_json::to_vec(self)?);
        Ok(())
    }

    /// What the chain's clock shows.
    pub(crate) fn now(&self) -> u64 {
        (i128::from(wall_clock()) + self.clock_offset).clamp(0, u64::MAX.into()) as u64
    }

    pub(crate) fn set_clock(&mut self, time: u64) {
        self.clock_offset = i128::from(time) - i128::from(wall_clock());
    }

    /// The next block's header. Uses up what was set for that block alone.
    pub(crate) fn next_header(&mut self, ledger: &Ledger) -> Header {
        let parent = ledger.head();
        let is_development = ledger.spec().development.is_some();
        // Blocks of one second may share it there, so that the chain does not run ahead of the clock.
        let may_share_second = is_development && !self.distinct_timestamps;
        let earliest = parent.timestamp.saturating_add(u64::from(!may_share_second));
        let stepped = self.interval.map(|interval| parent.timestamp.saturating_add(interval));
        let chosen = self.next_timestamp.take();
        let now = self.now();
        let timestamp = chosen.or(stepped).unwrap_or(now).max(earliest);
        if chosen.is_some() || timestamp > now {
            self.set_clock(timestamp);
        }

        let mut header = ledger.next_header(timestamp);
        let stays_free = is_development && parent.base_fee_per_gas == Some(0);
        let base_fee = self.next_base_fee.take().or(stays_free.then_some(0));
        header.base_fee_per_gas = header.base_fee_per_gas.map(|usual| base_fee.unwrap_or(usual));
        header.gas_limit = self.gas_limit.unwrap_or(header.gas_limit);
        header.beneficiary = self.coinbase;
        header.mix_hash = self.next_prevrandao.take().unwrap_or_else(|| keccak256(parent.hash()));
        header
    }
}

/// The header that the next block would get now.
pub(crate) fn next_header(ledger: &Ledger) -> Result<Header> {
    Ok(Settings::read(&ledger.state())?.next_header(ledger))
}
