//! Forking another chain: its state and old blocks are read on demand, and cached in the store.

pub(crate) mod forward;
mod upstream;

pub(crate) use upstream::{Anchor, Upstream};
