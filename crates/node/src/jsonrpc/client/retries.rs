//! Whether, when and where one request is tried again.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{ClientError, ClientSettings, Endpoint, Failure, Kind};
use crate::interrupt;

/// What to do when the node says that it lacks the request's block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnLag {
    /// The block is known to be recent, so the node should catch up.
    Wait,
    /// The node may have pruned the block, so the request is tried only as often as after a failure.
    Retry,
    /// The block may not exist.
    Fail,
}

/// The tries of one request so far.
#[derive(Clone)]
pub(super) struct Retries<'a> {
    pub settings: &'a ClientSettings,
    /// The request's place in a pacer's queue. A retry keeps it, and so goes before newer requests.
    pub ticket: u64,
    /// When the request's patience started to run. Time in a queue that was moving does not count.
    pub started: Option<Instant>,
    on_lag: OnLag,
    next_endpoint: usize,
    /// How many more endpoints can be tried at once, with no pause.
    untried_endpoints: usize,
    /// Retries after a failure of the connection or the server.
    after_failures: u32,
    after_anything: u32,
}

impl<'a> Retries<'a> {
    pub(super) fn new(
        settings: &'a ClientSettings,
        ticket: u64,
        endpoints: usize,
        on_lag: OnLag,
    ) -> Self {
        Self {
            settings,
            ticket,
            started: None,
            on_lag,
            next_endpoint: (ticket % endpoints as u64) as usize,
            untried_endpoints: endpoints - 1,
            after_failures: 0,
            after_anything: 0,
        }
    }

    /// The next endpoint in turn. One that is paused or has just failed is passed over, unless all are.
    pub(super) fn next_endpoint<'e>(&mut self, endpoints: &'e [Endpoint]) -> &'e Endpoint {
        let count = endpoints.len();
        let mut in_turn = (self.next_endpoint..).take(count).map(|at| at % count);
        let at = in_turn.find(|&at| endpoints[at].is_ready()).unwrap_or(self.next_endpoint);
        self.next_endpoint = (at + 1) % count;
        &endpoints[at]
    }

    /// Returns when it is time for the next try, or gives the failure's error if there is to be none.
    pub(super) fn pause_after(&mut self, failure: Failure) -> Result<(), ClientError> {
        let Some(pause) = self.pause(failure.kind) else { return Err(failure.error) };
        let paused_at = Instant::now();
        while let Some(left) = pause.checked_sub(paused_at.elapsed()) {
            interrupt::check_client().map_err(|cause| Failure::from(cause).error)?;
            thread::sleep(left.min(interrupt::PROBE_INTERVAL));
        }
        Ok(())
    }

    fn pause(&mut self, kind: Kind) -> Option<Duration> {
        let settings = self.settings;
        if kind == Kind::Abandoned || self.started?.elapsed() >= settings.patience() {
            return None;
        }
        if self.untried_endpoints > 0 {
            self.untried_endpoints -= 1;
            return Some(Duration::ZERO);
        }
        let is_used_up = match settings.retries {
            Some(limit) => self.after_anything >= limit,
            None => self.after_failures >= ClientSettings::RETRIES,
        };
        let pause = match kind {
            _ if is_used_up => return None,
            Kind::Lagging if self.on_lag == OnLag::Fail => return None,
            Kind::Lagging if self.on_lag == OnLag::Wait => {
                settings.backoff_after(self.after_anything)
            }
            Kind::Broken | Kind::Lagging => {
                self.after_failures += 1;
                settings.backoff_after(self.after_anything)
            }
            // The endpoint's pacer holds this request back, with all the others.
            Kind::Throttled(asked) if asked <= Some(settings.longest_pause()) => Duration::ZERO,
            _ => return None,
        };
        self.after_anything += 1;
        Some(pause)
    }
}
