//! A transaction of any type.

use pila_neo_format::{
    Hash160, Hash256,
    binary::{Reader, write_bytes},
    hash256,
};

use super::{Asset, Attribute, Contract, Descriptor, Input, MAX_LIST, Output};
use crate::{
    Encoding, PublicKey, Witness,
    encoding::{Decoded, malformed, read, read_list, require, write_list},
};

/// A transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Transaction {
    pub kind: Kind,
    pub version: u8,
    pub attributes: Vec<Attribute>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// In the order of [`Self::signers`].
    pub witnesses: Vec<Witness>,
}

/// A transaction's type, with the fields that are specific to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Miner {
        nonce: u32,
    },
    Issue,
    Claim(Vec<Input>),
    Enrollment(PublicKey),
    Register(Asset),
    Contract,
    State(Vec<Descriptor>),
    Publish(Contract),
    /// `gas` is what it may spend beyond the free GAS, in datoshi.
    Invocation {
        script: Vec<u8>,
        gas: u64,
    },
}

impl Kind {
    /// The type's number.
    pub fn code(&self) -> u8 {
        match self {
            Self::Miner { .. } => 0x00,
            Self::Issue => 0x01,
            Self::Claim(_) => 0x02,
            Self::Enrollment(_) => 0x20,
            Self::Register(_) => 0x40,
            Self::Contract => 0x80,
            Self::State(_) => 0x90,
            Self::Publish(_) => 0xd0,
            Self::Invocation { .. } => 0xd1,
        }
    }

    fn read(reader: &mut Reader<'_>, code: u8, version: u8) -> Decoded<Self> {
        let latest = u8::from(matches!(code, 0x01 | 0xd0 | 0xd1));
        require(version <= latest || code == 0x90, "the version", "this type has no such version")?;
        Ok(match code {
            0x00 => Self::Miner { nonce: read(reader)? },
            0x01 => Self::Issue,
            0x02 => Self::Claim(read_list(reader, MAX_LIST, "the claims")?),
            0x20 => Self::Enrollment(read(reader)?),
            0x40 => Self::Register(read(reader)?),
            0x80 => Self::Contract,
            0x90 => Self::State(read_list(reader, 16, "the descriptors")?),
            0xd0 => Self::Publish(Contract::read_as(reader, version > 0)?),
            0xd1 => {
                let script = reader.bytes(1 << 16, "the script")?.to_vec();
                let gas: u64 = if version > 0 { read(reader)? } else { 0 };
                require(!script.is_empty(), "the script", "it is empty")?;
                require(gas <= i64::MAX as u64, "the GAS", "it is negative")?;
                Self::Invocation { script, gas }
            }
            _ => return Err(malformed("the type", "it is unknown")),
        })
    }

    fn write(&self, out: &mut Vec<u8>, version: u8) {
        match self {
            Self::Issue | Self::Contract => {}
            Self::Miner { nonce } => nonce.write(out),
            Self::Claim(claims) => write_list(out, claims),
            Self::Enrollment(key) => key.write(out),
            Self::Register(asset) => asset.write(out),
            Self::State(descriptors) => write_list(out, descriptors),
            Self::Publish(contract) => contract.write_as(out, version > 0),
            Self::Invocation { script, gas } => {
                write_bytes(out, script);
                if version > 0 {
                    gas.write(out);
                }
            }
        }
    }
}

impl Transaction {
    /// The maximum size of a transaction, in bytes.
    pub const MAX_SIZE: usize = 102_400;

    /// A transaction with no attributes, inputs, outputs or witnesses.
    pub fn new(kind: Kind) -> Self {
        let version = u8::from(matches!(kind, Kind::Invocation { .. }));
        Self {
            kind,
            version,
            attributes: Default::default(),
            inputs: Default::default(),
            outputs: Default::default(),
            witnesses: Default::default(),
        }
    }

    /// An invocation with an attribute for each signer. `remark` distinguishes it from otherwise
    /// equal transactions.
    pub fn invocation(script: Vec<u8>, gas: u64, signers: &[Hash160], remark: &[u8]) -> Self {
        let named =
            signers.iter().map(|it| Attribute { usage: Attribute::SCRIPT, data: it.to_bytes() });
        let attributes =
            named.chain([Attribute { usage: Attribute::REMARK, data: remark.to_vec() }]).collect();
        Self { attributes, ..Self::new(Kind::Invocation { script, gas }) }
    }

    /// The transaction's hash, which does not cover the witnesses.
    pub fn hash(&self) -> Hash256 {
        hash256(&self.signed_data())
    }

    /// What its witnesses sign.
    pub fn signed_data(&self) -> Vec<u8> {
        let mut out = vec![self.kind.code(), self.version];
        self.kind.write(&mut out, self.version);
        write_list(&mut out, &self.attributes);
        write_list(&mut out, &self.inputs);
        write_list(&mut out, &self.outputs);
        out
    }

    /// The accounts that the transaction's attributes name, in ascending numeric order.
    pub fn signers(&self) -> Vec<Hash160> {
        let named = self.attributes.iter().filter(|it| it.usage == Attribute::SCRIPT);
        let mut signers: Vec<_> =
            named.filter_map(|it| Hash160::from_bytes(&it.data).ok()).collect();
        signers.sort_by(|a, b| a.0.iter().rev().cmp(b.0.iter().rev()));
        signers.dedup();
        signers
    }
}

impl Encoding for Transaction {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let (code, version) = (read(reader)?, read(reader)?);
        Ok(Self {
            kind: Kind::read(reader, code, version)?,
            version,
            attributes: read_list(reader, 16, "the attributes")?,
            inputs: read_list(reader, MAX_LIST, "the inputs")?,
            outputs: read_list(reader, 1 << 16, "the outputs")?,
            witnesses: read_list(reader, MAX_LIST, "the witnesses")?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.signed_data());
        write_list(out, &self.witnesses);
    }
}
