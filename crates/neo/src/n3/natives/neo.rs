//! The NEO token: balances, votes, and the GAS that holding and voting earn.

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

const SUPPLY: Slot = Slot(ID, 11);
const ACCOUNT: Slot = Slot(ID, 20);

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
        ("balanceOf(account: Hash160) Integer", USUAL, Flags::READ, |turn| {
            let account = turn.argument(0)?;
            Ok(balance(turn.storage(), account).into())
        }),
        ("getAccountState(account: Hash160) Array", USUAL, Flags::READ, |turn| {
            let account = turn.argument(0)?;
            Ok(Holding::read(turn.storage(), account).map(|holding| holding.to_value()).into())
        }),
        (gas::TRANSFER, gas::TRANSFER_PRICE, Flags::ALL, transfer),
        ("unclaimedGas(account: Hash160, end: Integer) Integer", 1 << 17, Flags::READ, |turn| {
            let (account, end): (_, u32) = (turn.argument(0)?, turn.argument(1)?);
            ensure(
                end == records::height(turn.storage()) + 1,
                "GAS can be counted only up to the next block",
            )?;
            Ok(unclaimed_gas(turn.storage(), account).into())
        }),
        ("vote(account: Hash160, voteTo: PublicKey) Boolean", 2 * USUAL, NOTIFYING, |turn| {
            let (account, candidate) = (turn.argument(0)?, turn.argument(1)?);
            Ok((turn.has_witness(account)? && vote(turn, account, candidate)?).into())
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
        ("getCandidateVote(pubKey: PublicKey) Integer", USUAL, Flags::READ, |turn| {
            let key = turn.argument(0)?;
            Ok(governance::present_votes(turn.storage(), key).unwrap_or(-1).into())
        }),
        ("getCommittee() Array", 2 * USUAL, Flags::READ, |turn| {
            Ok(Value::array(governance::committee(turn.storage())))
        }),
        ("getCommitteeAddress() Hash160", 2 * USUAL, Flags::READ, |turn| {
            Ok(governance::committee_account(turn.storage()).into())
        }),
        ("getNextBlockValidators() Array", 2 * USUAL, Flags::READ, |turn| {
            Ok(Value::array(governance::validators(
                &turn.engine.storage,
                &turn.engine.env.settings,
            )))
        }),
        ("getGasPerBlock() Integer", USUAL, Flags::READ, |turn| {
            Ok(governance::gas_per_block(turn.storage()).into())
        }),
        (
            "setGasPerBlock(gasPerBlock: Integer)",
            USUAL,
            Flags::STATES,
            governance::set_gas_per_block,
        ),
        ("getRegisterPrice() Integer", USUAL, Flags::READ, |turn| {
            Ok(governance::REGISTER_PRICE.number(turn.storage()).into())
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
struct Holding {
    balance: i64,
    /// Its GAS is paid up to this block, and up to this reward for a vote.
    height: u32,
    vote: Option<PublicKey>,
    reward_per_vote: BigInt,
}

impl Holding {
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

    /// The GAS that it has earned before a block.
    fn earnings(&self, storage: &Storage, end: u32) -> BigInt {
        if self.height >= end {
            return BigInt::ZERO;
        }
        let for_holding =
            governance::gas_made(storage, self.height..end) * self.balance * HOLDERS_SHARE
                / 100
                / TOTAL;
        let gain = self.vote.map_or(BigInt::ZERO, |key| {
            governance::reward_per_vote(storage, key) - &self.reward_per_vote
        });
        for_holding + gain * self.balance / governance::VOTE_SCALE
    }

    /// Counts it as paid up to the running block, and gives what it is owed.
    fn settle(&mut self, turn: &mut InteropContext<'_>) -> Done<BigInt> {
        let index = turn.engine.block()?.index;
        let earned = self.earnings(turn.storage(), index);
        self.height = index;
        if let Some(key) = self.vote {
            self.reward_per_vote = governance::reward_per_vote(turn.storage(), key);
        }
        Ok(earned)
    }
}

fn balance(storage: &Storage, account: Hash160) -> BigInt {
    Holding::read(storage, account).unwrap_or_default().balance.into()
}

pub(crate) fn unclaimed_gas(storage: &Storage, account: Hash160) -> BigInt {
    Holding::read(storage, account)
        .map_or(BigInt::ZERO, |holding| holding.earnings(storage, records::height(storage) + 1))
}

/// Changes a balance and the votes that go with it. Gives the GAS that the account is owed.
fn credit(turn: &mut InteropContext<'_>, account: Hash160, amount: i64) -> Done<BigInt> {
    let mut holding = Holding::read(turn.storage(), account).unwrap_or_default();
    let earned = holding.settle(turn)?;
    holding.balance += amount;
    ensure(holding.balance >= 0, "the account has too little NEO")?;
    holding.vote.map_or(Ok(()), |key| governance::add_votes(turn.storage(), key, amount))?;
    holding.write(turn.storage(), account).map(|()| earned)
}

fn pay_later(turn: &mut InteropContext<'_>, account: Hash160, earned: BigInt) {
    if earned.sign() == Sign::Plus {
        turn.then(move |turn| gas::mint(turn, account, earned, true));
    }
}

fn transfer(turn: &mut InteropContext<'_>) -> Done<Value> {
    let Some((from, to, amount)) = gas::authorized_transfer(turn, balance)? else {
        return Ok(false.into());
    };
    // A transfer that moves nothing still claims the sender's GAS.
    let moved = i64::try_from(&amount).ok().filter(|_| from != to).unwrap_or(0);
    let senders = credit(turn, from, -moved)?;
    let receivers = if moved > 0 { credit(turn, to, moved)? } else { BigInt::ZERO };
    let data = turn.argument(3)?;
    gas::announce(turn, *NEO, [Some(from), Some(to)], amount, Some(data))?;
    pay_later(turn, from, senders);
    pay_later(turn, to, receivers);
    Ok(true.into())
}

/// Gives false if the account has no NEO, or the key is no candidate's.
pub(super) fn vote(
    turn: &mut InteropContext<'_>,
    account: Hash160,
    candidate: Option<PublicKey>,
) -> Done<bool> {
    let stands = candidate
        .is_none_or(|key| Candidate::read(turn.storage(), key).is_some_and(|it| it.is_registered));
    let Some(mut holding) = Holding::read(turn.storage(), account).filter(|_| stands) else {
        return Ok(false);
    };
    let (earned, before, storage) = (holding.settle(turn)?, holding.vote, turn.storage());
    before.map_or(Ok(()), |key| governance::add_votes(storage, key, -holding.balance))?;
    candidate.map_or(Ok(()), |key| governance::add_votes(storage, key, holding.balance))?;
    holding.vote = candidate;
    holding.reward_per_vote =
        candidate.map_or(BigInt::ZERO, |key| governance::reward_per_vote(storage, key));
    holding.write(storage, account)?;
    turn.emit(*NEO, "Vote", values![account, before, candidate, holding.balance])?;
    pay_later(turn, account, earned);
    Ok(true)
}

pub(super) fn initialize(turn: &mut InteropContext<'_>, holder: Hash160) -> Done {
    governance::initialize(turn)?;
    SUPPLY.set_integer(turn.storage(), &[], TOTAL);
    credit(turn, holder, TOTAL as i64)?;
    gas::announce(turn, *NEO, [None, Some(holder)], TOTAL.into(), None)
}

/// Moves NEO in the genesis block.
pub(super) fn grant(
    turn: &mut InteropContext<'_>,
    from: Hash160,
    to: Hash160,
    amount: u64,
) -> Done {
    let moved = amount.min(TOTAL + 1) as i64;
    credit(turn, from, -moved)?;
    credit(turn, to, moved)?;
    gas::announce(turn, *NEO, [Some(from), Some(to)], amount.into(), None)
}
