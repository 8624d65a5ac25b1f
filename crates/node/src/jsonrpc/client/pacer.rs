//! The queue in front of one URL, in which all requests back off together.
//!
//! Requests go out at once until the node throttles one. Then all of them pause, and go on at a little under the rate
//! that the node had accepted in the second before. That rate stays nearly level for a few seconds and then grows ever
//! faster, as in TCP CUBIC, until the node throttles again or pacing ends.

use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{ClientError, ClientSettings, Failure, Kind, Pacing, Retries};
use crate::interrupt;

/// The time over which the accepted rate is measured. Most providers limit by the second.
const WINDOW: Duration = Duration::from_secs(1);
/// The share of the accepted rate at which requests go on.
const SHARE: f64 = 0.95;
/// In calls a second. A node that throttles an idle client once tells nothing about its limit.
const LEAST_FIRST_RATE: f64 = 10.0;
const LEAST_RATE: f64 = 0.5;
/// The rate has doubled after this long without throttling.
const DOUBLING_TIME: Duration = Duration::from_secs(10);
/// Pacing ends after this long without throttling.
const PACING_TIME: Duration = Duration::from_secs(30);
/// How far behind its schedule a sender may fall and still catch up.
const SLACK: Duration = Duration::from_millis(100);
/// How long a URL that failed is passed over for another.
const REST: Duration = Duration::from_secs(10);

pub(super) struct Pacer {
    max_in_flight: usize,
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Each waiting request's ticket, and a number that tells apart the calls of one batch.
    queue: BTreeSet<(u64, u64)>,
    arrivals: u64,
    in_flight: usize,
    /// When each recently accepted request was sent, and its number of calls.
    accepted: VecDeque<(Instant, usize)>,
    last_accepted: Option<Instant>,
    /// The last failure that was worth another try, unless a request has been accepted since.
    last_failure: Option<(Instant, ClientError)>,
    slowdown: Option<Slowdown>,
}

struct Slowdown {
    throttled_at: Instant,
    resumes_at: Instant,
    /// The pauses since a request was last accepted.
    pauses: u32,
    /// In calls a second.
    rate: f64,
    /// The start of the window from which `rate` is yet to be measured. That waits for the end of the pause, because
    /// refusals come back sooner than results.
    unmeasured_since: Option<Instant>,
    next_send: Instant,
}

/// The right to have one request in flight.
pub(super) struct Permit<'a> {
    pacer: &'a Pacer,
    pub sent_at: Instant,
}

impl Pacer {
    pub(super) fn new(max_in_flight: usize) -> Self {
        Self { max_in_flight, state: Mutex::default(), has_changed: Condvar::new() }
    }

    /// Whether the node is neither paused nor has just failed.
    pub(super) fn is_ready(&self) -> bool {
        let state = self.state.lock();
        match &state.slowdown {
            Some(slowdown) if slowdown.pauses > 0 => slowdown.resumes_at <= Instant::now(),
            _ => state.last_failure.as_ref().is_none_or(|(time, _)| time.elapsed() > REST),
        }
    }

    /// Waits for a request's turn. It fails, as the requests ahead of it do, if none of those is accepted in time.
    pub(super) fn admit(
        &self,
        calls: usize,
        retries: &mut Retries<'_>,
    ) -> Result<Permit<'_>, Failure> {
        let queued_at = Instant::now();
        let mut state = self.state.lock();
        state.arrivals += 1;
        let place = (retries.ticket, state.arrivals);
        state.queue.insert(place);
        let admitted = loop {
            let now = Instant::now();
            let started =
                retries.started.or(state.last_accepted.max(Some(queued_at))).unwrap_or(now);
            if let Some((failed_at, error)) = &state.last_failure
                && failed_at.duration_since(started) >= retries.settings.patience()
            {
                break Err(Failure { error: error.clone(), kind: Kind::Abandoned });
            }
            let mut wake_at = now + interrupt::PROBE_INTERVAL;
            if state.queue.first() == Some(&place) && state.in_flight < self.max_in_flight {
                match state.slowdown.as_ref().map(|it| it.next_send.max(it.resumes_at)) {
                    Some(turn) if turn > now => wake_at = wake_at.min(turn),
                    _ => {
                        state.schedule_next(now, calls, retries.settings.pacing);
                        state.in_flight += 1;
                        retries.started = Some(started);
                        break Ok(Permit { pacer: self, sent_at: now });
                    }
                }
            }
            if let Err(cause) = interrupt::check_client() {
                break Err(cause.into());
            }
            self.has_changed.wait_until(&mut state, wake_at);
        };
        state.queue.remove(&place);
        self.has_changed.notify_all();
        admitted
    }
}

impl State {
    /// Sets when the request after this one may go.
    fn schedule_next(&mut self, now: Instant, calls: usize, pacing: Pacing) {
        let Some(slowdown) = &mut self.slowdown else { return };
        let calm = now.duration_since(slowdown.resumes_at);
        if calm > PACING_TIME {
            self.slowdown = None;
            return;
        }
        if let Some(start) = slowdown.unmeasured_since.take() {
            let recent = self.accepted.iter().filter(|(sent_at, _)| *sent_at >= start);
            let measured =
                recent.map(|(_, calls)| calls).sum::<usize>() as f64 / WINDOW.as_secs_f64();
            slowdown.rate = slowdown.rate.max(measured * SHARE);
        }
        let grown = slowdown.rate * (1.0 + calm.div_duration_f64(DOUBLING_TIME).powi(3));
        let rate = match pacing {
            Pacing::Measured => grown,
            Pacing::AtMost(most) => grown.min(most),
            Pacing::Off => return,
        };
        let due =
            slowdown.next_send.max(slowdown.resumes_at).max(now.checked_sub(SLACK).unwrap_or(now));
        slowdown.next_send = due + Duration::from_secs_f64(calls as f64 / rate.max(LEAST_RATE));
    }

    fn slow_down(&mut self, sent_at: Instant, asked: Option<Duration>, settings: &ClientSettings) {
        let now = Instant::now();
        // The request that was asked for a longer pause fails. Later ones get the node's answer anew.
        let asked = asked.filter(|&asked| asked <= settings.longest_pause()).unwrap_or_default();
        let window = Some(sent_at.checked_sub(WINDOW).unwrap_or(sent_at));
        let (pauses, rate, unmeasured_since) = match &mut self.slowdown {
            // The request was in flight as the present pause began.
            Some(last) if sent_at < last.throttled_at => {
                last.resumes_at = last.resumes_at.max(now + asked);
                return;
            }
            Some(last) if last.pauses > 0 => (last.pauses, last.rate, None),
            Some(last) => (0, last.rate / 2.0, window),
            None => (0, LEAST_FIRST_RATE, window),
        };
        let resumes_at = now + asked.max(settings.backoff_after(pauses));
        self.slowdown = Some(Slowdown {
            throttled_at: now,
            resumes_at,
            pauses: pauses.saturating_add(1),
            rate,
            unmeasured_since,
            next_send: resumes_at,
        });
    }
}

impl Permit<'_> {
    /// Notes that the node took this many of the request's calls, whatever it made of them.
    pub(super) fn record_accepted(&self, calls: usize) {
        let mut state = self.pacer.state.lock();
        while state
            .accepted
            .front()
            .is_some_and(|(old, _)| self.sent_at.duration_since(*old) > 2 * WINDOW)
        {
            state.accepted.pop_front();
        }
        state.accepted.push_back((self.sent_at, calls));
        state.last_accepted = Some(Instant::now());
        state.last_failure = None;
        if let Some(slowdown) = state.slowdown.as_mut().filter(|it| it.throttled_at <= self.sent_at)
        {
            slowdown.pauses = 0;
        }
    }

    /// Notes that the node throttled a call, or broke down.
    pub(super) fn record_failure(&self, failure: &Failure, settings: &ClientSettings) {
        let mut state = self.pacer.state.lock();
        state.last_failure = Some((Instant::now(), failure.error.clone()));
        if let Kind::Throttled(asked) = failure.kind {
            state.slow_down(self.sent_at, asked, settings);
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.pacer.state.lock().in_flight -= 1;
        self.pacer.has_changed.notify_all();
    }
}
