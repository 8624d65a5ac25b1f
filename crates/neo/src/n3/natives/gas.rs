//! The GAS token, what both tokens share, and the collecting of fees.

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

const SUPPLY: Slot = Slot(ID, 11);
const ACCOUNT: Slot = Slot(ID, 20);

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
        ("totalSupply() Integer", USUAL, Flags::READ, |turn| {
            Ok(SUPPLY.integer(turn.storage(), &[]).into())
        }),
        ("balanceOf(account: Hash160) Integer", USUAL, Flags::READ, |turn| {
            let account = turn.argument(0)?;
            Ok(balance(turn.storage(), account).into())
        }),
        (TRANSFER, TRANSFER_PRICE, Flags::ALL, |turn| {
            let Some((from, to, amount)) = authorized_transfer(turn, balance)? else {
                return Ok(false.into());
            };
            credit(turn.storage(), from, &-&amount)?;
            credit(turn.storage(), to, &amount)?;
            let data = turn.argument(3)?;
            announce(turn, *GAS, [Some(from), Some(to)], amount, Some(data)).map(|()| true.into())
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

/// The parties and the amount of a `transfer`, if its sender has agreed and has enough.
pub(super) fn authorized_transfer(
    turn: &mut InteropContext<'_>,
    balance: fn(&Storage, Hash160) -> BigInt,
) -> Done<Option<(Hash160, Hash160, BigInt)>> {
    let (from, to, amount): (_, _, BigInt) =
        (turn.argument(0)?, turn.argument(1)?, turn.argument(2)?);
    ensure(amount.sign() != Sign::Minus, "the amount is negative")?;
    Ok((turn.has_witness(from)? && balance(turn.storage(), from) >= amount)
        .then_some((from, to, amount)))
}

/// Sends a token's event. With `data`, a receiver that is a contract is then called.
pub(super) fn announce(
    turn: &mut InteropContext<'_>,
    token: Hash160,
    [from, to]: [Option<Hash160>; 2],
    amount: BigInt,
    data: Option<Item>,
) -> Done {
    turn.emit(token, "Transfer", values![from, to, amount.clone()])?;
    if let Some((contract, data)) =
        to.zip(data).filter(|(to, _)| Contract::load(turn.storage(), *to).is_some())
    {
        turn.then(move |turn| {
            let arguments = vec![turn.item(from)?, turn.item(amount)?, data];
            turn.call_back(Callback {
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
    turn: &mut InteropContext<'_>,
    account: Hash160,
    amount: BigInt,
    calls_back: bool,
) -> Done {
    if amount.sign() != Sign::Plus {
        return Ok(());
    }
    credit(turn.storage(), account, &amount)?;
    SUPPLY.add(turn.storage(), &[], &amount);
    announce(turn, *GAS, [None, Some(account)], amount, calls_back.then_some(Item::Null))
}

pub(super) fn burn(turn: &mut InteropContext<'_>, account: Hash160, amount: BigInt) -> Done {
    if amount.sign() != Sign::Plus {
        return Ok(());
    }
    credit(turn.storage(), account, &-&amount)?;
    SUPPLY.add(turn.storage(), &[], &-&amount);
    announce(turn, *GAS, [Some(account), None], amount, None)
}

/// Burns every fee, and gives the block's proposer the network fees but for the notaries' part.
pub(super) fn collect_fees(turn: &mut InteropContext<'_>, block: &Block) -> Done {
    let (notary_fee, mut earned) =
        (policy::attribute_fee(turn.storage(), Attribute::NOTARY_ASSISTED), BigInt::ZERO);
    for tx in &block.transactions {
        burn(turn, tx.sender(), (tx.system_fee + tx.network_fee).into())?;
        earned += tx.network_fee.saturating_sub(tx.notary_shares().unwrap_or(0) * notary_fee);
    }
    let validators = validators(&turn.engine.storage, &turn.engine.env.settings);
    let proposer = validators
        .get(usize::from(block.header.primary))
        .ok_or(Fault::OutOfRange("the proposer's index"))?;
    mint(turn, proposer.account(Dialect::N3), earned, false)
}
