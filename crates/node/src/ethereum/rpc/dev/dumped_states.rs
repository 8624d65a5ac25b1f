//! A dump's `historical_states`: every account, whole, at each earlier block.

use std::{collections::BTreeMap, mem};

use alloy_primitives::{Address, B256, Bytes, U64, U256, map::B256Map};
use pila_ethereum::{Block, Error, Ledger, Receipt, State};
use pila_evm::{Account, AccountChange, Code, opcode};
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};

use super::dumped_blocks::Omissions;
use crate::{
    interrupt,
    jsonrpc::{Reply, Result, reply},
    limits,
};

/// As many states as anvil keeps, in memory and on disk together.
const MOST_STATES: usize = 4_100;

type Accounts = BTreeMap<Address, Account>;

#[derive(Serialize, Deserialize)]
struct Snapshot<A, S> {
    accounts: BTreeMap<Address, A>,
    storage: BTreeMap<Address, S>,
    #[serde(skip_deserializing)]
    block_hashes: BTreeMap<U256, B256>,
}

#[derive(Serialize)]
struct WrittenAccount<'a> {
    balance: U256,
    nonce: u64,
    code_hash: B256,
    code: &'a RawValue,
}

#[derive(Deserialize)]
struct ReadAccount {
    balance: U256,
    nonce: U64,
    code: Option<ReadCode>,
}

#[derive(Deserialize)]
enum ReadCode {
    LegacyRaw(Bytes),
    LegacyAnalyzed { bytecode: Bytes, original_len: usize },
    Eip7702 { delegated_address: Address },
}

/// Appends the states before the latest, whose accounts are given. The oldest are left out if the dump
/// would be too large to load.
pub(super) fn write(out: &mut Vec<u8>, ledger: &Ledger, mut accounts: Accounts) -> Result<()> {
    let mut codes = B256Map::default();
    let mut version = ledger.version()?;
    let numbers = ledger.first_header()?.number..ledger.head().number;
    out.push(b'[');
    for (index, number) in numbers.rev().take(MOST_STATES).enumerate() {
        interrupt::check()?;
        let (earlier, header) = match (ledger.version_at(number), ledger.header(number)?) {
            (Err(Error::StateUnknown(_)), _) | (_, None) => break,
            (earlier, Some(header)) => (earlier?, header),
        };
        let state = ledger.state_at(number)?;
        for (address, keys) in ledger.changed_between(earlier..version)? {
            let Some(info) = state.info(address)? else {
                accounts.remove(&address);
                continue;
            };
            let account = accounts.entry(address).or_default();
            (account.nonce, account.balance) = (info.nonce, info.balance);
            account.code = state.code_at(address)?;
            for key in keys {
                account.storage.insert(key, state.slot(address, key)?);
            }
        }
        version = earlier;

        for Account { code, .. } in accounts.values() {
            if let std::collections::hash_map::Entry::Vacant(entry) = codes.entry(code.hash()) {
                entry.insert(analysed(code)?);
            }
        }
        let written = |Account { balance, nonce, code, .. }: &Account| WrittenAccount {
            balance: *balance,
            nonce: *nonce,
            code_hash: code.hash(),
            code: &codes[&code.hash()],
        };
        let snapshot = Snapshot {
            accounts: accounts.iter().map(|(address, it)| (*address, written(it))).collect(),
            storage: accounts.iter().map(|(address, it)| (*address, &it.storage)).collect(),
            block_hashes: [(U256::from(number), header.hash())].into(),
        };
        let before = out.len();
        out.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut *out, &(header.hash(), snapshot))?;
        if (out.len() + "]}".len()) as u64 > limits::DUMP_SIZE {
            out.truncate(before);
            break;
        }
    }
    out.push(b']');
    Ok(())
}

/// Code as revm serialises it: padded so that it ends in `STOP`, with a bit for each jump destination.
fn analysed(code: &Code) -> Reply {
    let (delegate, code) = (code.delegate(), code.bytes());
    if let Some(address) = delegate {
        let fields = json!({ "delegated_address": address, "version": 0, "raw": code });
        return reply(json!({ "Eip7702": fields }));
    }
    let mut destinations = vec![0_u8; code.len().div_ceil(8)];
    let mut pc = 0;
    while let Some(&byte) = code.get(pc) {
        destinations[pc / 8] |= u8::from(byte == opcode::JUMPDEST) << (pc % 8);
        let is_push = (opcode::PUSH1..=opcode::PUSH32).contains(&byte);
        pc += 1 + if is_push { usize::from(byte - opcode::PUSH0) } else { 0 };
    }
    let mut padded = code.to_vec();
    padded.resize(pc + 1, opcode::STOP);
    reply(json!({ "LegacyAnalyzed": {
        "bytecode": Bytes::from(padded),
        "original_len": code.len(),
        "jump_table": {
            "order": "bitvec::order::Lsb0",
            "head": { "width": 8, "index": 0 },
            "bits": code.len(),
            "data": destinations,
        },
    }}))
}

/// A dump's earlier states, while they are put into a ledger.
pub(super) struct EarlierStates {
    by_block_hash: B256Map<Box<RawValue>>,
    /// The accounts of the last state that was put in.
    last: Accounts,
}

impl EarlierStates {
    pub(super) fn new(states: Vec<(B256, Box<RawValue>)>) -> Self {
        Self { by_block_hash: states.into_iter().collect(), last: Accounts::new() }
    }

    /// Adopts the blocks up to the last that has an earlier state, each such state becoming a version of
    /// the ledger's. The other blocks, of which the best block is always one, stay in `blocks`.
    pub(super) fn adopt(
        &mut self,
        mut ledger: Ledger,
        blocks: &mut Vec<(Block, Vec<Receipt>)>,
        omissions: &mut Omissions,
    ) -> Result<Ledger> {
        let mut adopted = 0;
        for next in 1..blocks.len() {
            let (number, hash) =
                (blocks[next - 1].0.header.number, blocks[next - 1].0.header.hash());
            let Some(text) = self.by_block_hash.remove(&hash) else { continue };
            interrupt::untimed(interrupt::check)?;
            let accounts = match read(&text) {
                Ok(accounts) if blocks[next].0.header.number == number + 1 => accounts,
                Ok(_) => continue,
                Err(error) => {
                    let cause = format_args!("block {number}: {error}");
                    omissions.add("some of its historical states", cause);
                    continue;
                }
            };
            let mut state = ledger.into_state();
            self.change_to(&mut state, accounts)?;
            ledger = state.adopt(&blocks[adopted..next])?;
            adopted = next;
            let header = &mut blocks[next].0.header;
            *header = mem::take(header).after_version(ledger.version()?);
        }
        blocks.drain(..adopted);
        Ok(ledger)
    }

    fn change_to(&mut self, state: &mut State, accounts: Accounts) -> Result<()> {
        self.remove_accounts(state, |address| !accounts.contains_key(address))?;
        for (&address, account) in &accounts {
            let last = self.last.get(&address);
            if last == Some(account) {
                continue;
            }
            let old_keys = last.iter().flat_map(|last| last.storage.keys());
            for key in old_keys.filter(|key| !account.storage.contains_key(key)) {
                state.set_slot(address, *key, U256::ZERO)?;
            }
            state.insert(address, account)?;
        }
        self.last = accounts;
        Ok(())
    }

    /// Removes those of the last state's accounts that `is_gone` selects. A fork's states have only the
    /// accounts that it had read, so there a missing account still exists.
    pub(super) fn remove_accounts(
        &self,
        state: &mut State,
        is_gone: impl Fn(&Address) -> bool,
    ) -> Result<()> {
        let is_fork = state.ledger().spec().forked_at.is_some();
        for &address in self.last.keys().filter(|address| !is_fork && is_gone(address)) {
            let (before, storage) = (state.info(address)?, Vec::new());
            state.apply(&[AccountChange { address, before, after: None, code: None, storage }])?;
        }
        Ok(())
    }
}

fn read(text: &RawValue) -> serde_json::Result<Accounts> {
    let Snapshot::<ReadAccount, BTreeMap<U256, U256>> { accounts, mut storage, .. } =
        serde_json::from_str(text.get())?;
    let account = |(address, ReadAccount { balance, nonce, code })| {
        let code = match code {
            None => Bytes::new(),
            Some(ReadCode::LegacyRaw(code)) => code,
            Some(ReadCode::LegacyAnalyzed { bytecode, original_len }) => {
                bytecode.slice(..original_len.min(bytecode.len()))
            }
            Some(ReadCode::Eip7702 { delegated_address }) => {
                Code::delegation(delegated_address).bytes().clone()
            }
        };
        let storage = storage.remove(&address).unwrap_or_default().into_iter().collect();
        (address, Account { nonce: nonce.to(), balance, code: Code::new(code), storage })
    };
    // anvil also lists the accounts that it has looked for and not found.
    Ok(accounts.into_iter().map(account).filter(|(_, it)| *it != Account::default()).collect())
}
