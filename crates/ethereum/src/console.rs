//! Hardhat's `console.log`: calls to an address that has no code.
//!
//! A precompile at that address would always be warm, and so change the gas. A call hook only watches.

use std::{collections::HashMap, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, address, hex, keccak256};
use pila_evm::{
    CallHook, Database, DatabaseError, Evm, Execution, HookState, Outcome, PendingCall,
    TransactError, Transaction,
};

/// "console.log" in ASCII.
pub const CONSOLE: Address = address!("000000000000000000636f6e736f6c652e6c6f67");

/// Bytes that one transaction may print.
const OUTPUT_LIMIT: usize = 4 << 20;

/// The parameters of each overload, by selector.
static OVERLOADS: LazyLock<HashMap<[u8; 4], DynSolType>> = LazyLock::new(|| {
    let mut lists = vec![String::new(), "bytes".into(), "int256".into(), "string,int256".into()];
    lists.extend((1..=32).map(|size| format!("bytes{size}")));
    let mut shorter = vec![String::new()];
    for _ in 0..4 {
        let longer = |list: &String| {
            ["uint256", "string", "bool", "address"].map(|last| format!("{list},{last}"))
        };
        shorter = shorter.iter().flat_map(longer).collect();
        lists.extend(shorter.iter().map(|list| list[1..].to_owned()));
    }
    // Older copies of the library hash `uint` for `uint256`.
    let spellings = lists.into_iter().flat_map(|list| [list.replace("int256", "int"), list]);
    let overload = |list: String| {
        let kinds =
            list.split_terminator(',').map(DynSolType::parse).collect::<Result<_, _>>().ok()?;
        Some((*keccak256(format!("log({list})")).first_chunk()?, DynSolType::Tuple(kinds)))
    };
    spellings.filter_map(overload).collect()
});

/// Runs a transaction, and returns the lines that it logged too.
pub fn transact<D: Database>(
    evm: &mut Evm<D>,
    tx: &Transaction,
) -> Result<(Execution, Vec<String>), TransactError> {
    let mut console = Console::default();
    let execution = evm.hooked(&mut console).transact(tx)?;
    Ok((execution, console.lines))
}

#[derive(Default)]
struct Console {
    lines: Vec<String>,
    /// The bytes of call data so far.
    size: usize,
}

impl CallHook for Console {
    fn before_call(
        &mut self,
        call: &mut PendingCall<'_>,
        _state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        if call.address == CONSOLE && self.size <= OUTPUT_LIMIT {
            self.size += call.input.len();
            let is_cut = self.size > OUTPUT_LIMIT;
            self.lines.extend(if is_cut {
                Some("(more is not shown)".to_owned())
            } else {
                line(&call.input)
            });
        }
        Ok(None)
    }
}

/// Whether call data has the selector of one of the overloads.
pub fn is_overload(input: &[u8]) -> bool {
    input.first_chunk().is_some_and(|selector| OVERLOADS.contains_key(selector))
}

/// The line that this call data prints, if it is one of the overloads.
pub fn line(input: &[u8]) -> Option<String> {
    let (selector, arguments) = input.split_first_chunk()?;
    let values = OVERLOADS.get(selector)?.abi_decode_sequence(arguments).ok()?;
    let values = values.as_tuple()?;
    let mut arguments = values.iter();
    let first = match values {
        [DynSolValue::String(template), _, ..] => {
            arguments.next();
            Some(fill(template, &mut arguments)).filter(|_| !template.is_empty())
        }
        _ => None,
    };
    Some(first.into_iter().chain(arguments.map(show)).collect::<Vec<_>>().join(" "))
}

/// Puts arguments in place of Node's `%s`, `%d`, `%i` and `%o`, and of Foundry's `%x`, `%e` and `%18e`.
fn fill<'a>(template: &str, arguments: &mut impl Iterator<Item = &'a DynSolValue>) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('%') {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let replacement = match (after[digits..].chars().next(), &after[..digits]) {
            (Some('%'), "") => Some("%".to_owned()),
            (Some(kind @ ('s' | 'd' | 'i' | 'o' | 'O' | 'x' | 'e')), "") => {
                arguments.next().map(|value| format(value, kind, None))
            }
            (Some('e'), decimals) => {
                decimals.parse().ok().and_then(|it| Some(format(arguments.next()?, 'e', Some(it))))
            }
            _ => None,
        };
        filled.extend([before, replacement.as_deref().unwrap_or("%")]);
        rest = &after[replacement.map_or(0, |_| digits + 1)..];
    }
    filled + rest
}

/// A value under the specifier with this letter.
fn format(value: &DynSolValue, kind: char, decimals: Option<u8>) -> String {
    use DynSolValue::{Bool, Int, String as Text, Uint};
    match (kind, value) {
        ('x', Uint(number, _)) => format!("{number:#x}"),
        ('x', Int(number, _)) => format!("{:#x}", number.into_raw()),
        ('e', Uint(..) | Int(..)) => with_point(&show(value), decimals),
        ('s', _) | (_, Uint(..) | Int(..)) => show(value),
        ('o' | 'O', _) => format!("'{}'", show(value)),
        ('d', Bool(truth)) => u8::from(*truth).to_string(),
        ('x', Bool(_) | Text(_)) | ('d' | 'i' | 'e', _) => "NaN".to_owned(),
        _ => show(value),
    }
}

/// An integer with a decimal point before its last `decimals` digits, or else in scientific notation.
fn with_point(integer: &str, decimals: Option<u8>) -> String {
    let (sign, digits) = integer.split_at(usize::from(integer.starts_with('-')));
    let places = decimals.map_or(digits.len() - 1, usize::from);
    let padded = format!("{digits:0>width$}", width = places + 1);
    let (whole, fraction) = padded.split_at(padded.len() - places);
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let exponent = if decimals.is_some() { String::new() } else { format!("e{places}") };
    format!("{sign}{whole}{point}{fraction}{exponent}")
}

fn show(value: &DynSolValue) -> String {
    match value {
        DynSolValue::String(text) => text.clone(),
        DynSolValue::Uint(number, _) => number.to_string(),
        DynSolValue::Int(number, _) => number.to_string(),
        DynSolValue::Bool(truth) => truth.to_string(),
        DynSolValue::Address(address) => address.to_string(),
        other => hex::encode_prefixed(other.abi_encode_packed()),
    }
}

#[cfg(test)]
mod tests {
    use alloy_primitives::{I256, U256};

    use super::*;

    #[test]
    fn specifiers_are_filled_as_foundry_fills_them() {
        let number = |number: u64| DynSolValue::from(U256::from(number));
        let negative = DynSolValue::from(I256::unchecked_from(-1_500));
        for (template, value, expected) in [
            ("%x", number(255), "0xff"),
            ("%e", number(1_230_000), "1.23e6"),
            ("%e", number(0), "0e0"),
            ("%18e ETH", number(1_500_000_000_000_000_000), "1.5 ETH"),
            ("%6e", number(25), "0.000025"),
            ("%2e", negative.clone(), "-15"),
            ("%e", negative, "-1.5e3"),
            ("%o", "text".to_owned().into(), "'text'"),
            ("%d", "text".to_owned().into(), "NaN"),
            ("%d", true.into(), "1"),
            ("100%% %s %s %é", number(1), "100% 1 %s %é"),
            ("%99999999999e", number(1), "%99999999999e"),
        ] {
            assert_eq!(fill(template, &mut [value].iter()), expected);
        }
    }
}
