//! A snapshot of the N3 chain: reading it, and running test invocations on it.

use std::{iter, sync::Arc};

use num_bigint::BigInt;
use pila_neo_format::{Hash160, Hash256, hash160};
use pila_neovm::{
    DATOSHI_PER_GAS,
    n3::{Hardfork, Vm},
};
use pila_store::{Bytes, View};
use serde::{Deserialize, Serialize};

use super::{
    Attribute, Block, Contract, Fork, ForkPoint, Header, Impersonated, Invocation, ORACLE,
    OracleCode, OracleRequest, Role, Run, Scopes, Signer, Transaction, Trigger,
    engine::{self, Container, ExecutionEnv, Flags},
    keys::{self, HISTORY, Own},
    natives::{self, oracle, policy},
    records, verification,
};
use crate::{
    Error, Key, PublicKey, Result, ShouldStop, StepHook, StorageChange, Witness,
    storage::{Snapshot, Storage},
};

/// A network's protocol settings, which its genesis fixes. They are stored with the chain, as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)] // Each is Neo's setting of that name.
pub struct Settings {
    pub network: u32,
    /// The standby committee, which serves until enough NEO has voted. The validators come first.
    pub committee: Vec<PublicKey>,
    pub validator_count: usize,
    pub milliseconds_per_block: u32,
    pub max_valid_until_block_increment: u32,
    pub max_traceable_blocks: u32,
    /// The initial supply of GAS, in datoshi.
    pub initial_gas: u64,
    /// The hardfork whose rules the machine uses in blocks. This field and the next are not stored,
    /// so a ledger that is [opened](Ledger::open) gets their defaults, unless it is a fork.
    #[serde(skip)]
    pub hardfork: Hardfork,
    /// Whether voters' rewards are divided by a member's votes at its election, as before Gorgon, and
    /// not by those at the end of that block.
    #[serde(skip)]
    pub rewards_by_votes_at_election: bool,
}

impl Settings {
    /// The most transactions of a block.
    pub const MAX_TRANSACTIONS_PER_BLOCK: usize = 512;

    /// The limit on a block's total system fee, and so on a transaction's, in datoshi. It bounds
    /// the time that a block takes.
    pub const MAX_SYSTEM_FEE: u64 = 1_500 * DATOSHI_PER_GAS;

    /// MainNet's limit on a block's system fee, which its validators configure as
    /// `MaxBlockSystemFee`.
    pub const MAINNET_MAX_SYSTEM_FEE: u64 = 20 * DATOSHI_PER_GAS;

    /// The key of the default committee's only member. It is public knowledge.
    pub fn development_key() -> Key {
        Key::of_text("neovm private net test key")
    }

    /// Takes the rules of a forked chain that is at this hardfork.
    pub(super) fn follow(&mut self, hardfork: Hardfork) {
        self.hardfork = hardfork;
        self.rewards_by_votes_at_election = hardfork < Hardfork::Gorgon;
    }

    pub(super) fn validators(&self) -> &[PublicKey] {
        &self.committee[..self.validator_count]
    }
}

impl Default for Settings {
    /// A network for development.
    fn default() -> Self {
        Self {
            network: 1_234_567,
            committee: vec![Self::development_key().public()],
            validator_count: 1,
            milliseconds_per_block: 1_000,
            max_valid_until_block_increment: 86_400,
            max_traceable_blocks: 2_102_400,
            initial_gas: 52_000_000 * DATOSHI_PER_GAS,
            hardfork: Hardfork::default(),
            rewards_by_votes_at_election: false,
        }
    }
}

/// Every block and the state after the last, as of one moment. A clone is cheap and independent.
#[derive(Clone)]
pub struct Ledger {
    pub(super) snapshot: Snapshot,
    pub(super) settings: Arc<Settings>,
    pub(super) head: Header,
    pub(super) impersonated: Impersonated,
}

impl Ledger {
    /// Opens the chain in a view, or returns `None` if the view has none. A fork reads from its
    /// chain only once it is [connected](Self::with_remote).
    pub fn open(view: View) -> Result<Option<Self>> {
        let storage = Storage::new(view.clone(), HISTORY);
        let settings: Option<Settings> =
            storage.decoded(&Own::Settings.key(&[]), |json| serde_json::from_slice(json).ok());
        let point: Option<ForkPoint> =
            storage.decoded(&Own::Fork.key(&[]), |json| serde_json::from_slice(json).ok());
        storage.check()?;
        let Some(mut settings) = settings else { return Ok(None) };
        if let Some(point) = &point {
            settings.follow(point.hardfork);
        }
        let fork = point.map(|point| Fork::new(point, None));
        Self::reopen(view, settings.into(), fork).map(Some)
    }

    /// [`Self::open`] for a chain whose settings and [fork](Self::fork) are already known. Reading
    /// the settings takes longer than answering most requests.
    pub fn reopen(view: View, settings: Arc<Settings>, fork: Option<Arc<Fork>>) -> Result<Self> {
        Self::of(Snapshot { fork, ..Snapshot::new(view, HISTORY) }, settings)
    }

    pub(super) fn of(snapshot: Snapshot, settings: Arc<Settings>) -> Result<Self> {
        let storage = Storage::over(snapshot.clone());
        let head = records::head(&storage);
        storage.check()?;
        let head = head.ok_or_else(|| Error::damaged("the Neo chain's head"))?;
        Ok(Self { snapshot, settings, head, impersonated: Impersonated::default() })
    }

    /// The ledger as it was while this block was its last, or `None` if there is no such block, or
    /// it is from before a fork. It can be read and can run test invocations, but takes no blocks.
    pub fn at_block(&self, index: u32) -> Result<Option<Self>> {
        if index > self.head.index || self.fork().is_some_and(|fork| index < fork.point().index) {
            return Ok(None);
        }
        let next = Own::Block.key(&(index + 1).to_be_bytes());
        Self::of(self.snapshot.clone().before(&next)?, self.settings.clone()).map(Some)
    }

    /// The same ledger, whose later blocks have [`Settings::rewards_by_votes_at_election`].
    pub fn with_rewards_by_votes_at_election(mut self) -> Self {
        Arc::make_mut(&mut self.settings).rewards_by_votes_at_election = true;
        self
    }

    /// The view to commit.
    pub fn into_view(self) -> View {
        self.snapshot.view
    }

    /// The view, for writing keys that are not the chain's. The chain's keys all start with `N`.
    pub fn view_mut(&mut self) -> &mut View {
        &mut self.snapshot.view
    }

    pub(super) fn storage(&self) -> Storage {
        Storage::over(self.snapshot.clone())
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Storage) -> T) -> Result<T> {
        let storage = self.storage();
        let result = read(&storage);
        storage.check().map(|()| result)
    }

    /// The last block's header.
    pub fn head(&self) -> &Header {
        &self.head
    }

    /// The settings as of the genesis.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// [`Self::settings`], with what the committee has changed since.
    pub fn current_settings(&self) -> Result<Settings> {
        self.read(|storage| Settings {
            milliseconds_per_block: policy::block_time(storage) as u32,
            max_valid_until_block_increment: policy::validity(storage) as u32,
            max_traceable_blocks: policy::traceable_blocks(storage) as u32,
            ..Settings::clone(&self.settings)
        })
    }

    /// The current version of the chain's history. Each block and each note adds one.
    pub fn version(&self) -> Result<u64> {
        Ok(HISTORY.version(&self.snapshot.view)?)
    }

    /// The ledger as it was at a version.
    pub fn rewind(mut self, version: u64) -> Result<Self> {
        HISTORY.rewind_with_indexes(&mut self.snapshot.view, version.max(1), super::is_index)?;
        Self::of(self.snapshot, self.settings)
    }

    /// The value that [`Self::with_note`] stored under a name.
    pub fn note(&self, name: &[u8]) -> Result<Option<Bytes>> {
        self.read(|storage| storage.get(&Own::Note.key(name)))
    }

    /// Stores a value of the caller's with the chain. Contracts cannot see it, and a rewind undoes
    /// it like a block.
    pub fn with_note(self, name: &[u8], value: Vec<u8>) -> Result<Self> {
        let mut storage = Storage::over(self.snapshot);
        storage.set(Own::Note.key(name), value);
        Ok(Self { snapshot: storage.into_snapshot()?, ..self })
    }

    /// The block with this index.
    pub fn block(&self, index: u32) -> Result<Option<Block>> {
        if let Some(fork) = self.fork().filter(|fork| index <= fork.point().index) {
            return fork.block(index).map(Some);
        }
        self.read(|storage| {
            let stored = records::block(storage, index)?;
            let transactions =
                stored.hashes.iter().map(|hash| Some(records::transaction(storage, *hash)?.tx));
            Some(Block {
                transactions: transactions.collect::<Option<_>>()?,
                header: stored.header,
            })
        })
    }

    /// The header with this index.
    pub fn header(&self, index: u32) -> Result<Option<Header>> {
        self.read(|storage| records::block(storage, index).map(|stored| stored.header))
    }

    /// The index of the block with this hash.
    pub fn index_of(&self, hash: Hash256) -> Result<Option<u32>> {
        self.read(|storage| records::index_of(storage, hash))
    }

    /// A transaction, and the index of its block.
    pub fn transaction(&self, hash: Hash256) -> Result<Option<(Transaction, u32)>> {
        self.read(|storage| {
            records::transaction(storage, hash).map(|stored| (stored.tx, stored.height))
        })
    }

    /// Whether a transaction is in one of the chain's own blocks. A fork does not ask the forked
    /// chain, so that it can take transactions while that is unreachable.
    pub fn has_mined(&self, hash: Hash256) -> Result<bool> {
        self.read(|storage| records::is_mined(storage, hash))
    }

    /// The executions of a transaction or a block, as a list in the JSON of N3's RPC.
    pub fn executions(&self, hash: Hash256) -> Result<Option<Bytes>> {
        self.read(|storage| storage.get(&Own::Executions.key(&hash.0)))
    }

    /// The contract with this hash.
    pub fn contract(&self, hash: Hash160) -> Result<Option<Arc<Contract>>> {
        self.read(|storage| Contract::load(storage, hash))
    }

    /// The contract with this id.
    pub fn contract_by_id(&self, id: i32) -> Result<Option<Arc<Contract>>> {
        self.read(|storage| natives::contract_by_id(storage, id))
    }

    /// The native contract with this name in any letter case, or else the most recently deployed
    /// contract with exactly this name. A fork knows only the names of contracts that it has
    /// deployed or changed: anyone can give a contract on a public chain any name.
    pub fn contract_named(&self, name: &str) -> Result<Option<Arc<Contract>>> {
        match natives::native_contracts()
            .find(|native| native.manifest.name.eq_ignore_ascii_case(name))
        {
            Some(native) => Ok(Some(native.clone())),
            None => self.read(|storage| {
                let hashes = storage
                    .scan(&Own::ContractDigest.key(&[]), false)
                    .filter_map(|(key, _)| key.last_chunk().copied());
                let contracts =
                    hashes.filter_map(|hash| Contract::load(storage, pila_neo_format::Hash(hash)));
                contracts
                    .filter(|contract| contract.manifest.name == name)
                    .max_by_key(|contract| contract.id)
            }),
        }
    }

    /// A value in a contract's storage.
    pub fn stored(&self, id: i32, key: &[u8]) -> Result<Option<Bytes>> {
        self.read(|storage| storage.get(&keys::of_contract(id, key)))
    }

    /// Some of a contract's keys with a prefix, and their values.
    pub fn find(
        &self,
        id: i32,
        prefix: &[u8],
        skipped: usize,
        limit: usize,
    ) -> Result<Vec<(Vec<u8>, Bytes)>> {
        self.find_after(id, prefix, None, skipped, limit)
    }

    /// [`Self::find`], among the keys after `last`.
    pub fn find_after(
        &self,
        id: i32,
        prefix: &[u8],
        last: Option<&[u8]>,
        skipped: usize,
        limit: usize,
    ) -> Result<Vec<(Vec<u8>, Bytes)>> {
        self.read(|storage| {
            let mut cursor = storage.cursor(&keys::of_contract(id, prefix), false);
            if let Some(last) = last {
                cursor.skip_past(keys::of_contract(id, last));
            }
            let entries = iter::from_fn(|| storage.advance(&mut cursor)).skip(skipped).take(limit);
            entries.map(|(key, value)| (key[size_of::<i32>()..].to_vec(), value)).collect()
        })
    }

    /// An account's GAS, in datoshi.
    pub fn gas_balance(&self, account: Hash160) -> Result<BigInt> {
        self.read(|storage| natives::gas_balance(storage, account))
    }

    /// An account's NEO.
    pub fn neo_balance(&self, account: Hash160) -> Result<BigInt> {
        self.read(|storage| natives::neo::balance(storage, account))
    }

    /// What the account's NEO would claim in the next block, in datoshi.
    pub fn unclaimed_gas(&self, account: Hash160) -> Result<BigInt> {
        self.read(|storage| natives::unclaimed_gas(storage, account))
    }

    /// The committee's keys, sorted.
    pub fn committee(&self) -> Result<Vec<PublicKey>> {
        self.read(natives::committee)
    }

    /// The multi-signature account of a majority of the committee.
    pub fn committee_account(&self) -> Result<Hash160> {
        self.read(natives::committee_account)
    }

    /// The keys that sign the next block, in order.
    pub fn validators(&self) -> Result<Vec<PublicKey>> {
        self.read(|storage| natives::validators(storage, &self.settings))
    }

    /// The candidates for the committee, with their votes.
    pub fn candidates(&self) -> Result<Vec<(PublicKey, i64)>> {
        self.read(|storage| natives::candidates(storage).collect())
    }

    /// The nodes that have a role in the next block.
    pub fn designated(&self, role: Role) -> Result<Vec<PublicKey>> {
        self.read(|storage| natives::designated(storage, role, self.head.index + 1))
    }

    /// The forked chain's requests are left to its own oracles, so that a fork changes only when its
    /// user acts.
    fn own_oracle_requests<'a>(
        &self,
        storage: &'a Storage,
    ) -> impl Iterator<Item = (u64, OracleRequest)> + use<'a> {
        let first = self.fork().map_or(0, |fork| fork.point().first_own_request);
        oracle::requests(storage).filter(move |(id, _)| *id >= first)
    }

    /// The oldest requests that wait for an oracle, with their ids.
    pub fn oracle_requests(&self, limit: usize) -> Result<Vec<(u64, OracleRequest)>> {
        self.read(|storage| self.own_oracle_requests(storage).take(limit).collect())
    }

    /// The oldest pending requests that an oracle can answer at current prices. Any other request
    /// has too little GAS for even an empty response, or more than a transaction may have.
    pub fn answerable_oracle_requests(&self, limit: usize) -> Result<Vec<(u64, OracleRequest)>> {
        let Some((id, first)) = self.oracle_requests(1)?.pop() else { return Ok(Vec::new()) };
        let least = self
            .oracle_response(id, &first, OracleCode::InsufficientFunds, Vec::new())?
            .network_fee;
        let payable = least..=least + Settings::MAX_SYSTEM_FEE;
        self.read(|storage| {
            let requests = self.own_oracle_requests(storage);
            requests.filter(|(_, it)| payable.contains(&it.gas_for_response)).take(limit).collect()
        })
    }

    /// The request with this id, if it still waits.
    pub fn oracle_request(&self, id: u64) -> Result<Option<OracleRequest>> {
        self.read(|storage| oracle::request(storage, id))
    }

    /// The response transaction for a request, which the oracles must sign in its second witness.
    /// If the request's GAS does not cover the response, its code becomes `InsufficientFunds`.
    pub fn oracle_response(
        &self,
        id: u64,
        request: &OracleRequest,
        code: OracleCode,
        result: Vec<u8>,
    ) -> Result<Transaction> {
        let verification = PublicKey::quorum_script(&self.designated(Role::Oracle)?);
        let mut tx = Transaction {
            nonce: id as u32,
            valid_until_block: self.head.index
                + self.current_settings()?.max_valid_until_block_increment,
            signers: [*ORACLE, hash160(&verification)]
                .map(|account| Signer::new(account, Scopes::empty()))
                .into(),
            attributes: vec![Attribute::OracleResponse { id, code, result }],
            script: verification::oracle_script(),
            witnesses: vec![Witness::default(), Witness { invocation: Vec::new(), verification }],
            ..Transaction::default()
        };
        if self.network_fee(&tx)? > request.gas_for_response {
            tx.attributes = vec![Attribute::OracleResponse {
                id,
                code: OracleCode::InsufficientFunds,
                result: Vec::new(),
            }];
        }
        tx.network_fee = self.network_fee(&tx)?;
        tx.system_fee = request.gas_for_response.saturating_sub(tx.network_fee);
        Ok(tx)
    }

    /// Runs a test invocation. Its changes are discarded.
    pub fn invoke(&self, invocation: &Invocation) -> Result<Run> {
        Ok(self.invoke_with(invocation, &mut |_| {})?.0)
    }

    /// [`Self::invoke`], which gives [`Error::Stopped`] once `should_stop` is true.
    pub fn invoke_until(
        &self,
        invocation: &Invocation,
        should_stop: ShouldStop<'_>,
    ) -> Result<Run> {
        Ok(self.invoke_with(invocation, &mut |run| run.run_until(should_stop))?.0)
    }

    /// [`Self::invoke`] with a step hook. Also returns the machine in its final state.
    pub fn invoke_with(&self, invocation: &Invocation, hook: StepHook<'_>) -> Result<(Run, Vm)> {
        let (storage, run, vm) = self.invoke_on(self.storage(), invocation, hook);
        storage.check().map(|()| (run, vm))
    }

    /// Runs a test invocation on a storage of this ledger's, and leaves its changes there.
    pub(super) fn invoke_on(
        &self,
        storage: Storage,
        invocation: &Invocation,
        hook: StepHook<'_>,
    ) -> (Storage, Run, Vm) {
        let Invocation { script, signers, witnesses, gas_limit, timestamp, rules, lists_changes } =
            invocation.clone();
        let mark = storage.mark();
        let block = self.next_header(&storage, timestamp);
        let signers = if signers.is_empty() { vec![Signer::default()] } else { signers };
        let container = Container::Transaction(
            Transaction {
                valid_until_block: block.index,
                signers,
                script,
                witnesses,
                ..Transaction::default()
            }
            .into(),
        );
        let env = ExecutionEnv {
            settings: self.settings.clone(),
            trigger: Trigger::Application,
            block: Some(block),
            container,
        };
        let (storage, mut run, vm) = engine::invoke_with(
            storage,
            env,
            (gas_limit, rules),
            |ic| ic.load(&invocation.script, Flags::ALL),
            hook,
        );
        if lists_changes {
            run.changes = Self::contracts_changes(&storage, mark);
        }
        (storage, run, vm)
    }

    /// A stand-in for the next block's header. `timestamp` is as for [`Invocation::timestamp`].
    pub(super) fn next_header(&self, storage: &Storage, timestamp: u64) -> Header {
        let step = if timestamp == 0 { policy::block_time(storage) } else { 1 };
        Header {
            previous: self.head.hash(),
            timestamp: self.head.timestamp.saturating_add(step).max(timestamp),
            index: self.head.index + 1,
            next_consensus: self.head.next_consensus,
            ..Header::default()
        }
    }

    /// The changes since `mark`, excluding pila's own records.
    pub(super) fn contracts_changes(storage: &Storage, mark: usize) -> Vec<StorageChange> {
        let mut changes = storage.changes_since(mark);
        changes.retain(|change| !keys::is_own(&change.key));
        changes
    }

    /// The contracts' keys that the last version changed, in order, with their values now.
    pub fn last_changes(&self) -> Result<Vec<(Bytes, Option<Bytes>)>> {
        let view = &self.snapshot.view;
        let changed = HISTORY.changed(view, self.version()?)?;
        let with_value = |key: Bytes| Ok((key.clone(), HISTORY.get(view, &key, None)?));
        changed.into_iter().filter(|key| !keys::is_own(key)).map(with_value).collect()
    }
}
