//! An account that one key controls, and the transactions and blocks that it signs.

use pila_neo_format::{Dialect, Hash160, hash160};

use super::{Block, Invocation, Ledger, Run, Scopes, Settings, Signer, Transaction};
use crate::{Key, PublicKey, Result, Witness};

/// A key, and the script that takes its signature.
#[derive(Clone)]
pub struct Account {
    /// What signs.
    pub key: Key,
    /// What checks. Its hash is the account.
    pub verification: Vec<u8>,
}

impl Account {
    /// The key's ordinary account.
    pub fn new(key: Key) -> Self {
        Self { verification: key.public().script(Dialect::N3), key }
    }

    /// That of the default committee, which has all NEO and GAS at genesis. Its one member is also
    /// the validator.
    pub fn committee() -> Self {
        let key = Settings::development_key();
        Self { verification: PublicKey::quorum_script(&[key.public()]), key }
    }

    /// Its address.
    pub fn hash(&self) -> Hash160 {
        hash160(&self.verification)
    }

    /// Its witness without a signature, from which the network fee can be told.
    pub fn unsigned(&self) -> Witness {
        Witness { invocation: Vec::new(), verification: self.verification.clone() }
    }

    /// Its witness for a transaction's or a block's signed data.
    pub fn witness(&self, data: &[u8]) -> Witness {
        self.key.witness(Dialect::N3, data, self.verification.clone())
    }
}

impl Ledger {
    /// An invocation as a transaction for the next block, signed for all contracts and with fees that
    /// just suffice. It comes with its trial, which may have faulted.
    pub fn prepare(&self, account: &Account, invocation: Invocation) -> Result<(Transaction, Run)> {
        let invocation = Invocation {
            signers: vec![Signer::new(account.hash(), Scopes::Global)],
            // The trial must not see a later time than its block will.
            timestamp: invocation.timestamp.max(1),
            ..invocation
        };
        let trial = self.invoke(&invocation)?;
        let (index, Invocation { signers, script, .. }) = (self.head.index + 1, invocation);
        let system_fee = trial.execution.gas_consumed;
        let tx = Transaction {
            nonce: index,
            system_fee,
            valid_until_block: index,
            signers,
            script,
            ..Transaction::default()
        };
        Ok((self.sign(account, tx)?, trial))
    }

    /// Gives a transaction with this one signer its network fee and its witness.
    pub fn sign(&self, account: &Account, mut tx: Transaction) -> Result<Transaction> {
        tx.witnesses = vec![account.unsigned()];
        tx.network_fee = self.network_fee(&tx)?;
        tx.witnesses = vec![account.witness(&tx.signed_data(self.settings.network))];
        Ok(tx)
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
