//! The caller's side of calls and creations, and `SELFDESTRUCT`.

use alloy_primitives::Address;

use super::{Machine, Message, Stop};
use crate::{
    CallKind,
    state::{AccountId, Mark},
    word::{self, Word},
};

/// A frame at this depth, counting from 0, cannot make a call.
const DEPTH_LIMIT: usize = 1024;

impl Machine<'_> {
    /// Prepares the machine's `callee` and returns [`Stop::Call`], or halts. Returns `Ok(0)`, the
    /// instruction's result, if the depth or the balance does not allow the call.
    #[inline(always)]
    pub(super) fn call<'w>(
        &mut self,
        kind: CallKind,
        input: impl Fn(usize) -> &'w Word,
    ) -> Result<Word, Stop> {
        let has_value = matches!(kind, CallKind::Call | CallKind::CallCode);
        let value = if has_value { input(2) } else { &Word::ZERO };
        let ranges = std::array::from_fn(|i| input(2 + usize::from(has_value) + i));
        self.prepare_call(kind, [input(0), input(1), value], ranges).map(|()| Word::ZERO)
    }

    #[inline(never)]
    fn prepare_call(
        &mut self,
        kind: CallKind,
        [asked_gas, to, value]: [&Word; 3],
        [input_at, input_len, output_at, output_len]: [&Word; 4],
    ) -> Result<(), Stop> {
        let rules = self.env.rules;
        let value = word::load(value);
        let sends_value = !word::is_zero(value);
        if sends_value {
            if kind == CallKind::Call {
                self.require_writable()?;
            }
            self.gas.charge(rules.gas.call_value.into())?;
        }
        let input = self.expand_memory(word::load(input_at), word::load(input_len))?;
        let output = self.expand_memory(word::load(output_at), word::load(output_len))?;
        let target = self.access(word::load(to), rules.gas.cold_account_surcharge())?;
        let may_create = kind == CallKind::Call && (sends_value || !rules.clear_empty_accounts);
        let mut has_paid_for_account = false;
        if may_create && self.is_absent(target) {
            self.gas.charge(rules.gas.new_account.into())?;
            has_paid_for_account = self.pay_for_account(target)?;
        }
        let delegate = self.delegate(target)?;
        let code_account = delegate.map_or(Ok(target), |it| self.access_delegate(it))?;

        let mut gas = word::to_u64(word::load(asked_gas)).unwrap_or(u64::MAX);
        if rules.retain_one_64th {
            gas = gas.min(self.all_but_one_64th());
        }
        self.gas.charge(gas)?;
        gas += if sends_value { rules.gas.stipend() } else { 0 };
        if !self.can_start(value)? {
            self.gas.give_back(gas);
            if has_paid_for_account {
                self.refill_for_account();
            }
            return Ok(());
        }

        let own = &self.message;
        let (caller, account, value) = match kind {
            CallKind::CallCode => (own.account, own.account, value),
            CallKind::DelegateCall => (own.caller, own.account, own.value),
            _ => (own.account, target, value),
        };
        let is_static = own.is_static || kind == CallKind::StaticCall;
        let is_delegated = delegate.is_some();
        self.callee = Message {
            kind,
            is_static,
            is_delegated,
            has_appended_input: false,
            has_paid_for_account,
            caller,
            account,
            code_account,
            value,
            gas,
            input,
            output,
        };
        Err(Stop::Call)
    }

    /// Charges for the account whose code a delegated account runs (EIP-7702).
    pub(crate) fn access_delegate(&mut self, delegate: Address) -> Result<AccountId, Stop> {
        let prices = &self.env.rules.gas;
        self.gas.charge(prices.warm_access.into())?;
        self.access(word::from_address(delegate), prices.cold_account_surcharge())
    }

    /// Like [`Self::call`], for `CREATE`, or with a salt for `CREATE2`.
    #[inline(never)]
    pub(super) fn create(
        &mut self,
        [value, offset, len]: [Word; 3],
        salt: Option<Word>,
    ) -> Result<Word, Stop> {
        self.require_writable()?;
        let rules = self.env.rules;
        let input = self.expand_memory(offset, len)?;
        let hashing = if salt.is_some() { rules.gas.keccak_word } else { 0 };
        self.gas.charge_words(input.len(), rules.gas.initcode_word.saturating_add(hashing))?;
        if rules.max_initcode_size.is_some_and(|limit| input.len() > limit) {
            return Err(Stop::InitCodeTooLarge);
        }
        let caller = self.message.account;
        let has_nonce = self.env.is_hooked || self.journal()[caller].info.nonce < u64::MAX;
        if !self.can_start(value)? || !has_nonce {
            return Ok(Word::ZERO);
        }
        let kind = if salt.is_some() { CallKind::Create2 } else { CallKind::Create };
        self.buffers.salt = salt.unwrap_or_default();
        self.callee = Message { kind, caller, value, input, ..Message::default() };
        // A hook may still change the creator or the init code, and with them the address.
        self.callee.has_paid_for_account = if self.env.is_hooked {
            self.pay_for_hooked_creation()?
        } else {
            self.claim_creation_address()?;
            self.pay_for_account(self.callee.account)?
        };
        let gas = if rules.retain_one_64th { self.all_but_one_64th() } else { self.gas.left() };
        self.callee.gas = gas;
        self.gas.charge(gas)?;
        Err(Stop::Call)
    }

    /// Pays for the account that the `callee` would create if the hook changed nothing. That cannot wait for
    /// the hook, because the callee's gas depends on it.
    #[cold]
    fn pay_for_hooked_creation(&mut self) -> Result<bool, Stop> {
        let creator = &self.buffers.journal[self.callee.caller].info;
        let can_start = creator.balance >= self.callee.value && creator.nonce < u64::MAX;
        if self.env.rules.gas.state.is_none() || !can_start {
            return Ok(false);
        }
        let id = self.account(self.creation_address())?;
        self.journal().mark_unjournaled(id, Mark::Accessed);
        self.pay_for_account(id)
    }

    /// The address at which the `callee`, a `CREATE` or `CREATE2`, would deploy.
    pub(crate) fn creation_address(&self) -> Address {
        let creator = &self.buffers.journal[self.callee.caller];
        if self.callee.kind == CallKind::Create2 {
            let init_code = self.memory.get(&self.callee.input);
            creator.address.create2_from_code(self.buffers.salt.to_be_bytes(), init_code)
        } else {
            creator.address.create(creator.info.nonce)
        }
    }

    /// Gives the `callee` its address, warms that, and increments the creator's nonce, which must
    /// be below its maximum.
    pub(crate) fn claim_creation_address(&mut self) -> Result<(), Stop> {
        let address = self.creation_address();
        let creator = self.callee.caller;
        let nonce = self.journal()[creator].info.nonce;
        self.journal().set_nonce(creator, nonce + 1);
        self.callee.account = self.access(word::from_address(address), 0)?;
        self.callee.code_account = self.callee.account;
        Ok(())
    }

    /// The most gas that a callee may get (EIP-150).
    #[inline]
    fn all_but_one_64th(&self) -> u64 {
        self.gas.left() - self.gas.left() / 64
    }

    /// Whether the depth and the balance allow a new frame. Either way, the previous call's return
    /// data is cleared. With a hook, the balance is checked later, once the hook has seen the call.
    #[inline]
    fn can_start(&mut self, value: Word) -> Result<bool, Stop> {
        self.check_record_limit()?;
        self.buffers.return_data.clear();
        if !word::is_zero(value) && !self.buffers.journal.can_pay(self.message.account, value) {
            return Ok(self.env.is_hooked && self.depth <= DEPTH_LIMIT);
        }
        Ok(self.depth <= DEPTH_LIMIT)
    }

    /// Always ends the frame, with [`Stop::Return`] or a halt.
    #[inline(never)]
    pub(super) fn selfdestruct(&mut self, beneficiary: Word) -> Result<Word, Stop> {
        self.require_writable()?;
        let rules = self.env.rules;
        let own = self.message.account;
        let beneficiary = self.access(beneficiary, rules.gas.cold_account_access.into())?;
        let balance = self.journal().see_balance(own);
        if (!word::is_zero(balance) || !rules.clear_empty_accounts) && self.is_absent(beneficiary) {
            self.gas.charge(rules.gas.selfdestruct_new_account.into())?;
            self.pay_for_account(beneficiary)?;
        }
        self.transfer(own, beneficiary, balance);
        let journal = self.journal();
        if journal[own].is(Mark::Created) || !rules.selfdestruct_only_new {
            if !rules.selfdestruct_keeps_balance {
                // If the account was its own beneficiary, this burns its balance.
                journal.set_balance(own, Word::ZERO);
            }
            if !journal[own].is(Mark::Destroyed) {
                journal.refund =
                    journal.refund.saturating_add(rules.gas.selfdestruct_refund.into());
            }
            journal.mark(own, Mark::Destroyed);
        }
        self.output = 0..0;
        Err(Stop::Return)
    }
}
