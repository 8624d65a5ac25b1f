//! The JSON of N3's RPC: [`views`] writes what a node sends, and [`replies`] reads it for a client.

pub mod replies;
pub mod views;
