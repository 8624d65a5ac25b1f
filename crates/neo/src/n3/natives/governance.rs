//! The NEO token's candidates and committee, and the GAS that each block makes.

use std::ops::Range;

use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash160, hash160};
use pila_neovm::DATOSHI_PER_GAS;

use super::{
    GAS, NEO, gas,
    neo::{ID, TOTAL},
    policy, require_committee,
    slots::{Slot, number, stored_key},
};
use crate::{
    PublicKey, Value,
    n3::{
        Settings, StorageIterator,
        engine::{Done, FindOptions, InteropContext, Object, ensure},
        records,
    },
    storage::Storage,
    value::values,
};

/// The NEO of all who vote.
const TURNOUT: Slot = Slot(ID, 1);
pub(super) const REGISTER_PRICE: Slot = Slot(ID, 13);
/// The members with their votes, the most voted first.
const COMMITTEE: Slot = Slot(ID, 14);
/// By candidate: all that one NEO voting for it has earned, times [`VOTE_SCALE`].
const REWARD_PER_VOTE: Slot = Slot(ID, 23);
/// By the block from which it holds.
const GAS_PER_BLOCK: Slot = Slot(ID, 29);
const CANDIDATE: Slot = Slot(ID, 33);

pub(super) const VOTE_SCALE: u64 = 100_000_000;

/// Shares of each block's GAS, in percent.
const COMMITTEE_SHARE: u64 = 10;
const VOTERS_SHARE: u64 = 80;

/// With a smaller turnout, the standby committee stays.
const LEAST_TURNOUT: u64 = TOTAL / 5;

#[derive(Default)]
pub(super) struct Candidate {
    pub is_registered: bool,
    pub votes: i64,
}

impl Candidate {
    pub(super) fn read(storage: &Storage, key: PublicKey) -> Option<Self> {
        CANDIDATE.record(storage, key.as_bytes(), |fields| {
            Some(Self {
                is_registered: *fields.first()? == true.into(),
                votes: number(fields.get(1)?)?,
            })
        })
    }

    /// One that has withdrawn is kept for as long as it has votes.
    fn write(&self, storage: &mut Storage, key: PublicKey) -> Done {
        if self.is_registered || self.votes != 0 {
            return CANDIDATE.set_record(
                storage,
                key.as_bytes(),
                &Value::Struct(values![self.is_registered, self.votes]),
            );
        }
        REWARD_PER_VOTE.remove(storage, key.as_bytes());
        CANDIDATE.remove(storage, key.as_bytes());
        Ok(())
    }
}

pub(super) fn initialize(turn: &mut InteropContext<'_>) -> Done {
    let (standby, storage) = (turn.engine.env.settings.committee.clone(), turn.storage());
    TURNOUT.set_integer(storage, &[], 0);
    GAS_PER_BLOCK.set_integer(storage, &0_u32.to_be_bytes(), 5 * DATOSHI_PER_GAS);
    REGISTER_PRICE.set_integer(storage, &[], 1_000 * DATOSHI_PER_GAS);
    COMMITTEE.set_record(storage, &[], &with_votes(standby.into_iter().map(|key| (key, 0))))
}

fn with_votes(members: impl IntoIterator<Item = (PublicKey, i64)>) -> Value {
    Value::array(members.into_iter().map(|(key, votes)| Value::Struct(values![key, votes])))
}

pub(super) fn add_votes(storage: &mut Storage, key: PublicKey, votes: i64) -> Done {
    let mut candidate = Candidate::read(storage, key).unwrap_or_default();
    candidate.votes += votes;
    TURNOUT.add(storage, &[], &votes.into());
    candidate.write(storage, key)
}

/// `None` unless the key is a registered candidate's.
pub(super) fn present_votes(storage: &Storage, key: PublicKey) -> Option<i64> {
    Candidate::read(storage, key).filter(|it| it.is_registered).map(|it| it.votes)
}

pub(super) fn reward_per_vote(storage: &Storage, key: PublicKey) -> BigInt {
    REWARD_PER_VOTE.integer(storage, key.as_bytes())
}

/// Gives false unless the key's account has agreed.
fn set_registered(
    turn: &mut InteropContext<'_>,
    key: PublicKey,
    is_registered: bool,
) -> Done<bool> {
    if !turn.has_witness(key.account(Dialect::N3))? {
        return Ok(false);
    }
    let candidate = Candidate::read(turn.storage(), key).unwrap_or_default();
    if candidate.is_registered != is_registered {
        Candidate { is_registered, ..candidate }.write(turn.storage(), key)?;
        turn.emit(*NEO, "CandidateStateChanged", values![key, is_registered, candidate.votes])?;
    }
    Ok(true)
}

pub(super) fn register(turn: &mut InteropContext<'_>) -> Done<Value> {
    let (key, price) = (turn.argument(0)?, REGISTER_PRICE.number(turn.storage()));
    turn.vm.charge_datoshi(price)?;
    set_registered(turn, key, true).map(Value::from)
}

pub(super) fn register_by_payment(turn: &mut InteropContext<'_>) -> Done<Value> {
    let (_, amount): (Hash160, BigInt) = (turn.argument(0)?, turn.argument(1)?);
    ensure(turn.frame().caller == Some(*GAS), "only GAS is accepted")?;
    ensure(
        amount == REGISTER_PRICE.integer(turn.storage(), &[]),
        "the amount is not the price of registering",
    )?;
    let key = turn.argument(2)?;
    ensure(set_registered(turn, key, true)?, "the candidate has not signed")?;
    gas::burn(turn, *NEO, amount).map(Value::from)
}

pub(super) fn unregister(turn: &mut InteropContext<'_>) -> Done<Value> {
    let key = turn.argument(0)?;
    set_registered(turn, key, false).map(Value::from)
}

pub(super) fn set_register_price(turn: &mut InteropContext<'_>) -> Done<Value> {
    let price: i64 = turn.argument(0)?;
    ensure(price > 0, "the price must be more than nothing")?;
    require_committee(turn)?;
    REGISTER_PRICE.set_integer(turn.storage(), &[], price);
    Ok(Value::Null)
}

/// Those that are registered and not blocked, with their votes.
pub(crate) fn candidates(storage: &Storage) -> impl Iterator<Item = (PublicKey, i64)> {
    storage.scan(&CANDIDATE.key(&[]), false).filter_map(|(key, _)| {
        let key = stored_key(Slot::rest(&key))?;
        let candidate = Candidate::read(storage, key)?;
        (candidate.is_registered && !policy::is_blocked(storage, key.account(Dialect::N3)))
            .then_some((key, candidate.votes))
    })
}

pub(super) fn first_candidates(turn: &mut InteropContext<'_>) -> Done<Value> {
    Ok(with_votes(candidates(turn.storage()).take(256)))
}

pub(super) fn all_candidates(turn: &mut InteropContext<'_>) -> Done<Value> {
    let storage = &turn.engine.storage;
    let keys = candidates(storage).map(|(key, _)| CANDIDATE.key(key.as_bytes()));
    let entries = keys.filter_map(|key| storage.get(&key).map(|value| (key, value)));
    let options = FindOptions::REMOVE_PREFIX | FindOptions::DESERIALIZE | FindOptions::PICK_FIELD_1;
    let iterator = StorageIterator::over(entries, CANDIDATE.key(&[]), options);
    turn.engine.add_object(Object::Iterator(iterator))
}

fn members(storage: &Storage) -> Vec<(PublicKey, i64)> {
    let member = |value: &Value| {
        let [key, votes] = value.items()? else { return None };
        Some((stored_key(key.bytes()?)?, number(votes)?))
    };
    COMMITTEE
        .record(storage, &[], |members| members.iter().map(member).collect())
        .unwrap_or_default()
}

fn sorted_keys(members: Vec<(PublicKey, i64)>, count: usize) -> Vec<PublicKey> {
    let mut keys: Vec<_> = members.into_iter().take(count).map(|(key, _)| key).collect();
    keys.sort_unstable();
    keys
}

pub(crate) fn committee(storage: &Storage) -> Vec<PublicKey> {
    sorted_keys(members(storage), usize::MAX)
}

/// That of a majority of the committee.
pub(crate) fn committee_account(storage: &Storage) -> Hash160 {
    let keys = committee(storage);
    hash160(&PublicKey::multisig_script(keys.len() / 2 + 1, &keys))
}

pub(crate) fn validators(storage: &Storage, settings: &Settings) -> Vec<PublicKey> {
    sorted_keys(members(storage), settings.validator_count)
}

fn is_election(index: u32, settings: &Settings) -> bool {
    (index as usize).is_multiple_of(settings.committee.len())
}

/// Those who sign the block after the one with this index, which is the next.
pub(crate) fn next_validators(
    storage: &Storage,
    settings: &Settings,
    index: u32,
) -> Vec<PublicKey> {
    sorted_keys(
        if is_election(index, settings) { elect(storage, settings) } else { members(storage) },
        settings.validator_count,
    )
}

fn elect(storage: &Storage, settings: &Settings) -> Vec<(PublicKey, i64)> {
    let mut standing: Vec<_> = candidates(storage).collect();
    if TURNOUT.number(storage) < LEAST_TURNOUT || standing.len() < settings.committee.len() {
        let votes =
            |key| standing.iter().find(|(own, _)| *own == key).map_or(0, |(_, votes)| *votes);
        return settings.committee.iter().map(|&key| (key, votes(key))).collect();
    }
    standing.sort_unstable_by_key(|&(key, votes)| (-votes, key));
    standing.truncate(settings.committee.len());
    standing
}

pub(super) fn refresh_committee(turn: &mut InteropContext<'_>) -> Done {
    let settings = turn.engine.env.settings.clone();
    if !is_election(turn.engine.block()?.index, &settings) {
        return Ok(());
    }
    let (old, new) = (members(turn.storage()), elect(turn.storage(), &settings));
    let [old_keys, new_keys] =
        [&old, &new].map(|members| Value::array(members.iter().map(|(key, _)| *key)));
    COMMITTEE.set_record(turn.storage(), &[], &with_votes(new))?;
    if old_keys == new_keys {
        Ok(())
    } else {
        turn.emit(*NEO, "CommitteeChanged", vec![old_keys, new_keys])
    }
}

/// Each setting with the block from which it holds, the latest first.
fn gas_settings(storage: &Storage) -> impl Iterator<Item = (u32, BigInt)> {
    storage.scan(&GAS_PER_BLOCK.key(&[]), true).filter_map(|(key, value)| {
        Some((
            u32::from_be_bytes(Slot::rest(&key).try_into().ok()?),
            BigInt::from_signed_bytes_le(&value),
        ))
    })
}

/// That of the block after the last stored one.
pub(super) fn gas_per_block(storage: &Storage) -> BigInt {
    let next = records::height(storage) + 1;
    gas_made(storage, next..next + 1)
}

/// The GAS that these blocks make.
pub(super) fn gas_made(storage: &Storage, Range { start, mut end }: Range<u32>) -> BigInt {
    let mut total = BigInt::ZERO;
    for (from, amount) in gas_settings(storage) {
        total += amount * end.saturating_sub(from.max(start));
        end = end.min(from);
        if end <= start {
            break;
        }
    }
    total
}

pub(super) fn set_gas_per_block(turn: &mut InteropContext<'_>) -> Done<Value> {
    let amount: u64 = turn.argument(0)?;
    ensure(amount <= 10 * DATOSHI_PER_GAS, "a block makes at most 10 GAS")?;
    require_committee(turn)?;
    let next = turn.engine.block()?.index + 1;
    GAS_PER_BLOCK.set_integer(turn.storage(), &next.to_be_bytes(), amount);
    Ok(Value::Null)
}

/// Pays the member whose turn it is. At an election, also credits the members' voters for the whole
/// term, those of validators twice over.
pub(super) fn reward(turn: &mut InteropContext<'_>) -> Done {
    let (settings, index) = (turn.engine.env.settings.clone(), turn.engine.block()?.index);
    let (members, made) = (members(turn.storage()), gas_per_block(turn.storage()));
    if let Some((key, _)) = members.get(index as usize % settings.committee.len()) {
        gas::mint(turn, key.account(Dialect::N3), &made * COMMITTEE_SHARE / 100, false)?;
    }
    if is_election(index, &settings) {
        let seats = settings.committee.len();
        let for_one_seat =
            made * VOTERS_SHARE * VOTE_SCALE * seats / (seats + settings.validator_count) / 100;
        for (rank, (key, votes_at_election)) in members.into_iter().enumerate() {
            // The block's own transactions may have changed the votes since the election at its start.
            let votes = if settings.rewards_by_votes_at_election {
                votes_at_election
            } else {
                present_votes(turn.storage(), key).unwrap_or(0)
            };
            if votes <= 0 {
                continue;
            }
            let weight = if rank < settings.validator_count { 2 } else { 1 };
            REWARD_PER_VOTE.add(turn.storage(), key.as_bytes(), &(&for_one_seat * weight / votes));
        }
    }
    Ok(())
}
