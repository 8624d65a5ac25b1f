//! [`Evm`], the type that embedders hold, and the engine behind it.
//!
//! `Evm` is generic over its database, but only forwards to an [`Engine`], which is not. So the
//! interpreters are compiled once, in this crate, whatever the embedder's types and build settings.

use std::{fmt, mem, sync::Arc};

use alloy_primitives::Address;
use pila_evm_precompiles::PrecompileResult;

use crate::{
    Block, CallHook, Database, DatabaseError, Execution, InMemoryDatabase, Paused, Rules, Tracer,
    TransactError, Transaction, TranslationCache,
    frames::{CallStack, FrameLoop},
    machine::{Buffers, Env, Interrupt, Machine, Memory},
    precompiles::Precompiles,
    transact,
    translate::TranslationBudget,
    validation,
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

/// An Ethereum Virtual Machine over a [`Database`].
///
/// Keep one for many transactions, as it reuses its buffers, and give each thread its own.
pub struct Evm<D = InMemoryDatabase> {
    /// The state that transactions read.
    pub database: D,
    /// The block that they run in.
    pub block: Block,
    engine: Box<Engine>,
}

/// The parts of an [`Evm`] that do not depend on the type of its database.
struct Engine {
    rules: Rules,
    prices: [u64; 256],
    precompiles: Precompiles,
    tier: Tier,
    cache: TranslationCache,
    buffers: Buffers,
    memory: Memory,
    call_stack: CallStack,
    interrupt: Option<Box<Interrupt>>,
}

fn prices(rules: &Rules) -> [u64; 256] {
    std::array::from_fn(|byte| rules.opcodes.price(byte as u8).unwrap_or(u64::MAX))
}

impl<D: Database> Evm<D> {
    /// An EVM with Osaka's rules, the default [`Block`] and the process's shared
    /// [`TranslationCache`].
    pub fn new(database: D) -> Self {
        let rules = Rules::default();
        let engine = Engine {
            rules,
            prices: prices(&rules),
            precompiles: Precompiles::default(),
            tier: Tier::default(),
            cache: TranslationCache::shared(),
            buffers: Buffers::default(),
            memory: Memory::default(),
            call_stack: CallStack::default(),
            interrupt: None,
        };
        Self { database, block: Block::default(), engine: Box::new(engine) }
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
        self.engine.tier = tier;
        self
    }

    /// Keeps translations in `cache`, and shares them with every EVM that has a clone of it.
    #[must_use]
    pub fn with_cache(mut self, cache: TranslationCache) -> Self {
        self.engine.cache = cache;
        self
    }

    /// Adds a precompile, or replaces one. It gets the input and the gas limit, and starts warm.
    #[must_use]
    pub fn with_precompile(
        mut self,
        address: Address,
        precompile: impl Fn(&[u8], u64) -> PrecompileResult + Send + Sync + 'static,
    ) -> Self {
        self.engine.precompiles.add(address, Arc::new(precompile));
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
        self.engine.interrupt = Some(Box::new(interrupt));
        self
    }

    /// Takes a built-in precompile from its address, where an account's code can then run, and puts
    /// it at `to`, if given. Which addresses start warm does not change.
    pub fn move_precompile(&mut self, from: Address, to: Option<Address>) {
        self.engine.precompiles.relocate(&self.engine.rules, from, to);
    }

    /// The rules in force.
    pub fn rules(&self) -> &Rules {
        &self.engine.rules
    }

    /// How much has run in the plain tier.
    pub fn tier_stats(&self) -> TierStats {
        self.engine.buffers.stats
    }

    /// Changes the rules for later transactions.
    pub fn set_rules(&mut self, rules: impl Into<Rules>) {
        self.engine.rules = rules.into();
        self.engine.prices = prices(&self.engine.rules);
    }

    /// Validates and runs a transaction. The database is left as it was: the changes are in the
    /// result.
    pub fn transact(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        self.engine.transact(&mut self.database, &mut self.block, tx, Observers::default())
    }

    /// Makes a system call, such as EIP-4788's at the start of a block. The code gets the whole gas
    /// limit, and no nonce, balance or fee is involved.
    pub fn system_call(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        self.engine.system_call(&mut self.database, &mut self.block, tx)
    }

    /// [`Self::transact`], telling `tracer` of every step.
    pub fn trace(
        &mut self,
        tx: &Transaction,
        tracer: &mut dyn Tracer,
    ) -> Result<Execution, TransactError> {
        let observers = Observers { tracer: Some(tracer), hook: None };
        self.engine.transact(&mut self.database, &mut self.block, tx, observers)
    }

    /// Continues `paused` until `tracer` [pauses](Tracer::pauses) it, which returns `None`, or
    /// until it ends. The database, the block and the rules must be as they were when it started.
    pub fn resume(
        &mut self,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
    ) -> Result<Option<Execution>, TransactError> {
        self.engine.resume(&mut self.database, &self.block, paused, tracer, None)
    }

    /// Has `hook` called around every call and creation of the transaction that is run next:
    /// `evm.hooked(&mut hook).transact(&tx)`.
    pub fn hooked<'a>(&'a mut self, hook: &'a mut dyn CallHook) -> Hooked<'a> {
        Hooked { engine: &mut self.engine, database: &mut self.database, block: &self.block, hook }
    }
}

/// An [`Evm`] with a [`CallHook`], from [`Evm::hooked`].
#[must_use]
pub struct Hooked<'a> {
    engine: &'a mut Engine,
    database: &'a mut dyn Database,
    block: &'a Block,
    hook: &'a mut dyn CallHook,
}

impl Hooked<'_> {
    /// [`Evm::transact`] with the hook. Code runs on the same tiers as without one.
    pub fn transact(self, tx: &Transaction) -> Result<Execution, TransactError> {
        let observers = Observers { tracer: None, hook: Some(self.hook) };
        self.engine.transact(self.database, &mut self.block.clone(), tx, observers)
    }

    /// [`Evm::trace`] with the hook. The tracer sees each call and outcome as the hook has left it,
    /// and also sees calls whose caller lacks the value.
    pub fn trace(
        self,
        tx: &Transaction,
        tracer: &mut dyn Tracer,
    ) -> Result<Execution, TransactError> {
        let observers = Observers { tracer: Some(tracer), hook: Some(self.hook) };
        self.engine.transact(self.database, &mut self.block.clone(), tx, observers)
    }

    /// [`Evm::resume`] with the hook. `paused` keeps the hook's changes to the state and the block.
    /// It does not keep the hook: to go back to a clone of `paused`, keep a clone of the hook with
    /// it.
    pub fn resume(
        self,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
    ) -> Result<Option<Execution>, TransactError> {
        self.engine.resume(self.database, self.block, paused, tracer, Some(self.hook))
    }
}

/// The embedder's callbacks for one transaction.
#[derive(Default)]
struct Observers<'a> {
    tracer: Option<&'a mut dyn Tracer>,
    hook: Option<&'a mut dyn CallHook>,
}

impl Evm<InMemoryDatabase> {
    /// [`Self::transact`], then applies the changes.
    pub fn transact_commit(&mut self, tx: &Transaction) -> Result<Execution, TransactError> {
        let execution = self.transact(tx)?;
        self.database.commit(&execution.changes);
        Ok(execution)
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
            .field("tier", &self.engine.tier)
            .finish_non_exhaustive()
    }
}

impl Engine {
    fn transact(
        &mut self,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
        observers: Observers<'_>,
    ) -> Result<Execution, TransactError> {
        let costs = validation::check(tx, block, &self.rules)?;
        self.run(database, block, tx, costs.gas_price, observers, |machine, frames| {
            transact::transact(machine, frames, &costs)
        })
    }

    fn system_call(
        &mut self,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
    ) -> Result<Execution, TransactError> {
        self.run(database, block, tx, 0, Observers::default(), transact::system_call)
    }

    fn resume(
        &self,
        database: &mut dyn Database,
        block: &Block,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
        hook: Option<&mut dyn CallHook>,
    ) -> Result<Option<Execution>, TransactError> {
        let tx = paused.transaction().clone();
        let costs = validation::check(&tx, block, &self.rules)?;
        let env = Env {
            rules: &self.rules,
            prices: &self.prices,
            precompiles: &self.precompiles,
            block: &mut block.clone(),
            coinbase: block.coinbase,
            tx: &tx,
            gas_price: costs.gas_price,
            interrupt: None,
            is_hooked: hook.is_some(),
        };
        paused.run(env, &costs, database, &self.cache, tracer, hook)
    }

    #[inline(always)]
    fn run(
        &mut self,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
        gas_price: u128,
        Observers { tracer, hook }: Observers<'_>,
        steps: impl FnOnce(&mut Machine<'_>, &mut FrameLoop<'_>) -> Result<Execution, TransactError>,
    ) -> Result<Execution, TransactError> {
        let env = Env {
            rules: &self.rules,
            prices: &self.prices,
            precompiles: &self.precompiles,
            coinbase: block.coinbase,
            block,
            tx,
            gas_price,
            interrupt: self.interrupt.as_deref(),
            is_hooked: hook.is_some(),
        };
        let run = &mut Run {
            machine: Machine::new(env, database, &mut self.buffers, mem::take(&mut self.memory)),
            frames: FrameLoop {
                stack: &mut self.call_stack,
                tier: if tracer.is_some() { Tier::Plain } else { self.tier },
                cache: &self.cache,
                budget: if self.tier == Tier::Auto {
                    TranslationBudget::for_gas(tx.gas_limit)
                } else {
                    TranslationBudget::MAX
                },
                tracer: tracer.map(|tracer| tracer as &mut dyn Tracer),
                hook: hook.map(|hook| hook as &mut dyn CallHook),
            },
            memory_home: &mut self.memory,
        };
        steps(&mut run.machine, &mut run.frames)
    }
}

/// The engine's buffers, while one transaction borrows them.
struct Run<'a> {
    machine: Machine<'a>,
    frames: FrameLoop<'a>,
    /// Where the memory goes back to. The machine holds it by value, which saves an indirection on
    /// every access.
    memory_home: &'a mut Memory,
}

impl Drop for Run<'_> {
    /// Clears the buffers, so that only heat and translations outlast a transaction. It is a
    /// destructor so that this holds even if the embedder's database, tracer, hook or precompile
    /// panics.
    #[inline]
    fn drop(&mut self) {
        self.machine.buffers.clear();
        self.machine.memory.clear();
        mem::swap(self.memory_home, &mut self.machine.memory);
        self.frames.stack.executables.clear(self.frames.cache, &self.machine.env.rules.opcodes);
    }
}
