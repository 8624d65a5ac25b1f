//! A hook's operations on all the state that a transaction has loaded: for snapshots, for switching to another
//! chain, and for pricing a call like a transaction of its own.

use alloy_primitives::{Address, U256};

use super::HookState;
use crate::{
    AccountInfo, Code, DatabaseError,
    state::{AccountId, Mark, SlotId, Slots},
};

/// The accounts and slots that a transaction has loaded, with their present values.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct LoadedState {
    pub accounts: Vec<LoadedAccount>,
    pub slots: Vec<LoadedSlot>,
    pub transient_slots: Vec<LoadedSlot>,
}

/// See [`LoadedState`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct LoadedAccount {
    pub address: Address,
    pub info: AccountInfo,
    /// The account's code, if the transaction has changed it.
    pub new_code: Option<Code>,
    /// The transaction has created a contract here.
    pub is_created: bool,
    pub is_warm: bool,
}

/// See [`LoadedState`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct LoadedSlot {
    pub address: Address,
    pub key: U256,
    pub value: U256,
    pub is_warm: bool,
}

/// What [`HookState::isolate`] has set aside.
#[derive(Clone, Debug)]
pub struct Isolation {
    warm_accounts: Vec<bool>,
    new_accounts: Vec<AccountId>,
    /// Each slot's original value, and whether it was warm.
    slots: Vec<(U256, bool)>,
    transient_values: Vec<U256>,
}

impl HookState<'_, '_> {
    /// All that the transaction has loaded so far.
    pub fn loaded(&self) -> LoadedState {
        let journal = &self.0.buffers.journal;
        let accounts = journal.accounts().iter().map(|it| {
            let is_new = it.original.unwrap_or_default().code_hash != it.info.code_hash;
            LoadedAccount {
                address: it.address,
                info: it.info,
                new_code: is_new.then(|| it.code.clone().unwrap_or_default()),
                is_created: it.is(Mark::Created),
                is_warm: it.is(Mark::Warm),
            }
        });
        let slots = |slots: &Slots| {
            let all = slots.all().iter().map(|it| LoadedSlot {
                address: journal[it.owner].address,
                key: it.key,
                value: it.value,
                is_warm: it.warm,
            });
            all.collect()
        };
        LoadedState {
            accounts: accounts.collect(),
            slots: slots(&journal.storage),
            transient_slots: slots(&journal.transient),
        }
    }

    /// Drops the transaction's changes, reads all that it has loaded from the database again, and then applies
    /// `state`. So this goes back to an earlier [`Self::loaded`], or takes up a database that has been replaced.
    /// The logs stay.
    pub fn restore(&mut self, state: &LoadedState) -> Result<(), DatabaseError> {
        self.reload()?;
        for LoadedAccount { address, info, new_code, is_created, is_warm } in &state.accounts {
            let present = self.account(*address)?;
            if (present.balance, present.nonce) != (info.balance, info.nonce) {
                self.set_balance(*address, info.balance)?;
                self.set_nonce(*address, info.nonce)?;
            }
            if let Some(code) = new_code {
                self.set_code(*address, code.clone())?;
            }
            let id = self.load(|machine| machine.account(*address))?;
            if *is_created {
                self.0.journal().mark(id, Mark::Created);
            }
            self.set_warm(*address, *is_warm)?;
        }
        for &LoadedSlot { address, key, value, is_warm } in &state.slots {
            if self.storage(address, key)? != value {
                self.set_storage(address, key, value)?;
            }
            self.set_slot_warm(address, key, is_warm)?;
        }
        for slot in &state.transient_slots {
            let owner = self.load(|machine| machine.account(slot.address))?;
            self.0.journal().store_transient(owner, slot.key, slot.value);
        }
        Ok(())
    }

    fn reload(&mut self) -> Result<(), DatabaseError> {
        for id in AccountId::first(self.0.journal().accounts().len()) {
            let address = self.0.journal()[id].address;
            let original = self.load(|machine| machine.read(|it| it.account(address)))?;
            let info = original.unwrap_or_default();
            if self.0.journal()[id].info.code_hash != info.code_hash {
                let code = match info.has_code() {
                    true => self.load(|machine| machine.read(|it| it.code(info.code_hash)))?,
                    false => Code::default(),
                };
                self.0.journal().set_code(id, code);
            }
            let journal = self.0.journal();
            journal.set_balance(id, info.balance);
            journal.set_nonce(id, info.nonce);
            journal.unjournaled_mut(id).original = original;
            journal.clear_mark(id, Mark::Created);
            journal.clear_mark(id, Mark::Destroyed);
        }
        for id in SlotId::first(self.0.journal().storage.all().len()) {
            let journal = self.0.journal();
            let (owner, key) = (&journal[journal.storage[id].owner], journal.storage[id].key);
            let value = match (owner.original, owner.address) {
                (Some(_), address) => {
                    self.load(|machine| machine.read(|it| it.storage(address, key)))?
                }
                (None, _) => U256::ZERO,
            };
            self.0.journal().store(id, value);
            self.0.journal().storage[id].original = value;
        }
        self.0.hook_buffers().true_originals.clear();
        self.clear_transient_storage();
        self.cool_all();
        Ok(())
    }

    fn clear_transient_storage(&mut self) {
        self.0.journal().transient.all_mut().iter_mut().for_each(|slot| slot.value = U256::ZERO);
    }

    /// Makes every slot cold, and every account but the precompiles and the coinbase.
    pub fn cool_all(&mut self) {
        let env = &self.0.env;
        let coinbase = env.rules.warm_coinbase.then_some(env.coinbase);
        let journal = &mut self.0.buffers.journal;
        for id in AccountId::first(journal.accounts().len()) {
            if !journal[id].is_precompile && Some(journal[id].address) != coinbase {
                journal.clear_mark(id, Mark::Warm);
            }
        }
        SlotId::first(journal.storage.all().len()).for_each(|id| self.cool_slot(id));
    }

    /// Prices what follows like a new transaction: all is cold, transient storage is empty, no contract is new,
    /// and each slot's original value is its present one.
    pub fn isolate(&mut self) -> Isolation {
        let journal = self.0.journal();
        let is_new =
            |id: &AccountId| journal[*id].is(Mark::Created) && !journal[*id].is(Mark::Destroyed);
        let new_accounts: Vec<_> =
            AccountId::first(journal.accounts().len()).filter(is_new).collect();
        new_accounts.iter().for_each(|&id| journal.clear_mark(id, Mark::Created));
        let isolation = Isolation {
            new_accounts,
            warm_accounts: journal.accounts().iter().map(|it| it.is(Mark::Warm)).collect(),
            slots: journal.storage.all().iter().map(|it| (it.original, it.warm)).collect(),
            transient_values: journal.transient.all().iter().map(|it| it.value).collect(),
        };
        self.clear_transient_storage();
        self.cool_all();
        isolation
    }

    /// Ends an isolation. What was warm before it, or has become warm since, is warm.
    pub fn rejoin(&mut self, isolation: Isolation) {
        let Isolation { warm_accounts, new_accounts, slots, transient_values } = isolation;
        self.clear_transient_storage();
        let journal = self.0.journal();
        new_accounts.into_iter().for_each(|id| journal.mark_unjournaled(id, Mark::Created));
        let ids = AccountId::first(journal.accounts().len());
        for (id, _) in ids.zip(warm_accounts).filter(|(_, was_warm)| *was_warm) {
            journal.mark_unjournaled(id, Mark::Warm);
        }
        for (slot, (original, was_warm)) in journal.storage.all_mut().iter_mut().zip(slots) {
            slot.original = original;
            slot.warm |= was_warm;
        }
        for (slot, value) in journal.transient.all_mut().iter_mut().zip(transient_values) {
            slot.value = value;
        }
    }
}
