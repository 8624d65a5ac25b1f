//! An index of token transfers by account, built from `Transfer` events.

use num_bigint::BigInt;
use pila_neo_format::{
    Hash160, Hash256,
    binary::{Reader, write_bytes},
};

use super::{Contract, Header, Ledger, Notification, keys::Own};
use crate::{
    Encoding, Result, Value,
    encoding::{Decoded, read},
    storage::Storage,
};

const MAX_TOKEN_ID: usize = 64;

/// A token standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// Non-fungible tokens.
    Nep11 = 11,
    /// Fungible tokens.
    Nep17 = 17,
}

/// A transfer, as one of its two accounts sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Transfer {
    pub is_received: bool,
    pub asset: Hash160,
    /// The other party, or `None` for minting or burning.
    pub other: Option<Hash160>,
    pub amount: BigInt,
    /// The NEP-11 token's id. It is empty for NEP-17.
    pub token: Vec<u8>,
    pub timestamp: u64,
    pub block: u32,
    /// The transfer's index among those of the block's transactions.
    pub index: u32,
    /// The hash of the transaction.
    pub container: Hash256,
}

impl Encoding for Transfer {
    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            is_received: read::<u8>(reader)? == 1,
            asset: read(reader)?,
            other: Hash160::from_bytes(reader.bytes(20, "an account")?).ok(),
            amount: BigInt::from_signed_bytes_le(reader.bytes(usize::MAX, "an amount")?),
            token: reader.bytes(MAX_TOKEN_ID, "a token")?.to_vec(),
            timestamp: read(reader)?,
            block: read(reader)?,
            index: read(reader)?,
            container: read(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.is_received.into());
        self.asset.write(out);
        write_bytes(out, &self.other.map(|other| other.to_bytes()).unwrap_or_default());
        write_bytes(out, &self.amount.to_signed_bytes_le());
        write_bytes(out, &self.token);
        self.timestamp.write(out);
        self.block.write(out);
        self.index.write(out);
        self.container.write(out);
    }
}

fn prefix(kind: Own, standard: Standard, account: Hash160) -> Vec<u8> {
    kind.key(&[&[standard as u8], &account.0[..]].concat())
}

/// Notes that an asset has passed through an account in a block.
pub(super) fn note_holding(
    storage: &mut Storage,
    standard: Standard,
    account: Hash160,
    asset: Hash160,
    token: &[u8],
    block: u32,
) {
    let key = [&prefix(Own::Holding, standard, account), &asset.0[..], token].concat();
    storage.set(key, block.to_bytes());
}

/// Indexes a block's events, each given with its transaction or the block. The block's own events,
/// for fees and rewards, update holdings but are not listed as transfers.
pub(super) fn record<'a>(
    storage: &mut Storage,
    header: &Header,
    events: impl Iterator<Item = (Hash256, &'a Notification)>,
) {
    let mut index = 0_u32;
    let block_hash = header.hash();
    for (container, Notification { contract: asset, state, .. }) in
        events.filter(|(_, event)| event.name == "Transfer")
    {
        let (standard, name, token) = match state.get(3..) {
            Some([]) => (Standard::Nep17, "NEP-17", &[][..]),
            Some([Value::Bytes(token)]) if token.len() <= MAX_TOKEN_ID => {
                (Standard::Nep11, "NEP-11", &token[..])
            }
            _ => continue,
        };
        let is_token = Contract::load(storage, *asset)
            .is_some_and(|it| it.manifest.supported_standards.iter().any(|own| own == name));
        let Some(amount) = state[2].integer().filter(|_| is_token) else { continue };
        let from = state[0].hash160();
        let to = state[1].hash160();
        let timestamp = header.timestamp;
        let block = header.index;
        for (is_received, account, other) in [(false, from, to), (true, to, from)] {
            let Some(account) = account else { continue };
            let transfer = Transfer {
                is_received,
                asset: *asset,
                other,
                amount: amount.clone(),
                token: token.to_vec(),
                timestamp,
                block,
                index,
                container,
            };
            let place = [&timestamp.to_be_bytes()[..], &index.to_be_bytes(), &[is_received.into()]]
                .concat();
            if container != block_hash {
                storage.set(
                    [prefix(Own::Transfer, standard, account), place].concat(),
                    transfer.to_bytes(),
                );
            }
            note_holding(storage, standard, account, *asset, token, block);
        }
        index += u32::from(container != block_hash);
    }
}

impl Ledger {
    /// An account's last transfers between two times, the newest first.
    pub fn transfers(
        &self,
        standard: Standard,
        account: Hash160,
        times: std::ops::RangeInclusive<u64>,
        limit: usize,
    ) -> Result<Vec<Transfer>> {
        self.read(|storage| {
            let prefix = prefix(Own::Transfer, standard, account);
            let mut cursor = storage.cursor(&prefix, true);
            cursor.skip_past([&prefix[..], &times.end().to_be_bytes(), &[u8::MAX; 5]].concat());
            let transfers =
                std::iter::from_fn(|| Transfer::from_bytes(&storage.advance(&mut cursor)?.1).ok());
            transfers
                .take_while(|transfer| transfer.timestamp >= *times.start())
                .take(limit)
                .collect()
        })
    }

    /// Each asset and token that has passed through an account, with the last block that moved it.
    pub fn holdings(
        &self,
        standard: Standard,
        account: Hash160,
        limit: usize,
    ) -> Result<Vec<(Hash160, Vec<u8>, u32)>> {
        self.read(|storage| {
            let prefix = prefix(Own::Holding, standard, account);
            let holding = |(key, block): (Vec<u8>, pila_store::Bytes)| {
                let (asset, token) = key[prefix.len()..].split_first_chunk()?;
                Some((pila_neo_format::Hash(*asset), token.to_vec(), u32::from_bytes(&block).ok()?))
            };
            storage.scan(&prefix, false).filter_map(holding).take(limit).collect()
        })
    }
}
