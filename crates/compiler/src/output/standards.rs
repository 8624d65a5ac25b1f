//! Checks a manifest against the standards that it declares. Wallets and explorers call a contract by
//! those, but the chain deploys it either way, so a departure is a warning.

use itertools::Itertools;
use pila_neo_format::manifest::{
    Manifest, Method, Parameter,
    ParameterType::{self, *},
};

/// A method or an event that a standard requires.
struct Member {
    name: &'static str,
    /// `None` allows any parameters.
    parameters: Option<&'static [ParameterType]>,
    kind: Kind,
}

enum Kind {
    /// A method with this result, which must be safe.
    Reads(ParameterType),
    /// A method with this result, which must not be safe, since it writes or notifies.
    Writes(ParameterType),
    /// A method with this result.
    Handles(ParameterType),
    Event,
}

const fn member(name: &'static str, parameters: &'static [ParameterType], kind: Kind) -> Member {
    Member { name, parameters: Some(parameters), kind }
}

const TOKEN: &[Member] = &[
    member("symbol", &[], Kind::Reads(String)),
    member("decimals", &[], Kind::Reads(Integer)),
    member("totalSupply", &[], Kind::Reads(Integer)),
    member("balanceOf", &[Hash160], Kind::Reads(Integer)),
];

const NEP_17: &[Member] = &[
    member("transfer", &[Hash160, Hash160, Integer, Any], Kind::Writes(Boolean)),
    member("Transfer", &[Hash160, Hash160, Integer], Kind::Event),
];

const NEP_11: &[Member] = &[
    member("tokensOf", &[Hash160], Kind::Reads(InteropInterface)),
    member("transfer", &[Hash160, ByteArray, Any], Kind::Writes(Boolean)),
    member("Transfer", &[Hash160, Hash160, Integer, ByteArray], Kind::Event),
];

const INDIVISIBLE_NEP_11: &[Member] = &[member("ownerOf", &[ByteArray], Kind::Reads(Hash160))];

const DIVISIBLE_NEP_11: &[Member] = &[
    member("ownerOf", &[ByteArray], Kind::Reads(InteropInterface)),
    member("balanceOf", &[Hash160, ByteArray], Kind::Reads(Integer)),
    member("transfer", &[Hash160, Hash160, Integer, ByteArray, Any], Kind::Writes(Boolean)),
];

const NEP_22: &[Member] = &[member("update", &[ByteArray, ByteArray, Any], Kind::Writes(Void))];
const NEP_24: &[Member] =
    &[member("royaltyInfo", &[ByteArray, Hash160, Integer], Kind::Reads(Array))];
const NEP_26: &[Member] =
    &[member("onNEP11Payment", &[Hash160, Integer, ByteArray, Any], Kind::Handles(Void))];
const NEP_27: &[Member] =
    &[member("onNEP17Payment", &[Hash160, Integer, Any], Kind::Handles(Void))];
const NEP_29: &[Member] = &[member("_deploy", &[Any, Boolean], Kind::Handles(Void))];
const NEP_30: &[Member] =
    &[Member { name: "verify", parameters: None, kind: Kind::Reads(Boolean) }];
const NEP_31: &[Member] = &[member("destroy", &[], Kind::Writes(Void))];

/// A sentence for each way in which the manifest departs from a standard that it declares.
pub(crate) fn departures(manifest: &Manifest) -> Vec<std::string::String> {
    let is_divisible =
        manifest.abi.methods.iter().any(|it| it.name == "transfer" && it.parameters.len() == 5);
    let mut all = Vec::new();
    for standard in &manifest.supported_standards {
        let parts: &[&[Member]] = match standard.as_str() {
            "NEP-17" => &[TOKEN, NEP_17],
            "NEP-11" if is_divisible => &[TOKEN, NEP_11, DIVISIBLE_NEP_11],
            "NEP-11" => &[TOKEN, NEP_11, INDIVISIBLE_NEP_11],
            "NEP-22" => &[NEP_22],
            "NEP-24" => &[NEP_24],
            "NEP-26" => &[NEP_26],
            "NEP-27" => &[NEP_27],
            "NEP-29" => &[NEP_29],
            "NEP-30" => &[NEP_30],
            "NEP-31" => &[NEP_31],
            _ => &[],
        };
        let faults = parts.iter().copied().flatten().filter_map(|it| it.departure(manifest));
        all.extend(
            faults.map(|fault| format!("{} declares {standard}, but {fault}", manifest.name)),
        );
    }
    all
}

impl Member {
    fn departure(&self, manifest: &Manifest) -> Option<std::string::String> {
        let has_arity = |name: &str, parameters: &[Parameter]| {
            name == self.name && self.parameters.is_none_or(|it| it.len() == parameters.len())
        };
        let wanted =
            format!("{}({})", self.name, self.parameters.unwrap_or_default().iter().join(", "));
        let (Kind::Reads(result) | Kind::Writes(result) | Kind::Handles(result)) = self.kind else {
            let event = manifest.abi.events.iter().find(|it| has_arity(&it.name, &it.parameters));
            return match event {
                Some(event) if self.takes(&event.parameters) => None,
                _ => Some(format!("it has no event {wanted}")),
            };
        };
        let found = manifest.abi.methods.iter().find(|it| has_arity(&it.name, &it.parameters));
        let Some(Method { parameters, return_type, safe, .. }) = found else {
            return Some(format!("it has no method {wanted} that returns {result}"));
        };
        Some(match (&self.kind, safe) {
            _ if !self.takes(parameters) => format!(
                "{}({}) should be {wanted}",
                self.name,
                parameters.iter().map(|it| it.kind).join(", ")
            ),
            _ if *return_type != result => {
                format!("{wanted} returns {return_type}, and should return {result}")
            }
            (Kind::Reads(_), false) => format!("{wanted} is not marked Safe"),
            (Kind::Writes(_), true) => format!("{wanted} is marked Safe, so it cannot write"),
            _ => return None,
        })
    }

    /// A String is a ByteArray to every caller, and the framework's own interfaces mix the two.
    fn takes(&self, parameters: &[Parameter]) -> bool {
        let fits = |(wanted, given): (&ParameterType, &Parameter)| {
            *wanted == given.kind || (*wanted, given.kind) == (ByteArray, String)
        };
        self.parameters.unwrap_or_default().iter().zip(parameters).all(fits)
    }
}
