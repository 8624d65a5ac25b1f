//! Values that the code under test is likely to compare its inputs with.

use alloy_primitives::{Address, Bytes, U256, map::AddressSet};
use pila_ethereum::{console::CONSOLE, genesis::CREATE2_DEPLOYER};
use pila_evm::{
    Execution,
    opcode::{JUMP, JUMPDEST, JUMPI, NOT, PUSH1, PUSH32, SHL},
};

use crate::{
    cheatcodes::CHEATS,
    contracts::LIBRARY_DEPLOYER,
    executor::{Host, World},
    settings::Fuzzing,
};

/// Is made once for a suite, from its sources and from the code and the state that `setUp` has left.
#[derive(Default)]
pub(crate) struct Dictionary {
    /// Literals, constants in code, and the state. Each is sorted, and none is empty. A word is drawn from one of
    /// them by even odds, so that the few words of the state are not lost among the many of the code.
    pub pools: Vec<Vec<U256>>,
    /// The addresses that are drawn more often than others: zero, and for invariants the accounts that exist.
    pub accounts: Vec<Address>,
    /// The addresses that are not drawn as words of the pools.
    pub avoided: AddressSet,
    /// Those of them that are the test's: its contracts and its sender.
    pub deployed: Vec<Address>,
    pub strings: Vec<Bytes>,
}

/// The constants in some code, without the targets of its jumps.
fn constants(code: &[u8]) -> impl Iterator<Item = U256> {
    let mut pc = 0;
    std::iter::from_fn(move || {
        loop {
            let opcode = *code.get(pc)?;
            let size = if (PUSH1..=PUSH32).contains(&opcode) {
                usize::from(opcode - PUSH1) + 1
            } else {
                0
            };
            let operand = code.get(pc + 1..pc + 1 + size)?;
            pc += 1 + size;
            if size == 0 {
                continue;
            }
            let value = U256::from_be_slice(operand);
            // An optimiser shortens a constant to its complement, or to a shift.
            match code[pc..] {
                [JUMP | JUMPI, ..] => {}
                [NOT, ..] => return Some(!value),
                [PUSH1, bits, SHL, ..] => return Some(value << usize::from(bits)),
                _ if matches!(size, 2 | 3) && code.get(value.to::<usize>()) == Some(&JUMPDEST) => {}
                _ => return Some(value),
            }
        }
    })
}

impl Dictionary {
    pub(crate) fn new(host: &Host, world: &World, is_for_invariants: bool) -> Self {
        let settings =
            if is_for_invariants { &host.settings.invariant } else { &host.settings.fuzz };
        let project = &host.project;
        let mut dictionary = Self { accounts: vec![Address::ZERO], ..Self::default() };
        let [mut literals, mut in_code, mut in_state] = [const { Vec::new() }; 3];
        for found in host.contract().artifact.sources.iter().filter_map(|it| project.literals(it)) {
            literals.extend(&found.numbers);
            dictionary.strings.extend_from_slice(&found.strings);
        }

        // These accounts belong to the runner. A test that is given one learns nothing about its contracts.
        let libraries = project.contracts.links.iter().map(|link| link.1);
        dictionary.avoided =
            libraries.chain([CHEATS, CONSOLE, CREATE2_DEPLOYER, LIBRARY_DEPLOYER]).collect();
        for (address, info, code) in world.state.written_accounts() {
            if settings.include_push_bytes {
                in_code.extend(constants(code.bytes()));
            }
            if dictionary.avoided.contains(&address) {
                continue;
            }
            // Many a fuzz test fails if its "any user" is the test itself or the token under test. forge draws
            // those once in thousands of runs, so such tests pass there, and they are drawn as rarely here.
            if is_for_invariants {
                dictionary.accounts.push(address);
            } else if info.has_code() || address == host.settings.sender {
                dictionary.avoided.insert(address);
                dictionary.deployed.push(address);
            }
            in_state.extend([info.balance, address.into_word().into()]);
            if settings.include_storage {
                in_state.extend(world.state.written_storage(address).into_values());
            }
        }
        let environment = &world.cheats.environment;
        in_state.extend([environment.timestamp, environment.number]);

        for mut pool in [literals, in_code, in_state] {
            pool.sort_unstable();
            pool.dedup();
            dictionary.pools.extend((!pool.is_empty()).then_some(pool));
        }
        dictionary.strings.sort_unstable();
        dictionary.strings.dedup();
        dictionary
    }
}

/// The words that one invariant run has stored, logged or returned most recently.
#[derive(Default)]
pub(super) struct RecentWords {
    pub words: Vec<U256>,
    /// Where the next word goes, once `words` is full.
    next: usize,
}

impl RecentWords {
    const CAPACITY: usize = 256;
    /// The most words that are taken from one log or output.
    const PER_DATA: usize = 8;

    pub(super) fn clear(&mut self) {
        self.words.clear();
        self.next = 0;
    }

    fn push(&mut self, word: U256) {
        if self.words.len() < Self::CAPACITY {
            self.words.push(word);
        } else {
            self.words[self.next] = word;
            self.next = (self.next + 1) % Self::CAPACITY;
        }
    }

    fn push_data(&mut self, data: &[u8]) {
        data.as_chunks::<32>()
            .0
            .iter()
            .take(Self::PER_DATA)
            .for_each(|it| self.push(U256::from_be_bytes(*it)));
    }

    pub(super) fn add(&mut self, execution: &Execution, settings: &Fuzzing) {
        for change in &execution.changes {
            if change.code.is_some() {
                self.push(change.address.into_word().into());
            }
            change
                .storage
                .iter()
                .filter(|_| settings.include_storage)
                .for_each(|slot| self.push(slot.after));
        }
        for log in &execution.logs {
            log.topics().iter().skip(1).for_each(|topic| self.push((*topic).into()));
            self.push_data(&log.data.data);
        }
        self.push_data(execution.output());
    }
}
