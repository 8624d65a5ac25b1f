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

/// A client that pages through storage needs one of these at a time.
const KEPT_PAGE_ENDS: usize = 256;

/// Where a page of `findstorage` starts. Clients give that as a count of keys.
#[derive(Clone, PartialEq)]
struct PageStart {
    /// The last block's hash, and the ledger's version.
    state: (Hash256, u64),
    id: i32,
    prefix: Vec<u8>,
    skipped: usize,
}

/// The key just before each of the latest pages, and before the page after each. Without them, paging would
/// take quadratic time.
#[derive(Default)]
pub(crate) struct PageEnds(VecDeque<(PageStart, Vec<u8>)>);

impl PageEnds {
    /// The nearest known start at or before this one, as its count of keys and the key before it.
    fn nearest(&self, start: &PageStart) -> Option<(usize, Vec<u8>)> {
        let earlier = self.0.iter().filter(|(own, _)| {
            (own.state, own.id, &own.prefix) == (start.state, start.id, &start.prefix)
                && own.skipped <= start.skipped
        });
        earlier.max_by_key(|(own, _)| own.skipped).map(|(own, key)| (own.skipped, key.clone()))
    }

    fn add(&mut self, start: PageStart, last_key: Vec<u8>) {
        self.0.retain(|(own, _)| *own != start);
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
    let (passed, last) = page_ends.lock().nearest(&page).unzip();
    let skipped = start - passed.unwrap_or(0);
    // If keys must be counted, the last of them is read too, to start from the next time.
    let extra = skipped.min(1);
    let mut found =
        ledger.find_after(id, &page.prefix, last.as_deref(), skipped - extra, extra + PAGE + 1)?;
    if extra > 0 && !found.is_empty() {
        page_ends.lock().add(page.clone(), found.remove(0).0);
    }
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
