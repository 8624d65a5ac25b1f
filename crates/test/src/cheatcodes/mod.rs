//! Foundry's cheatcodes: calls to one address, which a [`Hook`] answers.
//!
//! [`table`] maps selectors to handlers, and each of the other modules registers one family of them. What a
//! family remembers is a part of [`Cheatcodes`]. The cheatcodes that act on later calls, such as pranks and
//! expectations, are applied by [`hook`].
//!
//! A cheatcode costs no gas, but it may warm an account or a slot, and that changes the gas of what follows.
//! Each handler warms what forge's does.

mod accounts;
mod assertions;
mod chains;
mod documents;
mod environment;
mod expected_calls;
mod expected_emits;
mod expected_reverts;
mod files;
mod hook;
mod json;
mod keys;
mod lacking;
mod metering;
mod mocks;
mod permissions;
mod pranks;
mod process;
mod random;
mod recording;
mod snapshots;
mod table;
mod text;
mod verdicts;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use alloy_primitives::{Address, U256, address, map::AddressMap};
pub(crate) use chains::endpoint_url;
pub(crate) use environment::Environment;
pub(crate) use hook::{Hook, Observations};
pub(crate) use permissions::Permissions;
pub use table::signatures;

use crate::forks::Fork;

/// The last 20 bytes of the hash of "hevm cheat code".
pub(crate) const CHEATS: Address = address!("7109709ecfa91a80626ff3989d68f67f5b1dd12d");

/// What `vm.assume` reverts with.
pub(crate) const ASSUME: &[u8] = b"FOUNDRY::ASSUME";

/// The slot of [`CHEATS`] in which assertions that do not revert note a failure. Its key is the text "failed".
const FAILED_SLOT: U256 = U256::from_limbs([0, 0, 0, u64::from_be_bytes(*b"failed\0\0")]);

/// What the cheatcodes remember from one transaction to the next. Every run starts with a clone of what `setUp`
/// has left, so whatever may be large is behind an `Arc`.
#[derive(Clone)]
pub(crate) struct Cheatcodes {
    pub environment: Environment,
    pub labels: Arc<AddressMap<String>>,
    pub random: fastrand::Rng,
    pranks: pranks::Pranks,
    reverts: expected_reverts::ExpectedReverts,
    emits: expected_emits::ExpectedEmits,
    calls: expected_calls::ExpectedCalls,
    mocks: mocks::Mocks,
    recording: recording::Recording,
    metering: metering::Metering,
    snapshots: snapshots::Snapshots,
    chains: chains::Chains,
    /// The objects that `vm.serialize*` builds, by their ids.
    objects: Arc<BTreeMap<String, BTreeMap<String, serde_json::Value>>>,
    /// How far `vm.readLine` has read each file.
    read_offsets: BTreeMap<PathBuf, u64>,
}

impl Cheatcodes {
    /// `fork` is the chain that the test starts from, and `persistent` are the accounts that all chains share.
    pub(crate) fn new(
        environment: Environment,
        fork: Option<Arc<Fork>>,
        persistent: impl IntoIterator<Item = Address>,
        seed: u64,
    ) -> Self {
        Self {
            environment: fork.as_ref().map_or(environment.clone(), |it| environment.on_fork(it)),
            labels: Arc::default(),
            random: fastrand::Rng::with_seed(seed),
            pranks: Default::default(),
            reverts: Default::default(),
            emits: Default::default(),
            calls: Default::default(),
            mocks: Default::default(),
            recording: Default::default(),
            metering: Default::default(),
            snapshots: Default::default(),
            chains: chains::Chains::new(fork, persistent),
            objects: Arc::default(),
            read_offsets: BTreeMap::new(),
        }
    }
}
