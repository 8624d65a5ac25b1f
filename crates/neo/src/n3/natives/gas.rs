//! `GasToken`, the transfer logic that it shares with `NeoToken`, and the collection of fees.

use num_bigint::{BigInt, Sign};
use pila_neo_format::{Dialect, Hash160};
use pila_neovm::{Fault, Item};

use super::{GAS, Table, USUAL, policy, slots::Slot, validators};
use crate::{
    Value,
    n3::{
        Attribute, Block, Contract,
        engine::{Callback, Done, Flags, InteropContext, ensure},
    },
    storage::Storage,
    value::values,
};

pub(super) const ID: i32 = -6;

pub(super) const SUPPLY: Slot = Slot(ID, 11);
pub(super) const ACCOUNT: Slot = Slot(ID, 20);

pub(super) const TRANSFER_EVENT: &str = "Transfer(from: Hash160, to: Hash160, amount: Integer)";
pub(super) const TRANSFER: &str =
    "transfer(from: Hash160, to: Hash160, amount: Integer, data: Any) Boolean";
pub(super) const TRANSFER_PRICE: u32 = 1 << 17;
pub(super) const TRANSFER_BYTES: usize = 50;

pub(super) const TABLE: Table = Table {
    name: "GasToken",
    id: ID,
    standards: &["NEP-17"],
    events: &[TRANSFER_EVENT],
    methods: &[
        ("symbol() String", 0, Flags::NONE, |_| Ok("GAS".into())),
        ("decimals() Integer", 0, Flags::NONE, |_| Ok(8.into())),
        ("totalSupply() Integer", USUAL, Flags::READ, |ic| {
            Ok(SUPPLY.integer(ic.storage(), &[]).into())
        }),
        ("balanceOf(account: Hash160) Integer", USUAL, Flags::READ, |ic| {
            let account = ic.argument(0)?;
            Ok(balance(ic.storage(), account).into())
        }),
        (TRANSFER, TRANSFER_PRICE, Flags::ALL, |ic| {
            let Some((from, to, amount)) = authorized_transfer(ic, balance)? else {
                return Ok(false.into());
            };
            credit(ic.storage(), from, &-&amount)?;
            credit(ic.storage(), to, &amount)?;
            let data = ic.argument(3)?;
            post_transfer(ic, *GAS, [Some(from), Some(to)], amount, Some(data))
                .map(|()| true.into())
        }),
    ],
};

pub(crate) fn balance(storage: &Storage, account: Hash160) -> BigInt {
    ACCOUNT.record(storage, &account.0, |fields| fields.first()?.integer()).unwrap_or_default()
}

fn credit(storage: &mut Storage, account: Hash160, amount: &BigInt) -> Done {
    let balance = balance(storage, account) + amount;
    match balance.sign() {
        Sign::Plus => ACCOUNT.set_record(storage, &account.0, &Value::Struct(values![balance])),
        Sign::NoSign => {
            ACCOUNT.remove(storage, &account.0);
            Ok(())
        }
        Sign::Minus => Err(Fault::Invalid("the account has too little GAS")),
    }
}

/// Reads a `transfer`'s parties and amount. Returns `None` unless the sender has authorised it and
/// has a sufficient balance.
pub(super) fn authorized_transfer(
    ic: &mut InteropContext<'_>,
    balance: fn(&Storage, Hash160) -> BigInt,
) -> Done<Option<(Hash160, Hash160, BigInt)>> {
    let (from, to, amount): (_, _, BigInt) = (ic.argument(0)?, ic.argument(1)?, ic.argument(2)?);
    ensure(amount.sign() != Sign::Minus, "the amount is negative")?;
    Ok((ic.has_witness(from)? && balance(ic.storage(), from) >= amount)
        .then_some((from, to, amount)))
}

/// Emits a `Transfer` event. If `data` is given and the receiver is a contract, then calls its
/// `onNEP17Payment`.
pub(super) fn post_transfer(
    ic: &mut InteropContext<'_>,
    token: Hash160,
    [from, to]: [Option<Hash160>; 2],
    amount: BigInt,
    data: Option<Item>,
) -> Done {
    ic.emit(token, "Transfer", values![from, to, amount.clone()])?;
    if let Some((contract, data)) =
        to.zip(data).filter(|(to, _)| Contract::load(ic.storage(), *to).is_some())
    {
        ic.then(move |ic| {
            let arguments = vec![ic.item(from)?, ic.item(amount)?, data];
            ic.call_back(Callback {
                caller: token,
                contract,
                method: "onNEP17Payment",
                arguments,
                has_result: false,
            })
        });
    }
    Ok(())
}

pub(crate) fn mint(
    ic: &mut InteropContext<'_>,
    account: Hash160,
    amount: BigInt,
    calls_back: bool,
) -> Done {
    if amount.sign() != Sign::Plus {
        return Ok(());
    }
    credit(ic.storage(), account, &amount)?;
    SUPPLY.add(ic.storage(), &[], &amount);
    post_transfer(ic, *GAS, [None, Some(account)], amount, calls_back.then_some(Item::Null))
}

pub(super) fn burn(ic: &mut InteropContext<'_>, account: Hash160, amount: BigInt) -> Done {
    if amount.sign() != Sign::Plus {
        return Ok(());
    }
    credit(ic.storage(), account, &-&amount)?;
    SUPPLY.add(ic.storage(), &[], &-&amount);
    post_transfer(ic, *GAS, [Some(account), None], amount, None)
}

/// Mints or burns GAS until an account has this much.
pub(crate) fn set_balance(ic: &mut InteropContext<'_>, account: Hash160, amount: &BigInt) -> Done {
    let gain = amount - balance(ic.storage(), account);
    burn(ic, account, -&gain)?;
    mint(ic, account, gain, false)
}

/// Burns every transaction's fees, and mints the network fees for the block's primary, less the
/// notaries' share.
pub(super) fn collect_fees(ic: &mut InteropContext<'_>, block: &Block) -> Done {
    let notary_fee = policy::attribute_fee(ic.storage(), Attribute::NOTARY_ASSISTED);
    let mut earned = BigInt::ZERO;
    for tx in &block.transactions {
        burn(ic, tx.sender(), (tx.system_fee + tx.network_fee).into())?;
        earned += tx.network_fee.saturating_sub(tx.notary_shares().unwrap_or(0) * notary_fee);
    }
    let validators = validators(&ic.engine.storage, &ic.engine.env.settings);
    let proposer = validators
        .get(usize::from(block.header.primary))
        .ok_or(Fault::OutOfRange("the proposer's index"))?;
    mint(ic, proposer.account(Dialect::N3), earned, false)
}
