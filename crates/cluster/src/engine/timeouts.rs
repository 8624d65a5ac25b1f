//! How long each step of a round is waited for.

use std::{ptr, time::Duration};

use malachite_types::{Timeout, TimeoutKind};
use parking_lot::{Mutex, MutexGuard};

use super::{Context, number_of};

/// One GAS takes up to 150 ms on N3, on the proposer and then on the others. This leaves some room.
const TIME_FOR_ONE_GAS: Duration = Duration::from_millis(400);

/// Building a block and checking it seldom take more than so many times one transaction's limit. The
/// proposer may run the block twice, and the others run it once.
const TIME_LIMITS_IN_A_ROUND: u32 = 3;

const LAST_GROWING_ROUND: u32 = 20;

/// What a node knows of the height that it decides.
#[derive(Debug, Default)]
pub(crate) struct Outlook {
    /// What N3's next block may burn.
    pub gas: u32,
    /// How long this node lets one N3 transaction run. It takes the proposer to have the same limit.
    pub neo_time_limit: Duration,
    /// For each of the first rounds, after which the turns repeat: whether its proposer is unheard.
    pub is_absent: Vec<bool>,
}

/// Each round waits half as long again as the last, so that any block or network gets time enough.
///
/// Malachite copies these as a height begins, and the outlook changes later, so all copies share it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts(&'static Mutex<Outlook>);

/// Each has an outlook of its own, which is never freed. They are made only as a node starts.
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
    pub(crate) fn outlook(&self) -> MutexGuard<'static, Outlook> {
        self.0.lock()
    }

    pub(crate) fn for_proposal(&self, round: u32) -> Duration {
        let Outlook { gas, neo_time_limit, is_absent } = &*self.outlook();
        let turn = (round as usize).checked_rem(is_absent.len());
        let first = if turn.is_some_and(|turn| is_absent[turn]) {
            Duration::from_millis(50)
        } else {
            Duration::from_secs(1)
                + (TIME_FOR_ONE_GAS * *gas).min(*neo_time_limit * TIME_LIMITS_IN_A_ROUND)
        };
        grown(first, round)
    }
}

fn grown(first: Duration, round: u32) -> Duration {
    first.mul_f64(1.5_f64.powi(round.min(LAST_GROWING_ROUND) as i32))
}

impl malachite_types::Timeouts<Context> for Timeouts {
    fn duration_for(&self, Timeout { kind, round }: Timeout) -> Duration {
        let round = number_of(round);
        match kind {
            TimeoutKind::Propose => self.for_proposal(round),
            TimeoutKind::Prevote | TimeoutKind::Precommit => {
                grown(Duration::from_millis(200), round)
            }
            TimeoutKind::Rebroadcast => Duration::from_secs(1),
            TimeoutKind::FinalizeHeight(duration) => duration,
        }
    }
}
