//! How long each step of a round is waited for.

use std::{
    ptr,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use malachite_types::{Round, Timeout, TimeoutKind};

use super::{Context, number_of};

/// N3's cheapest instructions take about 10 ms for one GAS, on the proposer and then on the others.
const TIME_FOR_ONE_GAS: Duration = Duration::from_millis(60);

const LAST_GROWING_ROUND: u32 = 20;

/// The GAS that N3's next block may burn. Malachite copies a height's timeouts as it begins, and a
/// heavy transaction may come later, so every copy refers to one count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload(&'static AtomicU32);

impl Workload {
    /// Its four bytes are never freed.
    pub(crate) fn new() -> Self {
        Self(Box::leak(Box::default()))
    }

    pub(crate) fn set(self, gas: u32) {
        self.0.store(gas, Ordering::Relaxed);
    }
}

impl PartialEq for Workload {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Workload {}

/// Each round waits half as long again as the last, so that any block or network gets time enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timeouts {
    /// The first round's proposer is not heard, so it is hardly waited for.
    pub lacks_first_proposer: bool,
    pub workload: Option<Workload>,
}

impl Timeouts {
    pub(crate) fn for_proposal(&self, round: u32) -> Duration {
        malachite_types::Timeouts::duration_for(self, Timeout::propose(Round::new(round)))
    }
}

impl malachite_types::Timeouts<Context> for Timeouts {
    fn duration_for(&self, Timeout { kind, round }: Timeout) -> Duration {
        let round = number_of(round).min(LAST_GROWING_ROUND);
        let gas = self.workload.map_or(0, |it| it.0.load(Ordering::Relaxed));
        let first = match kind {
            TimeoutKind::Propose if round == 0 && self.lacks_first_proposer => {
                Duration::from_millis(50)
            }
            TimeoutKind::Propose => Duration::from_secs(1) + TIME_FOR_ONE_GAS * gas,
            TimeoutKind::Prevote | TimeoutKind::Precommit => Duration::from_millis(200),
            TimeoutKind::Rebroadcast => return Duration::from_secs(1),
            TimeoutKind::FinalizeHeight(duration) => return duration,
        };
        first.mul_f64(1.5_f64.powi(round as i32))
    }
}
