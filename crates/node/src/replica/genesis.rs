//! The genesis of a cluster's two chains.

use std::{mem, sync::Arc};

use alloy_primitives::{Address, B256, U256};
use pila_ethereum::{Chain, Development, Header, Ledger, Spec, Upgrade};
use pila_neo::{PublicKey, n3::Settings};
use pila_neo_format::Hash160;
use pila_store::Store;

use crate::{
    Result, StartError, ethereum::genesis::install_contracts, folder::CLUSTER_DIGEST_KEY, neo,
};

const GAS_LIMIT: u64 = 60_000_000;
/// With state gas, deploying a contract of the largest size takes over 100 million.
const GAS_LIMIT_WITH_STATE_GAS: u64 = 120_000_000;
const FIRST_BASE_FEE: u64 = 1_000_000_000;

/// What every node of a cluster starts from. The blocks that it gives must never change.
pub struct ClusterGenesis {
    /// Tells this cluster from any other. Ethereum's first block has it as its extra data.
    pub digest: B256,
    /// In seconds since 1970.
    pub time: u64,
    /// Ethereum's chain id.
    pub chain_id: u64,
    /// Ethereum's rules.
    pub hardfork: Upgrade,
    /// Ethereum's accounts, with their wei.
    pub balances: Vec<(Address, U256)>,
    /// The number that N3's signatures cover.
    pub neo_network: u32,
    /// More than two thirds of these keys together hold N3's supply.
    pub neo_committee: Vec<PublicKey>,
    /// Each gets 10,000 NEO and 1,000,000 GAS.
    pub neo_funded: Vec<Hash160>,
    /// N3's blocks have the [setting of this name](Settings::rewards_by_votes_at_election).
    pub rewards_by_votes_at_election: bool,
}

impl ClusterGenesis {
    pub(super) fn start_or_check(&self, store: &Arc<Store>) -> Result<(), StartError> {
        let chain = Chain::new(store.clone(), None);
        let view = store.latest();
        let is_empty = view.neighbour(&[], None, false)?.is_none();
        match view.get(CLUSTER_DIGEST_KEY)? {
            Some(stored) if stored == self.digest[..] => Ok(()),
            None if is_empty => Ok(chain.commit(self.first_ledger(&chain)?)?),
            _ => Err(StartError("the stored chain has another genesis than the folder's".into())),
        }
    }

    fn first_ledger(&self, chain: &Chain) -> Result<Ledger> {
        // A development chain's rules fit a cluster: it has no beacon chain, and its blocks may share a second.
        let development =
            Some(Development { caps_transaction_gas: true, ..Development::default() });
        let mut state = chain.begin(Spec {
            chain_id: self.chain_id,
            development,
            ..Spec::at(self.hardfork)
        })?;
        for &(address, balance) in &self.balances {
            state.edit(address, |account| account.balance = balance)?;
        }
        install_contracts(&mut state, self.hardfork)?;
        let has_state_gas = self.hardfork.rules().evm.gas.state.is_some();
        let mut ledger = state.into_genesis(Header {
            timestamp: self.time,
            gas_limit: if has_state_gas { GAS_LIMIT_WITH_STATE_GAS } else { GAS_LIMIT },
            base_fee_per_gas: Some(FIRST_BASE_FEE),
            extra_data: self.digest.into(),
            mix_hash: self.digest,
            ..Header::default()
        })?;
        let settings = Settings {
            network: self.neo_network,
            committee: self.neo_committee.clone(),
            validator_count: self.neo_committee.len(),
            ..Settings::default()
        };
        let view = ledger.view_mut();
        *view = neo::genesis(mem::take(view), settings, &self.neo_funded)?.into_view();
        view.set(CLUSTER_DIGEST_KEY, self.digest.to_vec());
        Ok(ledger)
    }
}
