//! What transactions are made of.

use pila_neo_format::{
    Dialect, Hash160, Hash256, ScriptBuilder,
    binary::{Reader, write_bytes},
    hash160,
};

use crate::{
    Encoding, PublicKey,
    encoding::{Decoded, malformed, read},
};

/// A transaction attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// The attribute's type, which determines its size.
    pub usage: u8,
    /// The attribute's data.
    pub data: Vec<u8>,
}

impl Attribute {
    /// Names an account that must sign.
    pub const SCRIPT: u8 = 0x20;
    /// Any bytes.
    pub const REMARK: u8 = 0xf0;
}

impl Encoding for Attribute {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        const FIELD: &str = "an attribute";
        let usage = read(reader)?;
        let data = match usage {
            0x00 | 0x30 | 0xa1..=0xaf => reader.take(32, FIELD)?.to_vec(),
            // The usage is a public key's first byte.
            0x02 | 0x03 => [&[usage], reader.take(32, FIELD)?].concat(),
            Self::SCRIPT => reader.take(20, FIELD)?.to_vec(),
            0x81 => read::<u8>(reader).and_then(|size| reader.take(size.into(), FIELD))?.to_vec(),
            0x90 | Self::REMARK.. => reader.bytes(u16::MAX.into(), FIELD)?.to_vec(),
            _ => return Err(malformed(FIELD, "its usage is unknown")),
        };
        Ok(Self { usage, data })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.usage);
        match self.usage {
            0x02 | 0x03 => out.extend(self.data.iter().skip(1)),
            0x81 => out.extend([self.data.len() as u8].iter().chain(&self.data)),
            0x90 | Self::REMARK.. => write_bytes(out, &self.data),
            _ => out.extend(&self.data),
        }
    }
}

/// An output of an earlier transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Input {
    pub transaction: Hash256,
    pub index: u16,
}

impl Encoding for Input {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self { transaction: read(reader)?, index: read(reader)? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.transaction.write(out);
        self.index.write(out);
    }
}

/// A transaction output: an amount of an asset for an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Output {
    pub asset: Hash256,
    /// The amount, with eight decimals.
    pub value: i64,
    pub account: Hash160,
}

impl Encoding for Output {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self { asset: read(reader)?, value: read(reader)?, account: read(reader)? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.asset.write(out);
        self.value.write(out);
        self.account.write(out);
    }
}

/// A state descriptor: a change to an account's votes or to a validator's registration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub kind: u8,
    pub key: Vec<u8>,
    pub field: Vec<u8>,
    pub value: Vec<u8>,
}

impl Encoding for Descriptor {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let kind = read(reader)?;
        let mut bytes = |limit| reader.bytes(limit, "a descriptor").map(<[u8]>::to_vec);
        Ok(Self { kind, key: bytes(100)?, field: bytes(32)?, value: bytes(u16::MAX.into())? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.kind);
        [&self.key, &self.field, &self.value].into_iter().for_each(|it| write_bytes(out, it));
    }
}

/// A native asset, such as NEO or GAS.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Asset {
    pub kind: u8,
    pub name: Vec<u8>,
    /// The total supply with eight decimals, or -1 for no limit.
    pub amount: i64,
    pub precision: u8,
    /// The owner's key. NEO and GAS have none.
    pub owner: Option<PublicKey>,
    pub admin: Hash160,
}

impl Asset {
    pub(crate) const MAX_NAME: usize = 1_024;

    pub(crate) fn owner_bytes(&self) -> Vec<u8> {
        self.owner.map_or(vec![0], |key| key.to_bytes())
    }
}

impl Encoding for Asset {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            kind: read(reader)?,
            name: reader.bytes(Self::MAX_NAME, "an asset's name")?.to_vec(),
            amount: read(reader)?,
            precision: read(reader)?,
            owner: match reader.0 {
                [0, ..] => read::<u8>(reader).map(|_| None)?,
                _ => Some(read(reader)?),
            },
            admin: read(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.kind);
        write_bytes(out, &self.name);
        self.amount.write(out);
        out.push(self.precision);
        out.extend(self.owner_bytes());
        self.admin.write(out);
    }
}

/// A contract's code and metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contract {
    /// The contract's code.
    pub script: Vec<u8>,
    /// The type codes of the entry point's parameters.
    pub parameters: Vec<u8>,
    /// The type code of the entry point's result.
    pub return_type: u8,
    /// Any of [`Self::STORAGE`], [`Self::DYNAMIC_CALLS`] and [`Self::PAYABLE`].
    pub properties: u8,
    /// The name, version, author, email and description.
    pub texts: [Vec<u8>; 5],
}

impl Contract {
    /// The contract may use storage.
    pub const STORAGE: u8 = 1;
    /// The contract may call a contract whose hash is on the stack.
    pub const DYNAMIC_CALLS: u8 = 2;
    /// The contract may receive assets.
    pub const PAYABLE: u8 = 4;

    /// The maximum size of a contract's code.
    pub const MAX_SCRIPT: usize = 1 << 20;
    pub(crate) const MAX_TEXTS: [usize; 5] = [252, 252, 252, 252, 1 << 16];

    /// The script hash.
    pub fn hash(&self) -> Hash160 {
        hash160(&self.script)
    }

    /// A script that deploys the contract.
    pub fn deployment(&self) -> Vec<u8> {
        let mut script = ScriptBuilder::new(Dialect::Legacy);
        self.texts.iter().rev().fold(&mut script, |script, text| script.push(&text[..]));
        script.push(i64::from(self.properties)).push(i64::from(self.return_type));
        script.push(&self.parameters[..]).push(&self.script[..]).syscall("Neo.Contract.Create");
        script.finish()
    }

    pub(crate) fn has(&self, property: u8) -> bool {
        self.properties & property != 0
    }

    /// The first version of a Publish transaction has no properties.
    pub(super) fn read_as(reader: &mut Reader<'_>, has_properties: bool) -> Decoded<Self> {
        let mut contract = Self {
            script: reader.bytes(Self::MAX_SCRIPT, "a contract's script")?.to_vec(),
            parameters: reader.bytes(u16::MAX.into(), "a contract's parameters")?.to_vec(),
            return_type: read(reader)?,
            properties: if has_properties { read(reader)? } else { 0 },
            ..Self::default()
        };
        for (text, limit) in contract.texts.iter_mut().zip(Self::MAX_TEXTS) {
            *text = reader.bytes(limit, "a contract's description")?.to_vec();
        }
        Ok(contract)
    }

    pub(super) fn write_as(&self, out: &mut Vec<u8>, has_properties: bool) {
        write_bytes(out, &self.script);
        write_bytes(out, &self.parameters);
        out.push(self.return_type);
        out.extend(has_properties.then_some(self.properties));
        self.texts.iter().for_each(|text| write_bytes(out, text));
    }
}

impl Encoding for Contract {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Self::read_as(reader, true)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_as(out, true);
    }
}
