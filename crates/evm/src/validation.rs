//! Whether a transaction may enter a block, and what it costs to do so.

use alloy_primitives::{B256, U256};

use crate::{Blobs, Block, Rules, Transaction, word};

/// Why a transaction may not enter a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
#[non_exhaustive]
pub enum InvalidTransaction {
    #[error("this fork has no transactions of type {0}")]
    UnsupportedType(u8),
    #[error("no type of transaction has both blobs and authorizations")]
    BlobsWithAuthorizations,
    #[error("a transaction of type {0} cannot create a contract")]
    CannotCreate(u8),
    #[error("it is for chain {given}, and this is chain {expected}")]
    WrongChain { given: u64, expected: u64 },
    #[error("its gas limit, {limit}, is below the {needed} that it needs to start")]
    GasLimitTooLow { limit: u64, needed: u64 },
    #[error("its gas limit, {limit}, is above the {cap} allowed for one transaction")]
    GasLimitAboveCap { limit: u64, cap: u64 },
    #[error("it needs {needed} gas to start, and one transaction's execution may use {cap}")]
    IntrinsicGasAboveCap { needed: u64, cap: u64 },
    #[error("its gas limit, {limit}, is above the block's, {block}")]
    GasLimitAboveBlock { limit: u64, block: u64 },
    #[error("its gas price, {price}, is below the base fee, {base_fee}")]
    PriceBelowBaseFee { price: u128, base_fee: u64 },
    #[error("its priority fee is above its highest gas price")]
    PriorityFeeAbovePrice,
    #[error("its init code has {size} bytes, and the most allowed is {limit}")]
    InitCodeTooLarge { size: usize, limit: usize },
    #[error("it has {count} blobs, and must have 1 to {limit}")]
    BlobCount { count: usize, limit: usize },
    #[error("the blob hash {0} is of an unknown version")]
    BlobVersion(B256),
    #[error("its highest blob fee, {max_fee}, is below the blob base fee, {base_fee}")]
    BlobFeeTooLow { max_fee: U256, base_fee: U256 },
    #[error("its list of authorizations is empty")]
    NoAuthorizations,
    #[error("its nonce, {given}, is used: the sender's next is {expected}")]
    NonceTooLow { given: u64, expected: u64 },
    #[error("its nonce, {given}, is ahead: the sender's next is {expected}")]
    NonceTooHigh { given: u64, expected: u64 },
    #[error("the sender's nonce is at its maximum")]
    NonceExhausted,
    #[error("the sender has code")]
    SenderHasCode,
    #[error("the sender has {balance} wei, and needs {needed}")]
    InsufficientFunds { balance: U256, needed: U256 },
    #[error("its value and fees add up to more than 2^256 wei")]
    CostOverflow,
}

use InvalidTransaction::*;

/// What a valid transaction pays, as far as is known before it runs.
#[derive(Clone, Copy)]
pub(crate) struct Costs {
    pub intrinsic_gas: u64,
    pub floor_gas: u64,
    /// Wei that the sender pays for a unit of gas.
    pub gas_price: u128,
    /// The part of `gas_price` that goes to the coinbase. The rest is burned.
    pub tip: u128,
    pub blob_fee: U256,
    /// The balance that the sender must have.
    pub max_cost: U256,
}

impl Transaction {
    /// Makes the checks that need no state, and gives the balance that the sender must have.
    pub fn check(&self, block: &Block, rules: &Rules) -> Result<U256, InvalidTransaction> {
        check(self, block, rules).map(|costs| costs.max_cost)
    }

    /// The gas that it is charged before any code runs, and the least that it pays in all (EIP-7623).
    pub fn intrinsic_gas_and_floor(&self, rules: &Rules) -> (u64, u64) {
        intrinsic_and_floor(self, rules)
    }
}

/// The checks that need no state.
#[inline(always)]
pub(crate) fn check(
    tx: &Transaction,
    block: &Block,
    rules: &Rules,
) -> Result<Costs, InvalidTransaction> {
    check_form(tx, rules)?;
    let (intrinsic_gas, floor_gas) = intrinsic_and_floor(tx, rules);
    let limit = tx.gas_limit;
    let needed = intrinsic_gas.max(floor_gas);
    if limit < needed {
        return Err(GasLimitTooLow { limit, needed });
    }
    if let Some(cap) = rules.max_transaction_gas.filter(|&cap| limit > cap) {
        return Err(GasLimitAboveCap { limit, cap });
    }
    if let Some(cap) = rules.max_execution_gas.filter(|&cap| needed > cap) {
        return Err(IntrinsicGasAboveCap { needed, cap });
    }
    if rules.gas_within_block_limit && limit > block.gas_limit {
        return Err(GasLimitAboveBlock { limit, block: block.gas_limit });
    }

    let base_fee = if rules.base_fee { block.base_fee } else { 0 };
    let Some(headroom) = tx.gas_price.checked_sub(base_fee.into()) else {
        return Err(PriceBelowBaseFee { price: tx.gas_price, base_fee });
    };
    if tx.max_priority_fee.is_some_and(|fee| fee > tx.gas_price) {
        return Err(PriorityFeeAbovePrice);
    }
    let tip = headroom.min(tx.max_priority_fee.unwrap_or(u128::MAX));

    let mut max_cost = word::add(wei(limit, tx.gas_price), tx.value);
    if word::lt(max_cost, tx.value) {
        return Err(CostOverflow);
    }
    let mut blob_fee = U256::ZERO;
    if let Some(blobs) = &tx.blobs {
        let blob_gas = check_blobs(blobs, block, rules)?;
        max_cost = blobs
            .max_fee
            .checked_mul(blob_gas)
            .and_then(|fee| fee.checked_add(max_cost))
            .ok_or(CostOverflow)?;
        blob_fee = block.blob_base_fee * blob_gas;
    }
    let gas_price = tip + u128::from(base_fee);
    Ok(Costs { intrinsic_gas, floor_gas, gas_price, tip, blob_fee, max_cost })
}

/// Checks a transaction's nonce against the sender's.
#[inline]
pub(crate) fn check_nonce(given: Option<u64>, expected: u64) -> Result<(), InvalidTransaction> {
    match given {
        Some(given) if given < expected => Err(NonceTooLow { given, expected }),
        Some(given) if given > expected => Err(NonceTooHigh { given, expected }),
        _ if expected == u64::MAX => Err(NonceExhausted),
        _ => Ok(()),
    }
}

/// The cost of `gas` at `price`. The product has at most 192 bits.
#[inline]
pub(crate) fn wei(gas: u64, price: u128) -> U256 {
    let (low, carry) = gas.carrying_mul(price as u64, 0);
    let (middle, high) = gas.carrying_mul((price >> 64) as u64, carry);
    U256::from_limbs([low, middle, high, 0])
}

#[inline]
fn check_form(tx: &Transaction, rules: &Rules) -> Result<(), InvalidTransaction> {
    let parts = [
        (4, tx.authorizations.is_some(), rules.delegation),
        (3, tx.blobs.is_some(), rules.blobs.is_some()),
        (2, tx.max_priority_fee.is_some(), rules.base_fee),
        (1, tx.access_list.is_some(), rules.access_lists),
    ];
    for (kind, present, allowed) in parts {
        if present && !allowed {
            return Err(UnsupportedType(kind));
        }
        if present && kind >= 3 && tx.to.is_create() {
            return Err(CannotCreate(kind));
        }
    }
    match &tx.authorizations {
        Some(_) if tx.blobs.is_some() => return Err(BlobsWithAuthorizations),
        Some(list) if list.is_empty() => return Err(NoAuthorizations),
        _ => {}
    }
    if let Some(given) = tx.chain_id.filter(|&id| id != rules.chain_id) {
        return Err(WrongChain { given, expected: rules.chain_id });
    }
    let size = tx.input.len();
    match rules.max_initcode_size {
        Some(limit) if tx.to.is_create() && size > limit => Err(InitCodeTooLarge { size, limit }),
        _ => Ok(()),
    }
}

/// Checks the transaction's blobs, and returns their blob gas.
fn check_blobs(blobs: &Blobs, block: &Block, rules: &Rules) -> Result<U256, InvalidTransaction> {
    const KZG_VERSION: u8 = 1;
    const GAS_PER_BLOB: u64 = 1 << 17;
    let count = blobs.hashes.len();
    let limit = rules.blobs.map_or(0, |blobs| blobs.max_per_transaction);
    if !(1..=limit).contains(&count) {
        return Err(BlobCount { count, limit });
    }
    if let Some(hash) = blobs.hashes.iter().find(|hash| hash[0] != KZG_VERSION) {
        return Err(BlobVersion(*hash));
    }
    if blobs.max_fee < block.blob_base_fee {
        return Err(BlobFeeTooLow { max_fee: blobs.max_fee, base_fee: block.blob_base_fee });
    }
    Ok(U256::from(count as u64 * GAS_PER_BLOB))
}

#[inline]
fn intrinsic_and_floor(tx: &Transaction, rules: &Rules) -> (u64, u64) {
    // Counting each chunk in a `u8` lets the compiler vectorise this.
    let count_chunk = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>();
    let nonzeros: usize = tx.input.chunks(128).map(|chunk| usize::from(count_chunk(chunk))).sum();
    let zeros = tx.input.len() - nonzeros;

    let prices = &rules.gas;
    let calls_another = tx.to.to().is_some_and(|&to| to != tx.sender);
    let sends_value = calls_another && !word::is_zero(tx.value);
    let mut intrinsic = Sum(prices.transaction.into());
    intrinsic.add(calls_another.into(), prices.transaction_recipient);
    intrinsic.add(sends_value.into(), prices.transaction_value);
    let mut floor = Sum(intrinsic.0);
    intrinsic.add(zeros, prices.zero_byte);
    intrinsic.add(nonzeros, prices.nonzero_byte);
    floor.add(zeros, prices.floor_zero_byte);
    floor.add(nonzeros, prices.floor_nonzero_byte);
    if tx.to.is_create() {
        intrinsic.add(1, prices.create_transaction);
        intrinsic.add(tx.input.len().div_ceil(32), prices.initcode_word);
        floor.add(rules.itemized_transaction_gas.into(), prices.create_transaction);
    }
    for item in tx.access_list.iter().flat_map(|list| &list.0) {
        let bytes = size_of_val(&item.address) + size_of_val(&item.storage_keys[..]);
        intrinsic.add(1, prices.access_list_address);
        intrinsic.add(item.storage_keys.len(), prices.access_list_slot);
        intrinsic.add(bytes, prices.access_list_byte);
        floor.add(bytes, prices.access_list_byte);
    }
    if let Some(authorizations) = &tx.authorizations {
        intrinsic.add(authorizations.len(), prices.authorization);
    }
    (intrinsic.0, if rules.calldata_floor { floor.0 } else { 0 })
}

/// A saturating sum of gas.
struct Sum(u64);

impl Sum {
    #[inline(always)]
    fn add(&mut self, count: usize, price: u32) {
        self.0 = self.0.saturating_add((count as u64).saturating_mul(price.into()));
    }
}
