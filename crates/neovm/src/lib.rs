//! Neo's two virtual machines: [`n3`] and [`legacy`]. They do no I/O and have no ledger; a host
//! supplies the services.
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
mod tuned;

pub use fault::Fault;
pub use heap::{HEAP_LIMIT, Heap};
pub use item::{Handle, Item, Pointer, View};
pub use machine::{ContextView, Inspect, Machine, Script, State};
pub use pila_neo_format as format;

/// The unit of all amounts is the datoshi: one GAS is so many.
pub const DATOSHI_PER_GAS: u64 = 100_000_000;

/// The most items that either machine counts.
const ITEM_LIMIT: usize = 2_048;

/// The most contexts that either machine stacks.
const DEPTH_LIMIT: usize = 1_024;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/neo.md")]
struct Manual;
