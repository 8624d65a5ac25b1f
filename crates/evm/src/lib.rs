//! A fast, exact Ethereum Virtual Machine for every fork from Frontier to Amsterdam.
//!
//! An [`Evm`] runs a [`Transaction`] over a [`Database`] and gives an [`Execution`]: the outcome,
//! the gas, the logs and the changes to the state. It does no I/O and commits nothing.
//!
//! ```
//! use pila_evm::{Account, Evm, Transaction, asm, primitives::{Address, U256}};
//!
//! let code = asm::assemble("PUSH1 3  PUSH1 4  ADD  PUSH0  MSTORE  PUSH1 32  PUSH0  RETURN")?;
//! let (sender, contract) = (Address::repeat_byte(1), Address::repeat_byte(2));
//!
//! let mut evm = Evm::default();
//! evm.database.insert(contract, Account::with_code(code));
//! let execution = evm.transact(&Transaction::call(sender, contract, []))?;
//!
//! assert_eq!(U256::from_be_slice(execution.output()), U256::from(7));
//! assert_eq!(execution.gas_used(), 21_022);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod asm;
mod code;
mod engine;
mod evm;
mod executables;
mod frames;
mod gas;
mod hook;
mod interpret;
mod ir;
mod machine;
pub mod opcode;
mod outcome;
mod parallel;
mod paused;
mod plain;
mod precompiles;
mod prefetch;
#[cfg(feature = "revm")]
mod revm;
mod rules;
mod state;
mod table;
mod tracer;
mod transact;
mod transaction;
mod translate;
mod validation;
mod word;

pub use alloy_eip2930::{AccessList, AccessListItem};
pub use alloy_eip7702::{Authorization, SignedAuthorization};
pub use alloy_primitives as primitives;
pub use code::Code;
pub use evm::{Evm, Hooked, Tier, TierStats};
pub use hook::{
    Access, CallHook, HookState, Isolation, LoadedAccount, LoadedSlot, LoadedState, Overrides,
    PendingCall,
};
pub use machine::{MEMORY_LIMIT, SYSTEM_ADDRESS, transfer_log};
pub use outcome::{Execution, GasUsed, Halt, Outcome, TransactError};
pub use parallel::{FailedTransaction, ParallelBlock, Parallelism};
pub use paused::{FrameView, Paused, SlotView};
pub use pila_evm_precompiles::{PrecompileError, PrecompileOutput, PrecompileResult};
#[cfg(feature = "revm")]
pub use revm::RevmDatabase;
pub use rules::{BlobRules, Fork, GasSchedule, OpcodeRules, Rules, StateGasSchedule, UnknownFork};
pub use state::{
    Account, AccountChange, AccountInfo, Database, DatabaseError, InMemoryDatabase, RECORD_LIMIT,
    SlotChange, StateReads,
};
pub use tracer::{Call, CallKind, Step, Tracer};
pub use transact::authority_of;
pub use transaction::{Blobs, Block, Transaction};
pub use translate::TranslationCache;
pub use validation::InvalidTransaction;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
