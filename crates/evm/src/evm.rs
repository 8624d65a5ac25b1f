//! [`Evm`], the type that embedders hold. It is generic over its database, but only forwards to the
//! [`engine`](crate::engine), which is not.

use std::{fmt, sync::Arc};

use alloy_primitives::Address;
use pila_evm_precompiles::PrecompileResult;

use crate::{
    Block, CallHook, Database, DatabaseError, Execution, FailedTransaction, InMemoryDatabase,
    ParallelBlock, Parallelism, Paused, Rules, Tracer, TransactError, Transaction,
    TranslationCache,
    engine::{RunOptions, Settings, Workspace},
};

/// How code is run. Every tier gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Start in the plain tier, and translate code once it has run enough to repay that.
    #[default]
    Auto,
    /// Only the baseline interpreter, which runs bytecode directly.
    Plain,
    /// Translate all code to the register tier's IR on its first run.
    Register,
}

impl Tier {
    /// Every tier, for tests that must hold on all.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Plain, Self::Register];
}

/// How an [`Evm`] has divided its work between the tiers, since it was made. Traced transactions do
/// not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TierStats {
    /// The gas spent on computation in the plain tier: not on state, logs or callees. Compare it
    /// with the figure under [`Tier::Plain`] to see what share of the work ran translated.
    pub plain_gas: u64,
    /// The frames that were to run translated, and fell back to the plain tier.
    pub deoptimizations: u64,
    /// Those of them whose code had made the translator panic. Any at all is a bug in pila, though
    /// one that changes no result.
    pub translator_failures: u64,
}

impl TierStats {
    pub(crate) fn add(&mut self, other: Self) {
        self.plain_gas = self.plain_gas.wrapping_add(other.plain_gas);
        self.deoptimizations += other.deoptimizations;
        self.translator_failures += other.translator_failures;
    }
}

/// An Ethereum Virtual Machine over a [`Database`].
///
/// Keep one for many transactions, as it reuses its buffers, and give each thread its own.
pub struct Evm<D = InMemoryDatabase> {
    /// The state that transactions read.
    pub database: D,
    /// The block that they run in.
    pub block: Block,
    pub(crate) settings: Box<Settings>,
    pub(crate) workspace: Box<Workspace>,
}

impl<D: Database> Evm<D> {
    /// An EVM with Osaka's rules, the default [`Block`] and the process's shared
    /// [`TranslationCache`].
    pub fn new(database: D) -> Self {
        Self {
            database,
            block: Block::default(),
            settings: Box::default(),
            workspace: Box::default(),
        }
    }

    /// Follows a [`Fork`](crate::Fork), or [`Rules`] of your own.
    #[must_use]
    pub fn with_rules(mut self, rules: impl Into<Rules>) -> Self {
        self.set_rules(rules);
        self
    }

    /// Runs transactions in `block`.
    #[must_use]
    pub fn with_block(self, block: Block) -> Self {
        Self { block, ..self }
    }

    /// Chooses how code is run.
    #[must_use]
    pub fn with_tier(mut self, tier: Tier) -> Self {
        self.settings.tier = tier;
        self
    }

    /// Keeps translations in `cache`, and shares them with every EVM that has a clone of it.
    #[must_use]
    pub fn with_cache(mut self, cache: TranslationCache) -> Self {
        self.settings.cache = cache;
        self
    }

    /// Tells [`Tier::Auto`] whether transactions will be run many times over, as a fuzzer runs them. The code in
    /// the database is then translated on its first run, and the translations of code that they deploy are kept.
    pub fn expect_repeats(&mut self, expects: bool) {
        self.settings.expects_repeats = expects;
    }

    /// Chooses whether [`Self::transact_all`] uses other threads.
    #[must_use]
    pub fn with_parallelism(mut self, parallelism: Parallelism) -> Self {
        self.settings.parallelism = parallelism;
        self
    }

    /// Adds a precompile, or replaces one. It gets the input and the gas limit, and starts warm.
    #[must_use]
    pub fn with_precompile(
        mut self,
        address: Address,
        precompile: impl Fn(&[u8], u64) -> PrecompileResult + Send + Sync + 'static,
    ) -> Self {
        self.settings.precompiles.add(address, Arc::new(precompile));
        self
    }

    /// Calls `interrupt` about every half a million gas, and at each call between contracts. If it
    /// fails, the transaction ends as after a failed read: with that error, and without a result.
    /// Use it to give up on a call after a time.
    ///
    /// A precompile that has started runs to its end. So `interrupt` is also called before a
    /// built-in one, with the gas that it is about to burn. At all other times its argument is
    /// zero.
    #[must_use]
    pub fn with_interrupt(
        mut self,
        interrupt: impl Fn(u64) -> Result<(), DatabaseError> + Send + Sync + 'static,
    ) -> Self {
        self.settings.interrupt = Some(Box::new(interrupt));
        self
    }

    /// Takes a built-in precompile from its address, where an account's code can then run, and puts
    /// it at `to`, if given. Which addresses start warm does not change.
    pub fn move_precompile(&mut self, from: Address, to: Option<Address>) {
        self.settings.move_precompile(from, to);
    }

    /// The rules in force.
    pub fn rules(&self) -> &Rules {
        self.settings.rules()
    }

    /// How much has run in the plain tier.
    pub fn tier_stats(&self) -> TierStats {
        self.workspace.buffers.stats
    }

    /// Changes the rules for later transactions.
    pub fn set_rules(&mut self, rules: impl Into<Rules>) {
        self.settings.set_rules(rules.into());
    }

    /// Validates and runs a transaction. The database is left as it was: the changes are in the
    /// result.
    pub fn transact(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        self.run(tx, RunOptions::default())
    }

    /// Makes a system call, such as EIP-4788's at the start of a block. The code gets the whole gas
    /// limit, and from Amsterdam on a reservoir besides. No nonce, balance or fee is involved.
    pub fn system_call(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        self.settings.system_call(&mut self.workspace, &mut self.database, &mut self.block, tx)
    }

    /// [`Self::transact`], telling `tracer` of every step.
    pub fn trace(
        &mut self,
        tx: &Transaction,
        tracer: &mut dyn Tracer,
    ) -> Result<Execution, TransactError> {
        self.run(tx, RunOptions { tracer: Some(tracer), ..RunOptions::default() })
    }

    fn run(
        &mut self,
        tx: &Transaction,
        options: RunOptions<'_>,
    ) -> Result<Execution, TransactError> {
        self.settings.transact(
            &mut self.workspace,
            &mut self.database,
            &mut self.block,
            tx,
            options,
        )
    }

    /// Continues `paused` until `tracer` [pauses](Tracer::pauses) it, which returns `None`, or
    /// until it ends. The database, the block and the rules must be as they were when it started.
    pub fn resume(
        &mut self,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
    ) -> Result<Option<Execution>, TransactError> {
        self.settings.resume(&mut self.database, &self.block, paused, tracer, None)
    }

    /// Has `hook` called around every call and creation of the transaction that is run next:
    /// `evm.hooked(&mut hook).transact(&tx)`.
    pub fn hooked<'a>(&'a mut self, hook: &'a mut dyn CallHook) -> Hooked<'a> {
        let Self { database, block, settings, workspace } = self;
        Hooked { settings, workspace, database, block, hook }
    }
}

impl<D> Evm<D>
where
    D: Database + Sync,
    for<'d> &'d D: Database,
{
    /// Runs a block's transactions on several cores, with exactly the results of running them in
    /// order. `commit` gets each result in turn on this thread, and must apply its changes to the
    /// database. It stops at the first transaction that has no result, or that `commit` fails on.
    ///
    /// Other threads read the database through `&D`. They may read state that a run in order would
    /// not, and may call the interrupt and custom precompiles for runs that are thrown away.
    ///
    /// This call blocks. In an async task, wrap it in tokio's `block_in_place` or the like, as a database
    /// that waits for that runtime would otherwise deadlock.
    pub fn transact_all(
        &mut self,
        transactions: &[Transaction],
        mut commit: impl FnMut(&mut D, Execution) -> Result<(), DatabaseError>,
    ) -> Result<(), FailedTransaction> {
        let mut parallel = ParallelBlock::new(transactions);
        for (index, tx) in transactions.iter().enumerate() {
            let ahead = parallel.take(self, index, self.block.gas_limit);
            let result = ahead.unwrap_or_else(|| self.transact(tx));
            result
                .and_then(|execution| Ok(commit(&mut self.database, execution)?))
                .map_err(|cause| FailedTransaction { index, cause })?;
        }
        Ok(())
    }
}

/// An [`Evm`] with a [`CallHook`], from [`Evm::hooked`].
#[must_use]
pub struct Hooked<'a> {
    settings: &'a Settings,
    workspace: &'a mut Workspace,
    database: &'a mut dyn Database,
    block: &'a Block,
    hook: &'a mut dyn CallHook,
}

impl Hooked<'_> {
    /// [`Evm::transact`] with the hook. Code runs on the same tiers as without one.
    pub fn transact(self, tx: &Transaction) -> Result<Execution, TransactError> {
        self.run(tx, None)
    }

    /// [`Evm::trace`] with the hook. The tracer sees each call and outcome as the hook has left it,
    /// and also sees calls whose caller lacks the value.
    pub fn trace(
        self,
        tx: &Transaction,
        tracer: &mut dyn Tracer,
    ) -> Result<Execution, TransactError> {
        self.run(tx, Some(tracer))
    }

    fn run(
        self,
        tx: &Transaction,
        tracer: Option<&mut dyn Tracer>,
    ) -> Result<Execution, TransactError> {
        let tracer = tracer.map(|tracer| tracer as &mut dyn Tracer);
        let options = RunOptions { tracer, hook: Some(self.hook), ..RunOptions::default() };
        self.settings.transact(self.workspace, self.database, &mut self.block.clone(), tx, options)
    }

    /// [`Evm::resume`] with the hook. `paused` keeps the hook's changes to the state and the block.
    /// It does not keep the hook: to go back to a clone of `paused`, keep a clone of the hook with
    /// it.
    pub fn resume(
        self,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
    ) -> Result<Option<Execution>, TransactError> {
        self.settings.resume(self.database, self.block, paused, tracer, Some(self.hook))
    }
}

impl Evm<InMemoryDatabase> {
    /// [`Self::transact`], then applies the changes.
    pub fn transact_commit(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        let execution = self.transact(tx)?;
        self.database.commit(&execution.changes);
        Ok(execution)
    }

    /// [`Self::transact_all`], which applies each transaction's changes. After a failure, those before
    /// it stay applied.
    pub fn transact_commit_all(
        &mut self,
        transactions: &[Transaction],
    ) -> Result<Vec<Execution>, FailedTransaction> {
        let mut executions = Vec::with_capacity(transactions.len());
        self.transact_all(transactions, |database, execution| {
            database.commit(&execution.changes);
            executions.push(execution);
            Ok(())
        })?;
        Ok(executions)
    }
}

impl Default for Evm {
    fn default() -> Self {
        Self::new(InMemoryDatabase::new())
    }
}

impl<D> fmt::Debug for Evm<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evm")
            .field("block", &self.block)
            .field("tier", &self.settings.tier)
            .finish_non_exhaustive()
    }
}
