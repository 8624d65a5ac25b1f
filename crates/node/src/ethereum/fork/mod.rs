//! Forking another chain: its state and old blocks are read on demand, and cached in the store.

mod answers;
mod arbsys;
mod genesis;
mod header;
mod options;
mod prestate;
mod remote_chain;
mod reorgs;
pub(crate) mod rules;
mod shapes;
mod state;
mod summary;
mod transactions;
mod upstream;

pub(crate) use answers::CALLS;
pub(crate) use genesis::{check_start_time, resume, start_version};
pub(crate) use header::RemoteHeader;
pub use options::ForkOptions;
pub(crate) use options::Start;
pub use remote_chain::RemoteChain;
pub use summary::ForkSummary;
pub(crate) use transactions::record_replay;
pub(crate) use upstream::Upstream;
