//! Forks of other chains, switching between them, and the project's list of their URLs.

use std::{collections::BTreeMap, sync::Arc};

use alloy_chains::Chain;
use alloy_primitives::{Address, U256, map::AddressSet};
use anyhow::{Context as _, Result, bail};
use pila_artifacts::foundry::Config;
use pila_evm::LoadedState;

use super::{
    process::interpolate,
    snapshots::ChainState,
    table::{Context, Table},
};
use crate::{forks::Fork, state::State};

#[derive(Clone)]
struct CreatedFork {
    fork: Arc<Fork>,
    /// The chain as it was when another was selected; `None` if it has not been used.
    left: Option<Arc<ChainState>>,
}

#[derive(Clone)]
pub(super) struct Chains {
    /// By their ids.
    forks: Vec<CreatedFork>,
    active: Option<usize>,
    /// The accounts that go along from one fork to the next.
    persistent: Arc<AddressSet>,
    /// The contracts that had been created in the transaction that first selected a fork. Every fork has them.
    founders: Option<Arc<LoadedState>>,
}

impl Chains {
    pub(super) fn new(
        first: Option<Arc<Fork>>,
        persistent: impl IntoIterator<Item = Address>,
    ) -> Self {
        Self {
            active: first.is_some().then_some(0),
            forks: first.map(|fork| CreatedFork { fork, left: None }).into_iter().collect(),
            persistent: Arc::new(persistent.into_iter().collect()),
            founders: None,
        }
    }
}

/// The part of a transaction's state that belongs to some accounts.
fn part_of(loaded: &LoadedState, has: impl Fn(Address) -> bool) -> LoadedState {
    let mut part = loaded.clone();
    part.accounts.retain(|it| has(it.address));
    part.slots.retain(|it| has(it.address));
    part.transient_slots.retain(|it| has(it.address));
    part
}

/// The part of a transaction's state that belongs to the contracts it has created.
fn created_part(loaded: &LoadedState) -> LoadedState {
    let created: AddressSet =
        loaded.accounts.iter().filter(|it| it.is_created).map(|it| it.address).collect();
    part_of(loaded, |it| created.contains(&it))
}

/// One state with another's part for the accounts that `is_taken` selects.
fn overlaid(
    base: &LoadedState,
    other: &LoadedState,
    is_taken: impl Fn(Address) -> bool,
) -> LoadedState {
    let mut whole = part_of(base, |it| !is_taken(it));
    let taken = part_of(other, is_taken);
    whole.accounts.extend(taken.accounts);
    whole.slots.extend(taken.slots);
    whole.transient_slots.extend(taken.transient_slots);
    whole
}

/// The URL that a name in `[rpc_endpoints]` stands for. A URL stands for itself.
pub(crate) fn endpoint_url(
    config: &Config,
    variables: &BTreeMap<String, String>,
    name: &str,
) -> Result<String> {
    let entry = &config.get("rpc_endpoints")[name];
    match [entry, &entry["endpoint"], &entry["url"]].into_iter().find_map(|it| it.as_str()) {
        Some(url) => interpolate(url, variables),
        None if name.contains("://") || name.starts_with("localhost:") => Ok(name.to_owned()),
        None => bail!("invalid rpc url: {name}"),
    }
}

impl Context<'_, '_, '_> {
    fn url_of(&self, name: &str) -> Result<String> {
        let project = &self.hook.host.project;
        endpoint_url(&project.config, &project.variables.read(), name)
    }

    /// Each name in `[rpc_endpoints]`, with its URL.
    fn endpoints(&self) -> Result<Vec<(String, String)>> {
        let listed = self.hook.host.project.config.get("rpc_endpoints").as_object();
        let mut names: Vec<_> = listed.into_iter().flat_map(|it| it.keys()).collect();
        names.sort();
        names.into_iter().map(|name| Ok((name.clone(), self.url_of(name)?))).collect()
    }

    fn open_fork(&self, url: &str, block: Option<U256>) -> Result<CreatedFork> {
        let block = block
            .map(u64::try_from)
            .transpose()
            .ok()
            .context("block number must be less than 2^64")?;
        Ok(CreatedFork { fork: self.hook.host.project.forks.open(url, block)?, left: None })
    }

    fn create_fork(&mut self, name: &str, block: Option<U256>) -> Result<U256> {
        let created = self.open_fork(&self.url_of(name)?, block)?;
        let forks = &mut self.hook.cheats.chains.forks;
        forks.push(created);
        Ok(U256::from(forks.len() - 1))
    }

    fn fork_index(&self, id: U256) -> Result<usize> {
        let index = usize::try_from(id).ok().filter(|&it| it < self.hook.cheats.chains.forks.len());
        index.with_context(|| format!("there is no fork {id}"))
    }

    fn active_fork(&self) -> Result<usize> {
        self.hook.cheats.chains.active.context("no active fork")
    }

    fn select_fork(&mut self, id: U256) -> Result<U256> {
        let index = self.fork_index(id)?;
        let now = Arc::new(self.save_chain());
        let chains = &mut self.hook.cheats.chains;
        match chains.active {
            Some(active) if active == index => return Ok(id),
            Some(active) => chains.forks[active].left = Some(now.clone()),
            None => chains.founders = Some(created_part(&now.loaded).into()),
        }
        self.enter_fork(index, &now).map(|()| id)
    }

    /// Makes a fork the active one, with the persistent accounts as they are in `from`.
    fn enter_fork(&mut self, index: usize, from: &ChainState) -> Result<()> {
        let chains = &mut self.hook.cheats.chains;
        let is_rolled = chains.active.replace(index) == Some(index);
        let CreatedFork { fork, left } = &chains.forks[index];
        let mut next = left.as_deref().cloned().unwrap_or_else(|| ChainState {
            database: State::of_fork(fork.clone()),
            loaded: chains.founders.as_deref().cloned().unwrap_or_default(),
            environment: from.environment.on_fork(fork),
        });
        let persistent = &chains.persistent;
        persistent
            .iter()
            .try_for_each(|&address| next.database.copy_account(&from.database, address))?;
        let is_carried = |address: Address| {
            persistent.contains(&address)
                || (is_rolled
                    && from.loaded.accounts.iter().any(|it| it.address == address && it.is_created))
        };
        next.loaded = overlaid(&next.loaded, &from.loaded, is_carried);
        self.restore_chain(&next)
    }

    /// Moves a fork to another block. What was written to it is lost, but for the persistent accounts and the
    /// contracts that this transaction has created.
    fn roll_fork(&mut self, index: usize, block: U256) -> Result<()> {
        let rolled = self.open_fork(&self.hook.cheats.chains.forks[index].fork.url, Some(block))?;
        self.hook.cheats.chains.forks[index] = rolled;
        if self.hook.cheats.chains.active == Some(index) {
            self.enter_fork(index, &self.save_chain())?;
        }
        Ok(())
    }

    fn set_persistent(&mut self, accounts: &[Address], is_persistent: bool) -> Result<()> {
        let persistent = Arc::make_mut(&mut self.hook.cheats.chains.persistent);
        for account in accounts {
            _ = if is_persistent {
                persistent.insert(*account)
            } else {
                persistent.remove(account)
            };
        }
        Ok(())
    }

    /// A chain's name, its id, the name that it was asked for by, and its URL if the project has one.
    fn describe_chain(&self, text: &str) -> Result<(String, u64, String, String)> {
        let chain = text.parse::<Chain>().ok().filter(|it| it.named().is_some());
        let chain = chain.with_context(|| format!("invalid chain alias: {text}"))?;
        let name = chain.to_string();
        Ok(match self.url_of(&name) {
            Ok(url) => (name.clone(), chain.id(), name, url),
            Err(_) => (name, chain.id(), text.to_owned(), String::new()),
        })
    }
}

pub(super) fn register(table: &mut Table) {
    table.add("createFork", |cx, (name,): (String,)| cx.create_fork(&name, None));
    table.add("createFork", |cx, (name, block): (String, U256)| cx.create_fork(&name, Some(block)));
    table.add("createSelectFork", |cx, (name,): (String,)| {
        cx.create_fork(&name, None).and_then(|id| cx.select_fork(id))
    });
    table.add("createSelectFork", |cx, (name, block): (String, U256)| {
        cx.create_fork(&name, Some(block)).and_then(|id| cx.select_fork(id))
    });
    table.add("selectFork", |cx, (id,): (U256,)| cx.select_fork(id).map(drop));
    table.add("activeFork", |cx, (): ()| Ok(cx.active_fork()? as u64));
    table.add("rollFork", |cx, (block,): (U256,)| cx.roll_fork(cx.active_fork()?, block));
    table.add("rollFork", |cx, (id, block): (U256, U256)| cx.roll_fork(cx.fork_index(id)?, block));

    table.add("makePersistent", |cx, (a, b): (Address, Address)| cx.set_persistent(&[a, b], true));
    table.add("makePersistent", |cx, (a, b, c): (Address, Address, Address)| {
        cx.set_persistent(&[a, b, c], true)
    });
    for (name, is_persistent) in [("makePersistent", true), ("revokePersistent", false)] {
        table.add(name, move |cx, (account,): (Address,)| {
            cx.set_persistent(&[account], is_persistent)
        });
        table.add(name, move |cx, (accounts,): (Vec<Address>,)| {
            cx.set_persistent(&accounts, is_persistent)
        });
    }
    table.add("isPersistent", |cx, (account,): (Address,)| {
        Ok(cx.hook.cheats.chains.persistent.contains(&account))
    });

    // forge-std compares this error with the one that it expects, so it lacks the cheatcode's name.
    table.add("rpcUrl", |cx, (name,): (String,)| {
        let url = cx.url_of(&name);
        cx.revert =
            url.as_ref().err().map(|error| crate::reasons::cheatcode_error(error.to_string()));
        Ok(url.unwrap_or_default())
    });
    table.add("rpcUrls", |cx, (): ()| {
        Ok(cx.endpoints()?.into_iter().map(<[String; 2]>::from).collect::<Vec<_>>())
    });
    table.add("rpcUrlStructs", |cx, (): ()| cx.endpoints());
    table.add("getChain", |cx, (name,): (String,)| cx.describe_chain(&name));
    table.add("getChain", |cx, (id,): (U256,)| cx.describe_chain(&id.to_string()));
}
