//! `vm.assert*`. They are most of the calls to cheatcodes, so one that holds decodes no more than it must.

use std::cmp::Ordering;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{I256, U256, U512};
use anyhow::{Context as _, Result};

use super::{
    CHEATS, FAILED_SLOT,
    table::{Context, Table, decode_dynamic, parameters_of},
};
use crate::{
    logs,
    reasons::{self, cheatcode_error},
};

/// A comparison's name, the orders in which it holds, and the sign that describes its failure.
type Comparison = (&'static str, fn(Ordering) -> bool, &'static str);

const COMPARISONS: [Comparison; 6] = [
    ("Eq", Ordering::is_eq, "!="),
    ("NotEq", Ordering::is_ne, "=="),
    ("Gt", Ordering::is_gt, "<="),
    ("Ge", Ordering::is_ge, "<"),
    ("Lt", Ordering::is_lt, ">="),
    ("Le", Ordering::is_le, ">"),
];

/// 100% in a relative difference.
const WHOLE: u64 = 10_u64.pow(18);

/// The first `N` words of some arguments.
fn words<const N: usize>(data: &[u8]) -> Result<[U256; N]> {
    let words =
        data.as_chunks::<32>().0.first_chunk::<N>().context("its arguments cannot be decoded")?;
    Ok(words.map(U256::from_be_bytes))
}

fn order(left: U256, right: U256, is_signed: bool) -> Ordering {
    if is_signed { I256::from_raw(left).cmp(&I256::from_raw(right)) } else { left.cmp(&right) }
}

fn distance(left: U256, right: U256, is_signed: bool) -> U256 {
    if order(left, right, is_signed).is_lt() {
        right.wrapping_sub(left)
    } else {
        left.wrapping_sub(right)
    }
}

/// The distance as a share of `right`, where [`WHOLE`] is all of it. `Err` tells why it has none.
fn relative_distance(left: U256, right: U256, is_signed: bool) -> Result<U256, NoShare> {
    let base = if is_signed { I256::from_raw(right).unsigned_abs() } else { right };
    match distance(left, right, is_signed) {
        U256::ZERO => Ok(U256::ZERO),
        _ if base.is_zero() => Err(NoShare::Undefined),
        distance => {
            let share = U512::from(distance) * U512::from(WHOLE) / U512::from(base);
            U256::checked_from_limbs_slice(share.as_limbs()).ok_or(NoShare::Overflow)
        }
    }
}

enum NoShare {
    Undefined,
    Overflow,
}

/// The arguments of an assertion that has failed.
struct Failed<'a> {
    values: &'a [DynSolValue],
    decimals: Option<U256>,
}

impl Failed<'_> {
    fn show(&self, value: &DynSolValue) -> String {
        self.decimals
            .map_or_else(|| reasons::plain(value), |decimals| logs::decimal(value, decimals))
    }

    fn pair(&self, sign: &str) -> String {
        format!("{} {sign} {}", self.show(&self.values[0]), self.show(&self.values[1]))
    }
}

/// Adds an assertion with and without a message of the test's own, and for numbers with and without decimals.
fn add(
    table: &mut Table,
    name: &str,
    types: &str,
    holds: impl Fn(&DynSolType, &[u8]) -> Result<bool> + Copy + Send + Sync + 'static,
    describe: impl Fn(&Failed<'_>, &[u8]) -> Result<Option<String>> + Copy + Send + Sync + 'static,
) {
    let is_number = types.starts_with("uint256,") || types.starts_with("int256,");
    for has_decimals in [false, true].into_iter().take(if is_number { 2 } else { 1 }) {
        for has_message in [false, true] {
            let (suffix, decimals) = if has_decimals { ("Decimal", ",uint256") } else { ("", "") };
            let message = if has_message { ",string" } else { "" };
            let signature = format!("assert{name}{suffix}({types}{decimals}{message})");
            let parameters = parameters_of(&signature);
            let handler = move |cx: &mut Context<'_, '_, '_>, data: &[u8]| {
                if !holds(&parameters, data)? {
                    let mut values = decode_dynamic(&parameters, data)?;
                    let own = values.pop_if(|_| has_message).map(|it| reasons::plain(&it));
                    let decimals =
                        values.pop_if(|_| has_decimals).and_then(|it| Some(it.as_uint()?.0));
                    let details = describe(&Failed { values: &values, decimals }, data)?;
                    let start = own.unwrap_or_else(|| "assertion failed".to_owned());
                    fail(
                        cx,
                        details.map_or(start.clone(), |details| format!("{start}: {details}")),
                    )?;
                }
                Ok(Vec::new())
            };
            table.add_raw(signature, Box::new(handler));
        }
    }
}

fn fail(cx: &mut Context<'_, '_, '_>, message: String) -> Result<()> {
    if cx.hook.host.settings.assertions_revert {
        cx.revert = Some(cheatcode_error(message));
        cx.hook.observed.failed_assertion.clone_from(&cx.revert);
        return Ok(());
    }
    cx.hook.keep_log(|| Some(logs::text_event(CHEATS, &message)));
    cx.store(CHEATS, FAILED_SLOT, U256::ONE)
}

pub(super) fn register(table: &mut Table) {
    for (name, expected) in [("True", true), ("False", false)] {
        add(
            table,
            name,
            "bool",
            move |_, data| Ok(words::<1>(data)?[0].is_zero() != expected),
            |_, _| Ok(None),
        );
    }
    for (index, (name, holds, sign)) in COMPARISONS.into_iter().enumerate() {
        let describe = move |failed: &Failed<'_>, _: &[u8]| Ok(Some(failed.pair(sign)));
        let is_equality = index < 2;
        let word_types = ["uint256", "int256", "bool", "address", "bytes32"];
        for ty in word_types.into_iter().take(if is_equality { 5 } else { 2 }) {
            let is_signed = ty == "int256";
            let of_words = move |_: &DynSolType, data: &[u8]| {
                words(data).map(|[left, right]| holds(order(left, right, is_signed)))
            };
            add(table, name, &format!("{ty},{ty}"), of_words, describe);
        }
        let texts = ["string", "bytes"];
        let arrays = word_types.iter().chain(&texts).map(|ty| format!("{ty}[]"));
        for ty in arrays.chain(texts.map(String::from)).filter(|_| is_equality) {
            let of_values = move |parameters: &DynSolType, data: &[u8]| {
                let values = decode_dynamic(parameters, data)?;
                Ok(holds(if values[0] == values[1] { Ordering::Equal } else { Ordering::Less }))
            };
            add(table, name, &format!("{ty},{ty}"), of_values, describe);
        }
    }
    register_approximations(table, "uint256,uint256,uint256", false);
    register_approximations(table, "int256,int256,uint256", true);
}

fn register_approximations(table: &mut Table, types: &str, is_signed: bool) {
    let is_near = move |_: &DynSolType, data: &[u8]| {
        words(data).map(|[left, right, most]| distance(left, right, is_signed) <= most)
    };
    add(table, "ApproxEqAbs", types, is_near, move |failed, data| {
        let [left, right, most] = words(data)?;
        let [most, real] =
            [most, distance(left, right, is_signed)].map(|it| failed.show(&it.into()));
        Ok(Some(format!("{} (max delta: {most}, real delta: {real})", failed.pair("!~="))))
    });

    let is_near = move |_: &DynSolType, data: &[u8]| {
        words(data).map(|[left, right, most]| {
            relative_distance(left, right, is_signed).is_ok_and(|it| it <= most)
        })
    };
    add(table, "ApproxEqRel", types, is_near, move |failed, data| {
        let [left, right, most] = words(data)?;
        let percent = |share: U256| format!("{}%", logs::decimal(&share.into(), U256::from(16)));
        let real = match relative_distance(left, right, is_signed) {
            Ok(share) => percent(share),
            Err(NoShare::Undefined) => "undefined".to_owned(),
            Err(NoShare::Overflow) => return Ok(Some("overflow in delta calculation".to_owned())),
        };
        Ok(Some(format!(
            "{} (max delta: {}, real delta: {real})",
            failed.pair("!~="),
            percent(most)
        )))
    });
}
