//! Forking another chain: its state and old blocks are read on demand, and cached in the store.

mod genesis;
mod header;
mod options;
pub(crate) mod rules;
mod upstream;

pub(crate) use genesis::{check_start_time, check_upstream};
pub(crate) use header::RemoteHeader;
pub use options::ForkOptions;
pub(crate) use upstream::{ForkPoint, Upstream};
