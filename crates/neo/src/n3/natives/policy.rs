//! `PolicyContract`: the chain's prices and limits, blocked accounts, and methods with a fixed fee.

use std::ops::RangeInclusive;

use num_bigint::{BigInt, Sign};
use pila_neo_format::{Hash160, hash160};
use pila_neovm::{Fault, Item};

use super::{
    POLICY, TREASURY, Table, USUAL, committee, find, neo, require_committee,
    slots::{Slot, number},
};
use crate::{
    PublicKey, Value,
    n3::{
        Attribute, Contract, Settings, StorageIterator,
        engine::{Callback, Done, FindOptions, Flags, InteropContext, Object, ensure},
        records,
    },
    storage::Storage,
    value::values,
};

pub(crate) const ID: i32 = -7;

const FEE_PER_BYTE: Slot = Slot(ID, 10);
/// By account: the time at which it was blocked.
const BLOCKED: Slot = Slot(ID, 15);
/// By contract and the offset of a method.
const FIXED_FEE: Slot = Slot(ID, 16);
/// In ten-thousandths of a datoshi.
const FEE_FACTOR: Slot = Slot(ID, 18);
const STORAGE_PRICE: Slot = Slot(ID, 19);
const ATTRIBUTE_FEE: Slot = Slot(ID, 20);
const BLOCK_TIME: Slot = Slot(ID, 21);
const VALIDITY: Slot = Slot(ID, 22);
const TRACEABLE: Slot = Slot(ID, 23);

const FACTOR_SCALE: u64 = 10_000;
const YEAR_IN_MILLISECONDS: u64 = 365 * 86_400_000;

const NOTIFYING: Flags = Flags::STATES_AND_NOTIFY;

pub(super) const TABLE: Table = Table {
    name: "PolicyContract",
    id: ID,
    standards: &[],
    events: &[
        "MillisecondsPerBlockChanged(old: Integer, new: Integer)",
        "WhitelistFeeChanged(contract: Hash160, method: String, argCount: Integer, fee: Any)",
        "RecoveredFund(account: Hash160)",
    ],
    methods: &[
        ("getFeePerByte() Integer", USUAL, Flags::READ, |ic| get(ic, FEE_PER_BYTE)),
        ("setFeePerByte(value: Integer)", USUAL, Flags::STATES, |ic| {
            set(ic, FEE_PER_BYTE, 0..=100_000_000)
        }),
        ("getExecFeeFactor() Integer", USUAL, Flags::READ, |ic| {
            Ok(whole_fee_factor(ic.storage()).into())
        }),
        ("getExecPicoFeeFactor() Integer", USUAL, Flags::READ, |ic| get(ic, FEE_FACTOR)),
        ("setExecFeeFactor(value: Integer)", USUAL, Flags::STATES, |ic| {
            set(ic, FEE_FACTOR, 1..=100 * FACTOR_SCALE)
        }),
        ("getStoragePrice() Integer", USUAL, Flags::READ, |ic| get(ic, STORAGE_PRICE)),
        ("setStoragePrice(value: Integer)", USUAL, Flags::STATES, |ic| {
            set(ic, STORAGE_PRICE, 1..=10_000_000)
        }),
        ("getMillisecondsPerBlock() Integer", USUAL, Flags::READ, |ic| get(ic, BLOCK_TIME)),
        ("setMillisecondsPerBlock(value: Integer)", USUAL, NOTIFYING, |ic| {
            let old = get(ic, BLOCK_TIME)?;
            let _ = set(ic, BLOCK_TIME, 1..=30_000)?;
            let new = get(ic, BLOCK_TIME)?;
            ic.emit(*POLICY, "MillisecondsPerBlockChanged", vec![old, new]).map(Value::from)
        }),
        ("getMaxValidUntilBlockIncrement() Integer", USUAL, Flags::READ, |ic| get(ic, VALIDITY)),
        ("setMaxValidUntilBlockIncrement(value: Integer)", USUAL, Flags::STATES, |ic| {
            let below_traceable = TRACEABLE.number(ic.storage()).saturating_sub(1);
            set(ic, VALIDITY, 1..=below_traceable.min(86_400))
        }),
        ("getMaxTraceableBlocks() Integer", USUAL, Flags::READ, |ic| get(ic, TRACEABLE)),
        ("setMaxTraceableBlocks(value: Integer)", USUAL, Flags::STATES, |ic| {
            let allowed =
                validity(ic.storage()) + 1..=TRACEABLE.number(ic.storage()).min(2_102_400);
            set(ic, TRACEABLE, allowed)
        }),
        ("getAttributeFee(attributeType: Integer) Integer", USUAL, Flags::READ, |ic| {
            let kind = attribute_type(ic)?;
            Ok(attribute_fee(ic.storage(), kind).into())
        }),
        ("setAttributeFee(attributeType: Integer, value: Integer)", USUAL, Flags::STATES, |ic| {
            let (kind, fee): (_, u32) = (attribute_type(ic)?, ic.argument(1)?);
            ensure(fee <= 1_000_000_000, "an attribute's fee is at most 10 GAS")?;
            require_committee(ic)?;
            ATTRIBUTE_FEE.set_integer(ic.storage(), &[kind], fee);
            Ok(Value::Null)
        }),
        ("isBlocked(account: Hash160) Boolean", USUAL, Flags::READ, |ic| {
            let account = ic.argument(0)?;
            Ok(is_blocked(ic.storage(), account).into())
        }),
        ("blockAccount(account: Hash160) Boolean", USUAL, NOTIFYING, |ic| {
            let account = ic.argument(0)?;
            require_committee(ic)?;
            block(ic, account).map(Value::from)
        }),
        ("unblockAccount(account: Hash160) Boolean", USUAL, Flags::STATES, |ic| {
            let account = ic.argument(0)?;
            require_committee(ic)?;
            let was_blocked = is_blocked(ic.storage(), account);
            BLOCKED.remove(ic.storage(), &account.0);
            Ok(was_blocked.into())
        }),
        ("getBlockedAccounts() InteropInterface", USUAL, Flags::READ, |ic| {
            iterate(ic, BLOCKED, FindOptions::REMOVE_PREFIX | FindOptions::KEYS_ONLY)
        }),
        ("recoverFund(account: Hash160, token: Hash160) Boolean", USUAL, Flags::ALL, recover_fund),
        (
            "setWhitelistFeeContract(contractHash: Hash160, method: String, argCount: Integer, fixedFee: Integer)",
            USUAL,
            NOTIFYING,
            set_fixed_fee,
        ),
        (
            "removeWhitelistFeeContract(contractHash: Hash160, method: String, argCount: Integer)",
            USUAL,
            NOTIFYING,
            set_fixed_fee,
        ),
        ("getWhitelistFeeContracts() InteropInterface", USUAL, Flags::READ, |ic| {
            iterate(ic, FIXED_FEE, FindOptions::VALUES_ONLY | FindOptions::DESERIALIZE)
        }),
    ],
};

pub(super) fn initialize(storage: &mut Storage, settings: &Settings) {
    for (slot, value) in [
        (FEE_PER_BYTE, 1_000),
        (FEE_FACTOR, 30 * FACTOR_SCALE),
        (STORAGE_PRICE, 100_000),
        (BLOCK_TIME, settings.milliseconds_per_block.into()),
        (VALIDITY, settings.max_valid_until_block_increment.into()),
        (TRACEABLE, settings.max_traceable_blocks.into()),
    ] {
        slot.set_integer(storage, &[], value);
    }
    ATTRIBUTE_FEE.set_integer(storage, &[Attribute::NOTARY_ASSISTED], 10_000_000);
}

/// Converts an earlier chain's storage as Faun does: the fee factor gains four decimal places, and
/// each blocked account counts as blocked from `now`.
pub(super) fn upgrade_to_faun(storage: &mut Storage, now: u64) {
    FEE_FACTOR.set_integer(storage, &[], FEE_FACTOR.integer(storage, &[]) * FACTOR_SCALE);
    for (key, _) in storage.scan(&BLOCKED.key(&[]), false).collect::<Vec<_>>() {
        BLOCKED.set_integer(storage, Slot::rest(&key), now);
    }
}

fn get(ic: &mut InteropContext<'_>, slot: Slot) -> Done<Value> {
    Ok(slot.number(ic.storage()).into())
}

/// A setter for a numeric setting, which only the committee may call.
pub(super) fn set(
    ic: &mut InteropContext<'_>,
    slot: Slot,
    allowed: RangeInclusive<u64>,
) -> Done<Value> {
    let value = Some(ic.argument(0)?)
        .filter(|value| allowed.contains(value))
        .ok_or(Fault::OutOfRange("the value"))?;
    require_committee(ic)?;
    slot.set_integer(ic.storage(), &[], value);
    Ok(Value::Null)
}

fn iterate(ic: &mut InteropContext<'_>, slot: Slot, options: FindOptions) -> Done<Value> {
    ic.engine.add_object(Object::Iterator(StorageIterator::new(slot.key(&[]), options)))
}

/// The fee factor, and the price of a byte of storage.
pub(crate) fn prices(storage: &Storage) -> (u32, u64) {
    (FEE_FACTOR.number(storage) as u32, STORAGE_PRICE.number(storage))
}

/// The fee factor, rounded down to whole datoshi.
pub(crate) fn whole_fee_factor(storage: &Storage) -> u64 {
    FEE_FACTOR.number(storage) / FACTOR_SCALE
}

pub(crate) fn fee_per_byte(storage: &Storage) -> u64 {
    FEE_PER_BYTE.number(storage)
}

pub(crate) fn block_time(storage: &Storage) -> u64 {
    BLOCK_TIME.number(storage)
}

/// For how many blocks a transaction may be valid.
pub(crate) fn validity(storage: &Storage) -> u64 {
    VALIDITY.number(storage)
}

pub(crate) fn traceable_blocks(storage: &Storage) -> u64 {
    TRACEABLE.number(storage)
}

/// Whether a block is stored, and recent enough for contracts to see.
pub(crate) fn is_traceable(storage: &Storage, index: u32) -> bool {
    records::height(storage)
        .checked_sub(index)
        .is_some_and(|age| u64::from(age) < traceable_blocks(storage))
}

fn attribute_type(ic: &mut InteropContext<'_>) -> Done<u8> {
    Some(ic.argument(0)?)
        .filter(|kind| Attribute::CODES.contains(kind))
        .ok_or(Fault::Invalid("no attribute has that type"))
}

pub(crate) fn attribute_fee(storage: &Storage, kind: u8) -> u64 {
    ATTRIBUTE_FEE.integer(storage, &[kind]).try_into().unwrap_or(0)
}

pub(crate) fn is_blocked(storage: &Storage, account: Hash160) -> bool {
    BLOCKED.has(storage, &account.0)
}

/// Blocks an account, after withdrawing its vote. Returns false if it was already blocked.
pub(super) fn block(ic: &mut InteropContext<'_>, account: Hash160) -> Done<bool> {
    ensure(find(account).is_none(), "a native contract cannot be blocked")?;
    if is_blocked(ic.storage(), account) {
        return Ok(false);
    }
    neo::vote(ic, account, None)?;
    let time = ic.engine.block()?.timestamp;
    ic.then(move |ic| {
        BLOCKED.set_integer(ic.storage(), &account.0, time);
        Ok(())
    });
    Ok(true)
}

/// Moves a token from an account that has been blocked for a year to the treasury.
fn recover_fund(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (account, token): (Hash160, Hash160) = (ic.argument(0)?, ic.argument(1)?);
    let keys = committee(ic.storage());
    let all_but_two = hash160(&PublicKey::multisig_script(
        (keys.len() / 2 + 1).max(keys.len().saturating_sub(2)),
        &keys,
    ));
    ensure(ic.has_witness(all_but_two)?, "all of the committee but two must sign this")?;
    let now = ic.engine.block()?.timestamp;
    let storage = ic.storage();
    let is_due = is_blocked(storage, account)
        && BLOCKED.integer(storage, &account.0) + YEAR_IN_MILLISECONDS <= now.into();
    ensure(is_due, "the account has not been blocked for a year")?;
    let is_token = Contract::load(storage, token)
        .is_some_and(|it| it.manifest.supported_standards.iter().any(|name| name == "NEP-17"));
    ensure(is_token, "there is no such NEP-17 token")?;

    let call = move |ic: &mut InteropContext<'_>, method, values: Vec<Value>| {
        let arguments =
            values.into_iter().map(|value| ic.item(value)).collect::<Done<Vec<Item>>>()?;
        ic.call_back(Callback {
            caller: account,
            contract: token,
            method,
            arguments,
            has_result: true,
        })
    };
    ic.then(move |ic| call(ic, "balanceOf", values![account]));
    ic.then(move |ic| {
        let balance: BigInt = ic.pop()?;
        if balance.sign() == Sign::Plus {
            ic.then(move |ic| call(ic, "transfer", values![account, *TREASURY, balance, ()]));
            ic.then(move |ic| {
                ensure(ic.pop()?, "the token refused the transfer")?;
                ic.frame().result = true.into();
                ic.emit(*POLICY, "RecoveredFund", values![account])
            });
        }
        Ok(())
    });
    Ok(false.into())
}

fn method_key(contract: Hash160, offset: usize) -> Vec<u8> {
    [&contract.0[..], &(offset as u32).to_be_bytes()].concat()
}

/// The fixed fee that the committee has set for a method, if any.
pub(crate) fn fixed_fee(storage: &Storage, contract: Hash160, offset: usize) -> Option<u64> {
    FIXED_FEE.record(storage, &method_key(contract, offset), |fields| number(fields.get(3)?))
}

/// Sets a method's fixed fee, or removes it if the arguments have no fee.
fn set_fixed_fee(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (hash, name, count): (_, String, i32) = (ic.argument(0)?, ic.argument(1)?, ic.argument(2)?);
    let fee: Option<i64> = ic.optional_argument(3)?;
    ensure(fee.is_none_or(|fee| fee >= 0), "the fee is negative")?;
    require_committee(ic)?;
    let storage = ic.storage();
    let offset = Contract::load(storage, hash)
        .and_then(|it| Some(it.manifest.method(&name, count as usize)?.offset));
    let key = method_key(hash, offset.ok_or(Fault::Invalid("there is no such method"))?);
    let fields = values![hash, name, count, fee];
    if fee.is_some() {
        FIXED_FEE.set_record(storage, &key, &Value::Struct(fields.clone()))?;
    } else {
        ensure(FIXED_FEE.has(storage, &key), "the method has no fixed fee")?;
        FIXED_FEE.remove(storage, &key);
    }
    ic.emit(*POLICY, "WhitelistFeeChanged", fields).map(Value::from)
}

/// Called when a contract is updated or destroyed.
pub(super) fn clear_fixed_fees(ic: &mut InteropContext<'_>, contract: Hash160) -> Done {
    for (key, _) in ic.engine.storage.scan(&FIXED_FEE.key(&contract.0), false).collect::<Vec<_>>() {
        let method = FIXED_FEE
            .record(ic.storage(), Slot::rest(&key), |fields| Some(fields.get(..3)?.to_vec()));
        ic.storage().remove(key);
        ic.emit(
            *POLICY,
            "WhitelistFeeChanged",
            [method.unwrap_or_default(), values![()]].concat(),
        )?;
    }
    Ok(())
}
