//! Forking another chain: its state and old blocks are read on demand, and cached in the store.

mod header;
pub(crate) mod rules;
mod upstream;

pub(crate) use header::RemoteHeader;
pub(crate) use upstream::{ForkPoint, Upstream};
