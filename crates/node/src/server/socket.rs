//! One WebSocket client.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
};

use axum::{
    body::Bytes,
    extract::ws::{Message, WebSocket},
};
use futures_util::{
    StreamExt, stream,
    stream::{FuturesUnordered, SelectAll},
};
use tokio::sync::mpsc::UnboundedReceiver;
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
const REQUESTS_AT_ONCE: usize = 16;

/// Waiting requests are read all the same, because a client's leaving shows only after them. Beyond
/// this many, or [`limits::BACKLOG_SIZE`] bytes, the rest are left unread.
const WAITING_REQUESTS: usize = 10_000;

impl Server {
    pub(super) async fn serve_websocket(self: Arc<Self>, socket: WebSocket, protocol: Protocol) {
        let backlog = Arc::new(Backlog::default());
        tokio::select! {
            _ = self.exchange(socket, protocol, &backlog) => {}
            () = backlog.overflowed.notified() => {
                self.node.shared.emit(Event::Warning("dropped a subscriber that did not keep up".to_owned()));
            }
        }
    }

    async fn exchange(
        self: &Arc<Self>,
        mut socket: WebSocket,
        protocol: Protocol,
        backlog: &Arc<Backlog>,
    ) -> Option<()> {
        let mut replies = FuturesUnordered::new();
        let mut notifications = SelectAll::new();
        let mut waiting = VecDeque::<Bytes>::new();
        let mut waiting_size = 0;
        let has_left = CancellationToken::new();
        let _on_return = has_left.clone().drop_guard();
        loop {
            while replies.len() < REQUESTS_AT_ONCE
                && let Some(request) = waiting.pop_front()
            {
                waiting_size -= request.len();
                replies.push(self.reply(request, protocol, backlog.clone(), has_left.clone()));
            }
            let has_room = waiting.len() < WAITING_REQUESTS && waiting_size < limits::BACKLOG_SIZE;
            let text = tokio::select! {
                message = socket.recv(), if has_room => {
                    if let message @ (Message::Text(_) | Message::Binary(_)) = message?.ok()? {
                        let request = message.into_data();
                        waiting_size += request.len();
                        waiting.push_back(request);
                    }
                    continue;
                }
                // A subscription is listened to only from here, so its id always goes out first.
                Some((text, opened)) = replies.next() => {
                    notifications.extend(opened.into_iter().map(|mut receiver: UnboundedReceiver<String>| {
                        stream::poll_fn(move |context| receiver.poll_recv(context))
                    }));
                    text
                }
                Some(text) = notifications.next() => {
                    backlog.size.fetch_sub(text.len(), Ordering::Relaxed);
                    text
                }
            };
            if !text.is_empty() {
                socket.send(Message::text(text)).await.ok()?;
            }
        }
    }

    /// The reply, and the subscriptions that the request opened.
    async fn reply(
        self: &Arc<Self>,
        request: Bytes,
        protocol: Protocol,
        backlog: Arc<Backlog>,
        has_left: CancellationToken,
    ) -> (String, Vec<UnboundedReceiver<String>>) {
        let load = self.load.clone();
        let job = self.work(move |node| {
            let subscriber = Subscriber { backlog, opened: Default::default() };
            let limit = limits::HELD_REPLY_SIZE as u64;
            let caller = Caller::remote(move || has_left.is_cancelled(), load);
            let text =
                node.answer(protocol, &request, caller, Some(&subscriber), limit)?.into_text()?;
            Ok((text, subscriber.opened.into_inner()))
        });
        job.await.unwrap_or_else(|error| (anonymous_failure(&error), Vec::new()))
    }
}
