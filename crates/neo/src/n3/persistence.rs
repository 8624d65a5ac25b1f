//! Building blocks, and running them on a ledger.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use pila_neo_format::{Hash160, Hash256, hash160, n3::PUSH1};
use pila_neovm::n3::Rules;
use pila_store::View;

use super::{
    Attribute, Block, Execution, Header, Impersonated, Ledger, Run, Settings, Transaction, Trigger,
    engine::{self, Container, Done, ExecutionEnv, Flags, InteropContext},
    keys::{HISTORY, Own},
    natives,
    records::{self, StoredTransaction},
    transfers,
    verification::MAX_VERIFICATION_GAS,
};
use crate::{
    Error, PublicKey, Result, ShouldStop, StepHook, Steppable, Witness, encoding::merkle_root,
    stepping::NEVER, storage::Storage,
};

/// The time and nonce of every network's genesis block.
const GENESIS_TIME: u64 = 1_468_595_301_000;
const GENESIS_NONCE: u64 = 2_083_236_893;

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Block(cause.to_owned())) }
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        require(
            (1..=self.committee.len()).contains(&self.validator_count),
            "there must be validators, all of the committee",
        )
    }
}

impl Ledger {
    /// A new chain in a view that has none. Each of `funds` is an account, and the NEO and the datoshi
    /// of GAS that it starts with. The validators' account has the rest of the NEO.
    pub fn genesis(view: View, settings: Settings, funds: &[(Hash160, u64, u64)]) -> Result<Self> {
        settings.check()?;
        let header = Header {
            timestamp: GENESIS_TIME,
            nonce: GENESIS_NONCE,
            next_consensus: hash160(&PublicKey::quorum_script(settings.validators())),
            witness: Witness { invocation: Vec::new(), verification: vec![PUSH1] },
            ..Header::default()
        };
        let mut storage = Storage::new(view, HISTORY);
        storage.set(
            Own::Settings.key(&[]),
            serde_json::to_vec(&settings).expect("its keys are names"),
        );
        let block = Block { header, transactions: Vec::new() };
        Ok(persist(
            storage,
            settings.into(),
            &block,
            |ic| natives::initialize(ic, funds),
            &mut |_, _| {},
        )?
        .0)
    }

    /// Builds the next block, unsigned. `timestamp` is raised to at least a millisecond after the
    /// last block's.
    pub fn build(
        &self,
        transactions: Vec<Transaction>,
        timestamp: u64,
        nonce: u64,
    ) -> Result<Block> {
        let index = self.head.index.checked_add(1).filter(|&index| index < i32::MAX as u32);
        let index = index
            .ok_or_else(|| Error::Block("the chain has all the blocks that it can".to_owned()))?;
        let validators =
            self.read(|storage| natives::next_validators(storage, &self.settings, index))?;
        let header = Header {
            previous: self.head.hash(),
            merkle_root: merkle_root(transactions.iter().map(Transaction::hash).collect()),
            timestamp: timestamp.max(self.head.timestamp.saturating_add(1)),
            nonce,
            index,
            next_consensus: hash160(&PublicKey::quorum_script(&validators)),
            ..Header::default()
        };
        Ok(Block { header, transactions })
    }

    /// Checks that the last block's `next_consensus` account has signed this header.
    pub fn verify_seal(&self, header: &Header) -> Result<()> {
        let container = Container::Block(header.signed_data(self.settings.network));
        self.check_witness(
            container,
            self.head.next_consensus,
            &header.witness,
            2 * MAX_VERIFICATION_GAS,
            NEVER,
        )
        .map(drop)
    }

    /// Validates a block, except for its header's witness, and executes it. Returns the ledger with
    /// that block as its head, and the run of each transaction.
    pub fn execute(self, block: &Block) -> Result<(Self, Vec<Run>)> {
        self.execute_preverified(block, |_| false)
    }

    /// Like [`Self::execute`], but a transaction for which `has_passed` is true gets only
    /// [`Self::reverify`]. It must have passed [`Self::verify`] before, with the same witnesses.
    pub fn execute_preverified(
        self,
        block: &Block,
        has_passed: impl Fn(&Transaction) -> bool,
    ) -> Result<(Self, Vec<Run>)> {
        self.check_block(block, has_passed)?;
        persist(Storage::over(self.snapshot), self.settings, block, |_| Ok(()), &mut |_, _| {})
    }

    /// [`Self::execute_preverified`] for a block that the caller has built itself and may abandon.
    /// `should_stop` gets the index of the transaction that is running or about to run. If it
    /// returns true, the result is [`Error::Stopped`]. Never use this for another node's block.
    pub fn execute_interruptible(
        self,
        block: &Block,
        has_passed: impl Fn(&Transaction) -> bool,
        should_stop: &dyn Fn(usize) -> bool,
    ) -> Result<(Self, Vec<Run>)> {
        self.execute_with(block, has_passed, &mut |index, run| {
            run.run_until(&|| should_stop(index))
        })
    }

    /// [`Self::execute_preverified`] with a step hook, which also gets each transaction's index.
    pub fn execute_with(
        self,
        block: &Block,
        has_passed: impl Fn(&Transaction) -> bool,
        hook: &mut dyn FnMut(usize, &mut dyn Steppable),
    ) -> Result<(Self, Vec<Run>)> {
        self.check_block(block, has_passed)?;
        persist(Storage::over(self.snapshot), self.settings, block, |_| Ok(()), hook)
    }

    fn check_block(&self, block: &Block, has_passed: impl Fn(&Transaction) -> bool) -> Result<()> {
        let Block { header, transactions } = block;
        let expected = self.build(transactions.clone(), header.timestamp, header.nonce)?.header;
        require(
            header.hash()
                == Header {
                    primary: header.primary,
                    next_consensus: header.next_consensus,
                    ..expected
                }
                .hash(),
            "its header does not follow from the last",
        )?;
        require(
            transactions.len() <= Settings::MAX_TRANSACTIONS_PER_BLOCK,
            "it has too many transactions",
        )?;
        let mut owed = HashMap::<_, u64>::new();
        let mut hashes = HashSet::new();
        let mut answers = HashSet::new();
        for tx in transactions {
            let so_far = owed.entry(tx.sender()).or_default();
            self.verify_with(tx, *so_far, has_passed(tx), NEVER)?;
            *so_far += tx.system_fee + tx.network_fee;
            let is_new_answer = tx.oracle_response().is_none_or(|(id, ..)| answers.insert(id));
            require(
                hashes.insert(tx.hash()) && is_new_answer,
                "it has a transaction or an oracle's answer twice",
            )?;
        }
        require(
            transactions.iter().map(|tx| tx.system_fee).sum::<u64>() <= Settings::MAX_SYSTEM_FEE,
            "its system fees are over 1,500 GAS",
        )?;
        let mut attributes = transactions.iter().flat_map(|tx| &tx.attributes);
        require(
            !attributes.any(|it| matches!(it, Attribute::Conflicts(hash) if hashes.contains(hash))),
            "its transactions conflict",
        )
    }
}

/// A block that is being executed.
pub(super) struct Persisting<'a> {
    pub settings: &'a Arc<Settings>,
    pub block: &'a Block,
}

impl Persisting<'_> {
    fn env(&self, trigger: Trigger, container: Container) -> ExecutionEnv {
        let settings = self.settings.clone();
        let block = Some(self.block.header.clone());
        ExecutionEnv { settings, trigger, block, container }
    }

    /// Runs the native contracts' `OnPersist` or `PostPersist` work.
    fn run_natives(
        &self,
        storage: Storage,
        trigger: Trigger,
        work: impl FnOnce(&mut InteropContext<'_>) -> Done,
    ) -> Result<(Storage, Execution)> {
        let env = self.env(trigger, Container::None);
        let limits = (0, Rules::default());
        let (storage, run) = engine::run(storage, env, limits, |ic| natives::as_system(ic, work));
        storage.check()?;
        run.execution
            .fault
            .clone()
            .map_or(Ok((storage, run.execution)), |fault| Err(Error::Block(fault)))
    }

    /// Executes all of the block that comes before the transaction at `index`.
    pub(super) fn run_up_to(
        &self,
        storage: Storage,
        index: usize,
        should_stop: ShouldStop<'_>,
    ) -> Result<Storage> {
        let on_persist = |ic: &mut InteropContext<'_>| natives::on_persist(ic, self.block);
        let (storage, _) = self.run_natives(storage, Trigger::OnPersist, on_persist)?;
        Ok(self.block.transactions.iter().take(index).fold(storage, |storage, tx| {
            self.transact(storage, tx, &mut |run| run.run_until(should_stop)).0
        }))
    }

    fn transact(&self, storage: Storage, tx: &Transaction, hook: StepHook<'_>) -> (Storage, Run) {
        self.transact_with(storage, tx, tx.system_fee, hook)
    }

    /// [`Self::transact`] with a limit of GAS in place of the transaction's system fee.
    pub(super) fn transact_with(
        &self,
        storage: Storage,
        tx: &Transaction,
        gas_limit: u64,
        hook: StepHook<'_>,
    ) -> (Storage, Run) {
        let env = self.env(Trigger::Application, Container::Transaction(tx.clone().into()));
        let mark = storage.mark();
        let load = |ic: &mut InteropContext<'_>| ic.load(&tx.script, Flags::ALL);
        let (mut storage, mut run, _) = engine::invoke_with(
            storage,
            env,
            (gas_limit, self.settings.hardfork.rules()),
            load,
            hook,
        );
        // Only a test invocation's iterators are ever traversed. Keeping these would hold the
        // iterators of all the block's runs in memory at once.
        run.iterators.clear();
        run.changes = Ledger::contracts_changes(&storage, mark);
        let height = self.block.header.index;
        let state = if run.execution.fault.is_some() { records::FAULTED } else { records::HALTED };
        records::add_transaction(
            &mut storage,
            &StoredTransaction { height, state, tx: tx.clone() },
        );
        (storage, run)
    }
}

/// Executes a block up to the transaction at `index`, which gets the hook. If `is_test_invocation`
/// is set, the block holds only that invocation, and no fees are burned before it.
pub(super) fn replay(
    storage: Storage,
    settings: &Arc<Settings>,
    block: &Block,
    index: usize,
    is_test_invocation: bool,
    hook: StepHook<'_>,
    should_stop: ShouldStop<'_>,
) -> Result<(Storage, Run)> {
    let this = Persisting { settings, block };
    let last = block
        .transactions
        .get(index)
        .ok_or_else(|| Error::Block("it lacks the transaction".to_owned()))?;
    let storage =
        if is_test_invocation { storage } else { this.run_up_to(storage, index, should_stop)? };
    let (storage, run) = this.transact(storage, last, &mut |run| {
        hook(run);
        run.run_until(should_stop);
    });
    storage.check().map(|()| (storage, run))
}

/// Executes and stores a block. `first` runs before anything else in it. `hook` gets each
/// transaction's index and run.
fn persist(
    storage: Storage,
    settings: Arc<Settings>,
    block: &Block,
    first: impl FnOnce(&mut InteropContext<'_>) -> Done,
    hook: &mut dyn FnMut(usize, &mut dyn Steppable),
) -> Result<(Ledger, Vec<Run>)> {
    let header = &block.header;
    let block_hash = block.header.hash();
    let this = Persisting { settings: &settings, block };
    let (mut storage, opening) = this.run_natives(storage, Trigger::OnPersist, |ic| {
        first(ic).and_then(|()| natives::on_persist(ic, block))
    })?;
    let mut runs = Vec::new();
    for (index, tx) in block.transactions.iter().enumerate() {
        let run;
        (storage, run) = this.transact(storage, tx, &mut |run| hook(index, run));
        storage.check()?;
        runs.push(run);
    }
    records::add_block(&mut storage, block);
    let (mut storage, closing) =
        this.run_natives(storage, Trigger::PostPersist, |ic| natives::post_persist(ic, block))?;

    let of_transactions = block.hashes().into_iter().zip(runs.iter().map(|run| &run.execution));
    let all: Vec<(Hash256, &Execution)> = [(block_hash, &opening)]
        .into_iter()
        .chain(of_transactions)
        .chain([(block_hash, &closing)])
        .collect();
    transfers::record(
        &mut storage,
        header,
        all.iter().flat_map(|(hash, it)| it.notifications.iter().map(|event| (*hash, event))),
    );
    for (hash, execution) in &all[1..all.len() - 1] {
        storage.set(Own::Executions.key(&hash.0), format!("[{}]", execution.to_json()));
    }
    storage.set(
        Own::Executions.key(&block_hash.0),
        format!("[{},{}]", opening.to_json(), closing.to_json()),
    );
    let snapshot = storage.into_snapshot()?;
    let impersonated = Impersonated::default();
    Ok((Ledger { snapshot, settings, head: header.clone(), impersonated }, runs))
}
