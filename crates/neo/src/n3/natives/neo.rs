//! `NeoToken`: balances, votes, and the GAS that holding and voting earn.

use num_bigint::{BigInt, Sign};
use pila_neo_format::Hash160;

use super::{
    NEO, Table, USUAL, gas,
    governance::{self, Candidate},
    slots::{Slot, number, stored_key},
};
use crate::{
    PublicKey, Value,
    n3::{
        engine::{Done, Flags, InteropContext, ensure},
        records,
    },
    storage::Storage,
    value::values,
};

pub(super) const ID: i32 = -5;

pub(super) const SUPPLY: Slot = Slot(ID, 11);
pub(super) const ACCOUNT: Slot = Slot(ID, 20);

pub(super) const TOTAL: u64 = 100_000_000;

/// The share of each block's GAS that goes to all holders, in percent.
const HOLDERS_SHARE: u32 = 10;

const NOTIFYING: Flags = Flags::STATES_AND_NOTIFY;

pub(super) const TABLE: Table = Table {
    name: "NeoToken",
    id: ID,
    standards: &["NEP-17", "NEP-27"],
    events: &[
        gas::TRANSFER_EVENT,
        "CandidateStateChanged(pubkey: PublicKey, registered: Boolean, votes: Integer)",
        "Vote(account: Hash160, from: PublicKey, to: PublicKey, amount: Integer)",
        "CommitteeChanged(old: Array, new: Array)",
    ],
    methods: &[
        ("symbol() String", 0, Flags::NONE, |_| Ok("NEO".into())),
        ("decimals() Integer", 0, Flags::NONE, |_| Ok(0.into())),
        ("totalSupply() Integer", USUAL, Flags::READ, |_| Ok(TOTAL.into())),
        ("balanceOf(account: Hash160) Integer", USUAL, Flags::READ, |ic| {
            let account = ic.argument(0)?;
            Ok(balance(ic.storage(), account).into())
        }),
        ("getAccountState(account: Hash160) Array", USUAL, Flags::READ, |ic| {
            let account = ic.argument(0)?;
            Ok(AccountState::read(ic.storage(), account).map(|state| state.to_value()).into())
        }),
        (gas::TRANSFER, gas::TRANSFER_PRICE, Flags::ALL, transfer),
        ("unclaimedGas(account: Hash160, end: Integer) Integer", 1 << 17, Flags::READ, |ic| {
            let (account, end): (_, u32) = (ic.argument(0)?, ic.argument(1)?);
            ensure(
                end == records::height(ic.storage()) + 1,
                "GAS can be counted only up to the next block",
            )?;
            Ok(unclaimed_gas(ic.storage(), account).into())
        }),
        ("vote(account: Hash160, voteTo: PublicKey) Boolean", 2 * USUAL, NOTIFYING, |ic| {
            let (account, candidate) = (ic.argument(0)?, ic.argument(1)?);
            Ok((ic.has_witness(account)? && vote(ic, account, candidate)?).into())
        }),
        ("registerCandidate(pubkey: PublicKey) Boolean", 0, NOTIFYING, governance::register),
        (
            "onNEP17Payment(from: Hash160, amount: Integer, data: Any)",
            0,
            NOTIFYING,
            governance::register_by_payment,
        ),
        (
            "unregisterCandidate(pubkey: PublicKey) Boolean",
            2 * USUAL,
            NOTIFYING,
            governance::unregister,
        ),
        ("getCandidates() Array", 1 << 22, Flags::READ, governance::first_candidates),
        ("getAllCandidates() InteropInterface", 1 << 22, Flags::READ, governance::all_candidates),
        ("getCandidateVote(pubKey: PublicKey) Integer", USUAL, Flags::READ, |ic| {
            let key = ic.argument(0)?;
            Ok(governance::current_votes(ic.storage(), key).unwrap_or(-1).into())
        }),
        ("getCommittee() Array", 2 * USUAL, Flags::READ, |ic| {
            Ok(Value::array(governance::committee(ic.storage())))
        }),
        ("getCommitteeAddress() Hash160", 2 * USUAL, Flags::READ, |ic| {
            Ok(governance::committee_account(ic.storage()).into())
        }),
        ("getNextBlockValidators() Array", 2 * USUAL, Flags::READ, |ic| {
            Ok(Value::array(governance::validators(&ic.engine.storage, &ic.engine.env.settings)))
        }),
        ("getGasPerBlock() Integer", USUAL, Flags::READ, |ic| {
            Ok(governance::gas_per_block(ic.storage()).into())
        }),
        (
            "setGasPerBlock(gasPerBlock: Integer)",
            USUAL,
            Flags::STATES,
            governance::set_gas_per_block,
        ),
        ("getRegisterPrice() Integer", USUAL, Flags::READ, |ic| {
            Ok(governance::REGISTER_PRICE.number(ic.storage()).into())
        }),
        (
            "setRegisterPrice(registerPrice: Integer)",
            USUAL,
            Flags::STATES,
            governance::set_register_price,
        ),
    ],
};

#[derive(Default)]
struct AccountState {
    balance: i64,
    /// The block up to which the account's GAS has been paid. `reward_per_vote` is its candidate's
    /// cumulative reward at that point.
    height: u32,
    vote: Option<PublicKey>,
    reward_per_vote: BigInt,
}

impl AccountState {
    fn read(storage: &Storage, account: Hash160) -> Option<Self> {
        ACCOUNT.record(storage, &account.0, |fields| {
            let [balance, height, vote, reward] = fields else { return None };
            let vote = vote.bytes().and_then(stored_key);
            Some(Self {
                balance: number(balance)?,
                height: number(height)?,
                vote,
                reward_per_vote: reward.integer()?,
            })
        })
    }

    fn to_value(&self) -> Value {
        Value::Struct(values![self.balance, self.height, self.vote, self.reward_per_vote.clone()])
    }

    fn write(&self, storage: &mut Storage, account: Hash160) -> Done {
        if self.balance == 0 {
            ACCOUNT.remove(storage, &account.0);
            Ok(())
        } else {
            ACCOUNT.set_record(storage, &account.0, &self.to_value())
        }
    }

    /// The GAS that the account has earned, and not been paid, before block `end`.
    fn earnings(&self, storage: &Storage, end: u32) -> BigInt {
        if self.height >= end {
            return BigInt::ZERO;
        }
        let for_holding =
            governance::gas_generated(storage, self.height..end) * self.balance * HOLDERS_SHARE
                / 100
                / TOTAL;
        let gain = self.vote.map_or(BigInt::ZERO, |key| {
            governance::reward_per_vote(storage, key) - &self.reward_per_vote
        });
        for_holding + gain * self.balance / governance::VOTE_SCALE
    }

    /// Marks the account as paid up to the current block, and returns the GAS that the caller must
    /// mint for it.
    fn claim_gas(&mut self, ic: &mut InteropContext<'_>) -> Done<BigInt> {
        let index = ic.engine.block()?.index;
        let earned = self.earnings(ic.storage(), index);
        self.height = index;
        if let Some(key) = self.vote {
            self.reward_per_vote = governance::reward_per_vote(ic.storage(), key);
        }
        Ok(earned)
    }
}

pub(crate) fn balance(storage: &Storage, account: Hash160) -> BigInt {
    AccountState::read(storage, account).unwrap_or_default().balance.into()
}

pub(crate) fn unclaimed_gas(storage: &Storage, account: Hash160) -> BigInt {
    AccountState::read(storage, account)
        .map_or(BigInt::ZERO, |state| state.earnings(storage, records::height(storage) + 1))
}

/// Changes a balance and the votes that go with it. Gives the GAS that the account is owed.
fn credit(ic: &mut InteropContext<'_>, account: Hash160, amount: i64) -> Done<BigInt> {
    let mut state = AccountState::read(ic.storage(), account).unwrap_or_default();
    let earned = state.claim_gas(ic)?;
    state.balance += amount;
    ensure(state.balance >= 0, "the account has too little NEO")?;
    state.vote.map_or(Ok(()), |key| governance::add_votes(ic.storage(), key, amount))?;
    state.write(ic.storage(), account).map(|()| earned)
}

fn pay_later(ic: &mut InteropContext<'_>, account: Hash160, earned: BigInt) {
    if earned.sign() == Sign::Plus {
        ic.then(move |ic| gas::mint(ic, account, earned, true));
    }
}

fn transfer(ic: &mut InteropContext<'_>) -> Done<Value> {
    let Some((from, to, amount)) = gas::authorized_transfer(ic, balance)? else {
        return Ok(false.into());
    };
    // A transfer that moves nothing still claims the sender's GAS.
    let moved = i64::try_from(&amount).ok().filter(|_| from != to).unwrap_or(0);
    let senders = credit(ic, from, -moved)?;
    let receivers = if moved > 0 { credit(ic, to, moved)? } else { BigInt::ZERO };
    let data = ic.argument(3)?;
    gas::post_transfer(ic, *NEO, [Some(from), Some(to)], amount, Some(data))?;
    pay_later(ic, from, senders);
    pay_later(ic, to, receivers);
    Ok(true.into())
}

/// Returns false if the account has no NEO, or the key is not a candidate's.
pub(super) fn vote(
    ic: &mut InteropContext<'_>,
    account: Hash160,
    candidate: Option<PublicKey>,
) -> Done<bool> {
    let stands = candidate
        .is_none_or(|key| Candidate::read(ic.storage(), key).is_some_and(|it| it.is_registered));
    let Some(mut state) = AccountState::read(ic.storage(), account).filter(|_| stands) else {
        return Ok(false);
    };
    let earned = state.claim_gas(ic)?;
    let before = state.vote;
    let storage = ic.storage();
    before.map_or(Ok(()), |key| governance::add_votes(storage, key, -state.balance))?;
    candidate.map_or(Ok(()), |key| governance::add_votes(storage, key, state.balance))?;
    state.vote = candidate;
    state.reward_per_vote =
        candidate.map_or(BigInt::ZERO, |key| governance::reward_per_vote(storage, key));
    state.write(storage, account)?;
    ic.emit(*NEO, "Vote", values![account, before, candidate, state.balance])?;
    pay_later(ic, account, earned);
    Ok(true)
}

pub(super) fn initialize(ic: &mut InteropContext<'_>, holder: Hash160) -> Done {
    governance::initialize(ic)?;
    SUPPLY.set_integer(ic.storage(), &[], TOTAL);
    credit(ic, holder, TOTAL as i64)?;
    gas::post_transfer(ic, *NEO, [None, Some(holder)], TOTAL.into(), None)
}

/// Moves NEO in the genesis block.
pub(super) fn grant(ic: &mut InteropContext<'_>, from: Hash160, to: Hash160, amount: u64) -> Done {
    let moved = amount.min(TOTAL + 1) as i64;
    credit(ic, from, -moved)?;
    credit(ic, to, moved)?;
    gas::post_transfer(ic, *NEO, [Some(from), Some(to)], amount.into(), None)
}

/// Gives an account this much NEO, with the votes that go with it, and pays it the GAS that it has
/// earned. No other account changes, so the balances may then not add up to [`TOTAL`].
pub(crate) fn set_balance(ic: &mut InteropContext<'_>, account: Hash160, amount: &BigInt) -> Done {
    ensure(*amount <= TOTAL.into(), "there are only 100,000,000 NEO")?;
    let gain = amount - balance(ic.storage(), account);
    let earned = credit(ic, account, i64::try_from(&gain).unwrap_or_default())?;
    gas::mint(ic, account, earned, false)
}
