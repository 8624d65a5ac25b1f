//! Hardhat's `console.log`: calls to an address that has no code.
//!
//! A precompile at that address would always be warm, and so change the gas. A call hook only watches.

use std::{collections::HashMap, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, address, hex, keccak256};
use pila_ethereum::State;
use pila_evm::{
    CallHook, DatabaseError, Evm, Execution, HookState, Outcome, PendingCall, TransactError,
    Transaction,
};

/// "console.log" in ASCII.
pub(crate) const CONSOLE: Address = address!("000000000000000000636f6e736f6c652e6c6f67");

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
pub(crate) fn transact(
    evm: &mut Evm<State>,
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

fn line(input: &[u8]) -> Option<String> {
    let (selector, arguments) = input.split_first_chunk()?;
    let values = OVERLOADS.get(selector)?.abi_decode_sequence(arguments).ok()?;
    let values = values.as_tuple()?;
    let mut shown = values.iter().map(show);
    let first = shown.next().unwrap_or_default();
    let is_template =
        values.first().is_some_and(|first| first.as_str().is_some()) && values.len() > 1;
    let first = if is_template { fill(&first, &mut shown) } else { first };
    Some([first].into_iter().chain(shown).collect::<Vec<_>>().join(" "))
}

/// Puts arguments in place of `%s`, `%d`, `%i` and `%o`, as Node's `util.format` does.
fn fill(template: &str, arguments: &mut impl Iterator<Item = String>) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('%') {
        let replacement = match after.chars().next() {
            Some('%') => Some("%".to_owned()),
            Some('s' | 'd' | 'i' | 'o' | 'O') => arguments.next(),
            _ => None,
        };
        filled.extend([before, replacement.as_deref().unwrap_or("%")]);
        rest = &after[usize::from(replacement.is_some())..];
    }
    filled + rest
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
