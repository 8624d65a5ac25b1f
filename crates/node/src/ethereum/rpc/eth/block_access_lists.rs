//! A block's access list (EIP-7928), in JSON and in RLP.

use alloy_eips::eip7928::{AccountChanges, BlockAccessIndex, BlockAccessList};
use alloy_primitives::{B256, Bytes, U64};
use pila_ethereum::{Block, Ledger};
use serde::Serialize;
use serde_json::{Value, json};

use super::blocks::about_block;
use crate::{
    RpcError,
    ethereum::rpc::Request,
    jsonrpc::{Reply, Result, reply},
};

const NOT_FOUND: i64 = -32001;
const PRUNED: i64 = 4444;

pub(crate) fn get(request: &Request<'_>) -> Reply {
    about_block(request, |ledger, block| {
        reply(find(ledger, block)?.iter().map(account_view).collect::<Vec<_>>())
    })
}

pub(crate) fn get_raw(request: &Request<'_>) -> Reply {
    about_block(request, |ledger, block| {
        reply(Bytes::from(alloy_rlp::encode(find(ledger, block)?)))
    })
}

fn find(ledger: &Ledger, block: &Block) -> Result<BlockAccessList> {
    ledger.access_list(&block.header)?.ok_or_else(|| match block.header.block_access_list_hash {
        None => RpcError::new(
            NOT_FOUND,
            "resource not found: blocks have access lists only from Amsterdam",
        ),
        Some(_) => RpcError::new(
            PRUNED,
            "pruned history unavailable: the block was loaded without its access list",
        ),
    })
}

/// The specification wants slots and their values in 32 bytes, where alloy would write numbers.
fn account_view(account: &AccountChanges) -> Value {
    let slots = account.storage_changes.iter().map(|slot| {
        let changes =
            slot.changes.iter().map(|it| change(it.block_access_index, B256::from(it.new_value)));
        json!({ "key": B256::from(slot.slot), "changes": changes.collect::<Value>() })
    });
    let reads = account.storage_reads.iter().map(|&key| B256::from(key));
    let balances = account.balance_changes.iter();
    let balances = balances.map(|it| change(it.block_access_index, it.post_balance));
    let nonces = account.nonce_changes.iter();
    let nonces = nonces.map(|it| change(it.block_access_index, U64::from(it.new_nonce)));
    json!({
        "address": account.address,
        "storageChanges": slots.collect::<Value>(),
        "storageReads": reads.collect::<Vec<_>>(),
        "balanceChanges": balances.collect::<Value>(),
        "nonceChanges": nonces.collect::<Value>(),
        "codeChanges": account.code_changes,
    })
}

fn change(index: BlockAccessIndex, value: impl Serialize) -> Value {
    json!({ "index": U64::from(index.get()), "value": value })
}
