//! Encoding arguments as users type them into call data.

use alloy_dyn_abi::{DynSolValue, Specifier};
use alloy_json_abi::{Function, JsonAbi, Param};
use anyhow::{Context, Result, bail, ensure};
use pila_ethereum::parse;

use super::{Accounts, values};

/// The call data for a function and its arguments, with that function. Without a function it is the
/// hex of `raw_input`, or empty.
pub fn call_data(
    abi: Option<&JsonAbi>,
    name: Option<&str>,
    arguments: &[String],
    raw_input: Option<&str>,
    accounts: Accounts<'_>,
) -> Result<(Option<Function>, Vec<u8>)> {
    let function = name.map(|name| function(abi, name, arguments.len())).transpose()?;
    let input = match (&function, raw_input) {
        (Some(_), Some(_)) => bail!("give a function or --input, not both"),
        (Some(function), None) => encode_call(function, arguments, accounts)?,
        (None, _) if !arguments.is_empty() => bail!("there are arguments, but no function to call"),
        (None, Some(text)) => parse::hex(text).context("--input")?,
        (None, None) => Vec::new(),
    };
    Ok((function, input))
}

/// The function with this name or signature. The number of `arguments` chooses among overloads.
fn function(abi: Option<&JsonAbi>, name: &str, arguments: usize) -> Result<Function> {
    let known = || abi.into_iter().flat_map(JsonAbi::functions);
    let signatures = |functions: &mut dyn Iterator<Item = &Function>| {
        functions.map(Function::signature).collect::<Vec<_>>().join(", ")
    };
    let name = name.trim();
    if name.contains('(') {
        parse::check_array_dimensions(name)?;
        let malformed =
            || format!("{name:?} is not a signature such as 'transfer(address,uint256)'");
        let mut given = Function::parse(name).ok().with_context(malformed)?;
        // The selector is of the full names: `uint` counts as `uint256`.
        for param in &mut given.inputs {
            let ty = param.resolve().ok().with_context(malformed)?;
            *param = Param {
                name: param.name.clone(),
                ..Param::parse(&ty.sol_type_name()).ok().with_context(malformed)?
            };
        }
        let declared = known()
            .find(|function| given.outputs.is_empty() && function.selector() == given.selector());
        return Ok(declared.cloned().unwrap_or(given));
    }
    ensure!(
        abi.is_some(),
        "there is no ABI to tell the types of {name}; give its signature, such as '{name}(uint256)', or pass --abi"
    );
    let named: Vec<_> = known().filter(|function| function.name == name).collect();
    let fitting: Vec<_> =
        named.iter().copied().filter(|function| function.inputs.len() == arguments).collect();
    match (&named[..], &fitting[..]) {
        ([], _) => bail!("the ABI has no function {name}; it has: {}", signatures(&mut known())),
        (&[only], _) | (_, &[only]) => Ok(only.clone()),
        _ => bail!("{name} is overloaded; give one of: {}", signatures(&mut named.into_iter())),
    }
}

fn encode_call(
    function: &Function,
    arguments: &[String],
    accounts: Accounts<'_>,
) -> Result<Vec<u8>> {
    let encoded = encode(&function.signature(), &function.inputs, arguments, accounts)?;
    Ok([&function.selector()[..], &encoded].concat())
}

/// Encodes a constructor's arguments. Types come from a first argument such as `(uint256,string)`, or from the ABI.
/// A single argument can also be all of them, already encoded as hex.
pub fn encode_constructor(
    abi: Option<&JsonAbi>,
    arguments: &[String],
    accounts: Accounts<'_>,
) -> Result<Vec<u8>> {
    const WHAT: &str = "the constructor (--constructor-args)";
    if let Some((types, rest)) = arguments.split_first()
        && parse::check_array_dimensions(types).is_ok()
        && let Ok(given) =
            Function::parse(&format!("f{}", types.trim().trim_start_matches("constructor")))
        && types.trim().ends_with(')')
        && given.name == "f"
        && given.inputs.iter().all(|param| param.resolve().is_ok())
    {
        return encode(WHAT, &given.inputs, rest, accounts);
    }
    let encoded = match arguments {
        [only] => parse::hex(only)
            .ok()
            .filter(|bytes| !bytes.is_empty() && bytes.len().is_multiple_of(32)),
        _ => None,
    };
    let Some(abi) = abi else {
        return encoded.or(arguments.is_empty().then(Vec::new)).context(
            "there is no ABI to tell the constructor's types; give them first, as in \
             --constructor-args '(uint256,string)' 1 abc, or give all arguments encoded as hex",
        );
    };
    let inputs = abi.constructor().map_or(&[][..], |constructor| &constructor.inputs);
    encode(WHAT, inputs, arguments, accounts).or_else(|error| encoded.ok_or(error))
}

fn encode(
    what: &str,
    params: &[Param],
    arguments: &[String],
    accounts: Accounts<'_>,
) -> Result<Vec<u8>> {
    if params.len() != arguments.len() {
        let wanted: Vec<_> = params
            .iter()
            .map(|param| format!("{} {}", param.selector_type(), param.name).trim().to_owned())
            .collect();
        let plural = if params.len() == 1 { "" } else { "s" };
        bail!(
            "{what} takes {} argument{plural} ({}), not {}",
            params.len(),
            wanted.join(", "),
            arguments.len()
        );
    }
    let values = params.iter().zip(arguments).zip(1..).map(|((param, text), place)| {
        let ty = param.resolve()?;
        values::read(&ty, text, accounts)
            .with_context(|| format!("argument {place} of {what}, {text:?}, is not a valid {ty}"))
    });
    Ok(DynSolValue::Tuple(values.collect::<Result<_>>()?).abi_encode_params())
}
