//! Building blocks from the mempool.

use std::{cmp::Reverse, collections::BinaryHeap, num::NonZero};

use alloy_consensus::Transaction;
use alloy_primitives::{Address, map::AddressSet};
use alloy_rlp::Encodable;
use pila_ethereum::{
    Builder, Error, Header, Ledger, Rejection, SignedTransaction, State, console, evm_transaction,
    evm_transactions, messages, recover_senders,
};
use pila_evm::{Execution, InvalidTransaction, ParallelBlock, TransactError};

use crate::coverage;
use crate::{
    Event, MiningPolicy, Result,
    ethereum::{
        EthereumNode, call_tree, gas_limit,
        mempool::{Admission, PooledTransaction, stored},
        settings::Settings,
    },
    interrupt, limits,
};

/// What a plain payment costs.
const LEAST_TRANSACTION_GAS: u64 = 21_000;

/// The next block while it is being built, with the transactions that have run in it so far.
pub(crate) struct PendingBlock {
    pub builder: Builder,
    /// The pooled transactions to remove: those that are in the block, and those that are invalid.
    pub processed: Vec<PooledTransaction>,
    pub events: Vec<Event>,
    /// How many more bytes of transactions the block may take.
    room: usize,
    policy: MiningPolicy,
}

impl PendingBlock {
    pub(crate) fn new(
        ledger: Ledger,
        candidates: &[PooledTransaction],
        policy: MiningPolicy,
    ) -> Result<Self> {
        let mut state = ledger.into_state();
        let before = Settings::read(&state)?;
        let mut settings = before.clone();
        let header = settings.next_header(state.ledger());
        if settings != before {
            settings.write(&mut state)?;
        }
        Self::with_header(state, header, candidates, usize::MAX, policy)
    }

    /// [`Self::new`], for a block that is to be mined. No time limit applies, as a transaction that
    /// ran past it would stay in the mempool and stop every later block.
    fn from_pool(
        ledger: Ledger,
        candidates: &[PooledTransaction],
        policy: MiningPolicy,
    ) -> Result<Self> {
        interrupt::untimed(|| {
            interrupt::check()?;
            Self::new(ledger, candidates, policy)
        })
    }

    /// Fills a block with `candidates`, which are in order of sender and nonce.
    pub(crate) fn with_header(
        state: State,
        header: Header,
        candidates: &[PooledTransaction],
        room: usize,
        policy: MiningPolicy,
    ) -> Result<Self> {
        let base_fee = header.base_fee_per_gas.unwrap_or(0);
        let builder = Builder::new(state, header)?;
        let mut pending = Self { builder, processed: Vec::new(), events: Vec::new(), room, policy };

        let ordered = in_order(candidates, base_fee, policy);
        let most = policy.max_transactions.map_or(usize::MAX, NonZero::get);
        // Only as many are run ahead as the block can hold.
        let most_by_gas = pending.builder.header().gas_limit / LEAST_TRANSACTION_GAS;
        let ahead = if policy.reports_traces || policy.counts_instructions {
            0
        } else {
            most.min(most_by_gas as usize)
        };
        let to_run: Vec<_> =
            ordered.iter().take(ahead).map(|it| evm_transaction(&it.tx, it.sender)).collect();
        let mut parallel = parallel_block(&to_run);
        let mut stuck_senders = AddressSet::default();
        for (index, pooled) in ordered.into_iter().enumerate() {
            if pending.builder.transaction_count() >= most {
                break;
            }
            if !stuck_senders.contains(&pooled.sender)
                && !pending.offer(pooled, |builder| builder.take_from(&mut parallel, index))?
            {
                stuck_senders.insert(pooled.sender);
            }
        }
        Ok(pending)
    }

    /// Tries to add a transaction, and returns whether its sender's next one is worth trying.
    fn offer(
        &mut self,
        pooled: &PooledTransaction,
        ahead: impl FnOnce(&mut Builder) -> Option<Result<Execution, TransactError>>,
    ) -> Result<bool> {
        use InvalidTransaction::*;
        let Some(room) = self.room.checked_sub(pooled.tx.length()) else { return Ok(false) };
        let cause = match self.add_with(pooled.tx.clone(), pooled.sender, ahead) {
            Ok(()) => None,
            Err(Error::Rejected(Rejection::Invalid(cause @ PriceBelowBaseFee { .. })))
                if self.policy.drops_below_base_fee =>
            {
                Some(cause)
            }
            Err(Error::Rejected(Rejection::Invalid(
                NonceTooHigh { .. } | PriceBelowBaseFee { .. } | BlobFeeTooLow { .. },
            ))) => return Ok(false),
            Err(Error::Rejected(Rejection::Invalid(cause))) => Some(cause),
            Err(Error::Rejected(_)) => return Ok(false),
            Err(error) => return Err(error.into()),
        };
        self.room = room;
        self.processed.push(pooled.clone());
        let dropped = |cause| Event::Warning(format!("dropped {}: {cause}", pooled.tx.hash()));
        self.events.extend(cause.as_ref().map(dropped));
        Ok(matches!(cause, None | Some(NonceTooLow { .. })))
    }

    /// Runs a transaction on the EVM, and appends it to the block.
    pub(crate) fn add(&mut self, tx: SignedTransaction, sender: Address) -> Result<(), Error> {
        self.add_with(tx, sender, |_| None)
    }

    /// Adds all the transactions of another node's block. `known` gives senders that need not be
    /// recovered.
    pub(crate) fn add_all(
        &mut self,
        transactions: Vec<SignedTransaction>,
        known: impl Fn(&SignedTransaction) -> Option<Address>,
    ) -> Result<(), Error> {
        let senders = recover_senders(&transactions, &self.builder.rules, known);
        let to_run = evm_transactions(&transactions, &senders);
        let mut parallel = parallel_block(&to_run);
        for (index, (tx, sender)) in transactions.into_iter().zip(senders).enumerate() {
            self.add_with(tx, sender?, |builder| builder.take_from(&mut parallel, index))?;
        }
        Ok(())
    }

    /// `ahead` gives the transaction's result, if it was run in parallel with others.
    fn add_with(
        &mut self,
        tx: SignedTransaction,
        sender: Address,
        ahead: impl FnOnce(&mut Builder) -> Option<Result<Execution, TransactError>>,
    ) -> Result<(), Error> {
        self.builder.check_room(&tx)?;
        let execution = match ahead(&mut self.builder) {
            Some(result) => result?,
            None => {
                let to_run = evm_transaction(&tx, sender);
                self.check_terminates(&to_run)?;
                if self.policy.reports_traces {
                    self.events.push(Event::Trace(call_tree::of(&mut self.builder.evm, &to_run)?));
                }
                if self.policy.counts_instructions {
                    self.events.push(coverage::of_evm(&mut self.builder.evm, &to_run)?);
                }
                let (execution, lines) = console::transact(&mut self.builder.evm, &to_run)?;
                self.events.extend(lines.into_iter().map(Event::Console));
                execution
            }
        };
        self.events.push(Event::Transaction {
            hash: *tx.hash(),
            block: self.builder.header().number,
            gas_used: execution.gas_used(),
            created: execution.created,
            failure: messages::failure_with_reason(&execution.outcome),
        });
        self.builder.include(tx, sender, &execution)
    }

    /// A development block's gas limit may be so high that an endless loop would run for days. So a
    /// transaction that offers more than the cap is first run with only the cap, and is refused if
    /// it runs out.
    fn check_terminates(&mut self, tx: &pila_evm::Transaction) -> Result<(), Error> {
        let limit = tx.gas_limit;
        let cap = limits::DEVELOPMENT_CALL_GAS;
        let capped = gas_limit::try_within(&mut self.builder.evm, tx, cap)?;
        if capped.is_some_and(|capped| gas_limit::has_run_out(&capped, cap / 2)) {
            return Err(
                Rejection::Invalid(InvalidTransaction::GasLimitAboveCap { limit, cap }).into()
            );
        }
        Ok(())
    }

    /// The ledger with the block, and without its transactions in the mempool.
    pub(crate) fn finish(self, events: &mut Vec<Event>) -> Result<Ledger> {
        let mut ledger = self.builder.finish(Vec::new(), Vec::new())?.ledger;
        self.processed.iter().try_for_each(|pooled| stored::remove(&mut ledger, pooled))?;
        events.extend(self.events);
        Ok(ledger)
    }
}

/// The order in which a block takes `candidates`, which are in order of sender and nonce. Among the
/// senders' next transactions, the one with the highest tip goes first, or the one that arrived first.
fn in_order(
    candidates: &[PooledTransaction],
    base_fee: u64,
    policy: MiningPolicy,
) -> Vec<&PooledTransaction> {
    let rank = |at: usize| {
        let PooledTransaction { tx, arrival, .. } = &candidates[at];
        let tip = tx.effective_tip_per_gas(base_fee).filter(|_| !policy.is_first_in_first_out);
        (tip, Reverse(*arrival), at)
    };
    let follows = |at: usize| {
        at > 0 && candidates.get(at).is_some_and(|next| next.sender == candidates[at - 1].sender)
    };
    let mut firsts: BinaryHeap<_> =
        (0..candidates.len()).filter(|&at| !follows(at)).map(rank).collect();
    let mut ordered = Vec::with_capacity(candidates.len());
    while let Some((.., at)) = firsts.pop() {
        ordered.push(&candidates[at]);
        firsts.extend(follows(at + 1).then(|| rank(at + 1)));
    }
    ordered
}

/// Runs transactions in parallel, except those that [`PendingBlock::add_with`] must run itself: any that
/// calls `console.log`, and all from the first that offers enough gas for an endless loop.
fn parallel_block(transactions: &[pila_evm::Transaction]) -> ParallelBlock<'_> {
    let count =
        transactions.iter().take_while(|tx| tx.gas_limit <= limits::DEVELOPMENT_CALL_GAS).count();
    ParallelBlock::new(&transactions[..count]).with_hooked_address(console::CONSOLE)
}

/// The next block as the mempool would fill it now.
pub(crate) fn pending(node: &EthereumNode) -> Result<PendingBlock> {
    let (ledger, pooled) = node.mempool.list(node, None)?;
    PendingBlock::new(
        ledger,
        &pooled,
        MiningPolicy { reports_traces: false, counts_instructions: false, ..node.mining_policy },
    )
}

/// Mines blocks, full or empty, `interval` seconds apart if that is given.
pub(crate) fn mine(
    mut ledger: Ledger,
    count: u64,
    interval: Option<u64>,
    policy: MiningPolicy,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    let mut candidates = stored::list(&ledger, None)?;
    for index in 0..count {
        if let Some(interval) = interval.filter(|_| index > 0) {
            ledger = schedule_after(ledger, interval)?;
        }
        let pending = PendingBlock::from_pool(ledger, &candidates, policy)?;
        let has_changed_pool = !pending.processed.is_empty();
        ledger = pending.finish(events)?;
        if has_changed_pool && index + 1 < count {
            candidates = stored::list(&ledger, None)?;
        }
    }
    Ok(ledger)
}

/// Makes the next block this many seconds later than the last.
fn schedule_after(ledger: Ledger, seconds: u64) -> Result<Ledger> {
    let time = ledger.head().timestamp.saturating_add(seconds);
    edit_settings(ledger, |settings| settings.next_timestamp = Some(time))
}

pub(crate) fn edit_settings(ledger: Ledger, edit: impl FnOnce(&mut Settings)) -> Result<Ledger> {
    let mut state = ledger.into_state();
    let mut settings = Settings::read(&state)?;
    edit(&mut settings);
    settings.write(&mut state)?;
    Ok(state.into_ledger()?)
}

/// Mines for as long as the mempool has something that can run, of one sender or of any.
pub(crate) fn mine_ready(
    mut ledger: Ledger,
    sender: Option<Address>,
    policy: MiningPolicy,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    loop {
        let candidates = stored::list(&ledger, sender)?;
        if candidates.is_empty() {
            return Ok(ledger);
        }
        let pending = PendingBlock::from_pool(ledger.clone(), &candidates, policy)?;
        if pending.builder.transaction_count() == 0 {
            pending.processed.iter().try_for_each(|pooled| stored::remove(&mut ledger, pooled))?;
            events.extend(pending.events);
            return Ok(ledger);
        }
        ledger = pending.finish(events)?;
    }
}

/// Mines a transaction at once if `is_automatic` and it has its sender's next nonce. Otherwise it goes
/// into the stored mempool.
pub(crate) fn submit(
    mut ledger: Ledger,
    tx: SignedTransaction,
    sender: Address,
    is_automatic: bool,
    policy: MiningPolicy,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    let replaced = stored::with_nonce(&ledger, sender, tx.nonce())?;
    let admission = Admission::check(&ledger, &tx, sender, replaced.as_ref(), policy)?;
    if let Some(replaced) = &replaced {
        stored::remove(&mut ledger, replaced)?;
    }
    if policy.skips_balance_checks {
        stored::add(&mut ledger, sender, tx)?;
        return if is_automatic {
            mine_ready(ledger, Some(sender), policy, events)
        } else {
            Ok(ledger)
        };
    }
    if is_automatic && tx.nonce() == admission.account.nonce {
        let mut pending = PendingBlock::new(ledger, &[], policy)?;
        pending.add(tx, sender)?;
        return mine_ready(pending.finish(events)?, Some(sender), policy, events);
    }
    admission.check_payable(&ledger)?;
    stored::add(&mut ledger, sender, tx)?;
    Ok(ledger)
}
