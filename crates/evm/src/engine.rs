//! The parts of an [`Evm`](crate::Evm) that do not depend on the type of its database.
//!
//! Nothing here is generic, so the interpreters are compiled once, in this crate, whatever the
//! embedder's types and build settings. [`Settings`] can be shared between threads, and each thread
//! that runs transactions has a [`Workspace`] of its own.

use std::mem;

use alloy_primitives::Address;

use crate::{
    Block, CallHook, Database, DatabaseError, Execution, Parallelism, Paused, Rules, Tier, Tracer,
    TransactError, Transaction, TranslationCache,
    frames::{CallStack, FrameLoop},
    machine::{Buffers, Env, Interrupt, Machine, Memory},
    parallel::{PrecompileCalls, ReadSet},
    precompiles::Precompiles,
    state::Journal,
    transact,
    translate::TranslationBudget,
    validation,
};

/// See [`Evm::with_interrupt`](crate::Evm::with_interrupt).
type EmbedderInterrupt = dyn Fn(u64) -> Result<(), DatabaseError> + Send + Sync;

/// What the embedder has chosen.
pub(crate) struct Settings {
    rules: Rules,
    /// See [`Env::prices`].
    prices: [u64; 256],
    pub precompiles: Precompiles,
    pub tier: Tier,
    pub expects_repeats: bool,
    pub cache: TranslationCache,
    pub parallelism: Parallelism,
    pub interrupt: Option<Box<EmbedderInterrupt>>,
}

/// The buffers that one thread reuses from one transaction to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    pub buffers: Buffers,
    memory: Memory,
    call_stack: CallStack,
}

/// What one transaction is run with, beyond the [`Settings`].
#[derive(Default)]
pub(crate) struct RunOptions<'a> {
    pub tracer: Option<&'a mut dyn Tracer>,
    pub hook: Option<&'a mut dyn CallHook>,
    /// Is polled in place of the embedder's interrupt.
    pub interrupt: Option<Interrupt<'a>>,
    pub precompile_calls: Option<&'a PrecompileCalls<'a>>,
}

fn prices(rules: &Rules) -> [u64; 256] {
    std::array::from_fn(|byte| rules.opcodes.price(byte as u8).unwrap_or(u64::MAX))
}

impl Default for Settings {
    fn default() -> Self {
        let rules = Rules::default();
        Self {
            rules,
            prices: prices(&rules),
            precompiles: Precompiles::default(),
            tier: Tier::default(),
            expects_repeats: false,
            cache: TranslationCache::shared(),
            parallelism: Parallelism::default(),
            interrupt: None,
        }
    }
}

impl Settings {
    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(crate) fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
        self.prices = prices(&rules);
    }

    /// Calls the embedder's interrupt, if there is one.
    pub(crate) fn poll_embedder(&self, precompile_gas: u64) -> Result<(), DatabaseError> {
        self.interrupt.as_ref().map_or(Ok(()), |interrupt| interrupt(precompile_gas))
    }

    pub(crate) fn move_precompile(&mut self, from: Address, to: Option<Address>) {
        self.precompiles.relocate(&self.rules, from, to);
    }

    pub(crate) fn transact(
        &self,
        workspace: &mut Workspace,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
        options: RunOptions<'_>,
    ) -> Result<Execution, TransactError> {
        let costs = validation::check(tx, block, &self.rules)?;
        let env = self.env(block, tx, costs.gas_price);
        self.run(workspace, database, env, options, |machine, frames| {
            transact::transact(machine, frames, &costs)
        })
    }

    /// [`Self::transact`] on a state that may be out of date, so with any nonce. Also returns what
    /// the transaction read.
    pub(crate) fn speculate(
        &self,
        workspace: &mut Workspace,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
        options: RunOptions<'_>,
    ) -> Result<(Execution, ReadSet), TransactError> {
        let costs = validation::check(tx, block, &self.rules)?;
        let env = Env { expected_nonce: None, ..self.env(block, tx, costs.gas_price) };
        self.run(workspace, database, env, options, |machine, frames| {
            let execution = transact::transact(machine, frames, &costs)?;
            Ok((execution, ReadSet::of(&machine.buffers.journal)))
        })
    }

    pub(crate) fn system_call(
        &self,
        workspace: &mut Workspace,
        database: &mut dyn Database,
        block: &mut Block,
        tx: &Transaction,
    ) -> Result<Execution, TransactError> {
        let env = self.env(block, tx, 0);
        self.run(workspace, database, env, RunOptions::default(), transact::system_call)
    }

    pub(crate) fn resume(
        &self,
        database: &mut dyn Database,
        block: &Block,
        paused: &mut Paused,
        tracer: &mut dyn Tracer,
        hook: Option<&mut dyn CallHook>,
    ) -> Result<Option<Execution>, TransactError> {
        let tx = paused.transaction().clone();
        let costs = validation::check(&tx, block, &self.rules)?;
        let mut block = block.clone();
        let env = Env { is_hooked: hook.is_some(), ..self.env(&mut block, &tx, costs.gas_price) };
        paused.run(env, &costs, database, &self.cache, tracer, hook)
    }

    #[inline(always)]
    fn env<'a>(&'a self, block: &'a mut Block, tx: &'a Transaction, gas_price: u128) -> Env<'a> {
        Env {
            rules: &self.rules,
            prices: &self.prices,
            precompiles: &self.precompiles,
            precompile_calls: None,
            coinbase: block.coinbase,
            block,
            tx,
            expected_nonce: tx.nonce,
            gas_price,
            interrupt: None,
            is_hooked: false,
            expects_repeats: self.expects_repeats,
        }
    }

    #[inline(always)]
    fn run<T>(
        &self,
        Workspace { buffers, memory, call_stack }: &mut Workspace,
        database: &mut dyn Database,
        env: Env<'_>,
        RunOptions { tracer, hook, interrupt, precompile_calls }: RunOptions<'_>,
        steps: impl FnOnce(&mut Machine<'_>, &mut FrameLoop<'_>) -> T,
    ) -> T {
        let poll = |_: &Journal, precompile_gas| self.poll_embedder(precompile_gas);
        let interrupt = interrupt.or(self.interrupt.is_some().then_some(Interrupt::new(&poll)));
        let budget = match self.tier {
            Tier::Auto => TranslationBudget::for_gas(env.tx.gas_limit),
            _ => TranslationBudget::MAX,
        };
        let env = Env { interrupt, precompile_calls, is_hooked: hook.is_some(), ..env };
        let run = &mut Run {
            machine: Machine::new(env, database, buffers, mem::take(memory)),
            frames: FrameLoop {
                stack: call_stack,
                tier: if tracer.is_some() { Tier::Plain } else { self.tier },
                cache: &self.cache,
                budget,
                tracer: tracer.map(|tracer| tracer as &mut dyn Tracer),
                hook: hook.map(|hook| hook as &mut dyn CallHook),
            },
            memory_home: memory,
        };
        steps(&mut run.machine, &mut run.frames)
    }
}

/// A workspace's buffers, while one transaction borrows them.
struct Run<'a> {
    machine: Machine<'a>,
    frames: FrameLoop<'a>,
    /// Where the memory goes back to. The machine holds it by value, which saves an indirection on
    /// every access.
    memory_home: &'a mut Memory,
}

impl Drop for Run<'_> {
    /// Clears the buffers, so that only translations and their counters outlast a transaction. It is
    /// a destructor so that this holds even if the embedder's database, tracer, hook or precompile
    /// panics.
    #[inline]
    fn drop(&mut self) {
        self.machine.buffers.clear();
        self.machine.memory.clear();
        mem::swap(self.memory_home, &mut self.machine.memory);
        self.frames.stack.executables.clear(self.frames.cache, &self.machine.env.rules.opcodes);
    }
}
