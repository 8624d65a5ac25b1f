//! `Treasury`: an account that accepts any token, and that the committee spends from.

use num_bigint::BigInt;
use pila_neo_format::Hash160;

use super::{Table, committee_account};
use crate::{
    Value,
    n3::engine::{Done, Flags, InteropContext},
};

const PRICE: u32 = 1 << 5;

pub(super) const TABLE: Table = Table {
    name: "Treasury",
    id: -11,
    standards: &["NEP-26", "NEP-27", "NEP-30"],
    events: &[],
    methods: &[
        ("verify() Boolean", PRICE, Flags::READ, |ic| {
            let committee = committee_account(ic.storage());
            ic.has_witness(committee).map(Value::from)
        }),
        ("onNEP17Payment(from: Hash160, amount: Integer, data: Any)", PRICE, Flags::NONE, accept),
        (
            "onNEP11Payment(from: Hash160, amount: Integer, tokenId: ByteArray, data: Any)",
            PRICE,
            Flags::NONE,
            |ic| {
                ic.argument::<Vec<u8>>(2)?;
                accept(ic)
            },
        ),
    ],
};

fn accept(ic: &mut InteropContext<'_>) -> Done<Value> {
    ic.argument::<Option<Hash160>>(0)?;
    ic.argument::<BigInt>(1).map(|_| Value::Null)
}
