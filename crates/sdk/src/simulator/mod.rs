//! An EVM with its state in memory, for programs that run many transactions and need no blocks.

mod recording;
mod snapshots;

use std::sync::Arc;

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, Log, TxKind, U256};
use anyhow::{Context, Result};
use pila_artifacts::{
    Notice, Notices,
    evm::{Contract, abi},
};
use pila_ethereum::{console, wallet};
use pila_evm::{
    Account, AccountChange, AccountInfo, Block, Code, Database, DatabaseError, Evm, Execution,
    Fork, Rules, SlotChange, Transaction,
};
pub use recording::Recording;
use snapshots::Snapshots;

use crate::{report::CallOutcome, sandbox::evm::GAS_LIMIT_WITH_STATE_GAS};

const ACCOUNTS: u16 = 10;
const GAS_LIMIT: u64 = 30_000_000;
/// Libraries have a sender of their own, so that they do not change their contract's address.
const LIBRARY_SENDER: Address = Address::repeat_byte(0x30);

/// What is known of an account's contract, besides its code.
#[derive(Clone, Default)]
struct Known {
    abi: Option<Arc<JsonAbi>>,
    build: Option<Arc<Contract>>,
}

type KnownContracts = Arc<alloy_primitives::map::AddressMap<Known>>;

/// An EVM with the development accounts. Gas costs nothing, any account may send, and the block changes only when it is
/// set. A long run ends with an error if it is [told to stop](crate::stoppable).
pub struct Simulator {
    evm: Evm,
    accounts: Vec<Address>,
    known: KnownContracts,
    snapshots: Snapshots,
    notices: Notices,
}

/// A transaction for a [`Simulator`].
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// By default the first account.
    pub sender: Option<Address>,
    /// `None` for a creation.
    pub to: Option<Address>,
    /// The call data, or the creation code with its arguments.
    pub input: Bytes,
    /// In wei.
    pub value: U256,
    /// By default 30 million, or 200 million where there is state gas.
    pub gas: Option<u64>,
}

/// A change to an account. What it leaves unset stays.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct AccountEdit {
    pub balance: Option<U256>,
    pub nonce: Option<u64>,
    pub code: Option<Bytes>,
    /// A slot and its value.
    pub slot: Option<(U256, U256)>,
}

fn new_evm<D: Database>(database: D, rules: Rules, block: Block) -> Evm<D> {
    let interrupt = |_| match pila_node::is_told_to_stop() {
        true => Err(DatabaseError::new("it was stopped")),
        false => Ok(()),
    };
    Evm::new(database).with_rules(rules).with_block(block).with_interrupt(interrupt)
}

impl Simulator {
    /// What contracts pass to `console.log` goes to `notices`.
    pub fn new(fork: Fork, chain_id: u64, notices: &Notices) -> Result<Self> {
        let rules = Rules {
            chain_id,
            max_transaction_gas: None,
            gas_within_block_limit: false,
            sender_has_no_code: false,
            ..fork.rules()
        };
        let keys = wallet::derive_under(wallet::DEFAULT_PATH, wallet::DEFAULT_MNEMONIC, ACCOUNTS)?;
        let accounts: Vec<_> = keys.iter().map(|key| key.address()).collect();
        let database = accounts
            .iter()
            .map(|&it| (it, Account::with_balance(pila_node::DEFAULT_BALANCE)))
            .collect();
        let evm = new_evm(database, rules, Block { gas_limit: GAS_LIMIT, ..Block::default() });
        Ok(Self {
            evm,
            accounts,
            known: Arc::default(),
            snapshots: Snapshots::default(),
            notices: notices.clone(),
        })
    }

    /// The default mnemonic's first accounts, which start with 10,000 ether each.
    pub fn accounts(&self) -> &[Address] {
        &self.accounts
    }

    /// The block that transactions run in.
    pub fn block_mut(&mut self) -> &mut Block {
        &mut self.evm.block
    }

    /// The account at an address, if there is one.
    pub fn account(&self, address: Address) -> Option<&Account> {
        self.evm.database.get(address)
    }

    /// Changes an account without a transaction.
    pub fn edit(&mut self, address: Address, edit: AccountEdit) {
        let empty = Account::default();
        let account = self.account(address).unwrap_or(&empty);
        let code = edit.code.map(Code::new);
        let after = AccountInfo {
            nonce: edit.nonce.unwrap_or(account.nonce),
            balance: edit.balance.unwrap_or(account.balance),
            code_hash: code.as_ref().unwrap_or(&account.code).hash(),
        };
        let slot = |(key, after)| SlotChange {
            key,
            before: account.storage.get(&key).copied().unwrap_or_default(),
            after,
        };
        let storage = edit.slot.map(slot).into_iter().collect();
        self.commit(&[AccountChange { address, before: None, after: Some(after), code, storage }]);
    }

    fn commit(&mut self, changes: &[AccountChange]) {
        self.snapshots.note(&self.evm.database, changes);
        self.evm.database.commit(changes);
    }

    fn transaction(&self, message: &Message) -> Transaction {
        let usual_gas = if self.evm.rules().max_execution_gas.is_some() {
            GAS_LIMIT_WITH_STATE_GAS
        } else {
            GAS_LIMIT
        };
        Transaction {
            sender: message.sender.unwrap_or(self.accounts[0]),
            to: message.to.map_or(TxKind::Create, TxKind::Call),
            input: message.input.clone(),
            value: message.value,
            gas_limit: message.gas.unwrap_or(usual_gas),
            ..Transaction::default()
        }
    }

    /// Runs a transaction, and keeps none of its changes.
    pub fn call(&mut self, message: &Message) -> Result<Execution> {
        let tx = self.transaction(message);
        let (execution, lines) = console::transact(&mut self.evm, &tx)?;
        lines.into_iter().for_each(|line| self.notices.push(Notice::ConsoleLog(line)));
        Ok(execution)
    }

    /// Runs a transaction, and keeps its changes if it succeeds. One that fails changes nothing, not even the nonce.
    pub fn transact(&mut self, message: &Message) -> Result<Execution> {
        let execution = self.call(message)?;
        if execution.is_success() {
            self.commit(&execution.changes);
        }
        Ok(execution)
    }

    /// Deploys the libraries that a contract needs, and returns its creation code.
    pub fn link(&mut self, contract: &mut Contract) -> Result<Vec<u8>> {
        contract.link_libraries(&mut |name, library| {
            let message = Message {
                sender: Some(LIBRARY_SENDER),
                input: library.runnable()?.0.into(),
                ..Message::default()
            };
            let execution = self.transact(&message)?;
            let failure = || {
                format!(
                    "the library {name} cannot be deployed: {:?}",
                    CallOutcome::from(&execution.outcome)
                )
            };
            let address = execution.created.with_context(failure)?;
            self.describe(address, library.abi(None)?.map(Arc::new), library.clone());
            Ok(address)
        })?;
        Ok(contract.runnable()?.0)
    }

    /// The address that a creation would have.
    pub fn next_address(&self, message: &Message) -> Address {
        let sender = self.transaction(message).sender;
        sender.create(self.account(sender).map_or(0, |it| it.nonce))
    }

    /// Gives an account the ABI and the sources by which its calls, events and errors are explained.
    pub fn describe(&mut self, address: Address, abi: Option<Arc<JsonAbi>>, build: Contract) {
        Arc::make_mut(&mut self.known).insert(address, Known { abi, build: Some(build.into()) });
    }

    /// Adds to the ABI that an account has.
    pub fn add_abi(&mut self, address: Address, abi: &JsonAbi) {
        let known = Arc::make_mut(&mut self.known).entry(address).or_default();
        let mut merged: JsonAbi =
            known.abi.iter().flat_map(|it| it.items()).chain(abi.items()).collect();
        merged.dedup();
        known.abi = Some(merged.into());
    }

    /// The ABI that has a log's event: its emitter's if that does, or else any other.
    pub fn abi_for(&self, log: &Log) -> Option<Arc<JsonAbi>> {
        let all = self.known.get(&log.address).into_iter().chain(self.known.values());
        all.filter_map(|it| it.abi.as_ref())
            .find(|it| abi::event_values(it, log).is_some())
            .cloned()
    }

    /// Runs a transaction to record the state that it reads, and keeps none of its changes.
    pub fn record(&self, message: &Message) -> Result<Recording> {
        Recording::new(&self.evm, self.transaction(message), self.known.clone())
    }

    /// Saves the state and the block, and returns an id for [`Self::revert`]. Its cost does not grow with the state.
    pub fn snapshot(&mut self) -> u64 {
        self.snapshots.take(self.evm.block.clone(), self.known.clone())
    }

    /// Goes back to a snapshot, which stays, and drops the later ones. Returns false if there is no such snapshot.
    pub fn revert(&mut self, id: u64) -> bool {
        let saved = self.snapshots.revert(id, &mut self.evm.database);
        saved.map(|saved| (self.evm.block, self.known) = saved).is_some()
    }
}
