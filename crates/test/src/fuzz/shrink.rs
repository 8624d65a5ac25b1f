//! Making a counterexample smaller, for as long as it fails in the same way.

use alloy_dyn_abi::DynSolValue;
use alloy_json_abi::Function;
use alloy_primitives::{Address, B256, Bytes, I256, U256};
use pila_artifacts::evm::abi;

use crate::executor::{CallResult, Host};

/// How a call has failed, without the numbers in its message, which change as the input shrinks.
pub(super) fn manner_of_failure(result: &CallResult, host: &Host) -> String {
    let reason = result.reason(host).unwrap_or_default();
    let start = reason
        .split(['(', ':'])
        .take(if reason.starts_with("panic") { 2 } else { 1 })
        .collect::<String>();
    start.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
}

/// Removes as many items as it can, in large pieces first. `fails` returns `None` once it may not be asked again.
pub(super) fn shorten<T: Clone>(
    items: &mut Vec<T>,
    fails: &mut dyn FnMut(&[T]) -> Option<bool>,
) -> Option<()> {
    let mut size = items.len();
    while size > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(size);
            let shorter = [&items[..start], &items[end..]].concat();
            if fails(&shorter)? {
                *items = shorter;
            }
            end = start;
        }
        size /= 2;
    }
    Some(())
}

/// Lowers a number: first its order of magnitude, and then by bisection.
fn lower(number: U256, fails: &mut dyn FnMut(U256) -> Option<bool>) -> Option<()> {
    let mut failing = number;
    let mut passing = U256::ZERO;
    if number.is_zero() || fails(U256::ZERO)? {
        return Some(());
    }
    for bits in [0, 8, 16, 32, 64, 128].into_iter().filter(|&bits| number.bit_len() > bits + 1) {
        let power = U256::ONE << bits;
        if fails(power)? {
            failing = power;
            break;
        }
        passing = power;
    }
    while failing - passing > U256::ONE {
        let middle = passing + ((failing - passing) >> 1);
        *(if fails(middle)? { &mut failing } else { &mut passing }) = middle;
    }
    Some(())
}

/// `fails` must keep each value that it finds to fail, since none is returned.
fn simplify(value: &DynSolValue, fails: &mut dyn FnMut(DynSolValue) -> Option<bool>) -> Option<()> {
    match value {
        DynSolValue::Bool(true) => fails(false.into()).map(drop),
        DynSolValue::Uint(number, bits) => {
            lower(*number, &mut |it| fails(DynSolValue::Uint(it, *bits)))
        }
        DynSolValue::Int(number, bits) => {
            let (sign, size) = number.into_sign_and_abs();
            lower(size, &mut |it| {
                fails(DynSolValue::Int(I256::overflowing_from_sign_and_abs(sign, it).0, *bits))
            })
        }
        DynSolValue::FixedBytes(word, size) if !word.is_zero() => {
            fails(DynSolValue::FixedBytes(B256::ZERO, *size)).map(drop)
        }
        // The lowest addresses are precompiles, so the simplest ordinary one is tried after zero.
        DynSolValue::Address(address) => {
            for simple in [Address::ZERO, Address::left_padding_from(&[1, 0, 0])] {
                if *address == simple || fails(simple.into())? {
                    break;
                }
            }
            Some(())
        }
        DynSolValue::Bytes(bytes) => {
            let mut bytes = bytes.clone();
            shorten(&mut bytes, &mut |it| fails(it.to_vec().into()))?;
            fails(vec![0; bytes.len()].into()).map(drop)
        }
        DynSolValue::String(text) => {
            let mut chars: Vec<_> = text.chars().collect();
            shorten(&mut chars, &mut |it| fails(String::from_iter(it).into()))?;
            fails("a".repeat(String::from_iter(chars).len()).into()).map(drop)
        }
        DynSolValue::Array(items) => {
            let mut items = items.clone();
            shorten(&mut items, &mut |it| fails(DynSolValue::Array(it.to_vec())))?;
            simplify_each(&mut items, &mut |it| fails(DynSolValue::Array(it.to_vec())))
        }
        DynSolValue::FixedArray(items) => {
            simplify_each(&mut items.clone(), &mut |it| fails(DynSolValue::FixedArray(it.to_vec())))
        }
        DynSolValue::Tuple(items) | DynSolValue::CustomStruct { tuple: items, .. } => {
            simplify_each(&mut items.clone(), &mut |it| fails(DynSolValue::Tuple(it.to_vec())))
        }
        _ => Some(()),
    }
}

fn simplify_each(
    values: &mut [DynSolValue],
    fails: &mut dyn FnMut(&[DynSolValue]) -> Option<bool>,
) -> Option<()> {
    for index in 0..values.len() {
        simplify(&values[index].clone(), &mut |candidate| {
            let kept = std::mem::replace(&mut values[index], candidate);
            let still_fails = fails(values);
            if still_fails != Some(true) {
                values[index] = kept;
            }
            still_fails
        })?;
    }
    Some(())
}

/// Simplifies the arguments in some call data. One argument may allow another to shrink, so it goes round until
/// nothing changes.
pub(super) fn simplify_call(
    function: &Function,
    input: &mut Bytes,
    fails: &mut dyn FnMut(&Bytes) -> Option<bool>,
) -> Option<()> {
    /// Two arguments that must stay near each other shrink by only a little in each round.
    const MAX_ROUNDS: usize = 4;
    let Some(mut values) = abi::decode_values(&function.inputs, &input[4..]) else {
        return Some(());
    };
    for _ in 0..MAX_ROUNDS {
        let before = input.clone();
        simplify_each(&mut values, &mut |values| {
            let arguments = DynSolValue::Tuple(values.to_vec()).abi_encode_params();
            let candidate = [&before[..4], &arguments].concat().into();
            let still_fails = fails(&candidate)?;
            if still_fails {
                *input = candidate;
            }
            Some(still_fails)
        })?;
        if *input == before {
            break;
        }
    }
    Some(())
}

/// How much more shrinking may run.
pub(super) struct Budget {
    attempts: u32,
    gas: u64,
}

impl Budget {
    pub(super) fn new(attempts: u32) -> Self {
        // Some seconds of work. A failure that uses all of its gas would otherwise take hours to shrink.
        Self { attempts, gas: 1 << 34 }
    }

    /// `None` once it is used up.
    pub(super) fn start_attempt(&mut self) -> Option<()> {
        self.attempts = self.attempts.checked_sub(1).filter(|_| self.gas > 0)?;
        Some(())
    }

    pub(super) fn spend(&mut self, gas: u64) {
        self.gas = self.gas.saturating_sub(gas);
    }
}
