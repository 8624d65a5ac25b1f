//! Running the forked chain's own transactions again: to start a fork in the middle of a block, or to debug one.

use alloy_eips::BlockId;
use alloy_primitives::{Address, B256, U64};
use pila_ethereum::{
    Builder, Error, Header, Ledger, MinedOutcome, Replay, SealedHeader, SignedTransaction, Spec,
    State, Upgrade,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    RemoteHeader, Upstream,
    answers::{Result, failed, malformed},
    prestate::Prestate,
    rules,
    upstream::{block_request, header_of},
};
use crate::{Event, ethereum::genesis::GenesisConfig};

const BY_HASH: &str = "eth_getTransactionByHash";
const RECEIPT: &str = "eth_getTransactionReceipt";

/// The last of Ethereum's own types of transaction, EIP-7702's.
const LAST_TYPE: u64 = 4;

/// What a chain whose upgrades are not known may run by, if Osaka's rules do not give its receipt.
const OLDER_UPGRADES: [Upgrade; 5] =
    [Upgrade::Prague, Upgrade::Cancun, Upgrade::Shanghai, Upgrade::Paris, Upgrade::Berlin];

/// A block of the forked chain, up to one of its transactions.
pub(super) struct PartialBlock {
    pub header: RemoteHeader,
    earlier: Vec<(SignedTransaction, Address)>,
    last: (SignedTransaction, Address),
    /// The earlier transactions that have a type of their chain's own, such as a rollup's deposits.
    skipped: usize,
}

/// `None` for a type that Ethereum does not have.
fn read_transaction(tx: &Value) -> Result<Option<(SignedTransaction, Address)>> {
    if U64::deserialize(&tx["type"]).is_ok_and(|kind| kind > U64::from(LAST_TYPE)) {
        return Ok(None);
    }
    let both = SignedTransaction::deserialize(tx).ok().zip(Address::deserialize(&tx["from"]).ok());
    both.map(Some).ok_or_else(|| failed("its node gave a malformed transaction"))
}

impl PartialBlock {
    fn new(block: &Value, id: BlockId, hash: B256) -> Result<Self> {
        let header = header_of(block, id)?;
        let all = block["transactions"].as_array().map_or(&[][..], Vec::as_slice);
        let index = all.iter().position(|tx| B256::deserialize(&tx["hash"]).ok() == Some(hash));
        let index = index.ok_or_else(|| malformed(block_request(id, true).0))?;
        let last = read_transaction(&all[index])?.ok_or_else(|| {
            Error::Remote(format!("{hash} has a type of its chain's own, which pila cannot run"))
        })?;
        let earlier = all[..index].iter().filter_map(|tx| read_transaction(tx).transpose());
        let earlier: Vec<_> = earlier.collect::<Result<_>>()?;
        Ok(Self { header, skipped: index - earlier.len(), earlier, last })
    }

    /// The block of a transaction that need not be from before the fork.
    pub(super) fn fetch(upstream: &Upstream, hash: B256) -> Result<Self> {
        let tx = upstream.look_up(BY_HASH, &json!([hash]))?;
        let id = B256::deserialize(&tx["blockHash"]).map_err(|_| {
            Error::Remote(format!("the forked chain has not mined a transaction {hash}"))
        })?;
        let (method, params) = block_request(id.into(), true);
        Self::new(&upstream.ask(method, &params)?, id.into(), hash)
    }

    /// The block with every transaction but the last, on the state after its parent.
    fn begin(&self, upstream: &Upstream, state: State, spec: &Spec) -> Result<Builder> {
        if self.skipped > 0 {
            upstream.source.node.emit(Event::Warning(format!(
                "block {} is run without {} of its transactions, whose types Ethereum does not have",
                self.header.number(),
                self.skipped
            )));
        }
        let header = Header::clone(&SealedHeader::from(self.header.clone()));
        let rules = spec.rules_of(&header);
        let mut builder = Builder::with_rules(state, header, rules)?;
        self.earlier.iter().try_for_each(|tx| add(&mut builder, tx))?;
        Ok(builder)
    }

    /// Mines the block on a fork of its parent.
    pub(super) fn mine(&self, upstream: &Upstream, ledger: Ledger) -> Result<Ledger> {
        if ledger.head().hash() != self.header.parent_hash {
            return Err(failed("it was reorganised while the fork was made; try again"));
        }
        let spec = with_forked_id(upstream, ledger.spec().clone());
        let mut builder = self.begin(upstream, ledger.into_state(), &spec)?;
        add(&mut builder, &self.last)?;
        Ok(builder.finish(Vec::new(), Vec::new())?.ledger)
    }
}

/// The forked chain's transactions are signed for its id, whatever id the fork has.
fn with_forked_id(upstream: &Upstream, spec: Spec) -> Spec {
    Spec { chain_id: upstream.source.chain_id.get().copied().unwrap_or(spec.chain_id), ..spec }
}

fn add(builder: &mut Builder, (tx, sender): &(SignedTransaction, Address)) -> Result<()> {
    match builder.add(tx.clone(), *sender) {
        Err(Error::Rejected(cause)) => Err(Error::Remote(format!(
            "the forked chain's transaction {} cannot be run again: {cause}",
            tx.hash()
        ))),
        added => added.map(drop),
    }
}

/// What a debugger needs to run a transaction again; `None` unless that is from before the fork.
pub(crate) fn record_replay(
    upstream: &Upstream,
    ledger: &Ledger,
    hash: B256,
) -> crate::Result<Option<Replay>> {
    let Some(tx) = upstream.transaction(BY_HASH, hash)? else { return Ok(None) };
    let number: u64 = U64::deserialize(&tx["blockNumber"]).map_err(|_| malformed(BY_HASH))?.to();
    let block = upstream.block(number.into(), true)?.unwrap_or_default();
    let block = PartialBlock::new(&block, number.into(), hash)?;
    let spec = with_forked_id(upstream, GenesisConfig::spec_before_fork(ledger, &block.header)?);
    let mut specs = vec![spec.clone()];
    if !rules::has_table(spec.chain_id) && GenesisConfig::has_forked_rules(ledger)? {
        specs.extend(OLDER_UPGRADES.map(|it| Spec { schedule: [(it, 0)].into(), ..spec.clone() }));
    }
    let receipt = upstream.transaction(RECEIPT, hash)?;
    let mined = receipt.and_then(|it| MinedOutcome::deserialize(it).ok());
    // The first replay that gives the receipt, or else the first that runs at all.
    let best = |record: &dyn Fn(&Spec) -> crate::Result<Replay>| {
        let is_exact =
            |it: &Replay| mined.as_ref().is_none_or(|mined| it.difference_from(mined).is_none());
        match record(&spec) {
            Ok(replay) if is_exact(&replay) => Ok(replay),
            first => specs[1..]
                .iter()
                .filter_map(|spec| record(spec).ok())
                .find(is_exact)
                .map_or(first, Ok),
        }
    };

    let last = (&block.last.0, block.last.1);
    if let Some(prestate) = Prestate::fetch(upstream, hash) {
        let header = Header::clone(&SealedHeader::from(block.header.clone()));
        if let Ok(replay) = best(&|spec| Ok(Replay::record_on(&prestate, spec, &header, last)?)) {
            return Ok(Some(replay));
        }
    }
    let after_earlier_ones = |spec: &Spec| {
        let mut state = ledger.state_at(number.checked_sub(1).ok_or(Error::StateUnknown(0))?)?;
        state.set_spec(spec.clone());
        let builder = block.begin(upstream, state, spec)?;
        let header = builder.header().clone();
        Ok(Replay::record(builder.evm, spec, &header, last)?)
    };
    best(&after_earlier_ones).map(Some)
}
