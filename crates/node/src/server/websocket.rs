//! Messages over WebSocket.

use axum::{
    body::Bytes,
    extract::ws::{Message, WebSocket},
};
use futures_util::SinkExt;

use super::exchange::Transport;

impl Transport for WebSocket {
    fn is_half_closed(&self) -> bool {
        false
    }

    async fn receive(&mut self) -> Option<Bytes> {
        loop {
            if let message @ (Message::Text(_) | Message::Binary(_)) = self.recv().await?.ok()? {
                return Some(message.into_data());
            }
        }
    }

    async fn send_all(&mut self, texts: Vec<String>) -> Option<()> {
        for text in texts {
            self.feed(Message::text(text)).await.ok()?;
        }
        self.flush().await.ok()
    }
}
