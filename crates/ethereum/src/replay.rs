//! Running a mined transaction again in another process.

use std::collections::BTreeMap;

use alloy_consensus::{Header, Transaction as _};
use alloy_primitives::{Address, B256, Bytes, KECCAK256_EMPTY, Log, U64, U256};
use pila_evm::{
    Account, AccountInfo, Code, Database, DatabaseError, Evm, InMemoryDatabase, TransactError,
    Transaction,
};
use serde::{Deserialize, Serialize};

use crate::{
    Block, Ledger, Result, SignedTransaction, Spec, State, Upgrade, evm_block, evm_transaction,
    rules_of_call,
};

/// A transaction, with all of the chain that it reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    spec: Spec,
    header: Header,
    transaction: SignedTransaction,
    sender: Address,
    /// It is a call that is never mined, and so is spared some of a transaction's checks.
    #[serde(default)]
    is_call: bool,
    reads: Reads,
}

/// A state of which only the part that one transaction read is known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reads {
    /// The nonce, the balance and the hash of the code.
    accounts: BTreeMap<Address, Option<(u64, U256, B256)>>,
    codes: BTreeMap<B256, Bytes>,
    storage: BTreeMap<Address, BTreeMap<U256, U256>>,
    has_storage: BTreeMap<Address, bool>,
    block_hashes: BTreeMap<u64, B256>,
}

/// What a receipt says of how a transaction went.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MinedOutcome {
    /// There is none before Byzantium.
    status: Option<U64>,
    gas_used: U64,
    logs: Vec<Log>,
}

struct Recorder<D>(D, Reads);

/// The same EVM, with a database that records what it reads from here on.
fn recording(evm: Evm<State>) -> Evm<Recorder<State>> {
    let rules = *evm.rules();
    let recording = evm.database.into_evm_through(|state| Recorder(state, Reads::default()));
    recording.with_rules(rules).with_block(evm.block)
}

impl Ledger {
    /// What the transactions of one of this ledger's blocks read, found by running them again.
    pub fn reads_of(&self, block: &Block) -> Result<Reads> {
        let mut evm = recording(self.replay(&block.header)?);
        for (tx, sender) in block.transactions() {
            let execution = evm.transact(&evm_transaction(tx, sender))?;
            evm.database.0.apply(&execution.changes)?;
        }
        Ok(evm.database.1)
    }
}

impl Reads {
    /// What `run` reads of a database.
    pub fn record<E>(
        database: impl Database,
        run: impl FnOnce(&mut dyn Database) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut recorder = Recorder(database, Self::default());
        run(&mut recorder).map(|()| recorder.1)
    }

    /// A database in which all that was not read is empty.
    pub fn in_memory(&self) -> InMemoryDatabase {
        let Self { accounts, codes, storage, block_hashes, .. } = self;
        let mut database = InMemoryDatabase::new();
        for (address, account) in accounts {
            let Some((nonce, balance, code_hash)) = *account else { continue };
            let code = Code::new(codes.get(&code_hash).cloned().unwrap_or_default());
            let storage =
                storage.get(address).into_iter().flatten().map(|(&key, &value)| (key, value));
            database.insert(*address, Account { nonce, balance, code, storage: storage.collect() });
        }
        block_hashes.iter().for_each(|(&number, &hash)| database.set_block_hash(number, hash));
        database
    }
}

impl Replay {
    /// `evm` is about to run the transaction, in the block with this header.
    pub fn record(
        evm: Evm<State>,
        spec: &Spec,
        header: &Header,
        (transaction, sender): (&SignedTransaction, Address),
    ) -> Result<Self, TransactError> {
        let mut evm = recording(evm);
        evm.transact(&evm_transaction(transaction, sender))?;
        Ok(Self {
            spec: spec.clone(),
            header: header.clone(),
            transaction: transaction.clone(),
            sender,
            is_call: false,
            reads: evm.database.1,
        })
    }

    /// [`Self::record`] for a call: its signature is not looked at, and [`rules_of_call`] hold.
    pub fn record_call(
        mut evm: Evm<State>,
        header: &Header,
        (call, sender): (&SignedTransaction, Address),
    ) -> Result<Self, TransactError> {
        let spec = evm.database.ledger().spec().clone();
        evm.set_rules(rules_of_call(spec.rules_of(header).evm, call.max_fee_per_gas() == 0));
        Ok(Self { is_call: true, ..Self::record(evm, &spec, header, (call, sender))? })
    }

    /// The same transaction on the same state, under the rules of `upgrade`. If it then reads state that it
    /// did not read before, its run fails.
    #[must_use]
    pub fn under(mut self, upgrade: Upgrade) -> Self {
        self.spec.schedule = [(upgrade, 0)].into();
        self.spec.terminal_difficulty = None;
        self
    }

    /// [`Self::record`] on any database that has the state before the transaction.
    pub fn record_on(
        database: impl Database,
        spec: &Spec,
        header: &Header,
        (transaction, sender): (&SignedTransaction, Address),
    ) -> Result<Self, TransactError> {
        let (spec, header, transaction) = (spec.clone(), header.clone(), transaction.clone());
        let replay =
            Self { spec, header, transaction, sender, is_call: false, reads: Reads::default() };
        let (mut evm, tx) = replay.run_on(Recorder(database, Reads::default()));
        evm.transact(&tx)?;
        Ok(Self { reads: evm.database.1, ..replay })
    }

    /// The part of the state that the transaction reads.
    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    /// The last upgrade in force.
    pub fn upgrade(&self) -> Upgrade {
        self.spec.rules_of(&self.header).upgrade
    }

    /// How running the transaction again differs from its receipt, as a clause; `None` if they agree.
    pub fn difference_from(&self, mined: &MinedOutcome) -> Option<String> {
        let (mut evm, tx) = self.run_on(self.reads.clone());
        let execution = match evm.transact(&tx) {
            Ok(execution) => execution,
            Err(error) => return Some(format!("it is refused: {error}")),
        };
        let (gas, mined_gas) = (execution.gas_used(), mined.gas_used.to::<u64>());
        match (execution.is_success(), mined.status.map(|status| !status.is_zero())) {
            (true, Some(false)) => Some("it succeeds, and failed on the chain".to_owned()),
            (false, Some(true)) => Some("it fails, and succeeded on the chain".to_owned()),
            _ if execution.logs[..] != mined.logs[..] => Some("it emits other events".to_owned()),
            _ => (gas != mined_gas)
                .then(|| format!("it uses {gas} gas, and used {mined_gas} on the chain")),
        }
    }

    fn run_on<D: Database>(&self, database: D) -> (Evm<D>, Transaction) {
        let rules = self.spec.rules_of(&self.header);
        let is_free = self.transaction.max_fee_per_gas() == 0;
        let evm_rules = if self.is_call { rules_of_call(rules.evm, is_free) } else { rules.evm };
        let evm =
            Evm::new(database).with_rules(evm_rules).with_block(evm_block(&self.header, &rules));
        (self.spec.impersonate_signatures(evm), evm_transaction(&self.transaction, self.sender))
    }

    /// An EVM that is about to run the transaction.
    pub fn into_run(mut self) -> (Evm<Reads>, Transaction) {
        let reads = std::mem::take(&mut self.reads);
        self.run_on(reads)
    }

    /// [`Self::into_run`], on a database in which all that was not read is empty.
    pub fn run_in_memory(&self) -> (Evm, Transaction) {
        self.run_on(self.reads.in_memory())
    }

    /// [`Self::into_run`] with another gas limit. The sender, the block and the rules are made to allow it.
    pub fn into_run_with_gas(self, gas_limit: u64) -> (Evm<Reads>, Transaction) {
        let (mut evm, tx) = self.into_run();
        if let Some(Some((_, balance, _))) = evm.database.accounts.get_mut(&tx.sender) {
            let added_gas = U256::from(gas_limit.saturating_sub(tx.gas_limit));
            *balance = balance.saturating_add(added_gas * U256::from(tx.gas_price));
        }
        evm.block.gas_limit = evm.block.gas_limit.max(gas_limit);
        let mut rules = *evm.rules();
        rules.max_transaction_gas = None;
        evm.set_rules(rules);
        (evm, Transaction { gas_limit, ..tx })
    }
}

impl Reads {
    /// Each account that was read, with the keys of the slots that were read in it.
    pub fn keys(&self) -> impl Iterator<Item = (Address, impl Iterator<Item = U256>)> {
        let slots =
            |address| self.storage.get(address).into_iter().flat_map(|it| it.keys().copied());
        self.accounts.keys().map(move |address| (*address, slots(address)))
    }

    /// The code that was read.
    pub fn codes(&self) -> impl Iterator<Item = &Bytes> {
        self.codes.values()
    }

    /// The accounts whose code was read.
    pub fn contracts(&self) -> impl Iterator<Item = Address> {
        let has_code = |account: &Option<(u64, U256, B256)>| {
            account.is_some_and(|it| self.codes.contains_key(&it.2))
        };
        self.accounts.iter().filter(move |it| has_code(it.1)).map(|it| *it.0)
    }
}

fn known<T>(value: Option<T>) -> Result<T, DatabaseError> {
    value.ok_or_else(|| DatabaseError::new("the transaction did not read it"))
}

impl Database for Reads {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        Ok(known(self.accounts.get(&address))?.map(|(nonce, balance, code_hash)| AccountInfo {
            nonce,
            balance,
            code_hash,
        }))
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        known(self.codes.get(&hash).cloned().map(Code::new))
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        let is_new = matches!(self.accounts.get(&address), Some(None));
        let read = self.storage.get(&address).and_then(|slots| slots.get(&key)).copied();
        known(read.or(is_new.then_some(U256::ZERO)))
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        known(self.has_storage.get(&address).copied())
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        known(self.block_hashes.get(&number).copied())
    }
}

impl<D: Database> Database for Recorder<D> {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        let account = self.0.account(address)?;
        // A transaction may ask only for the code's hash, but a database in memory gets that from the code.
        if let Some(hash) = account.map(|it| it.code_hash).filter(|it| *it != KECCAK256_EMPTY) {
            self.code(hash)?;
        }
        self.1.accounts.insert(address, account.map(|it| (it.nonce, it.balance, it.code_hash)));
        Ok(account)
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        self.0.code(hash).inspect(|code| _ = self.1.codes.insert(hash, code.bytes().clone()))
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.0
            .storage(address, key)
            .inspect(|&value| _ = self.1.storage.entry(address).or_default().insert(key, value))
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        self.0
            .has_storage(address)
            .inspect(|&answer| _ = self.1.has_storage.insert(address, answer))
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.0.block_hash(number).inspect(|&hash| _ = self.1.block_hashes.insert(number, hash))
    }
}
