//! The methods of the specification.

pub(super) mod accounts;
pub(super) mod blobs;
pub(super) mod block_access_lists;
mod block_overrides;
pub(crate) mod blocks;
mod blooms;
pub(super) mod call_env;
pub(super) mod call_many;
pub(super) mod calls;
mod estimate;
pub(super) mod fee_history;
pub(super) mod fees;
pub(super) mod filters;
pub(super) mod info;
pub(super) mod sending;
pub(super) mod signing;
pub(super) mod simulate;
pub(super) mod txpool;
pub(super) mod unsigned;
