//! The system calls that a block makes before and after its transactions.

use alloy_consensus::Header;
use alloy_eips::{eip2935, eip4788, eip6110, eip7002, eip7251, eip7685::Requests, eip8282};
use alloy_primitives::{Address, B256, Bytes, U256, b256};
use pila_evm::{SYSTEM_ADDRESS, StateReads, Transaction};

use super::Builder;
use crate::{BlockRules, InvalidBlock, Ledger, Result};

const SYSTEM_CALL_GAS: u64 = 30_000_000;

const REQUEST_CONTRACTS: [(u8, Address); 2] = [
    (eip7002::WITHDRAWAL_REQUEST_TYPE, eip7002::WITHDRAWAL_REQUEST_PREDEPLOY_ADDRESS),
    (eip7251::CONSOLIDATION_REQUEST_TYPE, eip7251::CONSOLIDATION_REQUEST_PREDEPLOY_ADDRESS),
];

const BUILDER_REQUEST_CONTRACTS: [(u8, Address); 2] = [
    (eip8282::BUILDER_DEPOSIT_REQUEST_TYPE, eip8282::BUILDER_DEPOSIT_CONTRACT_ADDRESS),
    (eip8282::BUILDER_EXIT_REQUEST_TYPE, eip8282::BUILDER_EXIT_CONTRACT_ADDRESS),
];

/// `DepositEvent(bytes,bytes,bytes,bytes,bytes)`
const DEPOSIT_TOPIC: B256 =
    b256!("649bbc62d0e31342afea4e5cd82d4049e7e1ee912fc0889aa790803be39038c5");

/// The sizes of a deposit's key, credentials, amount, signature and index.
const DEPOSIT_FIELDS: [usize; 5] = [48, 32, 8, 96, 8];

/// The contracts that hold a block's requests, each with the type of those.
fn request_contracts(rules: &BlockRules) -> Vec<(u8, Address)> {
    let lists =
        [(rules.requests, REQUEST_CONTRACTS), (rules.builder_requests, BUILDER_REQUEST_CONTRACTS)];
    lists.into_iter().filter(|(is_called, _)| *is_called).flat_map(|(_, list)| list).collect()
}

impl Builder {
    /// The contract's output, or `None` if it has no code or fails. `index` is the block access index.
    fn call(&mut self, index: u64, contract: Address, input: &[u8]) -> Result<Option<Bytes>> {
        if !self.evm.database.info(contract)?.is_some_and(|info| info.has_code()) {
            self.apply(index, &[], &StateReads { accounts: vec![contract], slots: Vec::new() })?;
            return Ok(None);
        }
        let tx = Transaction::call(SYSTEM_ADDRESS, contract, input.to_vec());
        let execution = self.evm.system_call(&Transaction { gas_limit: SYSTEM_CALL_GAS, ..tx })?;
        self.apply(index, &execution.changes, &execution.reads)?;
        Ok(execution.is_success().then(|| execution.output().to_vec().into()))
    }

    /// Stores the beacon root (EIP-4788) and the parent's hash (EIP-2935). Neither call has to succeed.
    pub(super) fn make_opening_calls(&mut self) -> Result<()> {
        let Header { parent_beacon_block_root, parent_hash, .. } = *self.header();
        self.evm.database.is_overwriting = true;
        if let Some(root) = parent_beacon_block_root {
            self.call(0, eip4788::BEACON_ROOTS_ADDRESS, root.as_slice())?;
        }
        if self.rules.requests {
            self.call(0, eip2935::HISTORY_STORAGE_ADDRESS, parent_hash.as_slice())?;
        }
        self.evm.database.is_overwriting = false;
        Ok(())
    }

    /// Finds the deposits in the block's logs, and takes the other requests from their contracts.
    pub(super) fn gather_requests(&mut self) -> Result<Requests> {
        let spec = self.evm.database.ledger.spec.clone();
        let mut deposits = Vec::new();
        for log in self.receipts.iter().flat_map(|receipt| &receipt.logs) {
            if log.address == spec.deposit_contract && log.topics().first() == Some(&DEPOSIT_TOPIC)
            {
                match deposit(&log.data.data) {
                    Some(deposit) => deposits.extend(deposit),
                    None if spec.development.is_some() => {}
                    None => return Err(InvalidBlock::DepositLayout.into()),
                }
            }
        }
        let mut requests = Requests::default();
        requests.push_request_with_type(eip6110::DEPOSIT_REQUEST_TYPE, deposits);
        // A development chain has no beacon chain to take requests, and a fork would have to fetch the contracts.
        if spec.development.is_none() {
            for (kind, contract) in request_contracts(&self.rules) {
                let output = self.call(self.next_index(), contract, &[])?;
                requests.push_request_with_type(
                    kind,
                    output.ok_or(InvalidBlock::SystemCall(contract))?,
                );
            }
        }
        Ok(requests)
    }
}

impl Ledger {
    /// A contract that the rules of a block with this header need, and the chain lacks.
    pub fn missing_system_contract(&self, header: &Header) -> Result<Option<Address>> {
        if self.spec.development.is_none() {
            for (_, contract) in request_contracts(&self.spec.rules_of(header)) {
                if self.state().code_at(contract)?.bytes().is_empty() {
                    return Ok(Some(contract));
                }
            }
        }
        Ok(None)
    }
}

/// A deposit's fields, concatenated, if the data is exactly their ABI encoding (EIP-6110).
fn deposit(data: &[u8]) -> Option<Vec<u8>> {
    let is = |at: usize, number: usize| {
        data.get(at..at + 32).is_some_and(|word| U256::from_be_slice(word) == U256::from(number))
    };
    let mut fields = Vec::new();
    let mut offset = 32 * DEPOSIT_FIELDS.len();
    for (index, size) in DEPOSIT_FIELDS.into_iter().enumerate() {
        if !is(32 * index, offset) || !is(offset, size) {
            return None;
        }
        fields.extend_from_slice(data.get(offset + 32..offset + 32 + size)?);
        offset += 32 + size.next_multiple_of(32);
    }
    (offset == data.len()).then_some(fields)
}
