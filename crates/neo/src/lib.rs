//! Neo's two ledgers: what a contract reaches through its interop layer, and the rules of
//! transactions and blocks.
//!
//! A ledger is a value, a view of the store with writes of its own. Running a block on one gives a
//! new one, and nothing is stored until its view is committed.
//!
//! ```
//! use pila_neo::{Value, n3::{self, Invocation, Ledger, Settings}};
//! use pila_neo_format::{Dialect, ScriptBuilder};
//! use pila_store::View;
//!
//! let ledger = Ledger::genesis(View::default(), Settings::default(), &[])?;
//! let mut script = ScriptBuilder::new(Dialect::N3);
//! script.call(*n3::NEO, "symbol", &[]);
//! let run = ledger.invoke(&Invocation::new(script.finish()))?;
//! assert_eq!(run.execution.stack, [Ok(Value::from("NEO"))]);
//! # Ok::<(), pila_neo::Error>(())
//! ```

pub mod bare;
pub mod display;
mod encoding;
mod error;
mod footprint;
mod keys;
pub mod legacy;
pub mod n3;
pub mod stack_json;
mod stepping;
mod storage;
mod value;
pub mod wallet;

pub use encoding::{Encoding, Witness};
pub use error::Error;
pub use keys::{Key, PublicKey};
pub use stepping::{HostView, LoadedScript, ShouldStop, StepHook, Steppable};
pub use storage::StorageChange;
pub use value::{Unprintable, Value};

type Result<T, E = Error> = std::result::Result<T, E>;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/neo-chain.md")]
struct Manual;
