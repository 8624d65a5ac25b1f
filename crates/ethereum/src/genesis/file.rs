//! geth's genesis file. It can start a chain, or give the state and block for a single run.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, U256};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Alloc, Genesis, config};
use crate::{
    Header,
    parse::{Hex, Number, ParseError},
};

/// A JSON object whose values are parsed only when they are needed.
pub(super) type Fields = BTreeMap<String, Box<RawValue>>;

/// What a genesis file says. Each field has the name that the file gives it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct GenesisFile {
    pub alloc: Alloc,
    pub number: Option<Number<u64>>,
    pub timestamp: Option<Number<u64>>,
    pub coinbase: Option<Hex<Address>>,
    pub gas_limit: Option<Number<u64>>,
    pub base_fee_per_gas: Option<Number<u64>>,
    pub difficulty: Option<Number<U256>>,
    #[serde(alias = "mixhash")]
    pub mix_hash: Option<Hex<B256>>,
    pub excess_blob_gas: Option<Number<u64>>,
    pub slot_number: Option<Number<u64>>,
    // A single run uses none of the rest but the chain id, so a fault in them must not refuse it.
    config: Option<Fields>,
    nonce: Option<Box<RawValue>>,
    gas_used: Option<Box<RawValue>>,
    extra_data: Option<Box<RawValue>>,
    parent_hash: Option<Box<RawValue>>,
    blob_gas_used: Option<Box<RawValue>>,
}

fn parse_value<'a, T: Deserialize<'a>>(
    value: Option<&'a RawValue>,
    key: &str,
) -> Result<Option<T>, ParseError> {
    value.map_or(Ok(None), |value| {
        serde_json::from_str(value.get()).map_err(|error| ParseError::at(key, error))
    })
}

pub(super) fn field<'a, T: Deserialize<'a>>(
    fields: &'a Fields,
    key: &str,
) -> Result<Option<T>, ParseError> {
    parse_value(fields.get(key).map(AsRef::as_ref), key)
}

impl GenesisFile {
    /// A file with nothing but accounts.
    pub(super) fn of_accounts(alloc: Alloc) -> Self {
        Self { alloc, ..Self::default() }
    }

    /// The `chainId` of its `config`.
    pub fn chain_id(&self) -> Result<Option<u64>, ParseError> {
        let Some(config) = &self.config else { return Ok(None) };
        Ok(field::<Number<u64>>(config, "chainId")?.map(|id| id.0))
    }

    fn header(&self) -> Result<Header, ParseError> {
        let number = |value: &Option<Box<RawValue>>, key| {
            parse_value::<Number<u64>>(value.as_deref(), key).map(|it| it.map(|number| number.0))
        };
        let parent_hash: Option<Hex<B256>> =
            parse_value(self.parent_hash.as_deref(), "parentHash")?;
        let extra_data: Option<Hex<Vec<u8>>> =
            parse_value(self.extra_data.as_deref(), "extraData")?;
        Ok(Header {
            parent_hash: parent_hash.map(|hash| hash.0).unwrap_or_default(),
            beneficiary: self.coinbase.as_ref().map(|address| address.0).unwrap_or_default(),
            difficulty: self.difficulty.unwrap_or_default().0,
            number: self.number.unwrap_or_default().0,
            gas_limit: self.gas_limit.ok_or_else(|| missing("gasLimit"))?.0,
            gas_used: number(&self.gas_used, "gasUsed")?.unwrap_or(0),
            timestamp: self.timestamp.unwrap_or_default().0,
            extra_data: extra_data.map(|data| data.0).unwrap_or_default().into(),
            mix_hash: self.mix_hash.as_ref().map(|hash| hash.0).unwrap_or_default(),
            nonce: number(&self.nonce, "nonce")?.unwrap_or(0).into(),
            base_fee_per_gas: self.base_fee_per_gas.map(|fee| fee.0),
            excess_blob_gas: self.excess_blob_gas.map(|gas| gas.0),
            slot_number: self.slot_number.map(|slot| slot.0),
            blob_gas_used: number(&self.blob_gas_used, "blobGasUsed")?,
            ..Header::default()
        })
    }
}

fn missing(key: &str) -> ParseError {
    ParseError(format!("missing field `{key}`"))
}

impl Genesis {
    /// Reads geth's genesis file.
    pub fn from_json(json: &str) -> Result<Self, ParseError> {
        let malformed = |cause| ParseError::at("it is not a genesis file", cause);
        let file: GenesisFile = serde_json::from_str(json).map_err(|it| malformed(it.into()))?;
        let config = file.config.as_ref().ok_or_else(|| malformed(missing("config")))?;
        let header = file.header().map_err(malformed)?;
        let spec = config::spec(config).map_err(|cause| ParseError::at("config", cause))?;
        Ok(Self { spec, header, accounts: file.alloc.0 })
    }
}
