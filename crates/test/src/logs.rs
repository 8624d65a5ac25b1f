//! What tests print: `console.log`, and the `log` events of ds-test and forge-std.

use std::{collections::HashMap, sync::LazyLock};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, B256, Log, Sign, U256, keccak256};
use alloy_sol_types::SolValue;

use crate::reasons;

/// The parameters of each event, by its topic.
static EVENTS: LazyLock<HashMap<B256, DynSolType>> = LazyLock::new(|| {
    let mut events = vec![("log".to_owned(), "string".to_owned()), ("logs".into(), "bytes".into())];
    let words = ["uint", "int", "address", "bytes32", "bytes", "string"];
    for word in words {
        let ty = if word.ends_with("int") { format!("{word}256") } else { word.to_owned() };
        events.push((format!("log_{word}"), ty.clone()));
        events.push((format!("log_named_{word}"), format!("string,{ty}")));
        events.push((format!("log_named_decimal_{word}"), format!("string,{ty},uint256")));
        events.push(("log_array".into(), format!("{ty}[]")));
        events.push(("log_named_array".into(), format!("string,{ty}[]")));
    }
    let entry = |(name, types)| {
        Some((keccak256(format!("{name}({types})")), format!("({types})").parse().ok()?))
    };
    events.into_iter().filter_map(entry).collect()
});

/// The event `log(string)`.
pub(crate) fn text_event(emitter: Address, text: &str) -> Log {
    Log::new_unchecked(emitter, vec![keccak256("log(string)")], text.abi_encode().into())
}

/// The line that a log prints, if it is one of the events that tests print with.
pub fn describe(log: &Log) -> Option<String> {
    let values = EVENTS.get(log.topics().first()?)?.abi_decode_sequence(&log.data.data).ok()?;
    Some(match values.as_tuple()? {
        [value] => reasons::plain(value),
        [name, value] => format!("{}: {}", name.as_str()?, reasons::plain(value)),
        [name, value, decimals] => {
            format!("{}: {}", name.as_str()?, decimal(value, decimals.as_uint()?.0))
        }
        _ => return None,
    })
}

/// A whole number with a point before its last `decimals` digits.
pub(crate) fn decimal(value: &DynSolValue, decimals: U256) -> String {
    const MAX_DECIMALS: usize = 77;
    let (sign, size) = match *value {
        DynSolValue::Int(value, _) => value.into_sign_and_abs(),
        DynSolValue::Uint(value, _) => (Sign::Positive, value),
        _ => return reasons::plain(value),
    };
    let Ok(decimals @ ..=MAX_DECIMALS) = usize::try_from(decimals) else {
        return reasons::plain(value);
    };
    let (whole, fraction) = size.div_rem(U256::from(10).pow(U256::from(decimals)));
    format!("{sign}{whole}.{:0>decimals$}", fraction.to_string())
}
