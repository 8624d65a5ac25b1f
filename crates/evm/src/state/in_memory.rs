//! State held in maps.

use alloy_primitives::{
    Address, B256, KECCAK256_EMPTY, U256, keccak256,
    map::{AddressMap, B256Map, HashMap},
};

use crate::{AccountChange, AccountInfo, Code, Database, DatabaseError};

/// A whole account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// Transactions sent, or contracts created.
    pub nonce: u64,
    /// In wei.
    pub balance: U256,
    /// Empty unless it is a contract, or delegated.
    pub code: Code,
    /// Its slots. One that is missing holds zero.
    pub storage: HashMap<U256, U256>,
}

impl Account {
    /// An account that only holds ether.
    pub fn with_balance(balance: U256) -> Self {
        Self { balance, ..Self::default() }
    }

    /// A deployed contract.
    pub fn with_code(code: impl Into<Code>) -> Self {
        Self { nonce: 1, code: code.into(), ..Self::default() }
    }
}

/// A [`Database`] in memory. Threads can read one through `&` or `Arc`.
#[derive(Clone, Debug, Default)]
pub struct InMemoryDatabase {
    /// With a copy of each one's code hash, which spares a read the cache miss on its code.
    accounts: AddressMap<(Account, B256)>,
    /// With the number of accounts that have each.
    codes: B256Map<(Code, usize)>,
    block_hashes: HashMap<u64, B256>,
}

impl InMemoryDatabase {
    /// No accounts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts `account` in place of whatever was at `address`.
    pub fn insert(&mut self, address: Address, mut account: Account) {
        self.remove(address);
        account.storage.retain(|_, value| !value.is_zero());
        let hash = account.code.hash();
        self.codes.entry(hash).or_insert_with(|| (account.code.clone(), 0)).1 += 1;
        self.accounts.insert(address, (account, hash));
    }

    /// Takes the account at `address` out.
    pub fn remove(&mut self, address: Address) -> Option<Account> {
        let (account, hash) = self.accounts.remove(&address)?;
        match self.codes.get_mut(&hash) {
            Some((_, users)) if *users > 1 => *users -= 1,
            _ => drop(self.codes.remove(&hash)),
        }
        Some(account)
    }

    /// The account at `address`.
    #[inline]
    pub fn get(&self, address: Address) -> Option<&Account> {
        self.accounts.get(&address).map(|(account, _)| account)
    }

    /// Every account, in no order.
    pub fn accounts(&self) -> impl Iterator<Item = (Address, &Account)> {
        self.accounts.iter().map(|(address, (account, _))| (*address, account))
    }

    /// Sets what `BLOCKHASH` gives for a block. Otherwise that is the Keccak-256 hash of its number
    /// in decimal, as in Ethereum's state tests.
    pub fn set_block_hash(&mut self, number: u64, hash: B256) {
        self.block_hashes.insert(number, hash);
    }

    /// Applies a transaction's changes.
    pub fn commit(&mut self, changes: &[AccountChange]) {
        for change in changes {
            let Some(after) = change.after else {
                self.remove(change.address);
                continue;
            };
            let account = match self.accounts.get_mut(&change.address) {
                Some((account, _)) if change.code.is_none() => account,
                _ => self.set_code(change.address, change.code.clone()),
            };
            (account.nonce, account.balance) = (after.nonce, after.balance);
            for slot in &change.storage {
                if slot.after.is_zero() {
                    account.storage.remove(&slot.key);
                } else {
                    account.storage.insert(slot.key, slot.after);
                }
            }
        }
    }

    /// Replaces an account by one with its storage and this code, where `None` is no code.
    fn set_code(&mut self, address: Address, code: Option<Code>) -> &mut Account {
        let old = self.remove(address);
        let hash = code.as_ref().map_or(KECCAK256_EMPTY, Code::hash);
        let (code, users) = self.codes.entry(hash).or_insert_with(|| (code.unwrap_or_default(), 0));
        *users += 1;
        let storage = old.map(|old| old.storage).unwrap_or_default();
        let account = Account { nonce: 0, balance: U256::ZERO, code: code.clone(), storage };
        &mut self.accounts.entry(address).insert_entry((account, hash)).into_mut().0
    }
}

impl FromIterator<(Address, Account)> for InMemoryDatabase {
    fn from_iter<I: IntoIterator<Item = (Address, Account)>>(accounts: I) -> Self {
        let mut database = Self::new();
        accounts.into_iter().for_each(|(address, account)| database.insert(address, account));
        database
    }
}

impl Database for &InMemoryDatabase {
    #[inline]
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        Ok(self.accounts.get(&address).map(|(account, code_hash)| AccountInfo {
            nonce: account.nonce,
            balance: account.balance,
            code_hash: *code_hash,
        }))
    }

    #[inline]
    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        let code = self.codes.get(&hash).map(|(code, _)| code.clone());
        code.ok_or_else(|| DatabaseError::new(format!("no code has the hash {hash}")))
    }

    #[inline]
    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        let value = self.get(address).and_then(|account| account.storage.get(&key));
        Ok(value.copied().unwrap_or_default())
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        Ok(self.get(address).is_some_and(|account| !account.storage.is_empty()))
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        let known = self.block_hashes.get(&number).copied();
        Ok(known.unwrap_or_else(|| keccak256(number.to_string())))
    }
}
