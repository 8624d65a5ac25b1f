//! `Notary`: deposits that pay for transactions whose signatures a notary collects.

use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash160};
use pila_neovm::{Fault, Item};

use super::{
    GAS, NOTARY, Role, Table, USUAL, designated, gas, policy,
    slots::{Slot, number},
};
use crate::{
    Value,
    n3::{
        Attribute, Block,
        engine::{Callback, Done, Flags, InteropContext, ensure},
        records,
    },
    storage::Storage,
    value::values,
};

pub(super) const ID: i32 = -10;

pub(super) const DEPOSIT: Slot = Slot(ID, 1);
pub(super) const MAX_DELTA: Slot = Slot(ID, 10);

/// How many blocks a deposit is locked for when someone other than its owner makes it.
const USUAL_LOCK: u32 = 5_760;

pub(super) const TABLE: Table = Table {
    name: "Notary",
    id: ID,
    standards: &["NEP-27", "NEP-30"],
    events: &[],
    methods: &[
        ("balanceOf(account: Hash160) Integer", USUAL, Flags::READ, |ic| {
            Ok(named(ic)?.1.unwrap_or_default().amount.into())
        }),
        ("expirationOf(account: Hash160) Integer", USUAL, Flags::READ, |ic| {
            Ok(named(ic)?.1.unwrap_or_default().till.into())
        }),
        (
            "onNEP17Payment(from: Hash160, amount: Integer, data: Any)",
            USUAL,
            Flags::STATES,
            receive,
        ),
        ("lockDepositUntil(account: Hash160, till: Integer) Boolean", USUAL, Flags::STATES, lock),
        ("withdraw(from: Hash160, to: Hash160) Boolean", USUAL, Flags::ALL, withdraw),
        ("verify(signature: ByteArray) Boolean", USUAL, Flags::READ, verify),
        ("getMaxNotValidBeforeDelta() Integer", USUAL, Flags::READ, |ic| {
            Ok(MAX_DELTA.number(ic.storage()).into())
        }),
        ("setMaxNotValidBeforeDelta(value: Integer)", USUAL, Flags::STATES, |ic| {
            let allowed =
                ic.engine.env.settings.validator_count as u64..=policy::validity(ic.storage()) / 2;
            policy::set(ic, MAX_DELTA, allowed)
        }),
    ],
};

#[derive(Default)]
struct Deposit {
    amount: BigInt,
    /// The deposit cannot be withdrawn before this block.
    till: u32,
}

impl Deposit {
    fn read(storage: &Storage, account: Hash160) -> Option<Self> {
        DEPOSIT.record(storage, &account.0, |fields| {
            Some(Self { amount: fields.first()?.integer()?, till: number(fields.get(1)?)? })
        })
    }

    fn write(self, storage: &mut Storage, account: Hash160) -> Done {
        DEPOSIT.set_record(storage, &account.0, &Value::Struct(values![self.amount, self.till]))
    }
}

pub(super) fn initialize(storage: &mut Storage) {
    MAX_DELTA.set_integer(storage, &[], 140);
}

fn named(ic: &mut InteropContext<'_>) -> Done<(Hash160, Option<Deposit>)> {
    let account = ic.argument(0)?;
    Ok((account, Deposit::read(ic.storage(), account)))
}

/// `onNEP17Payment`. Its data is the deposit's owner, or null for the payer, and the block until
/// which to lock the deposit.
fn receive(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (from, amount, data): (_, BigInt, Item) =
        (ic.argument(0)?, ic.argument(1)?, ic.argument(2)?);
    ensure(ic.frame().caller == Some(*GAS), "only GAS is accepted")?;
    let [owner, till] =
        ic.items(data)?.try_into().map_err(|_| Fault::Expected("an owner and a block"))?;
    let owner = ic.read::<Option<Hash160>>(owner)?.unwrap_or(from);
    let till = ic.read::<u32>(till)?;
    let is_own = ic.engine.transaction()?.sender() == owner;
    let storage = ic.storage();
    let height = records::height(storage);
    let old = Deposit::read(storage, owner);
    ensure(
        till >= (height + 2).max(old.as_ref().map_or(0, |old| old.till)),
        "the deposit would be locked for too short",
    )?;
    let least = 2 * policy::attribute_fee(storage, Attribute::NOTARY_ASSISTED);
    ensure(old.is_some() || amount >= least.into(), "a first deposit must pay for two keys")?;
    let old = old.unwrap_or(Deposit { amount: BigInt::ZERO, till: height + USUAL_LOCK });
    Deposit { amount: old.amount + amount, till: if is_own { till } else { old.till } }
        .write(storage, owner)
        .map(Value::from)
}

fn lock(ic: &mut InteropContext<'_>) -> Done<Value> {
    let ((account, deposit), till): (_, u32) = (named(ic)?, ic.argument(1)?);
    let is_allowed = ic.has_witness(account)? && till >= records::height(ic.storage()) + 2;
    let Some(deposit) = deposit.filter(|deposit| is_allowed && till >= deposit.till) else {
        return Ok(false.into());
    };
    Deposit { till, ..deposit }.write(ic.storage(), account).map(|()| true.into())
}

fn withdraw(ic: &mut InteropContext<'_>) -> Done<Value> {
    let ((from, deposit), to): (_, Option<Hash160>) = (named(ic)?, ic.argument(1)?);
    let has_agreed = ic.has_witness(from)?;
    let height = records::height(ic.storage());
    let Some(deposit) = deposit.filter(|deposit| has_agreed && height >= deposit.till) else {
        return Ok(false.into());
    };
    DEPOSIT.remove(ic.storage(), &from.0);
    ic.then(move |ic| {
        let arguments = vec![
            ic.item(*NOTARY)?,
            ic.item(to.unwrap_or(from))?,
            ic.item(deposit.amount)?,
            Item::Null,
        ];
        ic.call_back(Callback {
            caller: *NOTARY,
            contract: *GAS,
            method: "transfer",
            arguments,
            has_result: true,
        })
    });
    ic.then(|ic| ensure(ic.pop()?, "the deposit could not be paid out"));
    Ok(true.into())
}

/// Whether a notary has signed the transaction, and its fees are covered if this contract pays them.
fn verify(ic: &mut InteropContext<'_>) -> Done<Value> {
    let signature: Vec<u8> = ic.argument(0)?;
    let engine = &*ic.engine;
    let Some(tx) = engine.transaction().ok().filter(|tx| tx.notary_shares().is_some()) else {
        return Ok(false.into());
    };
    let only_pays =
        tx.signers.iter().all(|signer| signer.account != *NOTARY || signer.scopes.is_empty());
    let is_covered = match &tx.signers[..] {
        _ if tx.sender() != *NOTARY => true,
        [_, payer] => Deposit::read(&engine.storage, payer.account)
            .is_some_and(|it| it.amount >= (tx.system_fee + tx.network_fee).into()),
        _ => false,
    };
    let data = tx.signed_data(engine.env.settings.network);
    let notaries = designated(&engine.storage, Role::Notary, records::height(&engine.storage) + 1);
    Ok((only_pays && is_covered && notaries.iter().any(|key| key.has_signed(&data, &signature)))
        .into())
}

/// Takes the fees that this contract paid from the deposits, and shares the notaries' part.
pub(super) fn collect_fees(ic: &mut InteropContext<'_>, block: &Block) -> Done {
    let mut shares = 0;
    let storage = ic.storage();
    for (tx, own_shares) in
        block.transactions.iter().filter_map(|tx| Some((tx, tx.notary_shares()?)))
    {
        shares += own_shares;
        let payer =
            tx.signers.get(1).filter(|_| tx.sender() == *NOTARY).map(|signer| signer.account);
        if let Some((payer, mut deposit)) =
            payer.and_then(|payer| Some((payer, Deposit::read(storage, payer)?)))
        {
            deposit.amount -= tx.system_fee + tx.network_fee;
            if deposit.amount == BigInt::ZERO {
                DEPOSIT.remove(storage, &payer.0)
            } else {
                deposit.write(storage, payer)?
            }
        }
    }
    if shares == 0 {
        return Ok(());
    }
    let notaries = designated(storage, Role::Notary, block.header.index);
    let fee = policy::attribute_fee(storage, Attribute::NOTARY_ASSISTED);
    notaries.iter().try_for_each(|key| {
        gas::mint(
            ic,
            key.account(Dialect::N3),
            (shares * fee / notaries.len() as u64).into(),
            false,
        )
    })
}
