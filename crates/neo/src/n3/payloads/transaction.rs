//! A transaction and its attributes.

use std::collections::HashSet;

use pila_neo_format::{
    Hash160, Hash256,
    binary::{Reader, write_bytes},
};

use super::{Signer, hash_of, read_witnesses, signed_data, signer::KeyReader};
use crate::{
    Encoding, PublicKey, Value, Witness,
    encoding::{Decoded, malformed, read, read_list, require, write_list},
    value::values,
};

/// The limit on signers and attributes together.
const MAX_ATTRIBUTES: usize = 16;

/// An N3 transaction. Fees are in datoshi.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transaction {
    /// An arbitrary number that distinguishes otherwise equal transactions.
    pub nonce: u32,
    /// The script's GAS limit. All of it is burned.
    pub system_fee: u64,
    /// The fee for the transaction's size and for verifying its witnesses.
    pub network_fee: u64,
    /// The last block that may include the transaction.
    pub valid_until_block: u32,
    /// The signers. The first pays the fees.
    pub signers: Vec<Signer>,
    /// The transaction's attributes.
    pub attributes: Vec<Attribute>,
    /// The script to run.
    pub script: Vec<u8>,
    /// One for each signer.
    pub witnesses: Vec<Witness>,
}

/// What a transaction may carry besides its script.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Attribute {
    HighPriority,
    OracleResponse {
        id: u64,
        code: OracleCode,
        result: Vec<u8>,
    },
    NotValidBefore(u32),
    Conflicts(Hash256),
    /// The number of keys whose signatures a notary gathered.
    NotaryAssisted(u8),
}

/// The status code of an oracle's response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum OracleCode {
    Success = 0x00,
    ProtocolNotSupported = 0x10,
    ConsensusUnreachable = 0x12,
    NotFound = 0x14,
    Timeout = 0x16,
    Forbidden = 0x18,
    ResponseTooLarge = 0x1a,
    InsufficientFunds = 0x1c,
    ContentTypeNotSupported = 0x1f,
    Error = 0xff,
}

impl Transaction {
    /// The maximum size of a transaction, in bytes.
    pub const MAX_SIZE: usize = 102_400;

    /// The account that pays the fees.
    pub fn sender(&self) -> Hash160 {
        self.signers.first().map(|signer| signer.account).unwrap_or_default()
    }

    /// The transaction's hash, which does not cover the witnesses.
    pub fn hash(&self) -> Hash256 {
        let mut unsigned = Vec::new();
        self.write_unsigned(&mut unsigned);
        hash_of(&unsigned)
    }

    /// What its witnesses sign on a network.
    pub fn signed_data(&self, network: u32) -> Vec<u8> {
        signed_data(network, self.hash())
    }

    /// If this is an oracle response: the request's id, the status code and the data.
    pub fn oracle_response(&self) -> Option<(u64, OracleCode, &[u8])> {
        self.attributes.iter().find_map(|attribute| match attribute {
            Attribute::OracleResponse { id, code, result } => Some((*id, *code, &result[..])),
            _ => None,
        })
    }

    /// How many shares of the notaries' fee it pays: one for each key, and one for the notary.
    pub(crate) fn notary_shares(&self) -> Option<u64> {
        self.attributes.iter().find_map(|attribute| match attribute {
            Attribute::NotaryAssisted(keys) => Some(u64::from(*keys) + 1),
            _ => None,
        })
    }

    /// Decodes a transaction whose witnesses may be missing, as wallets send it to
    /// `calculatenetworkfee`.
    pub fn read_unsigned(reader: &mut Reader<'_>) -> Result<Self, pila_neo_format::FormatError> {
        Self::read_unsigned_with(reader, read)
    }

    /// Decodes a transaction from the chain's own records, without validating its signers' keys.
    /// They were validated before it was stored, and checking thousands again would take far longer
    /// than a contract pays for.
    pub(crate) fn read_stored(reader: &mut Reader<'_>) -> Decoded<Self> {
        Self::read_with(reader, |reader| reader.array("a key").map(PublicKey))
    }

    fn read_with(reader: &mut Reader<'_>, read_key: KeyReader) -> Decoded<Self> {
        let unsigned = Self::read_unsigned_with(reader, read_key)?;
        Ok(Self { witnesses: read_witnesses(reader, unsigned.signers.len())?, ..unsigned })
    }

    fn read_unsigned_with(reader: &mut Reader<'_>, read_key: KeyReader) -> Decoded<Self> {
        require(read::<u8>(reader)? == 0, "the version", "it must be 0")?;
        let (nonce, system_fee, network_fee): (_, u64, u64) =
            (read(reader)?, read(reader)?, read(reader)?);
        require(
            system_fee.saturating_add(network_fee) <= i64::MAX as u64,
            "the fees",
            "they are negative or too large",
        )?;
        let valid_until_block = read(reader)?;
        let signers = (0..reader.length(MAX_ATTRIBUTES, "the signers")?)
            .map(|_| Signer::read_with(reader, read_key))
            .collect::<Decoded<Vec<_>>>()?;
        let accounts: HashSet<_> = signers.iter().map(|signer| signer.account).collect();
        require(
            !signers.is_empty() && accounts.len() == signers.len(),
            "the signers",
            "there must be some, all different",
        )?;
        let attributes: Vec<Attribute> =
            read_list(reader, MAX_ATTRIBUTES - signers.len(), "the attributes")?;
        let mut seen = HashSet::new();
        let is_new = |attribute: &Attribute| {
            matches!(attribute, Attribute::Conflicts(_)) || seen.insert(attribute.code())
        };
        require(attributes.iter().all(is_new), "the attributes", "one is there twice")?;
        let script = reader.bytes(u16::MAX.into(), "the script")?.to_vec();
        require(!script.is_empty(), "the script", "it is empty")?;
        Ok(Self {
            nonce,
            system_fee,
            network_fee,
            valid_until_block,
            signers,
            attributes,
            script,
            witnesses: Vec::new(),
        })
    }

    fn write_unsigned(&self, out: &mut Vec<u8>) {
        out.push(0);
        self.nonce.write(out);
        self.system_fee.write(out);
        self.network_fee.write(out);
        self.valid_until_block.write(out);
        write_list(out, &self.signers);
        write_list(out, &self.attributes);
        write_bytes(out, &self.script);
    }

    pub(crate) fn to_value(&self) -> Value {
        let Self { nonce, system_fee, network_fee, valid_until_block, .. } = *self;
        Value::Array(values![
            self.hash(),
            0,
            nonce,
            self.sender(),
            system_fee,
            network_fee,
            valid_until_block,
            &self.script[..]
        ])
    }
}

impl Encoding for Transaction {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Self::read_with(reader, read)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_unsigned(out);
        write_list(out, &self.witnesses);
    }
}

impl Attribute {
    /// The most bytes of an oracle's answer.
    pub const MAX_ORACLE_RESULT: usize = u16::MAX as usize;

    pub(crate) const NOTARY_ASSISTED: u8 = 0x22;
    pub(crate) const CODES: [u8; 5] = [0x01, 0x11, 0x20, 0x21, Self::NOTARY_ASSISTED];

    pub(crate) fn code(&self) -> u8 {
        Self::CODES[match self {
            Self::HighPriority => 0,
            Self::OracleResponse { .. } => 1,
            Self::NotValidBefore(_) => 2,
            Self::Conflicts(_) => 3,
            Self::NotaryAssisted(_) => 4,
        }]
    }
}

impl Encoding for Attribute {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        const RESPONSE: &str = "an oracle response";
        let code: u8 = read(reader)?;
        Ok(match Self::CODES.iter().position(|&own| own == code) {
            Some(0) => Self::HighPriority,
            Some(1) => {
                let id = read(reader)?;
                let code = OracleCode::from_repr(read(reader)?)
                    .ok_or_else(|| malformed(RESPONSE, "its code is unknown"))?;
                let result = reader.bytes(Self::MAX_ORACLE_RESULT, RESPONSE)?.to_vec();
                require(
                    code == OracleCode::Success || result.is_empty(),
                    RESPONSE,
                    "a failure has no result",
                )?;
                Self::OracleResponse { id, code, result }
            }
            Some(2) => Self::NotValidBefore(read(reader)?),
            Some(3) => Self::Conflicts(read(reader)?),
            Some(4) => Self::NotaryAssisted(read(reader)?),
            _ => return Err(malformed("an attribute", "its type is unknown")),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.code());
        match self {
            Self::HighPriority => {}
            Self::OracleResponse { id, code, result } => {
                id.write(out);
                out.push(*code as u8);
                write_bytes(out, result);
            }
            Self::NotValidBefore(height) => height.write(out),
            Self::Conflicts(hash) => hash.write(out),
            Self::NotaryAssisted(keys) => out.push(*keys),
        }
    }
}
