//! The `config` of a genesis file: the chain's id, and when each upgrade starts.

use std::collections::BTreeMap;

use alloy_primitives::U256;
use serde::Deserialize;

use super::file::{Fields, field};
use crate::{
    BlobSchedule, Spec, Upgrade,
    parse::{Hex, Number, ParseError},
};

/// The keys that say when an upgrade starts.
const STARTS: [(&str, Upgrade); 23] = [
    ("homesteadBlock", Upgrade::Homestead),
    ("eip150Block", Upgrade::TangerineWhistle),
    ("eip158Block", Upgrade::SpuriousDragon),
    ("byzantiumBlock", Upgrade::Byzantium),
    ("constantinopleBlock", Upgrade::Constantinople),
    ("petersburgBlock", Upgrade::Petersburg),
    ("istanbulBlock", Upgrade::Istanbul),
    ("muirGlacierBlock", Upgrade::MuirGlacier),
    ("berlinBlock", Upgrade::Berlin),
    ("londonBlock", Upgrade::London),
    ("arrowGlacierBlock", Upgrade::ArrowGlacier),
    ("grayGlacierBlock", Upgrade::GrayGlacier),
    ("mergeNetsplitBlock", Upgrade::Paris),
    ("shanghaiTime", Upgrade::Shanghai),
    ("cancunTime", Upgrade::Cancun),
    ("pragueTime", Upgrade::Prague),
    ("osakaTime", Upgrade::Osaka),
    ("bpo1Time", Upgrade::Bpo1),
    ("bpo2Time", Upgrade::Bpo2),
    ("bpo3Time", Upgrade::Bpo3),
    ("bpo4Time", Upgrade::Bpo4),
    ("bpo5Time", Upgrade::Bpo5),
    ("amsterdamTime", Upgrade::Amsterdam),
];

pub(super) fn spec(config: &Fields) -> Result<Spec, ParseError> {
    let number = |key: &str| field::<Number<u64>>(config, key).map(|it| it.map(|number| number.0));
    let invalid = |cause: &str| ParseError(cause.to_owned());
    let mut spec = Spec::at(Upgrade::Frontier);
    spec.chain_id = number("chainId")?.ok_or_else(|| invalid("it has no chainId"))?;
    for (key, upgrade) in STARTS {
        spec.schedule.extend(number(key)?.map(|start| (upgrade, start)));
    }
    // To geth, Constantinople without a later Petersburg is Petersburg.
    if let Some(&start) = spec.schedule.get(&Upgrade::Constantinople) {
        spec.schedule.entry(Upgrade::Petersburg).or_insert(start);
    }
    if number("eip155Block")? != number("eip158Block")? {
        return Err(invalid("eip155Block and eip158Block must be the same"));
    }
    spec.terminal_difficulty =
        field::<Number<U256>>(config, "terminalTotalDifficulty")?.map(|total| total.0);
    spec.dao_block = number("daoForkBlock")?
        .filter(|_| field(config, "daoForkSupport").ok() == Some(Some(true)));
    if let Some(Hex(address)) = field(config, "depositContractAddress")? {
        spec.deposit_contract = address;
    }
    spec.blob_schedules = blob_schedules(field(config, "blobSchedule")?.unwrap_or_default());

    let is_given = |key: &str| config.get(key).is_some_and(|value| value.get() != "null");
    if is_given("clique") && spec.terminal_difficulty.is_none() {
        return Err(invalid("pila does not follow Clique's rules"));
    }
    let is_known = |key: &str| {
        STARTS.iter().any(|(known, _)| *known == key)
            || ["eip155Block", "daoForkBlock"].contains(&key)
    };
    let starts_something = |key: &str| key.ends_with("Time") || key.ends_with("Block");
    match config.keys().find(|key| starts_something(key) && is_given(key) && !is_known(key)) {
        Some(key) => Err(ParseError(format!("{key} starts a fork that pila does not have"))),
        None => Ok(spec),
    }
}

/// One fork's entry in a `blobSchedule`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlobFields {
    target: Number<u32>,
    max: Number<u32>,
    base_fee_update_fraction: Number<u64>,
}

/// Reads a `blobSchedule`. Entries for forks that pila does not have are left out.
pub fn blob_schedules(by_name: BTreeMap<String, BlobFields>) -> BTreeMap<Upgrade, BlobSchedule> {
    let schedule = |(name, fields): (String, BlobFields)| {
        let target = fields.target.0;
        let max = fields.max.0;
        let update_fraction = fields.base_fee_update_fraction.0;
        Some((name.parse().ok()?, BlobSchedule { target, max, update_fraction }))
    };
    by_name.into_iter().filter_map(schedule).collect()
}
