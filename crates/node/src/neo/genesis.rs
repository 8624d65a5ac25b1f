//! Starting an N3 chain, or taking up a stored one.

use std::{collections::BTreeSet, sync::Arc};

use pila_neo::n3::{Account, GAS, Ledger, NEO, Settings};
use pila_neo_format::{Dialect, Hash160};
use pila_neovm::DATOSHI_PER_GAS;
use pila_store::{Store, View};

use super::{
    fork::{self, Upstream},
    read_note,
};
use crate::{NeoOptions, Result, StartError, error::contradiction};

/// What each funded account starts with.
const FUNDED_NEO: u64 = 10_000;
const FUNDED_GAS: u64 = 1_000_000 * DATOSHI_PER_GAS;

/// The chain's note of the funded accounts.
const FUNDED: &[u8] = b"funded";

/// The chain that a node starts with. A new one is not committed yet.
pub(crate) struct Start {
    pub(super) ledger: Ledger,
    pub(super) upstream: Option<Arc<Upstream>>,
}

fn with_funded_note(ledger: Ledger, funded: &BTreeSet<Hash160>) -> Result<Ledger> {
    Ok(ledger.with_note(FUNDED, serde_json::to_vec(funded)?)?)
}

/// The first ledger of a chain in which these accounts have NEO and GAS.
pub(crate) fn genesis(view: View, settings: Settings, fund: &[Hash160]) -> Result<Ledger> {
    let funded: BTreeSet<_> = fund.iter().copied().collect();
    let funds: Vec<_> = funded.iter().map(|&account| (account, FUNDED_NEO, FUNDED_GAS)).collect();
    with_funded_note(Ledger::genesis(view, settings, &funds)?, &funded)
}

/// Funds a new fork's accounts. The development committee gets GAS too, as it is the default sender and
/// pays the others' fees.
fn fund_fork(mut ledger: Ledger, fund: &[Hash160]) -> Result<Ledger> {
    let funded: BTreeSet<_> = fund.iter().copied().collect();
    let payer = Account::committee().hash();
    let gas = funded.iter().chain([&payer]).map(|&account| (*GAS, account, FUNDED_GAS));
    let neo = funded.iter().map(|&account| (*NEO, account, FUNDED_NEO));
    for (token, account, least) in gas.chain(neo) {
        let balance =
            if token == *GAS { ledger.gas_balance(account) } else { ledger.neo_balance(account) };
        if balance? < least.into() {
            ledger = ledger.with_balance(token, account, &least.into(), &|| false)?;
        }
    }
    with_funded_note(ledger, &funded)
}

/// Refuses options that would have made another chain than the stored one.
fn check(ledger: &Ledger, options: &NeoOptions) -> Result<(), StartError> {
    let network = ledger.settings().network;
    let funded = read_note::<Vec<Hash160>>(ledger, FUNDED)?;
    if let Some(given) = options.network.filter(|&given| given != network) {
        return Err(contradiction(format_args!(
            "--neo-network is {given}, but the stored chain has {network}"
        )));
    }
    match options.fund.iter().find(|account| !funded.contains(account)) {
        Some(account) => Err(contradiction(format_args!(
            "--fund {} is not in the stored genesis",
            account.to_address(Dialect::N3)
        ))),
        None => Ok(()),
    }
}

impl Start {
    /// Takes the chain in the store, or makes the first ledger of a new one.
    pub(crate) fn new(store: &Arc<Store>, options: &mut NeoOptions) -> Result<Self, StartError> {
        let fork = std::mem::take(&mut options.fork);
        if let Some(ledger) = Ledger::open(store.latest())? {
            check(&ledger, options)?;
            let (ledger, upstream) = fork::resume(ledger, store, fork)?;
            return Ok(Self { ledger, upstream });
        }
        if let Some((ledger, upstream)) = fork::start(store, fork, options.network)? {
            return Ok(Self {
                ledger: fund_fork(ledger, &options.fund)?,
                upstream: Some(upstream),
            });
        }
        let usual = Settings::default();
        let settings = Settings { network: options.network.unwrap_or(usual.network), ..usual };
        Ok(Self { ledger: genesis(store.latest(), settings, &options.fund)?, upstream: None })
    }
}
