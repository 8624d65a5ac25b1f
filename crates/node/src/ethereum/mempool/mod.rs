//! Ethereum transactions that wait for a block, and the rules for admitting them.
//!
//! There are two mempools behind one interface. A development node's is [in the store](stored), and is part
//! of the stored format. A cluster's node has its own in memory.

mod nonce_set;
pub(crate) mod stored;

use std::collections::BTreeMap;

use alloy_consensus::Transaction;
use alloy_primitives::{Address, B256, U256};
use alloy_rlp::{RlpDecodable, RlpEncodable};
use pila_ethereum::{Ledger, SignedTransaction, evm_block, evm_transaction};
use pila_evm::{AccountInfo, InvalidTransaction};
pub(crate) use stored::StoredMempool;

use super::{EthereumNode, settings};
use crate::{MempoolError, MiningPolicy, Result, limits};

#[derive(Clone, RlpEncodable, RlpDecodable)]
pub(crate) struct PooledTransaction {
    pub sender: Address,
    /// Counts up, to order transactions that pay the same.
    pub arrival: u64,
    /// The version of the state when it arrived. Going back to an earlier one removes it.
    pub version: u64,
    pub tx: SignedTransaction,
}

/// Where a node's transactions wait.
///
/// The methods that read return a ledger too, which is at least as new as what they read. A transaction
/// that has left the mempool for a block is therefore in that ledger.
pub(crate) trait Mempool: Send + Sync {
    /// Admits a client's transaction, and returns its hash. A development node may mine it at once.
    fn submit(&self, node: &EthereumNode, tx: SignedTransaction, sender: Address) -> Result<B256>;

    /// The transactions of one sender or of all, by sender and then by nonce.
    fn list(
        &self,
        node: &EthereumNode,
        sender: Option<Address>,
    ) -> Result<(Ledger, Vec<PooledTransaction>)>;

    fn find(&self, node: &EthereumNode, hash: B256) -> Result<(Ledger, Option<PooledTransaction>)>;

    /// The nonce after the sender's mined transactions, and the pooled ones that follow with no gap.
    fn next_nonce(&self, node: &EthereumNode, ledger: &Ledger, sender: Address) -> Result<u64>;

    /// The number of transactions in each half of [`EthereumNode::pending_and_queued`].
    fn count(&self, node: &EthereumNode) -> Result<[u64; 2]> {
        let halves = node.pending_and_queued(None)?;
        Ok(halves.map(|half| half.values().map(|queue| queue.len() as u64).sum()))
    }
}

pub(crate) type BySender = BTreeMap<Address, Vec<SignedTransaction>>;

impl EthereumNode {
    /// The pooled transactions as geth's `txpool` splits them: those with no gap in the nonces before them,
    /// and the rest.
    pub(crate) fn pending_and_queued(&self, sender: Option<Address>) -> Result<[BySender; 2]> {
        let (ledger, pooled) = self.mempool.list(self, sender)?;
        let mut halves = [BySender::new(), BySender::new()];
        let mut last_sender = None;
        let mut pending_nonces = 0..0;
        for PooledTransaction { sender, tx, .. } in pooled {
            if last_sender.replace(sender) != Some(sender) {
                let first = ledger.state().info(sender)?.unwrap_or_default().nonce;
                pending_nonces = first..self.mempool.next_nonce(self, &ledger, sender)?;
            }
            let is_queued = !pending_nonces.contains(&tx.nonce());
            halves[usize::from(is_queued)].entry(sender).or_default().push(tx);
        }
        Ok(halves)
    }
}

/// A transaction whose nonce may enter a mempool. Its fees are checked in a second step, which a
/// transaction that is mined at once leaves to the EVM.
pub(crate) struct Admission<'a> {
    tx: &'a SignedTransaction,
    sender: Address,
    /// The sender's account in the latest block.
    pub account: AccountInfo,
}

impl<'a> Admission<'a> {
    /// `replaced` is the pooled transaction with the same sender and nonce, which `tx` must outbid.
    pub(crate) fn check(
        ledger: &Ledger,
        tx: &'a SignedTransaction,
        sender: Address,
        replaced: Option<&PooledTransaction>,
        policy: MiningPolicy,
    ) -> Result<Self> {
        let account = ledger.state().info(sender)?.unwrap_or_default();
        if tx.nonce() < account.nonce {
            return Err(InvalidTransaction::NonceTooLow {
                given: tx.nonce(),
                expected: account.nonce,
            }
            .into());
        }
        if let Some(old) = replaced {
            check_replacement(&old.tx, tx, policy)?;
        }
        Ok(Self { tx, sender, account })
    }

    /// Checks all but the nonce for the next block, and returns the most that the transaction can cost.
    pub(crate) fn check_payable(&self, ledger: &Ledger) -> Result<U256> {
        let header = settings::next_header(ledger)?;
        let rules = ledger.spec().rules_of(&header);
        let needed =
            evm_transaction(self.tx, self.sender).check(&evm_block(&header, &rules), &rules.evm)?;
        let balance = self.account.balance;
        if balance < needed {
            return Err(InvalidTransaction::InsufficientFunds { balance, needed }.into());
        }
        Ok(needed)
    }
}

fn check_replacement(
    old: &SignedTransaction,
    new: &SignedTransaction,
    policy: MiningPolicy,
) -> Result<(), MempoolError> {
    if old.hash() == new.hash() {
        return Err(MempoolError::AlreadyKnown);
    }
    if policy.replaces_at_any_higher_fee && new.max_fee_per_gas() > old.max_fee_per_gas() {
        return Ok(());
    }
    let bumped = |price: u128| price.saturating_add(price / (100 / limits::REPLACEMENT_PRICE_BUMP));
    if new.max_fee_per_gas() < bumped(old.max_fee_per_gas()).max(1)
        || new.priority_fee_or_price() < bumped(old.priority_fee_or_price())
    {
        return Err(MempoolError::Underpriced { replaced: *old.hash() });
    }
    Ok(())
}

/// Refuses a mempool of this many transactions and bytes, if that is over a limit.
pub(crate) fn check_room(length: u64, size: u64) -> Result<(), MempoolError> {
    if length > limits::POOL_LENGTH || size > limits::POOL_SIZE {
        return Err(MempoolError::Full);
    }
    Ok(())
}
