//! Checking a block that someone else built.

use std::fmt::{Debug, Display};

use alloy_consensus::{BlockBody, Header};
use alloy_primitives::{B64, B256, U256};
use alloy_rlp::Encodable;
use pila_evm::{ParallelBlock, Parallelism, Tier};

use super::{BlockGas, Builder, Built, ConsensusBlock, dao};
use crate::{
    BlockRules, Error, InvalidBlock, Ledger, Result, SealedHeader, Spec, evm_transactions,
    recover_senders,
};

const MAX_EXTRA_DATA: usize = 32;
const GAS_LIMITS: std::ops::RangeInclusive<u64> = 5_000..=i64::MAX as u64;
const MAX_UNCLES: usize = 2;
/// An uncle's parent is at most this many blocks back.
const UNCLE_GENERATIONS: u64 = 7;

fn require(
    holds: bool,
    field: &'static str,
    given: impl Debug,
    expected: impl Display,
) -> Result<(), InvalidBlock> {
    if holds {
        return Ok(());
    }
    Err(InvalidBlock::Field { field, given: format!("{given:?}"), expected: expected.to_string() })
}

fn same<T: PartialEq + Debug>(
    field: &'static str,
    given: T,
    expected: T,
) -> Result<(), InvalidBlock> {
    require(given == expected, field, &given, format_args!("{expected:?}"))
}

/// [`same`], for a header field that some forks lack.
fn same_optional<T: PartialEq + Debug>(
    field: &'static str,
    given: Option<T>,
    expected: Option<T>,
) -> Result<(), InvalidBlock> {
    match (given, expected) {
        (Some(given), Some(expected)) => same(field, given, expected),
        (Some(given), None) => require(false, field, given, "absent"),
        (None, Some(expected)) => {
            require(false, field, format_args!("absent"), format!("{expected:?}"))
        }
        (None, None) => Ok(()),
    }
}

impl Ledger {
    /// The ledger with this block as its head, if the block is valid on the present head. Seals of
    /// proof of work are not checked.
    pub fn execute(&self, block: ConsensusBlock) -> Result<Self> {
        self.execute_with(block, Tier::default(), Parallelism::default())
    }

    /// [`Self::execute`], with a choice of how the transactions are run.
    pub fn execute_with(
        &self,
        block: ConsensusBlock,
        tier: Tier,
        parallelism: Parallelism,
    ) -> Result<Self> {
        let size = block.length();
        let ConsensusBlock { header, body: BlockBody { transactions, ommers, withdrawals } } =
            block;
        let rules = check_header(&self.spec, &header, &self.head)?;
        if let Some(limit) = rules.max_size.filter(|&limit| size > limit) {
            return Err(InvalidBlock::TooLarge { size, limit }.into());
        }
        let has_withdrawals = withdrawals.is_some();
        same("having a list of withdrawals", has_withdrawals, rules.withdrawals)?;
        self.check_uncles(&ommers, &rules)?;

        let mut builder = Builder::with_rules(self.state(), header.clone(), rules)?;
        builder.evm = builder.evm.with_tier(tier).with_parallelism(parallelism);
        let senders = recover_senders(&transactions, &rules, |_| None);
        let to_run = evm_transactions(&transactions, &senders);
        let mut parallel = ParallelBlock::new(&to_run);
        for (index, (tx, sender)) in transactions.into_iter().zip(senders).enumerate() {
            let add = |sender| {
                builder.check_room(&tx)?;
                let ahead = builder.take_from(&mut parallel, index);
                let execution = ahead.unwrap_or_else(|| builder.evm.transact(&to_run[index]))?;
                builder.include(tx, sender, &execution)
            };
            sender.map_err(Error::from).and_then(add).map_err(|error| match error {
                Error::Rejected(cause) => InvalidBlock::Transaction(index, cause).into(),
                error => error,
            })?;
        }
        let built = builder.finish(ommers, withdrawals.unwrap_or_default().0)?;
        built.check(&header)?;
        Ok(built.ledger)
    }

    fn check_uncles(&self, uncles: &[Header], rules: &BlockRules) -> Result<()> {
        let most = if rules.proof_of_work { MAX_UNCLES } else { 0 };
        require(
            uncles.len() <= most,
            "number of uncles",
            uncles.len(),
            format_args!("at most {most}"),
        )?;
        if uncles.is_empty() {
            return Ok(());
        }
        let mut ancestors = Vec::new();
        let mut used = Vec::<B256>::new();
        for header in self.headers_from(self.head.number.saturating_sub(UNCLE_GENERATIONS - 1)) {
            let block = self.block_of(header?)?;
            used.extend(block.body.ommers.iter().map(Header::hash_slow));
            used.push(block.header.hash());
            ancestors.push(block.header);
        }
        // A child of the head is a sibling, not an uncle.
        ancestors.pop();
        for uncle in uncles {
            let hash = uncle.hash_slow();
            let invalid = |cause: &str| InvalidBlock::Uncle(hash, cause.to_owned());
            if used.contains(&hash) {
                return Err(invalid("is in the chain already").into());
            }
            used.push(hash);
            let parent = ancestors.iter().find(|ancestor| ancestor.hash() == uncle.parent_hash);
            let parent = parent.ok_or_else(|| invalid("is not the child of a recent ancestor"))?;
            check_header(&self.spec, uncle, parent)
                .map_err(|cause| invalid(&format!("is invalid: {cause}")))?;
        }
        Ok(())
    }
}

/// The checks that need only the parent. Returns the block's rules.
fn check_header(
    spec: &Spec,
    header: &Header,
    parent: &SealedHeader,
) -> Result<BlockRules, InvalidBlock> {
    let Header { timestamp, gas_limit, gas_used, .. } = *header;
    same("parent", header.parent_hash, parent.hash())?;
    same("number", u128::from(header.number), u128::from(parent.number) + 1)?;
    require(
        timestamp > parent.timestamp,
        "time",
        timestamp,
        format_args!("after {}", parent.timestamp),
    )?;
    let rules = spec.rules_after(parent, parent.total_difficulty(), timestamp);

    let extra = &header.extra_data;
    require(extra.len() <= MAX_EXTRA_DATA, "extra data", extra, "at most 32 bytes")?;
    if spec.dao_block.is_some_and(|first| header.number.wrapping_sub(first) < dao::MARKED_BLOCKS) {
        same("extra data", extra, &dao::MARK.into())?;
    }

    let starts_base_fee = rules.evm.base_fee && parent.base_fee_per_gas.is_none();
    let usual = parent.gas_limit.saturating_mul(1 + u64::from(starts_base_fee));
    let is_near = gas_limit.abs_diff(usual) < usual / 1024 && GAS_LIMITS.contains(&gas_limit);
    require(is_near, "gas limit", gas_limit, format_args!("within a 1024th of {usual}"))?;
    require(gas_used <= gas_limit, "gas used", gas_used, format_args!("at most {gas_limit}"))?;

    same::<U256>("difficulty", header.difficulty, rules.difficulty(parent, timestamp))?;
    if !rules.proof_of_work {
        same("nonce", header.nonce, B64::ZERO)?;
    }
    same_optional("base fee", header.base_fee_per_gas, rules.base_fee(parent))?;
    same_optional("excess blob gas", header.excess_blob_gas, rules.excess_blob_gas(parent))?;
    // Only the beacon chain knows which slot a block should have.
    match (header.slot_number, rules.slot_number) {
        (None, true) => require(false, "slot number", format_args!("absent"), "given")?,
        (Some(slot), false) => require(false, "slot number", slot, "absent")?,
        _ => {}
    }
    Ok(rules)
}

impl Built {
    /// Compares a header with the one that running its block gave.
    pub fn check(&self, given: &Header) -> Result<(), InvalidBlock> {
        let made = &self.block.header;
        same("uncles hash", given.ommers_hash, made.ommers_hash)?;
        same("transactions root", given.transactions_root, made.transactions_root)?;
        same_optional("withdrawals root", given.withdrawals_root, made.withdrawals_root)?;
        same_optional(
            "beacon root",
            given.parent_beacon_block_root,
            made.parent_beacon_block_root,
        )?;
        let BlockGas { execution, state, .. } = self.gas;
        let sums = (state > 0)
            .then(|| format!(", the larger of {execution} execution gas and {state} state gas"));
        let expected = format_args!("{}{}", made.gas_used, sums.as_deref().unwrap_or(""));
        require(given.gas_used == made.gas_used, "gas used", given.gas_used, expected)?;
        same_optional("blob gas used", given.blob_gas_used, made.blob_gas_used)?;
        same("receipts root", given.receipts_root, made.receipts_root)?;
        same("bloom", given.logs_bloom, made.logs_bloom)?;
        same_optional("requests hash", given.requests_hash, made.requests_hash)?;
        same("state root", given.state_root, made.state_root)?;
        same_optional(
            "access list's hash",
            given.block_access_list_hash,
            made.block_access_list_hash,
        )?;
        same("hash, over the fields of its fork,", given.hash_slow(), made.hash())
    }
}
