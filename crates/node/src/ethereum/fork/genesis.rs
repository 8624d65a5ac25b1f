//! The first ledger of a fork, and taking up a stored one.

use std::thread;

use alloy_eips::{BlockId, eip2935, eip4788};
use alloy_primitives::Address;
use pila_ethereum::{Block, Chain, Ledger, Remote, SealedHeader, Spec};
use serde_json::Value;

use super::{
    ForkOptions, RemoteHeader, Start, Upstream,
    answers::failed,
    reorgs::ForkPoint,
    rules,
    state::no_block,
    transactions::PartialBlock,
    upstream::{block_request, header_of},
};
use crate::{
    ChainOptions, Error, Result, StartError,
    error::contradiction,
    ethereum::genesis::{DEFAULT_HARDFORK, GenesisConfig},
};

/// The state's note of the version at which a fork after a transaction starts.
const START_NOTE: &[u8] = b"fork start";

/// Every block reads these. With them cached, a stored fork can mine without its upstream node.
const ALWAYS_READ: [Address; 4] = [
    Address::ZERO,
    eip2935::HISTORY_STORAGE_ADDRESS,
    eip4788::BEACON_ROOTS_ADDRESS,
    eip4788::SYSTEM_ADDRESS,
];

/// How many accounts a new fork fetches at once.
const PARALLEL_ACCOUNTS: usize = 16;

/// Refuses a start for a fork's clock that no block could have, as time never goes back.
pub(crate) fn check_start_time(options: &ChainOptions, fork: &Ledger) -> Result<(), StartError> {
    match (options.timestamp, fork.head().timestamp) {
        (Some(wanted), earliest) if wanted < earliest => Err(StartError(format!(
            "--timestamp is {wanted}, but the forked block's time is {earliest} already"
        ))),
        _ => Ok(()),
    }
}

/// Takes up a stored fork, and refuses options and URLs that name another.
pub(crate) fn resume(
    upstream: &Upstream,
    ledger: &Ledger,
    options: &ForkOptions,
    config: Option<&GenesisConfig>,
) -> Result<(), StartError> {
    upstream.restore_point(ledger)?;
    if let Some(stored) = config.and_then(|config| config.forked_chain_id) {
        let given = *upstream.source.chain_id.get_or_init(|| stored);
        if given != stored {
            return Err(contradiction(format_args!(
                "--fork-chain-id is {given}, but the stored fork was made from chain {stored}"
            )));
        }
    }
    if let Some(hash) = options.transaction {
        let first_own = upstream.point().number.saturating_add(1);
        if ledger.transaction_hashes(first_own)?.last() != Some(&hash) {
            return Err(contradiction("the stored fork does not start at --fork-transaction-hash"));
        }
    }
    match upstream.mismatch() {
        Some(difference) => Err(contradiction(format_args!(
            "--fork-url is not the chain that the stored fork was made from: {difference}"
        ))),
        None => Ok(()),
    }
}

/// The version of the state that a reset goes back to, if that is later than the genesis.
pub(crate) fn start_version(ledger: &Ledger) -> Result<Option<u64>> {
    let note = ledger.state().note(START_NOTE)?;
    note.map(|bytes| alloy_rlp::decode_exact(bytes).map_err(Error::internal)).transpose()
}

fn with_start_note(ledger: Ledger) -> Result<Ledger> {
    // Storing the note makes one more version.
    let version = ledger.version()? + 1;
    let mut state = ledger.into_state();
    state.set_note(START_NOTE, alloy_rlp::encode(version));
    Ok(state.into_ledger()?)
}

impl Upstream {
    /// A block as its node gives it, and its header.
    pub(super) fn block_to_fork(&self, id: BlockId) -> Result<(Value, RemoteHeader)> {
        let (method, params) = block_request(id, false);
        let block: Value = self.ask(method, &params)?;
        if block.is_null() {
            return Err(id.as_u64().map_or_else(|| failed("it has no blocks"), no_block).into());
        }
        let header = header_of(&block, id)?;
        Ok((block, header))
    }

    /// Fetches in parallel what a new fork is about to read one by one.
    fn prefetch(&self, accounts: &[Address]) -> Result<()> {
        let number = self.point().number;
        thread::scope(|scope| {
            let checkpoint = scope.spawn(|| self.note_checkpoint());
            // The first account shows which requests the upstream node supports.
            let (first, others) = accounts.split_at(accounts.len().min(1));
            for some in [first].into_iter().chain(others.chunks(PARALLEL_ACCOUNTS)) {
                let fetch = |&address| scope.spawn(move || self.account(address, number).map(drop));
                let threads: Vec<_> = some.iter().map(fetch).collect();
                threads.into_iter().try_for_each(joined)?;
            }
            joined(checkpoint)
        })
    }
}

fn joined(thread: thread::ScopedJoinHandle<'_, Result<(), pila_ethereum::Error>>) -> Result<()> {
    Ok(thread.join().map_err(|_| Error::internal("a request broke off"))??)
}

impl GenesisConfig {
    /// [`Self::fork`], at the block that a node's options ask for.
    pub(crate) fn first_fork(
        &self,
        chain: &Chain,
        upstream: &Upstream,
        options: &ForkOptions,
    ) -> Result<Ledger> {
        let preferred = options.preferred_block.and_then(|block| {
            let ledger = self.fork(chain, upstream, Start::Block(block.number)).ok();
            ledger.filter(|ledger| ledger.head().hash() == block.hash)
        });
        preferred.map_or_else(|| self.fork(chain, upstream, options.start()), Ok)
    }

    /// The first ledger of a fork.
    pub(crate) fn fork(&self, chain: &Chain, upstream: &Upstream, start: Start) -> Result<Ledger> {
        /// How often the block may be replaced while the fork is made.
        const REPLACEMENTS: usize = 2;
        let before = upstream.point();
        let mut made = self.try_fork(chain, upstream, start);
        for _ in 0..REPLACEMENTS {
            if made.is_err()
                && upstream.point().is_replaced()
                && upstream.forked_hash() != before.hash
            {
                made = self.try_fork(chain, upstream, start);
            }
        }
        made.inspect_err(|_| _ = upstream.set_point(before))
    }

    fn try_fork(&self, chain: &Chain, upstream: &Upstream, start: Start) -> Result<Ledger> {
        let mut next_block = None;
        let id = match start {
            Start::Block(number) => number.into(),
            Start::Back(0) => BlockId::latest(),
            Start::Back(count) => {
                let latest = upstream.block_to_fork(BlockId::latest())?.1.number();
                let too_far = || failed(format_args!("it has only {latest} blocks to go back by"));
                latest.checked_sub(count).ok_or_else(too_far)?.into()
            }
            Start::After(hash) => {
                let block = next_block.insert(PartialBlock::fetch(upstream, hash)?);
                block.header.number().saturating_sub(1).into()
            }
        };
        let (block, remote) = upstream.block_to_fork(id)?;
        let plain = Spec::at(self.hardfork.unwrap_or(DEFAULT_HARDFORK));
        let spec = self.spec_at(Spec { forked_at: Some(remote.number()), ..plain }, &remote)?;
        let header = SealedHeader::from(remote);
        upstream.set_point(ForkPoint::new(&header, spec.number_offset != 0));
        upstream.keep_forked_block(&block)?;
        let always_read = ALWAYS_READ.into_iter().filter(|_| !chain.store().is_temporary());
        upstream.prefetch(&self.funded().chain(always_read).collect::<Vec<_>>())?;

        let last_time = next_block.as_ref().map_or(header.timestamp, |it| it.header.timestamp());
        let state = self.first_state(chain, spec, self.timestamp.unwrap_or(last_time))?;
        let ledger = self.stored_in(state.adopt(&[(Block::empty(header), Vec::new())])?)?;
        match next_block {
            Some(block) => with_start_note(block.mine(upstream, ledger)?),
            None => Ok(ledger),
        }
    }

    /// `spec`, with the rules that the forked chain had at one of its blocks.
    fn spec_at(&self, mut spec: Spec, remote: &RemoteHeader) -> Result<Spec> {
        // Without the id this is a fork that an earlier release made, which keeps its rules.
        if let Some(chain_id) = self.forked_chain_id {
            spec.number_offset = remote.number_offset();
            if self.hardfork.is_none() {
                let header = SealedHeader::from(remote.clone());
                spec.schedule = rules::schedule_until(chain_id, &header)?;
            }
        }
        Ok(spec)
    }

    /// The rules for running on a block from before a fork. The fork's own do not do: each of Arbitrum's blocks names
    /// its own block of the L1, and on most chains only a block's header shows whether it has Amsterdam's rules.
    pub(crate) fn spec_before_fork(ledger: &Ledger, remote: &RemoteHeader) -> Result<Spec> {
        let spec = ledger.spec().clone();
        match Self::read(ledger)? {
            Some(config) => config.spec_at(spec, remote),
            None => Ok(spec),
        }
    }

    /// Whether the fork runs old blocks as the forked chain did, with neither another id nor other rules.
    pub(crate) fn has_forked_rules(ledger: &Ledger) -> Result<bool> {
        let id = Some(ledger.spec().chain_id);
        Ok(Self::read(ledger)?.is_some_and(|it| it.hardfork.is_none() && it.forked_chain_id == id))
    }
}
