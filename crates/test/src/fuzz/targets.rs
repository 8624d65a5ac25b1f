//! What an invariant's runs may call, and as whom. The test contract says so through forge-std's `StdInvariant`.

use std::{collections::BTreeMap, sync::Arc};

use alloy_json_abi::{Function, StateMutability};
use alloy_primitives::{Address, Selector};
use alloy_sol_types::{SolType, SolValue};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use parking_lot::Mutex;
use pila_ethereum::{console::CONSOLE, genesis::CREATE2_DEPLOYER};
use pila_evm::AccountChange;

use super::generate::Fuzzed;
use crate::{
    cheatcodes::CHEATS,
    contracts::Contract,
    executor::Call,
    suite::{Test, TestKind},
};

/// A function that runs may call.
pub(super) struct Callable {
    /// The id of its contract.
    pub contract: String,
    pub function: Function,
    pub fuzzed: Fuzzed,
}

/// A function at an account.
pub(super) type Target = (Address, Arc<Callable>);

pub(super) struct Targets {
    /// The targets that exist after `setUp`.
    pub first: Vec<Target>,
    /// If there are any, all calls come from these.
    pub senders: Vec<Address>,
    excluded_senders: Vec<Address>,
    /// Contracts that a run creates become targets too, unless the test has named its targets.
    takes_new_contracts: bool,
    artifacts: ArtifactFilter,
    /// The functions of the contracts that runs have created, by their ids.
    of_new_contracts: Mutex<BTreeMap<String, Vec<Arc<Callable>>>>,
}

#[derive(Default)]
struct ArtifactFilter {
    /// By their ids, each with its selectors; none stands for all.
    wanted: BTreeMap<String, Vec<Selector>>,
    excluded: Vec<String>,
}

impl ArtifactFilter {
    /// `None` if the contract is no target.
    fn selectors(&self, contract: &Contract) -> Option<&[Selector]> {
        let id = contract.artifact.id();
        match self.wanted.get(&id) {
            _ if self.excluded.contains(&id) => None,
            Some(selectors) => Some(selectors),
            None => self.wanted.is_empty().then_some(&[]),
        }
    }
}

/// The list that a getter of the test contract returns; empty if there is no such getter.
fn listed<T>(test: &Test<'_>, getter: &str) -> Vec<T>
where
    Vec<T>: SolValue + From<<<Vec<T> as SolValue>::SolType as SolType>::RustType>,
{
    let output = test.ask(&format!("{getter}()"), &[]);
    output.and_then(|it| Vec::<T>::abi_decode(&it).ok()).unwrap_or_default()
}

/// Whether a function of the test contract is for the runner to call, and not for its runs.
fn is_reserved(function: &Function) -> bool {
    TestKind::of(function).is_some()
        || function.name.starts_with("fixture")
        || ["setUp", "afterInvariant", "beforeTestSetup", "failed"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(&function.name))
}

/// The given functions of a contract, or if there are none, all that may change state. They are probed if
/// the contract is at an `address` after `setUp`.
fn callables(
    test: &Test<'_>,
    contract: &Contract,
    selectors: &[Selector],
    address: Option<Address>,
) -> Result<Vec<Arc<Callable>>> {
    let id = contract.artifact.id();
    let abi = contract.abi();
    let is_own = std::ptr::eq(contract, test.host.contract());
    let may_write = |it: &&Function| {
        matches!(it.state_mutability, StateMutability::NonPayable | StateMutability::Payable)
            && !(is_own && is_reserved(it))
    };
    let find = |selector: &Selector| {
        let found = abi.functions().find(|it| it.selector() == *selector);
        found.with_context(|| format!("{id} does not have the selector {selector}"))
    };
    let functions: Vec<_> = match selectors {
        [] => abi.functions().filter(may_write).collect(),
        _ => selectors.iter().map(find).try_collect()?,
    };
    let callable = |function: &Function| {
        let mut fuzzed = Fuzzed::new(function, test)?;
        address.inspect(|&it| fuzzed.probe(test, Call::new(test.host.settings.sender, it, [])));
        Ok(Arc::new(Callable { contract: id.clone(), function: function.clone(), fuzzed }))
    };
    functions.into_iter().map(callable).collect()
}

impl Targets {
    pub(super) fn new(test: &Test<'_>) -> Result<Self> {
        let contracts = &test.host.project.contracts;
        let id_of = |name: &str| contracts.named(name).map(|it| it.artifact.id());
        let mut artifacts = ArtifactFilter::default();
        for name in listed::<String>(test, "excludeArtifacts") {
            artifacts.excluded.push(id_of(&name)?);
        }
        let whole =
            listed::<String>(test, "targetArtifacts").into_iter().map(|name| (name, Vec::new()));
        for (name, selectors) in
            whole.chain(listed::<(String, Vec<Selector>)>(test, "targetArtifactSelectors"))
        {
            artifacts.wanted.entry(id_of(&name)?).or_default().extend(selectors);
        }

        let [named, excluded] =
            ["targetContracts", "excludeContracts"].map(|it| listed::<Address>(test, it));
        let by_address = |getter| {
            listed::<(Address, Vec<Selector>)>(test, getter)
                .into_iter()
                .into_grouping_map()
                .reduce(|a, _, b| [a, b].concat())
        };
        let (wanted_selectors, excluded_selectors) =
            (by_address("targetSelectors"), by_address("excludeSelectors"));
        let interfaces = listed::<(Address, Vec<String>)>(test, "targetInterfaces");
        let mut first = Vec::new();
        for (address, _, code) in test.world.state.written_accounts() {
            let Some(contract) = contracts.with_code(code.bytes()) else { continue };
            let is_runners = [test.host.address, CHEATS, CONSOLE, CREATE2_DEPLOYER]
                .contains(&address)
                || contracts.links.iter().any(|link| link.1 == address);
            let is_implied = named.is_empty() && !is_runners && !excluded.contains(&address);
            let selectors = match wanted_selectors.get(&address).filter(|it| !it.is_empty()) {
                Some(selectors) => Some(&selectors[..]),
                None if named.contains(&address) && !excluded.contains(&address) => {
                    artifacts.selectors(contract)
                }
                None => artifacts.selectors(contract).filter(|_| is_implied),
            };
            let functions =
                selectors.map(|it| callables(test, contract, it, Some(address))).transpose()?;
            first.extend(functions.into_iter().flatten().map(|it| (address, it)));
        }
        for (address, names) in &interfaces {
            for name in names {
                first.extend(
                    callables(test, contracts.named(name)?, &[], Some(*address))?
                        .into_iter()
                        .map(|it| (*address, it)),
                );
            }
        }
        let selected = || wanted_selectors.iter().filter(|it| !it.1.is_empty()).map(|it| *it.0);
        if let Some(unknown) =
            selected().filter(|address| first.iter().all(|it| it.0 != *address)).min()
        {
            bail!("[targetSelectors] address does not have an associated contract: {unknown}");
        }
        // As in forge, a contract that has targeted selectors has no excluded ones.
        first.retain(|(address, it)| {
            selected().contains(address)
                || excluded_selectors
                    .get(address)
                    .is_none_or(|all| !all.contains(&it.fuzzed.selector))
        });
        ensure!(!first.is_empty(), "No contracts to fuzz.");

        let excluded_senders = listed::<Address>(test, "excludeSenders");
        let mut senders = listed::<Address>(test, "targetSenders");
        senders.retain(|it| !excluded_senders.contains(it));
        let takes_new_contracts = named.is_empty();
        Ok(Self {
            first,
            senders,
            excluded_senders,
            takes_new_contracts,
            artifacts,
            of_new_contracts: Mutex::default(),
        })
    }

    pub(super) fn allows_sender(&self, sender: Address) -> bool {
        let is_named = self.senders.is_empty() || self.senders.contains(&sender);
        is_named && !self.excluded_senders.contains(&sender) && sender != CHEATS
    }

    /// The function that a run has called. Of the contracts that runs create, only the code is known here.
    pub(super) fn find(&self, address: Address, selector: Selector) -> Option<Arc<Callable>> {
        let created = self.of_new_contracts.lock();
        let first = self.first.iter().filter(|it| it.0 == address).map(|it| &it.1);
        first.chain(created.values().flatten()).find(|it| it.fuzzed.selector == selector).cloned()
    }

    /// The targets among the contracts that a call has created.
    pub(super) fn created(&self, test: &Test<'_>, changes: &[AccountChange]) -> Vec<Target> {
        let mut targets = Vec::new();
        for change in changes.iter().filter(|it| self.takes_new_contracts && it.is_deployment()) {
            let contract = change
                .code
                .as_ref()
                .and_then(|code| test.host.project.contracts.with_code(code.bytes()));
            let Some((contract, selectors)) =
                contract.and_then(|it| Some((it, self.artifacts.selectors(it)?)))
            else {
                continue;
            };
            let mut known = self.of_new_contracts.lock();
            let functions = known
                .entry(contract.artifact.id())
                .or_insert_with(|| callables(test, contract, selectors, None).unwrap_or_default());
            targets.extend(functions.iter().map(|it| (change.address, it.clone())));
        }
        targets
    }
}
