//! Running a block's transactions. Building, validating and replaying a block all use [`Builder`].

use alloy_consensus::{
    BlockBody, Eip658Value, Header, Receipt, ReceiptEnvelope, Transaction, TxReceipt, proofs,
};
use alloy_eips::{
    eip4844::DATA_GAS_PER_BLOB,
    eip4895::{Withdrawal, Withdrawals},
    eip7685::Requests,
    eip7928::{self, BlockAccessList},
};
use alloy_primitives::{Address, U256, keccak256};
use pila_evm::{AccountChange, Evm, Execution, ParallelBlock, StateReads, TransactError};

use super::{BlockGas, access_list::AccessListBuilder, dao, evm_block};
use crate::{
    Block, BlockRules, InvalidBlock, Ledger, Rejection, Result, SealedHeader, SignedTransaction,
    State, evm_transaction, keys,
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
    pub(super) receipts: Vec<Receipt>,
    gas: BlockGas,
    /// `None` if the rules have no such list.
    access_list: Option<AccessListBuilder>,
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
    /// The block's access list (EIP-7928), from Amsterdam on.
    pub access_list: Option<BlockAccessList>,
    /// The sums of its transactions' gas.
    pub gas: BlockGas,
    /// The state after the block, if it was built on a [detached one](State::detach). The
    /// ledger then has the block, but not its changes.
    pub detached_state: Option<State>,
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
        let mut builder = Self {
            evm: state.into_evm().with_rules(rules.evm).with_block(evm_block(&header, &rules)),
            rules,
            header,
            state_before,
            transactions: Vec::new(),
            senders: Vec::new(),
            receipts: Vec::new(),
            gas: BlockGas::default(),
            access_list: rules.access_list.then(AccessListBuilder::default),
        };
        builder.make_opening_calls()?;
        Ok(builder)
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
        self.gas.check_room(tx.gas_limit(), self.header.gas_limit, &self.rules)?;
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

    /// The block access index of the next transaction, or of what follows the last.
    pub(super) fn next_index(&self) -> u64 {
        self.transactions.len() as u64 + 1
    }

    /// Applies the changes of the step with this block access index.
    pub(super) fn apply(
        &mut self,
        index: u64,
        changes: &[AccountChange],
        reads: &StateReads,
    ) -> Result<()> {
        if let Some(list) = &mut self.access_list {
            list.record(index, changes, reads);
        }
        self.evm.database.apply(changes)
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
        self.apply(self.next_index(), &execution.changes, &execution.reads)?;
        let status = if self.rules.receipt_status {
            execution.is_success().into()
        } else {
            Eip658Value::PostState(self.evm.database.flush()?)
        };
        self.gas.add(&execution.gas, &self.rules);
        let header = &mut self.header;
        header.gas_used = self.gas.used();
        header.blob_gas_used =
            header.blob_gas_used.map(|used| used + tx.blob_gas_used().unwrap_or(0));
        let logs = execution.logs.clone();
        self.receipts.push(Receipt { status, cumulative_gas_used: self.gas.paid, logs });
        self.transactions.push(tx);
        self.senders.push(sender);
        Ok(())
    }

    /// Pays rewards and withdrawals, gathers requests, and seals the block.
    pub fn finish(mut self, ommers: Vec<Header>, withdrawals: Vec<Withdrawal>) -> Result<Built> {
        self.pay(&ommers, &withdrawals)?;
        let requests = self.rules.requests.then(|| self.gather_requests()).transpose()?;
        let access_list = self.finish_access_list()?;
        let encoded_list = access_list.as_ref().map(alloy_rlp::encode);

        let Self { evm, rules, header, transactions, senders, receipts, gas, .. } = self;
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
            block_access_list_hash: encoded_list.as_ref().map(keccak256),
            ..header
        };
        let ledger = &mut state.ledger;
        let withdrawals = rules.withdrawals.then_some(Withdrawals(withdrawals));
        let block = Block {
            header: SealedHeader::on(&ledger.head, header, self.state_before),
            body: BlockBody { transactions, ommers, withdrawals },
            senders,
        };
        ledger.append(&block, &receipts)?;
        if let Some(list) = encoded_list {
            ledger.view.set(keys::access_list(block.header.number), list);
        }
        let (ledger, detached_state) = if state.is_detached {
            (state.ledger.clone(), Some(state))
        } else {
            (state.ledger, None)
        };
        Ok(Built { ledger, block, receipts, requests, access_list, gas, detached_state })
    }

    fn finish_access_list(&mut self) -> Result<Option<BlockAccessList>> {
        let Some(list) = self.access_list.take().map(AccessListBuilder::finish) else {
            return Ok(None);
        };
        let items = eip7928::total_bal_items(&list);
        let limit = self.header.gas_limit / eip7928::ITEM_COST as u64;
        if items > limit && self.evm.database.ledger.spec.development.is_none() {
            return Err(InvalidBlock::AccessListTooLong { items, limit }.into());
        }
        Ok(Some(list))
    }

    fn pay(&mut self, ommers: &[Header], withdrawals: &[Withdrawal]) -> Result<()> {
        if let Some(reward) = self.rules.reward.map(U256::from) {
            for ommer in ommers {
                let eighths = 8_u64.saturating_sub(self.header.number.wrapping_sub(ommer.number));
                self.credit(ommer.beneficiary, (reward * U256::from(eighths)) >> 3)?;
            }
            let for_uncles = (reward >> 5_u32) * U256::from(ommers.len());
            self.credit(self.header.beneficiary, reward + for_uncles)?;
        }
        if self.rules.withdrawals {
            withdrawals.iter().try_for_each(|it| self.credit(it.address, it.amount_wei()))?;
        }
        Ok(())
    }

    fn credit(&mut self, address: Address, wei: U256) -> Result<()> {
        let change = self.evm.database.credit(address, wei, self.rules.evm.clear_empty_accounts)?;
        self.apply(self.next_index(), &[change], &StateReads::default())
    }
}

impl Ledger {
    /// An EVM that is about to run the first transaction of one of this ledger's blocks again.
    pub fn replay(&self, header: &Header) -> Result<Evm<State>> {
        let parent = header.number.checked_sub(1).ok_or(crate::Error::StateUnknown(0))?;
        Ok(Builder::new(self.state_at(parent)?, header.clone())?.evm)
    }
}
