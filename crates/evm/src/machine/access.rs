//! Reading accounts and code, from the journal or else the database.
//!
//! A cold access is paid for before the database is asked, so that a frame which cannot afford a
//! read never makes it. The block's access list depends on that.

use alloy_primitives::Address;

use super::{Machine, Stop};
use crate::{
    Code, Database, DatabaseError,
    precompiles::PrecompileStatus,
    state::{AccountId, Mark},
    table::Vacancy,
    word::{self, Word},
};

impl Machine<'_> {
    #[inline(always)]
    pub(crate) fn read<T>(
        &mut self,
        query: impl FnOnce(&mut dyn Database) -> Result<T, DatabaseError>,
    ) -> Result<T, Stop> {
        query(self.database).map_err(|error| self.fail(error))
    }

    /// Finds an account, without warming it or charging for it.
    #[inline]
    pub(crate) fn account(&mut self, address: Address) -> Result<AccountId, Stop> {
        self.journal().find(address).or_else(|at| self.load_account(at, address, 0))
    }

    /// Warms an account, for `surcharge` gas if it was cold.
    #[inline]
    pub(crate) fn access(&mut self, address: Word, surcharge: u64) -> Result<AccountId, Stop> {
        let address = word::to_address(address);
        let id = match self.journal().find(address) {
            Ok(id) if self.journal()[id].is(Mark::Warm) => {
                self.journal().mark_unjournaled(id, Mark::Accessed);
                return Ok(id);
            }
            Ok(id) => self.gas.charge(surcharge).map(|()| id)?,
            Err(at) => self.load_account(at, address, surcharge)?,
        };
        self.journal().mark(id, Mark::Warm);
        self.journal().mark_unjournaled(id, Mark::Accessed);
        self.check_record_limit()?;
        Ok(id)
    }

    #[inline(never)]
    fn load_account(
        &mut self,
        at: Vacancy,
        address: Address,
        surcharge: u64,
    ) -> Result<AccountId, Stop> {
        let rules = self.env.rules;
        let PrecompileStatus { is_precompile, is_warm } =
            self.env.precompiles.status(rules, address);
        let warm =
            !rules.access_lists || is_warm || (rules.warm_coinbase && address == self.env.coinbase);
        if !warm {
            self.gas.charge(surcharge)?;
        }
        // `read` would move the account into a result of another layout, which stalls the processor.
        match self.database.account(address) {
            Ok(info) => Ok(self.journal().insert(at, address, info, is_precompile, warm)),
            Err(error) => Err(self.fail(error)),
        }
    }

    /// Loads the account's code. Returns `None` if it has none.
    #[inline]
    pub(crate) fn code(&mut self, id: AccountId) -> Result<Option<&Code>, Stop> {
        let account = &self.buffers.journal[id];
        if !account.info.has_code() {
            return Ok(None);
        }
        if account.code.is_none() {
            let hash = account.info.code_hash;
            // Translations are shared by hash, so a wrong one would run another contract's code.
            let is_wrong = |code: &Code| {
                DatabaseError::new(format!(
                    "the code given for the hash {hash} has the hash {}",
                    code.hash()
                ))
            };
            let code = self.read(|database| {
                database.code(hash).and_then(|code| {
                    if code.hash() == hash { Ok(code) } else { Err(is_wrong(&code)) }
                })
            })?;
            self.journal().unjournaled_mut(id).code = Some(code);
        }
        Ok(self.buffers.journal[id].code.as_ref())
    }

    /// The account to which this one has delegated its code, if any (EIP-7702).
    #[inline]
    pub(crate) fn delegate(&mut self, id: AccountId) -> Result<Option<Address>, Stop> {
        if !self.env.rules.delegation {
            return Ok(None);
        }
        Ok(self.code(id)?.and_then(Code::delegate))
    }

    /// Whether sending ether to the account would create it, which costs extra gas.
    pub(crate) fn is_absent(&self, id: AccountId) -> bool {
        let account = &self.buffers.journal[id];
        if self.env.rules.clear_empty_accounts {
            account.info.is_empty()
        } else {
            !account.exists()
        }
    }

    /// Whether the account has a nonce, code or storage, so that no contract may be created at it
    /// (EIP-684, EIP-7610).
    pub(crate) fn has_collision(&mut self, id: AccountId) -> Result<bool, Stop> {
        let account = &self.buffers.journal[id];
        let address = account.address;
        let is_stored = account.original.is_some();
        Ok(account.info.nonce != 0
            || account.info.has_code()
            || (is_stored && self.read(|database| database.has_storage(address))?))
    }

    #[inline(never)]
    pub(super) fn balance(&mut self, address: Word) -> Result<Word, Stop> {
        let id = self.access(address, self.env.rules.gas.cold_account_surcharge())?;
        Ok(self.journal().see_balance(id))
    }

    #[inline(never)]
    pub(super) fn code_size(&mut self, address: Word) -> Result<Word, Stop> {
        let id = self.access(address, self.env.rules.gas.cold_account_surcharge())?;
        Ok(word::from_usize(self.code(id)?.map_or(0, |code| code.bytes().len())))
    }

    #[inline(never)]
    pub(super) fn code_hash(&mut self, address: Word) -> Result<Word, Stop> {
        let id = self.access(address, self.env.rules.gas.cold_account_surcharge())?;
        let info = &self.journal()[id].info;
        Ok(if info.is_empty() { Word::ZERO } else { info.code_hash.into() })
    }

    #[inline(never)]
    pub(super) fn copy_account_code(
        &mut self,
        [address, to, from, len]: [Word; 4],
    ) -> Result<(), Stop> {
        let target = self.expand_for_copy(to, len)?;
        let id = self.access(address, self.env.rules.gas.cold_account_surcharge())?;
        self.code(id)?;
        let code = self.buffers.journal[id].code.as_ref().map_or(&[][..], |code| code.bytes());
        self.memory.copy_in(&target, code, from);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn block_hash(&mut self, number: Word) -> Result<Word, Stop> {
        match self.block_number().checked_sub(number).and_then(word::to_u64) {
            Some(1..=256) => {
                Ok(self.read(|database| database.block_hash(number.saturating_to()))?.into())
            }
            _ => Ok(Word::ZERO),
        }
    }
}
