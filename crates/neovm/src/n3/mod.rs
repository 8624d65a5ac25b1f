//! NeoVM for Neo N3, as of release 3.10.1.

mod compounds;
mod control;
mod copies;
mod equality;
mod fast_path;
mod instructions;
mod lowering;
mod operators;
mod references;
mod rules;
mod tries;
mod vm;

use std::ops::Deref;

use pila_neo_format::Dialect;
pub use rules::{Hardfork, Rules};
pub use vm::{Call, Vm};

use crate::{Fault, Heap, Item};

/// The most bytes of one item.
const MAX_ITEM_SIZE: usize = 131_070;

/// An item's bytes, as instructions read them.
pub fn bytes_of(heap: &Heap, item: Item) -> Result<Vec<u8>, Fault> {
    Ok(borrow_bytes(heap, item)?.to_vec())
}

/// [`bytes_of`] with no copy.
#[inline]
pub fn borrow_bytes(heap: &Heap, item: Item) -> Result<impl Deref<Target = [u8]>, Fault> {
    operators::span(heap, item)
}

/// An item's truth value, as a conditional jump reads it.
pub fn truth_of(heap: &Heap, item: Item) -> Result<bool, Fault> {
    operators::truth(heap, item)
}

/// A new map. Of equal keys, the last one's value stays.
pub fn new_map(heap: &mut Heap, entries: &[(Item, Item)]) -> Result<Item, Fault> {
    compounds::pack_map(heap, entries.iter().copied()).map(Item::Map)
}

/// The services that a machine's environment provides. The host charges for them through
/// [`Vm::charge`].
///
/// To call a script, a host starts it with [`Vm::call`] and returns. The machine runs the call, and
/// then calls [`Host::resume`] if the call had a continuation.
#[allow(unused_variables)]
pub trait Host {
    /// Executes `SYSCALL`.
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Result<(), Fault> {
        Err(Fault::no_service(Dialect::N3, id))
    }

    /// Executes `CALLT`. `token` is an index into the running contract's method tokens.
    fn call_token(&mut self, vm: &mut Vm, token: u16) -> Result<(), Fault> {
        Err(Fault::Host(format!("there is no method token {token}").into()))
    }

    /// Called when a call has ended. If it returned, its results are on the caller's stack. If it
    /// `threw`, the exception is unwinding to an outer handler, and the host must not start a call.
    fn resume(&mut self, vm: &mut Vm, continuation: u64, threw: bool) -> Result<(), Fault> {
        Ok(())
    }
}

/// A host in which every syscall faults with its name.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoServices;

impl Host for NoServices {}
