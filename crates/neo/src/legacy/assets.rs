//! Assets and accounts, as on a chain where no coin has moved since genesis.

use pila_neo_format::{
    Dialect, Hash160, Hash256, hash160,
    legacy::{CHECKMULTISIG, CHECKSIG, PUSH0, PUSH1, PUSH16},
};
use pila_neovm::Fault;

use super::{
    Asset, Kind, Output, Transaction,
    engine::{Done, InteropContext, Object, ensure},
    ledger::{unconditional_witness, validator_script},
    records::StoredAsset,
};
use crate::{PublicKey, Value, storage::Storage};

const BLOCKS_A_YEAR: u32 = 2_000_000;
const PRICE_A_YEAR: u64 = 5_000_000;

/// The supply of NEO, and the maximum supply of GAS, with eight decimals.
const SUPPLY: i64 = 100_000_000 * 100_000_000;

const CURRENCY: u8 = 0x08;
const SHARE: u8 = 0x90;
const INVOICE: u8 = 0x98;
const TOKEN: u8 = 0x60;

/// Registers NEO and GAS. Their ids are these transactions' hashes, on every network.
fn registrations() -> [Transaction; 2] {
    [(0, "小蚁股", "AntShare", 0, PUSH1), (1, "小蚁币", "AntCoin", 8, PUSH0)].map(
        |(kind, chinese, english, precision, admin)| {
            let name = format!(
                r#"[{{"lang":"zh-CN","name":"{chinese}"}},{{"lang":"en","name":"{english}"}}]"#
            )
            .into();
            Transaction::new(Kind::Register(Asset {
                kind,
                name,
                amount: SUPPLY,
                precision,
                owner: None,
                admin: hash160(&[admin]),
            }))
        },
    )
}

fn all_neo() -> Output {
    Output {
        asset: registrations()[0].hash(),
        value: SUPPLY,
        account: hash160(&validator_script()),
    }
}

/// Stores NEO and GAS, and gives the transactions of the genesis block that make them.
pub(super) fn genesis(storage: &mut Storage) -> impl Iterator<Item = Transaction> + use<> {
    for (tx, available) in registrations().into_iter().zip([SUPPLY, 0]) {
        if let (id, Kind::Register(asset)) = (tx.hash(), tx.kind) {
            StoredAsset {
                id,
                available,
                issuer: asset.admin,
                expiration: 2 * BLOCKS_A_YEAR,
                asset,
            }
            .save(storage);
        }
    }
    let issue = Transaction {
        outputs: vec![all_neo()],
        witnesses: vec![unconditional_witness()],
        ..Transaction::new(Kind::Issue)
    };
    registrations().into_iter().chain([issue])
}

/// Whether this is a single-signature script, or a multi-signature script for up to 16 keys.
fn is_standard(script: &[u8]) -> bool {
    match *script {
        [33, .., CHECKSIG] => script.len() == 35,
        [needed @ PUSH1..=PUSH16, ref keys @ .., count @ PUSH1..=PUSH16, CHECKMULTISIG] => {
            needed <= count
                && keys.len() == 34 * usize::from(count - PUSH1 + 1)
                && keys.chunks(34).all(|push| push[0] == 33)
        }
        _ => false,
    }
}

impl InteropContext<'_> {
    pub(super) fn account(&mut self, name: &str) -> Done {
        if name == "IsStandard" {
            let hash = self.pop_hash()?;
            let contract = self.engine.contract(hash);
            return self.push(contract.is_none_or(|contract| is_standard(&contract.script)));
        }
        let Some(Object::Account(account)) = self.pop_object()? else {
            return Err(Fault::Expected("an account"));
        };
        match name {
            "GetScriptHash" => self.push(account),
            "GetVotes" => self.push(Value::Array(Vec::new())),
            _ => {
                let asset: Hash256 = self.pop_hash()?;
                let held = all_neo();
                self.push(if (asset, account) == (held.asset, held.account) {
                    held.value
                } else {
                    0
                })
            }
        }
    }

    pub(super) fn asset(&mut self, name: &str) -> Done {
        if name == "Create" {
            return self.create_asset();
        }
        let Some(Object::Asset(stored)) = self.pop_object()? else {
            return Err(Fault::Expected("an asset"));
        };
        match name {
            "GetAssetId" => self.push(stored.id),
            "GetAssetType" => self.push(stored.asset.kind),
            "GetAmount" => self.push(stored.asset.amount),
            "GetAvailable" => self.push(stored.available),
            "GetPrecision" => self.push(stored.asset.precision),
            "GetOwner" => self.push(stored.asset.owner_bytes()),
            "GetAdmin" => self.push(stored.asset.admin),
            "GetIssuer" => self.push(stored.issuer),
            _ => self.renew_asset(stored.id),
        }
    }

    fn create_asset(&mut self) -> Done {
        self.charge_storage(PRICE_A_YEAR)?;
        self.require_writable()?;
        let kind = self.pop_number()?;
        let name = self.pop_limited(Asset::MAX_NAME)?;
        let (amount, precision): (i64, u8) = (self.pop_number()?, self.pop_number()?);
        ensure(
            [CURRENCY, SHARE, INVOICE, TOKEN].contains(&kind),
            "no asset of this type can be made",
        )?;
        ensure(precision <= if kind == SHARE { 0 } else { 8 }, "the precision is too high")?;
        let is_whole = amount > 0 && amount % 10_i64.pow(8 - u32::from(precision)) == 0;
        ensure(amount == -1 || (is_whole && kind != INVOICE), "the amount does not fit the asset")?;
        let owner =
            PublicKey::from_sec1(&self.vm.pop_bytes()?).ok_or(Fault::Expected("a public key"))?;
        ensure(self.has_witness(owner.account(Dialect::Legacy)), "the owner has not signed")?;
        let (admin, issuer): (Hash160, _) = (self.pop_hash()?, self.pop_hash()?);

        let id = self.engine.tx.hash();
        let expiration = (self.height() + 1).saturating_add(BLOCKS_A_YEAR);
        let asset = Asset { kind, name, amount, precision, owner: Some(owner), admin };
        let stored = StoredAsset::load(&self.engine.storage, id).unwrap_or(StoredAsset {
            id,
            asset,
            available: 0,
            issuer,
            expiration,
        });
        stored.save(&mut self.engine.storage);
        self.push_object(Object::Asset(stored.into()))
    }

    fn renew_asset(&mut self, id: Hash256) -> Done {
        let years: u8 = self.pop_number()?;
        self.charge_storage(u64::from(years) * PRICE_A_YEAR)?;
        self.require_writable()?;
        let mut stored = StoredAsset::load(&self.engine.storage, id)
            .ok_or(Fault::Invalid("there is no such asset"))?;
        stored.expiration = stored
            .expiration
            .max(self.height() + 1)
            .saturating_add(u32::from(years) * BLOCKS_A_YEAR);
        stored.save(&mut self.engine.storage);
        self.push(stored.expiration)
    }
}
