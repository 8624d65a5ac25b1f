//! The first ledger of a fork.

use std::thread;

use alloy_eips::eip2935;
use alloy_primitives::Address;
use pila_ethereum::{Block, Chain, Ledger, SealedHeader, Spec};

use super::{ForkPoint, RemoteHeader, Upstream, rules};
use crate::{
    ChainOptions, Result, StartError,
    error::contradiction,
    ethereum::genesis::{DEFAULT_HARDFORK, GenesisConfig},
};

/// Refuses a start for a fork's clock that no block could have, as time never goes back.
pub(crate) fn check_start_time(options: &ChainOptions, fork: &Ledger) -> Result<(), StartError> {
    match (options.timestamp, fork.head().timestamp) {
        (Some(wanted), earliest) if wanted < earliest => Err(StartError(format!(
            "--timestamp is {wanted}, but the forked block's time is {earliest} already"
        ))),
        _ => Ok(()),
    }
}

/// Refuses a URL of another chain than the stored fork was made from.
pub(crate) fn check_upstream(
    upstream: &Upstream,
    config: Option<&GenesisConfig>,
) -> Result<(), StartError> {
    match upstream.mismatch(config.and_then(|config| config.forked_chain_id)) {
        Some(difference) => Err(contradiction(format_args!(
            "--fork-url is not the chain that the stored fork was made from: {difference}"
        ))),
        None => Ok(()),
    }
}

impl GenesisConfig {
    /// The first ledger of a fork, at the upstream node's latest block unless another is given.
    pub(crate) fn fork(
        &self,
        chain: &Chain,
        upstream: &Upstream,
        number: Option<u64>,
    ) -> Result<Ledger> {
        let (spec, header) = self.spec_of_fork(upstream.latest_or(number)?)?;
        let fork_point = ForkPoint { number: header.number, hash: header.hash() };
        let before = upstream.set_fork_point(fork_point);
        self.fork_at(chain, upstream, spec, header).inspect_err(|_| {
            upstream.set_fork_point(before);
        })
    }

    /// The rules of a fork at a remote block, and that block's header.
    fn spec_of_fork(&self, remote: RemoteHeader) -> Result<(Spec, SealedHeader)> {
        let number_offset = remote.number_offset();
        let header = SealedHeader::from(remote);
        let mut spec = Spec::at(self.hardfork.unwrap_or(DEFAULT_HARDFORK));
        spec.forked_at = Some(header.number);
        // Without the id this is a fork that an earlier release made, which keeps its rules.
        if let Some(chain_id) = self.forked_chain_id {
            spec.number_offset = number_offset;
            if self.hardfork.is_none() {
                spec.schedule = rules::schedule_until(chain_id, &header)?;
            }
        }
        Ok((spec, header))
    }

    fn fork_at(
        &self,
        chain: &Chain,
        upstream: &Upstream,
        spec: Spec,
        header: SealedHeader,
    ) -> Result<Ledger> {
        use pila_ethereum::Remote;
        // Every block reads these, and a client asks for the fork's block first: with them cached,
        // the fork runs on without its source.
        let always_read = [
            Address::ZERO,
            eip2935::HISTORY_STORAGE_ADDRESS,
            alloy_eips::eip4788::BEACON_ROOTS_ADDRESS,
            alloy_eips::eip4788::SYSTEM_ADDRESS,
        ];
        let accounts: Vec<_> = self.funded().chain(always_read).collect();
        for some in accounts.chunks(4) {
            thread::scope(|scope| {
                for &address in some {
                    let number = header.number;
                    scope.spawn(move || upstream.account(address, number).ok());
                }
            });
        }
        upstream.header(header.number.into())?;
        let time = self.timestamp.unwrap_or(header.timestamp);
        let state = self.first_state(chain, spec, time)?;
        self.stored_in(state.adopt(&[(Block::empty(header), Vec::new())])?)
    }
}
