//! Finding the blocks that may have a filter's logs, without reading each header in the range.

use std::{iter, ops::RangeInclusive};

use alloy_primitives::Bloom;
use alloy_rpc_types_eth::Filter;
use pila_ethereum::{Ledger, SealedHeader};

use crate::{ethereum::EthereumNode, interrupt, jsonrpc::Result};

/// The lengths of the spans of blocks whose blooms are united. A span starts at a multiple of its length.
const SPANS: [u64; 2] = [1_024, 32];

/// The headers in the range whose bloom matches the filter, in order.
pub(super) fn matching_headers(
    node: &EthereumNode,
    ledger: &Ledger,
    filter: &Filter,
    range: RangeInclusive<u64>,
) -> impl Iterator<Item = Result<SealedHeader>> {
    let (mut next, last) = (*range.start(), ledger.head().number.min(*range.end()));
    let matches = |bloom: Bloom| !bloom.is_zero() && filter.matches_bloom(bloom);
    // A scan is kept for as long as no span is skipped.
    let mut headers = None;
    let mut find = move || {
        'search: while next <= last {
            interrupt::check()?;
            for span in
                SPANS.into_iter().filter(move |span| next % span == 0 && last - next >= span - 1)
            {
                if union(node, ledger, next, span)?.is_some_and(|bloom| !matches(bloom)) {
                    next += span;
                    headers = None;
                    continue 'search;
                }
            }
            let scan = headers.get_or_insert_with(|| ledger.headers_from(next));
            let Some(header) = scan.next().transpose()? else { break };
            next = header.number.saturating_add(1);
            if header.number <= last && matches(header.logs_bloom) {
                return Ok(Some(header));
            }
        }
        Ok(None)
    };
    iter::from_fn(move || find().transpose())
}

/// The union of the blooms of `span` blocks from `first`. `None` if the ledger lacks the last of them.
fn union(node: &EthereumNode, ledger: &Ledger, first: u64, span: u64) -> Result<Option<Bloom>> {
    let Some(last) = ledger.header(first + (span - 1))? else { return Ok(None) };
    // The length is mixed into the key, because spans of both lengths may end with the same block.
    let key = last.hash() ^ alloy_primitives::B256::left_padding_from(&span.to_be_bytes());
    node.caches.blooms.get_or_make(key, || {
        let mut union = Bloom::ZERO;
        for header in ledger.headers_from(first) {
            let header = header?;
            union |= header.logs_bloom;
            if header.number >= last.number {
                break;
            }
        }
        Ok(Some(union))
    })
}
