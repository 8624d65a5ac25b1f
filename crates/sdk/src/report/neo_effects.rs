//! Filling a Neo report with what a run did, under the names that its user knows.

use anyhow::Result;
use pila_neo::{StorageChange, Value, legacy, n3, n3::MissingWitness};
use pila_neo_format::{Dialect, Hash, Hash160, manifest::Manifest};
use pila_neovm::Inspect;

use super::{NeoReport, Notification};
use crate::neo::{accounts, instruction_at};

/// How many items a report takes from an iterator that is the result.
pub(crate) const ITERATED: usize = 100;

/// Finds N3 contracts. One that has been destroyed is not found.
pub(crate) trait ContractLookup {
    fn by_hash(&self, hash: Hash160) -> Option<Manifest>;
    fn by_id(&self, id: i32) -> Option<Manifest>;
}

/// What an N3 run did besides its results.
pub(crate) struct Effects {
    pub notifications: Vec<n3::Notification>,
    pub changes: Vec<StorageChange>,
    pub missing_witnesses: Vec<MissingWitness>,
    pub iterated: Option<Vec<Value>>,
}

impl NeoReport {
    pub(crate) fn add_n3(
        &mut self,
        effects: Effects,
        contracts: &dyn ContractLookup,
    ) -> Result<()> {
        let name = |hash| contracts.by_hash(hash).map(|manifest| manifest.name);
        for n3::Notification { contract, name, state } in effects.notifications {
            let manifest = contracts
                .by_hash(contract)
                .unwrap_or_else(|| Manifest { name: contract.to_string(), ..Manifest::default() });
            let parameters = manifest
                .abi
                .events
                .into_iter()
                .find(|event| event.name == name)
                .map(|event| event.parameters);
            let declared = Some((manifest.name, name, parameters.unwrap_or_default()));
            self.notifications.push(Notification {
                contract,
                state: Value::Array(state).to_item(&mut self.heap)?,
                declared,
            });
        }
        // The native contracts' own records say less than their events.
        let mut changes = effects
            .changes
            .into_iter()
            .filter_map(|change| {
                let (id, key) = change.key.split_first_chunk()?;
                Some((
                    i32::from_le_bytes(*id),
                    StorageChange { key: key.to_vec(), ..change.clone() },
                ))
                .filter(|(id, _)| *id >= 0)
            })
            .peekable();
        while let Some(&(id, _)) = changes.peek() {
            let name = contracts
                .by_id(id)
                .map_or_else(|| format!("contract {id}"), |manifest| manifest.name);
            self.changes.extend(
                std::iter::from_fn(|| changes.next_if(|(own, _)| *own == id))
                    .map(|(_, change)| (name.clone(), change)),
            );
        }
        for MissingWitness { account, contract, scopes } in effects.missing_witnesses {
            let account = accounts::show(Dialect::N3, account);
            let asker = name(contract).unwrap_or_else(|| contract.to_string());
            self.missing_witnesses.push(match scopes {
                Some(scopes) => format!("{account} signed with the scope {scopes}, which does not reach {asker}; see --scope"),
                None => format!("{account} did not sign, and {asker} asked for it in any scope that reaches there; see --signer"),
            });
        }
        if let Some(values) = effects.iterated {
            let has_more = values.len() >= ITERATED;
            self.iterated = Some((Value::Array(values).to_item(&mut self.heap)?, has_more));
        }
        Ok(())
    }

    /// What a machine that has ended knows of its run. The caller moves the machine's heap in.
    pub(crate) fn of_machine(vm: &dyn Inspect) -> Self {
        let context = vm.context(vm.depth().wrapping_sub(1));
        let place = context.map(|context| {
            format!(", at {} ({})", context.position, instruction_at(vm.dialect(), &context))
        });
        Self {
            fault: vm.fault().map(|fault| format!("{fault}{}", place.unwrap_or_default())),
            results: vm.results().to_vec(),
            gas_consumed: vm.gas_consumed(),
            steps: Some(vm.steps()),
            ..Self::new(vm.dialect())
        }
    }

    pub(crate) fn of_legacy(run: legacy::Run, ledger: &legacy::Ledger) -> Result<Self> {
        let legacy::Run { mut vm, output, storage_fee, missing_witnesses, changes } = run;
        let notification = |it: &pila_neovm::legacy::Notification| Notification {
            contract: it.contract,
            state: it.state,
            declared: None,
        };
        let missing = |account| {
            format!("{} did not sign; see --signer", accounts::show(Dialect::Legacy, account))
        };
        let mut report = Self {
            notifications: output.notifications.iter().map(notification).collect(),
            dropped: output.dropped,
            logs: output.logs,
            storage_fee,
            missing_witnesses: missing_witnesses.into_iter().map(missing).collect(),
            ..Self::of_machine(&vm)
        };
        for of_one in changes.chunk_by(|a, b| a.key[..20] == b.key[..20]) {
            let hash: Hash160 = Hash(of_one[0].key[..20].try_into()?);
            let name =
                ledger.contract(hash)?.map(|it| String::from_utf8_lossy(&it.texts[0]).into_owned());
            let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| hash.to_string());
            report.changes.extend(of_one.iter().map(|it| {
                (name.clone(), StorageChange { key: it.key[20..].to_vec(), ..it.clone() })
            }));
        }
        report.heap = std::mem::take(vm.heap_mut());
        Ok(report)
    }
}
