//! Logs as `eth_simulateV1` shows them, with one for each movement of ether if that is asked for.

use alloy_primitives::{Address, Log, U256};
use pila_evm::{Call, CallKind, Outcome, Tracer, transfer_log};

/// Stands for ether where a token's address would be (ERC-7528).
const ETHER: Address = Address::repeat_byte(0xee);

/// Collects the logs of a simulated block's calls.
#[derive(Default)]
pub struct SimulatedLogs {
    /// Whether each transfer of ether gets a log too.
    pub shows_transfers: bool,
    /// The logs of calls that succeeded, each with its index in the block.
    pub logs: Vec<(usize, Log)>,
    /// The next log's index. The specification's cases count the logs of failed calls too.
    pub count: usize,
    /// How many logs there were as each running call started.
    marks: Vec<usize>,
}

impl SimulatedLogs {
    fn transfer(&mut self, from: Address, to: Address, value: U256) {
        if self.shows_transfers && !value.is_zero() {
            self.log(&transfer_log(ETHER, from, to, value));
        }
    }
}

impl Tracer for SimulatedLogs {
    fn enter(&mut self, call: &Call<'_>) {
        self.marks.push(self.logs.len());
        if !matches!(call.kind, CallKind::DelegateCall | CallKind::CallCode) {
            self.transfer(call.caller, call.address, call.value);
        }
    }

    fn exit(&mut self, outcome: &Outcome, _gas_used: u64) {
        if let Some(mark) = self.marks.pop().filter(|_| !outcome.is_success()) {
            self.logs.truncate(mark);
        }
    }

    fn selfdestruct(&mut self, address: Address, beneficiary: Address, balance: U256) {
        self.transfer(address, beneficiary, balance);
    }

    fn log(&mut self, log: &Log) {
        self.logs.push((self.count, log.clone()));
        self.count += 1;
    }
}
