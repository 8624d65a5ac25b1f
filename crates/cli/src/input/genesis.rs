//! geth's genesis file, as the start of a chain.

use std::{collections::BTreeMap, path::Path};

use alloy_primitives::{Address, B256, U256};
use anyhow::{Context, Result, bail, ensure};
use pila_ethereum::{BlobSchedule, Header, Spec, Upgrade};
use pila_node::Genesis;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    prestate::{Alloc, Number, Text},
    read_text,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    config: Config,
    #[serde(default)]
    alloc: Alloc,
    gas_limit: Number<u64>,
    difficulty: Option<Number<U256>>,
    number: Option<Number<u64>>,
    timestamp: Option<Number<u64>>,
    nonce: Option<Number<u64>>,
    gas_used: Option<Number<u64>>,
    extra_data: Option<Text<Vec<u8>>>,
    coinbase: Option<Text<Address>>,
    #[serde(alias = "mixhash")]
    mix_hash: Option<Text<B256>>,
    parent_hash: Option<Text<B256>>,
    base_fee_per_gas: Option<Number<u64>>,
    excess_blob_gas: Option<Number<u64>>,
    blob_gas_used: Option<Number<u64>>,
}

type Config = BTreeMap<String, Box<RawValue>>;

/// The keys that say when an upgrade starts.
const STARTS: [(&str, Upgrade); 22] = [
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
];

pub(crate) fn read(path: &Path) -> Result<Genesis> {
    let text = read_text(path)?;
    let parse = || {
        let file: File = serde_json::from_str(&text).context("it is not a genesis file")?;
        let header = Header {
            parent_hash: file.parent_hash.map(|hash| hash.0).unwrap_or_default(),
            beneficiary: file.coinbase.map(|address| address.0).unwrap_or_default(),
            difficulty: file.difficulty.unwrap_or_default().0,
            number: file.number.unwrap_or_default().0,
            gas_limit: file.gas_limit.0,
            gas_used: file.gas_used.unwrap_or_default().0,
            timestamp: file.timestamp.unwrap_or_default().0,
            extra_data: file.extra_data.map(|data| data.0).unwrap_or_default().into(),
            mix_hash: file.mix_hash.map(|hash| hash.0).unwrap_or_default(),
            nonce: file.nonce.unwrap_or_default().0.into(),
            base_fee_per_gas: file.base_fee_per_gas.map(|fee| fee.0),
            excess_blob_gas: file.excess_blob_gas.map(|gas| gas.0),
            blob_gas_used: file.blob_gas_used.map(|gas| gas.0),
            ..Header::default()
        };
        anyhow::Ok(Genesis {
            spec: spec(&file.config).context("config")?,
            header,
            accounts: file.alloc.0,
        })
    };
    parse().with_context(|| path.display().to_string())
}

fn field<'a, T: Deserialize<'a>>(config: &'a Config, key: &str) -> Result<Option<T>> {
    config
        .get(key)
        .map_or(Ok(None), |value| serde_json::from_str(value.get()).context(key.to_owned()))
}

fn spec(config: &Config) -> Result<Spec> {
    let number = |key: &str| anyhow::Ok(field::<Number<u64>>(config, key)?.map(|number| number.0));
    let mut spec = Spec::at(Upgrade::Frontier);
    spec.chain_id = number("chainId")?.context("it has no chainId")?;
    for (key, upgrade) in STARTS {
        spec.schedule.extend(number(key)?.map(|start| (upgrade, start)));
    }
    // To geth, Constantinople without a later Petersburg is Petersburg.
    if let Some(&start) = spec.schedule.get(&Upgrade::Constantinople) {
        spec.schedule.entry(Upgrade::Petersburg).or_insert(start);
    }
    ensure!(
        number("eip155Block")? == number("eip158Block")?,
        "eip155Block and eip158Block must be the same"
    );
    spec.terminal_difficulty =
        field::<Number<U256>>(config, "terminalTotalDifficulty")?.map(|total| total.0);
    spec.dao_block = number("daoForkBlock")?
        .filter(|_| field(config, "daoForkSupport").ok() == Some(Some(true)));
    if let Some(Text(address)) = field(config, "depositContractAddress")? {
        spec.deposit_contract = address;
    }
    spec.blob_schedules = blob_schedules(field(config, "blobSchedule")?.unwrap_or_default());

    let is_given = |key: &str| config.get(key).is_some_and(|value| value.get() != "null");
    ensure!(
        !is_given("clique") || spec.terminal_difficulty.is_some(),
        "pila does not follow Clique's rules"
    );
    let is_known = |key: &str| {
        STARTS.iter().any(|(known, _)| *known == key)
            || ["eip155Block", "daoForkBlock"].contains(&key)
    };
    let starts_something = |key: &str| key.ends_with("Time") || key.ends_with("Block");
    match config.keys().find(|key| starts_something(key) && is_given(key) && !is_known(key)) {
        Some(key) => bail!("{key} starts a fork that pila does not have"),
        None => Ok(spec),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BlobFields {
    target: Number<u32>,
    max: Number<u32>,
    base_fee_update_fraction: Number<u64>,
}

/// Those of forks that pila does not have are of no use, and left out.
pub(crate) fn blob_schedules(
    by_name: BTreeMap<String, BlobFields>,
) -> BTreeMap<Upgrade, BlobSchedule> {
    let schedule = |(name, fields): (String, BlobFields)| {
        let (target, max, update_fraction) =
            (fields.target.0, fields.max.0, fields.base_fee_update_fraction.0);
        Some((name.parse().ok()?, BlobSchedule { target, max, update_fraction }))
    };
    by_name.into_iter().filter_map(schedule).collect()
}
