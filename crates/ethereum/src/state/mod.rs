//! The accounts at one moment, with changes on top that are not stored yet.

mod codes;
mod commitment;
mod edits;
mod history;
mod record;

use std::{collections::BTreeMap, sync::Arc};

use alloy_primitives::{
    Address, B256, KECCAK256_EMPTY, U256,
    map::{AddressMap, B256Map, HashMap},
};
pub(crate) use codes::{CodeCache, remove_all_codes, remove_undone_codes};
pub use commitment::AccountProof;
pub(crate) use commitment::update_tries;
use pila_evm::{Account, AccountInfo, Code, Database, DatabaseError, Evm};
use pila_store::Bytes;
use record::{Record, decode_word};

use crate::{
    Error, Ledger, Result,
    keys::{self, STATE},
};

/// The chain that this one was forked from. A read that fails is an error, never a zero.
pub trait Remote: Send + Sync {
    /// An account at one of its blocks.
    fn account(&self, address: Address, block: u64) -> Result<Option<AccountInfo>>;
    /// The code of an account that [`Self::account`] has given.
    fn code(&self, hash: B256) -> Result<Code>;
    /// A slot at one of its blocks.
    fn storage(&self, address: Address, key: U256, block: u64) -> Result<U256>;
    /// The hash of one of its blocks.
    fn block_hash(&self, number: u64) -> Result<B256>;
    /// A remote that keeps to this one's present blocks, if a reorganisation can replace those. Each [`Ledger`]
    /// reads through its own pinned remote, so that no run mixes the states of two blocks of one number.
    fn pinned(&self) -> Option<Arc<dyn Remote>> {
        None
    }
}

/// The accounts of a [`Ledger`], now or earlier. It is the EVM's [`Database`], and takes changes.
#[derive(Clone)]
pub struct State {
    pub(crate) ledger: Ledger,
    /// The version of the state to read; `None` for the latest.
    version: Option<u64>,
    /// In a fork, the remote chain's block from which missing accounts are read.
    remote_block: Option<u64>,
    accounts: AddressMap<Changed>,
    codes: B256Map<Code>,
    /// Other keys with history, to be stored with the accounts.
    pub(crate) others: BTreeMap<Vec<u8>, Option<Bytes>>,
    /// What `BLOCKHASH` gives in place of the chain's own hashes.
    given_hashes: BTreeMap<u64, B256>,
    /// A hash that is not given is unknown.
    has_only_given_hashes: bool,
    /// Slots are only being overwritten, so a remote chain is not asked for what they held.
    pub(crate) is_overwriting: bool,
    /// Changes stay in memory from block to block. See [`Self::detach`].
    pub(crate) is_detached: bool,
}

#[derive(Clone)]
struct Changed {
    record: Record,
    /// The account's stored slots have been cleared.
    is_wiped: bool,
    storage: HashMap<U256, U256>,
}

impl State {
    pub(crate) fn new(ledger: Ledger, version: Option<u64>, remote_block: Option<u64>) -> Self {
        Self {
            ledger,
            version,
            remote_block,
            accounts: AddressMap::default(),
            codes: B256Map::default(),
            others: BTreeMap::new(),
            given_hashes: BTreeMap::new(),
            has_only_given_hashes: false,
            is_overwriting: false,
            is_detached: false,
        }
    }

    /// The ledger that this state reads from.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Makes `BLOCKHASH` give these, and fail for any other block.
    #[must_use]
    pub fn with_block_hashes(self, hashes: BTreeMap<u64, B256>) -> Self {
        Self { given_hashes: hashes, has_only_given_hashes: true, ..self }
    }

    /// Makes `BLOCKHASH` give these, and the chain's own for any other block.
    pub fn override_block_hashes(&mut self, hashes: BTreeMap<u64, B256>) {
        self.given_hashes.extend(hashes);
    }

    /// An EVM on this state, which polls the chain's [interrupt](crate::Chain::with_interrupt).
    pub fn into_evm(self) -> Evm<Self> {
        self.into_evm_through(|state| state)
    }

    /// [`Self::into_evm`], with another database around the state.
    pub(crate) fn into_evm_through<D: Database>(self, wrap: impl FnOnce(Self) -> D) -> Evm<D> {
        let interrupt = self.ledger.interrupt.clone();
        let spec = self.ledger.spec.clone();
        let evm = spec.impersonate_signatures(Evm::new(wrap(self)));
        match interrupt {
            Some(interrupt) => evm.with_interrupt(move |gas| Ok(interrupt(gas)?)),
            None => evm,
        }
    }

    /// An account without its code and storage.
    pub fn info(&self, address: Address) -> Result<Option<AccountInfo>> {
        match (self.own_record(address)?, self.remote_block) {
            (Some(record), _) => Ok(record.info),
            (None, Some(block)) => self.ledger.remote()?.account(address, block),
            (None, None) => Ok(None),
        }
    }

    /// An account's code, which may be empty.
    pub fn code_at(&self, address: Address) -> Result<Code> {
        self.code_with_hash(self.info(address)?.unwrap_or_default().code_hash)
    }

    /// A slot of any account.
    pub fn slot(&self, address: Address, key: U256) -> Result<U256> {
        if let Some(changed) = self.accounts.get(&address) {
            match changed.storage.get(&key) {
                Some(value) => return Ok(*value),
                None if changed.is_wiped => return Ok(U256::ZERO),
                None => {}
            }
        }
        match (self.stored(&keys::slot(address, key))?, self.remote_block) {
            (Some(value), _) => decode_word(&value),
            (None, Some(block))
                if self.own_record(address)?.is_none_or(|record| record.inherits_storage) =>
            {
                // No system contract writes this value, so each write counts as a change.
                if self.is_overwriting {
                    return Ok(U256::MAX);
                }
                self.ledger.remote()?.storage(address, key, block)
            }
            _ => Ok(U256::ZERO),
        }
    }

    /// What [`Self::set_note`] left under a name.
    pub fn note(&self, name: &[u8]) -> Result<Option<Bytes>> {
        let key = keys::note(name);
        self.others.get(&key).map_or_else(|| self.stored(&key), |value| Ok(value.clone()))
    }

    fn stored(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(STATE.get(&self.ledger.view, key, self.version)?)
    }

    /// `None` if this chain has never changed the account.
    fn own_record(&self, address: Address) -> Result<Option<Record>> {
        if let Some(changed) = self.accounts.get(&address) {
            return Ok(Some(changed.record));
        }
        self.stored(&keys::account(address))?.map(|bytes| Record::decode(&bytes)).transpose()
    }

    fn code_with_hash(&self, hash: B256) -> Result<Code> {
        if hash == KECCAK256_EMPTY {
            return Ok(Code::default());
        }
        if let Some(code) = self.codes.get(&hash) {
            return Ok(code.clone());
        }
        self.ledger.codes.get_or(hash, || match self.ledger.view.get(&keys::code(hash))? {
            Some(bytes) => Ok(Code::with_hash(bytes, hash)),
            None if self.remote_block.is_some() => self.ledger.remote()?.code(hash),
            None => Err(Error::damaged("a contract's code")),
        })
    }

    /// A remote chain cannot be asked, so its slots do not count.
    fn has_slots(&self, address: Address) -> Result<bool> {
        let changed = self.accounts.get(&address);
        if changed.is_some_and(|changed| changed.storage.values().any(|value| !value.is_zero())) {
            return Ok(true);
        }
        let view = &self.ledger.view;
        let prefix = keys::slots(address);
        let stored: Box<dyn Iterator<Item = _>> = match self.version {
            Some(version) => Box::new(STATE.scan_at(view, &prefix, version)?.into_iter().map(Ok)),
            None => Box::new(STATE.scan(view, &prefix)),
        };
        for entry in stored {
            if !self.slot(address, decode_word(&entry?.0[prefix.len()..])?)?.is_zero() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn hash_of_block(&self, number: u64) -> Result<B256> {
        match self.given_hashes.get(&number) {
            Some(hash) => return Ok(*hash),
            None if self.has_only_given_hashes => return Err(Error::HashUnknown(number)),
            None => {}
        }
        let number = number.wrapping_add_signed(self.ledger.spec().number_offset.wrapping_neg());
        if self.ledger.spec().forked_at.is_some_and(|last| number < last) {
            return self.ledger.remote()?.block_hash(number);
        }
        Ok(self.ledger.header(number)?.map(|header| header.hash()).unwrap_or_default())
    }
}

impl Ledger {
    /// Every account of the latest state, whole. In a fork, only what the fork has changed.
    pub fn accounts(&self) -> Result<BTreeMap<Address, Account>> {
        let state = self.state();
        let mut accounts = BTreeMap::new();
        for entry in STATE.scan(&self.view, &[keys::ACCOUNT]) {
            let (key, stored) = entry?;
            let address = Address::try_from(&key[1..]).map_err(|_| Error::damaged("an address"))?;
            let Some(info) = Record::decode(&stored)?.info else { continue };
            let prefix = keys::slots(address);
            let slots = STATE.scan(&self.view, &prefix).map(|entry| {
                let (key, value) = entry?;
                Ok((decode_word(&key[prefix.len()..])?, decode_word(&value)?))
            });
            let code = state.code_with_hash(info.code_hash)?;
            let storage = slots.collect::<Result<_>>()?;
            accounts.insert(
                address,
                Account { nonce: info.nonce, balance: info.balance, code, storage },
            );
        }
        Ok(accounts)
    }
}

/// Threads can share a state, to run a block in parallel.
impl Database for &State {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        Ok(self.info(address)?)
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        Ok(self.code_with_hash(hash)?)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        Ok(self.slot(address, key)?)
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        Ok(self.has_slots(address)?)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        Ok(self.hash_of_block(number)?)
    }
}

impl Database for State {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        (&*self).account(address)
    }

    fn code(&mut self, hash: B256) -> Result<Code, DatabaseError> {
        (&*self).code(hash)
    }

    fn storage(&mut self, address: Address, key: U256) -> Result<U256, DatabaseError> {
        (&*self).storage(address, key)
    }

    fn has_storage(&mut self, address: Address) -> Result<bool, DatabaseError> {
        (&*self).has_storage(address)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        (&*self).block_hash(number)
    }
}
