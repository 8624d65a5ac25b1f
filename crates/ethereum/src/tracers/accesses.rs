//! A tracer that lists the accounts and storage slots that a transaction accesses.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use pila_evm::{Call, Step, Tracer, opcode::*};

/// The accounts and storage slots that the traced code has accessed.
#[derive(Default)]
pub struct Accesses {
    /// The accounts that an instruction named, each with its slots that were read or written.
    pub accessed: BTreeMap<Address, BTreeSet<U256>>,
    /// Accounts whose code ran in another account's context.
    pub delegates: BTreeSet<Address>,
    /// Accounts that the transaction created, or tried to.
    pub created: BTreeSet<Address>,
}

impl Tracer for Accesses {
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
