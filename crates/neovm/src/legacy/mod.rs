//! NeoVM for Neo Legacy, as of release 2.4.3.

mod calls;
mod compounds;
mod count;
mod crypto;
mod equality;
mod fast_path;
mod instructions;
mod lowering;
mod operators;
mod serialization;
mod services;
mod unbounded;
mod values;
mod vm;

use pila_neo_format::{Dialect, Hash160};
pub use services::{BasicHost, Notification};
pub use vm::Vm;

use crate::{Fault, Heap, Item, Script};

/// The most bytes of one item.
const MAX_ITEM_SIZE: usize = 1 << 20;

/// The most items of an array, or entries of a map.
const MAX_COMPOUND_SIZE: usize = 1_024;

/// An item's truth value, as a conditional jump reads it.
pub fn truth_of(heap: &Heap, item: Item) -> bool {
    values::truth(heap, item)
}

/// The services and contracts that a machine's environment provides.
///
/// To call a script, a host starts it with [`Vm::call`] and returns. The machine runs the call, and
/// then calls [`Host::resume`] if the call had a continuation.
#[allow(unused_variables)]
pub trait Host {
    /// Executes `SYSCALL`. The fixed price has been charged; the host charges any more through
    /// [`Vm::charge`].
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Result<(), Fault> {
        Err(Fault::no_service(Dialect::Legacy, id))
    }

    /// The contract with this hash.
    fn script(&mut self, hash: Hash160) -> Option<Script> {
        None
    }

    /// Whether this contract may call one whose hash is on the stack.
    fn allows_dynamic_calls(&mut self, caller: Hash160) -> bool {
        true
    }

    /// What `CHECKSIG` and `CHECKMULTISIG` verify: the unsigned bytes of a transaction or a block.
    fn message(&self) -> Option<&[u8]> {
        None
    }

    /// Called when a call has returned. Its results are on the caller's stack.
    fn resume(&mut self, vm: &mut Vm, continuation: u64) -> Result<(), Fault> {
        Ok(())
    }
}
