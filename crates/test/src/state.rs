//! The state that tests run on. It is a value that is cheap to clone, so each run has one of its own.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use alloy_primitives::{
    Address, B256, U256, keccak256,
    map::{AddressMap, B256Map, HashMap},
};
use pila_evm::{Account, AccountChange, AccountInfo, Code, Database, DatabaseError};

use crate::forks::Fork;

/// Two layers of changes, over a forked chain or over nothing.
#[derive(Clone, Default)]
pub(crate) struct State {
    /// What `setUp` has left, which all runs share.
    base: Arc<Layer>,
    /// The changes since then. It is copied on the first write, and is small.
    top: Arc<Layer>,
    fork: Option<Arc<Fork>>,
}

#[derive(Clone, Default)]
struct Layer {
    accounts: AddressMap<Entry>,
    codes: B256Map<Code>,
    block_hashes: HashMap<u64, B256>,
}

#[derive(Clone, Default)]
struct Entry {
    /// `None` for an account that has been destroyed.
    info: Option<AccountInfo>,
    storage: HashMap<U256, U256>,
    /// The slots that `storage` lacks are zero, whatever the layers below have.
    is_whole: bool,
}

impl Entry {
    fn apply(&mut self, later: &Self) {
        if later.is_whole {
            self.clone_from(later);
        } else {
            self.info = later.info;
            self.storage.extend(&later.storage);
        }
    }
}

impl State {
    pub(crate) fn of_fork(fork: Arc<Fork>) -> Self {
        Self { fork: Some(fork), ..Self::default() }
    }

    fn layers(&self) -> [&Layer; 2] {
        [&self.top, &self.base]
    }

    /// Puts `account` in place of whatever was at `address`.
    pub(crate) fn insert(&mut self, address: Address, account: Account) {
        let Account { nonce, balance, code, storage } = account;
        let info = Some(AccountInfo { nonce, balance, code_hash: code.hash() });
        let top = Arc::make_mut(&mut self.top);
        top.accounts.insert(address, Entry { info, storage, is_whole: true });
        top.codes.entry(code.hash()).or_insert(code);
    }

    /// Changes an account's nonce or balance.
    pub(crate) fn edit(
        &mut self,
        address: Address,
        change: impl FnOnce(&mut AccountInfo),
    ) -> Result<(), DatabaseError> {
        let mut info = self.account(address)?.unwrap_or_default();
        change(&mut info);
        Arc::make_mut(&mut self.top).accounts.entry(address).or_default().info = Some(info);
        Ok(())
    }

    pub(crate) fn set_block_hash(&mut self, number: u64, hash: B256) {
        Arc::make_mut(&mut self.top).block_hashes.insert(number, hash);
    }

    pub(crate) fn commit(&mut self, changes: &[AccountChange]) {
        let top = Arc::make_mut(&mut self.top);
        for change in changes {
            let entry = top.accounts.entry(change.address).or_default();
            if change.before.is_none() || change.after.is_none() {
                *entry = Entry { is_whole: true, ..Entry::default() };
            }
            entry.info = change.after;
            entry.storage.extend(change.storage.iter().map(|slot| (slot.key, slot.after)));
            if let Some(code) = &change.code {
                top.codes.entry(code.hash()).or_insert_with(|| code.clone());
            }
        }
    }

    /// Moves all changes into the shared layer.
    pub(crate) fn freeze(&mut self) {
        let top = Arc::unwrap_or_clone(std::mem::take(&mut self.top));
        let base = Arc::make_mut(&mut self.base);
        top.accounts.iter().for_each(|(&at, it)| base.accounts.entry(at).or_default().apply(it));
        base.codes.extend(top.codes);
        base.block_hashes.extend(top.block_hashes);
    }

    /// The slots of an account that have been written here. Those of a forked chain cannot be listed.
    pub(crate) fn written_storage(&self, address: Address) -> HashMap<U256, U256> {
        self.merged_entry(address).storage
    }

    fn merged_entry(&self, address: Address) -> Entry {
        let mut entry = Entry::default();
        let layers = self.layers().into_iter().rev();
        layers.filter_map(|layer| layer.accounts.get(&address)).for_each(|it| entry.apply(it));
        entry
    }

    /// Makes an account what it is in `other`.
    pub(crate) fn copy_account(
        &mut self,
        other: &Self,
        address: Address,
    ) -> Result<(), DatabaseError> {
        let entry = Entry { info: other.account(address)?, ..other.merged_entry(address) };
        let top = Arc::make_mut(&mut self.top);
        if let Some(info) = entry.info.filter(AccountInfo::has_code) {
            top.codes.insert(info.code_hash, other.code(info.code_hash)?);
        }
        top.accounts.insert(address, entry);
        Ok(())
    }

    /// The accounts that have been written here, in order, each with its code.
    pub(crate) fn written_accounts(&self) -> Vec<(Address, AccountInfo, Code)> {
        let mut addresses: Vec<_> =
            self.layers().iter().flat_map(|it| it.accounts.keys()).collect();
        addresses.sort();
        addresses.dedup();
        let with_code = |&address| {
            let info = self.account(address).ok()??;
            Some((address, info, self.local_code(info.code_hash).unwrap_or_default()))
        };
        addresses.into_iter().filter_map(with_code).collect()
    }

    pub(crate) fn account(&self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        match (self.layers().into_iter().find_map(|it| it.accounts.get(&address)), &self.fork) {
            (Some(entry), _) => Ok(entry.info),
            (None, Some(fork)) => fork.account(address),
            (None, None) => Ok(None),
        }
    }

    fn local_code(&self, hash: B256) -> Option<Code> {
        self.layers().into_iter().find_map(|it| it.codes.get(&hash)).cloned()
    }

    fn code(&self, hash: B256) -> Result<Code, DatabaseError> {
        match (self.local_code(hash), &self.fork) {
            (Some(code), _) => Ok(code),
            (None, Some(fork)) => fork.code(hash),
            (None, None) => Err(DatabaseError::new(format!("no code has the hash {hash}"))),
        }
    }

    fn storage(&self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        for entry in self.layers().into_iter().filter_map(|it| it.accounts.get(&address)) {
            match entry.storage.get(&key) {
                None if !entry.is_whole => {}
                value => return Ok(value.copied().unwrap_or_default()),
            }
        }
        self.fork.as_ref().map_or(Ok(U256::ZERO), |fork| fork.storage(address, key))
    }

    fn block_hash(&self, number: u64) -> Result<B256, DatabaseError> {
        match (self.layers().into_iter().find_map(|it| it.block_hashes.get(&number)), &self.fork) {
            (Some(hash), _) => Ok(*hash),
            (None, Some(fork)) if number <= fork.chain.height => fork.block_hash(number),
            _ => Ok(keccak256(number.to_string())),
        }
    }
}

/// The EVM's database. The cheatcodes have a handle on it too, as they replace it when they select a fork or go
/// back to a snapshot.
#[derive(Clone, Default)]
pub(crate) struct SharedState(pub Rc<RefCell<State>>);

impl SharedState {
    pub(crate) fn get(&self) -> State {
        self.0.borrow().clone()
    }

    pub(crate) fn set(&self, state: State) {
        self.0.replace(state);
    }
}

impl Database for SharedState {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        self.0.borrow().account(address)
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        self.0.borrow().code(hash)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        self.0.borrow().storage(address, key)
    }

    /// A test may write slots at an address, and then deploy a contract there.
    fn has_storage(&mut self, _: Address) -> Result<bool, DatabaseError> {
        Ok(false)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        self.0.borrow().block_hash(number)
    }
}
