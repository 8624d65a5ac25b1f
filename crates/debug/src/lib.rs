//! A debugger and a profiler for the EVM, Neo N3 and Neo Legacy.
//!
//! A [`Session`] is one run that can be looked at before any of its steps. It keeps a bounded number
//! of copies of the machine, and reaches a step by running on from the copy before it. The front
//! ends, [`terminal`], [`web`] and [`dap`], show its [`Snapshot`]s.
//!
//! ```
//! use pila_debug::{Direction, Session, evm::Contracts};
//! use pila_evm::{Account, Evm, Transaction, asm, primitives::Address};
//!
//! let (sender, contract) = (Address::repeat_byte(1), Address::repeat_byte(2));
//! let mut evm = Evm::default();
//! evm.database.insert(contract, Account::with_code(asm::assemble("PUSH1 3  PUSH1 4  ADD")?));
//! let tx = Transaction::call(sender, contract, []);
//!
//! let mut session = Session::of_evm(evm, tx, Contracts::default())?;
//! session.go_to(3);
//! assert_eq!(session.snapshot(0).rows("Stack")[0].value, "7");
//! session.step_instruction(Direction::Back);
//! assert_eq!(session.snapshot(0).rows("Stack")[0].value, "4");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod breakpoint;
mod calls;
pub mod dap;
pub mod evm;
mod machine;
mod neo;
pub mod profile;
mod program;
mod sentences;
mod session;
mod snapshot;
pub mod source;
pub mod terminal;
mod text;
mod timeline;
mod trail;
pub mod web;

pub use breakpoint::Breakpoint;
pub use calls::CallNode;
pub use machine::Vm;
pub use session::{Direction, Session, StepKind, Stop};
pub use snapshot::{Action, Frame, Location, Row, Scope, Snapshot};
pub use text::{grouped, printable};
