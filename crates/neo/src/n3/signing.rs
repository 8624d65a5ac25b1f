//! Pricing and signing N3 transactions, and signing blocks.

use itertools::Itertools;
use pila_neo_format::Hash160;

use super::{Block, Invocation, Ledger, Run, Scopes, Signer, Transaction};
use crate::{Result, Witness, wallet::Account};

impl Transaction {
    /// Sets the network fee and the witnesses. `accounts` are those of the signers, in their order.
    ///
    /// `network_fee` prices the transaction while its witnesses still have no signatures. It may ask a
    /// ledger or a node.
    pub fn sign<E>(
        mut self,
        accounts: &[Account],
        network: u32,
        network_fee: impl FnOnce(&Self) -> Result<u64, E>,
    ) -> Result<Self, E> {
        self.witnesses = accounts.iter().map(Account::unsigned).collect();
        self.network_fee = network_fee(&self)?;
        let data = self.signed_data(network);
        self.witnesses = accounts.iter().map(|account| account.witness(&data)).collect();
        Ok(self)
    }
}

impl Ledger {
    /// Runs a test invocation, and makes a transaction of it for the next block. The account signs with
    /// the scope Global, and the fees just suffice. The test run is returned too, and may have faulted.
    pub fn prepare(&self, account: &Account, invocation: Invocation) -> Result<(Transaction, Run)> {
        let invocation = Invocation {
            signers: vec![Signer::new(account.hash(), Scopes::Global)],
            // The test run must not see a later time than its block will.
            timestamp: invocation.timestamp.max(1),
            ..invocation
        };
        let test_run = self.invoke(&invocation)?;
        let (index, Invocation { signers, script, .. }) = (self.head.index + 1, invocation);
        let system_fee = test_run.execution.gas_consumed;
        let tx = Transaction {
            nonce: index,
            system_fee,
            valid_until_block: index,
            signers,
            script,
            ..Transaction::default()
        };
        Ok((self.sign(account, tx)?, test_run))
    }

    /// A transaction for the next block whose signers are all [impersonated](Self::impersonating), with
    /// the scope Global. The first pays the fees.
    pub fn prepare_unsigned(&self, accounts: &[Hash160], script: Vec<u8>) -> Result<Transaction> {
        let signers: Vec<_> =
            accounts.iter().unique().map(|&it| Signer::new(it, Scopes::Global)).collect();
        let invocation = Invocation { signers: signers.clone(), ..Invocation::new(script.clone()) };
        let index = self.head.index + 1;
        let mut tx = Transaction {
            nonce: index,
            system_fee: self.invoke(&invocation)?.execution.gas_consumed,
            valid_until_block: index,
            witnesses: vec![Witness::placeholder(); signers.len()],
            signers,
            script,
            ..Transaction::default()
        };
        tx.network_fee = self.network_fee(&tx)?;
        Ok(tx)
    }

    /// Gives a transaction with this one signer its network fee and its witness.
    pub fn sign(&self, account: &Account, tx: Transaction) -> Result<Transaction> {
        tx.sign(std::slice::from_ref(account), self.settings.network, |tx| self.network_fee(tx))
    }

    /// Builds the next block, seals it as this account, and [executes](Self::execute) it. The block
    /// names the same account for the one after, whomever the votes have made a validator.
    pub fn append(
        self,
        validator: &Account,
        transactions: Vec<Transaction>,
        timestamp: u64,
        nonce: u64,
    ) -> Result<(Self, Vec<Run>)> {
        let block = self.build_signed(validator, transactions, timestamp, nonce)?;
        self.execute(&block)
    }

    /// The block that [`Self::append`] would run.
    pub fn build_signed(
        &self,
        validator: &Account,
        transactions: Vec<Transaction>,
        timestamp: u64,
        nonce: u64,
    ) -> Result<Block> {
        let mut block = self.build(transactions, timestamp, nonce)?;
        block.header.next_consensus = validator.hash();
        block.header.witness = validator.witness(&block.header.signed_data(self.settings.network));
        Ok(block)
    }
}
