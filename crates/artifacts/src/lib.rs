//! Reads what users' compilers write, and runs those compilers.
//!
//! A [`Code`] names a contract as a user would: hex, assembly text, a compiler's output, or a source
//! file. [`evm::Contract::load`] and [`neo::Program::load`] turn it into code to run, with the ABI or
//! manifest and the debug information that go with it.
//!
//! ```
//! use pila_artifacts::{Code, evm::Contract};
//!
//! let contract = Contract::load(&Code::new("PUSH1 3 PUSH1 4 ADD"))?;
//! assert_eq!(contract.runnable()?.0, [0x60, 3, 0x60, 4, 0x01]);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod builds;
mod code;
pub mod evm;
pub mod files;
pub mod foundry;
pub mod neo;
mod notices;
mod source_cache;
mod toolchains;

pub use builds::Builds;
pub use code::Code;
pub use notices::{Notice, Notices};
pub use toolchains::CompilerError;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/compiler.md")]
struct Manual;
