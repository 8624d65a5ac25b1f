//! `LedgerContract`: blocks and transactions, as far back as they are traceable.

use num_bigint::BigInt;
use pila_neo_format::{Hash, Hash256};
use pila_neovm::Fault;

use super::{Table, USUAL, policy};
use crate::{
    Value,
    n3::{
        Header, Signer,
        engine::{Done, Flags, InteropContext},
        records::{self, StoredBlock, StoredTransaction},
    },
    storage::Storage,
    value::values,
};

pub(super) const TABLE: Table = Table {
    name: "LedgerContract",
    id: -4,
    standards: &[],
    events: &[],
    methods: &[
        ("currentHash() Hash256", USUAL, Flags::READ, |ic| {
            Ok(records::head(ic.storage()).map(|head| head.hash()).into())
        }),
        ("currentIndex() Integer", USUAL, Flags::READ, |ic| {
            Ok(records::height(ic.storage()).into())
        }),
        ("getBlock(indexOrHash: ByteArray) Array", USUAL, Flags::READ, |ic| {
            Ok(block(ic)?.map(block_value).into())
        }),
        ("getTransaction(hash: Hash256) Array", USUAL, Flags::READ, |ic| {
            Ok(named(ic)?.map(|it| it.tx.to_value()).into())
        }),
        ("getTransactionSigners(hash: Hash256) Array", USUAL, Flags::READ, |ic| {
            Ok(named(ic)?.map(|it| Value::array(it.tx.signers.iter().map(Signer::to_value))).into())
        }),
        ("getTransactionHeight(hash: Hash256) Integer", USUAL, Flags::READ, |ic| {
            Ok(named(ic)?.map_or(-1, |it| i64::from(it.height)).into())
        }),
        ("getTransactionVMState(hash: Hash256) Integer", USUAL, Flags::READ, |ic| {
            let state = named(ic)?.and_then(|it| records::state(ic.storage(), &it));
            Ok(state.unwrap_or(records::STATE_UNKNOWN).into())
        }),
        (
            "getTransactionFromBlock(blockIndexOrHash: ByteArray, txIndex: Integer) Array",
            2 * USUAL,
            Flags::READ,
            |ic| {
                let index: i32 = ic.argument(1)?;
                let Some(block) = block(ic)? else { return Ok(Value::Null) };
                let hash = block
                    .hashes
                    .get(index as usize)
                    .ok_or(Fault::OutOfRange("the transaction's index"))?;
                Ok(transaction(ic.storage(), *hash).map(|it| it.tx.to_value()).into())
            },
        ),
    ],
};

fn block(ic: &mut InteropContext<'_>) -> Done<Option<StoredBlock>> {
    let bytes: Vec<u8> = ic.argument(0)?;
    let storage = ic.storage();
    let index = match bytes[..].try_into() {
        Ok(hash) => records::index_of(storage, Hash(hash)),
        Err(_) => {
            let index =
                BigInt::from_signed_bytes_le(&bytes).try_into().ok().filter(|_| bytes.len() < 32);
            Some(index.ok_or(Fault::Expected("a block's index or hash"))?)
        }
    };
    Ok(index
        .filter(|&index| policy::is_traceable(storage, index))
        .and_then(|index| records::block(storage, index)))
}

fn block_value(StoredBlock { header, hashes }: StoredBlock) -> Value {
    let Header { previous, merkle_root, timestamp, nonce, index, primary, next_consensus, .. } =
        header;
    Value::Array(values![
        header.hash(),
        0,
        previous,
        merkle_root,
        timestamp,
        nonce,
        index,
        primary,
        next_consensus,
        hashes.len()
    ])
}

fn transaction(storage: &Storage, hash: Hash256) -> Option<StoredTransaction> {
    records::transaction(storage, hash)
        .filter(|stored| policy::is_traceable(storage, stored.height))
}

fn named(ic: &mut InteropContext<'_>) -> Done<Option<StoredTransaction>> {
    let hash = ic.argument(0)?;
    Ok(transaction(ic.storage(), hash))
}
