//! A chain of Neo's for tests, whose arguments and results are values.

use std::{collections::BTreeMap, sync::LazyLock};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_artifacts::Notices;
use pila_neo::{Value, n3::rpc::views::base64};
use pila_neo_format::{Dialect, Hash160, manifest::ParameterType};
use pila_store::{Store, View};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Client, Connection, Deployment, Legacy, N3, NeoKeys};
use crate::{
    CallRequest, DeployRequest, NodeCoverage, Report, TransactionOptions,
    neo::NeoValue,
    report::{Mined, NeoReport, Notification},
};

/// What the keys of Legacy's chain start with.
const LEGACY_PREFIX: &[u8] = b"L";

static NO_OPTIONS: LazyLock<TransactionOptions> = LazyLock::new(Default::default);

/// A new N3 or Legacy chain in memory, with the development accounts, a clock that can be moved, and snapshots.
pub struct NeoTestChain {
    client: Client,
    dialect: Dialect,
    snapshots: BTreeMap<u64, Snapshot>,
    snapshots_taken: u64,
}

enum Snapshot {
    /// The node's id for it.
    N3(u64),
    Legacy(View),
}

/// What an invocation on a [`NeoTestChain`] did.
pub struct NeoOutcome {
    /// The result, as the type that the method declares. An iterator is an array of all its items.
    pub value: NeoValue,
    /// The exception; `None` if it halted.
    pub fault: Option<String>,
    /// The functions and source lines of a fault, innermost first.
    pub stack_trace: Vec<String>,
    /// A sentence for each witness that a contract asked for and did not get.
    pub missing_witnesses: Vec<String>,
    /// The events, in order.
    pub events: Vec<NeoEvent>,
    /// The messages of `Runtime.Log`.
    pub logs: Vec<String>,
    /// In datoshi.
    pub gas_consumed: u64,
    /// The contract that was deployed.
    pub deployed: Option<Hash160>,
    /// The transaction, if one was mined.
    pub mined: Option<Mined>,
}

/// An event. On Legacy its name is its first value, and the others are as the machine has them.
#[allow(missing_docs)]
pub struct NeoEvent {
    pub contract: Hash160,
    pub name: String,
    pub arguments: Vec<NeoValue>,
}

impl NeoEvent {
    fn of(report: &NeoReport, event: &Notification) -> Result<Self> {
        let mut values = match Value::of_item(&report.heap, event.state)? {
            Value::Array(values) | Value::Struct(values) => values,
            value => vec![value],
        };
        let (name, parameters) = match (&event.declared, values.first()) {
            (Some((_, name, parameters)), _) => (name.clone(), &parameters[..]),
            (None, Some(Value::Bytes(name))) => {
                let name = String::from_utf8_lossy(name).into_owned();
                values.remove(0);
                (name, &[][..])
            }
            (None, _) => Default::default(),
        };
        let kinds =
            parameters.iter().map(|it| it.kind).chain(std::iter::repeat(ParameterType::Any));
        let arguments =
            values.into_iter().zip(kinds).map(|(value, kind)| NeoValue::of_result(value, kind));
        Ok(Self { contract: event.contract, name, arguments: arguments.collect::<Result<_>>()? })
    }
}

impl NeoOutcome {
    fn of(report: Report) -> Result<Self> {
        let Report::Neo(report) = report else { anyhow::bail!("the contract is not for NeoVM") };
        let result = report.iterated.map(|it| it.0).or(report.results.last().copied());
        let value = result
            .filter(|_| report.fault.is_none())
            .map(|item| Value::of_item(&report.heap, item));
        let value = value.transpose().context("the result")?.unwrap_or_default();
        let events = report.notifications.iter().map(|event| NeoEvent::of(&report, event));
        Ok(Self {
            value: NeoValue::of_result(value, report.return_type.unwrap_or(ParameterType::Any))
                .context("the result")?,
            events: events.collect::<Result<_>>().context("an event")?,
            fault: report.fault,
            stack_trace: report.failure.map(|it| it.stack_trace).unwrap_or_default(),
            missing_witnesses: report.missing_witnesses,
            logs: report.logs.into_iter().map(|(_, message)| message).collect(),
            gas_consumed: report.gas_consumed,
            deployed: report.deployed,
            mined: report.mined,
        })
    }
}

impl NeoTestChain {
    /// With `coverage`, N3's runs are counted; see [`Self::update_coverage`].
    pub fn new(
        dialect: Dialect,
        coverage: Option<&NodeCoverage>,
        notices: &Notices,
    ) -> Result<Self> {
        let mut connection = Connection::temporary(coverage, notices)?;
        connection.reads_whole_iterators = true;
        let client = Client { connection, replay_upgrade: None, replay_gas_limit: None };
        Ok(Self { client, dialect, snapshots: BTreeMap::new(), snapshots_taken: 0 })
    }

    fn vm(&self) -> Option<crate::Vm> {
        Some(if self.dialect == Dialect::N3 { crate::Vm::N3 } else { crate::Vm::Legacy })
    }

    fn n3(&self) -> Result<N3<'_>> {
        N3::new(&self.client.connection, &NO_OPTIONS, NeoKeys::default())
    }

    fn legacy(&self) -> Result<Legacy<'_>> {
        Legacy::new(&self.client.connection, &NO_OPTIONS, NeoKeys::default())
    }

    fn store(&self) -> Result<&Store> {
        self.client.connection.store().context("the chain is not in this process")
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, method: &str, params: Json) -> Result<T> {
        self.client.connection.neo_request(method, params)
    }

    /// Deploys or updates a contract, and compiles it first if it is a source.
    pub fn deploy(&self, mut request: DeployRequest) -> Result<NeoOutcome> {
        request.code.vm = self.vm();
        let deployment = Deployment::load(request, &self.client.connection.notices)?;
        NeoOutcome::of(self.client.deploy(&deployment)?)
    }

    /// Calls a method. If `is_sent`, that is a transaction in a block of its own, unless its test invocation fails.
    pub fn invoke(&self, request: CallRequest, is_sent: bool) -> Result<NeoOutcome> {
        let request = CallRequest { vm: self.vm(), ..request };
        NeoOutcome::of(if is_sent {
            self.client.send(&request)
        } else {
            self.client.call(&request)
        }?)
    }

    /// The hash of a contract, and the names of its methods, each with whether it is safe. There are none if a Legacy
    /// contract has no ABI, or one with only its entry point.
    pub fn contract(&self, name: &str) -> Result<(Hash160, Vec<(String, bool)>)> {
        if self.dialect == Dialect::N3 {
            let contract = self.n3()?.contract(name)?;
            let methods = contract.manifest.abi.methods.into_iter().map(|it| (it.name, it.safe));
            return Ok((contract.hash, methods.collect()));
        }
        let chain = self.legacy()?;
        let hash = chain.hash_of(name)?;
        let abi = chain
            .abi_of(hash)?
            .filter(|abi| abi.functions.iter().any(|it| it.name != abi.entrypoint));
        Ok((hash, abi.into_iter().flat_map(|it| it.functions).map(|it| (it.name, false)).collect()))
    }

    /// The keys of a contract's storage that start with `prefix`, in order, with their values.
    pub fn storage(&self, contract: Hash160, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        #[derive(Deserialize)]
        struct Page {
            truncated: bool,
            results: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            key: String,
            value: String,
        }
        if self.dialect == Dialect::Legacy {
            let found = self.legacy()?.ledger.find(contract, prefix)?;
            return Ok(found.into_iter().map(|(key, value)| (key, value.to_vec())).collect());
        }
        let mut entries = Vec::new();
        loop {
            let page: Page =
                self.ask("findstorage", json!([contract, base64(prefix), entries.len()]))?;
            for Entry { key, value } in page.results {
                entries.push((BASE64_STANDARD.decode(key)?, BASE64_STANDARD.decode(value)?));
            }
            if !page.truncated {
                return Ok(entries);
            }
        }
    }

    /// N3: sets a key of a contract's storage without a transaction. `None` deletes it.
    pub fn set_storage(&self, contract: Hash160, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        ensure!(self.dialect == Dialect::N3, "Legacy's state cannot be set");
        self.ask::<Json>("pila_setStorage", json!([contract, base64(key), value.map(base64)]))
            .map(drop)
    }

    /// The index and the time of the last block. N3's time is in milliseconds, and Legacy's in seconds.
    pub fn head(&self) -> Result<(u32, u64)> {
        #[derive(Deserialize)]
        struct Header {
            time: u64,
        }
        if self.dialect == Dialect::Legacy {
            let ledger = self.legacy()?.ledger;
            return Ok((ledger.head().index, ledger.head().timestamp.into()));
        }
        let index = self.ask::<u32>("getblockcount", json!([]))? - 1;
        Ok((index, self.ask::<Header>("getblockheader", json!([index, true]))?.time))
    }

    /// Moves the clock ahead, and then mines empty blocks.
    pub fn mine(&self, count: u32, seconds_ahead: u64) -> Result<()> {
        if self.dialect == Dialect::Legacy {
            return self.legacy()?.mine(count, seconds_ahead);
        }
        let mine = || self.ask::<Json>("pila_mine", json!([count])).map(drop);
        if seconds_ahead == 0 {
            return mine();
        }
        // The clock must not stay ahead if the mining is refused or stopped.
        let before: u64 = self.ask("pila_snapshot", json!([]))?;
        self.ask::<Json>("pila_increaseTime", json!([seconds_ahead]))?;
        mine().or_else(|error| self.ask::<bool>("pila_revert", json!([before])).and(Err(error)))
    }

    fn save(&self) -> Result<Snapshot> {
        Ok(match self.dialect {
            Dialect::N3 => Snapshot::N3(self.ask("pila_snapshot", json!([]))?),
            Dialect::Legacy => Snapshot::Legacy(self.store()?.latest()),
        })
    }

    /// Saves the chain with its clock, and returns an id for [`Self::revert`].
    pub fn snapshot(&mut self) -> Result<u64> {
        self.snapshots_taken += 1;
        self.snapshots.insert(self.snapshots_taken, self.save()?);
        Ok(self.snapshots_taken)
    }

    /// Goes back to a snapshot, which stays, and drops the later ones. Returns false if there is no such snapshot.
    pub fn revert(&mut self, id: u64) -> Result<bool> {
        match self.snapshots.get(&id) {
            None => return Ok(false),
            Some(Snapshot::N3(id)) => ensure!(
                self.ask::<bool>("pila_revert", json!([id]))?,
                "the node has lost the snapshot"
            ),
            Some(Snapshot::Legacy(saved)) => {
                let (now, mut restored) = (self.store()?.latest(), self.store()?.latest());
                for entry in now.scan(LEGACY_PREFIX).chain(saved.scan(LEGACY_PREFIX)) {
                    let key = entry?.0;
                    let value = saved.get(&key)?;
                    if value != now.get(&key)? {
                        restored.put(key, value);
                    }
                }
                self.store()?.commit(restored)?;
            }
        }
        // The node forgets a snapshot that it goes back to, so that one is taken again.
        self.snapshots.split_off(&id);
        self.snapshots.insert(id, self.save()?);
        Ok(true)
    }

    /// Adds the runs so far to the coverage that the chain was made with. A revert forgets the lines of the contracts
    /// that it undoes, so this comes first.
    pub fn update_coverage(&self, coverage: &mut NodeCoverage) -> Result<()> {
        self.client.connection.node().map_or(Ok(()), |node| coverage.update(node).map(drop))
    }
}
