//! Contract metadata: N3's manifest (NEP-15), and Legacy's `.abi.json` (NEP-3).
#![allow(missing_docs)] // Fields have the names of those standards.

use std::{collections::HashSet, fmt, hash::Hash, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{FormatError, Hash160, from_json};

/// The most bytes of a manifest, without white space.
pub const MAX_SIZE: usize = 65_535;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub groups: Vec<Group>,
    #[serde(default)]
    pub features: Map<String, Value>,
    #[serde(default, rename = "supportedstandards", deserialize_with = "crate::null_as_empty")]
    pub supported_standards: Vec<String>,
    pub abi: Abi,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub permissions: Vec<Permission>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub trusts: Wildcard<Party>,
    #[serde(default)]
    pub extra: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// In hex.
    pub pubkey: String,
    /// In base64.
    pub signature: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abi {
    pub methods: Vec<Method>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Method {
    pub name: String,
    #[serde(deserialize_with = "crate::null_as_empty")]
    pub parameters: Vec<Parameter>,
    #[serde(rename = "returntype")]
    pub return_type: ParameterType,
    pub offset: usize,
    pub safe: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub name: String,
    #[serde(deserialize_with = "crate::null_as_empty")]
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ParameterType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum ParameterType {
    Any = 0x00,
    Boolean = 0x10,
    Integer = 0x11,
    ByteArray = 0x12,
    String = 0x13,
    Hash160 = 0x14,
    Hash256 = 0x15,
    PublicKey = 0x16,
    Signature = 0x17,
    Array = 0x20,
    Map = 0x22,
    InteropInterface = 0x30,
    Void = 0xff,
}

impl ParameterType {
    /// The type with this code in a stored manifest.
    pub fn from_byte(code: u8) -> Option<Self> {
        use ParameterType::*;
        let simple =
            [Any, Boolean, Integer, ByteArray, String, Hash160, Hash256, PublicKey, Signature];
        simple
            .into_iter()
            .chain([Array, Map, InteropInterface, Void])
            .find(|&kind| kind as u8 == code)
    }
}

impl fmt::Display for ParameterType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permission {
    pub contract: Party,
    pub methods: Wildcard<String>,
}

/// The contracts that a permission or a trust applies to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Party {
    Anyone,
    Contract(Hash160),
    /// A compressed public key.
    Group([u8; 33]),
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anyone => f.write_str("*"),
            Self::Contract(hash) => hash.fmt(f),
            Self::Group(key) => f.write_str(&const_hex::encode(key)),
        }
    }
}

impl FromStr for Party {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = || {
            text.parse()
                .map(Self::Contract)
                .ok()
                .or_else(|| const_hex::decode_to_array(text).map(Self::Group).ok())
        };
        (text == "*")
            .then_some(Self::Anyone)
            .or_else(named)
            .ok_or_else(|| format!("{text:?} is not *, a hash or a public key"))
    }
}

crate::json_string!(Party);

/// A list, or `"*"` for all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "expected \"*\" or a list")]
pub enum Wildcard<T> {
    #[serde(rename = "*")]
    All,
    #[serde(untagged)]
    Only(Vec<T>),
}

impl<T> Wildcard<T> {
    fn listed(&self) -> &[T] {
        if let Self::Only(list) = self { list } else { &[] }
    }
}

impl<T> Default for Wildcard<T> {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

fn distinct<K: Hash + Eq + fmt::Debug>(
    field: &str,
    keys: impl IntoIterator<Item = K>,
) -> Result<(), FormatError> {
    let mut seen = HashSet::new();
    let repeated = keys.into_iter().find_map(|key| seen.replace(key));
    repeated.map_or(Ok(()), |key| Err(FormatError::new(field, format!("{key:?} is there twice"))))
}

fn named(field: &str, name: &str, parameters: &[Parameter]) -> Result<(), FormatError> {
    if name.is_empty() {
        return Err(FormatError::new(format!("{field}name"), "it is empty"));
    }
    if let Some(at) =
        parameters.iter().position(|p| p.name.is_empty() || p.kind == ParameterType::Void)
    {
        return Err(FormatError::new(
            format!("{field}parameters[{at}]"),
            "it needs a name, and a type other than Void",
        ));
    }
    distinct(&format!("{field}parameters"), parameters.iter().map(|parameter| &parameter.name))
}

impl Manifest {
    /// Reads a manifest, and checks all that needs no script and no chain.
    pub fn from_json(text: &str) -> Result<Self, FormatError> {
        let manifest: Self = from_json(text)?;
        let Self { name, abi, .. } = &manifest;
        named("", name, &[])?;
        let faults = [
            (manifest.to_json().len() > MAX_SIZE, "size", "a manifest has at most 65,535 bytes"),
            (!manifest.features.is_empty(), "features", "it must be empty"),
            (abi.methods.is_empty(), "abi.methods", "there are none"),
            (
                manifest.supported_standards.iter().any(String::is_empty),
                "supportedstandards",
                "a name is empty",
            ),
        ];
        if let Some((_, field, cause)) = faults.into_iter().find(|(is_so, ..)| *is_so) {
            return Err(FormatError::new(field, cause));
        }
        for (index, method) in abi.methods.iter().enumerate() {
            named(&format!("abi.methods[{index}]."), &method.name, &method.parameters)?;
        }
        for (index, event) in abi.events.iter().enumerate() {
            named(&format!("abi.events[{index}]."), &event.name, &event.parameters)?;
        }
        distinct(
            "abi.methods",
            abi.methods.iter().map(|method| (&method.name, method.parameters.len())),
        )?;
        distinct("abi.events", abi.events.iter().map(|event| &event.name))?;
        distinct("supportedstandards", &manifest.supported_standards)?;
        distinct("groups", manifest.groups.iter().map(|group| &group.pubkey))?;
        distinct(
            "permissions",
            manifest.permissions.iter().map(|permission| &permission.contract),
        )?;
        for (index, permission) in manifest.permissions.iter().enumerate() {
            let field = format!("permissions[{index}].methods");
            let names = permission.methods.listed();
            if names.iter().any(String::is_empty) {
                return Err(FormatError::new(field, "a name is empty"));
            }
            distinct(&field, names)?;
        }
        distinct("trusts", manifest.trusts.listed())?;
        Ok(manifest)
    }

    /// The manifest as compact JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings")
    }

    /// Checks that every method starts inside `script`.
    pub fn check_offsets(&self, script: &[u8]) -> Result<(), FormatError> {
        let Some((index, method)) =
            self.abi.methods.iter().enumerate().find(|(_, method)| method.offset >= script.len())
        else {
            return Ok(());
        };
        let Method { name, offset, .. } = method;
        let cause = format!(
            "the method {name} starts at {offset}, past the script's {} bytes",
            script.len()
        );
        Err(FormatError::new(format!("abi.methods[{index}].offset"), cause))
    }

    /// The method with this name and this number of parameters.
    pub fn method(&self, name: &str, parameter_count: usize) -> Option<&Method> {
        self.abi
            .methods
            .iter()
            .find(|method| method.name == name && method.parameters.len() == parameter_count)
    }
}

/// What Legacy's compilers write beside an `.avm` file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LegacyAbi {
    pub hash: Option<Hash160>,
    /// The function that the script starts in, which calls the others by name.
    pub entrypoint: String,
    pub functions: Vec<LegacyFunction>,
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub events: Vec<Event>,
    /// The title, author and so on, and `has-storage`, `has-dynamic-invoke` and `is-payable`.
    #[serde(default, deserialize_with = "crate::null_as_empty")]
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LegacyFunction {
    pub name: String,
    #[serde(deserialize_with = "crate::null_as_empty")]
    pub parameters: Vec<Parameter>,
    #[serde(rename = "returntype")]
    pub return_type: ParameterType,
}

impl LegacyAbi {
    pub fn from_json(text: &str) -> Result<Self, FormatError> {
        from_json(text)
    }

    /// The ABI as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings")
    }
}
