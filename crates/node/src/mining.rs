//! Admitting transactions, and making blocks of them.

use std::{cmp::Reverse, collections::BinaryHeap};

use alloy_consensus::Transaction;
use alloy_primitives::{Address, U256};
use alloy_rlp::Encodable;
use pila_ethereum::{
    Builder, Error, Header, Ledger, Rejection, SignedTransaction, State, evm_block, evm_transaction,
};
use pila_evm::InvalidTransaction;

use crate::{
    Event, Node, Result, RpcError, console, gas_limit, interrupt, limits,
    pool::{self, Pooled},
    settings::{self, Settings},
};

/// The next block, with the pooled transactions that could go in.
pub(crate) struct Draft {
    pub builder: Builder,
    /// Those that went in, and those that never can.
    pub settled: Vec<Pooled>,
    pub events: Vec<Event>,
    /// The bytes that it may still take from the pool.
    room: usize,
}

impl Draft {
    pub(crate) fn new(ledger: Ledger, candidates: &[Pooled]) -> Result<Self> {
        let mut state = ledger.into_state();
        let before = Settings::read(&state)?;
        let mut settings = before.clone();
        let header = settings.next_header(state.ledger());
        if settings != before {
            settings.write(&mut state)?;
        }
        Self::with_header(state, header, candidates, usize::MAX)
    }

    /// [`Self::new`], for a block that is to be mined. No time limit applies, as a transaction that
    /// ran past it would stay in the pool and stop every later block.
    fn from_pool(ledger: Ledger, candidates: &[Pooled]) -> Result<Self> {
        interrupt::untimed(|| {
            interrupt::check()?;
            Self::new(ledger, candidates)
        })
    }

    /// `candidates` are in order of sender and nonce. The best paying goes first.
    pub(crate) fn with_header(
        state: State,
        header: Header,
        candidates: &[Pooled],
        room: usize,
    ) -> Result<Self> {
        let base_fee = header.base_fee_per_gas.unwrap_or(0);
        let builder = Builder::new(state, header)?;
        let mut draft = Self { builder, settled: Vec::new(), events: Vec::new(), room };

        let rank = |at: usize| {
            let Pooled { tx, arrival, .. } = &candidates[at];
            (tx.effective_tip_per_gas(base_fee), Reverse(*arrival), at)
        };
        let follows = |at: usize| {
            at > 0
                && candidates.get(at).is_some_and(|next| next.sender == candidates[at - 1].sender)
        };
        let mut firsts: BinaryHeap<_> =
            (0..candidates.len()).filter(|&at| !follows(at)).map(rank).collect();
        while let Some((.., at)) = firsts.pop() {
            if draft.offer(&candidates[at])? && follows(at + 1) {
                firsts.push(rank(at + 1));
            }
        }
        Ok(draft)
    }

    /// Gives whether the sender's next transaction has a chance.
    fn offer(&mut self, pooled: &Pooled) -> Result<bool> {
        use InvalidTransaction::*;
        let Some(room) = self.room.checked_sub(pooled.tx.length()) else { return Ok(false) };
        let cause = match self.add(pooled.tx.clone(), pooled.sender) {
            Ok(()) => None,
            Err(Error::Rejected(Rejection::Invalid(
                NonceTooHigh { .. } | PriceBelowBaseFee { .. } | BlobFeeTooLow { .. },
            ))) => return Ok(false),
            Err(Error::Rejected(Rejection::Invalid(cause))) => Some(cause),
            Err(Error::Rejected(_)) => return Ok(false),
            Err(error) => return Err(error.into()),
        };
        self.room = room;
        self.settled.push(pooled.clone());
        let dropped = |cause| Event::Warning(format!("dropped {}: {cause}", pooled.tx.hash()));
        self.events.extend(cause.as_ref().map(dropped));
        Ok(matches!(cause, None | Some(NonceTooLow { .. })))
    }

    pub(crate) fn add(&mut self, tx: SignedTransaction, sender: Address) -> Result<(), Error> {
        self.builder.check_room(&tx)?;
        let to_run = evm_transaction(&tx, sender);
        self.check_ends(&to_run)?;
        let (execution, lines) = console::transact(&mut self.builder.evm, &to_run)?;
        self.events.extend(lines.into_iter().map(Event::Console));
        self.events.push(Event::Transaction {
            hash: *tx.hash(),
            block: self.builder.header().number,
            gas_used: execution.gas_used(),
            created: execution.created,
            failure: RpcError::of_outcome(&execution.outcome).map(|error| error.message),
        });
        self.builder.include(tx, sender, &execution)
    }

    /// Blocks may be so large that an endless loop would run for days. A transaction may offer that
    /// much gas, but not use it.
    fn check_ends(&mut self, tx: &pila_evm::Transaction) -> Result<(), Error> {
        let (limit, cap) = (tx.gas_limit, limits::DEVELOPMENT_CALL_GAS);
        let trial = gas_limit::try_within(&mut self.builder.evm, tx, cap)?;
        if trial.is_some_and(|trial| gas_limit::has_run_out(&trial, cap / 2)) {
            return Err(
                Rejection::Invalid(InvalidTransaction::GasLimitAboveCap { limit, cap }).into()
            );
        }
        Ok(())
    }

    /// The ledger with the block, and without its transactions in the pool.
    pub(crate) fn finish(self, events: &mut Vec<Event>) -> Result<Ledger> {
        let mut ledger = self.builder.finish(Vec::new(), Vec::new())?.ledger;
        self.settled.iter().try_for_each(|pooled| pool::remove(&mut ledger, pooled))?;
        events.extend(self.events);
        Ok(ledger)
    }
}

/// The next block as the pool would fill it now.
pub(crate) fn pending(node: &Node) -> Result<Draft> {
    let (ledger, pooled) = node.pooled(None)?;
    Draft::new(ledger, &pooled)
}

/// Mines blocks, full or empty, `interval` seconds apart if that is given.
pub(crate) fn mine(
    mut ledger: Ledger,
    count: u64,
    interval: Option<u64>,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    let mut candidates = pool::list(&ledger, None)?;
    for index in 0..count {
        if let Some(interval) = interval.filter(|_| index > 0) {
            ledger = schedule_after(ledger, interval)?;
        }
        let draft = Draft::from_pool(ledger, &candidates)?;
        let has_changed_pool = !draft.settled.is_empty();
        ledger = draft.finish(events)?;
        if has_changed_pool {
            candidates = pool::list(&ledger, None)?;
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

/// Mines for as long as the pool has something that can run, of one sender or of any.
pub(crate) fn mine_ready(
    mut ledger: Ledger,
    sender: Option<Address>,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    loop {
        let candidates = pool::list(&ledger, sender)?;
        if candidates.is_empty() {
            return Ok(ledger);
        }
        let draft = Draft::from_pool(ledger.clone(), &candidates)?;
        if draft.builder.transaction_count() == 0 {
            draft.settled.iter().try_for_each(|pooled| pool::remove(&mut ledger, pooled))?;
            events.extend(draft.events);
            return Ok(ledger);
        }
        ledger = draft.finish(events)?;
    }
}

/// Mines a transaction at once if `is_automatic` and its turn has come, and pools it otherwise.
pub(crate) fn submit(
    mut ledger: Ledger,
    tx: SignedTransaction,
    sender: Address,
    is_automatic: bool,
    events: &mut Vec<Event>,
) -> Result<Ledger> {
    let account = ledger.state().info(sender)?.unwrap_or_default();
    if tx.nonce() < account.nonce {
        return Err(
            InvalidTransaction::NonceTooLow { given: tx.nonce(), expected: account.nonce }.into()
        );
    }
    pool::make_way(&mut ledger, sender, &tx)?;
    if is_automatic && tx.nonce() == account.nonce {
        let mut draft = Draft::new(ledger, &[])?;
        draft.add(tx, sender)?;
        return mine_ready(draft.finish(events)?, Some(sender), events);
    }
    check_payable(&ledger, &tx, sender, account.balance)?;
    pool::add(&mut ledger, sender, tx)?;
    Ok(ledger)
}

/// Checks a transaction for the next block, but for its nonce. Gives the most that it can cost.
pub(crate) fn check_payable(
    ledger: &Ledger,
    tx: &SignedTransaction,
    sender: Address,
    balance: U256,
) -> Result<U256> {
    let header = settings::next_header(ledger)?;
    let rules = ledger.spec().rules_of(&header);
    let needed = evm_transaction(tx, sender).check(&evm_block(&header, &rules), &rules.evm)?;
    if balance < needed {
        return Err(InvalidTransaction::InsufficientFunds { balance, needed }.into());
    }
    Ok(needed)
}
