//! The DAO fork (EIP-779), whose block moved the DAO's funds to a refund contract.

use alloy_primitives::{Address, U256, address};

use crate::{Result, State};

/// The extra data that the fork's block and the next nine must have.
pub(super) const MARK: &[u8] = b"dao-hard-fork";
pub(super) const MARKED_BLOCKS: u64 = 10;

const REFUND_CONTRACT: Address = address!("bf4ed7b27f1d666546e30d74d50d173d20bca754");

/// The accounts that were drained, as the EIP lists them.
const DRAINED: &str = include_str!("dao_accounts.txt");

pub(super) fn move_funds(state: &mut State) -> Result<()> {
    let mut total = U256::ZERO;
    for address in DRAINED.lines().flat_map(str::parse) {
        state.edit(address, |info| {
            total = total.saturating_add(std::mem::take(&mut info.balance))
        })?;
    }
    state.apply(&[state.credit(REFUND_CONTRACT, total, false)?])
}
