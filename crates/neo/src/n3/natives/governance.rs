//! `NeoToken`'s candidates and committee, and the GAS that each block generates.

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

/// The total NEO held by accounts that vote.
const TURNOUT: Slot = Slot(ID, 1);
pub(super) const REGISTER_PRICE: Slot = Slot(ID, 13);
/// The committee's members with their votes, most votes first.
const COMMITTEE: Slot = Slot(ID, 14);
/// By candidate: the cumulative reward for one NEO voting for it, times [`VOTE_SCALE`].
const REWARD_PER_VOTE: Slot = Slot(ID, 23);
/// The GAS per block, by the block from which the setting applies.
const GAS_PER_BLOCK: Slot = Slot(ID, 29);
const CANDIDATE: Slot = Slot(ID, 33);

pub(super) const SLOTS: [Slot; 6] =
    [TURNOUT, REGISTER_PRICE, COMMITTEE, REWARD_PER_VOTE, GAS_PER_BLOCK, CANDIDATE];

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

    /// An unregistered candidate stays in storage for as long as it has votes.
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

pub(super) fn initialize(ic: &mut InteropContext<'_>) -> Done {
    let standby = ic.engine.env.settings.committee.clone();
    let storage = ic.storage();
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

/// A candidate's current votes, or `None` if the key is not registered.
pub(super) fn current_votes(storage: &Storage, key: PublicKey) -> Option<i64> {
    Candidate::read(storage, key).filter(|it| it.is_registered).map(|it| it.votes)
}

pub(super) fn reward_per_vote(storage: &Storage, key: PublicKey) -> BigInt {
    REWARD_PER_VOTE.integer(storage, key.as_bytes())
}

/// Registers or unregisters a candidate. Returns false unless the key's account has signed.
fn set_registered(ic: &mut InteropContext<'_>, key: PublicKey, is_registered: bool) -> Done<bool> {
    if !ic.has_witness(key.account(Dialect::N3))? {
        return Ok(false);
    }
    let candidate = Candidate::read(ic.storage(), key).unwrap_or_default();
    if candidate.is_registered != is_registered {
        Candidate { is_registered, ..candidate }.write(ic.storage(), key)?;
        ic.emit(*NEO, "CandidateStateChanged", values![key, is_registered, candidate.votes])?;
    }
    Ok(true)
}

pub(super) fn register(ic: &mut InteropContext<'_>) -> Done<Value> {
    let key = ic.argument(0)?;
    let price = REGISTER_PRICE.number(ic.storage());
    ic.vm.charge_datoshi(price)?;
    set_registered(ic, key, true).map(Value::from)
}

pub(super) fn register_by_payment(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (_, amount): (Hash160, BigInt) = (ic.argument(0)?, ic.argument(1)?);
    ensure(ic.frame().caller == Some(*GAS), "only GAS is accepted")?;
    ensure(
        amount == REGISTER_PRICE.integer(ic.storage(), &[]),
        "the amount is not the price of registering",
    )?;
    let key = ic.argument(2)?;
    ensure(set_registered(ic, key, true)?, "the candidate has not signed")?;
    gas::burn(ic, *NEO, amount).map(Value::from)
}

pub(super) fn unregister(ic: &mut InteropContext<'_>) -> Done<Value> {
    let key = ic.argument(0)?;
    set_registered(ic, key, false).map(Value::from)
}

pub(super) fn set_register_price(ic: &mut InteropContext<'_>) -> Done<Value> {
    let price: i64 = ic.argument(0)?;
    ensure(price > 0, "the price must be more than nothing")?;
    require_committee(ic)?;
    REGISTER_PRICE.set_integer(ic.storage(), &[], price);
    Ok(Value::Null)
}

/// The candidates that are registered and not blocked, with their votes.
pub(crate) fn candidates(storage: &Storage) -> impl Iterator<Item = (PublicKey, i64)> {
    storage.scan(&CANDIDATE.key(&[]), false).filter_map(|(key, _)| {
        let key = stored_key(Slot::rest(&key))?;
        let candidate = Candidate::read(storage, key)?;
        (candidate.is_registered && !policy::is_blocked(storage, key.account(Dialect::N3)))
            .then_some((key, candidate.votes))
    })
}

pub(super) fn first_candidates(ic: &mut InteropContext<'_>) -> Done<Value> {
    Ok(with_votes(candidates(ic.storage()).take(256)))
}

pub(super) fn all_candidates(ic: &mut InteropContext<'_>) -> Done<Value> {
    let storage = &ic.engine.storage;
    let keys = candidates(storage).map(|(key, _)| CANDIDATE.key(key.as_bytes()));
    let entries = keys.filter_map(|key| storage.get(&key).map(|value| (key, value)));
    let options = FindOptions::REMOVE_PREFIX | FindOptions::DESERIALIZE | FindOptions::PICK_FIELD_1;
    let iterator = StorageIterator::over(entries, CANDIDATE.key(&[]), options);
    ic.engine.add_object(Object::Iterator(iterator))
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

/// The multi-signature account of a majority of the committee.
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

/// The validators of the block after block `index`. `index` must be that of the next block.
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

pub(super) fn refresh_committee(ic: &mut InteropContext<'_>) -> Done {
    let settings = ic.engine.env.settings.clone();
    if !is_election(ic.engine.block()?.index, &settings) {
        return Ok(());
    }
    let old = members(ic.storage());
    let new = elect(ic.storage(), &settings);
    let [old_keys, new_keys] =
        [&old, &new].map(|members| Value::array(members.iter().map(|(key, _)| *key)));
    COMMITTEE.set_record(ic.storage(), &[], &with_votes(new))?;
    if old_keys == new_keys {
        Ok(())
    } else {
        ic.emit(*NEO, "CommitteeChanged", vec![old_keys, new_keys])
    }
}

/// Each GAS-per-block setting with the block from which it applies, latest first.
fn gas_settings(storage: &Storage) -> impl Iterator<Item = (u32, BigInt)> {
    storage.scan(&GAS_PER_BLOCK.key(&[]), true).filter_map(|(key, value)| {
        Some((
            u32::from_be_bytes(Slot::rest(&key).try_into().ok()?),
            BigInt::from_signed_bytes_le(&value),
        ))
    })
}

/// The GAS per block for the block after the last stored one.
pub(super) fn gas_per_block(storage: &Storage) -> BigInt {
    let next = records::height(storage) + 1;
    gas_generated(storage, next..next + 1)
}

/// The total GAS that a range of blocks generates.
pub(super) fn gas_generated(storage: &Storage, Range { start, mut end }: Range<u32>) -> BigInt {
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

pub(super) fn set_gas_per_block(ic: &mut InteropContext<'_>) -> Done<Value> {
    let amount: u64 = ic.argument(0)?;
    ensure(amount <= 10 * DATOSHI_PER_GAS, "a block makes at most 10 GAS")?;
    require_committee(ic)?;
    let next = ic.engine.block()?.index + 1;
    GAS_PER_BLOCK.set_integer(ic.storage(), &next.to_be_bytes(), amount);
    Ok(Value::Null)
}

/// Pays the committee member whose turn it is. At an election, also credits each member's voters
/// for the whole term. Validators' voters get a double share.
pub(super) fn reward(ic: &mut InteropContext<'_>) -> Done {
    let settings = ic.engine.env.settings.clone();
    let index = ic.engine.block()?.index;
    let (members, made) = (members(ic.storage()), gas_per_block(ic.storage()));
    if let Some((key, _)) = members.get(index as usize % settings.committee.len()) {
        gas::mint(ic, key.account(Dialect::N3), &made * COMMITTEE_SHARE / 100, false)?;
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
                current_votes(ic.storage(), key).unwrap_or(0)
            };
            if votes <= 0 {
                continue;
            }
            let weight = if rank < settings.validator_count { 2 } else { 1 };
            REWARD_PER_VOTE.add(ic.storage(), key.as_bytes(), &(&for_one_seat * weight / votes));
        }
    }
    Ok(())
}
