//! A snapshot of the Legacy chain: reading it, running test invocations on it, and adding blocks.

use pila_neo_format::{
    Dialect, Hash160, Hash256, ScriptBuilder, hash160,
    legacy::{APPCALL, CHECKMULTISIG, PUSH1},
};
use pila_neovm::{DATOSHI_PER_GAS, Inspect, View as ItemView};
use pila_store::{Bytes, View};

use super::{
    Block, Contract, Header, Kind, Run, Transaction, assets,
    engine::{self, Task},
    records::{self, HISTORY},
};
use crate::{
    Encoding, Error, Key, Result, ShouldStop, StepHook, Witness, encoding::merkle_root,
    n3::Settings, storage::Storage,
};

/// What every invocation and every witness may spend without paying, in datoshi.
pub const FREE_GAS: u64 = 10 * DATOSHI_PER_GAS;

const GENESIS_TIME: u32 = 1_468_595_301;
const GENESIS_NONCE: u32 = 2_083_236_893;

pub(super) fn validator() -> Key {
    Settings::development_key()
}

pub(super) fn validator_script() -> Vec<u8> {
    let mut script = ScriptBuilder::new(Dialect::Legacy);
    script.push(1).push(validator().public().as_bytes()).push(1).op(CHECKMULTISIG);
    script.finish()
}

pub(super) fn unconditional_witness() -> Witness {
    Witness { invocation: Vec::new(), verification: vec![PUSH1] }
}

/// The script that replaces an empty verification script: a call of the account's contract.
pub(super) fn call_of(contract: Hash160) -> Vec<u8> {
    [&[APPCALL], &contract.0[..]].concat()
}

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Block(cause.to_owned())) }
}

/// A test invocation.
pub struct Invocation {
    /// The transaction. Its signers are assumed to have signed.
    pub tx: Transaction,
    /// The limit in datoshi, including the free GAS.
    pub gas_limit: u64,
    /// The block's time. It is raised to at least a second after the last block's.
    pub timestamp: u32,
    /// What signatures are checked against, if not the transaction.
    pub message: Option<Vec<u8>>,
}

/// Every block and the state after the last, as of one moment. A clone is cheap and independent.
#[derive(Clone)]
pub struct Ledger {
    view: View,
    head: Header,
}

impl Ledger {
    /// Opens the chain in a view, adding a genesis block if there is none.
    pub fn open(view: View) -> Result<Self> {
        let mut storage = Storage::new(view.clone(), HISTORY);
        let head = records::height(&storage).map(|index| records::block(&storage, index));
        storage.check()?;
        if let Some(head) = head {
            return Ok(Self {
                view,
                head: head.ok_or_else(|| Error::damaged("the last Legacy block"))?.header,
            });
        }
        let miner = Transaction::new(Kind::Miner { nonce: GENESIS_NONCE });
        let transactions: Vec<_> =
            [miner].into_iter().chain(assets::genesis(&mut storage)).collect();
        let header = Header {
            merkle_root: merkle_root(transactions.iter().map(Transaction::hash).collect()),
            timestamp: GENESIS_TIME,
            consensus_data: GENESIS_NONCE.into(),
            next_consensus: hash160(&validator_script()),
            witness: unconditional_witness(),
            ..Header::default()
        };
        Ok(persist(storage, &Block { header, transactions })?.0)
    }

    /// The view to commit. The chain's keys all start with `L`.
    pub fn into_view(self) -> View {
        self.view
    }

    /// The last block's header.
    pub fn head(&self) -> &Header {
        &self.head
    }

    fn storage(&self) -> Storage {
        Storage::new(self.view.clone(), HISTORY)
    }

    fn read<T>(&self, read: impl FnOnce(&Storage) -> T) -> Result<T> {
        let storage = self.storage();
        let result = read(&storage);
        storage.check().map(|()| result)
    }

    /// The block with this index.
    pub fn block(&self, index: u32) -> Result<Option<Block>> {
        self.read(|storage| records::block(storage, index))
    }

    /// The transaction with this hash.
    pub fn transaction(&self, hash: Hash256) -> Result<Option<Transaction>> {
        self.read(|storage| records::transaction(storage, hash))
    }

    /// The contract with this hash.
    pub fn contract(&self, hash: Hash160) -> Result<Option<Contract>> {
        self.read(|storage| records::contract(storage, hash))
    }

    /// A value in a contract's storage.
    pub fn stored(&self, contract: Hash160, key: &[u8]) -> Result<Option<Bytes>> {
        self.read(|storage| {
            storage.get(&records::item_key(contract, key)).map(|value| value.slice(1..))
        })
    }

    /// The keys of a contract's storage that start with `prefix`, in order, with their values.
    pub fn find(&self, contract: Hash160, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Bytes)>> {
        let key_start = records::item_key(contract, &[]).len();
        self.read(|storage| {
            let found = storage.scan(&records::item_key(contract, prefix), false);
            found.map(|(key, value)| (key[key_start..].to_vec(), value.slice(1..))).collect()
        })
    }

    /// The value that [`Self::with_note`] stored under a name.
    pub fn note(&self, name: &[u8]) -> Result<Option<Bytes>> {
        self.read(|storage| storage.get(&records::key(records::NOTE, name)))
    }

    /// Stores a value of the caller's with the chain. Contracts cannot see it.
    pub fn with_note(self, name: &[u8], value: Vec<u8>) -> Result<Self> {
        let mut storage = Storage::new(self.view, HISTORY);
        storage.set(records::key(records::NOTE, name), value);
        Ok(Self { view: storage.into_view()?, ..self })
    }

    /// Installs a contract directly, without a transaction.
    pub fn with_contract(self, contract: &Contract) -> Result<Self> {
        let mut storage = Storage::new(self.view, HISTORY);
        let record = contract.to_bytes();
        Contract::from_bytes(&record).map_err(|error| Error::Block(error.to_string()))?;
        storage.set(records::key(records::CONTRACT, &contract.hash().0), record);
        Ok(Self { view: storage.into_view()?, ..self })
    }

    /// Builds and signs the next block, with a miner transaction before these. `timestamp` is
    /// raised to at least a second after the last block's.
    pub fn build(&self, transactions: Vec<Transaction>, timestamp: u32, nonce: u64) -> Block {
        let mut block = self.unsigned_block(transactions, timestamp, nonce);
        block.header.witness =
            validator().witness(Dialect::Legacy, &block.header.signed_data(), validator_script());
        block
    }

    fn unsigned_block(&self, transactions: Vec<Transaction>, timestamp: u32, nonce: u64) -> Block {
        let index = self.head.index.saturating_add(1);
        let transactions: Vec<_> = [Transaction::new(Kind::Miner { nonce: index })]
            .into_iter()
            .chain(transactions)
            .collect();
        let header = Header {
            previous: self.head.hash(),
            merkle_root: merkle_root(transactions.iter().map(Transaction::hash).collect()),
            timestamp: timestamp.max(self.head.timestamp.saturating_add(1)),
            index,
            consensus_data: nonce,
            next_consensus: self.head.next_consensus,
            ..Header::default()
        };
        Block { header, transactions }
    }

    /// Runs a test invocation as the next block's only transaction. Its changes are discarded.
    pub fn invoke(&self, invocation: &Invocation, hook: StepHook<'_>) -> Result<Run> {
        Ok(self.invoke_on(self.storage(), invocation, hook)?.1)
    }

    /// [`Self::invoke`] on an in-memory copy of the keys that it reads, so that a fork of the run
    /// can outlive the store.
    pub fn invoke_detached(&self, invocation: &Invocation, hook: StepHook<'_>) -> Result<Run> {
        let mut or_record_failure = self.storage();
        or_record_failure.note_reads();
        let (noted, _) = self.invoke_on(or_record_failure, invocation, &mut |_| {})?;
        Ok(self.invoke_on(self.storage().excerpt(noted.reads())?, invocation, hook)?.1)
    }

    fn invoke_on(
        &self,
        mut storage: Storage,
        invocation: &Invocation,
        hook: StepHook<'_>,
    ) -> Result<(Storage, Run)> {
        let Invocation { ref tx, gas_limit, timestamp, ref message } = *invocation;
        let Kind::Invocation { script, .. } = &tx.kind else { return Err(not_an_invocation()) };
        let block = self.unsigned_block(vec![tx.clone()], timestamp, 0);
        // A block with a transaction that breaks the encoding's limits could not be read back.
        if Transaction::from_bytes(&tx.to_bytes()).is_ok() {
            records::add_block(&mut storage, &block);
            records::add_transaction(&mut storage, tx, block.header.index);
        }
        let (storage, run) = engine::run(
            storage,
            Task {
                tx,
                timestamp: Some(block.header.timestamp),
                scripts: &[script],
                gas_limit,
                message: message.as_deref(),
            },
            hook,
        );
        storage.check().map(|()| (storage, run))
    }

    /// [`Self::invoke`] at full speed, which gives [`Error::Stopped`] once `should_stop` is true.
    pub fn invoke_until(
        &self,
        invocation: &Invocation,
        should_stop: ShouldStop<'_>,
    ) -> Result<Run> {
        self.invoke(invocation, &mut |run| run.run_until(should_stop))
    }

    /// Runs a mined invocation again, as it ran in its block. Returns `None` if there is no such
    /// invocation. The keys that it reads are copied first, so that a fork of the run can outlive
    /// the store.
    pub fn replay(&self, hash: Hash256, hook: StepHook<'_>) -> Result<Option<Run>> {
        let Some(height) = self.read(|storage| records::height_of(storage, hash))? else {
            return Ok(None);
        };
        let block = self.block(height)?.ok_or_else(|| Error::damaged("a Legacy block"))?;
        let is_it =
            |tx: &Transaction| tx.hash() == hash && matches!(tx.kind, Kind::Invocation { .. });
        let Some(index) = block.transactions.iter().position(is_it) else { return Ok(None) };
        let before = self.storage().before(&records::key(records::TRANSACTION_HEIGHT, &hash.0))?;
        let mut or_record_failure = before.clone();
        or_record_failure.note_reads();
        let (noted, _) = run_transactions(or_record_failure, &block, index + 1, &mut |_| {});
        noted.check()?;
        let excerpt = before.excerpt(noted.reads())?;
        let (storage, mut runs) = run_transactions(excerpt, &block, index + 1, hook);
        storage.check().map(|()| runs.pop())
    }

    /// Validates and executes a block. Returns the ledger with that block as its head, and the run
    /// of each invocation.
    pub fn execute(self, block: &Block) -> Result<(Self, Vec<Run>)> {
        let invocations = block.transactions.get(1..).unwrap_or_default();
        let expected =
            self.build(invocations.to_vec(), block.header.timestamp, block.header.consensus_data);
        require(
            *block == expected && self.head.index < u32::MAX,
            "it does not follow from the last",
        )?;
        for (at, tx) in invocations.iter().enumerate() {
            self.verify(tx)?;
            require(
                invocations[..at].iter().all(|earlier| earlier.hash() != tx.hash()),
                "it has a transaction twice",
            )?;
        }
        persist(Storage::new(self.view, HISTORY), block)
    }

    fn verify(&self, tx: &Transaction) -> Result<()> {
        let Kind::Invocation { gas, .. } = tx.kind else { return Err(not_an_invocation()) };
        let (bytes, signers) = (tx.to_bytes(), tx.signers());
        Transaction::from_bytes(&bytes).map_err(|error| Error::Block(error.to_string()))?;
        require(bytes.len() <= Transaction::MAX_SIZE, "a transaction has at most 102,400 bytes")?;
        require(tx.inputs.is_empty() && tx.outputs.is_empty(), "no coins move on this chain")?;
        require(gas.is_multiple_of(DATOSHI_PER_GAS), "an invocation pays whole GAS")?;
        require(
            self.read(|storage| records::height_of(storage, tx.hash()))?.is_none(),
            "a transaction is in the chain already",
        )?;
        require(
            signers.len() == tx.witnesses.len(),
            "a transaction needs one witness for each signer",
        )?;
        for (&signer, Witness { invocation, verification }) in signers.iter().zip(&tx.witnesses) {
            require(
                verification.is_empty() || hash160(verification) == signer,
                "a witness is another account's",
            )?;
            let check = if verification.is_empty() { &call_of(signer) } else { verification };
            let (storage, Run { vm, .. }) = engine::run(
                self.storage(),
                Task {
                    tx,
                    timestamp: None,
                    scripts: &[check, invocation],
                    gas_limit: FREE_GAS,
                    message: None,
                },
                &mut |_| {},
            );
            storage.check()?;
            let agrees =
                match vm.results().iter().map(|&item| vm.heap().view(item)).collect::<Vec<_>>()[..]
                {
                    [ItemView::Boolean(truth)] => truth,
                    [ItemView::Integer(ref number)] => number.bits() > 0,
                    [ItemView::Bytes(bytes)] => bytes.iter().any(|&byte| byte != 0),
                    _ => false,
                };
            require(agrees, &format!("the witness for {signer} fails"))?;
        }
        Ok(())
    }
}

fn not_an_invocation() -> Error {
    Error::Block("this chain takes only invocation transactions".to_owned())
}

fn persist(storage: Storage, block: &Block) -> Result<(Ledger, Vec<Run>)> {
    let (mut storage, runs) =
        run_transactions(storage, block, block.transactions.len(), &mut |_| {});
    records::set_height(&mut storage, block.header.index);
    Ok((Ledger { view: storage.into_view()?, head: block.header.clone() }, runs))
}

/// Runs a block's first `count` transactions, the last with `hook`. The block is stored first, so
/// that its contracts can read it.
fn run_transactions(
    mut storage: Storage,
    block: &Block,
    count: usize,
    hook: StepHook<'_>,
) -> (Storage, Vec<Run>) {
    let header = &block.header;
    let mut runs = Vec::new();
    records::add_block(&mut storage, block);
    for (index, tx) in block.transactions.iter().enumerate().take(count) {
        records::add_transaction(&mut storage, tx, header.index);
        if let Kind::Invocation { script, gas } = &tx.kind {
            let timestamp = Some(header.timestamp);
            let gas_limit = FREE_GAS + gas;
            let run;
            let task = Task { tx, timestamp, scripts: &[script], gas_limit, message: None };
            (storage, run) = engine::run(storage, task, &mut |running| {
                if index + 1 == count {
                    hook(running)
                }
            });
            runs.push(run);
        }
    }
    (storage, runs)
}
