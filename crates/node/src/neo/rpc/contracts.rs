//! Contracts and their storage.

use std::collections::VecDeque;

use pila_neo::n3::{
    Ledger, native_contracts,
    rpc::{views, views::base64},
};
use pila_neo_format::Hash256;
use serde_json::{Value, json};

use super::{Unknown, parameters::Parameters};
use crate::{
    jsonrpc::{Reply, Result, reply},
    neo::rpc::Request,
};

const PAGE: usize = 50;

/// How many clients can page through storage at once without counting from its start.
const KEPT_PAGE_ENDS: usize = 64;

/// Where a page of `findstorage` starts. Clients give that as a count of keys.
#[derive(PartialEq)]
struct PageStart {
    /// The last block's hash, and the ledger's version.
    state: (Hash256, u64),
    id: i32,
    prefix: Vec<u8>,
    skipped: usize,
}

/// The last keys of the latest pages, by the start of the page after each. Without them, paging would take
/// quadratic time.
#[derive(Default)]
pub(crate) struct PageEnds(VecDeque<(PageStart, Vec<u8>)>);

impl PageEnds {
    fn take(&mut self, start: &PageStart) -> Option<Vec<u8>> {
        let at = self.0.iter().position(|(own, _)| own == start)?;
        self.0.remove(at).map(|(_, key)| key)
    }

    fn add(&mut self, start: PageStart, last_key: Vec<u8>) {
        self.0.push_front((start, last_key));
        self.0.truncate(KEPT_PAGE_ENDS);
    }

    /// After a revert, other edits may bring the same block to the same version.
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}

pub(super) fn state(request: &Request<'_>) -> Reply {
    reply(views::contract(&*request.contract(0, &request.node.ledger()?)?))
}

pub(super) fn natives(_: &Request<'_>) -> Reply {
    reply(native_contracts().map(|contract| views::contract(contract)).collect::<Value>())
}

/// An id is taken as it is, even if no contract has it.
fn contract_id(request: &Request<'_>, ledger: &Ledger) -> Result<i32> {
    let given = request.optional(0).unwrap_or_default();
    given.map_or_else(|| request.contract(0, ledger).map(|contract| contract.id), Ok)
}

pub(super) fn stored(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let value = ledger.stored(contract_id(request, &ledger)?, &request.bytes(1)?)?;
    reply(base64(value.ok_or(Unknown::StorageItem)?))
}

pub(super) fn find(request: &Request<'_>) -> Reply {
    let ledger = request.node.ledger()?;
    let start = request.optional_number::<u32>(2)?.unwrap_or(0) as usize;
    let (id, prefix) = (contract_id(request, &ledger)?, request.bytes(1)?);
    let mut page =
        PageStart { state: (ledger.head().hash(), ledger.version()?), id, prefix, skipped: start };
    let page_ends = &request.node.page_ends;
    let last = page_ends.lock().take(&page);
    let skipped = if last.is_some() { 0 } else { start };
    let found = ledger.find_after(id, &page.prefix, last.as_deref(), skipped, PAGE + 1)?;
    if found.len() > PAGE {
        page.skipped += PAGE;
        page_ends.lock().add(page, found[PAGE - 1].0.clone());
    }
    let results: Vec<_> = found
        .iter()
        .take(PAGE)
        .map(|(key, value)| json!({ "key": base64(key), "value": base64(value) }))
        .collect();
    reply(
        json!({ "truncated": found.len() > PAGE, "next": start + results.len(), "results": results }),
    )
}
