//! The machine's side of lazy copies, which `heap/copies.rs` describes.
//!
//! Lazy copies exist only within one slice of a run, and only between cheap instructions. The fast
//! path, expensive instructions, the host and debuggers all see complete objects.

use pila_neo_format::{Dialect, n3::*};

use super::Vm;
use crate::{Fault, Heap, Item};

/// An instruction with at least this price pays enough to complete all copies first. Each cheaper
/// instruction that looks into a compound or a buffer handles lazy copies itself.
const PRICE_OF_COMPLETING: u32 = 1 << 11;

impl Vm {
    /// Pushes a new deep copy of the item that `make` builds, in constant time. This is for a cheap
    /// syscall that returns the same large result many times.
    ///
    /// `make` is called only if the machine has no item cached under `key`. It must build a tree of
    /// new objects. A host that calls this must look into items only after it has
    /// [popped](Self::pop) them.
    pub fn push_copy(
        &mut self,
        key: u64,
        make: impl FnOnce(&mut Heap) -> Result<Item, Fault>,
    ) -> Result<(), Fault> {
        let copy = self.heap.copy_of_template(key, make)?;
        self.push(copy);
        Ok(())
    }

    /// Makes the next [`Self::push_copy`] with this key build its item anew.
    pub fn forget_copied(&mut self, key: u64) {
        self.heap.forget_template(key);
    }

    #[inline(always)]
    pub(super) fn complete_copies(&mut self) {
        if self.heap.has_lazy_copies() {
            self.with_roots(|heap, roots| heap.complete_copies(roots));
        }
    }

    /// Brings the lazy copies to the stage that an instruction needs.
    #[cold]
    pub(super) fn prepare_copies(&mut self, opcode: u8) {
        let holder = match opcode {
            POPITEM => self.stack.peek(0),
            PICKITEM | REMOVE => self.stack.peek(1),
            _ if Dialect::N3.opcode(opcode).is_some_and(|row| row.price >= PRICE_OF_COMPLETING) => {
                return self.complete_copies();
            }
            _ => return,
        };
        match holder.ok().filter(|holder| holder.is_compound()) {
            // An exception that is waiting for a `finally` block is reachable but has no counted
            // reference, so no memory may be recycled.
            Some(holder) if self.exception.is_some() => self.heap.fill(holder),
            Some(holder) => self.heap.recycle_and_fill(holder),
            None => {}
        }
    }
}
