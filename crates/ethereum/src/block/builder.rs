//! Running a block's transactions. Building, validating and replaying a block all use [`Builder`].

use alloy_consensus::{
    BlockBody, Eip658Value, Header, Receipt, ReceiptEnvelope, Transaction, TxReceipt, proofs,
};
use alloy_eips::{
    eip4844::DATA_GAS_PER_BLOB,
    eip4895::{Withdrawal, Withdrawals},
    eip7685::Requests,
};
use alloy_primitives::{Address, U256};
use pila_evm::{Evm, Execution, ParallelBlock, TransactError};

use super::{dao, evm_block, system};
use crate::{
    Block, BlockRules, Ledger, Rejection, Result, SealedHeader, SignedTransaction, State,
    evm_transaction,
};

/// Runs transactions, one after another, as a block on a state.
pub struct Builder {
    /// The EVM, on the state after the transactions so far.
    pub evm: Evm<State>,
    /// The block's rules.
    pub rules: BlockRules,
    header: Header,
    state_before: u64,
    transactions: Vec<SignedTransaction>,
    senders: Vec<Address>,
    receipts: Vec<Receipt>,
}

/// A finished block. Nothing is stored until its ledger is committed.
pub struct Built {
    /// The chain with the block as its head.
    pub ledger: Ledger,
    /// The block.
    pub block: Block,
    /// A receipt for each of the block's transactions.
    pub receipts: Vec<Receipt>,
    /// The block's requests to the beacon chain (EIP-7685), from Prague on.
    pub requests: Option<Requests>,
}

impl Builder {
    /// Starts a block, and makes the system calls that come before its transactions. The header is not
    /// checked. Its roots and its gas used are filled in by [`Self::finish`].
    pub fn new(state: State, header: Header) -> Result<Self> {
        let rules = state.ledger.spec.rules_of(&header);
        Self::with_rules(state, header, rules)
    }

    /// [`Self::new`], with other rules than the chain's.
    pub fn with_rules(mut state: State, header: Header, rules: BlockRules) -> Result<Self> {
        let header = rules.fit(Header { gas_used: 0, blob_gas_used: None, ..header });
        let state_before = state.ledger.version()?;
        if state.ledger.spec.dao_block == Some(header.number) {
            dao::move_funds(&mut state)?;
        }
        let mut evm = state.into_evm().with_rules(rules.evm).with_block(evm_block(&header, &rules));
        system::open_block(&mut evm, &header, &rules)?;
        let (transactions, senders, receipts) = Default::default();
        Ok(Self { evm, rules, header, state_before, transactions, senders, receipts })
    }

    /// The header so far, with the gas used so far.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many transactions the block has.
    pub fn transaction_count(&self) -> usize {
        self.transactions.len()
    }

    /// Runs a transaction and adds it. After [`Error::Rejected`](crate::Error::Rejected) the block
    /// is as it was; after any other error the builder must be dropped.
    pub fn add(&mut self, tx: SignedTransaction, sender: Address) -> Result<Execution> {
        self.check_room(&tx)?;
        let execution = self.evm.transact(&evm_transaction(&tx, sender))?;
        self.include(tx, sender, &execution)?;
        Ok(execution)
    }

    /// Whether the block has gas and blobs left for a transaction.
    pub fn check_room(&self, tx: &SignedTransaction) -> Result<(), Rejection> {
        let limit = tx.gas_limit();
        let left = self.gas_left();
        if limit > left {
            return Err(Rejection::NoGasLeft { limit, left });
        }
        if let Some((schedule, count)) = self.rules.blobs.zip(tx.blob_count()) {
            let used = self.header.blob_gas_used.unwrap_or(0) / DATA_GAS_PER_BLOB;
            let left = u64::from(schedule.max).saturating_sub(used);
            if count > left {
                return Err(Rejection::NoBlobsLeft { count, left });
            }
        }
        Ok(())
    }

    fn gas_left(&self) -> u64 {
        self.header.gas_limit.saturating_sub(self.header.gas_used)
    }

    /// [`ParallelBlock::take`] on [`Self::evm`]. [Include](Self::include) the result before the next.
    pub fn take_from(
        &mut self,
        parallel: &mut ParallelBlock<'_>,
        index: usize,
    ) -> Option<Result<Execution, TransactError>> {
        let gas_left = self.gas_left();
        parallel.take(&mut self.evm, index, gas_left)
    }

    /// Adds a transaction that the caller has run on [`Self::evm`].
    pub fn include(
        &mut self,
        tx: SignedTransaction,
        sender: Address,
        execution: &Execution,
    ) -> Result<()> {
        let state = &mut self.evm.database;
        state.apply(&execution.changes)?;
        let status = if self.rules.receipt_status {
            execution.is_success().into()
        } else {
            Eip658Value::PostState(state.flush()?)
        };
        let header = &mut self.header;
        header.gas_used += execution.gas_used();
        header.blob_gas_used =
            header.blob_gas_used.map(|used| used + tx.blob_gas_used().unwrap_or(0));
        let logs = execution.logs.clone();
        self.receipts.push(Receipt { status, cumulative_gas_used: header.gas_used, logs });
        self.transactions.push(tx);
        self.senders.push(sender);
        Ok(())
    }

    /// Pays rewards and withdrawals, gathers requests, and seals the block.
    pub fn finish(mut self, ommers: Vec<Header>, withdrawals: Vec<Withdrawal>) -> Result<Built> {
        self.pay(&ommers, &withdrawals)?;
        let requests = self.rules.requests.then(|| system::requests(&mut self.evm, &self.receipts));
        let requests = requests.transpose()?;

        let Self { evm, rules, header, transactions, senders, receipts, .. } = self;
        let mut state = evm.database;
        let typed = transactions.iter().zip(&receipts);
        let typed: Vec<_> = typed
            .map(|(tx, receipt)| ReceiptEnvelope::from_typed(tx.tx_type(), receipt.clone()))
            .collect();
        let header = Header {
            state_root: state.flush_at(header.number)?,
            ommers_hash: proofs::calculate_ommers_root(&ommers),
            transactions_root: proofs::calculate_transaction_root(&transactions),
            receipts_root: proofs::calculate_receipt_root(&typed),
            logs_bloom: typed.iter().fold(Default::default(), |all, receipt| all | receipt.bloom()),
            withdrawals_root: rules
                .withdrawals
                .then(|| proofs::calculate_withdrawals_root(&withdrawals)),
            requests_hash: requests.as_ref().map(Requests::requests_hash),
            ..header
        };
        let mut ledger = state.ledger;
        let withdrawals = rules.withdrawals.then_some(Withdrawals(withdrawals));
        let block = Block {
            header: SealedHeader::on(&ledger.head, header, self.state_before),
            body: BlockBody { transactions, ommers, withdrawals },
            senders,
        };
        ledger.append(&block, &receipts)?;
        Ok(Built { ledger, block, receipts, requests })
    }

    fn pay(&mut self, ommers: &[Header], withdrawals: &[Withdrawal]) -> Result<()> {
        let state = &mut self.evm.database;
        let clears_empty = self.rules.evm.clear_empty_accounts;
        if let Some(reward) = self.rules.reward.map(U256::from) {
            for ommer in ommers {
                let eighths = 8_u64.saturating_sub(self.header.number.wrapping_sub(ommer.number));
                state.credit(
                    ommer.beneficiary,
                    (reward * U256::from(eighths)) >> 3,
                    clears_empty,
                )?;
            }
            let for_uncles = (reward >> 5_u32) * U256::from(ommers.len());
            state.credit(self.header.beneficiary, reward + for_uncles, clears_empty)?;
        }
        for withdrawal in withdrawals.iter().filter(|_| self.rules.withdrawals) {
            state.credit(withdrawal.address, withdrawal.amount_wei(), clears_empty)?;
        }
        Ok(())
    }
}

impl Ledger {
    /// An EVM that is about to run the first transaction of one of this ledger's blocks again.
    pub fn replay(&self, header: &Header) -> Result<Evm<State>> {
        let parent = header.number.checked_sub(1).ok_or(crate::Error::StateUnknown(0))?;
        Ok(Builder::new(self.state_at(parent)?, header.clone())?.evm)
    }
}
