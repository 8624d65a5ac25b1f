//! One WebSocket client.

use std::sync::{Arc, atomic::Ordering};

use axum::extract::ws::{Message, WebSocket};
use futures_util::{
    StreamExt,
    stream::{self, FuturesUnordered, SelectAll},
};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Server;
use crate::{
    Event, limits,
    rpc::{self, Protocol, Subscriber},
    watch::Backlog,
};

/// With this many of its requests in progress, a client's next ones are left unread.
const REQUESTS_AT_ONCE: usize = 16;

impl Server {
    pub(super) async fn converse(self: Arc<Self>, socket: WebSocket, protocol: Protocol) {
        let backlog = Arc::new(Backlog::default());
        tokio::select! {
            _ = self.exchange(socket, protocol, &backlog) => {}
            () = backlog.overflowed.notified() => {
                self.node.tell(Event::Warning("dropped a subscriber that did not keep up".to_owned()));
            }
        }
    }

    async fn exchange(
        self: &Arc<Self>,
        mut socket: WebSocket,
        protocol: Protocol,
        backlog: &Arc<Backlog>,
    ) -> Option<()> {
        let (mut replies, mut notifications) = (FuturesUnordered::new(), SelectAll::new());
        loop {
            let text = tokio::select! {
                message = socket.recv(), if replies.len() < REQUESTS_AT_ONCE => {
                    if let message @ (Message::Text(_) | Message::Binary(_)) = message?.ok()? {
                        replies.push(self.reply(message, protocol, backlog.clone()));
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
        message: Message,
        protocol: Protocol,
        backlog: Arc<Backlog>,
    ) -> (String, Vec<UnboundedReceiver<String>>) {
        let job = self.work(move |node| {
            let subscriber = Subscriber { backlog, opened: Default::default() };
            let limit = limits::HELD_REPLY_SIZE as u64;
            let text = rpc::answer(node, protocol, &message.into_data(), Some(&subscriber), limit)?
                .into_text()?;
            Ok((text, subscriber.opened.into_inner()))
        });
        job.await.unwrap_or_else(|error| (rpc::anonymous_failure(&error), Vec::new()))
    }
}
