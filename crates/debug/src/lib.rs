//! A debugger and a profiler for the EVM, Neo N3 and Neo Legacy.
//!
//! A [`Session`] is one run that can be inspected at any step, forwards or backwards. It records no
//! trace. Runs are deterministic, so it keeps a bounded number of checkpoints, which are copies of
//! the machine, and reaches a step by re-executing from the last checkpoint before it. A
//! [`Snapshot`] shows the machine at one step, as text.
//!
//! The front ends are cargo features, all on by default: `terminal` (a screen drawn with ratatui),
//! `web` (a page for a browser) and `dap` (the Debug Adapter Protocol). Each enables the module of
//! the same name.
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

// The core has helpers that only some of the front ends call.
#![cfg_attr(not(all(feature = "terminal", feature = "web", feature = "dap")), allow(dead_code))]

mod breakpoint;
mod calls;
pub mod coverage;
#[cfg(feature = "dap")]
pub mod dap;
pub mod evm;
mod machine;
mod neo;
pub mod profile;
mod program;
mod sentences;
mod session;
mod snapshot;
mod solidity;
pub mod source;
mod state;
#[cfg(feature = "terminal")]
pub mod terminal;
mod text;
mod timeline;
#[cfg(feature = "web")]
pub mod web;

pub use breakpoint::Breakpoint;
pub use calls::CallNode;
pub use machine::Vm;
pub use session::{Direction, Session, StepKind, Stop};
pub use snapshot::{Action, Frame, Location, Row, Scope, Snapshot};
pub use solidity::{solidity_literal, solidity_tokens};
pub use text::{grouped, printable};
