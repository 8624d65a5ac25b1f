//! Tendermint's timeouts.
//!
//! The propose timeout adapts. It is short if the round's proposer is known to be down, and longer
//! if the N3 mempool holds work that may be slow to execute.

use std::{ptr, time::Duration};

use malachite_types::{Timeout, TimeoutKind};
use parking_lot::{Mutex, MutexGuard};

use super::{Context, round_number};

/// One GAS takes up to 150 ms to execute on N3, first on the proposer and then on the other
/// validators. This allows for both, with some margin.
const TIME_FOR_ONE_GAS: Duration = Duration::from_millis(400);

/// Caps the allowance for N3 at this multiple of the time limit of one transaction. The proposer
/// may execute the block twice, and the other validators execute it once.
const TIME_LIMITS_IN_A_ROUND: u32 = 3;

const LAST_GROWING_ROUND: u32 = 20;

/// What the propose timeout of the current height depends on.
#[derive(Debug, Default)]
pub(crate) struct TimeoutInputs {
    /// The most GAS that N3's next block could consume, judging by the mempool.
    pub gas: u32,
    /// This node's time limit for one N3 transaction. The proposer's is assumed to be the same.
    pub neo_time_limit: Duration,
    /// Whether each round's proposer is unreachable or not yet voting. Proposers rotate, so this is
    /// indexed by the round modulo the number of validators.
    pub is_absent: Vec<bool>,
}

/// Timeouts grow by 50% each round, so that a slow block or network eventually gets enough time.
///
/// Malachite requires `Copy`, and copies the timeouts when a height starts. The inputs change after
/// that, so all copies refer to one shared [`TimeoutInputs`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts(&'static Mutex<TimeoutInputs>);

/// Leaks one `TimeoutInputs`. That happens only when a node starts.
impl Default for Timeouts {
    fn default() -> Self {
        Self(Box::leak(Box::default()))
    }
}

impl PartialEq for Timeouts {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Timeouts {}

impl Timeouts {
    pub(crate) fn inputs(&self) -> MutexGuard<'static, TimeoutInputs> {
        self.0.lock()
    }

    pub(crate) fn for_proposal(&self, round: u32) -> Duration {
        let TimeoutInputs { gas, neo_time_limit, is_absent } = &*self.inputs();
        let turn = (round as usize).checked_rem(is_absent.len());
        let first = if turn.is_some_and(|turn| is_absent[turn]) {
            Duration::from_millis(50)
        } else {
            Duration::from_secs(1)
                + (TIME_FOR_ONE_GAS * *gas).min(*neo_time_limit * TIME_LIMITS_IN_A_ROUND)
        };
        backed_off(first, round)
    }
}

fn backed_off(first: Duration, round: u32) -> Duration {
    first.mul_f64(1.5_f64.powi(round.min(LAST_GROWING_ROUND) as i32))
}

impl malachite_types::Timeouts<Context> for Timeouts {
    fn duration_for(&self, Timeout { kind, round }: Timeout) -> Duration {
        let round = round_number(round);
        match kind {
            TimeoutKind::Propose => self.for_proposal(round),
            TimeoutKind::Prevote | TimeoutKind::Precommit => {
                backed_off(Duration::from_millis(200), round)
            }
            TimeoutKind::Rebroadcast => Duration::from_secs(1),
            TimeoutKind::FinalizeHeight(duration) => duration,
        }
    }
}
