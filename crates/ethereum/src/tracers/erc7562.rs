//! `erc7562Tracer`: the tree of calls, each with what a bundler needs to check ERC-7562's rules.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
};

use alloy_primitives::{Address, B256, Bytes, Log, U8, U256, map::AddressMap};
use pila_evm::{Call, Evm, Execution, Halt, Outcome, Step, Tracer, Transaction, opcode::*};
use serde::{Deserialize, Serialize};

use super::{
    MAX_CALL_TREE_SIZE, Result, TracerConfig,
    calls::{CallTracer, Frame},
};
use crate::State;

/// About what one entry of a frame's lists takes.
const ENTRY_SIZE: usize = 128;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Config {
    with_log: bool,
    ignored_opcodes: Option<Vec<U8>>,
}

/// The fields that this tracer adds to a frame.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    accessed_slots: Slots,
    ext_code_access_info: Vec<Address>,
    used_opcodes: BTreeMap<U8, u64>,
    contract_size: BTreeMap<Address, ContractSize>,
    out_of_gas: bool,
    /// The inputs of `KECCAK256` in the whole transaction. Only the top frame has them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    keccak: BTreeSet<Bytes>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Slots {
    /// The value of each slot that was read before the frame wrote it.
    reads: BTreeMap<B256, [B256; 1]>,
    writes: BTreeMap<B256, u64>,
    transient_reads: BTreeMap<B256, u64>,
    transient_writes: BTreeMap<B256, u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ContractSize {
    /// `None` until it is read from the state, unless the transaction itself made the contract.
    contract_size: Option<usize>,
    opcode: u8,
}

struct UsageTracer {
    calls: CallTracer,
    is_ignored: [bool; 256],
    /// The frame's last instruction and the top of its stack. What counts of some depends on the next.
    last: Option<(u8, B256)>,
    created_sizes: AddressMap<usize>,
    preimages: BTreeSet<Bytes>,
    /// The offset and the length of the last instruction's preimage, which is in memory once that has run.
    hashed: Option<(usize, usize)>,
}

/// Instructions on the stack alone, which no rule mentions.
fn is_ignored_by_default(opcode: u8) -> bool {
    matches!(opcode, PUSH0..=SWAP16 | POP | ADD | SUB | MUL | DIV | SHL | SHR | AND | OR | NOT)
        || matches!(opcode, EQ | LT | GT | SLT | SGT | ISZERO)
}

pub(super) fn trace(
    evm: &mut Evm<State>,
    tx: &Transaction,
    config: Config,
    out: &mut impl Write,
) -> Result<Execution> {
    let is_ignored = |opcode: usize| match &config.ignored_opcodes {
        Some(opcodes) => opcodes.contains(&U8::from(opcode)),
        None => is_ignored_by_default(opcode as u8),
    };
    let mut tracer = UsageTracer {
        calls: CallTracer::new(TracerConfig { with_log: config.with_log, ..Default::default() }),
        is_ignored: std::array::from_fn(is_ignored),
        last: None,
        created_sizes: AddressMap::default(),
        preimages: BTreeSet::new(),
        hashed: None,
    };
    let execution = evm.trace(tx, &mut tracer)?;
    let mut top = tracer.calls.into_top()?;
    top.count_intrinsic_gas(tx, &execution);
    top.drop_failed_logs(false);
    top.usage.get_or_insert_default().keccak = tracer.preimages;
    read_sizes(&mut top, &evm.database)?;
    serde_json::to_writer(out, &top)?;
    Ok(execution)
}

fn read_sizes(top: &mut Frame, state: &State) -> Result<()> {
    let mut waiting = vec![top];
    while let Some(frame) = waiting.pop() {
        for (address, entry) in &mut frame.usage.get_or_insert_default().contract_size {
            if entry.contract_size.is_none() {
                entry.contract_size = Some(state.code_at(*address)?.bytes().len());
            }
        }
        waiting.extend(&mut frame.calls);
    }
    Ok(())
}

impl Tracer for UsageTracer {
    fn step(&mut self, step: &Step<'_>) {
        if self.calls.size > MAX_CALL_TREE_SIZE {
            return;
        }
        let Some(frame) = self.calls.open.last_mut() else { return };
        let usage = frame.usage.get_or_insert_default();
        let count_before = usage.entry_count();
        let slots = &mut usage.accessed_slots;
        let opcode = step.opcode;
        let top = B256::from(step.stack.last().copied().unwrap_or_default());
        let is_call = matches!(opcode, CALL | CALLCODE | DELEGATECALL | STATICCALL);
        match self.last.replace((opcode, top)) {
            Some((SLOAD, key)) if !slots.writes.contains_key(&key) => {
                slots.reads.entry(key).or_insert([top]);
            }
            // The rules allow a test for code, and `GAS` as the argument of a call.
            Some((EXTCODESIZE, _)) if opcode == ISZERO => {}
            Some((EXTCODESIZE | EXTCODEHASH | EXTCODECOPY, address)) => {
                usage.ext_code_access_info.push(Address::from_word(address));
            }
            Some((GAS, _)) if !is_call => {
                *usage.used_opcodes.entry(U8::from(GAS)).or_default() += 1
            }
            _ => {}
        }
        if let Some((offset, length)) = self.hashed.take() {
            let preimage = step.memory.get(offset..).and_then(|rest| rest.get(..length));
            if self.preimages.insert(Bytes::copy_from_slice(preimage.unwrap_or_default())) {
                self.calls.size += length + ENTRY_SIZE;
            }
        }
        if opcode != GAS && !self.is_ignored[usize::from(opcode)] {
            *usage.used_opcodes.entry(U8::from(opcode)).or_default() += 1;
        }
        match (opcode, step.stack) {
            (SSTORE, _) => *slots.writes.entry(top).or_default() += 1,
            (TLOAD, _) => *slots.transient_reads.entry(top).or_default() += 1,
            (TSTORE, _) => *slots.transient_writes.entry(top).or_default() += 1,
            (KECCAK256, [.., length, offset]) => {
                self.hashed = Some((offset.saturating_to(), length.saturating_to()));
            }
            (EXTCODESIZE | EXTCODEHASH | EXTCODECOPY, [.., account])
            | (CALL | CALLCODE | DELEGATECALL | STATICCALL, [.., account, _]) => {
                let address = Address::from_word((*account).into());
                let contract_size = self.created_sizes.get(&address).copied();
                usage
                    .contract_size
                    .entry(address)
                    .or_insert(ContractSize { contract_size, opcode });
            }
            _ => {}
        }
        self.calls.size += (usage.entry_count() - count_before) * ENTRY_SIZE;
    }

    fn enter(&mut self, call: &Call<'_>) {
        self.last = None;
        self.calls.size += size_of::<Usage>();
        self.calls.enter(call);
    }

    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {
        (self.last, self.hashed) = (None, None);
        if let Some(frame) = self.calls.open.last_mut() {
            frame.usage.get_or_insert_default().out_of_gas =
                matches!(outcome, Outcome::Halted { halt: Halt::OutOfGas, .. });
            let created = frame.to.filter(|_| frame.kind.is_create() && outcome.is_success());
            self.created_sizes.extend(created.map(|address| (address, outcome.output().len())));
        }
        self.calls.exit(outcome, gas_used);
    }

    fn state_gas(&mut self, total: u64) {
        self.calls.state_gas(total);
    }

    fn selfdestruct(&mut self, address: Address, beneficiary: Address, balance: U256) {
        self.calls.selfdestruct(address, beneficiary, balance);
    }

    fn log(&mut self, log: &Log) {
        self.calls.log(log);
    }
}

impl Usage {
    fn entry_count(&self) -> usize {
        let Slots { reads, writes, transient_reads, transient_writes } = &self.accessed_slots;
        let slots = reads.len() + writes.len() + transient_reads.len() + transient_writes.len();
        slots + self.ext_code_access_info.len() + self.used_opcodes.len() + self.contract_size.len()
    }
}
