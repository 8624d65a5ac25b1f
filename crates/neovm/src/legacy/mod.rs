//! NeoVM for Neo Legacy, as of release 2.4.3.

mod calls;
mod compounds;
mod count;
mod crypto;
mod equality;
mod instructions;
mod lowering;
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

/// An item as a jump reads it.
pub fn truth_of(heap: &Heap, item: Item) -> bool {
    values::truth(heap, item)
}

/// What a machine asks of the world around it.
///
/// To call a script, a host starts it with [`Vm::call`] and returns. The machine runs the call, and
/// then tells [`Host::resume`] if the call had a continuation.
#[allow(unused_variables)]
pub trait Host {
    /// Does `SYSCALL`. Its fixed price is paid; the host charges any more through [`Vm::charge`].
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

    /// A call has returned, and its results are on its caller's stack.
    fn resume(&mut self, vm: &mut Vm, continuation: u64) -> Result<(), Fault> {
        Ok(())
    }
}
