//! The gas of each function of the contracts under test, over all the tests' calls.

use std::collections::BTreeMap;

use alloy_primitives::{B256, Selector, map::B256Map};
use parking_lot::Mutex;
use pila_artifacts::foundry::Config;
use pila_evm::Code;

use crate::{contracts::Contracts, suite::TestKind};

/// The distribution of some amounts of gas. Its size is bounded, however many there are.
#[derive(Clone, Debug, Default)]
pub struct GasStats {
    count: u64,
    sum: u128,
    range: Option<(u64, u64)>,
    /// How often each amount has occurred, for the median. It takes no new amounts once it is full.
    histogram: BTreeMap<u64, u64>,
}

impl GasStats {
    const MAX_DISTINCT: usize = 1 << 14;

    pub(crate) fn add(&mut self, gas: u64) {
        self.count += 1;
        self.sum += u128::from(gas);
        self.range = Some(self.range.map_or((gas, gas), |(min, max)| (min.min(gas), max.max(gas))));
        if self.histogram.len() < Self::MAX_DISTINCT {
            *self.histogram.entry(gas).or_default() += 1;
        }
    }

    /// How many amounts there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The least and the greatest.
    pub fn range(&self) -> (u64, u64) {
        self.range.unwrap_or_default()
    }

    /// The mean, rounded down.
    pub fn mean(&self) -> u64 {
        self.sum.checked_div(self.count.into()).unwrap_or(0) as u64
    }

    /// The median. If there are more than 16,384 distinct amounts, it is that of the first ones.
    pub fn median(&self) -> u64 {
        let total: u64 = self.histogram.values().sum();
        let at = |rank: u64| {
            let mut seen = 0;
            let found = self.histogram.iter().find(|(_, count)| {
                seen += **count;
                seen > rank
            });
            found.map_or(0, |(gas, _)| *gas)
        };
        at(total.saturating_sub(1) / 2).midpoint(at(total / 2))
    }
}

/// One contract's part of the gas report.
#[derive(Clone, Debug, Default)]
pub struct ContractGas {
    /// The gas and the size of the init code of its dearest deployment.
    pub deployment: Option<(u64, usize)>,
    /// By each function's signature.
    pub functions: BTreeMap<String, GasStats>,
}

#[derive(Default)]
struct Collected {
    /// The index of each code's contract, if the report has that one.
    contracts: B256Map<Option<usize>>,
    deployments: BTreeMap<usize, (u64, usize)>,
    calls: BTreeMap<(usize, Selector), GasStats>,
}

pub(crate) struct GasReport {
    /// Whether the report has each of the project's contracts.
    is_wanted: Vec<bool>,
    collected: Mutex<Collected>,
}

impl GasReport {
    pub(crate) fn new(config: &Config, contracts: &Contracts) -> Self {
        let wanted = config.list("gas_reports").unwrap_or_default();
        let ignored = config.list("gas_reports_ignore").unwrap_or_default();
        let has_tests = config.switch("gas_reports_include_tests").ok().flatten() == Some(true);
        let is_wanted = contracts.all.iter().map(|contract| {
            let name = &*contract.artifact.name;
            let is_test = || {
                contract
                    .abi()
                    .functions()
                    .any(|it| it.name == "IS_TEST" || TestKind::of(it).is_some())
            };
            wanted.contains(&name)
                || ((wanted.is_empty() || wanted.contains(&"*"))
                    && !ignored.contains(&name)
                    && (has_tests || !is_test()))
        });
        Self { is_wanted: is_wanted.collect(), collected: Mutex::default() }
    }

    fn index_of(
        &self,
        collected: &mut Collected,
        code: &Code,
        contracts: &Contracts,
    ) -> Option<usize> {
        /// Runs may deploy code with immutables of their own, so what is known of codes is bounded.
        const MAX_CODES: usize = 1 << 16;
        if collected.contracts.len() > MAX_CODES {
            collected.contracts.clear();
        }
        let hash: B256 = code.hash();
        let find = || contracts.position_of(code.bytes()).filter(|&index| self.is_wanted[index]);
        *collected.contracts.entry(hash).or_insert_with(find)
    }

    pub(crate) fn add_call(&self, code: &Code, input: &[u8], gas: u64, contracts: &Contracts) {
        let collected = &mut *self.collected.lock();
        if let Some((index, selector)) =
            self.index_of(collected, code, contracts).zip(input.first_chunk())
        {
            collected.calls.entry((index, selector.into())).or_default().add(gas);
        }
    }

    pub(crate) fn add_deployment(&self, code: &Code, size: usize, gas: u64, contracts: &Contracts) {
        let collected = &mut *self.collected.lock();
        if let Some(index) = self.index_of(collected, code, contracts) {
            let dearest = collected.deployments.entry(index).or_default();
            *dearest = (gas, size).max(*dearest);
        }
    }

    /// The contracts that were called, by their ids.
    pub(crate) fn by_contract(&self, contracts: &Contracts) -> BTreeMap<String, ContractGas> {
        let collected = self.collected.lock();
        let mut report = BTreeMap::<_, ContractGas>::new();
        for (&(index, selector), stats) in &collected.calls {
            let contract = &contracts.all[index];
            let function = contract.abi().functions().find(|it| it.selector() == selector);
            let entry = report.entry(contract.artifact.id()).or_default();
            entry.deployment = collected.deployments.get(&index).copied();
            entry
                .functions
                .insert(function.map_or(selector.to_string(), |it| it.signature()), stats.clone());
        }
        report
    }
}
