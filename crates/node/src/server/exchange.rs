//! One client of WebSocket or IPC, which may send requests without waiting, and may subscribe.
//!
//! Handing a request to a thread and back takes more CPU than most requests do. So one worker answers all
//! that wait, in order, and more workers join only if a request holds up the others.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use axum::body::Bytes;
use futures_util::{
    FutureExt, StreamExt, stream,
    stream::{FuturesUnordered, SelectAll},
};
use parking_lot::Mutex;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    task::JoinHandle,
    time::{Instant, Sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::Server;
use crate::{
    Event,
    interrupt::Caller,
    jsonrpc::{Backlog, Subscriber, anonymous_failure},
    limits,
    node::Protocol,
};

/// With this many of its requests in progress, a client's next ones wait.
const MAX_WORKERS: usize = 16;

/// Up to this many requests that wait for a block are not counted among those, as a later request may be the
/// one that mines it.
const MAX_SLEEPING_WORKERS: usize = 112;

/// Waiting requests are read all the same, because the end of the stream comes after them. Beyond
/// this many, or [`limits::BACKLOG_SIZE`] bytes, the rest are left unread.
const WAITING_REQUESTS: usize = 10_000;

/// Workers stop once this many bytes of replies wait to be sent.
const UNSENT_SIZE: usize = 1 << 20;

/// While several requests are unanswered, finished replies are sent this often. If there are none, the
/// number of workers doubles.
const CHECK_INTERVAL: Duration = Duration::from_millis(2);

/// A connection that carries whole messages both ways.
pub(super) trait Transport {
    /// Whether a client that has stopped sending still waits for its replies.
    fn is_half_closed(&self) -> bool;

    /// The next request, or `None` at the end. Dropping the future loses nothing.
    async fn receive(&mut self) -> Option<Bytes>;

    /// `None` if the client has left.
    async fn send_all(&mut self, texts: Vec<String>) -> Option<()>;
}

/// What a connection shares with its workers.
struct Client {
    server: Arc<Server>,
    protocol: Protocol,
    backlog: Arc<Backlog>,
    has_left: CancellationToken,
    queues: Mutex<Queues>,
}

#[derive(Default)]
struct Queues {
    requests: VecDeque<Bytes>,
    requests_size: usize,
    replies: Vec<Reply>,
    replies_size: usize,
}

struct Reply {
    /// Empty if the request was a notification.
    text: String,
    /// The subscriptions that the request opened.
    opened: Vec<UnboundedReceiver<String>>,
}

impl Queues {
    fn has_room(&self) -> bool {
        self.requests.len() < WAITING_REQUESTS && self.requests_size < limits::BACKLOG_SIZE
    }
}

impl Client {
    /// Returns whether there is room for another request.
    fn enqueue(&self, request: Bytes) -> bool {
        let mut queues = self.queues.lock();
        queues.requests_size += request.len();
        queues.requests.push_back(request);
        queues.has_room()
    }

    fn next_request(&self) -> Option<Bytes> {
        let mut queues = self.queues.lock();
        if queues.replies_size >= UNSENT_SIZE {
            return None;
        }
        queues.requests.pop_front().inspect(|request| queues.requests_size -= request.len())
    }

    fn take_replies(&self) -> Vec<Reply> {
        let mut queues = self.queues.lock();
        queues.replies_size = 0;
        mem::take(&mut queues.replies)
    }

    fn start_worker(self: &Arc<Self>) -> JoinHandle<()> {
        let client = self.clone();
        self.server.runtime.spawn_blocking(move || client.work())
    }

    /// Stops the long requests. As over HTTP, a few quick ones take effect though nobody waits for their replies.
    fn leave(self: &Arc<Self>) {
        self.has_left.cancel();
        self.queues.lock().requests.truncate(MAX_WORKERS);
        self.start_worker();
    }

    /// Answers requests until none waits.
    fn work(&self) {
        while let Some(request) = self.next_request() {
            let reply = self.answer(&request);
            let mut queues = self.queues.lock();
            queues.replies_size += reply.text.len();
            queues.replies.push(reply);
        }
    }

    fn answer(&self, request: &[u8]) -> Reply {
        let reply = self.server.work_here(|node| {
            let subscriber = Subscriber { backlog: self.backlog.clone(), opened: Mutex::default() };
            let has_left = self.has_left.clone();
            let caller = Caller::remote(move || has_left.is_cancelled(), self.server.load.clone());
            let limit = limits::HELD_REPLY_SIZE as u64;
            let answer = node.answer(self.protocol, request, caller, Some(&subscriber), limit)?;
            Ok(Reply { text: answer.into_text()?, opened: subscriber.opened.into_inner() })
        });
        reply.unwrap_or_else(|error| Reply { text: anonymous_failure(&error), opened: Vec::new() })
    }

    /// A connection that has its own thread has no timer there, as one would cost every request some time.
    fn sleep_until(&self, deadline: Instant) -> Sleep {
        let _shared_runtime = self.server.runtime.enter();
        sleep_until(deadline)
    }

    async fn exchange<T: Transport>(self: &Arc<Self>, mut transport: T) -> Option<()> {
        let mut workers = FuturesUnordered::new();
        let mut notifications = SelectAll::new();
        let mut unanswered = 0;
        let mut is_receiving = true;
        let mut is_stalled = false;
        let mut next_check = Instant::now();
        while is_receiving || unanswered > 0 {
            let (waiting, has_room) = {
                let queues = self.queues.lock();
                (queues.requests.len(), queues.has_room())
            };
            if workers.is_empty() || mem::take(&mut is_stalled) {
                let sleeping = self.backlog.awaiting_block.load(Ordering::Relaxed);
                let most = MAX_WORKERS + sleeping.min(MAX_SLEEPING_WORKERS);
                let more = workers.len().max(1).min(most.saturating_sub(workers.len()));
                workers.extend((0..more.min(waiting)).map(|_| self.start_worker()));
                next_check = Instant::now() + CHECK_INTERVAL;
            }
            let mut texts = Vec::new();
            let replies = tokio::select! {
                first = transport.receive(), if is_receiving && has_room => {
                    // All that has arrived is queued first, so that one worker finds it.
                    let mut ready = Some(first);
                    while let Some(Some(request)) = ready {
                        unanswered += 1;
                        let has_room = self.enqueue(request);
                        ready = if has_room { transport.receive().now_or_never() } else { None };
                    }
                    is_receiving = ready.is_none();
                    if !is_receiving && !transport.is_half_closed() {
                        return None;
                    }
                    continue;
                }
                Some(_) = workers.next() => self.take_replies(),
                () = async { self.sleep_until(next_check).await }, if unanswered > 1 => {
                    next_check = Instant::now() + CHECK_INTERVAL;
                    let replies = self.take_replies();
                    is_stalled = replies.is_empty();
                    replies
                }
                Some(text) = notifications.next() => {
                    let text: String = text;
                    self.backlog.size.fetch_sub(text.len(), Ordering::Relaxed);
                    texts.push(text);
                    Vec::new()
                }
            };
            unanswered -= replies.len();
            for Reply { text, opened } in replies {
                texts.extend(Some(text).filter(|text| !text.is_empty()));
                // A subscription is listened to only from here, so its id always goes out first.
                notifications.extend(opened.into_iter().map(|mut receiver| {
                    stream::poll_fn(move |context| receiver.poll_recv(context))
                }));
            }
            transport.send_all(texts).await?;
        }
        Some(())
    }
}

impl Server {
    /// Serves a client until it leaves.
    pub(super) async fn serve_messages(
        self: Arc<Self>,
        transport: impl Transport,
        protocol: Protocol,
    ) {
        let client = Arc::new(Client {
            server: self,
            protocol,
            backlog: Arc::default(),
            has_left: CancellationToken::new(),
            queues: Mutex::default(),
        });
        tokio::select! {
            _ = client.exchange(transport) => {}
            () = client.backlog.overflowed.notified() => {
                let warning = "dropped a subscriber that did not keep up".to_owned();
                client.server.node.shared.emit(Event::Warning(warning));
            }
        }
        client.leave();
    }
}
