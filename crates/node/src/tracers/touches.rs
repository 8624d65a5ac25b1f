//! The accounts and slots that code asks for.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use pila_evm::{Call, Step, Tracer, opcode::*};

#[derive(Default)]
pub(crate) struct Touches {
    /// What an instruction named.
    pub accessed: BTreeMap<Address, BTreeSet<U256>>,
    /// Accounts whose code ran for another.
    pub delegates: BTreeSet<Address>,
    pub created: BTreeSet<Address>,
}

impl Tracer for Touches {
    fn step(&mut self, step: &Step<'_>) {
        match (step.opcode, step.stack) {
            (SLOAD | SSTORE, [.., key]) => {
                self.accessed.entry(step.address).or_default().insert(*key);
            }
            (BALANCE | EXTCODESIZE | EXTCODECOPY | EXTCODEHASH | SELFDESTRUCT, [.., account])
            | (CALL | CALLCODE | DELEGATECALL | STATICCALL, [.., account, _]) => {
                self.accessed.entry(Address::from_word((*account).into())).or_default();
            }
            _ => {}
        }
    }

    fn enter(&mut self, call: &Call<'_>) {
        if call.kind.is_create() {
            self.created.insert(call.address);
        } else if call.code_address != call.address {
            self.delegates.insert(call.code_address);
        }
    }
}
