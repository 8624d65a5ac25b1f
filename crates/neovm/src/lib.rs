//! Neo's two virtual machines: [`n3`] and [`legacy`]. They do no I/O and have no ledger; a host
//! supplies the syscalls.
//!
//! Each machine is defined by its *stepper*, which executes one instruction at a time and raises
//! every fault. A *fast path*, shared by both, runs the common cases of common instructions and
//! leaves everything else to the stepper.
//!
//! ```
//! use pila_neo_format::{Dialect, asm::assemble};
//! use pila_neovm::{Inspect, Item, Machine, State, n3};
//!
//! let mut vm = n3::Vm::new(n3::Rules::default(), 100_000_000);
//! vm.load(assemble(Dialect::N3, "PUSH3 PUSH4 ADD")?.into());
//! assert_eq!(vm.run(&mut n3::NoServices), State::Halted);
//! assert_eq!((vm.results(), vm.gas_consumed()), (&[Item::Integer(7)][..], 300));
//! # Ok::<(), pila_neo_format::FormatError>(())
//! ```

mod fast;
mod fault;
mod heap;
mod integer;
mod item;
pub mod legacy;
mod machine;
mod map;
mod meter;
pub mod n3;
mod stack;

pub use fast::CodeCache;
pub use fault::Fault;
pub use heap::{HEAP_LIMIT, Heap};
pub use item::{Handle, Item, Pointer, View};
pub use machine::{ContextView, Inspect, Machine, Script, State};
pub use pila_neo_format as format;

/// The number of datoshi in one GAS. All amounts are in datoshi.
pub const DATOSHI_PER_GAS: u64 = 100_000_000;

/// The limit on the item count, on both machines.
const ITEM_LIMIT: usize = 2_048;

/// The limit on the depth of the invocation stack, on both machines.
const DEPTH_LIMIT: usize = 1_024;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/neo.md")]
struct Manual;
