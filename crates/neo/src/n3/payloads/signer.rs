//! A transaction's signers and their witness scopes.

use pila_neo_format::{
    Hash160,
    binary::{Reader, write_length},
};

use crate::{
    Encoding, PublicKey, Value,
    encoding::{Decoded, malformed, read, require, write_list},
    value::values,
};

const MAX_SUBITEMS: usize = 16;
const MAX_CONDITION_DEPTH: usize = 3;

bitflags::bitflags! {
    /// The contracts in which a signature is valid. With no scope set, the signer only pays the
    /// fees.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Scopes: u8 {
        /// In the transaction's script and in the contracts that it calls directly.
        const CalledByEntry = 0x01;
        /// In the signer's listed contracts.
        const CustomContracts = 0x10;
        /// In contracts of its listed groups.
        const CustomGroups = 0x20;
        /// Where its rules say.
        const WitnessRules = 0x40;
        /// Everywhere.
        const Global = 0x80;
    }
}

impl std::fmt::Display for Scopes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name).collect();
        f.write_str(&if names.is_empty() { "None".to_owned() } else { names.join(", ") })
    }
}

impl std::str::FromStr for Scopes {
    type Err = String;

    /// Parses comma-separated names, in any letter case.
    fn from_str(text: &str) -> Result<Self, String> {
        let names =
            text.split(',').map(str::trim).filter(|name| !name.eq_ignore_ascii_case("None"));
        let named = |name: &str| {
            let found = Self::all().iter_names().find(|(own, _)| own.eq_ignore_ascii_case(name));
            found
                .map(|(_, scope)| scope)
                .ok_or_else(|| format!("{name:?} is not a scope; they are None, {}", Self::all()))
        };
        names.map(named).collect()
    }
}

/// An account that signs a transaction. Each list applies only if the matching scope is set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Signer {
    pub account: Hash160,
    pub scopes: Scopes,
    pub contracts: Vec<Hash160>,
    pub groups: Vec<PublicKey>,
    pub rules: Vec<Rule>,
}

/// A witness rule. The first rule whose condition holds decides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Rule {
    pub allows: bool,
    pub condition: Condition,
}

/// A condition on the contract that checks the witness.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Condition {
    Boolean(bool),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    ScriptHash(Hash160),
    Group(PublicKey),
    CalledByEntry,
    CalledByContract(Hash160),
    CalledByGroup(PublicKey),
}

impl Signer {
    /// A signer with no contracts, groups or rules.
    pub fn new(account: Hash160, scopes: Scopes) -> Self {
        Self { account, scopes, ..Self::default() }
    }

    pub(crate) fn to_value(&self) -> Value {
        let rule =
            |rule: &Rule| Value::Array(values![u8::from(rule.allows), rule.condition.to_value()]);
        Value::Array(values![
            self.account,
            self.scopes.bits(),
            Value::array(self.contracts.iter().copied()),
            Value::array(self.groups.iter().copied()),
            Value::array(self.rules.iter().map(rule)),
        ])
    }
}

/// Reads a public key, with or without checking that it is on the curve.
pub(super) type KeyReader = fn(&mut Reader<'_>) -> Decoded<PublicKey>;

fn read_if<T>(
    is_there: bool,
    reader: &mut Reader<'_>,
    read: impl Fn(&mut Reader<'_>) -> Decoded<T>,
) -> Decoded<Vec<T>> {
    let count = if is_there { reader.length(MAX_SUBITEMS, "a signer's list")? } else { 0 };
    (0..count).map(|_| read(reader)).collect()
}

impl Signer {
    pub(super) fn read_with(reader: &mut Reader<'_>, read_key: KeyReader) -> Decoded<Self> {
        let account = read(reader)?;
        let scopes = Scopes::from_bits(read(reader)?)
            .ok_or_else(|| malformed("a signer", "its scope is unknown"))?;
        require(
            scopes == Scopes::Global || !scopes.contains(Scopes::Global),
            "a signer",
            "Global goes with no other scope",
        )?;
        Ok(Self {
            account,
            scopes,
            contracts: read_if(scopes.contains(Scopes::CustomContracts), reader, read)?,
            groups: read_if(scopes.contains(Scopes::CustomGroups), reader, read_key)?,
            rules: read_if(scopes.contains(Scopes::WitnessRules), reader, |reader| {
                Rule::read_with(reader, read_key)
            })?,
        })
    }
}

impl Encoding for Signer {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Self::read_with(reader, read)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.account.write(out);
        out.push(self.scopes.bits());
        if self.scopes.contains(Scopes::CustomContracts) {
            write_list(out, &self.contracts);
        }
        if self.scopes.contains(Scopes::CustomGroups) {
            write_list(out, &self.groups);
        }
        if self.scopes.contains(Scopes::WitnessRules) {
            write_list(out, &self.rules);
        }
    }
}

fn read_boolean(reader: &mut Reader<'_>) -> Decoded<bool> {
    let byte: u8 = read(reader)?;
    require(byte <= 1, "a witness rule", "a truth value is 0 or 1").map(|()| byte == 1)
}

impl Rule {
    fn read_with(reader: &mut Reader<'_>, read_key: KeyReader) -> Decoded<Self> {
        Ok(Self {
            allows: read_boolean(reader)?,
            condition: Condition::read(reader, MAX_CONDITION_DEPTH, read_key)?,
        })
    }
}

impl Encoding for Rule {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Self::read_with(reader, read)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.allows.into());
        self.condition.write(out);
    }
}

impl Condition {
    fn code(&self) -> u8 {
        match self {
            Self::Boolean(_) => 0x00,
            Self::Not(_) => 0x01,
            Self::And(_) => 0x02,
            Self::Or(_) => 0x03,
            Self::ScriptHash(_) => 0x18,
            Self::Group(_) => 0x19,
            Self::CalledByEntry => 0x20,
            Self::CalledByContract(_) => 0x28,
            Self::CalledByGroup(_) => 0x29,
        }
    }

    fn read(reader: &mut Reader<'_>, depth: usize, read_key: KeyReader) -> Decoded<Self> {
        const FIELD: &str = "a witness condition";
        require(depth > 0, FIELD, "it is nested too deeply")?;
        let several = |reader: &mut Reader<'_>| {
            let count = reader.length(MAX_SUBITEMS, FIELD)?;
            require(count > 0, FIELD, "it joins no conditions")?;
            (0..count).map(|_| Self::read(reader, depth - 1, read_key)).collect::<Decoded<_>>()
        };
        Ok(match read::<u8>(reader)? {
            0x00 => Self::Boolean(read_boolean(reader)?),
            0x01 => Self::Not(Self::read(reader, depth - 1, read_key)?.into()),
            0x02 => Self::And(several(reader)?),
            0x03 => Self::Or(several(reader)?),
            0x18 => Self::ScriptHash(read(reader)?),
            0x19 => Self::Group(read_key(reader)?),
            0x20 => Self::CalledByEntry,
            0x28 => Self::CalledByContract(read(reader)?),
            0x29 => Self::CalledByGroup(read_key(reader)?),
            _ => return Err(malformed(FIELD, "its type is unknown")),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.code());
        match self {
            Self::Boolean(truth) => out.push((*truth).into()),
            Self::Not(inner) => inner.write(out),
            Self::And(all) | Self::Or(all) => {
                write_length(out, all.len());
                all.iter().for_each(|inner| inner.write(out));
            }
            Self::ScriptHash(hash) | Self::CalledByContract(hash) => hash.write(out),
            Self::Group(key) | Self::CalledByGroup(key) => key.write(out),
            Self::CalledByEntry => {}
        }
    }

    fn to_value(&self) -> Value {
        let operand = match self {
            Self::Boolean(truth) => Some((*truth).into()),
            Self::Not(inner) => Some(inner.to_value()),
            Self::And(all) | Self::Or(all) => Some(Value::array(all.iter().map(Self::to_value))),
            Self::ScriptHash(hash) | Self::CalledByContract(hash) => Some((*hash).into()),
            Self::Group(key) | Self::CalledByGroup(key) => Some((*key).into()),
            Self::CalledByEntry => None,
        };
        Value::array([self.code().into()].into_iter().chain(operand))
    }
}
